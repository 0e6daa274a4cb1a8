package storage

import (
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// deliveryExpiry is the age at which deliveries in some finished states are removed.
type deliveryExpiry struct {
	states []State
	age    time.Duration
}

// sweep removes deliveries, and leaves a note of each for sweepEvents.
func (e deliveryExpiry) sweep(t *tx) (Swept, error) {
	found, err := e.lockExpired(t)
	if err != nil || len(found) == 0 {
		return Swept{}, err
	}
	rows := withinBudget(found, sweepAttempts, func(row driver.Delivery) int64 { return row.Attempts })
	more := len(found) == sweepRows || len(rows) < len(found)
	ids, err := t.onceArchived(deliveryRecords, deliveryIDs(rows), t.archivedDeliveries)
	if err != nil || len(ids) == 0 {
		return Swept{}, err
	}
	mayGo := setOf(ids)
	rows = slices.DeleteFunc(rows, func(row driver.Delivery) bool { return !mayGo[row.ID] })
	if err := t.removeDeliveries(deliveryIDs(rows)); err != nil {
		return Swept{}, err
	}
	if err := t.anchorAt(ids); err != nil {
		return Swept{}, err
	}
	err = t.InsertRemovals(t.ctx, slicex.Map(rows, func(row driver.Delivery) driver.Removal {
		return driver.Removal{DeliveryID: row.ID, EventID: row.EventID, EventSize: row.EventSize}
	}))
	return Swept{Rows: int64(len(rows)), More: more}, err
}

// removeDeliveries deletes them with all that refers to them.
func (t *tx) removeDeliveries(ids []int64) error {
	removeAttempts := func() error {
		attempts, err := t.AttemptsOfDeliveries(t.ctx, ids)
		if err == nil && len(attempts) > 0 {
			_, err = t.DeleteAttempts(t.ctx, attempts)
		}
		return err
	}
	if err := t.together(removeAttempts, func() error { return t.deleteKeysOf(ids) }); err != nil {
		return err
	}
	if err := t.DeleteReports(t.ctx, ids); err != nil {
		return err
	}
	return t.DeleteDeliveries(t.ctx, ids)
}

// lockExpired leaves out a delivery that is still in its subject's line, unless it can review that line now. Otherwise
// the rest of the line would wait for ever.
func (e deliveryExpiry) lockExpired(t *tx) (found []driver.Delivery, _ error) {
	for _, state := range e.states {
		rows, err := t.WalkDue(t.ctx, string(state), t.after(-e.age), roomAfter(found))
		if err != nil {
			return nil, err
		}
		found = append(found, rows...)
	}
	inLines := slices.DeleteFunc(slices.Clone(found), func(row driver.Delivery) bool { return len(row.SubjectKey) == 0 })
	skipped, err := t.review(inLines)
	isSkipped := setOf(deliveryIDs(skipped))
	return slices.DeleteFunc(found, func(row driver.Delivery) bool { return isSkipped[row.ID] }), err
}

func (e deliveryExpiry) count(t *tx) (int64, error) {
	return sumOver(e.states, func(state State) (int64, error) { return t.CountDue(t.ctx, string(state), t.after(-e.age)) })
}

func (e deliveryExpiry) behind(t *tx) (longest time.Duration, _ error) {
	for _, state := range e.states {
		oldest, err := t.EarliestInState(t.ctx, string(state))
		if err != nil {
			return 0, err
		}
		longest = max(longest, t.pastAge(oldest, e.age))
	}
	return longest, nil
}

// attemptExpiry is the age at which the records of attempts are removed.
type attemptExpiry struct {
	age time.Duration
}

func (e attemptExpiry) sweep(t *tx) (Swept, error) {
	ids, err := t.OldAttempts(t.ctx, t.after(-e.age), sweepRows)
	if err != nil || len(ids) == 0 {
		return Swept{}, err
	}
	more := len(ids) == sweepRows
	if t.archiving != nil { // An erasure must wait for these.
		if ids, err = t.TryLockAttempts(t.ctx, ids); err != nil {
			return Swept{}, err
		}
	}
	if ids, err = t.onceArchived(attemptRecords, ids, t.archivedAttempts); err != nil || len(ids) == 0 {
		return Swept{}, err
	}
	deleted, err := t.DeleteAttempts(t.ctx, ids)
	return Swept{Rows: deleted, More: more}, err
}

func (e attemptExpiry) count(t *tx) (int64, error) {
	return t.CountOldAttempts(t.ctx, t.after(-e.age))
}

func (e attemptExpiry) behind(t *tx) (time.Duration, error) {
	oldest, err := t.OldestAttempt(t.ctx)
	return t.pastAge(oldest, e.age), err
}

// pastAge returns by how much the oldest row is older than age. oldest has that row's time, or is empty.
func (t *tx) pastAge(oldest []int64, age time.Duration) time.Duration {
	if len(oldest) == 0 {
		return 0
	}
	return durationOf(max(t.after(-age)-oldest[0], 0))
}

// roomAfter returns how many more rows fit into a batch.
func roomAfter(rows []driver.Delivery) int32 {
	return int32(sweepRows - min(len(rows), sweepRows)) //nolint:gosec // Bounded on this line.
}

func sumOver(states []State, count func(State) (int64, error)) (int64, error) {
	var total int64
	for _, state := range states {
		n, err := count(state)
		if err != nil {
			return 0, err
		}
		total += n
	}
	return total, nil
}
