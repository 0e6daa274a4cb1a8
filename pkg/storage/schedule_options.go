package storage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/base/suggest"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/cron"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// MaxSchedulePayload is the largest payload of a schedule.
const MaxSchedulePayload = 64 * units.KiB

// ScheduleOptions say when a schedule ticks, and what job it adds. Cron and Queue are required.
type ScheduleOptions struct {
	// Cron is five fields such as "30 2 * * *", a word such as "@daily", or an interval such as "@every 10s".
	Cron string

	// Timezone is an IANA name such as Europe/Berlin. The default is UTC. A program that runs where no database of zones is
	// installed must import time/tzdata.
	Timezone string

	// Queue gets the jobs.
	Queue string

	// Type is that of each job. The default is the queue's name.
	Type string

	// Payload is any bytes, up to [MaxSchedulePayload]. If it is nil, the jobs have {}.
	Payload []byte

	// ContentType is application/json by default or, if the payload is not JSON, application/octet-stream.
	ContentType string

	// Tenant and Priority are those of each job. See [NewEvent].
	Tenant   string
	Priority int

	// Missed says what to do once a tick is more than a minute late. The default is [MissedLatest].
	Missed MissedPolicy

	// SkipIfUnfinished gives a tick no job while the schedule's last one is waiting, running or to be retried.
	SkipIfUnfinished bool

	// Paused is left as it is if it is nil.
	Paused *bool
}

// MissedPolicy is what a schedule does after an outage.
type MissedPolicy string

// The policies.
const (
	MissedLatest MissedPolicy = "latest" // One job, for the newest tick that is due.
	MissedAll    MissedPolicy = "all"    // A job for each of the newest 100.
	MissedSkip   MissedPolicy = "skip"   // No job, unless the newest is at most a minute late.
)

var missedPolicies = []string{string(MissedLatest), string(MissedAll), string(MissedSkip)}

// Validate returns what is wrong with the options, as far as can be told without the database.
func (o ScheduleOptions) Validate() error {
	_, _, err := o.complete()
	return err
}

// complete checks the options, and fills in their defaults.
func (o ScheduleOptions) complete() (ScheduleOptions, cron.Rule, error) {
	rule, err := cron.Parse(o.Cron, o.Timezone)
	if err != nil {
		return o, rule, err
	}
	o.Cron, o.Timezone, o.Queue = rule.Expression, rule.Zone.String(), paste.Value(o.Queue)
	o.Missed = cmp.Or(MissedPolicy(strings.ToLower(paste.Value(string(o.Missed)))), MissedLatest)
	o.Type = cmp.Or(o.Type, o.Queue)
	if o.Payload == nil {
		o.Payload = []byte("{}")
	}
	o.ContentType = cmp.Or(o.ContentType, contentTypeOf(o.Payload, true))
	switch {
	case o.Queue == "":
		err = check.InField("queue", errorf(ErrInvalid, "the schedule has no queue; name the one that is to get its jobs"))
	case !slices.Contains(missedPolicies, string(o.Missed)):
		err = check.InField("missed", errorf(ErrInvalid, "%.40q is not a policy for missed ticks; %s",
			o.Missed, suggest.Hint(string(o.Missed), missedPolicies)))
	}
	return o, rule, cmp.Or(err,
		check.InField("queue", checkName(o.Queue)),
		check.InField("type", check.Text("type", o.Type, check.MaxLabel)),
		check.InField("content_type", check.Text("content type", o.ContentType, check.MaxLabel)),
		check.InField("tenant", check.Text("tenant", o.Tenant, check.MaxLabel)),
		check.InField("priority", o.job().checkPriority()),
		check.InField("payload", check.Payload(o.Payload, MaxSchedulePayload)),
	)
}

// job is what each tick adds. It has no key, so no other job can be taken for it, and no earlier one can come back.
func (o ScheduleOptions) job() NewEvent {
	return NewEvent{Type: o.Type, Payload: o.Payload, ContentType: o.ContentType, Tenant: o.Tenant, Priority: o.Priority}
}

// scheduleOptionsFrom returns all but the payload even with an error.
func (s *Store) scheduleOptionsFrom(row driver.Schedule) (ScheduleOptions, error) {
	payload, err := s.schedulePayload(row)
	return ScheduleOptions{
		Cron: row.Cron, Timezone: row.Timezone, Queue: row.Queue, Type: row.Type, Payload: payload, ContentType: row.ContentType,
		Tenant: row.Tenant, Priority: int(row.Priority), Missed: MissedPolicy(row.Missed), SkipIfUnfinished: row.SkipIfUnfinished,
	}, err
}

func (t *tx) saveScheduleOptions(row *driver.Schedule, o ScheduleOptions) error {
	row.Cron, row.Timezone, row.Queue, row.Type, row.ContentType = o.Cron, o.Timezone, o.Queue, o.Type, o.ContentType
	row.Tenant, row.Priority, row.Missed, row.SkipIfUnfinished = o.Tenant, int64(o.Priority), string(o.Missed), o.SkipIfUnfinished
	if err := t.setSchedulePayload(row, o.Payload); err != nil {
		return err
	}
	return t.UpdateSchedule(t.ctx, *row)
}
