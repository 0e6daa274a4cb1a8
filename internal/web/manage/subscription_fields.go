package manage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/internal/web/form"
	"github.com/waybillhq/waybill/pkg/storage"
)

func (d *draft) mainFields(r *web.Request) (fields form.Fields) {
	isNew := d.present.ID == ""
	if isNew {
		fields = append(fields, form.Bind(&d.Name, form.Text, form.Field{Name: "name", Label: "Name", Required: true}))
	}
	address := form.Field{Name: "url", Label: "URL", Hint: "Where events are sent, such as https://example.com/webhooks."}
	if address.Required = !r.Operator() && (isNew || d.URL != ""); r.Operator() {
		address.Hint += " Without one, workers claim them."
	}
	fields = append(fields, form.Bind(&d.URL, form.Text, address),
		form.Bind(&d.Description, form.Text, form.Field{Name: "description", Label: "Description"}))
	if isNew && r.Operator() {
		fields = append(fields,
			form.Bind(&d.Tenant, form.Text, form.Field{
				Name: "tenant", Label: "Tenant", Hint: "With none, it takes the events that have none.",
			}),
			form.Bind(&d.AllTenants, form.Bool, form.Field{
				Name: "all_tenants", Label: "Take every tenant's events", Kind: form.Checkbox,
			}))
	}
	if r.Operator() && d.present.Tenant == "" && !d.present.AllTenants {
		fields = append(fields, form.Bind(&d.Sources, form.Words, form.Field{
			Name: "sources", Label: "Sources", Hint: "To take their webhooks in place of emitted events.",
		}))
	}
	return fields
}

// maxPickable bounds the checkboxes of one form. The other types can be typed.
const maxPickable = 300

// TypeOptions returns the types of the catalogue that the key may know of. The first page of them has descriptions.
func TypeOptions(r *web.Request) ([]form.Option, error) {
	catalogue, err := r.Store.Catalogue(r.Context())
	if err != nil || len(catalogue.Types) == 0 {
		return nil, err
	}
	first, err := r.Store.ListEventTypes(r.Context(), storage.PageOptions{Limit: web.PageSize})
	described := slicex.ByKey(first.Items, func(t storage.EventType) string { return t.Name })
	return slicex.Map(catalogue.Types[:min(len(catalogue.Types), maxPickable)], func(t storage.EventType) form.Option {
		option := form.Option{Value: t.Name, Label: t.Name, Note: terminal.Cut(described[t.Name].Description, 100)}
		if t.Internal {
			option.Label += " (internal)"
		}
		if t.Deprecated {
			option.Label += " (deprecated)"
		}
		return option
	}), err
}

func (d *draft) typeFields(r *web.Request) (fields form.Fields, _ error) {
	options, err := TypeOptions(r)
	if err != nil {
		return nil, err
	}
	typed := form.Field{
		Name: "event_types", Label: "Event types", Hint: "Types, or prefixes such as invoice.*. With none, it takes every type.",
	}
	if len(options) > 0 {
		for _, option := range options {
			if slices.Contains(d.EventTypes, option.Value) {
				d.picked = append(d.picked, option.Value)
			}
		}
		d.EventTypes = slicex.Filter(d.EventTypes, func(name string) bool { return !slices.Contains(d.picked, name) })
		if slices.Equal(d.EventTypes, []string{"*"}) && len(d.picked) == 0 { // Or it would outweigh whatever is ticked.
			d.EventTypes = nil
		}
		fields = append(fields, form.Bind(&d.picked, form.Lines, form.Field{
			Name: "picked", Label: "Event types", Hint: "With none, it takes every type.", Kind: form.Choices, Options: options,
		}))
		typed.Label, typed.Hint = "More types", "Prefixes such as invoice.* also take the types that are added later."
	}
	return append(fields, form.Bind(&d.EventTypes, form.Words, typed)), nil
}

