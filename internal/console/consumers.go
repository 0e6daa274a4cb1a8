package console

import (
	"fmt"
	"strconv"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/internal/web/form"
	"github.com/waybillhq/waybill/internal/web/manage"
	"github.com/waybillhq/waybill/pkg/storage"
)

func addConsumerRoutes(site *web.Site) {
	site.Page("consumers", consumers)
	site.Editor("consumers/new", storage.ScopeWork, newConsumer)
	site.Editor("consumers/{name}/edit", storage.ScopeWork, editConsumer)
	site.Editor("consumers/{name}/seek", storage.ScopeAdmin, seek)
	site.Action("consumers/{name}/delete", storage.ScopeAdmin, func(r *web.Request, store *storage.Store) (web.Outcome, error) {
		outcome := web.Outcome{Target: root + "consumers", Text: "The consumer is deleted."}
		return outcome, store.DeleteConsumer(r.Context(), r.PathValue("name"))
	})
}

type consumerRow struct {
	storage.Consumer
	State string
}

func consumers(r *web.Request) error {
	page, err := r.Store.ListConsumers(r.Context(), r.PageOptions())
	if err != nil {
		return err
	}
	concerns, err := manage.ConcernsOf(r, slicex.Map(page.Items, func(c storage.Consumer) string { return c.Name }))
	if err != nil {
		return err
	}
	rows := slicex.Map(page.Items, func(c storage.Consumer) consumerRow {
		return consumerRow{c, manage.StateOf(storage.Queue{Paused: c.Paused}, storage.Subscription{}, concerns[c.Name])}
	})
	return web.Show(r, "consumers", "Consumers", storage.Page[consumerRow]{Items: rows, Next: page.Next})
}

func consumerFields(o *storage.ConsumerOptions) form.Fields {
	return form.Fields{
		form.Bind(&o.EventTypes, form.Words, form.Field{
			Name: "event_types", Label: "Event types", Hint: "With none, it takes all.",
		}),
		form.Bind(&o.Filter, form.Text, form.Field{
			Name: "filter", Label: "Filter", Kind: form.Area, Hint: "A condition in CEL.",
		}),
		form.Bind(&o.MaxAttempts, form.Count, form.Field{Name: "max_attempts", Label: "Attempts before a dead letter"}),
		form.Bind(&o.MaxBackoff, form.Duration, form.Field{Name: "max_backoff", Label: "Longest wait after a failure"}),
	}
}

func newConsumer(r *web.Request, store *storage.Store) (*web.Editor, error) {
	var name string
	var options storage.ConsumerOptions
	fromStart := form.Field{Name: "from_start", Label: "Begin with the oldest event that is retained", Kind: form.Checkbox}
	fields := form.Fields{nameField(&name, ""), form.Bind(&options.FromStart, form.Bool, fromStart)}
	return &web.Editor{
		Title: "Add a consumer", Submit: "Add", Cancel: root + "consumers",
		Fields: append(fields, consumerFields(&options)...),
		Save: func() (web.Outcome, error) {
			_, err := store.GetConsumer(r.Context(), name)
			if err = refuseTaken(err); err == nil {
				_, err = store.PutConsumer(r.Context(), name, options)
			}
			return web.Outcome{Target: queuePath(name), Text: "The consumer is added."}, err
		},
	}, nil
}

func editConsumer(r *web.Request, store *storage.Store) (*web.Editor, error) {
	c, err := store.GetConsumer(r.Context(), r.PathValue("name"))
	options := storage.ConsumerOptions{
		EventTypes: c.EventTypes, Filter: c.Filter, MaxAttempts: c.MaxAttempts, MaxBackoff: c.MaxBackoff,
	}
	return &web.Editor{
		Title: "Edit " + c.Name, Submit: "Save", Cancel: queuePath(c.Name), Fields: consumerFields(&options),
		Intro: "A program that registers this consumer puts its own options back when it next starts.",
		Save: func() (web.Outcome, error) {
			_, err := store.PutConsumer(r.Context(), c.Name, options)
			return web.Outcome{Target: queuePath(c.Name), Text: "The changes are saved."}, err
		},
	}, err
}

func seek(r *web.Request, store *storage.Store) (*web.Editor, error) {
	c, err := store.GetConsumer(r.Context(), r.PathValue("name"))
	var position string
	var at time.Time
	return &web.Editor{
		Title: "Move " + c.Name, Submit: "Move", Cancel: queuePath(c.Name),
		Intro: fmt.Sprintf("It is at position %d. To skip an event, move it to that event's position.", c.Position),
		Fields: form.Fields{
			form.Bind(&position, form.Text, form.Field{Name: "position", Label: "Go on after position"}),
			form.Bind(&at, form.Since, form.Field{
				Name: "time", Label: "Or go on from a time", Hint: "Such as 2h or 2026-01-31 12:00.",
			}),
		},
		Save: func() (outcome web.Outcome, err error) {
			n, notNumber := strconv.ParseInt(position, 10, 64)
			switch {
			case position == "" && !at.IsZero():
				c, err = store.SeekTime(r.Context(), c.Name, at)
			case notNumber != nil || !at.IsZero():
				return outcome, form.Mistake("position", "give either a whole number or a time")
			default:
				c, err = store.Seek(r.Context(), c.Name, n)
			}
			return web.Outcome{Target: queuePath(c.Name), Text: fmt.Sprintf("It is now at position %d.", c.Position)}, err
		},
	}, err
}
