package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/event/staged"
	"github.com/waybillhq/waybill/internal/routing"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// PreviewOptions are a subscription that need not exist, and the events to try it on.
type PreviewOptions struct {
	// These are as in [SubscriptionOptions]. To try a consumer's filter, set AllTenants.
	Tenant     string
	AllTenants bool
	EventTypes []string
	Sources    []string
	Filter     string
	Transform  Transform
	Format     Format

	// Limit is how many of the newest events of that tenant, or those sources, and of those types are tried. It is up to
	// 100, and 20 by default.
	Limit int

	// Event is the id of the one event to try instead, whatever its labels. Payload is the JSON of one to make up, which
	// has the Type.
	Event   string
	Type    string
	Payload json.RawMessage
}

// Preview is what a subscription would make of some events, newest first.
type Preview struct {
	Events []Previewed

	// More is true if it stopped before the Limit, because it had searched 10,000 events, loaded 8 MiB or taken a second.
	More bool
}

// Previewed is what it would make of one.
type Previewed struct {
	ID        EventID
	Type      string
	CreatedAt time.Time

	// Taken is what the filter says. Error is why the filter or the transformation failed, if it did.
	Taken bool
	Error string

	// Body and Headers are set for an event that is taken, if the transformation or the format would change it. The bodies
	// share 1 MiB, and one that is longer than its share ends in an ellipsis.
	Body    string
	Headers map[string]string
}

const (
	defaultPreviewed = 20
	maxPreviewed     = 100
	previewBytes     = units.MiB
	previewTime      = time.Second
)

// Preview is a dry run of a filter and a transformation. It stores and sends nothing. A tenant can have one under way in
// a process, and a second is an [ErrUnavailable].
func (s *Store) Preview(ctx context.Context, options PreviewOptions) (preview Preview, _ error) {
	if s.tenant != "" {
		if _, isBusy := s.previews.LoadOrStore(s.tenant, true); isBusy {
			return preview, errorf(ErrUnavailable, "another preview of this tenant's is under way; try again")
		}
		defer s.previews.Delete(s.tenant)
	}
	o := SubscriptionOptions{
		Tenant: options.Tenant, AllTenants: options.AllTenants, EventTypes: options.EventTypes, Sources: options.Sources,
		Filter: options.Filter, Transform: options.Transform, Format: options.Format,
	}.tidied()
	if !s.seesContent() { // What a filter takes gives its payloads away.
		return preview, needsScope(ScopeRead)
	}
	if err := cmp.Or(s.checkAnyQueue(), s.checkReach(&o), o.validate(), options.check()); err != nil {
		return preview, err
	}
	events, more, err := s.eventsToPreview(ctx, options, o)
	if err != nil {
		return preview, err
	}
	target, began := Target{filters: filters{present: o.Filter}, Transform: o.Transform, Format: o.Format}, time.Now()
	preview = Preview{Events: []Previewed{}, More: more}
	for _, event := range events {
		if time.Since(began) > previewTime {
			preview.More = true
			break
		}
		preview.Events = append(preview.Events, target.preview(event, previewBytes/len(events)))
	}
	return preview, nil
}

func (o PreviewOptions) check() error {
	switch {
	case o.Limit < 0 || o.Limit > maxPreviewed:
		return errorf(ErrInvalid, "the limit is %d; it must be from 1 to %d", o.Limit, maxPreviewed)
	case o.Event != "" && o.Payload != nil:
		return errorf(ErrInvalid, "give an event or a payload, not both")
	case o.Type != "" && o.Payload == nil:
		return errorf(ErrInvalid, "a type is for the event that a payload makes up; to choose recent events, give event_types")
	}
	return nil
}

func (t *Target) preview(event Event, bodyLimit int) Previewed {
	p := Previewed{ID: event.ID, Type: event.Type, CreatedAt: event.CreatedAt}
	var err error
	if p.Taken, err = t.Takes(Claimed{Event: event, filterID: 1}); p.Taken && (t.Wraps() || !t.Transform.IsZero()) {
		if event, p.Headers, err = t.Shape(event); err == nil {
			p.Body = check.Clean(string(event.Payload[:min(len(event.Payload), bodyLimit+1)]), bodyLimit)
		}
	}
	if err != nil {
		p.Error = check.Clean(err.Error(), maxError)
	}
	return p
}

