package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/jsonx"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/event/cloudevent"
	"github.com/waybillhq/waybill/internal/event/eventid"
	"github.com/waybillhq/waybill/internal/event/staged"
	"github.com/waybillhq/waybill/internal/ingest"
	"github.com/waybillhq/waybill/internal/ingest/provider"
	"github.com/waybillhq/waybill/pkg/outbox"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// EventID is an event's public id.
type EventID = outbox.ID

// ParseEventID reads what an EventID's String method wrote.
func ParseEventID(text string) (EventID, error) {
	return outbox.ParseID(text)
}

// Event is something that happened, or a job to do. It never changes, unless it is erased.
type Event struct {
	ID EventID

	// Position is an outbox event's place in the log, counting from 1 with no gaps. It is 0 for a webhook or a job.
	// On a sharded keyspace, each partition has a log, which counts on from its number times 2^45.
	Position int64

	Type    string
	Tenant  string
	Subject string
	Actor   string

	// Source is what its emitter said or, for a webhook or a job, the name of the source through which it came.
	Source string

	// Key is the idempotency key, the provider's delivery id or the CloudEvent's id.
	Key string

	// Metadata is a JSON object, or nil.
	Metadata json.RawMessage

	// Headers are the provider's own headers on a webhook.
	Headers http.Header

	// Query has those parameters of a webhook's URL that its source keeps. No signature covers them.
	Query url.Values

	ContentType string

	// Payload is exactly the bytes that were given, with a webhook's Content-Encoding undone. See also [Event.JSON].
	Payload []byte

	// OccurredAt is what its emitter said, or zero.
	OccurredAt time.Time

	// CreatedAt is when it was stored. For an outbox event that is when it was relayed, and never goes backwards.
	CreatedAt time.Time

	// ErasedAt is set if this is only the marker that [Store.Erase] has left. No handler, consumer or receiver gets one.
	ErasedAt time.Time
	// ContentHidden is true if Payload, Metadata, Headers and Query are left out, as they are for [ScopeInspect].
	ContentHidden bool
}

// JSON returns the payload if it is JSON or, if it is a form such as GitHub and Slack can send, the JSON in its payload
// field. It reports false for anything else, and for JSON that is not UTF-8 or is nested more than 100 deep.
func (e Event) JSON() ([]byte, bool) {
	if jsonx.Embeddable(e.Payload) {
		return e.Payload, true
	}
	if payload, ok := provider.FormPayload(e.ContentType, e.Payload); ok && jsonx.Embeddable(payload) {
		return payload, true
	}
	return nil, false
}

// WriteCloudEvent writes the event in the JSON format of CloudEvents 1.0.
func (e Event) WriteCloudEvent(w io.Writer) error {
	return cloudevent.Write(w, e.emitted(), e.ID, e.Position)
}

// CloudEventHeaders returns the headers that make a request with the event's payload a CloudEvent in binary mode.
func (e Event) CloudEventHeaders() (http.Header, error) {
	return cloudevent.Headers(e.emitted(), e.ID, e.Position)
}

func (e Event) emitted() outbox.Event {
	return outbox.Event{
		Type: e.Type, Payload: e.Payload, ContentType: e.ContentType, Tenant: e.Tenant, Subject: e.Subject, Key: e.Key,
		Source: e.Source, Actor: e.Actor, OccurredAt: cmp.Or(e.OccurredAt, e.CreatedAt), Metadata: e.Metadata,
		KeyPerSource: e.Key != "" && e.ID == eventid.New(eventid.CloudEvent, e.Key, e.Tenant, e.Source),
	}
}

// GetEvent returns an event with its payload.
func (s *Store) GetEvent(ctx context.Context, id EventID) (Event, error) {
	event, err := s.getEvent(ctx, id)
	if errors.Is(err, ErrNotFound) {
		s.relayCommitted(ctx) // It may have been emitted a moment ago.
		return s.getEvent(ctx, id)
	}
	return event, err
}

func (s *Store) getEvent(ctx context.Context, id EventID) (Event, error) {
	if s.isSharded() {
		return sharded{s}.getEvent(ctx, id)
	}
	return result(ctx, s.read, func(t *tx) (Event, error) {
		heads, err := t.visibleEvents(t.FindEvents(t.ctx, [][]byte{id[:]}))
		if err != nil {
			return Event{}, err
		}
		if err := t.reserveEvents(slicex.Map(heads, idOfEvent)); err != nil {
			return Event{}, err
		}
		events, err := t.loadEventsInOrder(slicex.Map(heads, idOfEvent))
		if err == nil && len(events) == 0 {
			err = errorf(ErrNotFound, "there is no event %s; it may be past its retention", id)
		}
		return only(events, err)
	})
}

