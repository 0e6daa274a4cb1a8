package storage

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/routing"
	"github.com/waybillhq/waybill/internal/secret/signing"
	"github.com/waybillhq/waybill/internal/sender/endpoint"
)

// SubscriptionOptions describe a new subscription and its queue.
type SubscriptionOptions struct {
	// Tenant is whose events it takes. With none, it takes the events that have none.
	Tenant string

	// AllTenants makes it take everybody's. It cannot have a Tenant too.
	AllTenants bool

	// Name is optional, and unique within the tenant.
	Name string

	// EventTypes are types, prefixes such as "invoice.*", or "*". None is the same as "*", which leaves out the events
	// of tracked tables and Waybill's own.
	EventTypes []string

	// Sources make it take the webhooks and jobs of up to 20 sources, in place of outbox events. It then has no tenant.
	Sources []string

	// Filter is CEL over the variable event, such as `event.payload.amount > 1000`, of up to 4 KiB. Of the events of its
	// types, it takes only those for which that is true. A field that is missing is no match.
	Filter string

	// Transform changes what is sent.
	Transform Transform

	// Description, of up to 1 KiB, and Metadata, of up to 4 KiB, are notes that Waybill only stores.
	Description string
	Metadata    map[string]string

	// Credentials are for a broker, for OAuth2 or for TLS, by names such as "password". They are stored encrypted.
	Credentials map[string]string

	// Headers go with every request. They are stored encrypted.
	Headers map[string]string

	// Format is FormatRaw by default.
	Format    Format
	Signature Signature

	// Secret signs the requests, and is stored encrypted. If it and SecretRef are empty, one is generated.
	Secret string

	// SecretRef says where the sender finds the secret, which is then never stored: "env:NAME", "file:/path", or a
	// scheme in SenderOptions.SecretResolvers. Do not let a customer set it.
	SecretRef string

	// CreatedBy is a note of who asked for it.
	CreatedBy string

	// Disabled makes it take no events until it is enabled.
	Disabled bool

	QueueOptions
}

// Format is what a subscription's requests look like.
type Format string

// The formats.
const (
	FormatRaw                  Format = "raw"                    // The body is the payload, byte for byte.
	FormatEnvelope             Format = "envelope"               // The body is {"type", "timestamp", "data"}.
	FormatCloudEventStructured Format = "cloudevents-structured" // The body is a CloudEvent in JSON.
	FormatCloudEventBinary     Format = "cloudevents-binary"     // The body is the payload, and ce- headers have the rest.
)

// Scheme is how a subscription's requests are signed.
type Scheme string

// The schemes.
const (
	// SchemeStandard is that of Standard Webhooks.
	SchemeStandard Scheme = "standard-webhooks"

	// SchemeSvix is the same, and also has the headers under Svix's names.
	SchemeSvix Scheme = "svix"

	// SchemeHex is the HMAC-SHA256 of the body in hex, as GitHub signs. The key is the secret's text as it is.
	SchemeHex Scheme = "hmac-sha256-hex"
)

// KeyType is a kind of secret for SchemeStandard and SchemeSvix.
type KeyType string

// The types of key.
const (
	KeyHMAC    KeyType = "hmac"    // whsec_..., which the receiver has too.
	KeyEd25519 KeyType = "ed25519" // whsk_..., of which the receiver needs only [Subscription.PublicKey].
)

// Signature says how requests are signed. The zero value is SchemeStandard. The fields from Header on are for SchemeHex.
type Signature struct {
	Scheme Scheme `json:"scheme,omitempty"`

	// KeyType is that of the secrets that are generated. The default is that of the present secret, and at first KeyHMAC.
	KeyType KeyType `json:"key_type,omitempty"`

	// Header holds the signature. The default is X-Hub-Signature-256.
	Header string `json:"header,omitempty"`

	// Prefix stands before the digits. Nil means "sha256=".
	Prefix *string `json:"prefix,omitempty"`

	// IDHeader and TypeHeader, if they are set, are more headers for the event's id and type.
	IDHeader   string `json:"id_header,omitempty"`
	TypeHeader string `json:"type_header,omitempty"`
}

const (
	maxSubscriptionName = 128
	maxDescription      = units.KiB
	maxNotes            = 4 * units.KiB
)

// Validate returns what CreateSubscription would find wrong with the options by themselves.
func (o SubscriptionOptions) Validate() error {
	return o.tidied().validate()
}

