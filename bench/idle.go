package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/cli/workload"
	"github.com/waybillhq/waybill/internal/database"
)

const (
	idleSubscriptions   = 10_000
	pausedSubscriptions = 1000
	idleTarget          = 30               // Statements a second.
	idleWindow          = 30 * time.Second // One pass of the reaper falls into it.

	relayTarget = 0.8
	relayRounds = 9
	relayEvents = 5000

	// unused is never dialled, since nothing that is sent matches.
	unused = "http://127.0.0.1:1/"
)

// benchIdle compares a database that has one subscription with one that also has 10,000 that take no event. Half of
// those belong to the busy tenant and want other types, and each of the rest has a tenant of its own.
func benchIdle(ctx context.Context, dialect database.Dialect) {
	one, many := newTable(ctx, dialect), newTable(ctx, dialect)
	defer one.drop(ctx)
	defer many.drop(ctx)
	one.subscribe(ctx, "busy", "taken", unused)
	many.subscribe(ctx, "busy", "taken", unused)
	for i := range idleSubscriptions / 2 {
		many.subscribe(ctx, "busy", fmt.Sprint("other.", i), unused)
		many.subscribe(ctx, fmt.Sprint("tenant", i), "*", unused)
	}
	one.holdEvents(ctx, 1)
	many.holdEvents(ctx, pausedSubscriptions)
	compareIdling(ctx, one, many)

	batch := slices.Repeat([]waybill.OutboxEvent{{Type: "taken", Tenant: "busy", Payload: workload.Small}}, 1000)
	took := takeTurns(relayRounds, []*table{one, many}, func(t *table) time.Duration { return t.timeRelay(ctx, batch) })
	withOne, withMany := relayEvents/took[0].Seconds(), relayEvents/took[1].Seconds()
	report(dialect, "relay with 10,000 idle subscriptions: %.0f events a second against %.0f with one, %s",
		withMany, withOne, atLeast(withMany/withOne, relayTarget))
}

// holdEvents adds n paused subscriptions, each with a delivery.
func (t *table) holdEvents(ctx context.Context, n int) {
	paused := waybill.QueueOptions{URL: unused, Paused: new(true)}
	t.addSubscriptions(ctx, n, waybill.SubscriptionOptions{Tenant: "paused", QueueOptions: paused})
	must(t.client.Emit(ctx, waybill.OutboxEvent{Type: "held", Tenant: "paused"}))
}

// compareIdling counts the statements of both clients' background jobs over the same time.
func compareIdling(ctx context.Context, one, many *table) {
	var counts []func() int64
	for _, t := range []*table{one, many} {
		count, release := t.countStatements(ctx)
		defer release()
		defer workload.Run(ctx, t.client)()
		counts = append(counts, count)
	}
	pause.For(ctx, 5*time.Second)
	oneBefore, manyBefore := counts[0](), counts[1]()
	pause.For(ctx, idleWindow)
	withOne := float64(counts[0]()-oneBefore) / idleWindow.Seconds()
	withMany := float64(counts[1]()-manyBefore) / idleWindow.Seconds()
	const noise = 1.02 // The window can hold one poll more or less.
	report(one.db.Dialect, "idle with 10,000 subscriptions: %.1f statements a second against %.1f with one, "+
		"target no more and at most %d: %s",
		withMany, withOne, idleTarget, verdict(withMany <= withOne*noise && withMany <= idleTarget))
}

// timeRelay times a read of the last of many new events. Nothing runs in the background, so that read relays them all.
func (t *table) timeRelay(ctx context.Context, batch []waybill.OutboxEvent) time.Duration {
	var ids []waybill.EventID
	for range relayEvents / len(batch) {
		ids = must(t.client.Emit(ctx, batch...))
	}
	began := time.Now()
	must(t.client.GetEvent(ctx, ids[len(ids)-1]))
	return time.Since(began)
}
