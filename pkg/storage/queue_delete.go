package storage

import (
	"context"
	"fmt"
	"time"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// DeleteQueue deletes a queue and whatever feeds it, frees the name, and drops the unfinished deliveries. Finished ones
// stay until their retention ends. If the call is interrupted while it is dropping, the reaper drops the rest.
func (s *Store) DeleteQueue(ctx context.Context, name string) error {
	return s.deleteQueue(ctx, anyKind, name)
}

func (s *Store) deleteQueue(ctx context.Context, kind, name string) error {
	if s.isSharded() {
		return sharded{s}.deleteQueue(ctx, kind, name)
	}
	id, err := result(ctx, s.write, func(t *tx) (int64, error) {
		queue, err := t.lockQueue(name)
		if err != nil {
			return 0, err
		}
		if kind != anyKind && queue.Kind != kind {
			return 0, wrongKind(queue, kind)
		}
		if err := t.checkNoSubscribers(queue); err != nil {
			return 0, err
		}
		if err := t.bury(queue); err != nil {
			return 0, err
		}
		return queue.ID, t.audit(act{action: queue.Kind + ".delete", target: queue.Name, tenant: queue.Tenant})
	})
	if err != nil {
		return err
	}
	return s.dropAll(ctx, name, id)
}

// bury deletes what feeds a locked queue, and makes it a tombstone.
func (t *tx) bury(queue driver.Queue) error {
	if err := t.deleteFeed(queue); err != nil {
		return err
	}
	if err := t.BuryQueue(t.ctx, t.now, &t.now, queue.ID); err != nil {
		return err
	}
	t.changes.Reconfigured = append(t.changes.Reconfigured, queue.ID) // Waiting claims should hear of it.
	return t.mirrorForVersion1(mirrorDeletedAt, queue.ID)
}

// dropAll drops the unfinished deliveries of a tombstone.
func (s *Store) dropAll(ctx context.Context, name string, id int64) (err error) {
	for dropped := sweepRows; dropped == sweepRows; {
		dropped, err = result(ctx, s.write, func(t *tx) (int, error) { return t.dropUnfinished(id) })
		if err != nil {
			return fmt.Errorf("queue %s is deleted, and the reaper will drop the rest of its deliveries: %w", name, err)
		}
	}
	return nil
}

func (t *tx) deleteFeed(queue driver.Queue) error {
	switch queue.Kind {
	case kindConsumer:
		return t.DeleteConsumer(t.ctx, queue.ID)
	case kindSubscription:
		if _, err := t.lockRoutes(); err != nil {
			return err
		}
		if err := t.outdateRoute(queue.ID); err != nil {
			return err
		}
		r, err := t.subscriptionToChange(queue.Name, t.findQueue)
		if err != nil {
			return err
		}
		if err := t.setSources(&r, nil); err != nil {
			return err
		}
		return t.DeleteSubscription(t.ctx, queue.ID)
	}
	return t.DeleteSource(t.ctx, queue.ID)
}

// dropUnfinished drops up to sweepRows deliveries.
func (t *tx) dropUnfinished(queueID int64) (int, error) {
	var rows []driver.Delivery
	for _, state := range unfinishedStates {
		found, err := t.WalkQueue(t.ctx, driver.Walk{State: string(state), QueueID: queueID, Limit: roomAfter(rows)})
		if err != nil {
			return 0, err
		}
		locked, err := t.GetDeliveries(t.ctx, candidateIDs(found))
		if err != nil {
			return 0, err
		}
		rows = append(rows, locked...)
	}
	return len(rows), t.move(t.enter(Dropped), rows)
}

// sweepTombstone drops what is left in one deleted queue.
//
// Adding a delivery does not lock its queue, so one can arrive at any time after the deletion, from a transaction that
// began before it. A tombstone is therefore checked for ever, each time that its age has doubled, which costs little.
func (t *tx) sweepTombstone() (Swept, error) {
	if !t.store.oldURLsErased.Load() {
		if erased, err := t.eraseOldURLs(); err != nil || erased {
			return Swept{More: true}, err
		}
	}
	due, err := t.NextTombstone(t.ctx, &t.now)
	if err != nil || len(due) == 0 {
		return Swept{}, err
	}
	dropped, err := t.dropUnfinished(due[0].ID)
	if err != nil || dropped == sweepRows {
		return Swept{Rows: int64(dropped), More: true}, err
	}
	if err := t.mirrorForVersion1(mirrorDeletedAt, due[0].ID); err != nil {
		return Swept{}, err
	}
	queue, err := only(t.GetQueues(t.ctx, []int64{due[0].ID}))
	if err != nil {
		return Swept{}, err
	}
	nextCheck := t.after(max(durationOf(t.now-queue.UpdatedAt), time.Second))
	return Swept{Rows: int64(dropped), More: true}, t.BuryQueue(t.ctx, queue.UpdatedAt, &nextCheck, queue.ID)
}

// eraseOldURLs clears a batch of the tombstones that version 1 made. It left them their URLs, which may hold tokens.
func (t *tx) eraseOldURLs() (erased bool, _ error) {
	queues, err := t.TombstonesWithURL(t.ctx)
	if err != nil {
		return false, err
	}
	for _, queue := range queues {
		if err := t.BuryQueue(t.ctx, queue.UpdatedAt, queue.SweepAt, queue.ID); err != nil {
			return false, err
		}
	}
	t.store.oldURLsErased.Store(len(queues) == 0)
	return len(queues) > 0, nil
}

func (t *tx) countStranded() (int64, error) {
	return sumOver(unfinishedStates, func(state State) (int64, error) {
		return t.CountStranded(t.ctx, &t.now, string(state))
	})
}
