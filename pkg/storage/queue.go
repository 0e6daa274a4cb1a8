package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// QueueOptions are what a queue's owner decides about it.
type QueueOptions struct {
	// RetrySchedule is the wait after each failed attempt, so n waits give n + 1 attempts. Each wait is lengthened
	// by up to a fifth at random. Nil means the default: 5s, 5m, 30m, 2h, 5h, 10h, 14h, 20h and 24h. An empty slice
	// means no retries.
	RetrySchedule []time.Duration

	// Paused, if it is nil, leaves the queue as it is, so that a restart does not undo an operator's pause.
	Paused *bool
}

// Queue is a line of deliveries.
type Queue struct {
	Name string

	// Paused queues take events, but give none to claims.
	Paused bool

	// RetrySchedule is the one in effect.
	RetrySchedule []time.Duration

	CreatedAt time.Time
	UpdatedAt time.Time
}

// What feeds a queue. Sources and consumers have their queue's name, and so share one set of names.
const (
	kindSource   = "source"
	kindConsumer = "consumer"
	anyKind      = "%"
)

// defaultRetrySchedule is the example in the Standard Webhooks specification: ten attempts in about three days.
var defaultRetrySchedule = []time.Duration{
	5 * time.Second, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 5 * time.Hour,
	10 * time.Hour, 14 * time.Hour, 20 * time.Hour, 24 * time.Hour,
}

// DeclareQueue creates a queue for the application's own jobs, or sets its options if it exists. Call it at each start.
func (s *Store) DeclareQueue(ctx context.Context, name string, options QueueOptions) (Queue, error) {
	source, err := s.PutSource(ctx, name, SourceOptions{QueueOptions: options})
	return source.Queue, err
}

// GetQueue returns a queue that has not been deleted.
func (s *Store) GetQueue(ctx context.Context, name string) (queue Queue, err error) {
	err = s.read(ctx, func(t *tx) error {
		row, err := t.findQueue(name)
		if err == nil {
			queue, err = queueFrom(row)
		}
		return err
	})
	return queue, err
}

// ListQueues lists the queues by name.
func (s *Store) ListQueues(ctx context.Context, options PageOptions) (page Page[Queue], err error) {
	err = s.read(ctx, func(t *tx) error {
		rows, err := t.pageOfQueues(anyKind, options)
		if err == nil {
			page, err = convertPage(rows, queueFrom)
		}
		return err
	})
	return page, err
}

// PauseQueue stops claims on a queue. It still takes events, and leases that are out still count.
func (s *Store) PauseQueue(ctx context.Context, name string) (Queue, error) {
	return s.setPaused(ctx, name, true)
}

// ResumeQueue undoes PauseQueue.
func (s *Store) ResumeQueue(ctx context.Context, name string) (Queue, error) {
	return s.setPaused(ctx, name, false)
}

func (s *Store) setPaused(ctx context.Context, name string, paused bool) (queue Queue, err error) {
	err = s.write(ctx, func(t *tx) error {
		row, err := t.lockQueue(name)
		if err != nil {
			return err
		}
		row.Paused = paused
		if err := t.saveQueue(&row); err != nil {
			return err
		}
		queue, err = queueFrom(row)
		return err
	})
	return queue, err
}

func (t *tx) findQueue(name string) (driver.Queue, error) {
	return oneQueue(name, func() ([]driver.Queue, error) { return t.FindQueue(t.ctx, &name) })
}

func (t *tx) findQueueOf(kind, name string) (driver.Queue, error) {
	queue, err := t.findQueue(name)
	if err == nil && queue.Kind != kind {
		err = wrongKind(queue, kind)
	}
	return queue, err
}

func wrongKind(queue driver.Queue, wanted string) error {
	return errorf(ErrNotFound, "%s is a %s, not a %s", queue.Name, queue.Kind, wanted)
}

