package console

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/telemetry/system"
	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/internal/web/manage"
	"github.com/waybillhq/waybill/pkg/storage"
)

// queueRow is a queue in a table.
type queueRow struct {
	storage.QueueBacklog
	Label, State string
}

func rowsOf(r *web.Request, queues []storage.QueueBacklog) ([]queueRow, error) {
	concerns, err := manage.ConcernsOf(r, slicex.Map(queues, func(q storage.QueueBacklog) string { return q.Queue.Name }))
	if err != nil {
		return nil, err
	}
	rows := make([]queueRow, len(queues))
	for i, q := range queues {
		subscription, err := subscriptionOf(r, q.Queue.Name)
		if err != nil {
			return nil, err
		}
		state := manage.StateOf(q.Queue, subscription, concerns[q.Queue.Name])
		rows[i] = queueRow{q, cmp.Or(subscription.Name, q.Queue.Name), state}
	}
	return rows, nil
}

// subscriptionOf returns the subscription that feeds a queue, or the zero value if there is none.
func subscriptionOf(r *web.Request, queue string) (storage.Subscription, error) {
	if !system.IsSubscriptionID(queue) {
		return storage.Subscription{}, nil
	}
	subscription, err := r.Store.GetSubscription(r.Context(), queue)
	if errors.Is(err, storage.ErrNotFound) {
		return storage.Subscription{}, nil
	}
	return subscription, err
}

type queuesPage struct {
	storage.Page[queueRow]
	Partial bool
}

func queues(r *web.Request) error {
	status, err := r.Store.Status(r.Context())
	if err != nil {
		return err
	}
	p := queuesPage{Partial: status.Partial}
	var shown []storage.QueueBacklog
	if r.Param("busy") != "" {
		skip, _ := strconv.Atoi(r.Param("cursor")) // Anything else is the first page.
		if shown = status.Queues[min(max(skip, 0), len(status.Queues)):]; len(shown) > web.PageSize {
			shown, p.Next = shown[:web.PageSize], strconv.Itoa(max(skip, 0)+web.PageSize)
		}
	} else {
		page, err := r.Store.ListQueues(r.Context(), r.PageOptions())
		if err != nil {
			return err
		}
		busy := slicex.ByKey(status.Queues, func(q storage.QueueBacklog) string { return q.Queue.Name })
		for _, q := range page.Items {
			shown = append(shown, storage.QueueBacklog{Queue: q, Backlog: busy[q.Name].Backlog})
		}
		p.Next = page.Next
	}
	if p.Items, err = rowsOf(r, shown); err != nil {
		return err
	}
	return web.Show(r, "queues", "Queues", p)
}

func subscriptions(r *web.Request) error {
	var tenant *string
	if r.Param("tenant") != "" {
		tenant = new(r.Param("tenant"))
	}
	page, err := manage.ListSubscriptions(r, tenant)
	if err != nil {
		return err
	}
	return web.Show(r, "subscriptions", "Subscriptions", page)
}

type queuePage struct {
	queueRow
	// One of these three is set.
	Subscription storage.Subscription
	Source       storage.Source
	Consumer     storage.Consumer

	Concerns []storage.Concern
	// Shown is the state whose deliveries are listed.
	Shown storage.State
	storage.Page[manage.DeliveryRow]
	Attempts storage.Page[storage.Attempt]
}

func queue(r *web.Request) (err error) {
	var p queuePage
	name := r.PathValue("name")
	if p.Queue, err = r.Store.GetQueue(r.Context(), name); err != nil {
		return err
	}
	switch p.Queue.Kind {
	case storage.SourceQueue:
		p.Source, err = r.Store.GetSource(r.Context(), name)
	case storage.ConsumerQueue:
		p.Consumer, err = r.Store.GetConsumer(r.Context(), name)
	default:
		p.Subscription, err = subscriptionOf(r, name)
	}
	if err != nil {
		return err
	}
	concerns, err := manage.ConcernsOf(r, []string{name})
	if err != nil {
		return err
	}
	p.Concerns = concerns[name]
	p.Label, p.State = cmp.Or(p.Subscription.Name, name), manage.StateOf(p.Queue, p.Subscription, p.Concerns)
	if err := p.readDeliveries(r); err != nil {
		return err
	}
	return web.Show(r, "queue", p.Label, p)
}

func (p *queuePage) readDeliveries(r *web.Request) (err error) {
	const rows = 20
	name := p.Queue.Name
	if p.Counts, err = r.Store.CountDeliveries(r.Context(), name); err != nil {
		return err
	}
	p.Shown = storage.State(r.Param("state"))
	for _, state := range backlogStates {
		if p.In(state) >= storage.MaxCount {
			p.AtLeast = append(p.AtLeast, state)
		}
		if p.Shown == "" && p.In(state) > 0 {
			p.Shown = state
		}
	}
	p.Shown = cmp.Or(p.Shown, storage.Completed)
	filter := storage.DeliveryFilter{Queue: name, State: p.Shown, NewestFirst: p.Shown.Finished()}
	filter.PageOptions = storage.PageOptions{Limit: rows, Cursor: r.Param("cursor")}
	if p.Page, err = manage.ListDeliveries(r, filter); err != nil {
		return err
	}
	p.Attempts, err = r.Store.ListQueueAttempts(r.Context(), name, storage.PageOptions{Limit: rows})
	return err
}
