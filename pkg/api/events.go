package api

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/waybillhq/waybill/internal/event/cloudevent"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

func (s *server) addEventRoutes() {
	register(s, s.declare(forRead, "GET /v1/events/{id}", "get-event", "Get an event"), getEvent)

	payload := s.declare(forPayloads, "GET /v1/events/{id}/payload", "get-payload",
		"Get the exact bytes of an event's payload")
	payload.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: anyBytes()}}
	register(s, payload, getPayload)

	route(s, forRead, "GET /v1/events", "list-events",
		"List outbox events in the order of their positions; the cursor is a position", listEvents)
	route(s, forRead, "GET /v1/events/search", "search-events",
		"List webhooks, jobs and outbox events, newest first and without their payloads", searchEvents)
	route(s, forRead, "GET /v1/outbox/rejected", "list-rejected",
		"List the staged rows that were set aside", list((*storage.Store).ListRejected, rejectedOf))
	action(s, forAdmin, "DELETE /v1/outbox/rejected/{id}", "delete-rejected",
		"Remove a row that was set aside", deleteRejected)
}

func loadEvent(ctx context.Context, pathID string) (storage.Event, error) {
	id, err := parsePathID(pathID, storage.ParseEventID)
	if err != nil {
		return storage.Event{}, err
	}
	return storeIn(ctx).GetEvent(ctx, id)
}

type eventRequest struct {
	ID     string `path:"id"`
	Format string `query:"format" enum:"native,base64,cloudevents" default:"native"`
	Accept string `header:"Accept" hidden:"true"`
}

type eventAnswer struct {
	ContentType string `header:"Content-Type"`
	Body        streamed[wire.Event]
}

func getEvent(ctx context.Context, in *eventRequest) (*eventAnswer, error) {
	contentType, format := jsonType, in.Format
	if format == wire.FormatCloudEvents || strings.Contains(in.Accept, cloudevent.StructuredType) {
		contentType, format = cloudevent.StructuredType, wire.FormatCloudEvents
	}
	event, err := loadEvent(ctx, in.ID)
	return &eventAnswer{contentType, streamed[wire.Event]{eventWriter(event, format)}}, err
}

type payloadAnswer struct {
	ContentType string `header:"Content-Type"`
	Length      int    `header:"Content-Length"`
	NoSniff     string `header:"X-Content-Type-Options"`
	Policy      string `header:"Content-Security-Policy"`
	Body        []byte
}

func getPayload(ctx context.Context, in *idPath) (*payloadAnswer, error) {
	event, err := loadEvent(ctx, in.Value)
	if err == nil && !event.ErasedAt.IsZero() {
		return nil, newProblem(wire.CodeNotFound, "the event has been erased, so it has no payload")
	}
	return &payloadAnswer{
		ContentType: cmp.Or(event.ContentType, "application/octet-stream"), Length: len(event.Payload),
		// The sender chose the bytes and their type, so a browser must not run them.
		NoSniff: "nosniff", Policy: "default-src 'none'; sandbox",
		Body: event.Payload,
	}, err
}

// history gives a page of events its name in the OpenAPI document.
type history wire.Page[wire.Event]

func listEvents(ctx context.Context, in *wire.HistoryQuery) (streamed[history], error) {
	page, err := readHistory(ctx, in)
	head := map[string]string{"next": page.Next}
	return streamed[history]{withMember(head, "items", eventsWriter(page.Items, in.Format))}, err
}

// readHistory lists events, or finds the one that has an idempotency key.
func readHistory(ctx context.Context, in *wire.HistoryQuery) (none storage.Page[storage.Event], _ error) {
	filter := storage.EventFilter{Subject: in.Subject, Type: in.Type, Since: in.Since, Until: in.Until}
	filter.Cursor = in.Cursor
	switch {
	case in.IdempotencyKey == "" && in.Source != "":
		return none, invalid("source goes with idempotency_key")
	case in.IdempotencyKey == "":
		filter.Tenant, filter.Limit = in.Tenant, in.Limit
		return storeIn(ctx).ListEvents(ctx, filter)
	case filter != storage.EventFilter{}:
		return none, invalid("idempotency_key goes with tenant and source only")
	}
	key := storage.EventKey{Tenant: in.Tenant, Key: in.IdempotencyKey, Source: in.Source}
	event, err := storeIn(ctx).FindEvent(ctx, key)
	if errors.Is(err, storage.ErrNotFound) {
		return none, nil
	}
	return storage.Page[storage.Event]{Items: []storage.Event{event}}, err
}

func searchEvents(ctx context.Context, in *wire.SearchQuery) (wire.Page[wire.Summary], error) {
	page, err := storeIn(ctx).SearchEvents(ctx, byName[storage.EventSearch](in))
	return pageOf(page, summaryOf), err
}

func summaryOf(e storage.EventSummary) wire.Summary {
	body := wire.Summary{
		ID: e.ID.String(), Type: e.Type, Tenant: e.Tenant, Subject: e.Subject, Source: e.Source,
		IdempotencyKey: e.Key, CreatedAt: e.CreatedAt, Size: e.Size, ErasedAt: e.ErasedAt,
	}
	if e.States != nil {
		body.States = map[string]int{}
	}
	for state, n := range e.States {
		body.States[string(state)] = n
	}
	return body
}

func rejectedOf(r storage.Rejected) wire.Rejected {
	return wire.Rejected{ID: strconv.FormatInt(r.ID, 10), Reason: r.Reason, RejectedAt: r.RejectedAt}
}

func deleteRejected(ctx context.Context, in *idPath) error {
	id, err := strconv.ParseInt(in.Value, 10, 64)
	if err != nil {
		return newProblem(wire.CodeNotFound, "there is no rejected row with that id")
	}
	return storeIn(ctx).DeleteRejected(ctx, id)
}
