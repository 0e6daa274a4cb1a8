package storage

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// QueueKind is what feeds a queue. Each has its queue's name, which is a subscription's id, so they share one set of
// names.
type QueueKind string

// The kinds of queue.
const (
	SourceQueue       QueueKind = kindSource
	SubscriptionQueue QueueKind = kindSubscription
	ConsumerQueue     QueueKind = kindConsumer // It holds only the consumer's dead letters.
)

// The kinds as they are stored.
const (
	kindSource       = "source"
	kindSubscription = "subscription"
	kindConsumer     = "consumer"
	anyKind          = "%"
)

// DeclareQueue creates a queue for the application's own jobs, or sets its options if it exists. Call it at each start.
func (s *Store) DeclareQueue(ctx context.Context, name string, options QueueOptions) (Queue, error) {
	source, err := s.PutSource(ctx, name, SourceOptions{QueueOptions: options})
	return source.Queue, err
}

// GetQueue returns a queue that has not been deleted.
func (s *Store) GetQueue(ctx context.Context, name string) (Queue, error) {
	if s.isSharded() {
		return readCopies(ctx, s, name, (*Store).GetQueue, mergeQueues)
	}
	row, err := result(ctx, s.read, func(t *tx) (driver.Queue, error) { return t.findQueue(name) })
	if err != nil {
		return Queue{}, err
	}
	return queueFrom(row)
}

// ListQueues lists the queues by name or, for a key with a tenant or with queues, oldest first.
func (s *Store) ListQueues(ctx context.Context, options PageOptions) (Page[Queue], error) {
	if s.isSharded() {
		return sharded{s}.ListQueues(ctx, options)
	}
	rows, err := result(ctx, s.read, func(t *tx) (Page[driver.Queue], error) { return t.pageOfQueues(anyKind, options) })
	if err != nil {
		return Page[Queue]{}, err
	}
	return convertPage(rows, queueFrom)
}

// PauseQueue stops claims on a queue. It still takes events, and leases that are out still count.
func (s *Store) PauseQueue(ctx context.Context, name string) (Queue, error) {
	return s.setPaused(ctx, name, true)
}

// ResumeQueue undoes PauseQueue, and ends any hold of the sender's.
func (s *Store) ResumeQueue(ctx context.Context, name string) (Queue, error) {
	return s.setPaused(ctx, name, false)
}

func (s *Store) setPaused(ctx context.Context, name string, paused bool) (Queue, error) {
	if s.isSharded() {
		return sharded{s}.setPaused(ctx, name, paused)
	}
	return result(ctx, s.write, func(t *tx) (Queue, error) {
		row, err := t.lockQueue(name)
		if err != nil {
			return Queue{}, err
		}
		if row.Paused != paused || !paused && row.HeldReason != nil {
			action := map[bool]string{true: "queue.pause", false: "queue.resume"}[paused]
			if err := t.audit(act{action: action, target: row.Name, tenant: row.Tenant}); err != nil {
				return Queue{}, err
			}
		}
		row.Paused = paused
		if !paused {
			row.HeldUntil, row.HeldReason = nil, nil
		}
		if err := t.saveQueue(&row); err != nil {
			return Queue{}, err
		}
		return queueFrom(row)
	})
}

// hasDestination reports whether the sender works on a queue. Workers claim from the others.
func hasDestination(queue driver.Queue) bool {
	return queue.URL != nil
}

// isDeleted reports whether a row is a tombstone.
func isDeleted(queue driver.Queue) bool {
	return queue.LiveName == nil
}

func (t *tx) findQueue(name string) (driver.Queue, error) {
	return t.oneQueue(name, func() ([]driver.Queue, error) { return t.FindQueue(t.ctx, &name) })
}

// findLatestQueue also finds a deleted queue, as long as no other has taken its name.
func (t *tx) findLatestQueue(name string) (driver.Queue, error) {
	return t.oneQueue(name, func() ([]driver.Queue, error) { return t.FindLatestQueue(t.ctx, name) })
}

func (t *tx) lockQueue(name string) (driver.Queue, error) {
	return t.oneQueue(name, func() ([]driver.Queue, error) { return t.LockQueue(t.ctx, &name) })
}

func (t *tx) findQueueOf(kind, name string) (driver.Queue, error) {
	queue, err := t.findQueue(name)
	if err == nil && queue.Kind != kind {
		err = wrongKind(queue, kind)
	}
	return queue, err
}

