package waybill

import (
	"context"
	"sync"
	"time"

	"github.com/waybillhq/waybill/internal/pause"
	"github.com/waybillhq/waybill/internal/reaper"
	"github.com/waybillhq/waybill/internal/slicex"
	"github.com/waybillhq/waybill/pkg/storage"
)

// Run does the upkeep until ctx ends, and then returns nil. It removes what is past its retention, relays staged
// outbox events, and notices due retries and expired leases on queues that nobody is claiming from. It rides out
// outages of the database.
//
// Run it in at least one process. Any number may; give them all the same [Retention], since the shortest wins.
func (c *Client) Run(ctx context.Context) error {
	var jobs sync.WaitGroup
	jobs.Go(func() { c.repeat(ctx, "promoter", c.promote) })
	jobs.Go(func() { c.repeat(ctx, "relay", c.upkeep.Relay) })
	if !c.disableReaper {
		jobs.Go(func() { c.reaper.Run(ctx) })
	}
	jobs.Wait()
	return nil
}

func (c *Client) promote(ctx context.Context) error {
	const interval = 500 * time.Millisecond
	promoted, err := c.upkeep.Promote(ctx)
	if err == nil && promoted < storage.MaxBatch {
		pause.For(ctx, interval)
	}
	return err
}

// repeat runs a step, which paces itself, until ctx ends.
func (c *Client) repeat(ctx context.Context, job string, step func(context.Context) error) {
	backoff := pause.Backoff{First: time.Second, Longest: 10 * time.Second}
	for ctx.Err() == nil {
		if err := step(ctx); err == nil {
			backoff.Reset()
		} else if ctx.Err() == nil {
			c.log.ErrorContext(ctx, "a background job failed; it will run again", "job", job, "error", err)
			backoff.Wait(ctx)
		}
	}
}

// ReapOptions are the settings of [Client.Reap].
type ReapOptions struct {
	// DryRun only counts.
	DryRun bool
}

// Reaped is what one sweep did.
type Reaped struct {
	// Sweep is deleted_queues, attempts, deliveries, dead_letters, events or history.
	Sweep string

	// Rows is how many it removed or, for deleted_queues, dropped.
	Rows int64
}

// Reap runs each retention sweep to its end, once. After an error it still returns what was done.
func (c *Client) Reap(ctx context.Context, options ReapOptions) ([]Reaped, error) {
	run := c.reaper.Once
	if options.DryRun {
		run = c.reaper.Count
	}
	results, err := run(ctx)
	return slicex.Map(results, func(r reaper.Result) Reaped { return Reaped(r) }), err
}
