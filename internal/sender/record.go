package sender

import (
	"context"
	"errors"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/sender/destination"
	"github.com/waybillhq/waybill/internal/telemetry/tracing"
	"github.com/waybillhq/waybill/pkg/storage"
)

const (
	// lockedRetry is the wait before another try at a delivery that some other transaction holds.
	lockedRetry = 50 * time.Millisecond

	// While so many attempts are about to finish, a batch waits this long for them.
	worthWaiting = 8
	recordLinger = 10 * time.Millisecond

	// overloadHold is the least that a queue is held after its receiver has said that it is overloaded.
	overloadHold = time.Second

	// unsendableHold is the wait before another look for what a message lacked, such as its secret.
	unsendableHold = 5 * time.Second
)

// recordOutcomes makes a batch of the attempts that have finished since the last.
func (r *run) recordOutcomes(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case first := <-r.finished:
			r.record(ctx, r.gather(first))
		}
	}
}

func (r *run) gather(first sent) []sent {
	batch := slicex.Drain(first, r.finished, storage.MaxBatch)
	if r.quick.Load() < worthWaiting {
		return batch
	}
	linger := time.After(recordLinger)
	for len(batch) < widestWindow && (r.quick.Load() > 0 || len(r.finished) > 0) {
		select {
		case next := <-r.finished:
			batch = append(batch, next)
		case <-linger:
			return batch
		}
	}
	return batch
}

// report says what the store is to do about an outcome.
func (s sent) report() storage.Report {
	report := storage.Report{Lease: s.lease, Target: s.target, Attempt: recordOf(s.Result), RetryAfter: s.RetryAfter}
	switch s.Outcome {
	case destination.Unsendable:
		report.Hold = unsendableHold
	case destination.Overloaded:
		report.Hold = max(s.RetryAfter, overloadHold)
	case destination.Gone:
		report.Gone = true
	case destination.FilterFailed:
		report.FilterFailed = true
	}
	return report
}

// record writes outcomes, through an outage if need be, and then frees their slots.
func (r *run) record(ctx context.Context, batch []sent) {
	reports := slicex.Map(batch, sent.report)
	results, err := r.upkeep.Record(ctx, reports, r.options.DisableAfter)
	for backoff := newBackoff(); errors.Is(err, storage.ErrUnavailable) && backoff.Wait(ctx); {
		r.log.WarnContext(ctx, "the sender cannot record outcomes; trying again", "error", err)
		results, err = r.upkeep.Record(ctx, reports, r.options.DisableAfter)
	}
	if err != nil {
		r.log.ErrorContext(ctx, "the sender cannot record outcomes; those will be sent again when their leases expire",
			"error", err)
		results = make([]error, len(batch))
	}
	logged := map[int64]bool{}
	for i, s := range batch {
		if errors.Is(results[i], storage.ErrLocked) {
			time.AfterFunc(lockedRetry, func() { r.finished <- s })
			continue
		}
		if results[i] != nil && !errors.Is(results[i], storage.ErrAlreadyCompleted) {
			r.log.WarnContext(ctx, "outcome not recorded", "queue", s.target.Queue, "reason", results[i])
		}
		r.recorded <- s
		if s.Error != "" && !logged[s.target.QueueID] { // One line for each queue. The attempt log has the rest.
			logged[s.target.QueueID] = true
			r.logFailure(ctx, s)
		}
	}
}

func (r *run) logFailure(ctx context.Context, s sent) {
	if s.Outcome == destination.Unsendable {
		r.log.ErrorContext(ctx, "holding a queue, since its requests cannot be signed or sent",
			"queue", s.target.Queue, "error", s.Error)
		return
	}
	if s.Outcome == destination.Starved {
		r.log.WarnContext(ctx, "resting a queue, at no attempt's cost", "queue", s.target.Queue, "error", s.Error)
		return
	}
	event := s.payload.event
	r.log.With(tracing.Of(event.Metadata).Attr()).WarnContext(ctx, "request failed", "queue", s.target.Queue,
		"event", event.ID.String(), "delivery", s.lease.DeliveryID.String(), "error", s.Error)
}