func (o SubscriptionOptions) validate() error {
	if o.AllTenants && o.Tenant != "" {
		return errorf(ErrInvalid, "a subscription is to one tenant or to all tenants, not both")
	}
	return cmp.Or(
		check.InField("tenant", check.Text("tenant", o.Tenant, check.MaxLabel)),
		check.InField("name", check.Text("name", o.Name, maxSubscriptionName)),
		check.Text("creator", o.CreatedBy, check.MaxLabel),
		o.checkSettings(),
		check.InField("credentials", endpoint.CheckAddress(o.URL, o.Credentials, true)),
		checkSecretChoice(o.Secret, o.SecretRef), o.Signature.checkSecret(o.Secret),
	)
}

// checkSettings checks what can be changed later.
func (o SubscriptionOptions) checkSettings() error {
	if len(o.Sources) > 0 && (o.Tenant != "" || o.AllTenants) {
		return errorf(ErrInvalid, "a source's events have no tenant, so a subscription with sources has no tenant or all_tenants")
	}
	return cmp.Or(
		check.InField("event_types", routing.Patterns(o.EventTypes).Check()), check.InField("sources", checkSources(o.Sources)),
		checkFilter(o.Filter), o.Transform.check(), check.InField("headers", o.checkRequest()),
		o.notes().check(), o.checkLimits(),
	)
}

// checkRequest takes the headers that are set and those that the transformation gives together, since no two may clash.
func (o SubscriptionOptions) checkRequest() error {
	headers := map[string]string{}
	maps.Copy(headers, o.Headers)
	for name := range o.Transform.Headers {
		if _, taken := headers[name]; taken {
			return errorf(ErrInvalid, "the header %s would be set twice", name)
		}
		headers[name] = ""
	}
	return cmp.Or(o.request().check(headers), endpoint.CheckAuthorization(headers, o.Credentials))
}

// notes are the part of a subscription's options column that is only shown.
type notes struct {
	Description string            `json:"description,omitempty"`
	Metadata    map[string]string `json:"metadata,omitempty"`
}

func (o SubscriptionOptions) notes() notes {
	return notes{o.Description, o.Metadata}
}

func (n notes) check() error {
	var all strings.Builder
	for name, value := range n.Metadata {
		all.WriteString(name + "=" + value)
	}
	return cmp.Or(check.InField("description", check.Text("description", n.Description, maxDescription)),
		check.InField("metadata", check.Text("metadata", all.String(), maxNotes)))
}

// keySettings are the part that is about the present secret.
type keySettings struct {
	PublicKey string `json:"public_key,omitempty"`
}

// storedOptions is the whole column. Each part is written by itself, which keeps the others.
type storedOptions struct {
	requestSettings
	addressSettings
	keySettings
	filterHistory
	gapHistory
	notes
}

// requestSettings are the part that says how its requests are made.
type requestSettings struct {
	Format    Format    `json:"format,omitempty"`
	Signature Signature `json:"signature,omitzero"`
	Transform Transform `json:"transform,omitzero"`

	// HeaderNames can be shown without a key, unlike the values.
	HeaderNames []string `json:"header_names,omitempty"`
}

func (o SubscriptionOptions) request() requestSettings {
	return requestSettings{
		Format: o.Format, Signature: o.Signature, Transform: o.Transform, HeaderNames: slices.Sorted(maps.Keys(o.Headers)),
	}
}

func (r requestSettings) withDefaults() requestSettings {
	r.Format, r.Signature.Scheme = cmp.Or(r.Format, FormatRaw), cmp.Or(r.Signature.Scheme, SchemeStandard)
	if s := &r.Signature; s.Scheme == SchemeHex {
		s.Header, s.Prefix = cmp.Or(s.Header, "X-Hub-Signature-256"), cmp.Or(s.Prefix, new("sha256="))
	}
	return r
}

