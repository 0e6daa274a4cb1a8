package storage

import (
	"cmp"
	"math"
	"slices"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// One query counts a state in many queues, and stops at a limit of rows. If it has reached that, it has cut its last
// queue short. The next one starts with that queue or, if that queue had the whole query to itself, after it.

type queueCount struct {
	driver.QueueCount
	capped bool
}

// wholeCounts returns the counts of a query that are to be kept, in order. ended is true if it has not reached its limit.
func wholeCounts(rows []driver.QueueCount, limit int64) (counts []queueCount, ended bool) {
	counts = slicex.Map(rows, func(row driver.QueueCount) queueCount { return queueCount{QueueCount: row} })
	slices.SortFunc(counts, func(a, b queueCount) int { return cmp.Compare(a.QueueID, b.QueueID) })
	switch {
	case slicex.Sum(rows, func(row driver.QueueCount) int64 { return row.Deliveries }) < limit:
		return counts, true
	case len(counts) == 1:
		counts[0].capped = true
		return counts, false
	}
	return counts[:len(counts)-1], false
}

// countByQueue counts one state in all queues, with one query for each of the limits at most.
func (t *tx) countByQueue(state State, limits []int32) (found []queueCount, ended bool, err error) {
	after, last := int64(0), int64(math.MaxInt64)
	for _, limit := range limits {
		var rows []driver.QueueCount
		if state == Dead {
			rows, err = t.CountDeadByQueue(t.ctx, new(after), &last, limit)
		} else {
			rows, err = t.CountByQueue(t.ctx, string(state), after, last, limit)
		}
		counts, ended := wholeCounts(rows, int64(limit))
		if found = append(found, counts...); err != nil || ended {
			return found, true, err
		}
		after = found[len(found)-1].QueueID
	}
	return found, false, nil
}

// countAmong is countByQueue for some queues, whose ids are in order.
func (t *tx) countAmong(state State, ids []int64) (found []queueCount, ended bool, _ error) {
	for queries := 0; len(ids) > 0 && queries < ownStatusQueries; queries++ {
		chunk := ids[:min(len(ids), MaxBatch)]
		rows, err := t.countInQueues(state, chunk)
		if err != nil {
			return nil, false, err
		}
		counts, ended := wholeCounts(rows, driver.CountedRows)
		if found = append(found, counts...); ended {
			ids = ids[len(chunk):]
		} else {
			ids = idsAfter(ids, found[len(found)-1].QueueID)
		}
	}
	return found, len(ids) == 0, nil
}

// countInQueues makes one query, and returns its counts in the order of their queues.
func (t *tx) countInQueues(state State, ids []int64) (rows []driver.QueueCount, err error) {
	if state == Dead {
		rows, err = t.CountDeadInQueues(t.ctx, ids)
	} else {
		rows, err = t.CountInQueues(t.ctx, string(state), ids)
	}
	slices.SortFunc(rows, func(a, b driver.QueueCount) int { return cmp.Compare(a.QueueID, b.QueueID) })
	return rows, err
}