// oneQueue runs a query by name, unless no queue could have that name: PostgreSQL would refuse some such text.
func (t *tx) oneQueue(name string, query func() ([]driver.Queue, error)) (driver.Queue, error) {
	if checkName(name) == nil {
		rows, err := query()
		if err != nil {
			return driver.Queue{}, err
		}
		if len(rows) > 0 && t.store.seesQueue(name, rows[0].Kind, rows[0].Tenant) {
			return t.store.shownQueue(rows[0]), nil
		}
	}
	return driver.Queue{}, errorf(ErrNotFound, "there is no queue, source, subscription or consumer named %.140q", name)
}

func wrongKind(queue driver.Queue, wanted string) error {
	return errorf(ErrNotFound, "%s is a %s, not a %s", queue.Name, queue.Kind, wanted)
}

func noSuchKind(kind string) error {
	return errorf(ErrNotFound, "there are no %ss for this key, which reaches only subscriptions", kind)
}

// ensureQueue returns the queue, a new one if need be, locked.
func (t *tx) ensureQueue(fresh driver.NewQueue) (driver.Queue, error) {
	name := fresh.Name
	if !t.store.seesQueue(name, fresh.Kind, fresh.Tenant) {
		return driver.Queue{}, cmp.Or(t.store.checkAnyQueue(), noSuchKind(fresh.Kind))
	}
	fresh.LiveName, fresh.CreatedAt, fresh.UpdatedAt = &name, t.now, t.now
	for {
		if err := t.EnsureQueue(t.ctx, fresh); err != nil {
			return driver.Queue{}, err
		}
		queue, err := t.lockQueue(name)
		if err == nil && queue.Kind != fresh.Kind {
			err = errorf(ErrConflict, "the name %s is taken by a %s", name, queue.Kind)
		}
		if !errors.Is(err, ErrNotFound) { // It can be deleted between the two statements.
			return queue, err
		}
	}
}

// queuesByID reads any number of queues, deleted ones too.
func (t *tx) queuesByID(ids []int64) (map[int64]driver.Queue, error) {
	all := make(map[int64]driver.Queue, len(ids))
	for chunk := range slices.Chunk(ids, MaxBatch) {
		queues, err := t.GetQueues(t.ctx, chunk)
		if err != nil {
			return nil, err
		}
		for _, queue := range queues {
			all[queue.ID] = t.store.shownQueue(queue)
		}
	}
	return all, nil
}

func (t *tx) pageOfQueues(kind string, options PageOptions) (Page[driver.Queue], error) {
	limit, err := options.limit()
	switch {
	case err != nil:
		return Page[driver.Queue]{}, err
	case kind != anyKind && (t.store.tenant != "" || t.store.scope == ScopeSubscriptions):
		return Page[driver.Queue]{}, noSuchKind(kind)
	case t.store.isConfined():
		return t.pageOfOwnQueues(kind, options)
	case options.Cursor != "" && checkName(options.Cursor) != nil:
		return Page[driver.Queue]{}, errBadCursor
	case !t.store.seesAllQueues():
		kind = kindSubscription
	}
	rows, err := t.ListQueues(t.ctx, &options.Cursor, kind, limit+1)
	return cutPage(rows, limit, func(q driver.Queue) string { return q.Name }), err
}

func (t *tx) pageOfOwnQueues(kind string, options PageOptions) (Page[driver.Queue], error) {
	limit, after, err := options.numbered()
	if err != nil {
		return Page[driver.Queue]{}, err
	}
	ids, err := t.ownQueueIDs()
	if err != nil {
		return Page[driver.Queue]{}, err
	}
	page := cutNumberedPage(idsAfter(ids, after), limit, func(id int64) int64 { return id })
	queues, err := t.queuesByID(page.Items)
	rows := mapPage(page, func(id int64) driver.Queue { return queues[id] })
	rows.Items = slices.DeleteFunc(rows.Items, func(q driver.Queue) bool { return kind != anyKind && q.Kind != kind })
	return rows, err
}

// saveQueue writes a locked row whose options have changed, and wakes whoever is waiting on the queue.
func (t *tx) saveQueue(row *driver.Queue) error {
	if err := t.checkLimitsCanHold(*row); err != nil {
		return err
	}
	row.UpdatedAt = t.now
	t.changes.Reconfigured = append(t.changes.Reconfigured, row.ID)
	return t.updateQueue(*row)
}

func idOfQueue(queue driver.Queue) int64 {
	return queue.ID
}
