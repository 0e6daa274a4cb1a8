package storage

import (
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// survey is what the sender's claim has read and locked in its queues, each by id.
type survey struct {
	queues map[int64]driver.Queue
	walks  walks

	// A queue with limits is busy if another process is claiming from it, and full if it has as many in flight as it may.
	busy, full map[int64]bool
}

// surveyQueues reads the clock and the queues, and walks each as far as it may give. Its round trips do not grow with
// the number of queues, and there is only one if they were all open last time.
func (t *tx) surveyQueues(wants []Want) (survey, error) {
	s := survey{walks: walks{}, full: map[int64]bool{}}
	// Any other must wait for its row. To walk a queue with limits before it is locked would let another process's claim
	// pass over its oldest deliveries.
	wereOpen := slicex.Filter(wants, func(want Want) bool { return t.store.bookmarks.get(want.QueueID).isOpen })
	err := t.readClockAnd(func() (err error) {
		s.queues, err = t.queuesByID(slicex.Map(wants, queueOfWant))
		return err
	}, func() error { return t.walkQueues(wereOpen, s.walks) })
	if err != nil {
		return s, err
	}
	if err := s.lockLimited(t); err != nil {
		return s, err
	}

	var unwalked []Want
	for _, want := range wants {
		queue := s.queues[want.QueueID]
		t.store.bookmarks.noteQueue(queue, t.now)
		if isLimited(queue) || hasLanes(queue) { // It may have had neither last time.
			delete(s.walks, queue.ID)
		}
		if _, isWalked := s.walks[queue.ID]; !isWalked && isSending(queue) && !t.isHeld(queue) && !s.busy[queue.ID] {
			unwalked = append(unwalked, want)
		}
	}
	return s, s.walkWithinLimits(t, unwalked)
}

// lockLimited does not wait for a queue that is locked already, which would hold up all the others.
func (s *survey) lockLimited(t *tx) error {
	var limited []int64
	for id, queue := range s.queues {
		if isSending(queue) && isLimited(queue) {
			limited = append(limited, id)
		}
	}
	if len(limited) == 0 {
		return nil
	}
	locked, err := t.lockLimited(limited, driver.Queries.TryLockQueues)
	s.busy = setOf(limited)
	for _, queue := range locked {
		s.queues[queue.ID], s.busy[queue.ID] = queue, false
	}
	return err
}

func (s *survey) walkWithinLimits(t *tx, wants []Want) error {
	var counts []func() error
	for i := range wants {
		if want, queue := &wants[i], s.queues[wants[i].QueueID]; isLimited(queue) {
			counts = append(counts, func() (err error) {
				want.Max, s.full[queue.ID], err = t.allowance(queue, want.Max)
				return err
			})
		}
	}
	if err := t.together(counts...); err != nil {
		return err
	}
	var plain []Want
	var steps []func() error
	for _, want := range wants {
		switch queue := s.queues[want.QueueID]; {
		case want.Max == 0:
		case hasLanes(queue):
			steps = append(steps, func() (err error) {
				s.walks[queue.ID], err = t.walkLanes(queue, want.Max, fromBookmark)
				return err
			})
		default:
			plain = append(plain, want)
		}
	}
	return t.together(append(steps, func() error { return t.walkQueues(plain, s.walks) })...)
}

func isSending(queue driver.Queue) bool {
	return hasDestination(queue) && !queue.Paused && !isDeleted(queue)
}

func (t *tx) isHeld(queue driver.Queue) bool {
	return valueOf(queue.HeldUntil) > t.now
}
