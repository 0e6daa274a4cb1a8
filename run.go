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

// Run does the upkeep until ctx ends, and then returns nil. It removes what is past its retention, and notices due
// retries and expired leases on queues that nobody is claiming from. It rides out outages of the database.
//
// Run it in at least one process. Any number may; give them all the same [Retention], since the shortest wins.
func (c *Client) Run(ctx context.Context) error {
	var jobs sync.WaitGroup
	jobs.Go(func() { c.promote(ctx) })
	if !c.disableReaper {
		jobs.Go(func() { c.reaper.Run(ctx) })
	}
	jobs.Wait()
	return nil
}

func (c *Client) promote(ctx context.Context) {
	const interval = 500 * time.Millisecond
	backoff := pause.Backoff{First: time.Second, Longest: 10 * time.Second}
	for ctx.Err() == nil {
		promoted, err := c.upkeep.Promote(ctx)
		if err != nil && ctx.Err() == nil {
			c.log.ErrorContext(ctx, "cannot look for due deliveries; trying again", "error", err)
			backoff.Wait(ctx)
			continue
		}
		backoff.Reset()
		if promoted < storage.MaxBatch {
			pause.For(ctx, interval)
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
	// Sweep is deleted_queues, attempts, deliveries, dead_letters or events.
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
