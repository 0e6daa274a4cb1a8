package storage

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// A delivery has a lane if it has a priority, or if its queue takes tenants in turn. While it is pending it also has a
// row in waybill_lanes, which only the holder of the delivery's lock changes. Those rows decide the order of a claim
// and nothing else: the plain walk still sees every pending delivery.

// MaxPriority is the highest [NewEvent.Priority].
const MaxPriority = 10

// A lane is a number, which is part of the stored format. Its high bits grow as its priority falls, and its low bits
// are a hash of its tenant, so an index has the lanes by priority, and those of one priority in a fixed circle.
const (
	tenantBits = 48
	tenantMask = 1<<tenantBits - 1
)

func firstLaneOf(priority int) int64 {
	return int64(MaxPriority-priority) << tenantBits
}

func lastLaneOf(priority int) int64 {
	return firstLaneOf(priority) + tenantMask
}

// laneOf returns nil for a delivery that needs none.
func laneOf(priority int, tenant string, fairTenants bool) *int64 {
	if fairTenants {
		hash := sha256.Sum256([]byte(tenant))
		return new(firstLaneOf(priority) + int64(binary.BigEndian.Uint64(hash[:])&tenantMask))
	}
	if priority == 0 {
		return nil
	}
	return new(firstLaneOf(priority))
}

func priorityOf(lane *int64) int {
	if lane == nil {
		return 0
	}
	return MaxPriority - int(*lane>>tenantBits)
}

func hasLanes(queue driver.Queue) bool {
	return queue.FairTenants || featuresOf(queue).has(usesPriorities)
}

func hasLane(row driver.Delivery) bool {
	return row.Lane != nil
}

// enterLanes is for deliveries that this transaction has just made pending.
func (t *tx) enterLanes(rows []driver.Delivery) error {
	var lanes []driver.Lane
	for _, row := range rows {
		if hasLane(row) {
			lanes = append(lanes, driver.Lane{DeliveryID: row.ID, QueueID: row.QueueID, Lane: *row.Lane})
		}
	}
	for chunk := range slices.Chunk(lanes, MaxBatch) {
		if err := t.InsertLanes(t.ctx, chunk); err != nil {
			return err
		}
	}
	return nil
}

// enterLanesOfNew finds the deliveries that have just been inserted, since an INSERT does not return their ids.
func (t *tx) enterLanesOfNew(inserted []driver.NewDelivery) error {
	type eventInQueue struct{ event, queue int64 }
	var events []int64
	isNew := map[eventInQueue]bool{}
	for _, row := range inserted {
		if row.Lane != nil && State(row.State) == Pending {
			events, isNew[eventInQueue{row.EventID, row.QueueID}] = append(events, row.EventID), true
		}
	}
	if len(events) == 0 {
		return nil
	}
	rows, err := t.DeliveriesOfEvents(t.ctx, events)
	if err != nil {
		return err
	}
	// An event can have earlier deliveries in the same queue. The new one has the highest id.
	slices.SortFunc(rows, byDeliveryID)
	var found []driver.Delivery
	for _, row := range slices.Backward(rows) {
		if key := (eventInQueue{row.EventID, row.QueueID}); isNew[key] {
			found, isNew[key] = append(found, row), false
		}
	}
	return t.enterLanes(found)
}

// enterLanesOfUnblocked reads the deliveries again, since one may have been cancelled, or not be due yet.
func (t *tx) enterLanesOfUnblocked(rows []driver.Delivery) error {
	if !slices.ContainsFunc(rows, hasLane) {
		return nil
	}
	rows, err := t.GetDeliveries(t.ctx, deliveryIDs(rows))
	if err != nil {
		return err
	}
	return t.enterLanes(slicex.Filter(rows, isIn(Pending)))
}

// leaveLanes takes locked deliveries as they were before a change of state.
func (t *tx) leaveLanes(rows []driver.Delivery) error {
	var ids []int64
	for _, row := range rows {
		if hasLane(row) && State(row.State) == Pending {
			ids = append(ids, row.ID)
		}
	}
	return t.deleteLanes(ids)
}

func (t *tx) deleteLanes(deliveryIDs []int64) error {
	if len(deliveryIDs) == 0 {
		return nil
	}
	return t.DeleteLanes(t.ctx, deliveryIDs)
}
