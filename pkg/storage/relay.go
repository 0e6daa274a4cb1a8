package storage

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/waybillhq/waybill/internal/check"
	"github.com/waybillhq/waybill/internal/meter"
	"github.com/waybillhq/waybill/internal/pause"
	"github.com/waybillhq/waybill/internal/slicex"
	"github.com/waybillhq/waybill/internal/units"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

const (
	// relayBytes bounds one pass, as MaxBatch does in rows.
	relayBytes = 8 * units.MiB

	// labelBytes is more than the metadata and labels of any valid event.
	labelBytes = 2 * check.MaxMetadata

	// catchUpPasses bounds the relaying that a read does for the sake of seeing what was just emitted.
	catchUpPasses = 20

	// relayDeliveries bounds the fan-out of one pass, except that all of one event's deliveries go together.
	relayDeliveries = 5 * MaxBatch

	// relayRest is the most that the relay delays an event in order to make a pass larger.
	relayRest = 50 * time.Millisecond

	// payloadLimit is a counter in waybill_meta: the limit on a payload in the process that last began to run the relay.
	payloadLimit = "outbox_max_payload"
)

// relay moves committed rows from waybill_outbox into the log.
//
// It reads from the start of that table, and sees only what is committed. No row is therefore skipped, whichever commits
// late, and a transaction that stays open holds back only its own events.
type relay struct {
	// turn makes this process's passes wait here instead of in the database, where each would hold a connection.
	turn *semaphore.Weighted

	// limit follows the number of rows that fit into a pass, because MySQL reads a whole value to learn its length.
	limit int32

	stretch stretch
	routes  routes
}

func newRelay() relay {
	return relay{turn: semaphore.NewWeighted(1), limit: MaxBatch}
}

// AwaitStaged reports whether Relay may have work before ctx ends.
func (u Upkeep) AwaitStaged(ctx context.Context) bool {
	return u.store.bells.relay.await(ctx)
}

// ShareLimit records this process's limit on a payload. A command or a consumer that relays in passing has settings of its
// own, and must not set aside an event that the relay would take.
func (u Upkeep) ShareLimit(ctx context.Context) error {
	return u.store.write(ctx, func(t *tx) error {
		if stored, err := t.lockCounter(payloadLimit); err != nil || stored == u.store.writer.MaxPayload {
			return err
		}
		return t.SetCounter(t.ctx, u.store.writer.MaxPayload, payloadLimit)
	})
}

// Relay makes one pass over the staged events. Claims of events and reads of history relay by themselves too.
func (u Upkeep) Relay(ctx context.Context) error {
	began := time.Now()
	pass, err := u.store.relayIfStaged(ctx)
	if pass.full {
		u.store.bells.relay.ring()
	} else if pass.taken > 1 { // Events are streaming in, and a pass costs nearly as much for two as for a hundred.
		pause.For(ctx, min(time.Duration(min(pass.taken, 8))*time.Since(began), relayRest))
	}
	return err
}

// catchUp relays what has been committed so far, so that a read sees it. A read should work without that, as on a
// read-only server, so a failure is only logged.
func (s *Store) catchUp(ctx context.Context) {
	for range catchUpPasses {
		pass, err := s.relayIfStaged(ctx)
		if err != nil && ctx.Err() == nil {
			s.log.WarnContext(ctx, "cannot relay, so the newest events are not visible", "error", err)
		}
		if err != nil || !pass.full {
			return
		}
	}
}

func (s *Store) relayIfStaged(ctx context.Context) (relayPass, error) {
	var last []int64
	err := s.read(ctx, func(t *tx) (err error) {
		last, err = t.LastStaged(t.ctx) // The first would be behind all the deleted rows.
		return err
	})
	if err != nil || len(last) == 0 {
		return relayPass{}, err
	}
	if err := s.relay.turn.Acquire(ctx, 1); err != nil {
		return relayPass{}, err
	}
	defer s.relay.turn.Release(1)

	var pass relayPass
	err = s.write(ctx, func(t *tx) error {
		pass = relayPass{maxPayload: s.writer.MaxPayload, stretch: s.relay.stretch, routes: &s.relay.routes}
		return pass.run(t, s.relay.limit)
	})
	if err != nil {
		return relayPass{}, fmt.Errorf("relay staged events: %w", err)
	}
	if s.relay.stretch = pass.stretch; pass.stretch.backlog {
		s.relay.limit = int32(min(2*pass.taken, MaxBatch)) //nolint:gosec // Bounded on this line.
	}
	for _, r := range pass.rejected {
		s.log.ErrorContext(ctx, "a staged event was set aside in waybill_rejected", "reason", r.reason)
	}
	return pass, nil
}

