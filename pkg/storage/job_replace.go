package storage

import (
	"slices"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// A job that has lost its key to a newer one is superseded: at once if it is waiting, and otherwise in place of a retry.

// supersedeWaiting returns which of the deliveries this transaction has superseded, here or when it added to their line.
func (t *tx) supersedeWaiting(ids []int64) (map[int64]bool, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	seen, err := t.GetDeliveries(t.ctx, ids)
	if err != nil {
		return nil, err
	}
	locked, err := t.tryLockHolders(ids, seen)
	if err != nil {
		return nil, err
	}
	waiting := slicex.Filter(locked, func(row driver.Delivery) bool { return State(row.State).waiting() })
	already := slicex.Filter(seen, func(row driver.Delivery) bool { return State(row.State) == Superseded && row.DueAt == t.now })
	return setOf(deliveryIDs(slices.Concat(waiting, already))), t.move(t.enter(Superseded), waiting)
}

// replacedAmong returns which of some deliveries have lost their key to a newer job while they ran. They get no other attempt.
func (t *tx) replacedAmong(rows []driver.Delivery) (map[int64]bool, error) {
	rows = slicex.Filter(rows, func(row driver.Delivery) bool { return len(row.SubjectKey) > 0 && row.ReplayOf == nil })
	queues, err := t.queuesByID(queueIDs(rows))
	rows = slicex.Filter(rows, func(row driver.Delivery) bool { return featuresOf(queues[row.QueueID]).has(usesUnfinishedKeys) })
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	events, err := t.GetEventKeys(t.ctx, eventIDs(rows))
	if err != nil {
		return nil, err
	}
	eventsByID := slicex.ByKey(events, func(e driver.EventKey) int64 { return e.ID })
	keyOf, hashes := map[int64]subjectKey{}, [][]byte{}
	for _, row := range rows {
		e := eventsByID[row.EventID]
		if e.IdempotencyKey != "" && EventID(e.PublicID) != sourceEventID(queues[row.QueueID].Name, e.Tenant, e.IdempotencyKey) {
			key := keyHashOf(row.QueueID, e.Tenant, e.IdempotencyKey)
			keyOf[row.ID], hashes = key, append(hashes, key[:])
		}
	}
	if len(hashes) == 0 {
		return nil, nil
	}
	keys, err := t.GetJobKeys(t.ctx, hashes)
	holders, isReplaced := keysByHash(keys), map[int64]bool{}
	for id, key := range keyOf {
		isReplaced[id] = holders[key].DeliveryID > id
	}
	return isReplaced, err
}