func (d *draft) contentFields() form.Fields {
	formats := form.OptionsOf(
		storage.FormatRaw, storage.FormatEnvelope, storage.FormatCloudEventStructured, storage.FormatCloudEventBinary)
	return form.Folded("Filter and body",
		form.Bind(&d.Filter, form.Text, form.Field{
			Name: "filter", Label: "Filter", Kind: form.Area, Hint: "A condition in CEL, such as event.payload.amount > 1000.",
		}),
		form.Bind(&d.Format, form.Word[storage.Format](), form.Field{
			Name: "format", Label: "Format", Kind: form.Select, Options: formats,
			Hint: "raw sends the payload as it is, and envelope wraps it with its type and time.",
		}),
		form.Bind(&d.Transform.Body, form.Text, form.Field{
			Name: "transform.body", Label: "Body to send instead", Kind: form.Area,
			Hint: `A value in CEL, such as {"text": "Paid " + event.payload.id}.`,
		}),
		form.Bind(&d.Transform.Headers, form.Pairs, form.Field{
			Name: "transform.headers", Label: "Headers from the event", Kind: form.Area,
			Hint: "One on each line, with a value in CEL, such as X-Order: event.subject.",
		}),
		form.Bind(&d.Metadata, form.Pairs, form.Field{
			Name: "metadata", Label: "Notes", Kind: form.Area, Hint: "One name: value on each line. They are only stored.",
		}))
}

// dropField is for values that are never shown again, so that an empty field cannot mean that there are to be none.
func dropField(target *bool, name string, stored []string) form.Fields {
	if len(stored) == 0 {
		return nil
	}
	return form.Fields{form.Bind(target, form.Bool, form.Field{
		Name: "drop_" + name, Label: "Remove the stored " + name, Kind: form.Checkbox,
		Hint: "They are " + strings.Join(stored, ", ") + ". Anything that you enter here replaces all of them.",
	})}
}

func (d *draft) headerFields() form.Fields {
	fields := append(dropField(&d.dropHeaders, "headers", d.present.HeaderNames), form.Bind(&d.Headers, form.Pairs, form.Field{
		Name: "headers", Label: "Headers", Kind: form.Area,
		Hint: "One on each line, such as Authorization: Bearer TOKEN. They are stored encrypted, and not shown again.",
	}))
	return form.Folded("Headers and tokens", fields...)
}

func (d *draft) credentialFields() form.Fields {
	fields := dropField(&d.dropCredentials, "credentials", d.present.CredentialNames)
	d.named = map[string]*string{}
	for _, field := range []form.Field{
		{Name: "oauth2_token_url", Label: "OAuth2 token URL"},
		{Name: "oauth2_client_id", Label: "OAuth2 client ID"},
		{Name: "oauth2_client_secret", Label: "OAuth2 client secret", Kind: form.Password},
		{Name: "oauth2_scopes", Label: "OAuth2 scopes"},
		{Name: "oauth2_audience", Label: "OAuth2 audience"},
		{Name: "tls_ca", Label: "Certificates to trust, in PEM", Kind: form.Area},
		{Name: "tls_cert", Label: "Client certificate, in PEM", Kind: form.Area},
		{Name: "tls_key", Label: "Its private key, in PEM", Kind: form.Area},
	} {
		d.named[field.Name] = new(string)
		fields = append(fields, form.Bind(d.named[field.Name], form.Text, field))
	}
	fields = append(fields, form.Bind(&d.Credentials, form.Pairs, form.Field{
		Name: "credentials", Label: "Other credentials", Kind: form.Area,
		Hint: "For a message broker: one name: value on each line.",
	}))
	return form.Folded("OAuth2, TLS and other credentials", fields...)
}

var signatureNames = []string{
	"signature.scheme", "signature.key_type", "signature.header", "signature.prefix",
	"signature.id_header", "signature.type_header",
}

// prefixCodec tells no prefix at all from the default one.
var prefixCodec = form.Codec[*string]{
	Format: func(prefix *string) string {
		if prefix == nil {
			return ""
		}
		return cmp.Or(*prefix, "none")
	},
	Parse: func(text string) (*string, error) {
		switch text {
		case "":
			return nil, nil
		case "none":
			return new(""), nil
		}
		return &text, nil
	},
}

