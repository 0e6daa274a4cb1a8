package storage

import (
	"context"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// Replay puts a finished delivery's event at the end of its queue again, and returns the new delivery. The old one
// keeps its state and leaves the list of dead letters. It can be replayed once; after that, replay the new one.
func (s *Store) Replay(ctx context.Context, id DeliveryID) (Delivery, error) {
	s = s.homeOfID(int64(id))
	return result(ctx, s.write, func(t *tx) (Delivery, error) {
		seen, err := t.oneDelivery(id, driver.Queries.GetDeliveries)
		if err != nil {
			return Delivery{}, err
		}
		if state := State(seen.State); !state.Finished() {
			return Delivery{}, errorf(ErrConflict, "delivery %s is %s; only a finished one can be replayed", id, state)
		}
		queue, err := only(t.GetQueues(t.ctx, []int64{seen.QueueID}))
		if err != nil {
			return Delivery{}, err
		}
		if isDeleted(queue) {
			return Delivery{}, errorf(ErrConflict, "delivery %s cannot be replayed, because its queue %s was deleted",
				id, queue.Name)
		}
		locked, err := t.lockForReplay(seen.EventID, seen.ID)
		switch {
		case err != nil:
			return Delivery{}, err
		case len(locked) == 0:
			return Delivery{}, noSuchDelivery(id)
		case locked[0].ReplayedBy != nil:
			return Delivery{}, errorf(ErrConflict, "delivery %s has already been replayed, as delivery %d",
				id, *locked[0].ReplayedBy)
		}
		event, err := only(t.GetEventHeads(t.ctx, []int64{seen.EventID}))
		if err == nil && event.ErasedAt != nil {
			err = errorf(ErrConflict, "delivery %s cannot be replayed, because its event has been erased", id)
		}
		if err != nil {
			return Delivery{}, err
		}
		newID, err := t.replay(locked[0], queue, 0)
		if err != nil {
			return Delivery{}, err
		}
		if err := t.auditDelivery("delivery.replay", seen); err != nil {
			return Delivery{}, err
		}
		return t.describeOne(newID)
	})
}

// lockForReplay locks an event, which keeps the reaper off it, and then returns one of its deliveries, locked, if the
// reaper has not had that already.
func (t *tx) lockForReplay(eventID, deliveryID int64) ([]driver.Delivery, error) {
	events, err := t.LockEvents(t.ctx, []int64{eventID})
	if err != nil || len(events) == 0 {
		return nil, err
	}
	return t.LockDeliveries(t.ctx, []int64{deliveryID})
}

// lockUnerased locks events for new deliveries, which keeps the reaper and erasures off them. It returns those that are
// still there, and whole.
func (t *tx) lockUnerased(ids []int64) ([]int64, error) {
	locked, err := t.LockEvents(t.ctx, ids)
	if err != nil {
		return nil, err
	}
	heads, err := t.eventHeads(locked)
	return slices.DeleteFunc(locked, func(id int64) bool { return heads[id].ErasedAt != nil }), err
}

// replay needs the locks of lockForReplay.
func (t *tx) replay(old driver.Delivery, queue driver.Queue, delay time.Duration) (DeliveryID, error) {
	again, err := only(t.replaysOf([]driver.Delivery{old}, queue))
	if err != nil {
		return 0, err
	}
	again.delay = delay
	id, err := t.addOne(again)
	if err != nil {
		return 0, err
	}
	return DeliveryID(id), t.MarkReplayed(t.ctx, &id, old.ID)
}

// replaysOf returns the deliveries that would take the place of old ones.
func (t *tx) replaysOf(old []driver.Delivery, queue driver.Queue) (_ []addition, err error) {
	var events map[int64]driver.EventHead
	if modeOf(queue.Mode) != Parallel || queue.FairTenants {
		events, err = t.eventHeadsOf(old)
	}
	return slicex.Map(old, func(row driver.Delivery) addition {
		if State(row.State) == Completed { // Its filter has taken it.
			row.FilterID = nil
		}
		return addition{
			queueID: queue.ID, mode: modeOf(queue.Mode), eventID: row.EventID, size: row.EventSize,
			tenant: events[row.EventID].Tenant, subject: events[row.EventID].Subject, replayOf: &row.ID,
			filterID: row.FilterID, lane: laneOf(priorityOf(row.Lane), events[row.EventID].Tenant, queue.FairTenants),
		}
	}), err
}
