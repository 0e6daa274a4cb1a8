package storage

import (
	"bytes"
	"slices"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// supersede ends each waiting delivery, in some locked lines, that has a newer event of its type behind it. One that is
// locked is passed over: it is being claimed, or whoever holds it will have the line reviewed.
func (t *tx) supersede(keys [][]byte) error {
	if len(keys) == 0 {
		return nil
	}
	outdated, err := t.findOutdated(keys)
	if err != nil {
		return err
	}
	for ids := range slices.Chunk(outdated, driver.LineRows) {
		rows, err := t.TryLockDeliveries(t.ctx, ids)
		rows = slices.DeleteFunc(rows, func(row driver.Delivery) bool { return !State(row.State).waiting() })
		if ids = deliveryIDs(rows); err == nil {
			t.countFinished(Superseded, rows)
			err = t.MoveDeliveries(t.ctx, string(Superseded), t.now, 0, ids)
		}
		if err == nil {
			err = t.LeaveLines(t.ctx, ids)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// findOutdated returns the unfinished deliveries that have a newer event of their type behind them.
func (t *tx) findOutdated(keys [][]byte) (ids []int64, err error) {
	rows, err := t.readLines(keys)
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
	for _, row := range rows {
		k := kind{subjectKey(row.SubjectKey), heads[row.EventID].Type}
		if newer[k] && !State(row.State).Finished() {
			ids = append(ids, row.ID)
		}
		newer[k] = newer[k] || row.ReplayOf == nil && !State(row.State).Finished()
	}
	return ids, nil
}

// readLines returns each line from its end, and of a very long one, as a bulk replay can make, only that end.
func (t *tx) readLines(keys [][]byte) (all []driver.Delivery, _ error) {
	for keys = slices.Clone(keys); len(keys) > 0; {
		rows, err := t.ReadLines(t.ctx, keys)
		if err != nil || len(rows) < driver.LineRows {
			return append(all, rows...), err
		}
		if cut := rows[len(rows)-1].SubjectKey; !bytes.Equal(cut, rows[0].SubjectKey) { // The next read starts with that line.
			rows = slices.DeleteFunc(rows, func(row driver.Delivery) bool { return bytes.Equal(row.SubjectKey, cut) })
		}
		all = append(all, rows...)
		keys = slices.DeleteFunc(keys, func(key []byte) bool { return bytes.Compare(key, rows[len(rows)-1].SubjectKey) >= 0 })
	}
	return all, nil
}

// spareOutdated returns those of some deliveries that are about to die which are superseded instead. As dead letters, a
// replay would send them after what has replaced them.
func (t *tx) spareOutdated(dying []driver.Delivery, queues map[int64]driver.Queue) (dead, superseded []driver.Delivery, err error) {
	var keys [][]byte
	for _, row := range dying {
		if len(row.SubjectKey) > 0 && modeOf(queues[row.QueueID].Mode) == Latest {
			keys = append(keys, row.SubjectKey)
		}
	}
	if len(keys) == 0 {
		return dying, nil, nil
	}
	outdated, err := t.findOutdated(keys)
	for _, row := range dying {
		if slices.Contains(outdated, row.ID) {
			superseded = append(superseded, row)
		} else {
			dead = append(dead, row)
		}
	}
	return dead, superseded, err
}

// eventHeadsOf returns the deliveries' events by id.
func (t *tx) eventHeadsOf(rows []driver.Delivery) (map[int64]driver.EventHead, error) {
	heads := make(map[int64]driver.EventHead, len(rows))
	for ids := range slices.Chunk(eventIDs(rows), driver.LineRows) {
		found, err := t.GetEventHeads(t.ctx, ids)
		if err != nil {
			return nil, err
		}
		for _, head := range found {
			heads[head.ID] = head
		}
	}
	return heads, nil
}
