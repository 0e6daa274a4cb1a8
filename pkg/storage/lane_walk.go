package storage

import (
	"math/rand/v2"
	"sync"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// turnsInClaim is how many walks a claim divides its limit among, if tenants take turns. More would make a tenant's
// turn shorter, and each is a round trip.
const turnsInClaim = 4

// laneWalk is one claim's way through a queue that has lanes.
type laneWalk struct {
	*tx
	queue driver.Queue
	limit int32
	start walkStart

	walk
	taken map[int64]bool
}

// walkLanes locks a queue's pending deliveries by priority and, if the queue says so, by turns. Deliveries with no lane
// come last, from the plain walk.
func (t *tx) walkLanes(queue driver.Queue, limit int32, start walkStart) (_ walk, err error) {
	w := &laneWalk{tx: t, queue: queue, limit: limit, start: start, taken: map[int64]bool{}}
	if queue.FairTenants {
		err = w.takeEachPriority()
	} else {
		_, err = w.takeLanes(0, lastLaneOf(0), limit)
	}
	if err == nil && w.room() > 0 {
		err = w.takeOldest(w.room())
	}
	w.isShort = w.room() > 0
	return w.walk, err
}

func (w *laneWalk) room() int32 {
	return w.limit - int32(len(w.found)) //nolint:gosec // It has found at most the limit.
}

func (w *laneWalk) take(d driver.Candidate) {
	w.found, w.taken[d.ID] = append(w.found, d), true
}

// takeLanes takes from a range of lanes, and reports whether it got all that it wanted.
func (w *laneWalk) takeLanes(first, last int64, wanted int32) (gotAll bool, _ error) {
	found, err := w.WalkLanes(w.ctx, driver.LaneWalk{
		QueueID: w.queue.ID, FirstLane: first, LastLane: last, Limit: wanted,
		ExceptIds: append(candidateIDs(w.found), 0), // SKIP LOCKED does not skip a transaction's own locks.
	})
	for _, d := range found {
		w.take(d)
	}
	return len(found) == int(wanted), err
}

// takeOldest walks far enough to get past what has been taken already.
func (w *laneWalk) takeOldest(wanted int32) error {
	plain, err := w.walkQueue(w.queue.ID, w.limit-w.room()+wanted, w.start)
	for _, d := range plain.found {
		if wanted > 0 && !w.taken[d.ID] {
			w.take(d)
			wanted--
		}
	}
	w.headWalkIn = plain.headWalkIn
	return err
}

func (w *laneWalk) takeEachPriority() error {
	for from := int64(0); w.room() > 0; {
		lanes, err := w.NextLane(w.ctx, w.queue.ID, from)
		if err != nil || len(lanes) == 0 {
			return err
		}
		priority := priorityOf(&lanes[0].Lane)
		if err := w.takeInTurn(priority); err != nil {
			return err
		}
		from = lastLaneOf(priority) + 1
	}
	return nil
}

// takeInTurn goes round the lanes of one priority, until the claim is full or they are empty. Each walk begins after
// the lane in which the last one ended, so a long lane gives one share in a round, and one walk can empty many short ones.
func (w *laneWalk) takeInTurn(priority int) error {
	share := (w.limit + turnsInClaim - 1) / turnsInClaim
	first, last := firstLaneOf(priority), lastLaneOf(priority)
	hasBacklog := priority == 0 // Until a look says otherwise.
	for from := w.store.turns.next(w.queue.ID, priority); w.room() > 0; {
		gotAll, err := w.takeLanes(from, last, min(share, w.room()))
		switch {
		case err != nil:
			return err
		case gotAll:
			from = *w.found[len(w.found)-1].Lane + 1
			continue
		case from == first:
			return nil
		}
		if from = first; hasBacklog {
			if hasBacklog, err = w.takeBacklog(min(share, w.room())); err != nil {
				return err
			}
		}
	}
	return nil
}

// takeBacklog gives one turn to the deliveries that were made before the queue took tenants in turn, if there are any.
// They have no lanes, and are the oldest.
func (w *laneWalk) takeBacklog(wanted int32) (hasAny bool, _ error) {
	oldest, err := w.ListDeliveries(w.ctx, driver.DeliveryPage{
		State: string(Pending), AfterQueue: w.queue.ID, LastQueue: w.queue.ID, Limit: 1,
	})
	if err != nil || len(oldest) == 0 || hasLane(oldest[0]) {
		return false, err
	}
	return true, w.takeOldest(wanted)
}

// leaveLanesLeased is for the part of a walk that is being leased. Only that part uses up its tenants' turns.
func (t *tx) leaveLanesLeased(queue driver.Queue, leased []driver.Candidate) error {
	var ids []int64
	for _, d := range leased {
		if d.Lane != nil {
			ids = append(ids, d.ID)
		}
		if queue.FairTenants {
			t.store.turns.pass(d)
		}
	}
	return t.deleteLanes(ids)
}

// turns has the lane at which this process's next claim begins, for each queue and priority. Every process goes round
// by itself, so claims share no row.
type turns struct {
	lanes sync.Map // From a circle to an int64.
}

// circle is the lanes of one priority in one queue.
type circle struct {
	queueID  int64
	priority int
}

// next begins at random, or a process that claims only once would always serve the same tenant.
func (t *turns) next(queueID int64, priority int) int64 {
	lane, _ := t.lanes.LoadOrStore(circle{queueID, priority}, firstLaneOf(priority)+rand.Int64N(tenantMask))
	return lane.(int64)
}

// pass ends the turn of a delivery's lane. Deliveries with no lane end a round.
func (t *turns) pass(d driver.Candidate) {
	next := firstLaneOf(0)
	if d.Lane != nil {
		next = *d.Lane + 1
	}
	t.lanes.Store(circle{d.QueueID, priorityOf(d.Lane)}, next)
}
