package storage

import (
	"bytes"
	"slices"

	"github.com/waybillhq/waybill/internal/routing"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// supersede ends each waiting delivery, in some locked lines, that has a newer event of its type behind it. One that is
// locked is passed over: it is being claimed, or whoever holds it will have the line reviewed.
func (t *tx) supersede(keys [][]byte) error {
	outdated, err := t.findOutdated(keys)
	for ids := range slices.Chunk(outdated, driver.LineRows) {
		rows, err := t.tryLockWaiting(ids)
		if err != nil {
			return err
		}
		t.countFinished(Superseded, rows)
		if err := t.storeMove(t.enter(Superseded), rows); err != nil {
			return err
		}
		if err := t.LeaveLines(t.ctx, deliveryIDs(rows)); err != nil {
			return err
		}
	}
	return err
}

// findOutdated returns the unfinished deliveries that have a newer event of their type behind them, if their queue
// supersedes that type.
func (t *tx) findOutdated(keys [][]byte) ([]int64, error) {
	rows, err := t.readLines(keys)
	if err != nil {
		return nil, err
	}
	heads, err := t.eventHeadsOf(rows)
	if err != nil {
		return nil, err
	}
	type lineAndType struct {
		line      subjectKey
		eventType string
	}
	var older []driver.Delivery
	hasNewer := map[lineAndType]bool{}
	for _, row := range rows { // From the newest to the oldest.
		if State(row.State).Finished() {
			continue
		}
		key := lineAndType{subjectKey(row.SubjectKey), heads[row.EventID].Type}
		if hasNewer[key] {
			older = append(older, row)
		} else if row.ReplayOf == nil && row.FilterID == nil {
			hasNewer[key] = true
		}
	}
	return t.ofSupersededTypes(older, heads)
}

func (t *tx) ofSupersededTypes(rows []driver.Delivery, heads map[int64]driver.EventHead) (ids []int64, _ error) {
	queues, err := t.queuesByID(queueIDs(rows))
	if err != nil {
		return nil, err
	}
	typesOf := map[int64]routing.Patterns{}
	for id, queue := range queues {
		if typesOf[id], err = routing.Decode(queue.SupersedeTypes); err != nil {
			return nil, err
		}
	}
	for _, row := range rows {
		if typesOf[row.QueueID].Match(heads[row.EventID].Type) {
			ids = append(ids, row.ID)
		}
	}
	return ids, nil
}

// readLines returns each line from its end. Of a very long one, as a bulk replay can make, it returns only that end.
func (t *tx) readLines(keys [][]byte) (all []driver.Delivery, _ error) {
	for keys = slices.Clone(keys); len(keys) > 0; {
		rows, err := t.ReadLines(t.ctx, keys)
		if err != nil || len(rows) < driver.LineRows {
			return append(all, rows...), err
		}
		// The query has cut its last line short. Unless that was its only line, the next query reads it again.
		if cut := rows[len(rows)-1].SubjectKey; !bytes.Equal(cut, rows[0].SubjectKey) {
			rows = slices.DeleteFunc(rows, func(row driver.Delivery) bool { return bytes.Equal(row.SubjectKey, cut) })
		}
		all = append(all, rows...)
		lastRead := rows[len(rows)-1].SubjectKey
		keys = slices.DeleteFunc(keys, func(key []byte) bool { return bytes.Compare(key, lastRead) >= 0 })
	}
	return all, nil
}

// spareOutdated splits deliveries that are about to die into those that do, and those that a newer event supersedes
// instead. As dead letters, a replay would send those after what has replaced them.
func (t *tx) spareOutdated(
	dying []driver.Delivery, queues map[int64]driver.Queue,
) (dead, superseded []driver.Delivery, _ error) {
	var keys [][]byte
	for _, row := range dying {
		if len(row.SubjectKey) > 0 && modeOf(queues[row.QueueID].Mode) == Latest {
			keys = append(keys, row.SubjectKey)
		}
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
