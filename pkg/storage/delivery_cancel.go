package storage

import (
	"context"
	"slices"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// A delivery that is cancelled while it is leased is dropped at once, but its holder is still working on it. So that
// the next does not start beside it, it keeps its place in its subject's line and in its queue's MaxInFlight. Its due
// time stays the lease's expiry meanwhile, and its line is marked for a review at that time.

// Cancel drops an unfinished delivery. If it is leased, the lease is lost, and Work cancels the handler. It then keeps
// its place in its subject's order and in its queue's MaxInFlight until the holder completes, fails or releases it, or
// the lease would have expired.
//
// Cancelling a dropped delivery does nothing; any other finished one is an [ErrConflict].
func (s *Store) Cancel(ctx context.Context, id DeliveryID) (Delivery, error) {
	return s.changeDelivery(ctx, id, func(t *tx, row driver.Delivery) error {
		switch state := State(row.State); {
		case state == Dropped:
			return nil
		case state.Finished():
			return errorf(ErrConflict, "delivery %s is %s, so there is nothing to cancel", id, state)
		}
		if err := t.auditDelivery("delivery.cancel", row); err != nil {
			return err
		}
		return t.cancel([]driver.Delivery{row})
	})
}

// cancel drops unfinished deliveries that this transaction has locked.
func (t *tx) cancel(rows []driver.Delivery) error {
	isHeld := func(row driver.Delivery) bool { return State(row.State) == Leased && row.DueAt > t.now }
	for _, row := range slicex.Filter(rows, isHeld) {
		if err := t.cancelLeased(row); err != nil {
			return err
		}
	}
	return t.move(t.enter(Dropped), slices.DeleteFunc(rows, isHeld))
}

func (t *tx) cancelLeased(row driver.Delivery) error {
	queue, err := only(t.GetQueues(t.ctx, []int64{row.QueueID}))
	if err != nil {
		return err
	}
	rows, inLine := []driver.Delivery{row}, len(row.SubjectKey) > 0
	if !inLine && queue.MaxInFlight == nil {
		return t.move(t.enter(Dropped), rows)
	}
	t.countFinished(Dropped, rows)
	if err := t.MoveDeliveries(t.ctx, string(Dropped), row.DueAt, 0, deliveryIDs(rows)); err != nil || !inLine {
		return err
	}
	return t.SetReview(t.ctx, &row.DueAt, deliveryIDs(rows))
}

func (t *tx) keepsPlace(row driver.Delivery) bool {
	return State(row.State) == Dropped && row.DueAt > t.now
}

// givePlacesUp is for cancelled deliveries that this transaction has locked, and whose holders have let go.
func (t *tx) givePlacesUp(rows []driver.Delivery) error {
	if len(rows) == 0 {
		return nil
	}
	if err := t.MoveDeliveries(t.ctx, string(Dropped), t.now, 0, deliveryIDs(rows)); err != nil {
		return err
	}
	t.changes.Freed = append(t.changes.Freed, queueIDs(rows)...)
	return t.reviewOrMark(slices.DeleteFunc(rows, func(row driver.Delivery) bool { return len(row.SubjectKey) == 0 }))
}
