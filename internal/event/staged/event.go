// Package staged is what emitters and the relay agree on: which events are valid, what their ids are, and how they are
// written to waybill_outbox. It links no database driver.
package staged

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/event/eventid"
)

// DefaultMaxPayload is the default limit on an outbox event's payload.
const DefaultMaxPayload = units.MiB

// TrackedSource is the source of the events that the triggers on a tracked table emit.
const TrackedSource = "/waybill/track"

// Event has the fields of outbox.Event, which documents them.
type Event struct {
	Type         string
	Payload      []byte
	ContentType  string
	Tenant       string
	Subject      string
	Key          string
	KeyPerSource bool
	Source       string
	Actor        string
	OccurredAt   time.Time
	Metadata     json.RawMessage
	ShardKey     string
}

// Check returns why the event cannot be accepted, if it cannot.
func (e Event) Check(maxPayload int64) error {
	if e.Type == "" {
		return check.Errorf(check.ErrInvalid, "the event has no type")
	}
	if year := e.OccurredAt.UTC().Year(); year < 1 || year > 9999 {
		return check.Errorf(check.ErrInvalid,
			"the time of occurrence is in the year %d; it must be from 1 to 9999", year)
	}
	return cmp.Or(
		check.Text("type", e.Type, check.MaxLabel),
		check.Text("tenant", e.Tenant, check.MaxLabel),
		check.Text("subject", e.Subject, check.MaxSubject),
		check.Text("idempotency key", e.Key, check.MaxLabel),
		check.Text("source", e.Source, check.MaxSubject),
		check.Text("actor", e.Actor, check.MaxLabel),
		check.Text("content type", e.ContentType, check.MaxLabel),
		check.Metadata(e.Metadata),
		check.Payload(e.Payload, maxPayload),
	)
}

// NewID returns the same id each time if the event has a key, and a new one if not.
func (e Event) NewID() [16]byte {
	if e.KeyPerSource {
		return eventid.New(eventid.CloudEvent, e.Key, e.Tenant, e.Source)
	}
	return eventid.New(eventid.Outbox, e.Key, e.Tenant)
}
