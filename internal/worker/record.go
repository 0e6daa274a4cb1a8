package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/waybillhq/waybill/pkg/storage"
)

// outcome is what a job's handler returned.
type outcome struct {
	job *job
	err error
}

// report passes on the first outcome of a job. A second comes when a handler returns after shutdown gave up on it.
func (w *worker) report(j *job, err error) {
	if j.reported.CompareAndSwap(false, true) {
		w.outcomes <- outcome{j, err}
	}
}

// recordOutcomes never waits for a batch to fill: the outcomes that arrive during one write make up the next.
func (w *worker) recordOutcomes(ctx context.Context) {
	for {
		var batch []outcome
		select {
		case <-ctx.Done():
			return
		case first := <-w.outcomes:
			batch = append(batch, first)
		}
		for len(batch) < storage.MaxBatch && len(w.outcomes) > 0 {
			batch = append(batch, <-w.outcomes)
		}
		w.record(ctx, batch)
	}
}

func (w *worker) record(ctx context.Context, batch []outcome) {
	var completed, failed []*job
	var failures []storage.Failure
	snoozed := map[time.Duration][]*job{}
	for _, o := range batch {
		if o.err == nil {
			completed = append(completed, o.job)
			continue
		}
		verdict := verdictOf(o.err)
		if verdict.snooze != nil {
			snoozed[*verdict.snooze] = append(snoozed[*verdict.snooze], o.job)
			continue
		}
		text := fmt.Sprint(o.err) // Survives an Error method that panics, as one on a nil pointer does.
		w.log.WarnContext(ctx, "attempt failed", "delivery", o.job.lease.DeliveryID, "error", text)
		failed = append(failed, o.job)
		failures = append(failures, storage.Failure{Lease: o.job.lease, Error: text, RetryIn: verdict.retryIn, Permanent: verdict.permanent})
	}

	w.write(ctx, completed, func() ([]error, error) { return w.store.CompleteMany(ctx, leasesOf(completed)) })
	w.write(ctx, failed, func() ([]error, error) { return w.store.FailMany(ctx, failures) })
	for wait, jobs := range snoozed {
		w.write(ctx, jobs, func() ([]error, error) { return w.store.SnoozeMany(ctx, leasesOf(jobs), wait) })
	}
}

// write records one kind of outcome, through an outage if need be, and then frees the jobs' places.
func (w *worker) write(ctx context.Context, jobs []*job, settle func() ([]error, error)) {
	if len(jobs) == 0 {
		return
	}
	defer w.jobs.remove(jobs)

	results, err := settle()
	for backoff := newBackoff(); errors.Is(err, storage.ErrUnavailable) && backoff.Wait(ctx); {
		w.log.WarnContext(ctx, "cannot record outcomes; trying again", "error", err)
		results, err = settle()
	}
	if err != nil && ctx.Err() == nil {
		w.log.ErrorContext(ctx, "cannot record outcomes; the deliveries will run again when their leases expire", "error", err)
	}
	for i, result := range results {
		if result != nil && !errors.Is(result, storage.ErrAlreadyCompleted) {
			w.log.WarnContext(ctx, "outcome not recorded", "delivery", jobs[i].lease.DeliveryID, "reason", result)
		}
	}
}
