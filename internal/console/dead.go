package console

import (
	"cmp"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/internal/web/manage"
	"github.com/waybillhq/waybill/pkg/storage"
)

type deadPage struct {
	// Queues are the first few of those that have dead letters. More is true if there are others.
	Queues []queueRow
	More   bool
	storage.Page[deadLetter]
	// MayChange is true if the key may change any of the letters.
	MayChange bool
}

type deadLetter struct {
	manage.DeliveryRow
	Label, Tenant string
}

func deadLetters(r *web.Request) error {
	var p deadPage
	only := r.Param("queue")
	page, err := manage.ListDeliveries(r, storage.DeliveryFilter{
		Queue: only, State: storage.Dead, SkipDeleted: true, PageOptions: r.PageOptions(),
	})
	if err != nil {
		return err
	}
	status, err := r.Store.Status(r.Context())
	if err != nil {
		return err
	}
	queues := slicex.Filter(status.Queues, func(q storage.QueueBacklog) bool {
		return q.Dead > 0 && (only == "" || only == q.Queue.Name)
	})
	if p.Queues, err = rowsOf(r, queues[:min(len(queues), summaryRows)]); err != nil {
		return err
	}
	p.More, p.Next = len(queues) > summaryRows, page.Next

	var owner storage.Subscription // A queue's letters come together.
	for i, d := range page.Items {
		if i == 0 || d.Queue != page.Items[i-1].Queue {
			if owner, err = subscriptionOf(r, d.Queue); err != nil {
				return err
			}
		}
		p.Items = append(p.Items, deadLetter{d, cmp.Or(owner.Name, d.Queue), owner.Tenant})
		p.MayChange = p.MayChange || r.MayChange(d.Queue)
	}
	return web.ShowList(r, "dead", "Dead letters", len(p.Items), p)
}
