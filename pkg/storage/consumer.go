package storage

import (
	"cmp"
	"context"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/routing"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// ConsumerOptions describe a consumer.
type ConsumerOptions struct {
	// EventTypes are types, prefixes such as "invoice.*", or "*". None means all.
	EventTypes []string

	// Filter is as in [SubscriptionOptions]. An event on which it fails becomes a dead letter that says why.
	Filter string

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
	Filter      string
	MaxAttempts int
	MaxBackoff  time.Duration
	Paused      bool

	// Position is the last that it has dealt with. On a sharded keyspace, it is that of the partition furthest behind.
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

// PutConsumer registers a consumer. Registering it again changes its types and filter, and never moves it. Call it at
// each start.
func (s *Store) PutConsumer(ctx context.Context, name string, options ConsumerOptions) (Consumer, error) {
	if s.isSharded() {
		return sharded{s}.PutConsumer(ctx, name, options)
	}
	options = options.tidied()
	if err := cmp.Or(check.InField("name", checkName(name)), options.validate()); err != nil {
		return Consumer{}, err
	}
	s.relayCommitted(ctx) // A consumer that begins now must not get what has been committed already.
	return result(ctx, s.write, func(t *tx) (Consumer, error) {
		r, err := t.ensureConsumer(name, options.FromStart)
		if err != nil {
			return Consumer{}, err
		}
		if err := t.requireFenceFor(map[string]bool{"a filter": options.Filter != ""}); err != nil {
			return Consumer{}, err
		}
		before := consumerOptionsOf(r.Consumer)
		if err := options.applyTo(&r.Consumer); err != nil {
			return Consumer{}, err
		}
		changed := changedOptions(before, consumerOptionsOf(r.Consumer))
		if err := t.noteNewConsumer(r.queue, options.FromStart); err != nil {
			return Consumer{}, err
		}
		if err := t.auditChange(kindConsumer, r.queue.CreatedAt == t.now, act{target: name}, changed); err != nil {
			return Consumer{}, err
		}
		if err := t.saveConsumer(&r.Consumer); err != nil {
			return Consumer{}, err
		}
		return t.describeConsumer(r)
	})
}

// GetConsumer returns a consumer with its lag.
func (s *Store) GetConsumer(ctx context.Context, name string) (Consumer, error) {
	s.relayCommitted(ctx)
	return s.getConsumer(ctx, name)
}

func (s *Store) getConsumer(ctx context.Context, name string) (Consumer, error) {
	if s.isSharded() {
		return sharded{s}.getConsumer(ctx, name)
	}
	return result(ctx, s.readNow, func(t *tx) (Consumer, error) {
		r, err := t.findConsumer(name, (*tx).getConsumer)
		if err != nil {
			return Consumer{}, err
		}
		return t.describeConsumer(r)
	})
}

// ListConsumers lists the consumers by name.
func (s *Store) ListConsumers(ctx context.Context, options PageOptions) (Page[Consumer], error) {
	s.relayCommitted(ctx)
	return s.listConsumers(ctx, options)
}

// PeekConsumers is ListConsumers for a scrape, which must not stop to relay.
func (u Upkeep) PeekConsumers(ctx context.Context, options PageOptions) (Page[Consumer], error) {
	return u.store.listConsumers(ctx, options)
}

func (s *Store) listConsumers(ctx context.Context, options PageOptions) (Page[Consumer], error) {
	if s.isSharded() {
		return sharded{s}.listConsumers(ctx, options)
	}
	return result(ctx, s.readNow, func(t *tx) (Page[Consumer], error) {
		queues, err := t.pageOfQueues(kindConsumer, options)
		if err != nil {
			return Page[Consumer]{}, err
		}
		page := Page[consumerRows]{Next: queues.Next}
		for _, queue := range queues.Items {
			rows, err := t.getConsumer(queue.ID)
			if err != nil {
				return Page[Consumer]{}, err
			}
			if len(rows) > 0 { // It may just have been deleted.
				page.Items = append(page.Items, consumerRows{queue, rows[0]})
			}
		}
		return convertPage(page, t.describeConsumer)
	})
}

// DeleteConsumer unregisters a consumer. Its dead letters stay until their retention ends, but cannot be redriven.
func (s *Store) DeleteConsumer(ctx context.Context, name string) error {
	return s.deleteQueue(ctx, kindConsumer, name)
}

// Validate returns what PutConsumer would find wrong with the options.
func (o ConsumerOptions) Validate() error {
	return o.tidied().validate()
}

func (o ConsumerOptions) validate() error {
	if o.MaxAttempts < 0 || o.MaxAttempts > mostAttempts {
		return check.InField("max_attempts",
			errorf(ErrInvalid, "max attempts is %d; it must be from 1 to %d", o.MaxAttempts, mostAttempts))
	}
	return cmp.Or(check.InField("event_types", routing.Patterns(o.EventTypes).Check()), checkFilter(o.Filter),
		check.InField("max_backoff", checkDelay("longest back-off", o.MaxBackoff)))
}

func consumerOptionsOf(row driver.Consumer) ConsumerOptions {
	types, _ := routing.Decode(row.EventTypes) // New options must be able to mend a column that cannot be read.
	return ConsumerOptions{
		EventTypes: types, Filter: string(row.ContentFilter), MaxAttempts: int(maxAttemptsOf(row)), MaxBackoff: maxBackoffOf(row),
	}
}

func (o ConsumerOptions) applyTo(row *driver.Consumer) (err error) {
	if o.MaxAttempts != 0 {
		row.MaxAttempts = new(int64(o.MaxAttempts))
	}
	if o.MaxBackoff != 0 {
		row.MaxBackoff = new(max(o.MaxBackoff.Microseconds(), 1))
	}
	// A claim that is out has skipped events by the old options, so its ack must not move the cursor over them.
	row.ScannedPosition = min(row.ScannedPosition, row.HandedPosition)
	row.ContentFilter = textColumn(o.Filter)
	row.EventTypes, err = routing.Patterns(o.EventTypes).Encode()
	return err
}

// consumerRows are a consumer as it is stored. Unlike a source's, its own row has its own lock.
type consumerRows struct {
	queue driver.Queue
	driver.Consumer
}

// ensureConsumer returns a consumer's rows, new ones if need be, both locked.
func (t *tx) ensureConsumer(name string, fromStart bool) (r consumerRows, err error) {
	if r.queue, err = t.ensureQueue(driver.NewQueue{Name: name, Kind: kindConsumer}); err != nil {
		return r, err
	}
	if rows, err := t.lockConsumer(r.queue.ID); err != nil || len(rows) > 0 {
		r.Consumer, err = only(rows, err)
		return r, err
	}

	r.QueueID = r.queue.ID
	r.Position, err = t.lockCounter(lowWaterMark)
	if err == nil && !fromStart {
		r.Position, err = t.counter(logHead)
	}
	if err != nil {
		return r, err
	}
	others, err := t.AllConsumers(t.ctx)
	if err != nil {
		return r, err
	}
	if len(others) >= maxConsumers && !t.store.hasCopies() {
		return r, errorf(ErrConflict, "there are %d consumers, which is the limit", maxConsumers)
	}
	// Its queue has no retries, so that a redriven dead letter gets one attempt.
	if err := t.setQueueOptions(&r.queue, QueueOptions{RetrySchedule: []time.Duration{}}); err != nil {
		return r, err
	}
	if err := t.saveQueue(&r.queue); err != nil {
		return r, err
	}
	return r, t.InsertConsumer(t.ctx, r.QueueID)
}

// consumerQuery is getConsumer, lockConsumer or tryLockConsumer.
type consumerQuery func(t *tx, queueID int64) ([]driver.Consumer, error)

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

// findConsumer returns the rows even with an ErrLocked, so that a caller can tell a locked lease from a lost one.
func (t *tx) findConsumer(name string, query consumerQuery) (consumerRows, error) {
	queue, err := t.findQueueOf(kindConsumer, name)
	if err != nil {
		return consumerRows{}, err
	}
	rows, err := query(t, queue.ID)
	switch {
	case len(rows) > 0:
		return consumerRows{queue, rows[0]}, err
	case err != nil:
		return consumerRows{}, err
	}
	return consumerRows{}, errorf(ErrNotFound, "the consumer %s has been unregistered", name)
}

// saveConsumer writes a locked row, and notes that the consumer has been heard from.
func (t *tx) saveConsumer(row *driver.Consumer) error {
	row.SeenAt = t.now
	if row.LeaseToken == 0 {
		t.changes.Ready = append(t.changes.Ready, row.QueueID)
	}
	return t.UpdateConsumer(t.ctx, *row)
}

func maxAttemptsOf(row driver.Consumer) int64 {
	return cmp.Or(valueOf(row.MaxAttempts), defaultMaxAttempts)
}

func maxBackoffOf(row driver.Consumer) time.Duration {
	return cmp.Or(durationOf(valueOf(row.MaxBackoff)), defaultMaxBackoff)
}

func (t *tx) describeConsumer(r consumerRows) (Consumer, error) {
	types, err := routing.Decode(r.EventTypes)
	if err != nil {
		return Consumer{}, err
	}
	c := Consumer{
		Name: r.queue.Name, EventTypes: types.Escaped(), Paused: r.queue.Paused, Position: r.Position, Missed: r.Missed,
		MaxAttempts: int(maxAttemptsOf(r.Consumer)), MaxBackoff: maxBackoffOf(r.Consumer), Attempts: int(r.Attempts),
		LastError: valueOf(r.LastError), SeenAt: timeAt(r.SeenAt), CreatedAt: timeAt(r.queue.CreatedAt),
		Filter: string(r.ContentFilter),
	}
	if r.DueAt > t.now && r.LeaseToken != 0 {
		c.LeasedUntil = timeAt(r.DueAt)
	} else if r.DueAt > t.now {
		c.RetryAt = timeAt(r.DueAt)
	}
	next, err := t.ReadLog(t.ctx, &r.Position, 1)
	if err != nil || len(next) == 0 {
		return c, err
	}
	head, err := t.counter(logHead)
	c.LagEvents, c.Lag = head-r.Position, durationOf(max(t.now-next[0].CreatedAt, 0))
	return c, err
}
