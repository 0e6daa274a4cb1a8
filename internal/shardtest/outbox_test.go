//go:build unix

package shardtest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/outbox"
)

func TestAnEmitCommitsWithTheApplicationsRowAndReachesItsTenant(t *testing.T) {
	w, receiver := newWorld(t), fixture.NewReceiver(t)
	fixture.Run(t, w.Client)
	emitter := must(outbox.New(outbox.Options{Dialect: outbox.MySQL, Sharded: true}))(t)
	for _, tenant := range inEach("tenant") {
		w.subscribe(waybill.SubscriptionOptions{Tenant: tenant, QueueOptions: waybill.QueueOptions{URL: receiver.URL + "/" + tenant}})
	}
	for _, tenant := range inEach("tenant") {
		undone := w.begin(tenant)
		must(emitter.Emit(t.Context(), undone, outbox.Event{Type: "undone", Tenant: tenant, ShardKey: tenant}))(t)
		open := w.begin(tenant)
		must(emitter.Emit(t.Context(), open, outbox.Event{Type: "open", Tenant: tenant, ShardKey: tenant}))(t)
		tx := w.begin(tenant)
		event := outbox.Event{Type: "order", Tenant: tenant, ShardKey: tenant, Payload: []byte("\x00\xff" + tenant)}
		must(w.EmitTx(t.Context(), waybill.SQLTx(tx), event))(t)
		require.NoError(t, undone.Rollback())
		require.NoError(t, tx.Commit())

		request := receiver.Next() // The open transaction holds back only its own event.
		require.Equal(t, []string{"/" + tenant, "\x00\xff" + tenant}, []string{request.Path, string(request.Body)})
		require.NoError(t, open.Rollback())
	}
	require.Equal(t, []int{1, 1, 1, 1}, w.everywhere("events"))

	_, err := w.EmitTx(t.Context(), waybill.SQLTx(w.begin("acme")), outbox.Event{Type: "order"})
	require.ErrorIs(t, err, waybill.ErrInvalid)
	require.ErrorContains(t, err, "no shard key")
}

func TestEventsStagedOnAnotherShardGoHomeWholeAndInOrder(t *testing.T) {
	w := newWorld(t)
	tenant, elsewhere := nameIn(3, "tenant"), nameIn(0, "customer")
	occurred := time.Date(2026, 1, 2, 3, 4, 5, 6000, time.UTC)
	events := []outbox.Event{{Payload: []byte{}}, {
		Payload: []byte("\xff"), ContentType: "image/png", Subject: "s", Key: "k", Source: "shop", Actor: "ann",
		OccurredAt: occurred, Metadata: []byte(`{"a":1}`),
	}}
	for i := range 5 { // These fill several parcels.
		events = append(events, outbox.Event{Payload: fmt.Append(nil, i, strings.Repeat("x", 400_000))})
	}
	for i := range events {
		events[i].Type, events[i].Tenant, events[i].ShardKey = "order", tenant, elsewhere
	}
	tx := w.begin(elsewhere)
	ids := must(w.EmitTx(t.Context(), waybill.SQLTx(tx), events...))(t)
	require.NoError(t, tx.Commit())

	got := must(w.GetEvent(t.Context(), ids[1]))(t)
	require.Equal(t, waybill.Event{
		ID: ids[1], Position: partition.Number(3).Base() + 2, Type: "order", Tenant: tenant, Subject: "s", Key: "k", Source: "shop",
		Actor: "ann", OccurredAt: occurred, Metadata: []byte(`{"a":1}`), ContentType: "image/png", Payload: []byte("\xff"),
		CreatedAt: got.CreatedAt,
	}, got)
	history := must(w.ListEvents(t.Context(), waybill.EventFilter{Tenant: tenant}))(t).Items
	require.Equal(t, slicex.Map(events, func(e outbox.Event) string { return string(e.Payload) }), payloadsOf(history))
	require.Equal(t, []int{0, 0, 0, 7}, w.everywhere("events"))
	require.Equal(t, []int{0, 0, 0, 0}, w.everywhere("parcels"))
}