func (r requestSettings) check(headers map[string]string) error {
	r = r.withDefaults()
	s := r.Signature
	switch {
	case !slices.Contains([]Format{FormatRaw, FormatEnvelope, FormatCloudEventStructured, FormatCloudEventBinary}, r.Format):
		return check.InField("format", errorf(ErrInvalid, "the format %.40q is not %s, %s, %s or %s",
			r.Format, FormatRaw, FormatEnvelope, FormatCloudEventStructured, FormatCloudEventBinary))
	case !slices.Contains([]Scheme{SchemeStandard, SchemeSvix, SchemeHex}, s.Scheme):
		return check.InField("signature.scheme", errorf(ErrInvalid, "the signature scheme %.40q is not %s, %s or %s",
			s.Scheme, SchemeStandard, SchemeSvix, SchemeHex))
	case !slices.Contains([]KeyType{"", KeyHMAC, KeyEd25519}, s.KeyType):
		return check.InField("signature.key_type",
			errorf(ErrInvalid, "the key type %.40q is not %s or %s", s.KeyType, KeyHMAC, KeyEd25519))
	case s == Signature{Scheme: SchemeStandard, KeyType: s.KeyType}:
		return endpoint.CheckHeaders(headers)
	case s == Signature{Scheme: SchemeSvix, KeyType: s.KeyType}:
		return endpoint.CheckHeaders(headers, slices.Collect(maps.Values(signing.SvixHeaders))...)
	case s.Scheme != SchemeHex:
		return check.InField(s.firstHexField(),
			errorf(ErrInvalid, "a signature's headers and prefix can be chosen only with the scheme %s", SchemeHex))
	case s.KeyType == KeyEd25519:
		return check.InField("signature.key_type",
			errorf(ErrInvalid, "the scheme %s cannot sign with an Ed25519 key", SchemeHex))
	}
	signature := endpoint.HexSignature{Header: s.Header, Prefix: *s.Prefix, IDHeader: s.IDHeader, TypeHeader: s.TypeHeader}
	return signature.Check(headers)
}

// firstHexField names the first of the fields that are only for SchemeHex and are set.
func (s Signature) firstHexField() string {
	switch {
	case s.Header != "":
		return "signature.header"
	case s.Prefix != nil:
		return "signature.prefix"
	case s.IDHeader != "":
		return "signature.id_header"
	}
	return "signature.type_header"
}

// checkSecret returns why a secret cannot sign in this scheme, if it cannot. An empty one is yet to be generated or
// resolved.
func (s Signature) checkSecret(text string) error {
	if text == "" || s.Scheme == SchemeHex {
		return nil
	}
	if err := signing.CheckSecret(text); err != nil {
		return check.InField("secret", errorf(ErrInvalid, "%w", err))
	}
	return nil
}

// options returns what setOptions was given, with empty values for the headers and the credentials.
func (r subscriptionRows) options() (SubscriptionOptions, error) {
	queue, queueErr := queueOptionsOf(r.queue)
	rule, ruleErr := ruleOf(r.Subscription)
	stored, storedErr := decodeOptions[storedOptions](r.Options)
	return SubscriptionOptions{
		Tenant: r.Tenant, AllTenants: r.AllTenants, EventTypes: rule.Types, Sources: rule.Sources,
		Filter: string(r.ContentFilter), Transform: stored.Transform, Format: stored.Format, Signature: stored.Signature,
		Headers: withoutValues(stored.HeaderNames), Credentials: withoutValues(stored.CredentialNames),
		Description: stored.Description, Metadata: stored.Metadata, QueueOptions: queue,
	}, cmp.Or(queueErr, ruleErr, storedErr)
}

func withoutValues(names []string) map[string]string {
	values := make(map[string]string, len(names))
	for _, name := range names {
		values[name] = ""
	}
	return values
}

// setOptions applies what can be changed later, but for the sources and for what is encrypted. It writes nothing.
func (t *tx) setOptions(r *subscriptionRows, o SubscriptionOptions) (err error) {
	err = t.requireFenceFor(map[string]bool{
		"a filter": o.Filter != "", "a transformation": !o.Transform.IsZero(), "a subscription to sources": len(o.Sources) > 0,
		"the format envelope": o.Format == FormatEnvelope, "the scheme svix": o.Signature.Scheme == SchemeSvix,
		"a key type": o.Signature.KeyType != "", "a description": o.Description != "", "metadata": len(o.Metadata) > 0,
	})
	if err != nil {
		return err
	}
	if err := r.setFilter(o.Filter); err != nil {
		return err
	}
	if r.EventTypes, err = routing.Patterns(o.EventTypes).Encode(); err != nil {
		return err
	}
	if r.Options, err = encodeOptions(r.Options, o.request()); err != nil {
		return err
	}
	if r.Options, err = encodeOptions(r.Options, o.notes()); err != nil {
		return err
	}
	return t.setQueueOptions(&r.queue, o.QueueOptions)
}

func (t *tx) setHeaders(r *subscriptionRows, headers map[string]string) (err error) {
	r.queue.HeldUntil = nil // Headers that could not be read may have been the reason for a hold.
	r.Headers, err = t.store.sealMap(headersOwner(r.queue.Name), headers)
	return err
}
