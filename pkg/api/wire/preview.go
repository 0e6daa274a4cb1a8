package wire

import (
	"encoding/json"
	"time"
)

// PreviewOptions are a subscription that need not exist, and the events to try it on.
type PreviewOptions struct {
	Tenant     string    `json:"tenant,omitempty"`
	AllTenants bool      `json:"all_tenants,omitempty" doc:"Set it to try a consumer's filter."`
	EventTypes []string  `json:"event_types,omitempty"`
	Sources    []string  `json:"sources,omitempty"`
	Filter     string    `json:"filter,omitempty"`
	Transform  Transform `json:"transform,omitzero"`
	Format     string    `json:"format,omitempty"`

	Limit   int             `json:"limit,omitempty" doc:"How many of the newest events with those labels are tried, up to 100. The default is 20."`
	Event   string          `json:"event,omitempty" doc:"The id of the one event to try instead."`
	Payload json.RawMessage `json:"payload,omitempty" doc:"Or the payload of one to make up."`
	Type    string          `json:"type,omitempty" doc:"That one's type."`
}

// Preview is what a subscription would make of some events, newest first.
type Preview struct {
	Events []Previewed `json:"events" nullable:"false"`
	More   bool        `json:"more,omitempty" doc:"It stopped before the limit, at one of its own bounds."`
}

// Previewed is what it would make of one.
type Previewed struct {
	ID        string            `json:"id"`
	Type      string            `json:"type"`
	CreatedAt time.Time         `json:"created_at"`
	Taken     bool              `json:"taken" doc:"What the filter says."`
	Error     string            `json:"error,omitempty" doc:"Why the filter or the transformation failed."`
	Body      string            `json:"body,omitempty" doc:"What would be sent, if the transformation or the format changes anything. A long one is cut short."`
	Headers   map[string]string `json:"headers,omitempty" doc:"Those that the transformation gives."`
}
