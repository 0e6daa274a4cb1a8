package storage

import (
	"slices"
	"time"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// logExpiry is the retention of outbox events.
type logExpiry struct {
	age, ignoreIdle time.Duration
}

// sweep moves the low-water mark over events that are old and that every consumer has passed, and removes them. One that
// still has a delivery stays, and goes with its last delivery as a webhook's does. The mark never returns to it.
func (e logExpiry) sweep(t *tx) (Swept, error) {
	lowWater, err := t.lockCounter(lowWaterMark)
	if err != nil {
		return Swept{}, err
	}
	entries, err := t.ReadLog(t.ctx, &lowWater, sweepRows)
	entries = slices.DeleteFunc(entries, func(entry driver.LogEntry) bool { return entry.CreatedAt > t.after(-e.age) })
	if err != nil || len(entries) == 0 {
		return Swept{}, err
	}
	due := withinBudget(entries, sweepBytes, func(entry driver.LogEntry) int64 { return entry.Size })
	more := len(entries) == sweepRows || len(due) < len(entries)

	wanted := *due[len(due)-1].Position
	mark, err := e.passConsumers(t, wanted)
	if err != nil || mark <= lowWater {
		return Swept{}, err
	}
	due = slices.DeleteFunc(due, func(entry driver.LogEntry) bool { return *entry.Position > mark })
	if err := t.SetCounter(t.ctx, mark, lowWaterMark); err != nil {
		return Swept{}, err
	}
	_, deleted, err := t.deleteUnused(mark, entryIDs(due))
	return Swept{Rows: deleted, More: more && mark == wanted}, err
}

// passConsumers returns how far the mark may go towards wanted, and moves the idle consumers that far.
func (e logExpiry) passConsumers(t *tx, wanted int64) (mark int64, err error) {
	mark, idle, err := e.limit(t, wanted)
	if err != nil {
		return 0, err
	}
	var passed []driver.Consumer
	for _, seen := range idle {
		// Under its lock, so that one that comes back at this moment either keeps its events or is told.
		rows, err := t.TryLockConsumer(t.ctx, seen.QueueID)
		if err != nil {
			return 0, err
		}
		if len(rows) > 0 && e.isIdle(t, rows[0]) {
			passed = append(passed, rows[0])
		} else {
			mark = min(mark, seen.Position)
		}
	}
	for _, row := range passed {
		if row.Position >= mark {
			continue
		}
		missed := row.Missed + mark - row.Position
		if err := t.placeCursor(&row, mark); err != nil {
			return 0, err
		}
		row.Missed = missed
		if err := t.UpdateConsumer(t.ctx, row); err != nil {
			return 0, err
		}
	}
	return mark, nil
}

// limit returns how far the active consumers let the mark go towards wanted, and the idle ones that are behind wanted.
func (e logExpiry) limit(t *tx, wanted int64) (mark int64, idle []driver.Consumer, err error) {
	consumers, err := t.AllConsumers(t.ctx)
	mark = wanted
	for _, row := range consumers {
		if !e.isIdle(t, row) {
			mark = min(mark, row.Position)
		} else if row.Position < wanted {
			idle = append(idle, row)
		}
	}
	return mark, idle, err
}

// isIdle does not count a lease or a back-off as silence.
func (e logExpiry) isIdle(t *tx, row driver.Consumer) bool {
	return max(row.SeenAt, row.DueAt) <= t.after(-e.ignoreIdle)
}

// count is how many more events nothing would need if the mark were as far on as it can go.
func (e logExpiry) count(t *tx, unneeded func(t *tx, lowWater int64) (int64, error)) (int64, error) {
	lowWater, err := t.counter(lowWaterMark)
	if err != nil {
		return 0, err
	}
	wanted, err := t.lastBefore(t.after(-e.age) + 1)
	if err != nil {
		return 0, err
	}
	mark, _, err := e.limit(t, wanted)
	if err != nil || mark <= lowWater {
		return 0, err
	}
	before, err := unneeded(t, lowWater)
	if err != nil {
		return 0, err
	}
	after, err := unneeded(t, mark)
	return after - before, err
}
