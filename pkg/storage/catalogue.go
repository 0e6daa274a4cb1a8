package storage

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// EventType is an entry of the catalogue, which describes events for people, and can keep a type from tenants.
type EventType struct {
	Name string
	EventTypeOptions
	CreatedAt, UpdatedAt time.Time
}

const (
	maxCatalogue = 10_000

	// maxCataloguePage is less than MaxBatch, since an entry can be large.
	maxCataloguePage = 100
)

// PutEventType adds a type to the catalogue, or replaces all that it says of one. The catalogue holds up to 10,000.
func (s *Store) PutEventType(ctx context.Context, name string, options EventTypeOptions) (EventType, error) {
	s = s.first()
	name, options = paste.Value(name), options.tidied()
	if err := cmp.Or(s.checkUnconfined(), check.InField("name", checkTypeName(name)), options.validate()); err != nil {
		return EventType{}, err
	}
	defer s.catalogues.expire()
	return result(ctx, s.write, func(t *tx) (EventType, error) {
		if err := t.requireFence("the catalogue of event types", 2); err != nil {
			return EventType{}, err
		}
		row, err := t.lockEventType(name)
		isNew := errors.Is(err, ErrNotFound)
		if isNew {
			row, err = t.addEventType(name)
		}
		before := eventTypeFrom(row)
		changed := changedOptions(before.EventTypeOptions, options)
		if err != nil || !isNew && len(changed) == 0 {
			return before, err
		}
		row.Description, row.JsonSchema, row.Example = options.Description, options.Schema, options.Example
		row.Deprecated, row.Internal, row.Validated = options.Deprecated, options.Internal, options.Validated
		row.UpdatedAt = t.now
		if err := t.UpdateEventType(t.ctx, row); err != nil {
			return EventType{}, err
		}
		if err := t.auditChange("event_type", isNew, act{target: name}, changed); err != nil {
			return EventType{}, err
		}
		return eventTypeFrom(row), t.outdateCatalogue()
	})
}

// GetEventType returns what the catalogue says of a type. For a tenant's key, there is no internal type.
func (s *Store) GetEventType(ctx context.Context, name string) (EventType, error) {
	s = s.anyPartition()
	return result(ctx, s.read, func(t *tx) (EventType, error) {
		row, err := t.findEventType(paste.Value(name))
		return eventTypeFrom(row), err
	})
}

// ListEventTypes lists the catalogue by name. A page has at most 100 types, whatever its limit. For a tenant's key, it
// has no internal type.
func (s *Store) ListEventTypes(ctx context.Context, options PageOptions) (Page[EventType], error) {
	s = s.anyPartition()
	limit, err := options.limit()
	if err != nil {
		return Page[EventType]{}, err
	}
	if check.Text("cursor", options.Cursor, check.MaxLabel) != nil {
		return Page[EventType]{}, errBadCursor
	}
	rows, err := result(ctx, s.read, func(t *tx) ([]driver.EventType, error) {
		if s.tenant != "" {
			return t.ListPublicTypes(t.ctx, options.Cursor)
		}
		return t.ListEventTypes(t.ctx, options.Cursor)
	})
	page := cutPage(rows, min(limit, maxCataloguePage), func(row driver.EventType) string { return row.Name })
	return mapPage(page, eventTypeFrom), err
}

// DeleteEventType takes a type out of the catalogue. Its events and subscriptions stay as they are. An internal type
// becomes public by this, unless unlisted types are internal.
func (s *Store) DeleteEventType(ctx context.Context, name string) error {
	s = s.first()
	if err := s.checkUnconfined(); err != nil {
		return err
	}
	defer s.catalogues.expire()
	return s.write(ctx, func(t *tx) error {
		row, err := t.lockEventType(paste.Value(name))
		if err != nil {
			return err
		}
		if err := t.DeleteEventType(t.ctx, row.Name); err != nil {
			return err
		}
		if err := t.audit(act{action: "event_type.delete", target: row.Name}); err != nil {
			return err
		}
		return t.outdateCatalogue()
	})
}

// exampleOf returns the payload of a test event. A type that the tenant cannot get has no example.
func (s *Store) exampleOf(ctx context.Context, name, tenant string) ([]byte, error) {
	if name == "" {
		return []byte(testPayload), nil
	}
	listed, err := s.GetEventType(ctx, name)
	if errors.Is(err, ErrNotFound) || err == nil && (len(listed.Example) == 0 || listed.Internal && tenant != "") {
		return []byte(testPayload), nil
	}
	return listed.Example, err
}

func (t *tx) findEventType(name string) (_ driver.EventType, err error) {
	var rows []driver.EventType
	if checkTypeName(name) == nil { // PostgreSQL would fail on a name that is not text.
		rows, err = t.GetEventType(t.ctx, name)
	}
	if err == nil && (len(rows) == 0 || rows[0].Internal && t.store.tenant != "") {
		err = errorf(ErrNotFound, "there is no event type %.260q in the catalogue", name)
	}
	return only(rows, err)
}

// lockEventType locks the whole catalogue, so that a type which it does not find stays free, and the count right.
func (t *tx) lockEventType(name string) (driver.EventType, error) {
	if _, err := t.lockCounter(catalogueVersion); err != nil {
		return driver.EventType{}, err
	}
	return t.findEventType(name)
}

func (t *tx) addEventType(name string) (driver.EventType, error) {
	n, err := t.CountEventTypes(t.ctx)
	if err != nil {
		return driver.EventType{}, err
	}
	if n >= maxCatalogue {
		return driver.EventType{}, errorf(ErrConflict, "the catalogue has %d event types, which is the limit", n)
	}
	return driver.EventType{Name: name, CreatedAt: t.now}, t.InsertEventType(t.ctx, name, t.now)
}

func eventTypeFrom(row driver.EventType) EventType {
	return EventType{
		Name: row.Name, CreatedAt: timeAt(row.CreatedAt), UpdatedAt: timeAt(row.UpdatedAt),
		EventTypeOptions: EventTypeOptions{
			Description: row.Description, Schema: row.JsonSchema, Example: row.Example, Deprecated: row.Deprecated,
			Internal: row.Internal, Validated: row.Validated,
		},
	}
}
