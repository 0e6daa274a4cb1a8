package storage

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// repeat is what became of an arrival with a key.
type repeat int

const (
	notARepeat repeat = iota // Its key was never seen, or its event has been reaped, so it is to be stored.
	duplicate
	requeued
)

// findKeyed returns those of the events that have a key, and are stored already.
//
// It comes before anything is inserted, and takes no lock. In a caller's REPEATABLE READ transaction on MySQL, a failed
// INSERT or a locking search would leave a gap lock that stops every other writer.
func (t *tx) findKeyed(events []driver.Event) ([]driver.EventHead, error) {
	keyed := slicex.Filter(events, func(e driver.Event) bool { return e.IdempotencyKey != "" })
	if len(keyed) == 0 {
		return nil, nil
	}
	return t.FindEvents(t.ctx, slicex.Map(keyed, publicIDOf))
}

// handleRepeats deals with the arrivals whose events are known. It takes no lock for a plain duplicate.
func (t *tx) handleRepeats(
	queue driver.Queue, known []driver.EventHead, delayOf func(EventID) time.Duration,
) (map[EventID]repeat, error) {
	repeats := map[EventID]repeat{}
	if len(known) == 0 {
		return repeats, nil
	}
	deliveries, err := t.DeliveriesOfEvents(t.ctx, slicex.Map(known, idOfEvent))
	if err != nil {
		return nil, err
	}
	slices.SortFunc(deliveries, byDeliveryID)
	deliveries, copies, err := t.splitCopies(queue, deliveries)
	if err != nil {
		return nil, err
	}
	latest := slicex.ByKey(deliveries, func(d driver.Delivery) int64 { return d.EventID })

	slices.SortFunc(known, func(a, b driver.EventHead) int { return cmp.Compare(a.ID, b.ID) }) // The order of locking.
	for _, event := range known {
		id := EventID(event.PublicID)
		if event.ErasedAt != nil {
			repeats[id] = duplicate
			continue
		}
		last, found := latest[event.ID]
		if found && !needsRequeue(last, queue) || !found && len(copies[event.ID]) > 0 {
			repeats[id] = duplicate
		} else if repeats[id], err = t.requeue(queue, event.ID, last.ID, delayOf(id)); err != nil {
			return nil, err
		}
		revived, err := t.requeueCopies(copies[event.ID], delayOf(id))
		if err != nil {
			return nil, err
		}
		if revived {
			repeats[id] = requeued
		}
	}
	return repeats, nil
}

var errEventNotKept = errors.New("waybill_events did not keep a new event, and has no other with its id; " +
	"look for a trigger or a unique index that is not Waybill's, and for ids that have run out")

// confirmRepeats makes sure that each row which the database passed over is there already, since its caller is about
// to be told so. The snapshot of a caller's transaction may be too old to show the one that had the same key.
func (t *tx) confirmRepeats(passedOver []driver.Event) error {
	passedOver = slicex.Filter(passedOver, func(e driver.Event) bool { return !t.joined || e.IdempotencyKey == "" })
	if len(passedOver) == 0 {
		return nil
	}
	found, err := t.FindEvents(t.ctx, slicex.Map(passedOver, publicIDOf))
	if err == nil && len(found) < len(passedOver) {
		return errEventNotKept
	}
	return err
}

// needsRequeue reports whether an event's latest delivery gave up, so that a repeat is somebody asking for another go.
// A cancelled one was meant not to run, and a provider's automatic retry must not undo that. A new queue of
// the same name starts afresh, and gets every event that was not completed.
func needsRequeue(last driver.Delivery, queue driver.Queue) bool {
	lostItsQueue := last.QueueID != queue.ID && State(last.State) != Completed
	return last.ReplayedBy == nil && (State(last.State) == Dead || lostItsQueue)
}

// requeue looks again under lock, since another repeat, a replay or the reaper may have come first.
func (t *tx) requeue(queue driver.Queue, eventID, lastID int64, delay time.Duration) (repeat, error) {
	rows, err := t.lockForReplay(eventID, lastID)
	if err != nil {
		return notARepeat, err
	}
	heads, err := t.GetEventHeads(t.ctx, []int64{eventID})
	switch {
	case err != nil:
		return notARepeat, err
	case len(heads) > 0 && heads[0].ErasedAt != nil:
		return duplicate, nil
	case len(rows) == 0:
		return t.replaceUnused(heads)
	case !needsRequeue(rows[0], queue):
		return duplicate, nil
	}
	_, err = t.replay(rows[0], queue, delay)
	return requeued, err
}

// replaceUnused is for an event whose delivery the reaper has taken, and which is next. The arrival replaces it, as it
// may have other bytes, unless it has yet to be archived.
func (t *tx) replaceUnused(events []driver.EventHead) (repeat, error) {
	if len(events) == 0 {
		return notARepeat, nil
	}
	archives, err := t.counter(archiveSwitch.counter)
	if err != nil || archives == 1 {
		return duplicate, err
	}
	_, err = t.DeleteUnusedEvents(t.ctx, new(int64(0)), []int64{events[0].ID})
	return notARepeat, err
}
