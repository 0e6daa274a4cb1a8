package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/waybillhq/waybill/pkg/storage"
)

// job is a task from its claim until its outcome is recorded.
type job struct {
	lease     storage.Lease
	bytes     int64
	label     slog.Attr
	claimedAt time.Time
	cancel    context.CancelCauseFunc

	// expiry cancels the handler unless the lease is extended in time. It runs on this process's clock, so it works
	// when the database cannot be reached.
	expiry *time.Timer

	// over is set once there is no lease left to extend.
	over atomic.Bool

	// skipped is true if the last heartbeat found the delivery locked. Only the heartbeat uses it.
	skipped bool

	// outcome is set once, by whoever sets reported.
	reported atomic.Bool
	outcome  outcome
}

var errNotExtended = fmt.Errorf("%w: it could not be extended in time", storage.ErrLeaseLost)

// start runs the handler in a goroutine of its own.
func (w *worker) start(ctx context.Context, t task) {
	ctx, cancel := context.WithCancelCause(ctx)
	j := &job{lease: t.lease, bytes: t.bytes, label: t.label, claimedAt: time.Now(), cancel: cancel}
	j.expiry = time.AfterFunc(time.Until(t.deadline), func() { j.lose(errNotExtended) })
	w.jobs.add(j)

	go func() {
		result := failed("the handler called runtime.Goexit") // Unless it returns or panics.
		defer func() {
			if cause := recover(); cause != nil {
				result = failed(fmt.Sprintf("panic: %v\n\n%s", cause, debug.Stack()))
			}
			cancel(nil)
			w.report(j, result)
		}()
		err := t.run(ctx)
		result = judge(err, errors.Is(context.Cause(ctx), ErrShutdown))
	}()
}

// lose stops the handler, because somebody else may now have its delivery.
func (j *job) lose(cause error) {
	j.over.Store(true)
	j.cancel(cause)
}

// jobSet is the jobs that a worker holds. Only one goroutine may wait on it.
type jobSet struct {
	mu     sync.Mutex
	jobs   map[*job]struct{}
	bytes  int64
	shrunk chan struct{}
}

func newJobSet() *jobSet {
	return &jobSet{jobs: map[*job]struct{}{}, shrunk: make(chan struct{}, 1)}
}

func (s *jobSet) add(j *job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobs[j] = struct{}{}
	s.bytes += j.bytes
}

func (s *jobSet) remove(jobs []*job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, j := range jobs {
		j.expiry.Stop()
		delete(s.jobs, j)
		s.bytes -= j.bytes
	}
	select {
	case s.shrunk <- struct{}{}:
	default:
	}
}

func (s *jobSet) all() []*job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.jobs))
}

func (s *jobSet) load() (jobs int, bytes int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.jobs), s.bytes
}

// waitUntil returns true once the load is low enough, or false if ctx ends first.
func (s *jobSet) waitUntil(ctx context.Context, lowEnough func(jobs int, bytes int64) bool) bool {
	for !lowEnough(s.load()) {
		select {
		case <-s.shrunk:
		case <-ctx.Done():
			return false
		}
	}
	return true
}
