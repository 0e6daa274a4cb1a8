package api

import (
	"context"
	"mime"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/event/cloudevent"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/outbox"
	"github.com/waybillhq/waybill/pkg/storage"
)

// emitRoute is a plain handler, because its body has several forms and a payload must keep its bytes.
const emitRoute = "POST /v1/events"

func (s *server) addEmitRoute() {
	op := s.declare(forEmit, emitRoute, "emit", "Emit an event or a batch of them, natively or as CloudEvents")
	event, object := schemaOf[wire.NewEvent](s), &huma.Schema{Type: huma.TypeObject}
	oneOrMany := &huma.Schema{OneOf: []*huma.Schema{event, {Type: huma.TypeArray, Items: event}}}
	body := &huma.RequestBody{Description: "With ce- headers, the body is a CloudEvent's data.", Content: anyBytes()}
	body.Content[jsonType] = &huma.MediaType{Schema: oneOrMany}
	body.Content[cloudevent.StructuredType] = &huma.MediaType{Schema: object}
	body.Content[cloudevent.BatchType] = &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeArray, Items: object}}
	op.RequestBody = body
	op.Responses = map[string]*huma.Response{
		"202": jsonResponse[wire.Emitted](s, "Committed."), "default": s.problemResponse("Error"),
	}
	s.mount(op, http.HandlerFunc(s.emit))
}

func (s *server) emit(w http.ResponseWriter, r *http.Request) {
	submit(s, w, r, "emit", s.Store.MaxOutboxPayload(), func(ctx context.Context, body []byte) (wire.Emitted, error) {
		events, isBatch, err := readEvents(r.Header, body)
		if err != nil {
			return wire.Emitted{}, unreadable(err)
		}
		ids, err := admit(s.admission, partyIn(ctx), func() ([]storage.EventID, error) {
			return storeIn(ctx).Emit(ctx, events...)
		})
		if err != nil || isBatch {
			return wire.Emitted{IDs: slicex.Map(ids, storage.EventID.String)}, err
		}
		return wire.Emitted{ID: ids[0].String()}, nil
	})
}

// readEvents tells the forms apart in the order that the CloudEvents HTTP binding sets.
func readEvents(header http.Header, body []byte) (events []outbox.Event, isBatch bool, err error) {
	mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	isCloudEvent := strings.HasPrefix(mediaType, "application/cloudevents")
	if !isCloudEvent && cloudevent.IsBinary(header) {
		event, err := cloudevent.ReadBinary(header, body)
		return []outbox.Event{event}, false, err
	}
	if isCloudEvent && mediaType != cloudevent.StructuredType && mediaType != cloudevent.BatchType {
		return nil, false, newProblem(wire.CodeUnsupportedMediaType, "CloudEvents are read in the JSON format only")
	}
	if isCloudEvent {
		isBatch = mediaType == cloudevent.BatchType
		events, err = readItems(body, isBatch, cloudevent.ReadStructured)
		return events, isBatch, err
	}
	events, err = readItems(body, isArray(body), readNative)
	return events, isArray(body), err
}

func readNative(text []byte) (outbox.Event, error) {
	var e wire.NewEvent
	hint := "a batch is a JSON array, and a CloudEvent needs the Content-Type " + cloudevent.StructuredType
	if err := decodeItem(text, &e, itemWords{noun: "an event", timeField: "occurred_at", unknownFieldHint: hint}); err != nil {
		return outbox.Event{}, err
	}
	payload, err := payloadOf("an event", e.Payload, e.PayloadBase64)
	return outbox.Event{
		Type: e.Type, Payload: payload, ContentType: e.ContentType, Tenant: e.Tenant, Subject: e.Subject,
		Key: e.IdempotencyKey, Source: e.Source, Actor: e.Actor, OccurredAt: e.OccurredAt, Metadata: unlessNull(e.Metadata),
	}, err
}
