package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/event/eventid"
	"github.com/waybillhq/waybill/internal/telemetry/tracing"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// NewEvent is a job for a queue. Every field is optional.
type NewEvent struct {
	// Type tells the handler what this is. The default is the queue's name.
	Type string

	// Payload is any bytes.
	Payload []byte

	ContentType string

	// Key makes repeats harmless. A repeat within the queue and tenant stores nothing, and gets the first event's id.
	//
	// Unless Unique says otherwise, that holds for as long as the first event is retained, even if it was cancelled. If it
	// ended dead, or was dropped with an earlier queue of this name, the repeat queues it again with its first payload.
	Key string

	// Subject names what the event is about.
	Subject string

	// Metadata is a JSON object.
	Metadata json.RawMessage

	// Delay holds the job back for this long before it can be claimed.
	Delay time.Duration

	// RunAt holds it back until then instead. A time in the past means now.
	RunAt time.Time

	// Tenant is whom the job is for. See [QueueOptions.FairTenants]. That tenant's API keys do not see it.
	Tenant string

	// Priority is from 0 to [MaxPriority]. A claim takes the highest first.
	Priority int

	// Unique says for how long the Key is taken.
	Unique Unique

	// Replace, with [UniqueUnfinished], stores this job even if its key is taken. The job that had the key is superseded if
	// it is waiting. If it is running, this one begins after it.
	Replace bool
}

// Receipt says what became of an event that was accepted.
type Receipt struct {
	EventID EventID

	// Duplicate is true if an event with this key was stored already.
	Duplicate bool

	// Requeued is true if that event was given a new delivery.
	Requeued bool

	// Replaced is true if this job has superseded a waiting one that had its key.
	Replaced bool
}

// Enqueue adds a job to a queue that has been declared.
func (s *Store) Enqueue(ctx context.Context, queue string, event NewEvent) (Receipt, error) {
	return only(s.EnqueueMany(ctx, queue, []NewEvent{event}))
}

// EnqueueMany adds up to [MaxBatch] jobs in order, all or none.
// In a spread queue of a sharded keyspace, that holds within each partition.
func (s *Store) EnqueueMany(ctx context.Context, queue string, events []NewEvent) (receipts []Receipt, err error) {
	ctx, span := s.traceEnqueue(ctx, queue, events)
	defer func() { span.end(err, receipts...) }()
	batch, err := s.prepareAll(ctx, queue, events)
	if err != nil || len(batch) == 0 {
		return nil, err
	}
	return s.accept(ctx, queue, batch)
}

// EnqueueTx is Enqueue in the caller's transaction: the job exists if and only if that commits. Invalid input is
// refused before any SQL runs. A key waits for another open transaction that has enqueued the same key.
func (s *Store) EnqueueTx(ctx context.Context, tx Tx, queue string, event NewEvent) (Receipt, error) {
	return only(s.EnqueueManyTx(ctx, tx, queue, []NewEvent{event}))
}

// EnqueueManyTx is EnqueueMany in the caller's transaction, which must be rolled back after an error.
func (s *Store) EnqueueManyTx(ctx context.Context, caller Tx, queue string, events []NewEvent) (receipts []Receipt, err error) {
	ctx, span := s.traceEnqueue(ctx, queue, events)
	defer func() { span.end(err, receipts...) }()
	batch, err := s.prepareAll(ctx, queue, events)
	if err != nil || len(batch) == 0 {
		return nil, err
	}
	return s.acceptJoined(ctx, caller, queue, batch)
}

func (s *Store) acceptJoined(ctx context.Context, caller Tx, queue string, batch arrivals) (receipts []Receipt, _ error) {
	if s.isSharded() {
		return sharded{s}.acceptJoined(ctx, caller, queue, batch)
	}
	err := s.joinForWrite(ctx, caller, withVersionCheck(func(t *tx) (err error) {
		receipts, err = t.accept(queue, batch)
		return err
	}))
	return receipts, err
}

