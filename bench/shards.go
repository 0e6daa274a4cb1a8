package main

import (
	"context"
	"flag"
	"fmt"
	"slices"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/vitess"
)

const (
	shardedKeyspace = "bench"
	shardPartitions = 4
	shardTenants    = 1000
	shardCallers    = 64

	// countedEvents are for each count of statements and rows, and cappedEvents for each shard in a capped run.
	countedEvents = 2000
	cappedEvents  = 500

	costTarget, shareTarget = 1.3, 1.3

	// gainTarget is for four shards.
	gainTarget = 3
)

var shardCap = flag.Int("cap", 200, "the KiB a second that pass between each tablet and its MySQL in the benchmark shards")

// shardLoads each add n events of 1 KiB, and return once those are done.
var shardLoads = []struct {
	name string
	run  func(*keyspace, context.Context, int)
}{
	{"emitted and sent", (*keyspace).emitAndSend},
	{"staged on the tenant's shard and sent", (*keyspace).stageAndSend},
	{"staged on any shard and sent", (*keyspace).stageElsewhereAndSend},
	{"enqueued on one spread queue and worked", (*keyspace).enqueueAndWork},
}

// benchShards shows that work divides among the shards of a real Vitess cluster, which two cores could not show by speed.
func benchShards(ctx context.Context, dialect database.Dialect) {
	var ofOne []shardFigures
	for _, shards := range [][]string{vitess.OneShard, vitess.TwoShards, vitess.FourShards} {
		figures := measureShards(ctx, shards)
		if ofOne == nil {
			ofOne = figures
		}
		for i, f := range figures {
			f.report(dialect, fmt.Sprintf("%d shards, %s", len(shards), shardLoads[i].name), ofOne[i])
		}
	}
}

// shardFigures are those of one load on one keyspace.
type shardFigures struct {
	// These are for each event, by shard.
	statements, rows []float64

	// rate is in events a second under the cap. busy is the part of the cap that was used then, and idle that used with no load.
	rate, busy, idle float64
}

func measureShards(ctx context.Context, shards []string) (all []shardFigures) {
	cluster := must(vitess.Start(ctx))
	defer func() { check(cluster.Remove()) }()
	k := newKeyspace(ctx, cluster, shards)
	defer k.close()
	k.emitAndSend(ctx, shardTenants) // The process learns its tenants' routes.
	_, idle := k.capped(func() { k.idle(ctx) })
	for _, load := range shardLoads {
		f := shardFigures{idle: idle}
		f.statements, f.rows = k.count(ctx, eventsOr(countedEvents), func(n int) { load.run(k, ctx, n) })
		n := cappedEvents * len(shards)
		took, busy := k.capped(func() { load.run(k, ctx, n) })
		f.rate, f.busy = float64(n)/took.Seconds(), busy
		all = append(all, f)
	}
	return all
}

func (f shardFigures) report(dialect database.Dialect, name string, ofOne shardFigures) {
	judge := func(what string, byShard, base []float64) {
		cost, share := sum(byShard)/sum(base), slices.Max(byShard)*float64(len(byShard))/sum(byShard)
		report(dialect, "%s: %.2f %s each, ratio %.2f, target %.1f: %s; the busiest has %.2f of its share, target %.1f: %s", name,
			sum(byShard), what, cost, costTarget, verdict(cost <= costTarget), share, shareTarget, verdict(share <= shareTarget))
	}
	judge("statements", f.statements, ofOne.statements)
	judge("rows", f.rows, ofOne.rows)
	gain := fmt.Sprintf("ratio %.2f", f.rate/ofOne.rate)
	if len(f.rows) == len(vitess.FourShards) {
		gain = atLeast(f.rate/ofOne.rate, gainTarget)
	}
	report(dialect, "%s: %.1f a second in %.0f%% of the cap, of which idling takes %.0f%%; %s",
		name, f.rate, 100*f.busy, 100*f.idle, gain)
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}