// EventKey is what makes an outbox event unique.
type EventKey struct {
	Tenant string
	Key    string

	// Source is set only for a CloudEvent, whose key is its id.
	Source string
}

// FindEvent returns the outbox event that was emitted with a key.
func (s *Store) FindEvent(ctx context.Context, key EventKey) (Event, error) {
	if err := s.confine(&key.Tenant); err != nil {
		return Event{}, err
	}
	emitted := staged.Event{Tenant: key.Tenant, Key: key.Key, Source: key.Source, KeyPerSource: key.Source != ""}
	event, err := s.GetEvent(ctx, emitted.NewID())
	if errors.Is(err, ErrNotFound) {
		err = errorf(ErrNotFound, "there is no event with the key %.260q; it may be past its retention", key.Key)
	}
	return event, err
}

// loadEvents returns, by row id, those of the events that are still there.
func (t *tx) loadEvents(ids []int64) (map[int64]Event, error) {
	events, unreadable, err := t.loadReadable(ids)
	return events, cmp.Or(err, cmp.Or(slices.Collect(maps.Values(unreadable))...))
}

// loadReadable is loadEvents, except that an event which cannot be read, as for want of its key, fails by itself.
func (t *tx) loadReadable(ids []int64) (events map[int64]Event, unreadable map[int64]error, _ error) {
	if len(ids) == 0 {
		return nil, nil, nil
	}
	rows, err := t.GetEvents(t.ctx, ids)
	events, unreadable = make(map[int64]Event, len(rows)), map[int64]error{}
	for _, row := range rows {
		if !t.store.seesContent() {
			row.Payload, row.Metadata, row.Headers, row.Size = nil, nil, nil, 0
		}
		event, err := t.store.eventFrom(row)
		if err != nil {
			unreadable[row.ID] = err
		}
		event.ContentHidden = !t.store.seesContent()
		events[row.ID] = event
	}
	return events, unreadable, err
}

// isErased is true of a marker. A claim passes over one, since its event can be erased between the claim's two steps.
func isErased(e Event) bool {
	return !e.ErasedAt.IsZero()
}

func (t *tx) loadEventsInOrder(ids []int64) ([]Event, error) {
	loaded, err := t.loadEvents(ids)
	events := make([]Event, 0, len(loaded))
	for _, id := range ids {
		if event, found := loaded[id]; found {
			events = append(events, event)
		}
	}
	return events, err
}

// eventHeadsOf returns the deliveries' events by id.
func (t *tx) eventHeadsOf(rows []driver.Delivery) (map[int64]driver.EventHead, error) {
	return t.eventHeads(eventIDs(rows))
}

// eventHeads reads any number, by id.
func (t *tx) eventHeads(all []int64) (map[int64]driver.EventHead, error) {
	heads := make(map[int64]driver.EventHead, len(all))
	for ids := range slices.Chunk(all, driver.LineRows) {
		found, err := t.GetEventHeads(t.ctx, ids)
		if err != nil {
			return nil, err
		}
		for _, head := range found {
			heads[head.ID] = head
		}
	}
	return heads, nil
}

func (s *Store) eventFrom(row driver.Event) (Event, error) {
	payload, err := originalPayload(row, s.keys)
	if err != nil {
		return Event{}, fmt.Errorf("the payload of event %s cannot be read: %w", EventID(row.PublicID), err)
	}
	event := Event{
		ID: EventID(row.PublicID), Position: valueOf(row.Position), Type: row.Type, Tenant: row.Tenant,
		Subject: row.Subject, Actor: row.Actor, Source: row.Source, Key: row.IdempotencyKey, ContentType: row.ContentType,
		Payload: payload, OccurredAt: timeOrZero(row.OccurredAt), CreatedAt: timeAt(row.CreatedAt),
		ErasedAt: timeOrZero(row.ErasedAt),
	}
	// Drivers differ on whether an empty value is nil.
	if event.Payload == nil {
		event.Payload = []byte{}
	}
	if len(row.Metadata) > 0 {
		event.Metadata = row.Metadata
	}
	if len(row.Headers) > 0 {
		if event.Headers, event.Query, err = ingest.ReadHeaders(row.Headers); err != nil {
			return Event{}, fmt.Errorf("read the headers of event %s: %w", event.ID, err)
		}
	}
	return event, nil
}

// eventSize is what byte budgets count.
func eventSize(row driver.Event) int64 {
	return int64(len(row.Payload) + len(row.Metadata) + len(row.Headers))
}

func idOfEvent(head driver.EventHead) int64 {
	return head.ID
}
