package waybilltest

import (
	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/worker"
	"github.com/waybillhq/waybill/pkg/storage"
)

// maxRuns stops RunAll when handlers keep enqueueing.
const maxRuns = 10_000

// Run is one attempt.
type Run struct {
	// Claimed is what the handler was given, and Err what it returned.
	Claimed waybill.Claimed
	Err     error

	// Delivery is how the job stands afterwards. For its result, see GetJob.
	Delivery waybill.Delivery
}

// RunOne runs a handler on the next job of a queue, and records the outcome as Work would. It fails the test if no job is
// ready, but not if the handler fails. The handler runs on the test's goroutine, and a panic is not caught.
func (c *Client) RunOne(queue string, handler waybill.Handler) Run {
	c.t.Helper()
	run, found := c.runNext(queue, handler)
	if !found {
		c.t.Fatalf("the queue %s has no job that is ready; it has %d unfinished, which may be waiting for Advance",
			queue, len(c.Enqueued(queue, "*")))
	}
	return run
}

// RunAll is RunOne until no job is ready. That includes those which the handlers enqueue, up to 10,000 in all.
func (c *Client) RunAll(queue string, handler waybill.Handler) (runs []Run) {
	c.t.Helper()
	for len(runs) < maxRuns {
		run, found := c.runNext(queue, handler)
		if !found {
			return runs
		}
		runs = append(runs, run)
	}
	c.t.Fatalf("the queue %s still has jobs after %d runs", queue, maxRuns)
	return nil
}

func (c *Client) runNext(queue string, handler waybill.Handler) (run Run, found bool) {
	c.t.Helper()
	ctx := c.t.Context()
	c.catchUp()
	claimed, err := c.Claim(ctx, queue, waybill.ClaimOptions{Max: 1, Lease: storage.MaxLease})
	must(c.t, err)
	if len(claimed) == 0 {
		return Run{}, false
	}
	run.Claimed = claimed[0]
	run.Err, err = worker.RunOnce(ctx, c.Store, run.Claimed, worker.Handler(handler))
	must(c.t, err)
	run.Delivery, err = c.GetDelivery(ctx, run.Claimed.Lease.DeliveryID)
	must(c.t, err)
	return run, true
}
