package storage

import (
	"context"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// logEnd is the counters that whoever appends to the log goes on from.
type logEnd struct {
	head, time, routesVersion int64
}

// lockLog reads the clock, locks the log's head, and then runs the steps, all together. isLocked is false if lock has
// skipped the head, or that has yet to be made. What the steps have read then counts for nothing.
func (t *tx) lockLog(
	lock func(driver.Queries, context.Context, string) ([]int64, error), steps ...func() error,
) (end logEnd, isLocked bool, _ error) {
	var heads, times []int64
	counters := []func() error{func() (err error) {
		heads, err = lock(t.Queries, t.ctx, logHead)
		return err
	}, func() (err error) {
		times, err = t.GetCounter(t.ctx, logTime)
		return err
	}, func() (err error) {
		end.routesVersion, err = t.counter(routesVersion)
		return err
	}}
	if err := t.readClockAnd(append(counters, steps...)...); err != nil || len(heads) == 0 {
		return logEnd{}, false, err
	}
	end.head = heads[0]
	if len(times) == 0 {
		return end, true, t.EnsureCounter(t.ctx, logTime)
	}
	end.time = times[0]
	return end, true, nil
}

// awaitLog is lockLog for a caller that waits. It may run the step twice.
func (t *tx) awaitLog(step func() error) (logEnd, error) {
	end, isLocked, err := t.lockLog(driver.Queries.LockCounter, step)
	if err != nil || isLocked {
		return end, err
	}
	if err := t.EnsureCounter(t.ctx, logHead); err != nil {
		return logEnd{}, err
	}
	end, _, err = t.lockLog(driver.Queries.LockCounter, step)
	return end, err
}

// appendToLog stores events, and a delivery for each of their routes.
func (t *tx) appendToLog(end logEnd, events []driver.Event, routes [][]route) error {
	if len(events) == 0 {
		return nil
	}
	t.now = max(t.now, end.time) // The pass before may have begun later, or the clock may have been set back.
	for i := range events {
		events[i].Position = new(end.head + int64(i) + 1)
		t.counts.AddAccepted(events[i].Tenant, 1)
	}
	t.traceRelay(events, routes)
	passedOver, err := t.storeEvents(events, additionsFor(events, routes))
	if err != nil {
		return err
	}
	if len(passedOver) > 0 { // To commit would leave a gap. The next pass will see it as a repeat.
		return errorf(ErrConflict, "a staged event's id was taken by a webhook or a job")
	}
	if err := t.SetCounter(t.ctx, t.now, logTime); err != nil {
		return err
	}
	t.changes.Relayed = true
	return t.SetCounter(t.ctx, end.head+int64(len(events)), logHead)
}

// additionsFor returns the deliveries of the events that have routes, in the form that storeEvents takes.
func additionsFor(events []driver.Event, routes [][]route) (additions []addition) {
	for i, event := range events[:len(routes)] {
		for _, to := range routes[i] {
			additions = append(additions, to.additionOf(event, i))
		}
	}
	return additions
}
