package workloop

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
)

// lockedRetry is the wait before another try at a delivery that the handler's own transaction still holds.
const lockedRetry = time.Second

const gaveUp = "cannot record outcomes; the work will be done again when its leases expire"

// report passes on the first outcome of a job. A second comes when a handler returns after shutdown gave up on it.
func (w *worker[L]) report(j *job[L], result outcome) {
	if !j.reported.CompareAndSwap(false, true) {
		return
	}
	j.outcome = result
	if result.failure != nil {
		w.log.Warn("attempt failed", j.Label, slog.String("error", result.failure.Error))
	}
	w.finished <- j
}

// recordOutcomes never waits for a batch to fill: the jobs that finish during one write make up the next.
func (w *worker[L]) recordOutcomes(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case first := <-w.finished:
			w.record(ctx, slicex.Drain(first, w.finished, check.MaxBatch))
		}
	}
}

func (w *worker[L]) record(ctx context.Context, batch []*job[L]) {
	var completed, failed []*job[L]
	snoozed := map[time.Duration][]*job[L]{}
	for _, j := range batch {
		switch o := j.outcome; {
		case o.failure != nil:
			failed = append(failed, j)
		case o.snooze != nil:
			snoozed[*o.snooze] = append(snoozed[*o.snooze], j)
		default:
			completed = append(completed, j)
		}
	}
	w.write(ctx, completed, func() ([]error, error) { return w.backend.Complete(ctx, leasesOf(completed)) })
	w.write(ctx, failed, func() ([]error, error) {
		return w.backend.Fail(ctx, leasesOf(failed), slicex.Map(failed, func(j *job[L]) Failure { return *j.outcome.failure }))
	})
	for wait, jobs := range snoozed {
		w.write(ctx, jobs, func() ([]error, error) { return w.backend.Snooze(ctx, leasesOf(jobs), wait) })
	}
}

// write records one kind of outcome, retrying while the backend is unavailable, and then frees the jobs' places.
func (w *worker[L]) write(ctx context.Context, jobs []*job[L], settle func() ([]error, error)) {
	if len(jobs) == 0 {
		return
	}
	results, err := settle()
	backoff := newBackoff()
	for began := time.Now(); errors.Is(err, check.ErrUnavailable) && w.mayStillRecord(began) && backoff.Wait(ctx); {
		w.log.WarnContext(ctx, "cannot record outcomes; trying again", "error", err)
		results, err = settle()
	}
	if err != nil {
		w.log.ErrorContext(ctx, gaveUp, "error", err)
		w.jobs.remove(jobs)
		return
	}
	var done []*job[L]
	for i, j := range jobs {
		if wait, isWorthIt := w.nextTry(ctx, j, results[i]); isWorthIt {
			time.AfterFunc(wait, func() { w.finished <- j })
		} else {
			done = append(done, j)
		}
	}
	w.jobs.remove(done)
}

// nextTry says whether and when to send a job's outcome again, after this result.
func (w *worker[L]) nextTry(ctx context.Context, j *job[L], result error) (wait time.Duration, isWorthIt bool) {
	if result == nil || errors.Is(result, check.ErrAlreadyCompleted) {
		return 0, false
	}
	if j.reportedAt.IsZero() {
		j.reportedAt = time.Now()
	}
	isOutage := errors.Is(result, check.ErrUnavailable)
	if isOutage && !w.mayStillRecord(j.reportedAt) {
		w.log.ErrorContext(ctx, gaveUp, "error", result)
		return 0, false
	}
	w.log.WarnContext(ctx, "outcome not recorded", "reason", result)
	if isOutage {
		w.jobs.freePlace(j, w.options.Concurrency)
		return min(firstBackoff+time.Since(j.reportedAt), longestBackoff), true // Each wait is twice the last.
	}
	return lockedRetry, errors.Is(result, check.ErrLocked) && !w.drainOver.Load()
}

// mayStillRecord is false once an outcome has been refused for as long as a lease lasts. That has expired then, and the job
// must not be kept for ever: only its own partition may be down.
func (w *worker[L]) mayStillRecord(since time.Time) bool {
	return time.Since(since) < w.options.Lease
}
