package wire

import (
	"encoding/json"
	"time"
)

// ScheduleOptions say when a schedule ticks, and what job it adds. Encoding them strips the white space from Payload;
// PayloadBase64 keeps every byte.
type ScheduleOptions struct {
	Cron             string          `json:"cron" doc:"Five fields such as 30 2 * * *, a word such as @daily, or an interval such as @every 10s."`
	Timezone         string          `json:"timezone,omitempty" doc:"An IANA name such as Europe/Berlin. The default is UTC."`
	Queue            string          `json:"queue" doc:"The queue that gets the jobs. It must exist."`
	Type             string          `json:"type,omitempty" doc:"Of each job. The default is the queue's name."`
	Payload          json.RawMessage `json:"payload,omitempty" doc:"Any JSON value of up to 64 KiB. The default is {}."`
	PayloadBase64    []byte          `json:"payload_base64,omitzero" doc:"Any bytes, instead."`
	ContentType      string          `json:"content_type,omitempty" doc:"The default is application/json, if the payload is JSON."`
	Tenant           string          `json:"tenant,omitempty" doc:"Whom each job is for. That tenant's keys do not see the schedule."`
	Priority         int             `json:"priority,omitempty" doc:"Of each job. The highest goes first."`
	Missed           string          `json:"missed,omitempty" doc:"Which ticks get a job once one is over a minute late: latest, which is the default, all, up to 100, or skip."`
	SkipIfUnfinished bool            `json:"skip_if_unfinished,omitempty" doc:"A tick gets no job while the last one is unfinished."`
	Paused           *bool           `json:"paused,omitempty" doc:"If a request leaves it out, the schedule stays as it is."`
}

// Schedule adds a job to a queue at each tick of a cron expression.
type Schedule struct {
	Name string `json:"name"`
	ScheduleOptions
	State         string      `json:"state" enum:"active,paused,late,failing"`
	ContentHidden bool        `json:"content_hidden,omitempty" doc:"The payload is left out, since the key has only the scope inspect, or the server cannot decrypt it."`
	NextRunAt     time.Time   `json:"next_run_at,omitzero" doc:"Its next tick. A paused schedule has none."`
	Upcoming      []time.Time `json:"upcoming,omitempty" nullable:"false" doc:"The next five ticks that are still to come."`
	LastJob       string      `json:"last_job,omitempty" doc:"The event id of its newest job."`
	LastRunAt     time.Time   `json:"last_run_at,omitzero" doc:"That job's tick."`
	SkippedAt     time.Time   `json:"skipped_at,omitzero" doc:"When it last gave a tick no job."`
	SkippedReason string      `json:"skipped_reason,omitempty" enum:"missed,unfinished"`
	Late          Duration    `json:"late,omitempty" doc:"How long its next tick has been due, once that is 5s or more."`
	Error         string      `json:"error,omitempty" doc:"Why that tick has got no job. It is tried again at least once a minute."`
	CreatedAt     time.Time   `json:"created_at"`
	UpdatedAt     time.Time   `json:"updated_at"`
}

// ScheduleRun is the job that running a schedule has added.
type ScheduleRun struct {
	ID string `json:"id" doc:"Its event id."`
}
