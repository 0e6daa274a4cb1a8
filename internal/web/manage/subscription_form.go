package manage

import (
	"cmp"
	"maps"
	"slices"

	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/internal/web/form"
	"github.com/waybillhq/waybill/pkg/storage"
)

// draft is a subscription as its form has it.
type draft struct {
	storage.SubscriptionOptions
	// present is the zero value for a new one.
	present storage.Subscription
	fields  form.Fields

	// picked are the types from the catalogue. EventTypes has only the others, until options joins them.
	picked []string
	// named has the credentials that have a field of their own, and Credentials the others.
	named                        map[string]*string
	dropHeaders, dropCredentials bool
}

func newSubscription(r *web.Request, store *storage.Store) (*web.Editor, error) {
	d := &draft{}
	d.Tenant, d.CreatedBy, d.Mode = cmp.Or(store.Tenant(), r.Param("tenant")), r.Key.ID, storage.Parallel
	d.Format, d.Signature.Scheme = storage.FormatRaw, storage.SchemeStandard
	editor, err := d.editor(r, store)
	if err != nil {
		return nil, err
	}
	editor.Title, editor.Submit, editor.Cancel = r.Site.Reword("Add a subscription"), "Add", r.Path("")
	editor.Save = func() (web.Outcome, error) {
		s, created, err := store.CreateSubscription(r.Context(), d.options())
		if err == nil && !created {
			return web.Outcome{}, form.Mistake("name", "there is already a subscription of that name")
		}
		outcome := saved(r, s, "It is added.")
		if outcome.Secret = s.Secret; s.Secret != "" {
			outcome.Text += " " + copyTheSecret
		}
		return outcome, err
	}
	return editor, nil
}

func editSubscription(r *web.Request, store *storage.Store) (*web.Editor, error) {
	s, err := store.GetSubscription(r.Context(), r.PathValue("name"))
	if err != nil {
		return nil, err
	}
	d := &draft{present: s, SubscriptionOptions: storage.SubscriptionOptions{
		Tenant: s.Tenant, AllTenants: s.AllTenants, EventTypes: s.EventTypes, Sources: s.Sources, Filter: s.Filter,
		Transform: s.Transform, Description: s.Description, Metadata: s.Metadata, Format: s.Format, Signature: s.Signature,
		QueueOptions: QueueOptionsOf(s.Queue),
	}}
	editor, err := d.editor(r, store)
	if err != nil {
		return nil, err
	}
	editor.Title, editor.Submit, editor.Cancel = "Edit "+cmp.Or(s.Name, s.ID), "Save", pageOf(r, s.ID)
	editor.Intro = "New event types and a new filter apply to new events. All else also applies to what is waiting."
	editor.Save = func() (web.Outcome, error) {
		changed, err := store.UpdateSubscription(r.Context(), s.ID, d.change())
		return saved(r, changed, "The changes are saved."), err
	}
	return editor, nil
}

func saved(r *web.Request, s storage.Subscription, text string) web.Outcome {
	outcome := web.Outcome{Target: pageOf(r, s.ID), Text: text}
	for _, warning := range s.Warnings {
		outcome.Text, outcome.Tone = outcome.Text+" "+web.Sentence(r.Site.Reword(warning)), "warn"
	}
	return outcome
}

func (d *draft) editor(r *web.Request, store *storage.Store) (*web.Editor, error) {
	types, err := d.typeFields(r)
	if err != nil {
		return nil, err
	}
	d.fields = slices.Concat(
		d.mainFields(r), types, d.contentFields(), d.headerFields(), d.credentialFields(), d.signatureFields(r),
		form.Folded("Retries and limits", QueueFields(&d.QueueOptions, d.present.ID == "")...),
	)
	editor := &web.Editor{Fields: d.fields, TryText: "Try on recent events"}
	editor.Try = func() error {
		o := d.options()
		preview, err := store.Preview(r.Context(), storage.PreviewOptions{
			Tenant: o.Tenant, AllTenants: o.AllTenants, EventTypes: o.EventTypes, Sources: o.Sources,
			Filter: o.Filter, Transform: o.Transform, Format: o.Format, Limit: 10,
		})
		if err == nil {
			editor.Preview = &preview
		}
		return err
	}
	return editor, nil
}

// options returns what the form says.
func (d *draft) options() storage.SubscriptionOptions {
	o := d.SubscriptionOptions
	o.EventTypes = slices.Concat(d.picked, d.EventTypes)
	if d.fields.Changed("signature.scheme") { // What was shown for the old scheme does not carry over.
		o.Signature = d.changedSignature()
	}
	o.Credentials = map[string]string{}
	maps.Copy(o.Credentials, d.Credentials)
	for name, value := range d.named {
		if *value != "" {
			o.Credentials[name] = *value
		}
	}
	return o
}

func (d *draft) changedSignature() storage.Signature {
	s, f := d.Signature, d.fields
	return storage.Signature{
		Scheme: s.Scheme, KeyType: form.OrZero(f, s.KeyType, "signature.key_type"),
		Header: form.OrZero(f, s.Header, "signature.header"), Prefix: form.OrZero(f, s.Prefix, "signature.prefix"),
		IDHeader:   form.OrZero(f, s.IDHeader, "signature.id_header"),
		TypeHeader: form.OrZero(f, s.TypeHeader, "signature.type_header"),
	}
}

// change returns what the form has changed.
func (d *draft) change() storage.SubscriptionChange {
	o, f := d.options(), d.fields
	change := storage.SubscriptionChange{
		EventTypes:        form.IfChanged(f, &o.EventTypes, "event_types", "picked"),
		Format:            form.IfChanged(f, &o.Format, "format"),
		Signature:         form.IfChanged(f, &o.Signature, signatureNames...),
		Sources:           form.IfChanged(f, &o.Sources, "sources"),
		Filter:            form.IfChanged(f, &o.Filter, "filter"),
		Transform:         form.IfChanged(f, &o.Transform, "transform.body", "transform.headers"),
		Description:       form.IfChanged(f, &o.Description, "description"),
		Metadata:          form.IfChanged(f, &o.Metadata, "metadata"),
		URL:               form.IfChanged(f, &o.URL, "url"),
		SupersedeTypes:    form.IfChanged(f, &o.SupersedeTypes, "supersede_types"),
		RetrySchedule:     form.IfChanged(f, &o.RetrySchedule, "retry_schedule"),
		Timeout:           form.IfChanged(f, &o.Timeout, "timeout"),
		MaxInFlight:       form.IfChanged(f, &o.MaxInFlight, "max_in_flight"),
		RateLimit:         form.IfChanged(f, &o.RateLimit, "rate_limit"),
		MaxAge:            form.IfChanged(f, &o.MaxAge, "max_age"),
		MaxLoggedAttempts: form.IfChanged(f, &o.MaxLoggedAttempts, "max_logged_attempts"),
	}
	if d.dropHeaders || len(o.Headers) > 0 {
		change.Headers = &o.Headers
	}
	if d.dropCredentials || len(o.Credentials) > 0 {
		change.Credentials = &o.Credentials
	}
	return change
}
