package storage

import (
	"context"
	"sync"
	"time"
)

// pollInterval bounds how long a waiting claim takes to notice work from another process, or a retry that has come due.
const pollInterval = 200 * time.Millisecond

// news is what a transaction tells the rest of this process once it has committed.
type news struct {
	// These are ids of queues: those that have new pending deliveries, those in which a lease has ended, and those
	// whose options have changed.
	ready, freed, changed []int64

	// staged and relayed are about outbox events.
	staged, relayed bool

	counts    counts
	latencies []time.Duration // Of the deliveries that it completed.
	intake    intake
}

func (s *Store) announce(n news) {
	s.waiters.wake(n)
	s.bells.lead(n.ready, false)
	s.bells.lead(n.changed, true)
	if n.staged {
		s.bells.relay.ring()
	}
	s.count(n)
}

// waiters are this process's claims that are waiting for work. Those on one queue take turns, so that however many
// there are, one polls and one wakes.
type waiters struct {
	mu    sync.Mutex
	rooms map[int64]*room
}

// interest is what a claim waits for, besides pending deliveries.
type interest struct {
	log, freed bool
}

// room is the claims that wait on one queue.
type room struct {
	interest
	members int
	turn    chan struct{} // Full while somebody has the turn.
	woken   bell
}

// look is one try of a waiting claim. If it finds nothing, it can ask to be called again before the next poll.
type look func() (found bool, again time.Duration, err error)

// wait calls look until it finds something, or until giveUp.
func (w *waiters) wait(ctx context.Context, queueID int64, in interest, giveUp time.Time, look look) error {
	r := w.join(queueID, in)
	defer w.leave(queueID)
	timeout := time.NewTimer(time.Until(giveUp))
	defer timeout.Stop()

	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-timeout.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		found, again, err := look()
		if found || err != nil {
			return err
		}
		if again <= 0 || again > pollInterval {
			again = pollInterval
		}
		select {
		case <-r.woken:
		case <-time.After(again):
		case <-timeout.C:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// wake tells whoever the news concerns to look now.
func (w *waiters) wake(n news) {
	if len(n.ready)+len(n.freed)+len(n.changed) == 0 && !n.staged && !n.relayed {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	ring := func(queueIDs []int64, concerns func(*room) bool) {
		for _, id := range queueIDs {
			if r := w.rooms[id]; r != nil && concerns(r) {
				r.woken.ring()
			}
		}
	}
	ring(n.ready, func(*room) bool { return true })
	ring(n.changed, func(*room) bool { return true })
	ring(n.freed, func(r *room) bool { return r.freed })
	for _, r := range w.rooms {
		if r.log && (n.staged || n.relayed) {
			r.woken.ring()
		}
	}
}

func (w *waiters) join(queueID int64, in interest) *room {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.rooms == nil {
		w.rooms = map[int64]*room{}
	}
	r := w.rooms[queueID]
	if r == nil {
		r = &room{turn: make(chan struct{}, 1), woken: make(bell, 1)}
		w.rooms[queueID] = r
	}
	r.interest = in
	r.members++
	return r
}

func (w *waiters) leave(queueID int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.rooms[queueID].members--; w.rooms[queueID].members == 0 {
		delete(w.rooms, queueID)
	}
}
