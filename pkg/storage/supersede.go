package storage

import (
	"cmp"
	"slices"

	"github.com/waybillhq/waybill/internal/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// supersede ends each waiting delivery, in some locked lines, that has a newer event of its type behind it. One that is
// locked is passed over: it is being claimed, or whoever holds it will have the line reviewed.
func (t *tx) supersede(keys [][]byte) error {
	if len(keys) == 0 {
		return nil
	}
	outdated, err := t.findOutdated(keys)
	if err != nil || len(outdated) == 0 {
		return err
	}
	rows, err := t.TryLockDeliveries(t.ctx, outdated)
	if err != nil {
		return err
	}
	ids := deliveryIDs(slices.DeleteFunc(rows, func(row driver.Delivery) bool { return !State(row.State).waiting() }))
	if err := t.MoveDeliveries(t.ctx, string(Superseded), t.now, 0, ids); err != nil {
		return err
	}
	return t.LeaveLines(t.ctx, ids)
}

func (t *tx) findOutdated(keys [][]byte) (ids []int64, err error) {
	rows, err := t.ReadLines(t.ctx, keys)
	if err != nil {
		return nil, err
	}
	heads, err := t.eventHeadsOf(rows)
	if err != nil {
		return nil, err
	}
	type kind struct {
		line      subjectKey
		eventType string
	}
	newer := map[kind]bool{}
	slices.SortFunc(rows, func(a, b driver.Delivery) int { return cmp.Compare(b.ID, a.ID) })
	for _, row := range rows {
		k := kind{subjectKey(row.SubjectKey), heads[row.EventID].Type}
		if newer[k] && State(row.State).waiting() {
			ids = append(ids, row.ID)
		}
		newer[k] = newer[k] || row.ReplayOf == nil && !State(row.State).Finished()
	}
	return ids, nil
}

// eventHeadsOf returns the deliveries' events by id.
func (t *tx) eventHeadsOf(rows []driver.Delivery) (map[int64]driver.EventHead, error) {
	heads, err := t.GetEventHeads(t.ctx, eventIDs(rows))
	return slicex.ByKey(heads, func(e driver.EventHead) int64 { return e.ID }), err
}
