package wire

import (
	"encoding/json"
	"time"
)

// NewJob is a job to enqueue. Encoding it strips the white space from Payload; PayloadBase64 keeps every byte.
type NewJob struct {
	Type          string          `json:"type,omitempty" doc:"The default is the queue's name."`
	Payload       json.RawMessage `json:"payload,omitempty" doc:"Any JSON value. The default is {}."`
	PayloadBase64 []byte          `json:"payload_base64,omitzero" doc:"Any bytes, instead."`
	ContentType   string          `json:"content_type,omitempty"`
	Tenant        string          `json:"tenant,omitempty" doc:"Whom it is for. A queue with fair_tenants takes them in turn."`
	Subject       string          `json:"subject,omitempty"`
	Metadata      json.RawMessage `json:"metadata,omitempty" doc:"A JSON object."`
	Delay         Duration        `json:"delay,omitempty" doc:"Hold it back for this long, up to 365d."`
	RunAt         time.Time       `json:"run_at,omitzero" doc:"Or until then. A time in the past means now."`
	Priority      int             `json:"priority,omitempty" minimum:"0" maximum:"10" doc:"The highest goes first."`
	Key           string          `json:"key,omitempty" doc:"While it is taken, a job with the same key and tenant is not stored."`
	Unique        string          `json:"unique,omitempty" enum:"retained,unfinished" doc:"How long the key is taken: for as long as the job is stored, which is the default, or only until it finishes."`
	Replace       bool            `json:"replace,omitempty" doc:"With unfinished: store this job anyway, and supersede the waiting one that has its key."`
}

// Enqueued is what became of a job that was accepted.
type Enqueued struct {
	ID        string `json:"id" doc:"The job's id, which is its event's. A duplicate gets that of the job which has the key."`
	Duplicate bool   `json:"duplicate"`
	Requeued  bool   `json:"requeued,omitempty" doc:"The job that has the key had ended dead, and this repeat queued it again."`
	Replaced  bool   `json:"replaced,omitempty" doc:"It has superseded a waiting job."`
}

// EnqueuedBatch is the answer to an array of jobs.
type EnqueuedBatch struct {
	Jobs []Enqueued `json:"jobs" nullable:"false" doc:"One for each job, in the same order."`
}

// JobQuery names a job, and says how long to wait for it to finish, up to 5 minutes.
type JobQuery struct {
	ID   string   `path:"id"`
	Wait Duration `query:"wait"`
}

// Job is how a job stands.
type Job struct {
	ID         string          `json:"id"`
	Queue      string          `json:"queue"`
	Type       string          `json:"type"`
	State      string          `json:"state" enum:"pending,leased,scheduled,blocked,completed,dead,superseded,dropped"`
	Finished   bool            `json:"finished" doc:"Its state is final."`
	DeliveryID string          `json:"delivery_id" doc:"Its latest delivery, by which it is cancelled, retried or replayed."`
	Priority   int             `json:"priority,omitempty"`
	Attempts   int             `json:"attempts"`
	CreatedAt  time.Time       `json:"created_at"`
	DueAt      time.Time       `json:"due_at,omitzero" doc:"When a scheduled job is due, or a lease expires."`
	FinishedAt time.Time       `json:"finished_at,omitzero"`
	Progress   *JobProgress    `json:"progress,omitempty" doc:"The last that was reported."`
	Result     json.RawMessage `json:"result,omitempty" doc:"What it was completed with."`
	Error      string          `json:"error,omitempty" doc:"That of its last failed attempt, unless it has been completed."`
}

// JobProgress is how far a job has got.
type JobProgress struct {
	Done    int64  `json:"done,omitempty" minimum:"0"`
	Total   int64  `json:"total,omitempty" minimum:"0"`
	Message string `json:"message,omitempty" doc:"Up to 1024 bytes."`
}

// ProgressReport is a [JobProgress] from the holder of a lease.
type ProgressReport struct {
	Token string `json:"token" minLength:"1"`
	JobProgress
}
