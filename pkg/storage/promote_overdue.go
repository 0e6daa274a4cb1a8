package storage

import (
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// A queue with a maximum age stores when its oldest unfinished delivery will be overdue. The promoter looks at it then
// and no sooner, so neither an idle queue nor a long one costs anything meanwhile.

const (
	ageChecksPerPass = 50

	// leastAgeCheck spaces the checks of a queue in which something comes due all the time.
	leastAgeCheck = time.Second
)

func (t *tx) isOverdue(queue driver.Queue, createdAt int64) bool {
	return queue.MaxAge != nil && createdAt+*queue.MaxAge <= t.now
}

// withoutOverdue makes dead letters of the candidates that are overdue, and returns the others.
func (t *tx) withoutOverdue(queue driver.Queue, found []driver.Candidate) ([]driver.Candidate, error) {
	isOverdue := func(d driver.Candidate) bool { return t.isOverdue(queue, d.CreatedAt) }
	if !slices.ContainsFunc(found, isOverdue) {
		return found, nil
	}
	t.changes.Ready = append(t.changes.Ready, queue.ID) // There may be more behind them.
	_, err := t.failOverdue(queue, candidateIDs(slicex.Filter(found, isOverdue)))
	return slices.DeleteFunc(found, isOverdue), err
}

// checkAges returns how many deliveries it made dead letters.
func (t *tx) checkAges() (dead int, _ error) {
	queues, err := t.WalkAgeChecks(t.ctx, &t.now, ageChecksPerPass)
	for _, queue := range queues {
		if dead >= MaxBatch {
			break
		}
		n, err := t.checkAge(queue)
		if err != nil {
			return 0, err
		}
		dead += n
	}
	return dead, err
}

// checkAge makes dead letters of a batch of a locked queue's overdue deliveries, and sets the time of the next check.
func (t *tx) checkAge(queue driver.Queue) (int, error) {
	found, err := t.findOverdue(queue)
	if err != nil {
		return 0, err
	}
	dead, err := t.failOverdue(queue, found.ids)
	if err != nil || found.more && dead > 0 {
		return dead, err // The check stays due.
	}
	queue.AgeCheckAt = new(t.after(leastAgeCheck))
	if dead == len(found.ids) {
		queue.AgeCheckAt = new(max(*queue.AgeCheckAt, found.oldestKept+valueOf(queue.MaxAge)))
	}
	return dead, t.UpdateQueue(t.ctx, queue)
}

// overdue is a batch of a queue's overdue deliveries.
type overdue struct {
	ids  []int64
	more bool

	// oldestKept is when the oldest unfinished delivery that may stay was created.
	oldestKept int64
}

func (t *tx) findOverdue(queue driver.Queue) (overdue, error) {
	found := overdue{oldestKept: t.now} // A delivery that is created from now on is no older.
	for _, state := range unfinishedStates {
		mustGo := func(row driver.Delivery) bool { return state.waiting() && t.isOverdue(queue, row.CreatedAt) }
		page := driver.DeliveryPage{State: string(state), AfterQueue: queue.ID, LastQueue: queue.ID, Limit: 1}
		rows, err := t.ListDeliveries(t.ctx, page)
		if err == nil && slices.ContainsFunc(rows, mustGo) { // Only now is a whole batch worth reading.
			page.Limit = sweepRows
			rows, err = t.ListDeliveries(t.ctx, page)
		}
		if err != nil {
			return overdue{}, err
		}
		if kept := slices.IndexFunc(rows, func(row driver.Delivery) bool { return !mustGo(row) }); kept >= 0 {
			found.oldestKept, rows = min(found.oldestKept, rows[kept].CreatedAt), rows[:kept]
		}
		found.ids = append(found.ids, deliveryIDs(rows)...)
		found.more = found.more || len(rows) == sweepRows
	}
	return found, nil
}

// failOverdue makes dead letters of those of the deliveries that are waiting and not locked, and counts them.
func (t *tx) failOverdue(queue driver.Queue, ids []int64) (int, error) {
	if len(ids) == 0 {
		return 0, nil
	}
	rows, err := t.tryLockWaiting(ids)
	if err != nil {
		return 0, err
	}
	reason := "it was still waiting at the queue's maximum age of " + units.Duration(durationOf(*queue.MaxAge)).String()
	return len(rows), t.failAll(rows, Failure{Error: reason, Permanent: true}, AttemptOverdue)
}

// tryLockWaiting returns those of the deliveries that it could lock, and that are still waiting.
func (t *tx) tryLockWaiting(ids []int64) ([]driver.Delivery, error) {
	rows, err := t.TryLockDeliveries(t.ctx, ids)
	return slices.DeleteFunc(rows, func(row driver.Delivery) bool { return !State(row.State).waiting() }), err
}
