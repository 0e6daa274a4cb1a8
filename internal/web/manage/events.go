package manage

import (
	"errors"
	"slices"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/origin"
	"github.com/waybillhq/waybill/internal/telemetry/tracing"
	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/internal/web/form"
	"github.com/waybillhq/waybill/pkg/storage"
)

// Search is a page of events under the form that has chosen them.
type Search struct {
	storage.Page[storage.EventSummary]
	Fields form.Fields
	// Failed is true if the form has a mistake. Error is one that belongs to no field.
	Failed bool
	Error  string
}

// SearchEvents shows the page "events". With an id, it leads to that event instead.
func SearchEvents(r *web.Request) error {
	var search storage.EventSearch
	var id string
	p := Search{Fields: form.Fields{
		form.Bind(&search.Type, form.Text, form.Field{Name: "type", Label: "Type", Hint: "invoice.*"}),
		form.Bind(&id, form.Text, form.Field{Name: "id", Label: "ID or key"}),
		form.Bind(&search.Subject, form.Text, form.Field{Name: "subject", Label: "Subject"}),
	}}
	if r.Site.Via == origin.Console {
		p.Fields = append(p.Fields, form.Bind(&search.Source, form.Text, form.Field{Name: "source", Label: "Source"}))
	}
	if search.Tenant = r.Param("tenant"); r.Operator() {
		p.Fields = append(p.Fields, form.Bind(&search.Tenant, form.Text, form.Field{Name: "tenant", Label: "Tenant"}))
	}
	p.Fields = append(p.Fields,
		form.Bind(&search.Since, form.Since, form.Field{Name: "since", Label: "Since", Hint: "2h"}),
		form.Bind(&search.Until, form.Until, form.Field{Name: "until", Label: "Until", Hint: "2026-01-31 12:00"}))

	err := p.Fields.Read(r.URL.Query())
	if id != "" {
		if err = check.InField("id", FindEvent(r)); err == nil {
			return nil
		}
	} else if err == nil {
		search.PageOptions = r.PageOptions()
		p.Page, err = r.Store.SearchEvents(r.Context(), search)
	}
	if err == nil {
		return web.Show(r, "events", "Events", p)
	}
	status, message := r.Describe(err)
	if p.Failed = true; !p.Fields.Mark(check.FieldOf(err), web.Sentence(message)) {
		p.Error = web.Sentence(message)
	}
	return web.Render(r, status, "events", "Events", p)
}

// FindEvent leads to the event that the parameter id belongs to, or lists the events if there are several.
func FindEvent(r *web.Request) error {
	found, err := r.Store.Explain(r.Context(), r.Param("id"), r.Param("tenant"))
	if err != nil {
		return err
	}
	if len(found) == 1 {
		return r.Redirect(r.Path("events/" + found[0].Event.ID.String()))
	}
	return web.Show(r, "found", "Events with that ID", found)
}

// EventPage is an event, with what became of it.
type EventPage struct {
	storage.Explanation
	// Unmatched are the subscriptions that did not take it. Fates has only the others.
	Unmatched []storage.Fate
	Payload   web.Excerpt
	TraceID   string
	// Job is zero for an outbox event.
	Job storage.JobStatus
}

// ShowEvent shows the page "event".
func ShowEvent(r *web.Request) error {
	id := r.PathValue("id")
	found, err := r.Store.Explain(r.Context(), id, "")
	if err != nil {
		return err
	}
	at := slices.IndexFunc(found, func(x storage.Explanation) bool { return x.Event.ID.String() == id })
	if at < 0 {
		return web.ErrNoPage
	}
	p, event := EventPage{Explanation: found[at]}, found[at].Event
	p.Payload, p.TraceID = web.ExcerptOf(event.Payload), tracing.Of(event.Metadata).TraceID()
	if text, isJSON := event.JSON(); isJSON && len(text) != len(event.Payload) {
		p.Payload = web.Excerpt{Text: web.ExcerptOf(text).Text, Note: "decoded from its form"}
	}
	if event.Position == 0 {
		if p.Job, err = r.Store.GetJob(r.Context(), event.ID); err != nil && !errors.Is(err, storage.ErrNotFound) {
			return err
		}
	}
	isUnmatched := func(f storage.Fate) bool { return f.Reason == storage.ReasonNotMatched }
	if first := slices.IndexFunc(p.Fates, isUnmatched); first >= 0 { // These come last.
		p.Fates, p.Unmatched = p.Fates[:first], p.Fates[first:]
	}
	return web.Show(r, "event", event.Type, p)
}

// download never lets a browser show a payload, since the sender chose the bytes and their type.
func download(r *web.Request) error {
	id, err := storage.ParseEventID(r.PathValue("id"))
	if err != nil {
		return web.ErrNoPage
	}
	event, err := r.Store.GetEvent(r.Context(), id)
	switch {
	case err != nil:
		return err
	case event.ContentHidden:
		return check.Errorf(storage.ErrForbidden, "this key may not see payloads")
	case !event.ErasedAt.IsZero():
		return check.Errorf(storage.ErrNotFound, "the event has been erased")
	}
	r.W.Header().Set("Content-Type", "application/octet-stream")
	r.W.Header().Set("Content-Disposition", `attachment; filename="`+id.String()+`"`)
	_, _ = r.W.Write(event.Payload) // It fails only if the browser has gone.
	return nil
}

// DeliveryRow is a delivery in a list.
type DeliveryRow struct {
	storage.Delivery
	// Error is that of its last attempt, if it is dead or waits for a retry.
	Error string
}

// ListDeliveries returns a page of them, with their last errors.
func ListDeliveries(r *web.Request, filter storage.DeliveryFilter) (rows storage.Page[DeliveryRow], _ error) {
	page, err := r.Store.ListDeliveries(r.Context(), filter)
	if err != nil {
		return rows, err
	}
	rows.Next = page.Next
	for _, d := range page.Items {
		row := DeliveryRow{Delivery: d}
		if d.State == storage.Dead || d.State == storage.Scheduled && d.Attempts > 0 {
			attempts, err := r.Store.ListAttempts(r.Context(), d.ID)
			if err != nil && !errors.Is(err, storage.ErrNotFound) { // The reaper may have removed it meanwhile.
				return rows, err
			}
			if len(attempts) > 0 {
				row.Error = attempts[len(attempts)-1].Error
			}
		}
		rows.Items = append(rows.Items, row)
	}
	return rows, nil
}
