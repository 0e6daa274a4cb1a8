package api

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"

	"github.com/tidwall/gjson"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

// maxWebhooksDocument bounds the descriptions, schemas and examples of one document.
const maxWebhooksDocument = 8 * units.MiB

// webhooksDocument is the part of OpenAPI 3.1 that the catalogue needs.
type webhooksDocument struct {
	OpenAPI    string                                 `json:"openapi"`
	Info       map[string]string                      `json:"info"`
	Webhooks   map[string]map[string]describedWebhook `json:"webhooks"`
	Components struct {
		Schemas map[string]json.RawMessage `json:"schemas"`
	} `json:"components"`
}

type describedWebhook struct {
	OperationID string `json:"operationId"`
	Summary     string `json:"summary"`
	Description string `json:"description,omitempty"`
	Deprecated  bool   `json:"deprecated,omitempty"`
	Internal    bool   `json:"x-internal,omitempty"`
	RequestBody struct {
		Content map[string]webhookBody `json:"content"`
	} `json:"requestBody"`
	Responses map[string]map[string]string `json:"responses"`
}

type webhookBody struct {
	Schema  map[string]string `json:"schema,omitempty"`
	Example json.RawMessage   `json:"example,omitempty"`
}

// DescribeWebhooks returns the catalogue as an OpenAPI 3.1 document, with a webhook for each type. Its body is the
// payload, as the format raw sends it.
func DescribeWebhooks(ctx context.Context, store *storage.Store, query wire.WebhooksQuery) (json.RawMessage, error) {
	document := webhooksDocument{
		OpenAPI: "3.1.0", Info: map[string]string{"title": cmp.Or(query.Title, "Webhooks"), "version": "1"},
		Webhooks: map[string]map[string]describedWebhook{},
	}
	document.Components.Schemas = map[string]json.RawMessage{}
	for size, page := 0, (storage.PageOptions{}); ; {
		types, err := store.ListEventTypes(ctx, page)
		if err != nil {
			return nil, err
		}
		for _, t := range types.Items {
			if t.Internal && !query.Internal {
				continue
			}
			if size += len(t.Description) + len(t.Schema) + len(t.Example); size > maxWebhooksDocument {
				return nil, check.Errorf(storage.ErrConflict, "the catalogue is over %s, which is the limit of one document",
					units.Size(maxWebhooksDocument))
			}
			document.add(t)
		}
		if page.Cursor = types.Next; page.Cursor == "" {
			return json.MarshalIndent(document, "", "  ")
		}
	}
}

// notInComponentName matches what the name of a component cannot have, and the underscore that stands for it.
var notInComponentName = regexp.MustCompile(`[^A-Za-z0-9.-]`)

func (d *webhooksDocument) add(t storage.EventType) {
	hook := describedWebhook{
		OperationID: t.Name, Summary: t.Name, Description: t.Description, Deprecated: t.Deprecated, Internal: t.Internal,
		Responses: map[string]map[string]string{
			"2XX": {"description": "The event was received. Any other answer causes a retry."},
		},
	}
	body := webhookBody{Example: t.Example}
	if len(t.Schema) > 0 {
		name := notInComponentName.ReplaceAllString(t.Name, "_")
		for d.Components.Schemas[name] != nil {
			name += "_"
		}
		body.Schema = map[string]string{"$ref": "#/components/schemas/" + name}
		d.Components.Schemas[name] = rebased(t.Schema, body.Schema["$ref"])
	}
	hook.RequestBody.Content = map[string]webhookBody{jsonType: body}
	d.Webhooks[t.Name] = map[string]describedWebhook{"post": hook}
}

// localRef finds a reference from a schema to a part of itself. The store has removed all white space, and within a
// string these quotes would be escaped.
var localRef = regexp.MustCompile(`([{,]"\$ref":")#(/|")`)

// rebased makes those references start at the schema's place in the document. One with an $id is its own base.
func rebased(schema json.RawMessage, place string) json.RawMessage {
	if gjson.GetBytes(schema, `\$id`).Exists() {
		return schema
	}
	return localRef.ReplaceAll(schema, []byte("${1}"+place+"${2}"))
}