func TestAnEmitDoesNotOvertakeAnInsertInItsPartition(t *testing.T) {
	w, tenant := newWorld(t), nameIn(2, "tenant")
	emit := func(payload string) { w.emit(outbox.Event{Type: "order", Tenant: tenant, Payload: []byte(payload)}) }
	emit("1")
	w.stage(tenant, tenant, "2")
	emit("3")
	emit("4")
	w.stage(tenant, tenant, "5")
	history := must(w.ListEvents(t.Context(), waybill.EventFilter{Tenant: tenant}))(t).Items
	require.Equal(t, []string{"1", "2", "3", "4", "5"}, payloadsOf(history))
}

func TestAParcelThatIsSentTwiceGivesOneEvent(t *testing.T) {
	w := newWorld(t)
	w.stage(nameIn(0, "customer"), nameIn(3, "tenant"), "once")
	w.tap.cut(3)
	require.ErrorIs(t, second(w.ListEvents(t.Context(), waybill.EventFilter{})), waybill.ErrUnavailable) // A read relays.
	require.Equal(t, 1, w.rows(0, "parcels"))
	const again = "INSERT INTO waybill_p0_parcels (home, token, events) SELECT home, 7, events FROM waybill_p0_parcels"
	must(shards[0].ExecContext(t.Context(), again))(t)

	w.tap.cut()
	fixture.Run(t, w.Client)
	dbtest.Eventually(t, "the parcels have been relayed", func() bool {
		return w.rows(0, "parcels") == 0 && w.rows(3, "outbox") == 0
	})
	require.Equal(t, []int{0, 0, 0, 1}, w.everywhere("events"))
}

func TestAProgramThatOnlyConsumesGetsWhatAnOutageHasLeftOnItsWay(t *testing.T) {
	w := newWorld(t)
	must(w.PutConsumer(t.Context(), "billing", waybill.ConsumerOptions{}))(t)
	w.stage(nameIn(0, "customer"), nameIn(3, "tenant"), "late")
	w.tap.cut(3)
	require.Empty(t, must(w.ClaimEvents(t.Context(), "billing", waybill.ClaimOptions{Max: 1}))(t).Events)
	require.Equal(t, 1, w.rows(0, "parcels"))
	w.tap.cut()
	require.Equal(t, []string{"late"}, payloadsOf(w.read("billing", 1)))
}

func second[T any](_ T, err error) error {
	return err
}

func TestARepeatIsRecognisedWhereverItIsStaged(t *testing.T) {
	w := newWorld(t)
	must(w.PutConsumer(t.Context(), "billing", waybill.ConsumerOptions{}))(t)
	for _, tenant := range []string{"", "acme"} {
		for _, shardKey := range inEach("customer") {
			const insert = "INSERT INTO waybill_outbox (shard_key, type, tenant, idempotency_key) VALUES (?, 'order', ?, 'k')"
			must(app.ExecContext(t.Context(), insert, shardKey, tenant))(t)
		}
		ids := w.emit(outbox.Event{Type: "order", Tenant: tenant, Key: "k"})
		require.Equal(t, ids[0], must(w.FindEvent(t.Context(), waybill.EventKey{Tenant: tenant, Key: "k"}))(t).ID)
	}
	require.EqualValues(t, 2, must(w.GetConsumer(t.Context(), "billing"))(t).LagEvents)
	require.Zero(t, must(w.Status(t.Context()))(t).Staged)
}

