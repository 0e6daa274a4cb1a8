package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

type eventTypesCommand struct {
	List   listEventTypes   `cmd:"" default:"1" help:"List the catalogue."`
	Show   showEventType    `cmd:"" help:"Show an event type, with its schema and example."`
	Put    putEventType     `cmd:"" aliases:"create" help:"Add an event type, or replace all that the catalogue says of it."`
	Delete deleteEventType  `cmd:"" help:"Take an event type out of the catalogue. Its events and subscriptions stay."`
	Export exportEventTypes `cmd:"" help:"Print the catalogue as the webhooks of an OpenAPI 3.1 document."`
}

type typeArgument struct {
	Type string `arg:"" help:"Like invoice.paid."`
}

type listEventTypes struct{}

func (listEventTypes) Run(ctx context.Context, s *session) error {
	return printList(ctx, s, s.api.ListEventTypes, wire.Paging{}, 0, func(t wire.EventType) row {
		firstLine, _, _ := strings.Cut(t.Description, "\n")
		return row{
			{"TYPE", t.Name}, {"SCHEMA", yesText(len(t.Schema) > 0)}, {"EXAMPLE", yesText(len(t.Example) > 0)},
			{"DEPRECATED", yesText(t.Deprecated)}, {"INTERNAL", yesText(t.Internal)}, {"VALIDATED", yesText(t.Validated)},
			{"DESCRIPTION", short(firstLine)},
		}
	})
}

func yesText(is bool) string {
	if is {
		return "yes"
	}
	return ""
}

type showEventType struct{ typeArgument }

func (c showEventType) Run(ctx context.Context, s *session) error {
	return s.showEventType(s.api.GetEventType(ctx, c.Type))
}

// showEventType is show for an answer that holds JSON documents, which it prints whole.
func (s *session) showEventType(t wire.EventType, err error) error {
	if err != nil {
		return err
	}
	if err := s.printObject(s.lastAnswer, "schema", "example"); err != nil || s.json {
		return err
	}
	return cmp.Or(s.writeDocument("Schema", t.Schema), s.writeDocument("Example", t.Example))
}

func (call *invocation) writeDocument(heading string, document json.RawMessage) error {
	if len(document) == 0 {
		return nil
	}
	text, err := json.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	return call.writeLine("\n" + heading + ":\n" + terminal.Block(string(text)))
}

type putEventType struct {
	typeArgument
	Description string `help:"What the event means."`
	Schema      string `xor:"schema" placeholder:"JSON" help:"A JSON Schema of the payload."`
	SchemaFile  string `xor:"schema" placeholder:"FILE" help:"Read the schema from a file, or from standard input for -."`
	Example     string `xor:"example" placeholder:"JSON" help:"A payload."`
	ExampleFile string `xor:"example" placeholder:"FILE" help:"Read the example from a file, or from standard input for -."`
	Deprecated  bool   `help:"Say that the type is on its way out."`
	Internal    bool   `help:"Keep its events from every tenant's subscriptions and keys."`
	Validated   bool   `help:"Refuse an emit whose payload does not fit the schema."`
}

func (c putEventType) Run(ctx context.Context, s *session) error {
	schema, err := readDocument("--schema", c.Schema, c.SchemaFile)
	if err != nil {
		return err
	}
	example, err := readDocument("--example", c.Example, c.ExampleFile)
	if err != nil {
		return err
	}
	options := wire.EventTypeOptions{
		Description: c.Description, Schema: schema, Example: example,
		Deprecated: c.Deprecated, Internal: c.Internal, Validated: c.Validated,
	}
	return s.showEventType(s.api.PutEventType(ctx, c.Type, options))
}

// readDocument returns the JSON that a flag gives, or the file that is named in its place.
func readDocument(flag, text, file string) (document json.RawMessage, err error) {
	if file != "" {
		flag += "-file"
		text, err = readText(file, units.MiB)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", flag, err)
	case text == "":
		return nil, nil
	case json.Valid([]byte(text)): // The quotes of a JSON string are its own.
		return json.RawMessage(text), nil
	}
	if err := json.Unmarshal([]byte(paste.Value(text)), &document); err != nil {
		return nil, fmt.Errorf("%s is not JSON: %w", flag, err)
	}
	return document, nil
}

type deleteEventType struct{ typeArgument }

func (c deleteEventType) Run(ctx context.Context, s *session) error {
	return s.confirm(s.api.DeleteEventType(ctx, c.Type), c.Type+" is no longer in the catalogue.")
}

type exportEventTypes struct {
	Title    string `help:"The document's title. The default is Webhooks."`
	Internal bool   `help:"Also the internal types."`
}

func (c exportEventTypes) Run(ctx context.Context, s *session) error {
	document, err := s.api.DescribeWebhooks(ctx, wire.WebhooksQuery(c))
	if err != nil {
		return err
	}
	return writeJSON(s.stdout, document)
}
