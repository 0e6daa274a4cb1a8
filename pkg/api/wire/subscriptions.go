package wire

import (
	"encoding/json"
	"time"
)

// SubscriptionOptions create a subscription to outbox events, or to sources.
type SubscriptionOptions struct {
	Tenant     string            `json:"tenant,omitempty" doc:"Whose events it takes. With none, it takes the events that have none."`
	AllTenants bool              `json:"all_tenants,omitempty"`
	Name       string            `json:"name,omitempty" doc:"Unique within the tenant, so that the request can be repeated."`
	EventTypes []string          `json:"event_types,omitempty" doc:"Types, prefixes like invoice.*, or *. None means *."`
	Headers    map[string]string `json:"headers,omitempty" writeOnly:"true" doc:"They go with every request."`
	Format     string            `json:"format,omitempty" doc:"raw, the default, envelope, cloudevents-structured or cloudevents-binary."`
	Signature  Signature         `json:"signature,omitzero"`
	Secret     string            `json:"secret,omitempty" writeOnly:"true" doc:"If it and secret_ref are left out, one is generated."`
	SecretRef  string            `json:"secret_ref,omitempty" doc:"Where the sender finds the secret: env:NAME or file:/path."`
	CreatedBy  string            `json:"created_by,omitempty"`
	Enabled    *bool             `json:"enabled,omitempty"`

	Sources     []string          `json:"sources,omitempty" doc:"It takes the webhooks of these sources, in place of outbox events."`
	Filter      string            `json:"filter,omitempty" doc:"CEL over event, like event.payload.amount > 1000. A missing field is no match."`
	Transform   Transform         `json:"transform,omitzero"`
	Credentials map[string]string `json:"credentials,omitempty" writeOnly:"true" doc:"For a broker, OAuth2 or TLS, by names like password, oauth2_client_id or tls_ca."`
	Description string            `json:"description,omitempty"`
	Metadata    map[string]string `json:"metadata,omitempty" doc:"Notes that Waybill only stores."`

	QueueOptions
}

// Transform changes what a subscription sends. Its expressions are CEL over event.
type Transform struct {
	Body    string            `json:"body,omitempty" doc:"Its value is sent as JSON, in place of the payload."`
	Headers map[string]string `json:"headers,omitempty" doc:"An expression for the value of each extra header. An empty value leaves it out."`
}

// Signature says how the requests of a subscription are signed.
type Signature struct {
	Scheme     string  `json:"scheme,omitempty" doc:"standard-webhooks, the default; svix, which adds Svix's header names; or hmac-sha256-hex, which the headers and the prefix are for."`
	KeyType    string  `json:"key_type,omitempty" doc:"hmac or ed25519, for the secrets that are generated. The default is that of the present secret, and at first hmac."`
	Header     string  `json:"header,omitempty" doc:"The default is X-Hub-Signature-256."`
	Prefix     *string `json:"prefix,omitempty" doc:"What stands before the digits. The default is sha256=."`
	IDHeader   string  `json:"id_header,omitempty" doc:"One more header for the event's id."`
	TypeHeader string  `json:"type_header,omitempty" doc:"One more header for the event's type."`
}

// SubscriptionChange changes the options that are not nil. A pointer to a zero value, or null in JSON, restores a
// default. A queue's mode is fixed, so a change that has a Mode is refused.
type SubscriptionChange struct {
	EventTypes *[]string          `json:"event_types,omitempty"`
	Headers    *map[string]string `json:"headers,omitempty" doc:"They replace all that it has."`
	Format     *string            `json:"format,omitempty"`
	Signature  *Signature         `json:"signature,omitempty"`
	Enabled    *bool              `json:"enabled,omitempty" doc:"true also resumes a queue that the sender paused."`

	Sources     *[]string          `json:"sources,omitempty"`
	Filter      *string            `json:"filter,omitempty"`
	Transform   *Transform         `json:"transform,omitempty" doc:"It replaces both the body and the headers."`
	Credentials *map[string]string `json:"credentials,omitempty" doc:"They replace all that it has."`
	Description *string            `json:"description,omitempty"`
	Metadata    *map[string]string `json:"metadata,omitempty" doc:"It replaces all that it has."`

	QueueOptions
}

