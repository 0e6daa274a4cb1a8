package reaper

import (
	"cmp"
	"context"
	"log/slog"
	"sync"

	"github.com/waybillhq/waybill/internal/telemetry/system"
	"github.com/waybillhq/waybill/pkg/schema"
	"github.com/waybillhq/waybill/pkg/storage"
)

// Group has a reaper for each partition, which is one for a single database. Each has the same sweeps, in the same order.
type Group struct {
	reapers []*Reaper
}

// NewGroup takes what [New] does.
func NewGroup(
	upkeep storage.Upkeep, retention storage.Retention, missing func() []schema.Index, log *slog.Logger,
) (*Group, error) {
	group := &Group{}
	for _, partition := range upkeep.Partitions() {
		r, err := New(partition, retention, missing, log)
		if err != nil {
			return nil, err
		}
		group.reapers = append(group.reapers, r)
	}
	return group, nil
}

// Run runs them side by side.
func (g *Group) Run(ctx context.Context) {
	var all sync.WaitGroup
	for _, r := range g.reapers {
		all.Go(func() { r.Run(ctx) })
	}
	all.Wait()
}

// State has each sweep where it is furthest behind.
func (g *Group) State(ctx context.Context) ([]system.Sweep, error) {
	return gather(ctx, g.reapers, (*Reaper).State, func(all *system.Sweep, one system.Sweep) {
		all.Behind, all.WaitingFor = max(all.Behind, one.Behind), cmp.Or(all.WaitingFor, one.WaitingFor)
	})
}

// Once adds up what [Reaper.Once] does in each.
func (g *Group) Once(ctx context.Context) ([]Result, error) {
	return gather(ctx, g.reapers, (*Reaper).Once, (*Result).add)
}

// Count is the same for [Reaper.Count].
func (g *Group) Count(ctx context.Context) ([]Result, error) {
	return gather(ctx, g.reapers, (*Reaper).Count, (*Result).add)
}

func (r *Result) add(more Result) {
	r.Rows, r.WaitingFor = r.Rows+more.Rows, cmp.Or(r.WaitingFor, more.WaitingFor)
}

// gather calls the reapers side by side, and merges what they say of each sweep. One that fails may say it of only the first few.
func gather[T any](
	ctx context.Context, reapers []*Reaper, call func(*Reaper, context.Context) ([]T, error), merge func(*T, T),
) (merged []T, _ error) {
	answers, errs := make([][]T, len(reapers)), make([]error, len(reapers))
	var calls sync.WaitGroup
	for i, r := range reapers {
		calls.Go(func() { answers[i], errs[i] = call(r, ctx) })
	}
	calls.Wait()
	for _, answer := range answers {
		for i, sweep := range answer {
			if i == len(merged) {
				merged = append(merged, sweep)
			} else {
				merge(&merged[i], sweep)
			}
		}
	}
	return merged, cmp.Or(errs...)
}