func (s *Store) eventsToPreview(ctx context.Context, options PreviewOptions, o SubscriptionOptions) ([]Event, bool, error) {
	if options.Event != "" || options.Payload != nil {
		event, err := s.sampleEvent(ctx, TestEvent{Event: options.Event, Type: options.Type, Payload: options.Payload}, o.Tenant)
		return []Event{event}, false, err
	}
	s.relayCommitted(ctx)
	return s.recentEvents(ctx, o, cmp.Or(options.Limit, defaultPreviewed))
}

// recentEvents returns the newest that a subscription would take but for its filter, and whether it stopped early.
func (s *Store) recentEvents(ctx context.Context, o SubscriptionOptions, limit int) ([]Event, bool, error) {
	if s.isSharded() {
		return sharded{s}.recentEvents(ctx, o, limit)
	}
	var more bool
	events, err := result(ctx, s.read, func(t *tx) ([]Event, error) {
		for _, name := range o.Sources {
			if _, err := t.source(name, t.findQueue); err != nil {
				return nil, err
			}
		}
		scan := backwardScan{
			tx: t, before: math.MaxInt64, EventSearch: EventSearch{EventFilter: EventFilter{Tenant: o.Tenant}},
			rule: &routing.Rule{Tenant: o.Tenant, AllTenants: o.AllTenants, Types: o.EventTypes, Sources: o.Sources},
		}
		found, ended, err := scan.run(int32(limit)) //nolint:gosec // It has been checked.
		if err != nil {
			return nil, err
		}
		sizeOf := func(row driver.EventLabels) int64 { return row.Size }
		rows := withinBudget(found, DefaultClaimBytes, sizeOf)
		more = len(rows) < len(found) || !ended && len(found) < limit
		if err := reserveFor(t, rows, sizeOf); err != nil {
			return nil, err
		}
		return t.loadEventsInOrder(slicex.Map(rows, idOfLabels))
	})
	return events, more, err
}

// sampleEvent returns the stored event that a test or a preview names, or makes one up for a tenant.
func (s *Store) sampleEvent(ctx context.Context, sample TestEvent, tenant string) (Event, error) {
	if sample.Event == "" {
		e := staged.Event{Type: cmp.Or(sample.Type, testType), Payload: sample.Payload}
		if e.Payload == nil {
			var err error
			if e.Payload, err = s.exampleOf(ctx, sample.Type, tenant); err != nil {
				return Event{}, err
			}
		}
		err := cmp.Or(check.InField("payload", check.Payload(e.Payload, staged.DefaultMaxPayload)),
			check.InField("type", cmp.Or(s.checkTypes(sample.Type), e.Check(staged.DefaultMaxPayload))))
		return Event{
			ID: e.NewID(), Type: e.Type, Tenant: tenant, ContentType: "application/json", Payload: e.Payload,
			CreatedAt: time.Now().UTC(),
		}, err
	}
	event, err := s.storedSample(ctx, sample)
	return event, check.InField("event", err)
}

func (s *Store) storedSample(ctx context.Context, sample TestEvent) (Event, error) {
	if sample.Type != "" || sample.Payload != nil {
		return Event{}, errorf(ErrInvalid, "give an event, or a type and a payload, not both")
	}
	id, err := ParseEventID(sample.Event)
	if err != nil {
		return Event{}, errorf(ErrInvalid, "%w", err)
	}
	event, err := s.GetEvent(ctx, id)
	if err == nil && !s.seesAllQueues() && !s.mayHave(event) {
		return Event{}, errorf(ErrNotFound, "there is no event %s that a subscription of this key's could take", id)
	}
	if err == nil && isErased(event) {
		return Event{}, errorf(ErrConflict, "event %s has been erased", id)
	}
	return event, err
}

// mayHave reports whether a key that only manages subscriptions could have an event sent to itself.
func (v view) mayHave(e Event) bool {
	return e.Position != 0 && v.checkTypes(e.Type) == nil
}
