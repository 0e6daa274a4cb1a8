package workloop

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
)

const (
	// maxHeartbeat bounds how long a handler runs on after its delivery is cancelled, however long its lease.
	maxHeartbeat = 5 * time.Second

	// lockedHeartbeat is the wait before another try at a delivery that was locked, and so not extended. It is short,
	// because if the lease has run out meanwhile, another worker can claim it as soon as the lock goes.
	lockedHeartbeat = 100 * time.Millisecond
)

// extendLeases keeps the leases alive, and so learns which are lost.
func (w *worker[L]) extendLeases(ctx context.Context) {
	interval := min(w.options.Lease/4, maxHeartbeat) // One heartbeat can fail without harm.
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	isLocked := func(j *job[L]) bool { return j.locked }
	// Most jobs end within an interval, so a young one is not worth a write.
	isOld := func(j *job[L]) bool { return time.Since(j.claimedAt) >= interval/2 }
	var retryLocked <-chan time.Time
	for {
		isDue := isOld
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-retryLocked:
			isDue = isLocked
		}
		jobs := slices.DeleteFunc(w.jobs.all(), func(j *job[L]) bool { return j.leaseEnded.Load() || !isDue(j) })
		for batch := range slices.Chunk(jobs, check.MaxBatch) {
			if err := w.extend(ctx, batch); err != nil && ctx.Err() == nil {
				w.log.WarnContext(ctx, "cannot extend leases; trying again", "error", err)
			}
		}
		retryLocked = nil
		if slices.ContainsFunc(jobs, isLocked) {
			retryLocked = time.After(lockedHeartbeat)
		}
	}
}

func (w *worker[L]) extend(ctx context.Context, jobs []*job[L]) error {
	// A stalled connection must leave time to try another.
	ctx, cancel := context.WithTimeout(ctx, max(w.options.Lease/3, time.Second))
	defer cancel()
	deadline := time.Now().Add(w.options.Lease)
	results, err := w.backend.Extend(ctx, leasesOf(jobs), w.options.Lease)
	for i, result := range results {
		j := jobs[i]
		j.locked = errors.Is(result, check.ErrLocked)
		switch {
		case result == nil, j.locked:
			// Nobody can take a locked delivery, and the lock is most likely the handler's own CompleteTx.
			j.expiry.Reset(time.Until(deadline))
		case errors.Is(result, check.ErrUnavailable):
			// Its partition is down. The lease lasts as long as it would have, and the next heartbeat tries again.
		case errors.Is(result, check.ErrAlreadyCompleted):
			// The handler committed its own completion, and may go on for as long as it likes.
			j.leaseEnded.Store(true)
			j.expiry.Stop()
		default:
			j.loseLease(result)
		}
	}
	return err
}

func leasesOf[L any](jobs []*job[L]) []L {
	return slicex.Map(jobs, func(j *job[L]) L { return j.Lease })
}
