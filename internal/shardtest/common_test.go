//go:build unix

package shardtest

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestASubscriptionToAllTenantsIsOneInEveryPartition(t *testing.T) {
	w, ctx, receiver := newWorld(t), t.Context(), fixture.NewReceiver(t)
	fixture.Run(t, w.Client)
	options := waybill.SubscriptionOptions{
		Name: "all", AllTenants: true, Headers: map[string]string{"X-Token": "old"}, QueueOptions: waybill.QueueOptions{URL: receiver.URL},
	}
	id := must(w.DeclareSubscription(ctx, options))(t).ID
	requireFour := func(header, value string) {
		t.Helper()
		for range 4 {
			require.Equal(t, value, receiver.Next().Header.Get(header))
		}
	}
	w.emitInEach("order")
	requireFour("X-Token", "old")

	options.Headers, options.EventTypes, options.Filter = map[string]string{"X-Token": "new"}, []string{"order"}, "event.tenant != ''"
	require.Equal(t, id, must(w.DeclareSubscription(ctx, options))(t).ID)
	must(w.RotateSecret(ctx, id, waybill.Rotation{}))(t)
	w.emitInEach("other")
	w.emitInEach("order")
	requireFour("X-Token", "new")
	require.Equal(t, []int{1, 1, 1, 1}, w.everywhere("subscriptions WHERE previous_secret IS NOT NULL"))
	require.Equal(t, http.StatusOK, must(w.TestSubscription(ctx, id, waybill.TestEvent{}))(t).Status)
	receiver.Next()

	require.False(t, must(w.UpdateSubscription(ctx, id, waybill.SubscriptionChange{Enabled: new(false)}))(t).Enabled)
	w.emitInEach("order")
	require.Equal(t, 4, must(w.UpdateSubscription(ctx, id, waybill.SubscriptionChange{Enabled: new(true)}))(t).Missed.Events)
	require.EqualValues(t, 4, must(w.Recover(ctx, id, nil))(t).Queued)
	requireFour("X-Token", "new")
	dbtest.Eventually(t, "all are recorded", func() bool { return must(w.SuccessRate(ctx, id))(t).Succeeded == 12 })

	must(w.PauseQueue(ctx, id))(t)
	w.emitInEach("order")
	require.NoError(t, w.DeleteSubscription(ctx, id))
	require.Equal(t, []int{0, 0, 0, 0}, w.everywhere("deliveries WHERE state = 'pending'"))
	require.Equal(t, []int{0, 0, 0, 0}, w.everywhere("subscriptions"))
	require.Empty(t, receiver.Requests)
	dbtest.Eventually(t, "the notes are deleted", func() bool { return w.rows(0, "changes") == 0 })
}

func TestACopyThatItsSenderHasDisabledShowsAndIsEnabledAgain(t *testing.T) {
	w, ctx, receiver := newWorld(t), t.Context(), fixture.NewReceiver(t)
	fixture.Run(t, w.Client)
	id := w.subscribe(waybill.SubscriptionOptions{AllTenants: true, QueueOptions: waybill.QueueOptions{URL: receiver.URL}}).ID
	receiver.Answer(http.StatusGone)
	w.emit(waybill.OutboxEvent{Type: "order", Tenant: nameIn(2, "tenant")})
	dbtest.Eventually(t, "it is disabled", func() bool { return !must(w.GetSubscription(ctx, id))(t).Enabled })
	require.False(t, must(w.UpdateSubscription(ctx, id, waybill.SubscriptionChange{Description: new("x")}))(t).Enabled)
	require.False(t, must(w.ListSubscriptions(ctx, waybill.SubscriptionFilter{}))(t).Items[0].Enabled)
	require.Equal(t, waybill.ConcernDisabled, must(w.Health(ctx, waybill.HealthOptions{}))(t).Items[0].Kind)

	receiver.Answer(http.StatusOK)
	enabled := must(w.UpdateSubscription(ctx, id, waybill.SubscriptionChange{Enabled: new(true)}))(t)
	require.True(t, enabled.Enabled && !enabled.Queue.Paused)
}