// ensureQueue returns the queue, a new one if need be, locked.
func (t *tx) ensureQueue(kind, name string) (driver.Queue, error) {
	fresh := driver.NewQueue{Name: name, LiveName: &name, Kind: kind, CreatedAt: t.now, UpdatedAt: t.now}
	for {
		if err := t.EnsureQueue(t.ctx, fresh); err != nil {
			return driver.Queue{}, err
		}
		queue, err := t.lockQueue(name)
		if err == nil && queue.Kind != kind {
			err = errorf(ErrConflict, "the name %s is taken by a %s", name, queue.Kind)
		}
		if !errors.Is(err, ErrNotFound) { // It can be deleted between the two statements.
			return queue, err
		}
	}
}

func (t *tx) lockQueue(name string) (driver.Queue, error) {
	return oneQueue(name, func() ([]driver.Queue, error) { return t.LockQueue(t.ctx, &name) })
}

// oneQueue runs a query by name, unless no queue could have that name: PostgreSQL would refuse some such text.
func oneQueue(name string, query func() ([]driver.Queue, error)) (driver.Queue, error) {
	if checkName(name) == nil {
		rows, err := query()
		if err != nil {
			return driver.Queue{}, err
		}
		if len(rows) > 0 {
			return rows[0], nil
		}
	}
	return driver.Queue{}, errorf(ErrNotFound, "there is no queue, source or consumer named %.140q", name)
}

// queuesOf returns the deliveries' queues by id, deleted ones too.
func (t *tx) queuesOf(deliveries []driver.Delivery) (map[int64]driver.Queue, error) {
	ids := slicex.Map(deliveries, func(d driver.Delivery) int64 { return d.QueueID })
	slices.Sort(ids)
	rows, err := t.GetQueues(t.ctx, slices.Compact(ids))
	return slicex.ByKey(rows, func(q driver.Queue) int64 { return q.ID }), err
}

func (t *tx) pageOfQueues(kind string, options PageOptions) (Page[driver.Queue], error) {
	limit, err := options.limit()
	if err != nil {
		return Page[driver.Queue]{}, err
	}
	if options.Cursor != "" && checkName(options.Cursor) != nil {
		return Page[driver.Queue]{}, errBadCursor
	}
	rows, err := t.ListQueues(t.ctx, &options.Cursor, kind, limit+1)
	return cutPage(rows, limit, func(q driver.Queue) string { return q.Name }), err
}

func (t *tx) saveQueue(row *driver.Queue) error {
	row.UpdatedAt = t.now
	t.wake = append(t.wake, row.ID) // It may have been resumed.
	return t.UpdateQueue(t.ctx, row.Paused, row.RetrySchedule, t.now, row.ID)
}

func (o QueueOptions) check() error {
	if len(o.RetrySchedule) > maxRetries {
		return errorf(ErrInvalid, "the retry schedule has %d waits; the limit is %d", len(o.RetrySchedule), maxRetries)
	}
	return cmp.Or(slicex.Map(o.RetrySchedule, func(wait time.Duration) error {
		return checkDelay("wait in the retry schedule", wait)
	})...)
}

func (o QueueOptions) applyTo(row *driver.Queue) (err error) {
	if o.Paused != nil {
		row.Paused = *o.Paused
	}
	row.RetrySchedule = nil
	if o.RetrySchedule != nil {
		row.RetrySchedule, err = json.Marshal(slicex.Map(o.RetrySchedule, time.Duration.Microseconds))
	}
	return err
}

func queueFrom(row driver.Queue) (Queue, error) {
	queue := Queue{
		Name:          row.Name,
		Paused:        row.Paused,
		RetrySchedule: slices.Clone(defaultRetrySchedule),
		CreatedAt:     timeAt(row.CreatedAt),
		UpdatedAt:     timeAt(row.UpdatedAt),
	}
	if len(row.RetrySchedule) > 0 {
		var waits []int64
		if err := json.Unmarshal(row.RetrySchedule, &waits); err != nil {
			return Queue{}, fmt.Errorf("read the retry schedule of queue %s: %w", row.Name, err)
		}
		queue.RetrySchedule = slicex.Map(waits, durationOf)
	}
	return queue, nil
}