// relayPass is one transaction of the relay.
type relayPass struct {
	maxPayload int64
	stretch    stretch
	routes     *routes

	taken    int
	full     bool // There may be more.
	rejected []rejection
}

type rejection struct {
	stagedID int64
	reason   string
}

func (p *relayPass) run(t *tx, limit int32) error {
	head, err := t.lockCounter(logHead)
	if err != nil {
		return err
	}
	seen, listed, err := p.stretch.read(t, limit)
	if p.full = listed; err != nil || len(seen) == 0 {
		return err
	}
	rows := withinBudget(seen, relayBytes, func(row driver.StagedSize) int64 { return row.Size })
	events, err := p.load(t, rows)
	if err != nil {
		return err
	}
	if events, err = t.withoutRepeats(events); err != nil {
		return err
	}
	if err := p.routes.load(t, events); err != nil {
		return err
	}
	targets := p.route(events)
	if left := events[len(targets):]; len(left) > 0 {
		rows = slices.DeleteFunc(rows, func(row driver.StagedSize) bool { return row.ID >= left[0].ID })
		p.rejected = slices.DeleteFunc(p.rejected, func(r rejection) bool { return r.stagedID >= left[0].ID })
	}
	p.stretch.pass(rows[len(rows)-1].ID, len(rows) < len(seen) || len(seen) == int(limit))
	p.taken, p.full = len(rows), listed || p.stretch.backlog
	t.intake = intake{meter.Outbox, len(targets), len(rows) - len(targets) - len(p.rejected), len(p.rejected)}
	if err := t.appendToLog(head, events[:len(targets)], targets); err != nil {
		return err
	}
	for _, r := range p.rejected {
		if err := t.RejectStaged(t.ctx, cleanText(r.reason, check.MaxSubject), t.now, r.stagedID); err != nil {
			return err
		}
	}
	return t.DeleteStaged(t.ctx, slicex.Map(rows, func(row driver.StagedSize) int64 { return row.ID }))
}

// route returns the subscriptions of as many of the events as fit into the pass.
func (p *relayPass) route(events []driver.Event) (targets [][]route) {
	total := 0
	for _, event := range events {
		found := p.routes.of(event)
		if total += len(found); total > relayDeliveries && len(targets) > 0 {
			break
		}
		targets = append(targets, found)
	}
	return targets
}

// load returns the valid events in order, each with its staged row's id, and notes the others. It does not read one that
// is plainly too large.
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
		if event, err := readStaged(row, p.limitFor(len(row.PublicID) > 0)); err != nil {
			p.rejected = append(p.rejected, rejection{row.ID, fmt.Sprintf("an event of type %.80q: %v", row.Type, err)})
		} else {
			event.ID = row.ID
			events = append(events, event)
		}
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

// withoutRepeats needs the lock on the log's head, which is what keeps two repeats from racing.
func (t *tx) withoutRepeats(events []driver.Event) ([]driver.Event, error) {
	known, err := t.FindEvents(t.ctx, slicex.Map(events, func(e driver.Event) []byte { return e.PublicID }))
	taken := make(map[EventID]bool, len(events))
	for _, event := range known {
		taken[EventID(event.PublicID)] = true
	}
	var fresh []driver.Event
	for _, event := range events {
		if id := EventID(event.PublicID); !taken[id] {
			fresh, taken[id] = append(fresh, event), true
		}
	}
	return fresh, err
}

// appendToLog stores events, and a delivery for each of their targets.
func (t *tx) appendToLog(head int64, events []driver.Event, targets [][]route) error {
	if len(events) == 0 {
		return nil
	}
	last, err := t.lockCounter(logTime)
	if err != nil {
		return err
	}
	t.now = max(t.now, last) // The pass before may have begun later, or the clock may have been set back.
	for i := range events {
		events[i].Position = new(head + int64(i) + 1)
	}
	inserted, err := t.insertEvents(events)
	if err != nil {
		return err
	}
	if len(inserted) < len(events) { // To commit would leave a gap. The next pass will see it as a repeat.
		return errorf(ErrConflict, "a staged event's id was taken by a webhook or a job")
	}
	var additions []addition
	for i, event := range events {
		t.counts.countAccepted(event.Tenant, 1)
		for _, to := range targets[i] {
			additions = append(additions, addition{
				queueID: to.queueID, mode: to.mode, eventID: inserted[EventID(event.PublicID)], size: event.Size, tenant: event.Tenant, subject: event.Subject,
			})
		}
	}
	if err := t.add(additions); err != nil {
		return err
	}
	if err := t.SetCounter(t.ctx, t.now, logTime); err != nil {
		return err
	}
	t.relayed = true
	return t.SetCounter(t.ctx, head+int64(len(events)), logHead)
}
