package console

import (
	"cmp"
	"time"

	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/internal/web/manage"
	"github.com/waybillhq/waybill/pkg/storage"
)

type overviewPage struct {
	Status storage.Status
	Health storage.Health
	// Total counts the concerns on all pages.
	Total  int
	Alerts []alert
	Span   string
	Spans  []string
	Charts []chart
	Queues []queueRow
	// New is true if there is no queue yet.
	New bool
}

var spans = []string{"15m", "3h", "24h"}

func (c *console) overview(r *web.Request) (err error) {
	if len(r.Key.Queues) > 0 { // The charts and the totals are of more than it reaches.
		return concerns(r)
	}
	p := overviewPage{Span: cmp.Or(r.Param("span"), spans[0]), Spans: spans}
	span, _ := time.ParseDuration(p.Span) // The store refuses any but these spans.
	steps, err := r.Store.Activity(r.Context(), span)
	if err != nil {
		return err
	}
	if p.Status, err = r.Store.Status(r.Context()); err != nil {
		return err
	}
	worst := storage.HealthOptions{PageOptions: storage.PageOptions{Limit: summaryRows}}
	if p.Health, err = r.Store.Health(r.Context(), worst); err != nil {
		return err
	}
	first, err := r.Store.ListQueues(r.Context(), storage.PageOptions{Limit: 1})
	if err != nil {
		return err
	}
	if p.Queues, err = rowsOf(r, p.Status.Queues[:min(len(p.Status.Queues), summaryRows)]); err != nil {
		return err
	}
	p.New, p.Charts = len(first.Items) == 0, chartsOf(steps)
	for _, n := range p.Health.Counts {
		p.Total += n
	}
	if r.Operator() {
		if p.Alerts, err = c.alerts(r, p.Status); err != nil {
			return err
		}
	}
	if r.Param("live") != "" {
		r.W.Header().Set("Refresh", "10")
	}
	return web.Show(r, "overview", "Overview", p)
}

func concerns(r *web.Request) error {
	health, err := r.Store.Health(r.Context(), storage.HealthOptions{PageOptions: r.PageOptions()})
	if err != nil {
		return err
	}
	return web.Show(r, "concerns", "Needs attention", health)
}

// find takes any id that can be explained in the parameter id, and only a delivery's in the parameter delivery.
func find(r *web.Request) error {
	if r.Param("delivery") == "" {
		return manage.SearchEvents(r)
	}
	id, _ := storage.ParseDeliveryID(r.Param("delivery")) // No delivery has the id 0.
	delivery, err := r.Store.GetDelivery(r.Context(), id)
	if err != nil {
		return err
	}
	return r.Redirect(root + "events/" + delivery.EventID.String() + "#delivery-" + id.String())
}