func (d *draft) signatureFields(r *web.Request) form.Fields {
	const onlyHex = "Only for " + string(storage.SchemeHex) + "."
	s := &d.Signature
	fields := form.Fields{
		form.Bind(&s.Scheme, form.Word[storage.Scheme](), form.Field{
			Name: "signature.scheme", Label: "Scheme", Kind: form.Select,
			Options: form.OptionsOf(storage.SchemeStandard, storage.SchemeSvix, storage.SchemeHex),
		}),
		form.Bind(&s.KeyType, form.Word[storage.KeyType](), form.Field{
			Name: "signature.key_type", Label: "Type of new secrets", Kind: form.Select,
			Options: append([]form.Option{{Label: "default"}}, form.OptionsOf(storage.KeyHMAC, storage.KeyEd25519)...),
		}),
		form.Bind(&s.Header, form.Text, form.Field{Name: "signature.header", Label: "Header of the signature", Hint: onlyHex}),
		form.Bind(&s.Prefix, prefixCodec, form.Field{
			Name: "signature.prefix", Label: "Prefix of the signature", Exact: true,
			Hint: onlyHex + " The default is sha256=. For no prefix, write none.",
		}),
		form.Bind(&s.IDHeader, form.Text, form.Field{
			Name: "signature.id_header", Label: "Header of the event's ID", Hint: onlyHex,
		}),
		form.Bind(&s.TypeHeader, form.Text, form.Field{
			Name: "signature.type_header", Label: "Header of its type", Hint: onlyHex,
		}),
	}
	if d.present.ID == "" {
		fields = append(fields, secretFields(r, &d.Secret, &d.SecretRef)...)
	}
	return form.Folded("Signature", fields...)
}

func secretFields(r *web.Request, secret, ref *string) form.Fields {
	fields := form.Fields{form.Bind(secret, form.Text, form.Field{
		Name: "secret", Label: "Your own secret", Kind: form.Password, Hint: "Leave it empty to get a random one.",
	})}
	if r.Operator() && r.Has(storage.ScopeAdmin) {
		fields = append(fields, form.Bind(ref, form.Text, form.Field{
			Name: "secret_ref", Label: "Or where the sender finds it", Hint: "env:NAME or file:/path.",
		}))
	}
	return fields
}

// QueueOptionsOf returns the options that would leave a queue as it is.
func QueueOptionsOf(q storage.Queue) storage.QueueOptions {
	return storage.QueueOptions{
		URL: q.URL, Mode: q.Mode, SupersedeTypes: q.SupersedeTypes, RetrySchedule: q.RetrySchedule, Timeout: q.Timeout,
		MaxInFlight: q.MaxInFlight, RateLimit: q.RateLimit, MaxAge: q.MaxAge, MaxLoggedAttempts: q.MaxLoggedAttempts,
		FairTenants: q.FairTenants,
	}
}

// QueueFields are those of any queue's options but its URL.
func QueueFields(o *storage.QueueOptions, isNew bool) (fields form.Fields) {
	if isNew {
		fields = append(fields, form.Bind(&o.Mode, form.Word[storage.Mode](), form.Field{
			Name: "mode", Label: "Order", Kind: form.Select,
			Options: form.OptionsOf(storage.Parallel, storage.Ordered, storage.Latest),
			Hint:    "ordered takes a subject's events one at a time, and latest also skips outdated ones. It is final.",
		}))
	}
	if isNew || o.Mode == storage.Latest {
		fields = append(fields, form.Bind(&o.SupersedeTypes, form.Words, form.Field{
			Name: "supersede_types", Label: "Types that latest may skip", Hint: "With none, it may skip any.",
		}))
	}
	return append(fields,
		form.Bind(&o.RetrySchedule, form.Waits, form.Field{
			Name: "retry_schedule", Label: "Waits between attempts", Hint: "Such as 5s, 5m, 2h. For no retries, write none.",
		}),
		form.Bind(&o.Timeout, form.Duration, form.Field{
			Name: "timeout", Label: "Timeout of a request", Hint: "The default is 15s.",
		}),
		form.Bind(&o.RateLimit, form.Number, form.Field{Name: "rate_limit", Label: "Most attempts in a second"}),
		form.Bind(&o.MaxInFlight, form.Count, form.Field{Name: "max_in_flight", Label: "Most attempts at once"}),
		form.Bind(&o.MaxAge, form.Duration, form.Field{Name: "max_age", Label: "Give up after", Hint: "An age, such as 3d."}),
		form.Bind(&o.MaxLoggedAttempts, form.Count, form.Field{
			Name: "max_logged_attempts", Label: "Most attempts to keep on record",
		}))
}
