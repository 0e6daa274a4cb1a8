package workloop

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
)

// job is one call of a handler under one lease, from its claim until its outcome is recorded.
type job[L any] struct {
	Task[L]

	claimedAt time.Time
	cancel    context.CancelCauseFunc

	// expiry cancels the handler unless the lease is extended in time. It runs on this process's clock, so it works
	// when the backend cannot be reached.
	expiry *time.Timer

	// reportedAt is when its outcome first got a result. Only the recorder uses it.
	reportedAt time.Time

	// isSetAside is true once its outcome waits for a partition that is down. The set's lock guards it.
	isSetAside bool

	// leaseEnded is set once there is no lease left to extend.
	leaseEnded atomic.Bool

	// locked is true if the last heartbeat found the delivery locked. Only the heartbeat uses it.
	locked bool

	// outcome is set once, by whoever sets reported.
	reported atomic.Bool
	outcome  outcome
}

var errNotExtended = fmt.Errorf("%w: it could not be extended in time", check.ErrLeaseLost)

// start runs the handler in a goroutine of its own.
func (w *worker[L]) start(ctx context.Context, j *job[L]) {
	ctx, j.cancel = context.WithCancelCause(ctx)
	j.claimedAt = time.Now()
	j.expiry = time.AfterFunc(time.Until(j.Deadline), func() { j.loseLease(errNotExtended) })
	w.jobs.add(j)

	go func() {
		result := failed("the handler called runtime.Goexit") // This stands unless the handler returns or panics.
		defer func() {
			if cause := recover(); cause != nil {
				result = failed(fmt.Sprintf("panic: %v\n\n%s", cause, debug.Stack()))
			}
			j.cancel(nil)
			w.report(j, result)
		}()
		err := j.Run(ctx)
		result = outcomeOf(err, errors.Is(context.Cause(ctx), ErrShutdown))
	}()
}

// loseLease stops the handler, because somebody else may now have its delivery.
func (j *job[L]) loseLease(cause error) {
	j.leaseEnded.Store(true)
	j.cancel(cause)
}

// jobSet is the jobs that a worker holds. Only one goroutine may wait on it.
type jobSet[L any] struct {
	mu       sync.Mutex
	jobs     map[*job[L]]struct{}
	setAside int
	bytes    int64
	shrunk   chan struct{}
}

// load is what the jobs of a set take up. Those that are set aside take no place.
type load struct {
	jobs, places int
	bytes        int64
}

func newJobSet[L any]() *jobSet[L] {
	return &jobSet[L]{jobs: map[*job[L]]struct{}{}, shrunk: make(chan struct{}, 1)}
}

func (s *jobSet[L]) add(j *job[L]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobs[j] = struct{}{}
	s.bytes += j.Bytes
}

func (s *jobSet[L]) remove(jobs []*job[L]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, j := range jobs {
		j.expiry.Stop()
		delete(s.jobs, j)
		s.bytes -= j.Bytes
		if j.isSetAside {
			s.setAside--
		}
	}
	s.notifyShrunk()
}

// freePlace sets a job aside, unless the most are already.
func (s *jobSet[L]) freePlace(j *job[L], most int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !j.isSetAside && s.setAside < most {
		j.isSetAside = true
		s.setAside++
		s.notifyShrunk()
	}
}

func (s *jobSet[L]) notifyShrunk() {
	select {
	case s.shrunk <- struct{}{}:
	default:
	}
}

func (s *jobSet[L]) all() []*job[L] {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.jobs))
}

func (s *jobSet[L]) load() load {
	s.mu.Lock()
	defer s.mu.Unlock()
	return load{jobs: len(s.jobs), places: len(s.jobs) - s.setAside, bytes: s.bytes}
}

// waitUntil returns true once the load is low enough, or false if ctx ends first.
func (s *jobSet[L]) waitUntil(ctx context.Context, lowEnough func(load) bool) bool {
	for !lowEnough(s.load()) {
		select {
		case <-s.shrunk:
		case <-ctx.Done():
			return false
		}
	}
	return true
}
