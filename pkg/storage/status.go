package storage

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// MaxCount is where a count stops, so that it costs the same however long a queue is.
const MaxCount = 10_000

// Counts are how many of a queue's deliveries need something done.
type Counts struct {
	Pending, Leased, Scheduled, Blocked int

	// Dead leaves out the dead letters that have been replayed or discarded.
	Dead int
}

// In returns the count for a state. It is 0 for a finished one other than Dead.
func (c Counts) In(state State) int {
	return valueOf(c.of(state))
}

func (c *Counts) of(state State) *int {
	return map[State]*int{
		Pending: &c.Pending, Leased: &c.Leased, Scheduled: &c.Scheduled, Blocked: &c.Blocked, Dead: &c.Dead,
	}[state]
}

// countedStates are those that Counts has.
var countedStates = append(slices.Clone(unfinishedStates), Dead)

// CountDeliveries counts a queue's unfinished deliveries and dead letters. A count of [MaxCount] means that many or
// more.
func (s *Store) CountDeliveries(ctx context.Context, queue string) (Counts, error) {
	if s.isSharded() {
		return sharded{s}.CountDeliveries(ctx, queue)
	}
	return result(ctx, s.read, func(t *tx) (counts Counts, _ error) {
		row, err := t.findQueue(queue)
		if err != nil {
			return counts, err
		}
		for _, state := range unfinishedStates {
			n, err := t.CountInState(t.ctx, string(state), row.ID, MaxCount)
			if err != nil {
				return counts, err
			}
			*counts.of(state) = int(n)
		}
		dead, err := t.CountDeadLetters(t.ctx, &row.ID, MaxCount)
		counts.Dead = int(dead)
		return counts, err
	})
}

// Backlog is what is unfinished or dead, in one queue or in all.
type Backlog struct {
	Counts

	// AtLeast has the states whose count stopped early.
	AtLeast []State

	// OldestWait is how long the oldest pending delivery has been pending.
	OldestWait time.Duration
}

// QueueBacklog is what is unfinished or dead in one queue.
type QueueBacklog struct {
	Queue Queue
	Backlog

	// Disabled is true if the queue's subscription is.
	Disabled bool
}

// Status is where work is waiting. It costs the same however much has finished, and its counts stop early if a lot is
// waiting.
type Status struct {
	// Total's OldestWait leaves out the queues that are paused.
	Total Backlog

	// Queues are those that have a backlog: first those with dead letters, and then by how long they have waited.
	Queues []QueueBacklog

	// Partial is true if the count stopped before it had reached every queue.
	Partial bool

	// Staged counts the outbox events that are yet to be relayed, and Rejected those that were set aside, each up to
	// [MaxCount]. They are zero for a tenant.
	Staged, Rejected int
}

// statusLimits are those of the queries that count one state in all queues. They shrink, so that a few long queues do not
// use up the budget of the rest.
var statusLimits = slices.Concat(
	slices.Repeat([]int32{MaxCount}, 3), slices.Repeat([]int32{1000}, 10), slices.Repeat([]int32{100}, 20))

// ownStatusQueries bounds those that count one state in a confined view's queues, which are not side by side in the index.
const ownStatusQueries = 60

// Status counts the deliveries that need something done, queue by queue.
func (s *Store) Status(ctx context.Context) (Status, error) {
	if s.isSharded() {
		return sharded{s}.Status(ctx)
	}
	return result(ctx, s.readNow, func(t *tx) (Status, error) {
		r := statusReader{tx: t, byQueue: map[int64]Backlog{}}
		count := r.countAll
		if s.isConfined() {
			count = r.countOwn
		}
		if err := count(); err != nil {
			return Status{}, err
		}
		return r.finish()
	})
}

// statusReader is one call of Status.
type statusReader struct {
	*tx
	byQueue map[int64]Backlog
	status  Status
}

func (r *statusReader) countAll() error {
	stagedRows, err := r.CountStaged(r.ctx)
	if err != nil {
		return err
	}
	rejectedRows, err := r.CountRejected(r.ctx)
	if err != nil {
		return err
	}
	uncollected, err := r.countUncollected()
	if err != nil {
		return err
	}
	r.status.Staged, r.status.Rejected = int(min(stagedRows+uncollected, MaxCount)), int(rejectedRows)
	return r.countStates(func(state State) ([]queueCount, bool, error) { return r.countByQueue(state, statusLimits) })
}

func (r *statusReader) countOwn() error {
	ids, err := r.ownQueueIDs()
	if err != nil {
		return err
	}
	return r.countStates(func(state State) ([]queueCount, bool, error) { return r.countAmong(state, ids) })
}

func (r *statusReader) countStates(count func(State) (found []queueCount, ended bool, _ error)) error {
	for _, state := range countedStates {
		found, ended, err := count(state)
		if err != nil {
			return err
		}
		if !ended {
			r.status.Partial = true
			r.status.Total.merge(Backlog{AtLeast: []State{state}})
		}
		for _, count := range found {
			backlog := r.byQueue[count.QueueID]
			*backlog.of(state) = int(count.Deliveries)
			if count.capped {
				backlog.AtLeast = append(backlog.AtLeast, state)
			}
			if state == Pending {
				backlog.OldestWait = durationOf(max(r.now-count.Earliest, 0))
			}
			r.byQueue[count.QueueID] = backlog
		}
	}
	return nil
}

// finish describes the queues that have been counted, but for deleted ones, about which nothing can be done.
func (r *statusReader) finish() (Status, error) {
	queues, err := r.queuesByID(slices.Collect(maps.Keys(r.byQueue)))
	if err != nil {
		return Status{}, err
	}
	disabled, err := r.disabledAmong(queues)
	for id, row := range queues {
		if isDeleted(row) {
			continue
		}
		queue, err := queueFrom(row)
		if err != nil {
			return Status{}, err
		}
		backlog := r.byQueue[id]
		r.status.Queues = append(r.status.Queues, QueueBacklog{Queue: queue, Backlog: backlog, Disabled: disabled[id]})
		if queue.Paused {
			backlog.OldestWait = 0
		}
		r.status.Total.merge(backlog)
	}
	slices.SortFunc(r.status.Queues, worstBacklogFirst)
	return r.status, err
}

func worstBacklogFirst(a, b QueueBacklog) int {
	return cmp.Or(cmp.Compare(b.Dead, a.Dead), cmp.Compare(b.OldestWait, a.OldestWait), cmp.Compare(a.Queue.Name, b.Queue.Name))
}

func (t *tx) disabledAmong(queues map[int64]driver.Queue) (map[int64]bool, error) {
	disabled := map[int64]bool{}
	for chunk := range slices.Chunk(slices.Collect(maps.Keys(queues)), MaxBatch) {
		ids, err := t.DisabledQueues(t.ctx, chunk)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			disabled[id] = true
		}
	}
	return disabled, nil
}

func (b *Backlog) merge(more Backlog) {
	for _, state := range countedStates {
		*b.of(state) += more.In(state)
	}
	b.OldestWait = max(b.OldestWait, more.OldestWait)
	for _, state := range more.AtLeast {
		if !slices.Contains(b.AtLeast, state) {
			b.AtLeast = append(b.AtLeast, state)
		}
	}
}
