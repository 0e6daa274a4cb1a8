package storage

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/waybillhq/waybill/internal/event/staged"
	"github.com/waybillhq/waybill/internal/telemetry/activity"
	"github.com/waybillhq/waybill/internal/telemetry/meter"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// An emit in a process that runs the relay need not be staged. While nothing else is, it can make a direct pass, which
// appends its events to the log from memory. That halves a lone event's round trips, and saves a batch from being
// written, read and deleted once more. Small emits that stream in are still staged, since one pass for many costs less.
//
// An emit must never wait on Waybill's own work, so a direct pass takes only locks that are free, and only little work.
// If anything is in its way, or it fails, the events are staged after all. They have their ids by then, so the relay
// drops them as repeats if the pass did commit.

const (
	// directBatch is enough events for a pass of their own, even while others stream in.
	directBatch = 100

	// A direct pass makes up to two deliveries for each event, and so many more.
	directDeliveries = 100

	// directTimeout is for MySQL's locks on whole tables, which no statement can decline to wait for.
	directTimeout = 500 * time.Millisecond

	// To lock the log takes this long only if the database is far away, or an old snapshot has made that slow.
	slowLock = 50 * time.Millisecond

	// leastDirectRest is how long emits are staged after a direct pass was of no use.
	leastDirectRest = 100 * time.Millisecond
)

var errNotDirect = errors.New("the events must be staged")

// RelayOwnEmits lets this process's emits make direct passes, until stop is called.
func (u Upkeep) RelayOwnEmits() (stop func()) {
	u.store.relay.runners.Add(1)
	return func() { u.store.relay.runners.Add(-1) }
}

// relayDirectly reports whether the events are known to be in the log.
func (s *Store) relayDirectly(ctx context.Context, rows []staged.Row) bool {
	r := s.relay
	if r.runners.Load() == 0 || ctx.Err() != nil || staged.Size(rows) > oneStatementBytes {
		return false
	}
	if !r.turn.TryAcquire(1) {
		return false
	}
	defer r.turn.Release(1)
	began := time.Now()
	if began.Before(r.stageUntil) {
		return false
	}
	events, err := eventsOf(rows)
	if err != nil || !isLittleWork(events, r.routes.match(events)) {
		return false
	}

	// Its caller's cancellation must not leave the outcome open, and the timeout is short anyway.
	pass := directPass{events: events, routes: &r.routes}
	err = s.transact(context.WithoutCancel(ctx), driver.TentativeWrite, directTimeout, hot(pass.run))
	if err != nil || pass.lockTime > slowLock && len(events) < directBatch {
		r.stageUntil = time.Now().Add(max(9*time.Since(began), leastDirectRest))
	}
	if err != nil && !errors.Is(err, errNotDirect) {
		s.log.DebugContext(ctx, "staging events that could not be relayed at once", "error", err)
	}
	return err == nil
}

// eventsOf returns what the relay would make of the rows if they were staged.
func eventsOf(rows []staged.Row) ([]driver.Event, error) {
	events := make([]driver.Event, len(rows))
	for i, row := range rows {
		asStaged := driver.Staged{
			PublicID: row.ID[:], Type: row.Type, PayloadBytes: row.Payload, HasBytes: row.Payload != nil,
			ContentType: &row.ContentType, Tenant: &row.Tenant, Subject: &row.Subject, IdempotencyKey: &row.Key,
			Source: &row.Source, Actor: &row.Actor, Metadata: new(string(row.Metadata)),
		}
		if !row.OccurredAt.IsZero() {
			asStaged.OccurredMicros = strconv.FormatInt(row.OccurredAt.UnixMicro(), 10)
		}
		var err error
		if events[i], err = readStaged(asStaged, oneStatementBytes); err != nil {
			return nil, err
		}
	}
	return events, nil
}

// isLittleWork is false of a wide fan-out, and of a delivery that would have to wait for its subject's lock.
func isLittleWork(events []driver.Event, routes [][]route) bool {
	additions := additionsFor(events, routes)
	return len(routes) == len(events) && len(additions) <= 2*len(events)+directDeliveries &&
		!slices.ContainsFunc(additions, addition.joinsLine)
}

// directPass is one transaction that appends an emit's events.
type directPass struct {
	events []driver.Event
	routes *routeCache

	// lockTime is how long it took to lock the log.
	lockTime time.Duration
}

func (p *directPass) run(t *tx) error {
	var lastStaged []int64
	var known []driver.EventHead
	began := time.Now()
	end, isLocked, err := t.lockLog(driver.Queries.TryLockCounter, func() (err error) {
		lastStaged, err = t.LastStaged(t.ctx)
		return err
	}, func() (err error) {
		known, err = t.findKeyed(p.events) // The others' ids are new.
		return err
	})
	p.lockTime = time.Since(began)
	if err != nil {
		return err
	}
	if !isLocked || len(lastStaged) > 0 { // What was committed earlier must come first in the log.
		return errNotDirect
	}
	if err := p.routes.follow(t, end.routesVersion); err != nil {
		return err
	}
	events := withoutRepeats(p.events, known)
	isInvalid := func(e driver.Event) bool { return p.routes.catalogue.checkPayload(e.Type, e.Payload) != nil }
	if slices.ContainsFunc(events, isInvalid) { // Its schema has just changed. Only a staged row can be set aside.
		return errNotDirect
	}
	routes, err := p.routes.routesOf(t, end, events)
	if err != nil {
		return err
	}
	if !isLittleWork(events, routes) {
		return errNotDirect
	}
	t.counts.Intake = activity.Intake{Source: meter.Outbox, New: len(events), Duplicates: len(p.events) - len(events)}
	return t.appendToLog(end, events, routes)
}
