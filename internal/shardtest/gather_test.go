//go:build unix

package shardtest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/internal/testkit/webtest"
)

// populate makes, in each partition, a tenant with a subscription and three events, and two dead letters of the queue jobs.
func (w *world) populate() {
	w.source("jobs", spread)
	w.subscribe(waybill.SubscriptionOptions{Name: "everybody", AllTenants: true, EventTypes: []string{"none"}})
	must(w.PutConsumer(w.t.Context(), "billing", waybill.ConsumerOptions{}))(w.t)
	for _, tenant := range inEach("tenant") {
		w.subscribe(waybill.SubscriptionOptions{Tenant: tenant, Name: "of-" + tenant})
		must(w.PutTenant(w.t.Context(), tenant, waybill.TenantLimits{MaxSubscriptions: 1}))(w.t)
		must(w.EnqueueMany(w.t.Context(), "jobs", []waybill.NewEvent{{Tenant: tenant}, {Tenant: tenant}}))(w.t)
	}
	for range 3 {
		w.emitInEach("order")
	}
	w.kill("jobs", 8)
}

// requireList reads a list with several limits, and requires that each gives the same n items, in order.
func requireList[T any](t *testing.T, n int, list func(waybill.PageOptions) (waybill.Page[T], error), order func(T) string) {
	t.Helper()
	whole := slicex.Map(pages(t, 100, list), order)
	require.Len(t, whole, n)
	require.True(t, slices.IsSorted(whole), whole)
	for _, limit := range []int{1, 3} {
		require.Equal(t, whole, slicex.Map(pages(t, limit, list), order))
	}
}

func TestListsHaveEachItemOnceAndInOrderWhateverTheirPages(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.populate()
	type options = waybill.PageOptions
	const future = 1 << 62
	requireList(t, 12, func(o options) (waybill.Page[waybill.Event], error) {
		return w.ListEvents(ctx, waybill.EventFilter{PageOptions: o})
	}, func(e waybill.Event) string { return fmt.Sprintf("%020d", e.Position) })
	requireList(t, 20, func(o options) (waybill.Page[waybill.EventSummary], error) {
		return w.SearchEvents(ctx, waybill.EventSearch{EventFilter: waybill.EventFilter{PageOptions: o}})
	}, func(e waybill.EventSummary) string { return fmt.Sprint(future - e.CreatedAt.UnixMicro()) })
	requireList(t, 8, func(o options) (waybill.Page[waybill.Delivery], error) {
		return w.ListDeliveries(ctx, waybill.DeliveryFilter{Queue: "jobs", State: waybill.Dead, PageOptions: o})
	}, func(d waybill.Delivery) string { return fmt.Sprint(d.CreatedAt.UnixMicro(), d.ID) })
	requireList(t, 8, func(o options) (waybill.Page[waybill.Attempt], error) { return w.ListQueueAttempts(ctx, "jobs", o) },
		func(a waybill.Attempt) string { return fmt.Sprint(future-a.EndedAt.UnixMicro(), a.DeliveryID) })
	requireList(t, 5, func(o options) (waybill.Page[waybill.Subscription], error) {
		return w.ListSubscriptions(ctx, waybill.SubscriptionFilter{PageOptions: o})
	}, func(s waybill.Subscription) string { return s.ID })
	requireList(t, 7, func(o options) (waybill.Page[waybill.Queue], error) { return w.ListQueues(ctx, o) },
		func(q waybill.Queue) string { return q.Name })
	requireList(t, 4, func(o options) (waybill.Page[waybill.Tenant], error) { return w.ListTenants(ctx, o) },
		func(tenant waybill.Tenant) string { return tenant.Name })
	requireList(t, 11, func(o options) (waybill.Page[waybill.AuditEntry], error) {
		return w.ListAudit(ctx, waybill.AuditFilter{PageOptions: o})
	}, func(e waybill.AuditEntry) string { return fmt.Sprint(future-e.Time.UnixMicro(), e.ID) })

	some := must(w.As(waybill.Key{Scopes: []waybill.Scope{waybill.ScopeRead}, Queues: []string{"jobs", "billing"}}, waybill.ScopeRead))(t)
	requireList(t, 2, func(o options) (waybill.Page[waybill.Queue], error) { return some.ListQueues(ctx, o) },
		func(q waybill.Queue) string { return q.Name })
	require.ErrorIs(t, second(w.ListAudit(ctx, waybill.AuditFilter{PageOptions: options{Cursor: "7"}})), waybill.ErrInvalid)
}

