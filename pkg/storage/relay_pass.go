package storage

import (
	"fmt"
	"slices"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/telemetry/activity"
	"github.com/waybillhq/waybill/internal/telemetry/meter"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

const (
	// relayBytes bounds one pass, as MaxBatch does in rows.
	relayBytes = 8 * units.MiB

	// labelBytes is more than the metadata and labels of any valid event.
	labelBytes = 2 * check.MaxMetadata

	// relayDeliveries bounds the fan-out of one pass, except that all of one event's deliveries go together.
	relayDeliveries = 5 * MaxBatch
)

// relayPass is one transaction of the relay.
type relayPass struct {
	maxPayload int64
	readAhead  readAhead
	routes     *routeCache
	// withholds, if it is set, chooses events that get no deliveries.
	withholds func(driver.Event) bool

	taken     int
	parcelled int // Of those, how many are on their way to another partition.
	lastTaken int64
	more      bool // There may be staged rows that it did not take.
	rejected  []rejection
}

type rejection struct {
	stagedID int64
	reason   string
}

func (p *relayPass) run(t *tx, limit int32) error {
	var seen []driver.StagedSize
	var fromList, uncollected bool
	end, err := t.awaitLog(func() (err error) {
		if uncollected, err = t.collect(); err == nil {
			seen, fromList, err = p.readAhead.next(t, limit)
		}
		return err
	})
	p.more = fromList || uncollected
	if err != nil || len(seen) == 0 {
		return err
	}
	if err := p.routes.follow(t, end.routesVersion); err != nil {
		return err
	}
	rows := withinBudget(seen, relayBytes, func(row driver.StagedSize) int64 { return row.Size })
	events, err := p.loadFresh(t, rows)
	if err != nil {
		return err
	}
	events, away := t.splitByHome(events)
	routes, err := p.routes.routesOf(t, end, events)
	if err != nil {
		return err
	}
	for i := range routes {
		if p.withholds != nil && p.withholds(events[i]) {
			routes[i] = nil
		}
	}
	if len(routes) < len(events) { // The rest would make too many deliveries, and stay staged.
		firstLeft := events[len(routes)].ID
		events = events[:len(routes)]
		rows = slices.DeleteFunc(rows, func(row driver.StagedSize) bool { return row.ID >= firstLeft })
		away = slices.DeleteFunc(away, func(e driver.Event) bool { return e.ID >= firstLeft })
		p.rejected = slices.DeleteFunc(p.rejected, func(r rejection) bool { return r.stagedID >= firstLeft })
	}
	p.readAhead.advance(rows[len(rows)-1].ID, len(rows) < len(seen) || len(seen) == int(limit))
	p.taken, p.parcelled, p.lastTaken, p.more = len(rows), len(away), rows[len(rows)-1].ID, p.more || p.readAhead.backlog
	t.counts.Intake = activity.Intake{
		Source: meter.Outbox, New: len(events), Rejected: len(p.rejected),
		Duplicates: len(rows) - len(events) - len(away) - len(p.rejected),
	}

	if err := t.appendToLog(end, events, routes); err != nil {
		return err
	}
	if err := t.pack(away); err != nil {
		return err
	}
	return p.clear(t, rows)
}

// clear takes the rows out of the outbox, and keeps those that are set aside.
func (p *relayPass) clear(t *tx, rows []driver.StagedSize) error {
	for _, r := range p.rejected {
		if err := t.RejectStaged(t.ctx, check.Clean(r.reason, check.MaxSubject), t.now, r.stagedID); err != nil {
			return err
		}
	}
	return t.DeleteStaged(t.ctx, slicex.Map(rows, func(row driver.StagedSize) int64 { return row.ID }))
}

// loadFresh is load without the repeats. It needs the lock on the log's head, which keeps two repeats from racing.
func (p *relayPass) loadFresh(t *tx, rows []driver.StagedSize) ([]driver.Event, error) {
	events, err := p.load(t, rows)
	if err != nil {
		return nil, err
	}
	known, err := t.FindEvents(t.ctx, slicex.Map(events, publicIDOf))
	return withoutRepeats(events, known), err
}

// load returns the valid events in order, each with its staged row's id, and notes the others. It does not read one
// that is plainly too large.
func (p *relayPass) load(t *tx, sizes []driver.StagedSize) ([]driver.Event, error) {
	if slices.ContainsFunc(sizes, func(row driver.StagedSize) bool { return row.Size > p.limitFor(row.Checked) }) {
		shared, err := t.counter(payloadLimit)
		if err != nil {
			return nil, err
		}
		p.maxPayload = max(p.maxPayload, shared)
	}
	var ids []int64
	for _, row := range sizes {
		if limit := p.limitFor(row.Checked); row.Size > limit+labelBytes {
			reason := fmt.Sprintf("the row is %s; the limit on a payload is %s", units.Size(row.Size), units.Size(limit))
			p.rejected = append(p.rejected, rejection{row.ID, reason})
		} else {
			ids = append(ids, row.ID)
		}
	}
	rows, err := t.GetStaged(t.ctx, ids)
	events := make([]driver.Event, 0, len(rows))
	for _, row := range rows {
		event, err := readStaged(row, p.limitFor(len(row.PublicID) > 0))
		if err == nil {
			err = p.routes.catalogue.checkPayload(event.Type, event.Payload)
		}
		if err != nil {
			p.rejected = append(p.rejected, rejection{row.ID, fmt.Sprintf("an event of type %.80q: %v", row.Type, err)})
			continue
		}
		event.ID = row.ID
		events = append(events, event)
	}
	return events, err
}

// limitFor leaves the limit to an emitter that has checked the event, since it has told its caller yes.
func (p *relayPass) limitFor(checked bool) int64 {
	if checked {
		return check.PayloadCeiling
	}
	return p.maxPayload
}

// withoutRepeats keeps the first of the events that have one id, unless that id is known.
func withoutRepeats(events []driver.Event, known []driver.EventHead) (fresh []driver.Event) {
	taken := make(map[EventID]bool, len(events))
	for _, event := range known {
		taken[EventID(event.PublicID)] = true
	}
	for _, event := range events {
		if id := EventID(event.PublicID); !taken[id] {
			fresh, taken[id] = append(fresh, event), true
		}
	}
	return fresh
}