// UnmarshalJSON tells a member that is null from one that is left out.
func (c *SubscriptionChange) UnmarshalJSON(text []byte) error {
	type withoutMethods SubscriptionChange
	return unmarshalNullAsZero(text, (*withoutMethods)(c))
}

// Subscription copies the events that it matches into a queue of its own.
type Subscription struct {
	ID                      string    `json:"id" doc:"Also the name of its queue."`
	Secret                  string    `json:"secret,omitempty" doc:"Only in the answer that stored it."`
	Tenant                  string    `json:"tenant,omitempty"`
	AllTenants              bool      `json:"all_tenants,omitempty"`
	Name                    string    `json:"name,omitempty"`
	EventTypes              []string  `json:"event_types" nullable:"false"`
	HeaderNames             []string  `json:"header_names,omitempty"`
	Format                  string    `json:"format"`
	Signature               Signature `json:"signature"`
	SecretRef               string    `json:"secret_ref,omitempty" doc:"For a tenant's key it is the word hidden."`
	PreviousSecretExpiresAt time.Time `json:"previous_secret_expires_at,omitzero"`
	CreatedBy               string    `json:"created_by,omitempty"`
	Enabled                 bool      `json:"enabled"`
	DisabledAt              time.Time `json:"disabled_at,omitzero"`
	DisabledReason          string    `json:"disabled_reason,omitempty" doc:"Set if the sender disabled it."`
	FailingSince            time.Time `json:"failing_since,omitzero"`
	Missed                  *Missed   `json:"missed,omitempty" doc:"Only in the answer that enabled it again."`
	MissedSince             time.Time `json:"missed_since,omitzero" doc:"Set from then until a recovery or a backfill has sent what it missed."`
	MissedUntil             time.Time `json:"missed_until,omitzero"`
	Warnings                []string  `json:"warnings,omitempty" doc:"Only in an answer that gave it event types which the catalogue lacks."`

	Sources         []string          `json:"sources,omitempty"`
	Filter          string            `json:"filter,omitempty"`
	Transform       Transform         `json:"transform,omitzero"`
	CredentialNames []string          `json:"credential_names,omitempty"`
	PublicKey       string            `json:"public_key,omitempty" doc:"What the receiver verifies with, if the secret is an Ed25519 key."`
	Description     string            `json:"description,omitempty"`
	Metadata        map[string]string `json:"metadata,omitempty"`

	QueueState
}

// Missed describes the events that a subscription did not get while it was disabled.
type Missed struct {
	Since  time.Time `json:"since" doc:"since and until are the range for a backfill."`
	Until  time.Time `json:"until"`
	Events int       `json:"events"`
	More   bool      `json:"more,omitempty" doc:"The count stopped early, so there may be more."`
}

// SubscriptionQuery filters the list of subscriptions.
type SubscriptionQuery struct {
	// Tenant is nil for everybody's. An empty one selects the subscriptions to no tenant and to all tenants.
	Tenant *string `query:"tenant"`
	Paging
}

// Rotation gives a subscription a new secret.
type Rotation struct {
	Secret    string    `json:"secret,omitempty" writeOnly:"true" doc:"If it and secret_ref are left out, one is generated."`
	SecretRef string    `json:"secret_ref,omitempty"`
	Overlap   *Duration `json:"overlap,omitempty" doc:"How long the present secret goes on signing too. The default is 24h."`
}

// TestEvent is sent to a subscription at once, outside its queue.
type TestEvent struct {
	Type    string          `json:"type,omitempty" doc:"The default is waybill.test."`
	Payload json.RawMessage `json:"payload,omitempty" doc:"The default is the type's example in the catalogue."`
	Event   string          `json:"event,omitempty" doc:"The id of a stored event, to send in place of a type and a payload."`
}

// Backfill selects past events to give to a subscription.
type Backfill struct {
	Since        time.Time `json:"since" doc:"Events that were created at this time or later."`
	Until        time.Time `json:"until,omitzero" doc:"And before this one."`
	ResendBefore time.Time `json:"resend_before,omitzero" doc:"Also send those that the subscription last had before this time."`
}
