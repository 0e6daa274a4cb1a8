package storage

import (
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// eventExpiry is the retention of events. Only outbox events have an age of their own: the others go with their last
// delivery. The ages of deliveries are here for the counts of a dry run.
type eventExpiry struct {
	age, ignoreIdle      time.Duration
	deadAge, finishedAge time.Duration
}

// sweepEvents removes the events whose last delivery has been removed. It looks only at events that have just lost a
// delivery, so those that must stay cost it nothing.
func (t *tx) sweepEvents() (Swept, error) {
	found, err := t.ListRemovals(t.ctx, sweepRows)
	if err != nil || len(found) == 0 {
		return Swept{}, err
	}
	removals := withinBudget(found, sweepBytes, func(r driver.Removal) int64 { return r.EventSize })
	ids := slicex.Map(removals, func(r driver.Removal) int64 { return r.EventID })

	// Without this lock, this sweep and sweepHistory could each leave an outbox event to the other.
	lowWater, err := t.lockCounter(lowWaterMark)
	if err != nil {
		return Swept{}, err
	}
	locked, err := t.lockArchived(lowWater, ids)
	if err != nil {
		return Swept{}, err
	}
	deleted, err := t.deleteUnused(lowWater, locked)
	if err != nil {
		return Swept{}, err
	}

	// An event that is there but could not be locked is being replayed, or has yet to be archived. Its note stays for
	// the next pass.
	remaining, err := t.GetEventHeads(t.ctx, ids)
	if err != nil {
		return Swept{}, err
	}
	exists, isLocked := setOf(slicex.Map(remaining, idOfEvent)), setOf(locked)
	var handled []int64
	for _, r := range removals {
		if isLocked[r.EventID] || !exists[r.EventID] {
			handled = append(handled, r.DeliveryID)
		}
	}
	if len(handled) == 0 {
		return Swept{}, nil
	}
	more := len(found) == sweepRows || len(removals) < len(found)
	return Swept{Rows: deleted, More: more}, t.DeleteRemovals(t.ctx, handled)
}

// lockArchived returns those of the events that it has locked, but for the unused ones that have yet to be archived.
func (t *tx) lockArchived(lowWater int64, eventIDs []int64) (locked []int64, err error) {
	if locked, err = t.TryLockEvents(t.ctx, eventIDs); err != nil || len(locked) == 0 {
		return nil, err
	}
	unused := locked
	if t.archiving != nil {
		if unused, err = t.UnusedEvents(t.ctx, &lowWater, locked); err != nil {
			return nil, err
		}
	}
	mayGo, err := t.onceArchived(eventRecords, unused, t.archivedEvents)
	isUnarchived := setOf(unused)
	for _, id := range mayGo {
		delete(isUnarchived, id)
	}
	return slices.DeleteFunc(locked, func(id int64) bool { return isUnarchived[id] }), err
}

// deleteUnused takes events that an earlier statement has locked. It therefore sees any delivery that was added under an
// earlier lock.
func (t *tx) deleteUnused(lowWater int64, locked []int64) (deleted int64, err error) {
	if len(locked) == 0 {
		return 0, nil
	}
	return t.DeleteUnusedEvents(t.ctx, &lowWater, locked)
}

// sweepHistory moves the low-water mark over outbox events that are old and that every consumer has passed, and removes
// them. One that still has a delivery stays, and goes with its last delivery. The mark never returns to it.
func (e eventExpiry) sweepHistory(t *tx) (Swept, error) {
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
	locked, err := t.lockArchived(mark, entryIDs(due))
	if err != nil {
		return Swept{}, err
	}
	// The mark waits for an event that has yet to be archived, or that an erasure or a change of key has locked. Such an event
	// may have no delivery, and then nothing else would ever remove it.
	isLocked := setOf(locked)
	if first := slices.IndexFunc(due, func(entry driver.LogEntry) bool { return !isLocked[entry.ID] }); first >= 0 {
		mark = *due[first].Position - 1
	}
	if err := t.SetCounter(t.ctx, mark, lowWaterMark); err != nil {
		return Swept{}, err
	}
	deleted, err := t.deleteUnused(mark, locked)
	return Swept{Rows: deleted, More: more && mark == wanted}, err
}

// passConsumers returns how far the mark may go towards wanted, and moves the idle consumers that far.
func (e eventExpiry) passConsumers(t *tx, wanted int64) (mark int64, err error) {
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
func (e eventExpiry) limit(t *tx, wanted int64) (mark int64, idle []driver.Consumer, err error) {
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
func (e eventExpiry) isIdle(t *tx, row driver.Consumer) bool {
	return max(row.SeenAt, row.DueAt) <= t.after(-e.ignoreIdle)
}

// countEvents is how many events nothing would need once the sweeps of deliveries had run.
func (e eventExpiry) countEvents(t *tx) (int64, error) {
	lowWater, err := t.counter(lowWaterMark)
	if err != nil {
		return 0, err
	}
	return e.countUnneeded(t, lowWater)
}

// countHistory is how many more there would be if the low-water mark were as far on as it can go.
func (e eventExpiry) countHistory(t *tx) (int64, error) {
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
	before, err := e.countUnneeded(t, lowWater)
	if err != nil {
		return 0, err
	}
	after, err := e.countUnneeded(t, mark)
	return after - before, err
}

func (e eventExpiry) countUnneeded(t *tx, lowWater int64) (int64, error) {
	return t.CountUnneededEvents(t.ctx, &lowWater, t.after(-e.deadAge), t.after(-e.finishedAge))
}
