package storage

import (
	"context"
	"slices"
	"sync"
	"time"
)

// pollInterval bounds how long a waiting claim takes to notice work from another process, or a retry that has come due.
const pollInterval = 200 * time.Millisecond

// waiters are this process's claims that are waiting for work. Those on one queue take turns, so that however many
// there are, one polls and one wakes.
type waiters struct {
	mu    sync.Mutex
	lines map[int64]*line
}

type line struct {
	members int
	onLog   bool          // Its members wait for the outbox log too.
	turn    chan struct{} // Full while somebody has the turn.
	woken   chan struct{} // Full if work has come since the last look.
}

// wait calls look until it finds something, or until giveUp.
func (w *waiters) wait(ctx context.Context, queueID int64, onLog bool, giveUp time.Time, look func() (found bool, err error)) error {
	l := w.join(queueID, onLog)
	defer w.leave(queueID)
	timeout := time.NewTimer(time.Until(giveUp))
	defer timeout.Stop()

	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-timeout.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		if found, err := look(); found || err != nil {
			return err
		}
		select {
		case <-l.woken:
		case <-time.After(pollInterval):
		case <-timeout.C:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// wake tells whoever waits on these queues, or on the log, to look now.
func (w *waiters) wake(queueIDs []int64, log bool) {
	if len(queueIDs) == 0 && !log {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for id, l := range w.lines {
		if log && l.onLog || slices.Contains(queueIDs, id) {
			select {
			case l.woken <- struct{}{}:
			default:
			}
		}
	}
}

func (w *waiters) join(queueID int64, onLog bool) *line {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.lines == nil {
		w.lines = map[int64]*line{}
	}
	l := w.lines[queueID]
	if l == nil {
		l = &line{onLog: onLog, turn: make(chan struct{}, 1), woken: make(chan struct{}, 1)}
		w.lines[queueID] = l
	}
	l.members++
	return l
}

func (w *waiters) leave(queueID int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.lines[queueID].members--; w.lines[queueID].members == 0 {
		delete(w.lines, queueID)
	}
}