func (s *Store) prepareAll(ctx context.Context, queue string, events []NewEvent) (arrivals, error) {
	batch := make(arrivals, len(events))
	err := check.Each(events, func(i int, event NewEvent) (err error) {
		event.Metadata = tracing.Stamp(ctx, event.Metadata)
		batch[i], err = s.prepare(queue, event)
		return err
	})
	if err != nil {
		return nil, err
	}
	if size := batch.bytes(); len(events) > 1 && size > maxBatchBytes {
		return nil, errorf(ErrTooLarge, "the events are %s in all; the limit for one call is %s",
			units.Size(size), units.Size(maxBatchBytes))
	}
	return batch, nil
}

// prepare checks an event and gives it its id.
func (s *Store) prepare(source string, e NewEvent) (arrival, error) {
	err := cmp.Or(
		check.Text("type", e.Type, check.MaxLabel),
		check.Text("key", e.Key, check.MaxLabel),
		check.Text("subject", e.Subject, check.MaxSubject),
		check.Text("content type", e.ContentType, check.MaxLabel),
		check.Metadata(e.Metadata),
		check.Payload(e.Payload, s.maxPayload),
		check.Text("tenant", e.Tenant, check.MaxLabel),
		e.checkTime(time.Now().Add(s.clock.Ahead())), e.checkPriority(), e.checkUnique(),
	)
	if err != nil {
		return arrival{}, err
	}
	id := sourceEventID(source, e.Tenant, e.Key)
	if e.Unique == UniqueUnfinished {
		id = sourceEventID(source, e.Tenant, "")
	}
	row := driver.Event{
		PublicID:       id[:],
		Type:           cmp.Or(e.Type, source),
		Tenant:         e.Tenant,
		Subject:        e.Subject,
		Source:         source,
		IdempotencyKey: e.Key,
		ContentType:    e.ContentType,
		Payload:        e.Payload,
	}
	if len(e.Metadata) > 0 {
		row.Metadata = e.Metadata
	}
	if row.Payload == nil {
		row.Payload = []byte{} // Nil would be NULL.
	}
	return arrival{
		id: id, event: row, delay: e.Delay, runAt: e.RunAt, priority: e.Priority,
		holdsKey: e.Unique == UniqueUnfinished, replaces: e.Replace,
	}, nil
}

// sourceEventID returns the id that every repeat of a key gets or, with no key, a new one.
func sourceEventID(source, tenant, key string) EventID {
	if tenant == "" {
		return eventid.New(eventid.Source, key, source)
	}
	return eventid.New(eventid.Source, key, source, tenant)
}

func (e NewEvent) checkTime(now time.Time) error {
	switch {
	case e.RunAt.IsZero():
		return checkDelay("delay", e.Delay)
	case e.Delay != 0:
		return errorf(ErrInvalid, "a job cannot have both a delay and a time to run at")
	case e.RunAt.Sub(now) > MaxDelay:
		return errorf(ErrInvalid, "the time to run at is %s; it can be at most %s from now",
			e.RunAt.Format(time.RFC3339), units.Duration(MaxDelay))
	}
	return nil
}

func (e NewEvent) checkPriority() error {
	if e.Priority < 0 || e.Priority > MaxPriority {
		return errorf(ErrInvalid, "the priority is %d; it must be from 0 to %d, and the highest goes first",
			e.Priority, MaxPriority)
	}
	return nil
}

func (e NewEvent) checkUnique() error {
	switch {
	case e.Unique != "" && e.Unique != UniqueRetained && e.Unique != UniqueUnfinished:
		return errorf(ErrInvalid, "unique is %.40q; it must be %s or %s", e.Unique, UniqueRetained, UniqueUnfinished)
	case e.Unique != "" && e.Key == "":
		return errorf(ErrInvalid, "a job that is to be unique needs a key")
	case e.Replace && e.Unique != UniqueUnfinished:
		return errorf(ErrInvalid, "a job can replace another only if it has a key, and unique is %s", UniqueUnfinished)
	}
	return nil
}
