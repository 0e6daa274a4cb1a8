package storage

import (
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	longestStallRest = 6 * tryPatience
	maxStalls        = 1000

	// ofParcels stands in for a queue's name where parcels have run out of time on their way to a partition.
	ofParcels = ""
)

// stalls keep a queue's claims away from a partition in which they have run out of time. One whose disk is full, or whose log is
// locked, still answers reads, so it never counts as down, and every claim would wait for it. They are kept by queue, so that a
// claim which is slow for a reason of its own holds up no other's.
type stalls struct {
	byQueue *lru.Cache[string, stall]
}

type stall struct {
	rest  time.Duration
	until time.Time
}

func newStalls() stalls {
	byQueue, _ := lru.New[string, stall](maxStalls) // It fails only for a size below 1.
	return stalls{byQueue}
}

// note begins a rest, which is longer if the last one has only just ended. Claims that have run out of time together count once.
func (s stalls) note(queue string) {
	if s.isResting(queue) {
		return
	}
	rest := tryPatience
	if last, found := s.byQueue.Get(queue); found && time.Since(last.until) < longestStallRest {
		rest = min(2*last.rest, longestStallRest)
	}
	s.byQueue.Add(queue, stall{rest: rest, until: time.Now().Add(rest)})
}

func (s stalls) isResting(queue string) bool {
	last, found := s.byQueue.Get(queue)
	return found && time.Now().Before(last.until)
}

func (s *Store) stalled() error {
	return partitionError{s.number(), errorf(ErrUnavailable, "it has not answered within %s", tryPatience)}
}
