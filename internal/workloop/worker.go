// Package workloop runs a Go handler on a queue's deliveries or a consumer's events. It reaches them through a [Backend],
// so the library's worker and the HTTP client's are the same loop.
//
// Three loops share the set of jobs that the worker holds. One claims while there is room, one extends the leases, and
// one records outcomes, in batches of whatever has finished since the last. A job keeps its place until its outcome is
// recorded, so a crash repeats no more deliveries than the concurrency. Only if one partition cannot take an outcome is its
// job set aside, so that the worker goes on with the others. As many jobs again can wait like that.
package workloop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/base/units"
)

// Options has the fields of waybill.WorkOptions, which documents them.
type Options struct {
	Concurrency  int
	MaxBytes     int64
	Lease        time.Duration
	DrainTimeout time.Duration
}

// ErrShutdown is the cause with which a handler is cancelled at the end of the drain.
var ErrShutdown = errors.New("the worker is shutting down")

const (
	maxConcurrency = 10_000

	minLease = 100 * time.Millisecond

	// emptyClaim is the least time from a claim that finds nothing to the next. A server that is shutting down answers at once.
	emptyClaim = 200 * time.Millisecond

	// These bound the waits between tries at a backend that is unavailable.
	firstBackoff, longestBackoff = 100 * time.Millisecond, 3 * time.Second

	// cancelGrace is how long a cancelled handler has to return before its delivery is released anyway.
	cancelGrace = time.Second

	// finalWriteTimeout is how long shutdown waits for the backend to take the last outcomes.
	finalWriteTimeout = 10 * time.Second
)

type worker[L any] struct {
	backend  Backend[L]
	options  Options
	log      *slog.Logger
	jobs     *jobSet[L]
	finished chan *job[L]

	// drainOver is set at the end of the drain, when there is no time left to wait for a lock.
	drainOver atomic.Bool
}

// Run works until ctx ends or a claim fails for good, and then drains.
func Run[L any](ctx context.Context, from Backend[L], options Options, log *slog.Logger) error {
	options, err := options.withDefaults()
	if err != nil {
		return err
	}
	w := &worker[L]{
		backend: from, options: options, log: log,
		jobs:     newJobSet[L](),
		finished: make(chan *job[L], 2*options.Concurrency), // Room for every job, so that reporting never waits.
	}

	// Handlers and the other two loops outlive ctx, until the drain is over.
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	var loops sync.WaitGroup
	defer loops.Wait()
	defer stop()
	loops.Go(func() { w.extendLeases(background) })
	loops.Go(func() { w.recordOutcomes(background) })

	err = w.claimJobs(ctx, background)
	w.drain(background)
	return err
}

func (o Options) withDefaults() (Options, error) {
	o.Concurrency = cmp.Or(o.Concurrency, 10)
	o.MaxBytes = cmp.Or(o.MaxBytes, 256*units.MiB)
	o.Lease = cmp.Or(o.Lease, DefaultLease)
	o.DrainTimeout = cmp.Or(o.DrainTimeout, 20*time.Second)
	switch {
	case o.Concurrency < 1 || o.Concurrency > maxConcurrency:
		return o, Invalid("Concurrency is %d; it must be from 1 to %d", o.Concurrency, maxConcurrency)
	case o.Lease < minLease || o.Lease > MaxLease:
		return o, Invalid("Lease is %s; it must be from %s to %s", o.Lease, minLease, units.Duration(MaxLease))
	case o.MaxBytes < 0 || o.DrainTimeout < 0:
		return o, Invalid("MaxBytes and DrainTimeout must not be negative")
	}
	return o, nil
}

// Invalid returns an error about an option.
func Invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", check.ErrInvalid, fmt.Sprintf(format, args...))
}

// claimJobs claims and starts jobs whenever there is room, until ctx ends. Their handlers run under background.
func (w *worker[L]) claimJobs(ctx, background context.Context) error {
	backoff := newBackoff()
	hasRoom := func(held load) bool { return held.places < w.options.Concurrency && held.bytes < w.options.MaxBytes }
	// With a high concurrency, one claim fills only half of it, so that claiming and recording can overlap.
	largest := min(max(w.options.Concurrency, check.MaxBatch)/2, check.MaxBatch)
	for ctx.Err() == nil && w.jobs.waitUntil(ctx, hasRoom) {
		held := w.jobs.load()
		began := time.Now()
		claimed, err := w.backend.Claim(ctx, Room{
			Tasks: min(w.options.Concurrency-held.places, largest),
			Bytes: min(w.options.MaxBytes-held.bytes, ClaimBytes),
			Lease: w.options.Lease,
		})
		for _, task := range claimed {
			if ctx.Err() != nil { // The claim was under way when shutdown began.
				task.Run = func(context.Context) error { return Snooze(0) }
			}
			w.start(background, &job[L]{Task: task})
		}
		switch {
		case err == nil:
			backoff.Reset()
			if len(claimed) == 0 {
				pause.For(ctx, emptyClaim-time.Since(began))
			}
		case w.backend.IsFatal(err):
			return err
		case ctx.Err() == nil:
			w.log.ErrorContext(ctx, "cannot claim; trying again", "error", err)
			backoff.Wait(ctx)
		}
	}
	return nil
}

// drain lets the handlers finish, and at the deadline cancels them and gives their deliveries back.
func (w *worker[L]) drain(ctx context.Context) {
	if w.idleWithin(ctx, w.options.DrainTimeout) {
		return
	}
	for _, j := range w.jobs.all() {
		j.cancel(ErrShutdown)
	}
	if w.idleWithin(ctx, cancelGrace) {
		return
	}
	w.drainOver.Store(true)
	for _, j := range w.jobs.all() {
		w.report(j, released)
	}
	if !w.idleWithin(ctx, finalWriteTimeout) {
		w.log.ErrorContext(ctx, "stopping with outcomes unrecorded; "+
			"that work will be done again when its leases expire", "leases", len(w.jobs.all()))
	}
}

func (w *worker[L]) idleWithin(ctx context.Context, d time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, d)
	defer cancel()
	return w.jobs.waitUntil(ctx, func(held load) bool { return held.jobs == 0 })
}

func newBackoff() *pause.Backoff {
	return &pause.Backoff{First: firstBackoff, Longest: longestBackoff}
}
