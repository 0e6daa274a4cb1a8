package storage

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/jsonx"
	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/event/typeschema"
)

// EventTypeOptions are what the catalogue says of a type. JSON is stored and measured without its white space, and null
// is the same as none.
type EventTypeOptions struct {
	// Description is up to 16 KiB of text.
	Description string

	// Schema is a JSON Schema of the payload: an object of up to 128 KiB, which refers to nothing outside itself.
	Schema json.RawMessage

	// Example is a payload: any JSON value of up to 64 KiB.
	Example json.RawMessage

	// Deprecated tells readers that the type is on its way out.
	Deprecated bool
	// Internal keeps its events from every subscription and key that has a tenant, also those that were emitted before.
	Internal bool
	// Validated refuses an emit whose payload does not fit the Schema. The relay sets such a staged row aside.
	Validated bool
}

const (
	maxTypeDescription = 16 * units.KiB
	maxTypeSchema      = 128 * units.KiB
	maxTypeExample     = 64 * units.KiB
)

// Validate returns what PutEventType would find wrong with the options under a name.
func (o EventTypeOptions) Validate(name string) error {
	return cmp.Or(checkTypeName(paste.Value(name)), o.tidied().validate())
}

func (o EventTypeOptions) tidied() EventTypeOptions {
	o.Schema, o.Example = compactJSON(o.Schema), compactJSON(o.Example)
	return o
}

// compactJSON leaves what is not JSON for checkJSON to refuse.
func compactJSON(text json.RawMessage) json.RawMessage {
	trimmed := paste.Trim(string(text))
	if trimmed == "" || trimmed == "null" {
		return nil
	}
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(trimmed)) != nil {
		return text
	}
	return compact.Bytes()
}

func (o EventTypeOptions) validate() error {
	err := cmp.Or(
		check.InField("description", check.Text("description", o.Description, maxTypeDescription)),
		check.InField("schema", checkJSON("schema", o.Schema, maxTypeSchema)),
		check.InField("example", checkJSON("example", o.Example, maxTypeExample)),
	)
	switch {
	case err != nil || len(o.Schema) == 0 && !o.Validated:
		return err
	case len(o.Schema) == 0:
		return check.InField("schema", errorf(ErrInvalid, "a type that is validated needs a schema"))
	}
	schema, err := typeschema.Compile(o.Schema)
	if err != nil || !o.Validated || len(o.Example) == 0 {
		return check.InField("schema", err)
	}
	if err := schema.Check(o.Example); err != nil {
		return check.InField("example", errorf(ErrInvalid, "the example %w", err))
	}
	return nil
}

func checkJSON(what string, text json.RawMessage, limit int) error {
	switch {
	case len(text) > limit:
		return errorf(ErrInvalid, "the %s is %d bytes long; the limit is %d", what, len(text), limit)
	case len(text) > 0 && !jsonx.Embeddable(text):
		return errorf(ErrInvalid, "the %s is not JSON in UTF-8, nested at most %d deep", what, jsonx.MaxDepth)
	}
	return nil
}

func checkTypeName(name string) error {
	switch {
	case strings.Trim(name, ".") == "": // No URL could name one that has only dots.
		return errorf(ErrInvalid, `an event type needs a name, like "invoice.paid"`)
	case strings.Contains(name, "*"):
		return errorf(ErrInvalid, `the catalogue takes exact types, like "invoice.paid", and %.260q is a pattern`, name)
	}
	return check.Text("event type", name, check.MaxLabel)
}