func TestABadRowIsSetAsideAndHoldsNothingUp(t *testing.T) {
	w, shardKey := newWorld(t), nameIn(2, "customer")
	lax := must(shards[1].Conn(t.Context()))(t)
	must(lax.ExecContext(t.Context(), `SET @mode = @@sql_mode, sql_mode = '';
		INSERT INTO waybill_outbox (shard_key, keyspace_id, type, idempotency_key, occurred_at) VALUES ('k', x'80', 'a', 'bad', 'never');
		SET sql_mode = @mode`))(t)
	require.NoError(t, lax.Close())
	w.stage(shardKey, "", "good")
	require.Equal(t, 2, must(w.Status(t.Context()))(t).Staged)

	rejected := must(w.ListRejected(t.Context(), waybill.PageOptions{}))(t).Items
	require.Len(t, rejected, 1)
	require.Contains(t, rejected[0].Reason, "0000-00-00")
	require.ErrorContains(t, second(w.Explain(t.Context(), "bad", "")), fmt.Sprint(rejected[0].ID))
	require.NoError(t, w.DeleteRejected(t.Context(), rejected[0].ID))
	require.Equal(t, []int{0, 0, 0, 0}, w.everywhere("rejected"))
	require.Equal(t, []string{"good"}, payloadsOf(must(w.ListEvents(t.Context(), waybill.EventFilter{}))(t).Items))
}

func TestAConsumerSeesEveryEventInOrderWithinItsPartition(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.emitInEach("before")
	must(w.PutConsumer(ctx, "new", waybill.ConsumerOptions{}))(t)
	must(w.PutConsumer(ctx, "all", waybill.ConsumerOptions{FromStart: true}))(t)
	var batch []outbox.Event
	for i := range 40 {
		batch = append(batch, outbox.Event{Type: "after", Tenant: fmt.Sprint("tenant", i%10), Payload: fmt.Appendf(nil, "%02d", i)})
	}
	w.emit(batch...)
	require.EqualValues(t, 44, must(w.GetConsumer(ctx, "all"))(t).LagEvents)
	w.read("all", 44)

	byHome := map[partition.Number][]waybill.Event{}
	for _, event := range w.read("new", 40) {
		byHome[homeOfID(event.Position)] = append(byHome[homeOfID(event.Position)], event)
		require.Equal(t, partitions.Of(event.Tenant), homeOfID(event.Position))
	}
	for home, events := range byHome {
		require.True(t, slices.IsSorted(payloadsOf(events)))
		require.Equal(t, home.Base()+int64(len(events))+1, events[len(events)-1].Position)
	}

	last := byHome[3][len(byHome[3])-1]
	require.EqualValues(t, 1, must(w.Seek(ctx, "new", last.Position-1))(t).LagEvents)
	require.Equal(t, last.ID, w.read("new", 1)[0].ID)
	rewound := must(w.Seek(ctx, "new", 0))(t)
	require.Equal(t, []int64{44, 0}, []int64{rewound.LagEvents, rewound.Missed})
	require.Zero(t, must(w.SeekTime(ctx, "new", time.Now().Add(time.Hour)))(t).LagEvents)
	require.ErrorIs(t, w.Ack(ctx, waybill.ConsumerLease{Consumer: "new", Token: "1.9"}, waybill.AckOptions{}), waybill.ErrLeaseLost)
	require.ErrorIs(t, second(w.ClaimEvents(ctx, "nobody", waybill.ClaimOptions{Max: 1, Wait: time.Minute})), waybill.ErrNotFound)
}

func TestAWaitingConsumerIsGivenWhatAnyPartitionGets(t *testing.T) {
	w := newWorld(t)
	must(w.PutConsumer(t.Context(), "billing", waybill.ConsumerOptions{}))(t)
	for _, tenant := range inEach("tenant") {
		claimed := dbtest.Go(func() waybill.Batch {
			batch, _ := w.ClaimEvents(t.Context(), "billing", waybill.ClaimOptions{Max: 10, Wait: time.Minute})
			return batch
		})
		w.stage(nameIn(1, "customer"), tenant, tenant)
		batch := dbtest.Receive(t, claimed)
		require.Equal(t, []string{tenant}, payloadsOf(batch.Events))
		require.NoError(t, w.ExtendEvents(t.Context(), batch.Lease, time.Minute))
		require.NoError(t, w.Ack(t.Context(), batch.Lease, waybill.AckOptions{}))
	}
}
