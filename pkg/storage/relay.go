package storage

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/event/typeschema"
)

const (
	// passesPerRead bounds the relaying that a read does for the sake of seeing what was just emitted.
	passesPerRead = 20

	// relayPeriod is the longest time from one pass to the next that the relay rests for, to make them larger.
	relayPeriod = 50 * time.Millisecond

	// payloadLimit is a counter in waybill_meta: the limit on a payload in the process that last began to run the
	// relay.
	payloadLimit = "outbox_max_payload"
)

// relay moves committed rows from waybill_outbox into the log. This is what it remembers between passes.
//
// It reads from the start of that table, and sees only what is committed. No row is therefore skipped, whichever
// commits late, and a transaction that stays open holds back only its own events.
type relay struct {
	// turn makes this process's passes wait here instead of in the database, where each would hold a connection.
	turn *semaphore.Weighted

	// limit follows the number of rows that fit into a pass, because MySQL reads a whole value to learn its length.
	limit int32

	readAhead readAhead
	routes    routeCache

	// stageUntil is when an emit may next try a direct pass.
	stageUntil time.Time

	// These need no turn. runners counts the calls of Run that relay.
	runners atomic.Int64
	stream  emitStream
}

func newRelay() *relay {
	return &relay{turn: semaphore.NewWeighted(1), limit: MaxBatch}
}

// AwaitStaged reports whether Relay may have work before ctx ends.
func (u Upkeep) AwaitStaged(ctx context.Context) bool {
	return u.store.wakeups.Relay.Wait(ctx)
}

// ShareLimit records this process's limit on a payload. A command or a consumer that relays in passing has settings of
// its own, and must not set aside an event that the relay would take.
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
	pass, err := u.store.relayOnce(ctx)
	if pass.more {
		u.store.wakeups.Relay.Notify()
		return err
	}
	// While events stream in, larger passes make everything after them cheaper too. A trickle causes no rest.
	took := time.Since(began)
	pause.For(ctx, min(time.Duration(min(pass.taken/8, 8))*took, relayPeriod-took))
	return err
}

// relayCommitted relays what has been committed so far, so that a read sees it. A read should work without that, as on
// a read-only server, so a failure is only logged.
func (s *Store) relayCommitted(ctx context.Context) {
	if s.isSharded() && s.tenant == "" {
		sharded{s}.relayCommitted(ctx)
		return
	}
	s = s.homeOf(s.tenant)
	for range passesPerRead {
		pass, err := s.relayIfStaged(ctx)
		if err != nil && ctx.Err() == nil {
			s.log.WarnContext(ctx, "cannot relay, so the newest events are not visible", "error", err)
		}
		if err != nil || !pass.more {
			return
		}
	}
}

func (s *Store) relayIfStaged(ctx context.Context) (relayPass, error) {
	if found, err := s.hasStaged(ctx); err != nil || !found {
		return relayPass{}, err
	}
	return s.relayOnce(ctx)
}

// hasStaged looks for the last row, since the first would be behind all the deleted ones.
func (s *Store) hasStaged(ctx context.Context) (bool, error) {
	return result(ctx, s.read, func(t *tx) (bool, error) {
		last, err := t.LastStaged(t.ctx)
		if err != nil || len(last) > 0 {
			return err == nil, err
		}
		uncollected, err := t.lastUncollected()
		return uncollected.ID != 0, err
	})
}

func (s *Store) relayOnce(ctx context.Context) (relayPass, error) {
	pass, err := s.passInTurn(ctx)
	if pass.parcelled > 0 {
		s.sendParcelsOn(ctx)
	}
	return pass, err
}

func (s *Store) passInTurn(ctx context.Context) (relayPass, error) {
	if err := s.relay.turn.Acquire(ctx, 1); err != nil {
		return relayPass{}, err
	}
	defer s.relay.turn.Release(1)

	var pass relayPass
	err := s.writeHot(ctx, func(t *tx) error {
		pass = relayPass{maxPayload: s.writer.MaxPayload, readAhead: s.relay.readAhead, routes: &s.relay.routes}
		return pass.run(t, s.relay.limit)
	})
	if err != nil {
		return relayPass{}, fmt.Errorf("relay staged events: %w", err)
	}
	if s.relay.stream.includesOthers(pass.taken) {
		s.wakeups.FoundOthers.Set()
	}
	s.relay.readAhead = pass.readAhead
	if pass.readAhead.backlog {
		s.relay.limit = int32(min(2*pass.taken, MaxBatch)) //nolint:gosec // Bounded on this line.
	}
	for _, r := range pass.rejected {
		// No erasure reaches a log, so this quotes no payload.
		s.log.ErrorContext(ctx, "a staged event was set aside in waybill_rejected", "reason", typeschema.WithoutValues(r.reason))
	}
	return pass, nil
}
