// Package manage has what operators and customers both do with subscriptions, deliveries and events. The console and the
// portal each show the results in pages of their own, so the words here suit both.
package manage

import (
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/telemetry/system"
	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/pkg/storage"
)

// AddRoutes adds the forms and buttons. Those of a subscription are under one folder, and those of any queue under another.
func AddRoutes(site *web.Site, subscriptions, queues string) {
	const scope = storage.ScopeSubscriptions
	site.Editor(subscriptions+"/new", scope, newSubscription)
	for verb, editor := range map[string]web.MakeEditor{
		"edit": editSubscription, "rotate": rotate, "test": test, "backfill": backfill,
	} {
		site.Editor(subscriptions+"/{name}/"+verb, scope, editor)
	}
	for verb, action := range map[string]web.Action{
		"enable": enable, "recover": recoverFromOutage, "delete": unsubscribe(subscriptions),
	} {
		site.Action(subscriptions+"/{name}/"+verb, scope, action)
	}
	for verb, action := range map[string]web.Action{
		"pause": pause, "retry": retryAll, "replay": replayAll, "discard": discardAll,
	} {
		site.Action(queues+"/{name}/"+verb, scope, action)
	}
	site.Action("deliveries", scope, changeDeliveries)
	site.Page("events/{id}/payload", download)
}

// pageOf returns the path of a subscription's page.
func pageOf(r *web.Request, id string) string {
	return r.Path(r.Site.Subscriptions + "/" + id)
}

// ConcernsOf returns the concerns of some queues by their names, the worst first.
func ConcernsOf(r *web.Request, queues []string) (map[string][]storage.Concern, error) {
	concerns := map[string][]storage.Concern{}
	if len(queues) == 0 {
		return concerns, nil
	}
	options := storage.HealthOptions{Queues: queues}
	options.Limit = 2 * len(queues) // Each has two at most.
	health, err := r.Store.Health(r.Context(), options)
	for _, concern := range health.Items {
		concerns[concern.Queue] = append(concerns[concern.Queue], concern)
	}
	return concerns, err
}

// StateOf names a queue's state in a word. The subscription is the zero value if the queue has none.
func StateOf(queue storage.Queue, s storage.Subscription, concerns []storage.Concern) string {
	var worst storage.ConcernKind
	if len(concerns) > 0 {
		worst = concerns[0].Kind
	}
	return system.StateOf(s.ID != "" && !s.Enabled, queue.Paused, worst)
}

// SubscriptionRow is a subscription in a list.
type SubscriptionRow struct {
	storage.Subscription
	State    string
	Concerns []storage.Concern
}

// ListSubscriptions returns a page of them, with their states.
func ListSubscriptions(r *web.Request, tenant *string) (rows storage.Page[SubscriptionRow], _ error) {
	page, err := r.Store.ListSubscriptions(r.Context(), storage.SubscriptionFilter{Tenant: tenant, PageOptions: r.PageOptions()})
	if err != nil {
		return rows, err
	}
	concerns, err := ConcernsOf(r, slicex.Map(page.Items, func(s storage.Subscription) string { return s.ID }))
	rows.Next, rows.Items = page.Next, slicex.Map(page.Items, func(s storage.Subscription) SubscriptionRow {
		return SubscriptionRow{s, StateOf(s.Queue, s, concerns[s.ID]), concerns[s.ID]}
	})
	return rows, err
}
