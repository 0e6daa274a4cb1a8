package wire

import (
	"encoding/json"
	"slices"
	"time"
)

// The formats in which a request can ask for events.
const (
	FormatNative      = "native"
	FormatBase64      = "base64"
	FormatCloudEvents = "cloudevents"
)

// NewEvent is an event to emit. Encoding it strips the white space from Payload; PayloadBase64 keeps every byte.
type NewEvent struct {
	Type           string          `json:"type"`
	Payload        json.RawMessage `json:"payload,omitempty" doc:"Any JSON value. The default is {}."`
	PayloadBase64  []byte          `json:"payload_base64,omitzero" doc:"Any bytes, instead."`
	ContentType    string          `json:"content_type,omitempty"`
	Tenant         string          `json:"tenant,omitempty"`
	Subject        string          `json:"subject,omitempty"`
	IdempotencyKey string          `json:"idempotency_key,omitempty"`
	Source         string          `json:"source,omitempty"`
	Actor          string          `json:"actor,omitempty"`
	OccurredAt     time.Time       `json:"occurred_at,omitzero"`
	Metadata       json.RawMessage `json:"metadata,omitempty" doc:"A JSON object."`
}

// Emitted has the ids of the events that were committed.
type Emitted struct {
	ID  string   `json:"id,omitempty" doc:"For one event. A repeat gets that of the first."`
	IDs []string `json:"ids,omitzero" nullable:"false" doc:"For a batch, in its order."`
}

// Event is a webhook, a job or an outbox event.
type Event struct {
	ID             string            `json:"id"`
	Type           string            `json:"type"`
	Tenant         string            `json:"tenant" doc:"Empty for a webhook."`
	Subject        string            `json:"subject"`
	Position       *int64            `json:"position" doc:"Null for a webhook or a job."`
	Source         string            `json:"source"`
	IdempotencyKey string            `json:"idempotency_key,omitempty" doc:"Also a provider's delivery id, or a CloudEvent's id."`
	ContentType    string            `json:"content_type,omitempty"`
	Actor          string            `json:"actor,omitempty"`
	OccurredAt     time.Time         `json:"occurred_at,omitzero"`
	Metadata       json.RawMessage   `json:"metadata,omitempty"`
	Headers        map[string]string `json:"headers,omitempty" doc:"The provider's own headers, with names in lower case."`
	CreatedAt      time.Time         `json:"created_at"`
	Payload        json.RawMessage   `json:"payload,omitempty" doc:"The body as it came, if it is JSON, or else the JSON in a form's payload field."`
	PayloadBase64  []byte            `json:"payload_base64,omitzero" doc:"The body, if there is no such JSON."`

	Query map[string][]string `json:"query,omitempty" doc:"The parameters of a webhook's URL that its source keeps."`

	ErasedAt      time.Time `json:"erased_at,omitzero" doc:"Set if this is only the marker that an erasure has left. It then has no payload."`
	ContentHidden bool      `json:"content_hidden,omitempty" doc:"The key has only the scope inspect, so the payload, metadata, headers and query are left out."`

	// CloudEvent is the whole event if [FormatCloudEvents] was asked for. No other field is then set.
	CloudEvent json.RawMessage `json:"-"`
}

// UnmarshalJSON reads an event in any of the formats.
func (e *Event) UnmarshalJSON(text []byte) error {
	var probe struct{ SpecVersion string }
	if err := json.Unmarshal(text, &probe); err != nil {
		return err
	}
	if probe.SpecVersion != "" {
		*e = Event{CloudEvent: slices.Clone(text)}
		return nil
	}
	type withoutMethods Event
	return json.Unmarshal(text, (*withoutMethods)(e))
}

// HistoryQuery filters the list of outbox events. Its cursor is a position, after which the list starts.
type HistoryQuery struct {
	Subject        string    `query:"subject"`
	Type           string    `query:"type" doc:"A type, or a prefix such as invoice.*"`
	Tenant         string    `query:"tenant"`
	Since          time.Time `query:"since" doc:"Created at this time or later."`
	Until          time.Time `query:"until" doc:"Created before this time."`
	IdempotencyKey string    `query:"idempotency_key" doc:"Finds the one event with this key in the tenant. It goes with no other filter."`
	Source         string    `query:"source" doc:"Goes with idempotency_key, to find a CloudEvent by its source and id."`
	Format         string    `query:"format" enum:"native,base64,cloudevents" default:"native"`
	Paging
}

// SearchQuery filters the list of all events.
type SearchQuery struct {
	Source  string    `query:"source" doc:"A source's name, or what an emitter gave."`
	Type    string    `query:"type" doc:"A type, or a prefix such as invoice.*"`
	Tenant  string    `query:"tenant"`
	Subject string    `query:"subject"`
	Since   time.Time `query:"since" doc:"Created at this time or later."`
	Until   time.Time `query:"until" doc:"Created before this time."`
	Paging
}

// Summary is an event without its payload.
type Summary struct {
	ID             string         `json:"id"`
	Type           string         `json:"type"`
	Tenant         string         `json:"tenant"`
	Subject        string         `json:"subject"`
	Source         string         `json:"source"`
	IdempotencyKey string         `json:"idempotency_key,omitempty"`
	CreatedAt      time.Time      `json:"created_at"`
	Size           int64          `json:"size,omitempty" doc:"Bytes of payload, metadata and headers."`
	States         map[string]int `json:"states,omitzero" doc:"Its deliveries by state. Left out if the page has too many to count."`
	ErasedAt       time.Time      `json:"erased_at,omitzero"`
}

// Rejected is a staged row that the relay set aside.
type Rejected struct {
	ID         string    `json:"id" doc:"Its id in the table waybill_rejected."`
	Reason     string    `json:"reason"`
	RejectedAt time.Time `json:"rejected_at"`
}
