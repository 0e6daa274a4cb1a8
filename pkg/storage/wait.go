package storage

import (
	"context"
	"sync"
	"sync/atomic"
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

	// wakes counts the commits that could have woken somebody.
	wakes atomic.Int64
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

	// handedOver is true once somebody has had the turn. Only whoever has it uses this.
	handedOver bool
}

// look is one try of a waiting claim. If it finds nothing, it can ask to be called again before the next poll.
type look func() (found bool, again time.Duration, err error)

// wait calls look until it finds something, or the time is up. in is called after the first look, which finds out what it says.
func (w *waiters) wait(ctx context.Context, longest time.Duration, in func() (queueID int64, _ interest), look look) error {
	giveUp, wakes := time.Now().Add(longest), w.wakes.Load()
	found, again, err := look()
	if found || err != nil || longest == 0 {
		return err
	}
	queueID, interest := in()
	r := w.join(queueID, interest)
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
	if w.wakes.Load() != wakes || interest.freed || r.handedOver { // It may have missed its bell, or the claim before it may have left some work.
		r.woken.ring()
	}
	for r.handedOver = true; !found && err == nil; found, again, err = look() {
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
	return err
}

// wake tells whoever the news concerns to look now.
func (w *waiters) wake(n news) {
	if len(n.ready)+len(n.freed)+len(n.changed) == 0 && !n.staged && !n.relayed {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(n.ready)+len(n.changed) > 0 || n.staged || n.relayed {
		w.wakes.Add(1)
	}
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
