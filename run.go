package waybill

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/reaper"
	"github.com/waybillhq/waybill/internal/telemetry/activity"
	"github.com/waybillhq/waybill/pkg/storage"
)

// Run does the background work until ctx ends, and then returns nil. It relays staged outbox events, sends to the queues
// that have a URL, adds the jobs of schedules, notices due retries and expired leases, removes what is past its retention,
// and builds the indexes that Open left missing. It rides out outages of the database. At the end it waits for the requests
// in flight, up to the sender's DrainTimeout.
//
// Run it in at least one process. Any number may; give them all the same [Retention], since the shortest wins.
func (c *Client) Run(ctx context.Context) error {
	var jobs sync.WaitGroup
	for _, upkeep := range c.upkeep.Partitions() {
		c.runPartition(ctx, &jobs, background{upkeep, c.indexes})
	}
	jobs.Go(func() { c.repeat(c.options.withLogin(ctx), "indexes", c.indexes.build) })
	if own := c.indexes.application; own != nil {
		jobs.Go(func() { c.repeat(c.options.withLogin(ctx), "the application's indexes", own.build) })
	}
	if c.db.Vitess {
		c.runOnVitess(ctx, &jobs)
	} else {
		jobs.Go(func() { c.adoptTracked(ctx) })
	}
	if !c.options.Sender.Disable {
		jobs.Go(func() { c.sender.Run(ctx) })
	}
	if !c.options.DisableReaper {
		jobs.Go(func() { c.reapers.Run(ctx) })
	}
	jobs.Wait()
	return nil
}

// runPartition starts the jobs of a single database, or of one partition of a sharded keyspace.
func (c *Client) runPartition(ctx context.Context, jobs *sync.WaitGroup, b background) {
	watcher := b.upkeep.Watcher(!c.options.Sender.Disable)
	jobs.Go(func() { c.repeat(ctx, "watcher", watcher.Look) })
	jobs.Go(func() { c.repeat(ctx, "promoter", b.promote) })
	jobs.Go(func() { c.repeat(ctx, "activity", b.recordActivity) })
	if !c.options.DisableRelay {
		jobs.Go(func() {
			defer b.upkeep.RelayOwnEmits()()
			c.repeat(ctx, "relay", b.relayStep())
		})
	}
	if !c.options.DisableRelay && c.partitions() > 0 {
		jobs.Go(func() { c.repeat(ctx, "parcels", b.upkeep.Forward) })
	}
	if !c.options.DisableScheduler {
		jobs.Go(func() { c.repeat(ctx, "scheduler", b.fireSchedules) })
	}
}

// background has the steps of those jobs.
type background struct {
	upkeep  storage.Upkeep
	indexes *indexes
}

// promote waits until something is due, and makes one pass of the promoter.
func (b background) promote(ctx context.Context) error {
	if !b.upkeep.AwaitDue(ctx) {
		return nil
	}
	return b.upkeep.Promote(ctx)
}

// fireSchedules waits until a tick is due, and adds the jobs of all that are.
func (b background) fireSchedules(ctx context.Context) error {
	if !b.upkeep.AwaitTick(ctx) {
		return nil
	}
	return b.upkeep.FireSchedules(ctx)
}

// relayStep returns a step that first records this process's limit on a payload, and then makes a pass once events are staged.
func (b background) relayStep() func(context.Context) error {
	limitShared := false
	return func(ctx context.Context) error {
		if !limitShared {
			err := b.upkeep.ShareLimit(ctx)
			limitShared = err == nil
			return err
		}
		if !b.upkeep.AwaitStaged(ctx) {
			return nil
		}
		return b.upkeep.Relay(ctx)
	}
}

// recordActivity waits until a step of the charts has ended, and stores its counts. Every process does so at the same
// moment, so that none of them adds to one step twice and to the next not at all.
func (b background) recordActivity(ctx context.Context) error {
	if !pause.For(ctx, time.Until(time.Now().Truncate(activity.Interval).Add(activity.Interval))) {
		return nil
	}
	if len(b.indexes.missing()) == 0 { // Without the claim's index, a sample would read the whole table.
		if err := b.upkeep.SampleWaits(ctx); err != nil {
			return err
		}
	}
	return b.upkeep.RecordActivity(ctx)
}

// catchUp is one pass of the jobs that go by the clock, for package waybilltest.
func (c *Client) catchUp(ctx context.Context) (err error) {
	for _, upkeep := range c.upkeep.Partitions() {
		err = errors.Join(err, upkeep.FireSchedules(ctx), upkeep.Promote(ctx))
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
			c.upkeep.Meter().JobFailed(job)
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
	// Sweep is erasures, sessions, audit, secrets, deleted_queues, attempts, deliveries, dead_letters, events, history
	// or, if [Retention] asks for them, overdue or archives.
	Sweep string `json:"sweep"`

	// Rows is how many it removed or, for erasures, deleted_queues and overdue, ended.
	Rows int64 `json:"rows"`

	// WaitingFor names the missing index because of which the sweep did not run.
	WaitingFor string `json:"waiting_for,omitempty"`
}

// Reap runs each retention sweep to its end, once. After an error it still returns what was done.
func (c *Client) Reap(ctx context.Context, options ReapOptions) ([]Reaped, error) {
	if err := c.indexes.refresh(ctx); err != nil {
		return nil, err
	}
	run := c.reapers.Once
	if options.DryRun {
		run = c.reapers.Count
	}
	results, err := run(ctx)
	return slicex.Map(results, func(r reaper.Result) Reaped { return Reaped(r) }), err
}
