// Package wakeup tells this process's waiting claims and background jobs what its transactions have committed. A
// wake-up is only a hint: whoever gets one looks in the database, and polling finds what other processes have done.
package wakeup

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Signal wakes one goroutine. Notifications that come while it is busy count as one.
type Signal chan struct{}

// Notify never blocks.
func (s Signal) Notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Wait reports whether a notification came before ctx ended.
func (s Signal) Wait(ctx context.Context) bool {
	select {
	case <-s:
		return true
	case <-ctx.Done():
		return false
	}
}

// Moment is when something last happened. It is safe for concurrent use.
type Moment struct {
	at atomic.Pointer[time.Time]
}

// Set makes it now.
func (m *Moment) Set() {
	m.at.Store(new(time.Now()))
}

// IsWithin reports whether it was less than so long ago.
func (m *Moment) IsWithin(d time.Duration) bool {
	at := m.at.Load()
	return at != nil && time.Since(*at) < d
}

// Changes is what one transaction did that somebody may be waiting for.
type Changes struct {
	Ready        []int64 // The queues that have new pending deliveries.
	Freed        []int64 // The queues in which a lease has ended.
	Reconfigured []int64 // The queues whose options have changed.

	// Staged is true if it emitted outbox events, and Relayed if it moved some into the log.
	Staged, Relayed bool
}

// Hub passes changes on to whoever waits for them.
type Hub struct {
	Relay, Promoter, Scheduler, Sender Signal
	Claims                             Claims

	// These are when this process last made deliveries pending, and last found another's new work.
	Readied, FoundOthers Moment

	mu        sync.Mutex
	forSender map[int64]bool
}

// NewHub returns a hub at which nobody waits yet.
func NewHub() *Hub {
	return &Hub{
		Relay: make(Signal, 1), Promoter: make(Signal, 1), Scheduler: make(Signal, 1), Sender: make(Signal, 1),
		Claims: Claims{byQueue: map[int64]*waitList{}}, forSender: map[int64]bool{},
	}
}

// Publish follows a commit.
func (h *Hub) Publish(changes Changes) {
	h.Claims.wake(changes)
	h.NotifySender(changes.Ready, false)
	h.NotifySender(changes.Reconfigured, true)
	if len(changes.Ready) > 0 {
		h.Readied.Set()
	}
	if changes.Staged {
		h.Relay.Notify()
	}
}

// NotifyReady names queues in which polling has found new pending deliveries.
func (h *Hub) NotifyReady(queueIDs []int64) {
	h.Claims.wake(Changes{Ready: queueIDs})
	h.NotifySender(queueIDs, false)
}

// NotifySender names queues that may have work, and says whether their options have changed.
func (h *Hub) NotifySender(queueIDs []int64, reconfigured bool) {
	if len(queueIDs) == 0 {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, id := range queueIDs {
		h.forSender[id] = h.forSender[id] || reconfigured
	}
	h.Sender.Notify()
}

// TakeForSender returns all that NotifySender was given since the last call.
func (h *Hub) TakeForSender() map[int64]bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	taken := h.forSender
	h.forSender = map[int64]bool{}
	return taken
}
