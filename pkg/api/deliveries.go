package api

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

func (s *server) addDeliveryRoutes() {
	route(s, forRead, "GET /v1/deliveries", "list-deliveries",
		"List deliveries, queue by queue and oldest first", listDeliveries)
	route(s, forRead, "GET /v1/deliveries/{id}", "get-delivery", "Inspect a delivery and its attempts", getDelivery)
	route(s, forSubscriptions, "POST /v1/deliveries/{id}/cancel", "cancel",
		"Drop an unfinished delivery", onDelivery((*storage.Store).Cancel))
	route(s, forSubscriptions, "POST /v1/deliveries/{id}/discard", "discard",
		"Take a dead letter off the list", onDelivery((*storage.Store).Discard))
	route(s, forSubscriptions, "POST /v1/deliveries/{id}/replay", "replay",
		"Queue a finished delivery's event again, as a new delivery", onDelivery((*storage.Store).Replay))
	route(s, forSubscriptions, "POST /v1/deliveries/{id}/retry", "retry",
		"End a delivery's wait for its next attempt", onDelivery((*storage.Store).Retry))
	route(s, forRead, "GET /v1/explain", "explain",
		"Say where an event is, and why, with one item for each event that has the id", explain)
}

// onDelivery makes a handler of a method of the store that changes one delivery.
func onDelivery(
	method func(*storage.Store, context.Context, storage.DeliveryID) (storage.Delivery, error),
) handler[idPath, wire.Delivery] {
	return func(ctx context.Context, in *idPath) (wire.Delivery, error) {
		id, err := parsePathID(in.Value, storage.ParseDeliveryID)
		if err != nil {
			return wire.Delivery{}, err
		}
		delivery, err := method(storeIn(ctx), ctx, id)
		return deliveryOf(delivery), err
	}
}

func listDeliveries(ctx context.Context, in *wire.DeliveryQuery) (_ wire.Page[wire.Delivery], err error) {
	filter := storage.DeliveryFilter{Queue: in.Queue, State: storage.State(in.State), NewestFirst: in.NewestFirst}
	filter.PageOptions = pageOptions(in.Paging)
	if in.Event != "" {
		if filter.EventID, err = storage.ParseEventID(in.Event); err != nil {
			return wire.Page[wire.Delivery]{}, err
		}
	}
	page, err := storeIn(ctx).ListDeliveries(ctx, filter)
	return pageOf(page, deliveryOf), err
}

func getDelivery(ctx context.Context, in *idPath) (wire.Delivery, error) {
	id, err := parsePathID(in.Value, storage.ParseDeliveryID)
	if err != nil {
		return wire.Delivery{}, err
	}
	delivery, err := storeIn(ctx).GetDelivery(ctx, id)
	if err != nil {
		return wire.Delivery{}, err
	}
	attempts, err := storeIn(ctx).ListAttempts(ctx, id)
	body := deliveryOf(delivery)
	body.AttemptLog = slicex.Map(attempts, attemptOf)
	return body, err
}

func explain(ctx context.Context, in *wire.ExplainQuery) (wire.Page[wire.Explanation], error) {
	explanations, err := storeIn(ctx).Explain(ctx, in.ID, in.Tenant)
	return wire.Page[wire.Explanation]{Items: slicex.Map(explanations, explanationOf)}, err
}

func explanationOf(x storage.Explanation) wire.Explanation {
	e := x.Event
	event := wire.Summary{
		ID: e.ID.String(), Type: e.Type, Tenant: e.Tenant, Subject: e.Subject, Source: e.Source,
		IdempotencyKey: e.Key, CreatedAt: e.CreatedAt, ErasedAt: e.ErasedAt,
	}
	return wire.Explanation{Event: event, Summary: x.Summary, More: x.More, Fates: slicex.Map(x.Fates, fateOf)}
}

func fateOf(f storage.Fate) wire.Fate {
	body := wire.Fate{Queue: f.Queue, Label: f.Label, Reason: string(f.Reason), Text: f.Text}
	if f.Delivery != nil {
		body.Delivery = new(deliveryOf(*f.Delivery))
		body.Delivery.AttemptLog = slicex.Map(f.Attempts, attemptOf)
	}
	return body
}

func deliveryOf(d storage.Delivery) wire.Delivery {
	return wire.Delivery{
		ID: d.ID.String(), Queue: d.Queue, QueueDeleted: d.QueueDeleted, State: string(d.State),
		EventID: d.EventID.String(), EventType: d.EventType, EventSubject: d.EventSubject,
		Attempts: d.Attempts, Priority: d.Priority, CreatedAt: d.CreatedAt, DueAt: d.DueAt, FinishedAt: d.FinishedAt,
		Discarded:  d.Discarded,
		HeldReason: d.HeldReason, ReplayOf: idOrEmpty(d.ReplayOf), ReplayedBy: idOrEmpty(d.ReplayedBy), Erased: d.Erased,
	}
}

func attemptOf(a storage.Attempt) wire.Attempt {
	body := wire.Attempt{
		DeliveryID: idOrEmpty(a.DeliveryID), Number: a.Number, Outcome: string(a.Outcome), Error: a.Error,
		Status: a.Status, DurationMS: float64(a.Duration.Microseconds()) / 1000, EndedAt: a.EndedAt,
	}
	text := string(a.Response)
	for cut := 1; len(a.Response) == storage.MaxExcerpt && cut < utf8.UTFMax && !utf8.ValidString(text); cut++ {
		text = text[:len(text)-1] // The excerpt may end in the middle of a character.
	}
	if utf8.ValidString(text) && !strings.Contains(text, "\x00") {
		body.Response = text
	} else {
		body.ResponseBase64 = a.Response
	}
	return body
}

func idOrEmpty(id storage.DeliveryID) string {
	if id == 0 {
		return ""
	}
	return id.String()
}
