package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

func (s *server) addCatalogueRoutes() {
	put := s.declare(forAdmin, "PUT /v1/event-types/{type}", "put-event-type",
		"Add an event type to the catalogue, or replace all that it says of one")
	put.SkipValidateBody = true // That would parse the schema and the example, at up to 50 times their size.
	register(s, put, putEventType)

	route(s, forReadOrSubscriptions, "GET /v1/event-types", "list-event-types",
		"List the catalogue of event types, by name", list((*storage.Store).ListEventTypes, eventTypeOf))
	route(s, forReadOrSubscriptions, "GET /v1/event-types/{type}", "get-event-type",
		"Get an event type from the catalogue", one[typePath]((*storage.Store).GetEventType, eventTypeOf))
	action(s, forAdmin, "DELETE /v1/event-types/{type}", "delete-event-type",
		"Take an event type out of the catalogue", removal[typePath]((*storage.Store).DeleteEventType))
	route(s, forReadOrSubscriptions, "GET /v1/catalogue/openapi", "describe-webhooks",
		"Get the catalogue as the webhooks of an OpenAPI 3.1 document", describeWebhooks)
}

type eventTypeRequest struct {
	Type string `path:"type"`
	Body *eventTypeBody
}

// eventTypeBody checks its own members.
type eventTypeBody struct {
	options wire.EventTypeOptions
}

// Schema implements huma.SchemaProvider.
func (eventTypeBody) Schema(registry huma.Registry) *huma.Schema {
	return registry.Schema(reflect.TypeFor[wire.EventTypeOptions](), true, "")
}

func (b *eventTypeBody) UnmarshalJSON(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&b.options); err != nil {
		return fmt.Errorf("an event type is an object with a description, which is a string, a schema, an example, "+
			"and deprecated, internal and validated, which are true or false: %w", err)
	}
	return nil
}

func putEventType(ctx context.Context, in *eventTypeRequest) (*answer[wire.EventType], error) {
	eventType, err := storeIn(ctx).PutEventType(ctx, in.Type, storage.EventTypeOptions(orZero(in.Body).options))
	return &answer[wire.EventType]{eventTypeOf(eventType)}, err
}

func describeWebhooks(ctx context.Context, in *wire.WebhooksQuery) (json.RawMessage, error) {
	return DescribeWebhooks(ctx, storeIn(ctx), *in)
}

func eventTypeOf(t storage.EventType) wire.EventType {
	return wire.EventType{
		Name: t.Name, EventTypeOptions: wire.EventTypeOptions(t.EventTypeOptions), CreatedAt: t.CreatedAt, UpdatedAt: t.UpdatedAt,
	}
}