func TestAPartitionCatchesUpOnWhatChangedWhileItWasDownBeforeItWorks(t *testing.T) {
	w, ctx, tenant := newWorld(t), t.Context(), nameIn(3, "tenant")
	key := must(w.CreateKey(ctx, waybill.KeyOptions{Scopes: []waybill.Scope{waybill.ScopeEmit}}))(t)
	own := w.subscribe(waybill.SubscriptionOptions{Tenant: tenant})
	common := w.subscribe(waybill.SubscriptionOptions{EventTypes: []string{"none"}})
	w.emit(waybill.OutboxEvent{Type: "early", Tenant: nameIn(3, "other")})
	must(w.PutConsumer(ctx, "remade", waybill.ConsumerOptions{}))(t)
	w.source("old", spread)
	must(w.Enqueue(ctx, "old", waybill.NewEvent{Tenant: tenant}))(t)

	w.tap.cut(3)
	isStored := func(err error) {
		t.Helper()
		require.ErrorIs(t, err, waybill.ErrUnavailable)
		require.ErrorContains(t, err, "the change is stored")
		require.ErrorContains(t, err, "partition 3")
	}
	isStored(w.RevokeKey(ctx, key.ID))
	isStored(second(w.PutEventType(ctx, "secret", waybill.EventTypeOptions{Internal: true})))
	isStored(second(w.PutConsumer(ctx, "late", waybill.ConsumerOptions{})))
	isStored(w.SetEncryption(ctx, true))
	isStored(w.DeleteQueue(ctx, "old"))
	isStored(second(w.PutSource(ctx, "old", spread)))
	require.NotEmpty(t, w.subscribe(waybill.SubscriptionOptions{Sources: []string{"old"}}).Secret)
	isStored(second(w.UpdateSubscription(ctx, common.ID, waybill.SubscriptionChange{Filter: new("true"), Enabled: new(false)})))
	isStored(w.DeleteConsumer(ctx, "remade"))
	isStored(second(w.PutConsumer(ctx, "remade", waybill.ConsumerOptions{FromStart: true})))
	w.stage(tenant, tenant, "staged meanwhile")

	w.tap.cut()
	dbtest.Eventually(t, "it is back", func() bool {
		return second(w.Emit(ctx, waybill.OutboxEvent{Type: "secret", Tenant: tenant, Payload: []byte("hidden")})) == nil
	})
	require.ElementsMatch(t, []string{"staged meanwhile", "hidden"}, payloadsOf(w.read("late", 2)))
	require.Equal(t, waybill.Counts{Pending: 1}, must(w.CountDeliveries(ctx, own.ID))(t))
	require.Zero(t, w.rows(3, "events WHERE payload = 'hidden'"))
	require.Equal(t, []int{1, 1, 1, 1}, w.everywhere("api_keys WHERE revoked_at IS NOT NULL"))
	must(w.Enqueue(ctx, "old", waybill.NewEvent{Tenant: tenant, Payload: []byte("new")}))(t)
	require.Equal(t, waybill.Counts{Pending: 1}, must(w.CountDeliveries(ctx, "old"))(t))
	copies := must(w.ListSubscriptions(ctx, waybill.SubscriptionFilter{Tenant: new("")}))(t).Items
	require.Equal(t, []string{"new"}, fixture.Payloads(w.take(copies[1].ID, 1)))
	require.Equal(t, []int{1, 1, 1, 1}, w.everywhere("subscriptions WHERE disabled_at IS NOT NULL"))
	require.Equal(t, "early", w.read("remade", 3)[0].Type)
}

func TestAnErasureReachesEveryPartitionAndWhatIsOnItsWay(t *testing.T) {
	w, ctx, tenant := newWorld(t), t.Context(), nameIn(3, "tenant")
	must(w.CreateKey(ctx, waybill.KeyOptions{Tenant: tenant, Scopes: []waybill.Scope{waybill.ScopeRead}}))(t)
	w.subscribe(waybill.SubscriptionOptions{Tenant: tenant})
	for _, queue := range inEach("jobs") {
		w.source(queue, waybill.SourceOptions{})
		must(w.Enqueue(ctx, queue, waybill.NewEvent{Tenant: tenant, Payload: []byte("personal")}))(t)
		w.stage(queue, tenant, "personal")
		w.stage(queue, nameIn(1, "tenant"), "another's")
	}
	require.EqualValues(t, 8, must(w.Erase(ctx, waybill.ErasureOptions{Tenant: tenant, DryRun: true}))(t).Events)
	w.stage(nameIn(0, "customer"), tenant, "personal")

	erasure := must(w.Erase(ctx, waybill.ErasureOptions{Tenant: tenant}))(t)
	require.True(t, erasure.Done)
	require.Equal(t, []int64{9, 1, 1}, []int64{erasure.Events, erasure.Subscriptions, erasure.Keys})
	require.Equal(t, erasure, must(w.GetErasure(ctx, erasure.ID))(t))
	require.Equal(t, erasure.Events, must(w.ListErasures(ctx, waybill.PageOptions{}))(t).Items[0].Events)
	require.Equal(t, []int{0, 0, 0, 0}, w.everywhere("events WHERE payload = 'personal'"))
	require.Equal(t, []int{0, 4, 0, 0}, w.everywhere("events WHERE erased_at IS NULL"))
	fixture.Run(t, w.Client)
	dbtest.Eventually(t, "no note names the tenant", func() bool { return w.rows(0, "changes") == 0 })
}
