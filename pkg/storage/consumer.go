package storage

import (
	"cmp"
	"context"
	"time"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// ConsumerOptions describe a consumer.
type ConsumerOptions struct {
	// EventTypes are types, prefixes such as "invoice.*", or "*". None means all.
	EventTypes []string

	// FromStart makes a new consumer begin with the oldest event that is retained, instead of the next one to be
	// emitted. It does nothing to a consumer that exists.
	FromStart bool

	// MaxAttempts is how often an event may fail before it becomes a dead letter, up to 1,000,000. Zero leaves it as it
	// is, which at first is 10.
	MaxAttempts int

	// MaxBackoff caps the wait after a failure, which is 2^attempts seconds. Zero leaves it as it is, which at first
	// is 10 minutes.
	MaxBackoff time.Duration
}

// Consumer is a named cursor over the outbox log. The queue of the same name holds its dead letters, and pausing that
// queue pauses the consumer.
type Consumer struct {
	Name        string
	EventTypes  []string
	MaxAttempts int
	MaxBackoff  time.Duration
	Paused      bool

	// Position is the last that it has dealt with.
	Position int64

	// LagEvents is how many events come after that, of any type. Lag is the age of the first of them.
	LagEvents int64
	Lag       time.Duration

	// Missed is how many events, of any type, retention has removed before it read them, since its last ack.
	Missed int64

	// Attempts counts the failures since the cursor last moved, of which LastError is the last.
	Attempts  int
	LastError string

	// LeasedUntil is set while somebody holds it, and RetryAt while it is backing off.
	LeasedUntil time.Time
	RetryAt     time.Time

	// SeenAt is when it last claimed or reported, to within a minute.
	SeenAt    time.Time
	CreatedAt time.Time
}

const (
	defaultMaxAttempts = 10
	defaultMaxBackoff  = 10 * time.Minute
	mostAttempts       = 1_000_000

	// maxConsumers is bounded because retention reads every one.
	maxConsumers = 1000
)

// PutConsumer registers a consumer. Registering it again changes its types, and never moves it. Call it at each start.
func (s *Store) PutConsumer(ctx context.Context, name string, options ConsumerOptions) (consumer Consumer, err error) {
	if err := cmp.Or(checkName(name), options.Validate()); err != nil {
		return Consumer{}, err
	}
	s.catchUp(ctx) // "From now" is after all that has been committed.
	err = s.write(ctx, func(t *tx) error {
		queue, row, err := t.ensureConsumer(name, options.FromStart)
		if err != nil {
			return err
		}
		if err := options.applyTo(&row); err != nil {
			return err
		}
		if err := t.saveConsumer(&row); err != nil {
			return err
		}
		consumer, err = t.describeConsumer(queue, row)
		return err
	})
	return consumer, err
}

// GetConsumer returns a consumer with its lag.
func (s *Store) GetConsumer(ctx context.Context, name string) (consumer Consumer, err error) {
	s.catchUp(ctx)
	err = s.readNow(ctx, func(t *tx) error {
		queue, row, err := t.findConsumer(name, (*tx).getConsumer)
		if err == nil {
			consumer, err = t.describeConsumer(queue, row)
		}
		return err
	})
	return consumer, err
}

// ListConsumers lists the consumers by name.
func (s *Store) ListConsumers(ctx context.Context, options PageOptions) (Page[Consumer], error) {
	s.catchUp(ctx)
	return s.listConsumers(ctx, options)
}

// PeekConsumers is ListConsumers for a scrape, which must not stop to relay.
func (u Upkeep) PeekConsumers(ctx context.Context, options PageOptions) (Page[Consumer], error) {
	return u.store.listConsumers(ctx, options)
}

func (s *Store) listConsumers(ctx context.Context, options PageOptions) (page Page[Consumer], err error) {
	err = s.readNow(ctx, func(t *tx) error {
		queues, err := t.pageOfQueues(kindConsumer, options)
		page = Page[Consumer]{Items: []Consumer{}, Next: queues.Next}
		for _, queue := range queues.Items {
			rows, err := t.getConsumer(queue.ID)
			if err != nil {
				return err
			}
			for _, row := range rows { // None, if it has just been deleted.
				consumer, err := t.describeConsumer(queue, row)
				if err != nil {
					return err
				}
				page.Items = append(page.Items, consumer)
			}
		}
		return err
	})
	return page, err
}

// DeleteConsumer unregisters a consumer. Its dead letters stay until their retention ends, but cannot be redriven.
func (s *Store) DeleteConsumer(ctx context.Context, name string) error {
	return s.deleteQueue(ctx, kindConsumer, name)
}

// Validate returns what PutConsumer would find wrong with the options.
func (o ConsumerOptions) Validate() error {
	if o.MaxAttempts < 0 || o.MaxAttempts > mostAttempts {
		return errorf(ErrInvalid, "max attempts is %d; it must be from 1 to %d", o.MaxAttempts, mostAttempts)
	}
	return cmp.Or(patterns(o.EventTypes).check(), checkDelay("longest back-off", o.MaxBackoff))
}

func (o ConsumerOptions) applyTo(row *driver.Consumer) (err error) {
	if o.MaxAttempts != 0 {
		row.MaxAttempts = new(int64(o.MaxAttempts))
	}
	if o.MaxBackoff != 0 {
		row.MaxBackoff = new(max(o.MaxBackoff.Microseconds(), 1))
	}
	row.EventTypes, err = patterns(o.EventTypes).column()
	// The holder's claim passed over events by the old types.
	row.ScannedPosition = min(row.ScannedPosition, row.HandedPosition)
	return err
}

// ensureConsumer returns the consumer's two rows, new ones if need be, locked.
func (t *tx) ensureConsumer(name string, fromStart bool) (queue driver.Queue, row driver.Consumer, err error) {
	if queue, err = t.ensureQueue(driver.NewQueue{Name: name, Kind: kindConsumer}); err != nil {
		return queue, row, err
	}
	if rows, err := t.lockConsumer(queue.ID); err != nil || len(rows) > 0 {
		row, err = only(rows, err)
		return queue, row, err
	}

	row.QueueID = queue.ID
	if row.Position, err = t.lockCounter(lowWaterMark); err == nil && !fromStart {
		row.Position, err = t.counter(logHead)
	}
	if err != nil {
		return queue, row, err
	}
	if others, err := t.AllConsumers(t.ctx); err != nil || len(others) >= maxConsumers {
		return queue, row, cmp.Or(err, errorf(ErrConflict, "there are %d consumers, which is the limit", maxConsumers))
	}
	// A redriven dead letter gets one attempt.
	if err := (QueueOptions{RetrySchedule: []time.Duration{}}).applyTo(t, &queue); err != nil {
		return queue, row, err
	}
	if err := t.saveQueue(&queue); err != nil {
		return queue, row, err
	}
	return queue, row, t.InsertConsumer(t.ctx, queue.ID)
}

func (t *tx) getConsumer(queueID int64) ([]driver.Consumer, error) {
	return t.GetConsumers(t.ctx, []int64{queueID})
}

func (t *tx) lockConsumer(queueID int64) ([]driver.Consumer, error) {
	return t.LockConsumer(t.ctx, queueID)
}

// tryLockConsumer returns ErrLocked if the consumer is there but locked, as by an ack in the holder's transaction.
func (t *tx) tryLockConsumer(queueID int64) ([]driver.Consumer, error) {
	rows, err := t.TryLockConsumer(t.ctx, queueID)
	if err != nil || len(rows) > 0 {
		return rows, err
	}
	if rows, err = t.getConsumer(queueID); len(rows) > 0 {
		return rows, errorf(ErrLocked, "the consumer is locked by another transaction; try again")
	}
	return nil, err
}

// consumerQuery is one of those three.
type consumerQuery func(t *tx, queueID int64) ([]driver.Consumer, error)

func (t *tx) findConsumer(name string, query consumerQuery) (queue driver.Queue, row driver.Consumer, err error) {
	if queue, err = t.findQueueOf(kindConsumer, name); err != nil {
		return queue, row, err
	}
	rows, err := query(t, queue.ID)
	if len(rows) == 0 {
		return queue, row, cmp.Or(err, errorf(ErrNotFound, "the consumer %s has been unregistered", name))
	}
	return queue, rows[0], err
}

// saveConsumer writes a locked row, and notes that the consumer has been heard from.
func (t *tx) saveConsumer(row *driver.Consumer) error {
	row.SeenAt = t.now
	if row.LeaseToken == 0 {
		t.ready = append(t.ready, row.QueueID)
	}
	return t.UpdateConsumer(t.ctx, *row)
}

func maxAttemptsOf(row driver.Consumer) int64 {
	return cmp.Or(valueOf(row.MaxAttempts), defaultMaxAttempts)
}

func maxBackoffOf(row driver.Consumer) time.Duration {
	return cmp.Or(durationOf(valueOf(row.MaxBackoff)), defaultMaxBackoff)
}

func (t *tx) describeConsumer(queue driver.Queue, row driver.Consumer) (Consumer, error) {
	c := Consumer{
		Name: queue.Name, MaxAttempts: int(maxAttemptsOf(row)), MaxBackoff: maxBackoffOf(row), Paused: queue.Paused,
		Position: row.Position, Missed: row.Missed, Attempts: int(row.Attempts), LastError: valueOf(row.LastError),
		SeenAt: timeAt(row.SeenAt), CreatedAt: timeAt(queue.CreatedAt),
	}
	if row.DueAt > t.now && row.LeaseToken != 0 {
		c.LeasedUntil = timeAt(row.DueAt)
	} else if row.DueAt > t.now {
		c.RetryAt = timeAt(row.DueAt)
	}
	next, err := t.ReadLog(t.ctx, &row.Position, 1)
	if err == nil && len(next) > 0 {
		c.Lag = durationOf(max(t.now-next[0].CreatedAt, 0))
		c.LagEvents, err = t.counter(logHead)
		c.LagEvents -= row.Position
	}
	if err == nil {
		c.EventTypes, err = patternsFrom(row.EventTypes)
	}
	return c, err
}
