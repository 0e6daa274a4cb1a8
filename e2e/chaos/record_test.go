package chaos

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/waybillhq/waybill/e2e/chaos/checker"
)

// record is the history as it is being made.
type record struct {
	keys atomic.Int64

	mu      sync.Mutex
	history checker.History

	// due and done go by queue and key. They only tell the run when to go on; the checker has no use for them.
	due  map[[2]string]time.Time
	done map[[2]string]bool
}

func newRecord() *record {
	return &record{history: checker.History{Ordered: ordered}, due: map[[2]string]time.Time{}, done: map[[2]string]bool{}}
}

func (r *record) update(change func(*checker.History)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.history)
}

func (r *record) surprise(format string, args ...any) {
	r.update(func(h *checker.History) { h.Surprises = append(h.Surprises, fmt.Sprintf(format, args...)) })
}

func (r *record) submitted(s checker.Submission) {
	s.Ended = time.Now()
	r.update(func(h *checker.History) {
		h.Submissions = append(h.Submissions, s)
		for _, queue := range s.Queues {
			if s.Answer == checker.Accepted {
				r.due[[2]string{queue, s.Key}] = s.Ended
			}
		}
	})
}

func (r *record) held(holding checker.Holding) {
	r.update(func(h *checker.History) { h.Holdings = append(h.Holdings, holding) })
	if holding.Done {
		r.did(holding.Queue, holding.Key)
	}
}

func (r *record) did(queue, key string) {
	r.update(func(*checker.History) { r.done[[2]string{queue, key}] = true })
}

// owedOf returns what has not been done for some submissions.
func (r *record) owedOf(submissions []checker.Submission) (owed []string) {
	r.update(func(*checker.History) {
		for _, s := range submissions {
			for _, queue := range s.Queues {
				if !r.done[[2]string{queue, s.Key}] {
					owed = append(owed, s.Key+" in "+queue)
				}
			}
		}
	})
	return owed
}

// owed returns what was accepted by a time, and has not been done.
func (r *record) owed(by time.Time) (owed []string) {
	r.update(func(*checker.History) {
		for what, accepted := range r.due {
			if r.done[what] {
				delete(r.due, what)
			} else if accepted.Before(by) {
				owed = append(owed, what[1]+" in "+what[0])
			}
		}
	})
	return owed
}
