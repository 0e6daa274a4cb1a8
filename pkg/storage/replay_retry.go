package storage

import (
	"context"
	"math"
	"slices"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// Retry ends a delivery's wait for its next attempt, or for its delay, and any hold of the sender's on its queue. If it
// is about to be tried anyway, that does nothing. A finished one is an [ErrConflict]: see [Store.Replay].
func (s *Store) Retry(ctx context.Context, id DeliveryID) (Delivery, error) {
	s = s.homeOfID(int64(id))
	delivery, err := s.endWait(ctx, id)
	if err != nil {
		return delivery, err
	}
	// This is a transaction of its own, since a queue's lock must not be taken after a delivery's.
	return delivery, s.write(ctx, func(t *tx) error {
		queue, err := t.findLatestQueue(delivery.Queue)
		if err != nil || isDeleted(queue) {
			return err
		}
		return t.endHold(queue)
	})
}

func (s *Store) endWait(ctx context.Context, id DeliveryID) (Delivery, error) {
	return s.changeDelivery(ctx, id, func(t *tx, row driver.Delivery) error {
		switch state := State(row.State); {
		case state.Finished():
			return errorf(ErrConflict, "delivery %s is %s, so it has no retry to come; replay it instead", id, state)
		case state != Scheduled:
			return nil
		}
		if err := t.auditDelivery("delivery.retry", row); err != nil {
			return err
		}
		return t.move(t.enter(Pending), []driver.Delivery{row})
	})
}

// RetryQueue is Retry for each of a queue's deliveries that has failed and is waiting, which leaves out those that are
// only delayed. It also ends a hold of the sender's, and a consumer's back-off, which counts as one. Like
// ReplayDeadLetters it works in batches.
func (s *Store) RetryQueue(ctx context.Context, queue string, onProgress func(Progress)) (Progress, error) {
	if s.isSharded() {
		return sharded{s}.inTurn(ctx, queue, onProgress, func(p *Store, report func(Progress)) (Progress, error) {
			return p.RetryQueue(ctx, queue, report)
		})
	}
	return s.inBatches(ctx, bulkCursor{until: math.MaxInt64}, onProgress, func(t *tx, at *bulkCursor) error {
		row, err := t.findQueue(queue)
		if err != nil {
			return err
		}
		if row.Kind == kindConsumer {
			return t.endBackoff(row, at)
		}
		if err := t.endHold(row); err != nil {
			return err
		}
		return t.retryBatch(row, at)
	})
}

// endHold leaves the hold's reason, which stays true until the next request has been made.
func (t *tx) endHold(seen driver.Queue) error {
	if valueOf(seen.HeldUntil) <= t.now {
		return nil
	}
	queue, err := t.lockQueue(seen.Name)
	if err != nil {
		return err
	}
	queue.HeldUntil = nil
	if err := t.saveQueue(&queue); err != nil {
		return err
	}
	return t.audit(act{"queue.retry", queue.Name, queue.Tenant, "ended the sender's hold"})
}

// endBackoff does not count as a sign of the consumer's life.
func (t *tx) endBackoff(queue driver.Queue, at *bulkCursor) error {
	at.done = true
	r, err := t.findConsumer(queue.Name, (*tx).lockConsumer)
	if err != nil || r.LeaseToken != 0 || r.Attempts == 0 || r.DueAt <= t.now {
		return err
	}
	r.DueAt = 0
	t.changes.Ready = append(t.changes.Ready, queue.ID)
	if err := t.UpdateConsumer(t.ctx, r.Consumer); err != nil {
		return err
	}
	return at.count(t, 1, "queue.retry", queue)
}

func (t *tx) retryBatch(queue driver.Queue, at *bulkCursor) error {
	seen, err := t.ListDeliveries(t.ctx, driver.DeliveryPage{
		State: string(Scheduled), AfterQueue: queue.ID, AfterTime: at.afterTime, AfterID: at.afterID, LastQueue: queue.ID,
		Limit: MaxBatch,
	})
	seen = slices.DeleteFunc(seen, func(row driver.Delivery) bool { return row.CreatedAt > at.until })
	if at.done = len(seen) < MaxBatch; err != nil || len(seen) == 0 {
		return err
	}
	last := seen[len(seen)-1]
	at.afterTime, at.afterID, at.Reached = last.CreatedAt, last.ID, timeAt(last.CreatedAt)
	rows, err := t.LockDeliveries(t.ctx, deliveryIDs(seen))
	if err != nil {
		return err
	}
	rows = slices.DeleteFunc(rows, func(row driver.Delivery) bool { return State(row.State) != Scheduled || row.Attempts == 0 })
	if err := t.move(t.enter(Pending), rows); err != nil {
		return err
	}
	return at.countFor(t, queue.Tenant, rows, "queue.retry", queue)
}
