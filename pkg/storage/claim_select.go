package storage

import (
	"context"
	"math"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// A queue's limits hold across processes because each claim on a limited queue locks the queue's row.

// burstSeconds is how much unused rate a queue saves up, so that a fast one can be claimed from in batches. Below 20 a
// second that is less than two deliveries, and they are evenly spaced.
const burstSeconds = 0.1

func isLimited(queue driver.Queue) bool {
	return queue.MaxInFlight != nil || queue.RateLimit != nil
}

// lockLimited returns the queues that lock could lock, as they are now. It reads the clock again, as it may have
// waited.
func (t *tx) lockLimited(
	ids []int64, lock func(driver.Queries, context.Context, []int64) ([]driver.Queue, error),
) (queues []driver.Queue, _ error) {
	lockQueues := func() (err error) {
		queues, err = lock(t.Queries, t.ctx, ids)
		return err
	}
	err := t.together(lockQueues, t.readClock)
	return queues, err
}

// selection is the deliveries that one claim has locked in one queue.
type selection struct {
	candidates []driver.Candidate

	// drained is true if the queue has nothing else pending, and atCapacity if it has as many in flight as it may.
	drained, atCapacity bool

	// headWalkIn is set if the walk began at a bookmark and came back short. Older deliveries may be found after so
	// long.
	headWalkIn time.Duration
}

// selectPending locks as many of the next pending deliveries as the queue's limits allow. A queue that has limits
// must be locked.
func (t *tx) selectPending(queue driver.Queue, limit int32, start walkStart) (selection, error) {
	t.store.bookmarks.noteQueue(queue, t.now)
	allowed, atCapacity, err := t.allowance(queue, limit)
	if err != nil || allowed == 0 {
		return selection{atCapacity: atCapacity}, err
	}
	var w walk
	if hasLanes(queue) {
		w, err = t.walkLanes(queue, allowed, start)
	} else {
		w, err = t.walkQueue(queue.ID, allowed, start)
	}
	if err != nil {
		return selection{}, err
	}
	return t.selectionFrom(queue, w)
}

// allowance returns how many of the deliveries that are wanted a queue's limits allow now.
func (t *tx) allowance(queue driver.Queue, wanted int32) (_ int32, atCapacity bool, _ error) {
	allowed := int64(wanted)
	if queue.RateLimit != nil {
		next, interval := t.rateOf(queue)
		allowed = min(allowed, int64(math.Floor(float64(t.now-next)/interval))+1)
	}
	if queue.MaxInFlight != nil && allowed > 0 {
		leased, err := t.CountInFlight(t.ctx, queue.ID, t.now, queue.ID)
		if err != nil {
			return 0, false, err
		}
		allowed, atCapacity = min(allowed, *queue.MaxInFlight-leased), leased >= *queue.MaxInFlight
	}
	return int32(max(allowed, 0)), atCapacity, nil //nolint:gosec // It is at most wanted.
}

func (t *tx) selectionFrom(queue driver.Queue, w walk) (s selection, err error) {
	if w.isShort {
		s.drained, s.headWalkIn = w.headWalkIn == 0, w.headWalkIn
	}
	s.candidates, err = t.withoutOverdue(queue, w.found)
	return s, err
}

// rateOf returns when the next delivery may be claimed, and the microseconds that each one uses up.
func (t *tx) rateOf(queue driver.Queue) (next int64, interval float64) {
	interval = float64(time.Second.Microseconds()) / *queue.RateLimit
	saved := max(math.Floor(*queue.RateLimit*burstSeconds)-1, 0)
	return max(valueOf(queue.NextClaimAt), t.now-int64(saved*interval)), interval
}

// charge is for the deliveries that a claim is about to lease. It returns how long it is until the next claim may come.
func (t *tx) charge(queue driver.Queue, taken []driver.Candidate) (wait time.Duration, _ error) {
	if err := t.leaveLanesLeased(queue, taken); err != nil {
		return 0, err
	}
	return t.chargeRate(queue, len(taken))
}

// chargeRate charges a claim to the queue's rate limit.
func (t *tx) chargeRate(queue driver.Queue, taken int) (wait time.Duration, err error) {
	if queue.RateLimit == nil {
		return 0, nil
	}
	next, interval := t.rateOf(queue)
	queue.NextClaimAt = new(next + int64(math.Ceil(float64(taken)*interval)))
	if taken > 0 {
		err = t.updateQueue(queue)
	}
	return max(durationOf(*queue.NextClaimAt-t.now), 0), err
}

func candidateIDs(found []driver.Candidate) []int64 {
	return slicex.Map(found, func(d driver.Candidate) int64 { return d.ID })
}

func candidateSize(d driver.Candidate) int64 {
	return d.EventSize
}