func TestCountsAndConcernsAreThoseOfAllPartitions(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.populate()
	preview := must(w.Preview(ctx, waybill.PreviewOptions{AllTenants: true, Limit: 5, Filter: "event.tenant != ''"}))(t)
	require.Len(t, preview.Events, 5)
	status := must(w.Status(ctx))(t)
	require.Equal(t, waybill.Counts{Pending: 12, Dead: 8}, status.Total.Counts)
	require.Len(t, status.Queues, 5)
	require.Equal(t, waybill.Counts{Dead: 8}, status.Queues[0].Counts)
	health := must(w.Health(ctx, waybill.HealthOptions{}))(t)
	require.Equal(t, map[waybill.ConcernKind]int{waybill.ConcernDead: 1}, health.Counts)
	require.Equal(t, 8, health.Items[0].DeadLetters)

	metrics := fixture.Serve(t, w.Client, waybill.APIOptions{}).Call("GET /metrics", "")
	metrics.Is(http.StatusOK, "waybill_database_up 1", `waybill_delivery_outcomes_total{outcome="dead",queue="jobs"} 8`)
	require.EqualValues(t, 8, must(w.ReplayDeadLetters(ctx, "jobs", waybill.ReplayOptions{}))(t).Queued)
	_, _, err := w.CreateSubscription(ctx, waybill.SubscriptionOptions{Tenant: nameIn(2, "tenant")})
	require.ErrorContains(t, err, "the limit is 1")
}

func TestATenantsKeyReachesNothingInAnotherPartition(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.populate()
	other := must(w.ListEvents(ctx, waybill.EventFilter{Tenant: nameIn(1, "tenant")}))(t).Items[0]
	delivery := must(w.ListDeliveries(ctx, waybill.DeliveryFilter{EventID: other.ID}))(t).Items[0]
	require.Equal(t, other.ID, must(w.Explain(ctx, delivery.ID.String(), ""))(t)[0].Event.ID)

	key := must(w.CreateKey(ctx, waybill.KeyOptions{Tenant: nameIn(2, "tenant"), Scopes: []waybill.Scope{waybill.ScopeAdmin}}))(t)
	own := must(w.As(must(w.Authenticate(ctx, key.Token))(t)))(t)
	require.NotZero(t, must(w.GetKey(ctx, key.ID))(t).UsedAt)
	for _, err := range []error{
		second(own.GetEvent(ctx, other.ID)), second(own.GetDelivery(ctx, delivery.ID)), second(own.Cancel(ctx, delivery.ID)),
		second(own.GetSubscription(ctx, delivery.Queue)), own.DeleteSubscription(ctx, delivery.Queue),
		second(own.GetQueue(ctx, "jobs")), second(own.Explain(ctx, other.ID.String(), "")),
		second(own.ListEvents(ctx, waybill.EventFilter{Tenant: other.Tenant})),
		second(own.Enqueue(ctx, "jobs", waybill.NewEvent{})), second(own.Claim(ctx, "jobs", waybill.ClaimOptions{Max: 1})),
		second(own.ClaimEvents(ctx, "billing", waybill.ClaimOptions{Max: 1})),
	} {
		require.ErrorIs(t, err, waybill.ErrNotFound)
	}
	require.Len(t, must(own.ListDeliveries(ctx, waybill.DeliveryFilter{}))(t).Items, 3)
}

func TestTheConsoleAndThePortalWorkOnAnyReplica(t *testing.T) {
	w := newWorld(t)
	w.populate()
	site := fixture.Serve(t, w.replica(waybill.Options{}).Client, waybill.APIOptions{}).URL
	operator := webtest.New(t, site)
	operator.Get("/console/").Press("Log in", "token", fixture.AdminToken).Shows(http.StatusOK, "Overview", "jobs")
	operator.Get("/console/consumers/new").Press("Add", "name", "ledger").Shows(http.StatusOK, "ledger")
	require.Equal(t, []int{2, 2, 2, 2}, w.everywhere("consumers"))
	require.Greater(t, len(operator.Crawl("/console/")), 20)

	tenant, customer := nameIn(3, "tenant"), webtest.New(t, site)
	customer.Get(must(w.CreatePortalLink(t.Context(), waybill.PortalLinkOptions{Tenant: tenant}))(t).Path).Shows(http.StatusOK)
	text := strings.Join(slicex.Map(customer.Crawl("/portal/"), webtest.Page.Text), "")
	require.Contains(t, text, "of-"+tenant)
	require.NotContains(t, text, "of-"+nameIn(0, "tenant"))
	require.NoError(t, w.EndSessions(t.Context(), tenant))
	customer.Get("/portal/").Shows(http.StatusUnauthorized)
}
