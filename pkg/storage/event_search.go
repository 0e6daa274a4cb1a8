package storage

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/routing"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// EventSearch chooses among all events: webhooks, jobs and outbox events. A field that is zero matches all.
type EventSearch struct {
	// Source is a source's name, or what an emitter gave.
	Source string

	// Its Cursor is the Next of the page before.
	EventFilter
}

// EventSummary is an event without its payload, and how its deliveries stand.
type EventSummary struct {
	ID                                 EventID
	Type, Tenant, Subject, Source, Key string

	// Size is the bytes of payload, metadata and headers.
	Size      int64
	CreatedAt time.Time
	ErasedAt  time.Time

	// States counts its deliveries, but for those that were replayed. It is nil if the page's events have over 2,000 in
	// all, and this one's were not counted.
	States map[State]int
}

// idSlack is how far creation times may run against the order of ids, since a transaction reads the clock before it
// inserts.
const idSlack = 5 * time.Second

// SearchEvents lists events, newest first. One call looks at up to 10,000, so a page can be short, or empty, and still
// have a Next.
func (s *Store) SearchEvents(ctx context.Context, search EventSearch) (Page[EventSummary], error) {
	if s.isSharded() {
		return sharded{s}.SearchEvents(ctx, search)
	}
	limit, cursor, err := search.numbered()
	if err != nil {
		return Page[EventSummary]{}, err
	}
	if err := cmp.Or(s.checkFilter(&search.EventFilter), check.Text("source", search.Source, check.MaxSubject)); err != nil {
		return Page[EventSummary]{}, err
	}
	s.relayCommitted(ctx)
	return result(ctx, s.read, func(t *tx) (page Page[EventSummary], _ error) {
		scan := backwardScan{tx: t, EventSearch: search, before: cmp.Or(cursor, math.MaxInt64)}
		if cursor == 0 && !search.Until.IsZero() {
			if err := scan.skipTo(search.Until.Add(idSlack).UnixMicro()); err != nil {
				return page, err
			}
		}
		found, ended, err := scan.run(limit)
		if err != nil {
			return page, err
		}
		if !ended {
			page.Next = strconv.FormatInt(scan.before, 10)
		}
		page.Items, err = t.summarise(found)
		return page, err
	})
}

// backwardScan reads events from the newest to the oldest: by position within a tenant, and otherwise by row id.
type backwardScan struct {
	*tx
	EventSearch

	// before is the position or id that it has reached.
	before int64

	// rule, if it is set, decides what matches in place of the search.
	rule *routing.Rule
	// catalogue is set if that, or the view, is a tenant's.
	catalogue *catalogue
}

func (s *backwardScan) read(before int64, limit int32) ([]driver.EventLabels, error) {
	if s.Tenant != "" {
		return s.ScanTenantEvents(s.ctx, s.Tenant, &before, limit)
	}
	return s.ScanEvents(s.ctx, before, limit)
}

func (s *backwardScan) cursorOf(row driver.EventLabels) int64 {
	if s.Tenant != "" {
		return *row.Position
	}
	return row.ID
}

// skipTo bisects, so that a search of last week need not read this week first.
func (s *backwardScan) skipTo(micros int64) error {
	newest, err := s.read(s.before, 1)
	if err != nil || len(newest) == 0 {
		return err
	}
	low, high := int64(0), s.cursorOf(newest[0])+1
	for low+1 < high {
		middle := low + (high-low)/2
		rows, err := s.read(middle+1, 1)
		if err != nil {
			return err
		}
		if len(rows) > 0 && rows[0].CreatedAt >= micros {
			high = middle
		} else {
			low = middle
		}
	}
	s.before = high
	return nil
}

// run reads as little as it would need if every event matched, and twice as much each time that falls short.
func (s *backwardScan) run(limit int32) (found []driver.EventLabels, ended bool, err error) {
	if s.catalogue, err = s.catalogueFor(s.Tenant); err != nil {
		return nil, false, err
	}
	for step, read := min(limit+1, MaxBatch), 0; read < scanRows; step = min(2*step, MaxBatch) {
		rows, err := s.read(s.before, step)
		if err != nil {
			return nil, false, err
		}
		for _, row := range rows {
			if timeAt(row.CreatedAt).Add(idSlack).Before(s.Since) {
				return found, true, nil
			}
			if s.matches(row) {
				if len(found) == int(limit) {
					return found, false, nil
				}
				found = append(found, row)
			}
			s.before = s.cursorOf(row)
		}
		if len(rows) < int(step) {
			return found, true, nil
		}
		read += len(rows)
	}
	return found, false, nil
}

func (s *backwardScan) matches(row driver.EventLabels) bool {
	event := s.catalogue.routed(driver.LogEntry{Type: row.Type, Tenant: row.Tenant, Source: row.Source, ErasedAt: row.ErasedAt})
	if s.rule != nil {
		event.Inbound = row.Position == nil
		return s.rule.Match(event) == routing.Taken
	}
	inRange := !timeAt(row.CreatedAt).Before(s.Since) && row.CreatedAt < untilColumn(s.Until)
	fromSource := s.Source == "" || s.Source == row.Source
	return inRange && fromSource && s.store.matches(s.EventFilter, event, row.Subject)
}

func (t *tx) summarise(rows []driver.EventLabels) ([]EventSummary, error) {
	if len(rows) == 0 {
		return []EventSummary{}, nil
	}
	ids := slicex.Map(rows, idOfLabels)
	deliveries, err := t.SomeDeliveriesOfEvents(t.ctx, ids)
	firstUncounted := int64(math.MaxInt64)
	if len(deliveries) == driver.SomeDeliveries { // The query stopped, perhaps among the last event's deliveries.
		firstUncounted = deliveries[len(deliveries)-1].EventID
	}
	if deliveries, err = t.visible(deliveries, err); err != nil {
		return nil, err
	}
	states := map[int64]map[State]int{}
	for _, id := range ids {
		if id < firstUncounted {
			states[id] = map[State]int{}
		}
	}
	for _, d := range deliveries {
		if d.EventID < firstUncounted && d.ReplayedBy == nil {
			states[d.EventID][State(d.State)]++
		}
	}
	return slicex.Map(rows, func(row driver.EventLabels) EventSummary {
		return EventSummary{
			ID: EventID(row.PublicID), Type: row.Type, Tenant: row.Tenant, Subject: row.Subject, Source: row.Source,
			Key: row.IdempotencyKey, Size: row.Size, CreatedAt: timeAt(row.CreatedAt), States: states[row.ID],
			ErasedAt: timeOrZero(row.ErasedAt),
		}
	}), nil
}
