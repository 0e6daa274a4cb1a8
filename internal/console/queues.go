package console

import (
	"cmp"
	"errors"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/telemetry/system"
	"github.com/waybillhq/waybill/pkg/storage"
)

// queueRow is a queue in a table.
type queueRow struct {
	storage.QueueBacklog
	Label, State string
}

func (r *request) rowsOf(queues []storage.QueueBacklog) ([]queueRow, error) {
	rows := make([]queueRow, len(queues))
	for i, q := range queues {
		subscription, err := r.subscriptionOf(q.Queue.Name)
		if err != nil {
			return nil, err
		}
		rows[i] = queueRow{q, cmp.Or(subscription.Name, q.Queue.Name), stateOf(q.Queue, subscription)}
	}
	return rows, nil
}

// subscriptionOf returns the subscription that feeds a queue, or the zero value if there is none.
func (r *request) subscriptionOf(queue string) (storage.Subscription, error) {
	if !system.IsSubscriptionID(queue) {
		return storage.Subscription{}, nil
	}
	subscription, err := r.store.GetSubscription(r.Context(), queue)
	if errors.Is(err, storage.ErrNotFound) {
		return storage.Subscription{}, nil
	}
	return subscription, err
}

func stateOf(q storage.Queue, s storage.Subscription) string {
	return "active"
}

type queuesPage struct {
	Queues  []queueRow
	Partial bool
	Next    string
}

func (r *request) queues() error {
	status, err := r.store.Status(r.Context())
	if err != nil {
		return err
	}
	p := queuesPage{Partial: status.Partial}
	var shown []storage.QueueBacklog
	if r.Param("busy") != "" {
		shown = status.Queues[:min(len(status.Queues), pageSize)]
		p.Partial = p.Partial || len(shown) < len(status.Queues)
	} else {
		page, err := r.store.ListQueues(r.Context(), r.pageOptions())
		if err != nil {
			return err
		}
		busy := slicex.ByKey(status.Queues, func(q storage.QueueBacklog) string { return q.Queue.Name })
		for _, q := range page.Items {
			shown = append(shown, storage.QueueBacklog{Queue: q, Backlog: busy[q.Name].Backlog})
		}
		p.Next = page.Next
	}
	if p.Queues, err = r.rowsOf(shown); err != nil {
		return err
	}
	return show(r, "queues", "Queues", p)
}

type queuePage struct {
	queueRow
	Subscription storage.Subscription
	Source       storage.Source

	// Shown is the state whose deliveries are listed.
	Shown      storage.State
	Deliveries storage.Page[storage.Delivery]
	Attempts   storage.Page[storage.Attempt]

	// These are set when the page answers a form.
	Secret string
	Tested *storage.Attempt
}

func (r *request) queue() error {
	return r.showQueue(r.PathValue("name"), queuePage{})
}

func (r *request) showQueue(name string, p queuePage) (err error) {
	if p.Queue, err = r.store.GetQueue(r.Context(), name); err != nil {
		return err
	}
	if p.Counts, err = r.store.CountDeliveries(r.Context(), name); err != nil {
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
	p.Shown = cmp.Or(p.Shown, storage.Pending)
	filter := storage.DeliveryFilter{Queue: name, State: p.Shown}
	filter.PageOptions = storage.PageOptions{Limit: 20, Cursor: r.Param("cursor")}
	if p.Deliveries, err = r.store.ListDeliveries(r.Context(), filter); err != nil {
		return err
	}
	if p.Attempts, err = r.store.ListQueueAttempts(r.Context(), name, storage.PageOptions{Limit: 20}); err != nil {
		return err
	}
	if p.Queue.Kind == storage.SourceQueue {
		p.Source, err = r.store.GetSource(r.Context(), name)
	} else {
		p.Subscription, err = r.subscriptionOf(name)
	}
	if err != nil {
		return err
	}
	p.Label, p.State = cmp.Or(p.Subscription.Name, name), stateOf(p.Queue, p.Subscription)
	return show(r, "queue", p.Label, p)
}

func (r *request) pause(store *storage.Store) error {
	change, notice := store.ResumeQueue, "resumed"
	if r.PostFormValue("paused") == "true" {
		change, notice = store.PauseQueue, "paused"
	}
	if _, err := change(r.Context(), r.PathValue("name")); err != nil {
		return err
	}
	return r.back(notice, 0)
}
