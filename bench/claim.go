package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
)

const (
	claimTarget = 1.3

	warmUp  = 50 // Enough for PostgreSQL to settle on a cached plan.
	samples = 500
)

// backlog is what a table holds besides the few deliveries that are claimed.
type backlog struct {
	name  string
	state waybill.State
	rows  int

	// history is a number of finished rows that are there when the statistics are taken. They then say that nothing
	// is ever pending, which is the usual state of a healthy queue just before an outage.
	history int
}

var backlogs = []backlog{
	{name: "1,000,000 finished", state: waybill.Completed, rows: 1_000_000},
	{name: "100,000 waiting to retry", state: waybill.Scheduled, rows: 100_000},
	{name: "1,000,000 pending", state: waybill.Pending, rows: 1_000_000},
	{name: "1,000,000 pending after a calm", state: waybill.Pending, rows: 1_000_000, history: 100_000},
}

// benchClaim compares the median claim of one delivery on a full table with that on a near-empty one. Claims on the two
// alternate, so whatever else the machine does affects both alike.
func benchClaim(ctx context.Context, dialect database.Dialect) error {
	for _, b := range backlogs {
		if err := withTables(ctx, dialect, 2, func(t []*table) error { return b.measure(ctx, dialect, t[0], t[1]) }); err != nil {
			return fmt.Errorf("%s: %w", b.name, err)
		}
	}
	return nil
}

func (b backlog) measure(ctx context.Context, dialect database.Dialect, empty, full *table) error {
	// The statistics are taken, and the plans cached, before the rows arrive.
	err := errors.Join(empty.freeze(ctx), full.freeze(ctx), full.fill(ctx, waybill.Completed, b.history), full.analyze(ctx), empty.analyze(ctx))
	if err != nil {
		return err
	}
	if _, _, err := compare(ctx, empty, full, warmUp); err != nil {
		return err
	}
	if err := full.fill(ctx, b.state, b.rows); err != nil {
		return err
	}

	for _, statistics := range []string{"stale", "fresh"} {
		base, loaded, err := compare(ctx, empty, full, samples)
		if err != nil {
			return err
		}
		ratio := float64(loaded) / float64(base)
		fmt.Printf("%-8s claim with %-32s %s statistics: %.2f ms against %.2f ms near-empty, ratio %.2f, target %.1f: %s\n",
			dialect, b.name+",", statistics, milliseconds(loaded), milliseconds(base), ratio, claimTarget, verdict(ratio <= claimTarget))
		if err := full.analyze(ctx); err != nil {
			return err
		}
	}
	return nil
}

func compare(ctx context.Context, empty, full *table, n int) (base, loaded time.Duration, err error) {
	var times [2][]time.Duration
	for range n {
		for i, t := range []*table{empty, full} {
			took, err := t.claimOne(ctx)
			if err != nil {
				return 0, 0, err
			}
			times[i] = append(times[i], took)
		}
	}
	return median(times[0]), median(times[1]), nil
}

// claimOne times Claim, both steps and the commit, between an Enqueue and a Complete that keep the table as it was.
func (t *table) claimOne(ctx context.Context) (time.Duration, error) {
	if _, err := t.client.Enqueue(ctx, queue, waybill.NewEvent{Payload: []byte(`{"n":1}`)}); err != nil {
		return 0, err
	}
	start := time.Now()
	claimed, err := t.client.Claim(ctx, queue, waybill.ClaimOptions{Max: 1})
	took := time.Since(start)
	if err != nil {
		return 0, err
	}
	if len(claimed) != 1 {
		return 0, errors.New("a claim came back empty")
	}
	return took, t.client.Complete(ctx, claimed[0].Lease)
}
