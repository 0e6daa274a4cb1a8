//go:build unix

package shardtest

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/internal/testkit/webtest"
)

func TestWhileOneShardIsDownTheOthersTenantsGoOn(t *testing.T) {
	for name, down := range map[string][]partition.Number{"the first": {0, 1}, "the second": {2, 3}} {
		t.Run(name, func(t *testing.T) {
			w, ctx, receiver := newWorld(t), t.Context(), fixture.NewReceiver(t)
			fixture.Run(t, w.Client)
			api := fixture.Serve(t, w.Client, waybill.APIOptions{})
			healthy, stricken := nameIn(3-down[0], "tenant"), nameIn(down[1], "tenant")
			scopes := []waybill.Scope{waybill.ScopeEmit, waybill.ScopeRead, waybill.ScopeSubscriptions}
			api.Token = must(w.CreateKey(ctx, waybill.KeyOptions{Tenant: healthy, Scopes: scopes}))(t).Token
			w.subscribe(waybill.SubscriptionOptions{Tenant: stricken, QueueOptions: waybill.QueueOptions{URL: receiver.URL}})
			must(w.PutConsumer(ctx, "billing", waybill.ConsumerOptions{}))(t)
			w.source("jobs", spread)

			w.tap.cut(down...)
			w.stage(healthy, stricken, "has to wait")
			api.Call("POST /v1/subscriptions", fmt.Sprintf(`{"url": %q}`, receiver.URL)).Is(http.StatusCreated)
			w.stage(healthy, healthy, "staged")
			require.Equal(t, "staged", string(receiver.Next().Body))
			api.Call("POST /v1/events", `{"type": "order", "payload": 7}`).Is(http.StatusAccepted)
			require.Equal(t, "7", string(receiver.Next().Body))
			require.Equal(t, []string{"staged", "7"}, payloadsOf(w.read("billing", 2)))
			for _, route := range []string{"/readyz", "/v1/status", "/v1/events", "/v1/deliveries", "/v1/event-types"} {
				api.Call("GET "+route, "").Is(http.StatusOK)
			}
			link := must(w.CreatePortalLink(ctx, waybill.PortalLinkOptions{Tenant: healthy}))(t)
			webtest.New(t, api.URL).Get(link.Path).Shows(http.StatusOK, receiver.URL)
			must(w.Enqueue(ctx, "jobs", waybill.NewEvent{Tenant: healthy}))(t)
			require.NoError(t, w.Complete(ctx, w.take("jobs", 1)[0].Lease))

			_, err := w.Emit(ctx, waybill.OutboxEvent{Type: "order", Tenant: stricken})
			require.ErrorIs(t, err, waybill.ErrUnavailable)
			require.ErrorContains(t, err, fmt.Sprint("partition ", down[1]))
			require.ErrorIs(t, second(w.Status(ctx)), waybill.ErrUnavailable)
			own := must(w.ListSubscriptions(ctx, waybill.SubscriptionFilter{Tenant: &healthy}))(t).Items[0]
			dbtest.Eventually(t, "its concerns can be read", func() bool {
				return second(w.Health(ctx, waybill.HealthOptions{Queues: []string{own.ID}})) == nil
			})

			w.tap.cut()
			require.Equal(t, "has to wait", string(receiver.Next().Body))
		})
	}
}

// A tablet takes no write from a session that has been told to stream.
func TestALongReadThatFailsLeavesNoSessionStreaming(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.source(nameIn(0, "jobs"), waybill.SourceOptions{})
	tenant := must(w.As(waybill.Key{Tenant: nameIn(0, "tenant"), Scopes: []waybill.Scope{waybill.ScopeAdmin}}))(t)
	must(shards[0].ExecContext(ctx, "RENAME TABLE waybill_p0_subscriptions TO hidden"))(t)
	for range 4 { // That is each connection.
		assert.Error(t, second(tenant.ListQueues(ctx, waybill.PageOptions{})))
	}
	must(shards[0].ExecContext(ctx, "RENAME TABLE hidden TO waybill_p0_subscriptions"))(t)
	must(w.Enqueue(ctx, nameIn(0, "jobs"), waybill.NewEvent{}))(t)
}

func TestAReplicaStartsWhileAShardIsDown(t *testing.T) {
	w, tap := newWorld(t), newTap(t)
	tap.cut(unaimed, 2, 3) // The first queries of a session that is not aimed go to any shard.
	started := fixture.Open(t, tap.URL, waybill.Options{Schema: waybill.SchemaOptions{Partitions: int(partitions)}})
	id := must(started.Emit(t.Context(), waybill.OutboxEvent{Type: "order", Tenant: nameIn(1, "tenant")}))(t)[0]
	must(w.GetEvent(t.Context(), id))(t)

	_, err := waybill.Open(t.Context(), tap.URL, waybill.Options{Schema: waybill.SchemaOptions{Partitions: 2}})
	require.ErrorIs(t, err, waybill.ErrUnavailable)
}

