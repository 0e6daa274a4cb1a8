package wire

import (
	"encoding/json"
	"time"
)

// EventTypeOptions are what the catalogue says of a type of event.
type EventTypeOptions struct {
	Description string          `json:"description,omitempty" doc:"Up to 16 KiB."`
	Schema      json.RawMessage `json:"schema,omitempty" doc:"A JSON Schema of the payload: an object of up to 128 KiB. Nothing is validated against it."`
	Example     json.RawMessage `json:"example,omitempty" doc:"A payload: any JSON value of up to 64 KiB."`
	Deprecated  bool            `json:"deprecated,omitempty"`
}

// EventType is an entry of the catalogue.
type EventType struct {
	Name string `json:"name"`
	EventTypeOptions
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}
