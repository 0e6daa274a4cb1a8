package portal

import (
	"cmp"
	"slices"

	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/internal/web/manage"
	"github.com/waybillhq/waybill/pkg/api"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

func endpoints(r *web.Request) error {
	page, err := manage.ListSubscriptions(r, nil)
	if err != nil {
		return err
	}
	p := endpointsPage{Page: page}
	if page.Next != "" || r.Param("cursor") != "" { // One that is in trouble may be on another page.
		health, err := r.Store.Health(r.Context(), storage.HealthOptions{PageOptions: storage.PageOptions{Limit: 10}})
		if err != nil {
			return err
		}
		p.Troubled = slices.CompactFunc(health.Items, func(a, b storage.Concern) bool { return a.Queue == b.Queue })
	}
	return web.Show(r, "endpoints", "Endpoints", p)
}

type endpointsPage struct {
	storage.Page[manage.SubscriptionRow]
	Troubled []storage.Concern
}

type endpointPage struct {
	manage.SubscriptionRow
	storage.Page[manage.DeliveryRow]
	Counts  storage.Counts
	Success storage.SuccessRate
	Tabs    []tab
}

// Percent rounds down, so that it is 100 only if nothing has failed.
func (p endpointPage) Percent() int {
	return 100 * p.Success.Succeeded / p.Success.Requests
}

// Waiting counts what has neither failed nor been delivered yet.
func (p endpointPage) Waiting() int {
	return p.Counts.Pending + p.Counts.Leased + p.Counts.Blocked
}

// tab is a part of an endpoint's history. The first, with no word, is all of it.
type tab struct {
	Word, Label string
	state       storage.State
}

var tabs = []tab{
	{"", "All", ""},
	{"delivered", "Delivered", storage.Completed},
	{"retrying", "Retrying", storage.Scheduled},
	{"failed", "Failed", storage.Dead},
}

func endpoint(r *web.Request) (err error) {
	p, ctx, id := endpointPage{Tabs: tabs}, r.Context(), r.PathValue("name")
	if p.Subscription, err = r.Store.GetSubscription(ctx, id); err != nil {
		return err
	}
	concerns, err := manage.ConcernsOf(r, []string{id})
	if err != nil {
		return err
	}
	p.Concerns, p.State = concerns[id], manage.StateOf(p.Queue, p.Subscription, concerns[id])
	if p.Counts, err = r.Store.CountDeliveries(ctx, id); err != nil {
		return err
	}
	if p.Success, err = r.Store.SuccessRate(ctx, id); err != nil {
		return err
	}
	shown := tabs[max(0, slices.IndexFunc(tabs, func(t tab) bool { return t.Word == r.Param("show") }))]
	filter := storage.DeliveryFilter{Queue: id, State: shown.state, NewestFirst: true}
	filter.PageOptions = storage.PageOptions{Limit: 20, Cursor: r.Param("cursor")}
	if p.Page, err = manage.ListDeliveries(r, filter); err != nil {
		return err
	}
	return web.ShowList(r, "endpoint", cmp.Or(p.Name, "Endpoint"), len(p.Items), p)
}

func eventTypes(r *web.Request) error {
	page, err := r.Store.ListEventTypes(r.Context(), r.PageOptions())
	if err != nil {
		return err
	}
	return web.Show(r, "types", "Event types", page)
}

func (l *look) serveOpenAPI(r *web.Request) error {
	document, err := api.DescribeWebhooks(r.Context(), r.Store, wire.WebhooksQuery{Title: l.Title()})
	if err != nil {
		return err
	}
	r.W.Header().Set("Content-Type", "application/json")
	r.W.Header().Set("Content-Disposition", `attachment; filename="webhooks.openapi.json"`)
	_, _ = r.W.Write(document) // It fails only if the browser has gone.
	return nil
}