func TestAWorkerIsNotStoppedByOutcomesThatOnePartitionCannotTake(t *testing.T) {
	w := newWorld(t)
	w.source("jobs", spread)
	stricken := waybill.NewEvent{Tenant: nameIn(3, "tenant")}
	must(w.EnqueueMany(t.Context(), "jobs", []waybill.NewEvent{stricken, stricken}))(t)
	ctx, stop := context.WithCancel(t.Context())
	worked := make(chan string, 100)
	handler := func(_ context.Context, job waybill.Claimed) error {
		w.tap.cut(3)
		worked <- job.Event.Tenant
		return ctx.Err()
	}
	ended := dbtest.Go(func() error {
		return w.Work(ctx, "jobs", handler, waybill.WorkOptions{Concurrency: 2, Lease: time.Hour})
	})
	require.Equal(t, []string{stricken.Tenant, stricken.Tenant}, []string{dbtest.Receive(t, worked), dbtest.Receive(t, worked)})
	must(w.Enqueue(ctx, "jobs", waybill.NewEvent{Tenant: nameIn(0, "tenant")}))(t)
	require.Equal(t, nameIn(0, "tenant"), dbtest.Receive(t, worked))
	w.tap.cut()
	stop()
	require.NoError(t, dbtest.Receive(t, ended))
	require.Equal(t, []int{1, 0, 0, 2}, w.everywhere("deliveries WHERE state = 'completed'"))
}

func TestAConsumerIsNotStoppedByAnAckThatOnePartitionCannotTake(t *testing.T) {
	w := newWorld(t)
	must(w.PutConsumer(t.Context(), "billing", waybill.ConsumerOptions{}))(t)
	stricken, healthy := nameIn(3, "tenant"), nameIn(0, "tenant")
	w.emit(waybill.OutboxEvent{Type: "order", Tenant: stricken})
	ctx, stop := context.WithCancel(t.Context())
	read := make(chan string, 100)
	ended := dbtest.Go(func() error {
		return w.Consume(ctx, "billing", func(_ context.Context, batch waybill.Batch) error {
			w.tap.cut(3)
			read <- batch.Events[0].Tenant
			return nil
		}, waybill.ConsumeOptions{Lease: time.Hour})
	})
	require.Equal(t, stricken, dbtest.Receive(t, read))
	w.emit(waybill.OutboxEvent{Type: "order", Tenant: healthy})
	require.Equal(t, healthy, dbtest.Receive(t, read))
	w.tap.cut()
	stop()
	require.NoError(t, dbtest.Receive(t, ended))
	require.Zero(t, must(w.GetConsumer(t.Context(), "billing"))(t).LagEvents)
}

// The locked log stands for any shard that answers reads and takes no write.
func TestAConsumerGoesOnBesideAPartitionThatHasStalledAndComesBackToIt(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	must(w.PutConsumer(ctx, "billing", waybill.ConsumerOptions{}))(t)
	holder := must(shards[1].BeginTx(ctx, nil))(t)
	defer func() { _ = holder.Rollback() }()
	must(holder.ExecContext(ctx, "SELECT * FROM waybill_p3_meta FOR UPDATE"))(t)
	w.stage(nameIn(3, "tenant"), nameIn(3, "tenant"), "held up")
	require.Empty(t, must(w.ClaimEvents(ctx, "billing", waybill.ClaimOptions{Max: 1}))(t).Events)
	w.emit(waybill.OutboxEvent{Type: "order", Tenant: nameIn(2, "tenant"), Payload: []byte("beside it")})
	require.Equal(t, []string{"beside it"}, payloadsOf(w.read("billing", 1)))
	require.NoError(t, holder.Rollback())
	require.Equal(t, []string{"held up"}, payloadsOf(w.read("billing", 1)))
}

func TestAParcelForAStalledHomeHoldsUpNoEventOfItsOwnPartition(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	must(w.PutConsumer(ctx, "billing", waybill.ConsumerOptions{}))(t)
	holder := must(shards[1].BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead}))(t)
	defer func() { _ = holder.Rollback() }()
	must(holder.ExecContext(ctx, "SELECT * FROM waybill_p3_outbox FOR UPDATE"))(t) // It locks the gap, where a parcel would go.
	w.stage(nameIn(0, "customer"), nameIn(3, "tenant"), "on its way")
	for _, payload := range []string{"first", "second"} {
		w.stage(nameIn(0, "tenant"), nameIn(0, "tenant"), payload)
		require.Equal(t, []string{payload}, payloadsOf(w.read("billing", 1)))
	}
	require.Equal(t, 1, w.rows(0, "parcels"))
	require.NoError(t, holder.Rollback())
	require.Equal(t, []string{"on its way"}, payloadsOf(w.read("billing", 1)))
}

func TestEachLeaseOfABatchGetsItsOwnPartitionsAnswer(t *testing.T) {
	w := newWorld(t)
	w.source("jobs", spread)
	for _, tenant := range inEach("tenant") {
		must(w.Enqueue(t.Context(), "jobs", waybill.NewEvent{Tenant: tenant}))(t)
	}
	leases := fixture.Leases(w.take("jobs", 4))
	w.tap.cut(1)
	for i, result := range must(w.CompleteMany(t.Context(), leases))(t) {
		if homeOfID(leases[i].DeliveryID) == 1 {
			require.ErrorIs(t, result, waybill.ErrUnavailable)
		} else {
			require.NoError(t, result)
		}
	}
	w.tap.cut(0, 1, 2, 3)
	require.ErrorIs(t, second(w.Claim(t.Context(), "jobs", waybill.ClaimOptions{Max: 1})), waybill.ErrUnavailable)
	require.ErrorIs(t, w.CheckWritable(t.Context()), waybill.ErrUnavailable)
}
