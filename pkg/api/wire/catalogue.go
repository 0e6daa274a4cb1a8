package wire

import (
	"encoding/json"
	"time"
)

// EventTypeOptions are what the catalogue says of a type of event.
type EventTypeOptions struct {
	Description string          `json:"description,omitempty" doc:"Up to 16 KiB."`
	Schema      json.RawMessage `json:"schema,omitempty" doc:"A JSON Schema of the payload: an object of up to 128 KiB. It can refer to nothing outside itself."`
	Example     json.RawMessage `json:"example,omitempty" doc:"A payload: any JSON value of up to 64 KiB."`
	Deprecated  bool            `json:"deprecated,omitempty"`
	Internal    bool            `json:"internal,omitempty" doc:"No subscription or key that has a tenant gets its events, or sees it here."`
	Validated   bool            `json:"validated,omitempty" doc:"An emit whose payload does not fit the schema is refused, and such a staged row is set aside."`
}

// EventType is an entry of the catalogue.
type EventType struct {
	Name string `json:"name"`
	EventTypeOptions
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

// WebhooksQuery chooses what the OpenAPI document of the catalogue has.
type WebhooksQuery struct {
	Title    string `query:"title" maxLength:"200" doc:"The default is Webhooks."`
	Internal bool   `query:"internal" doc:"Also the internal types, unless the key has a tenant."`
}
