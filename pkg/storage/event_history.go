package storage

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/routing"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// EventFilter chooses outbox events. A field that is zero matches all.
type EventFilter struct {
	Subject string
	Tenant  string

	// Type is a type, or a prefix such as "invoice.*".
	Type string

	// Since and Until bound CreatedAt: from Since, and before Until.
	Since, Until time.Time

	// Its Cursor is a position: the list starts after it.
	PageOptions
}

// ListEvents lists outbox events in the order of their positions. One call searches a bounded part of the log and
// loads a bounded number of bytes, so a page can be short, or empty, and still have a Next.
func (s *Store) ListEvents(ctx context.Context, filter EventFilter) (Page[Event], error) {
	if s.isSharded() {
		return sharded{s}.ListEvents(ctx, filter)
	}
	if err := s.checkFilter(&filter); err != nil {
		return Page[Event]{}, err
	}
	limit, after, err := filter.numbered()
	if err != nil {
		return Page[Event]{}, err
	}
	s.relayCommitted(ctx)
	return result(ctx, s.read, func(t *tx) (page Page[Event], _ error) {
		start, err := t.startOfHistory(filter.Since)
		if err != nil {
			return page, err
		}
		rules, err := t.catalogueFor(s.tenant)
		if err != nil {
			return page, err
		}
		search := logScan{
			read:    before(untilColumn(filter.Until), t.readerFor(filter)),
			matches: func(e driver.LogEntry) bool { return s.matches(filter, rules.routed(e), e.Subject) },
			limit:   limit, bytes: DefaultClaimBytes, position: max(after, start),
		}
		if err := search.run(); err != nil {
			return page, err
		}
		if err := reserveFor(t, search.found, entrySize); err != nil {
			return page, err
		}
		if !search.ended {
			page.Next = strconv.FormatInt(search.position, 10)
		}
		page.Items, err = t.loadEventsInOrder(entryIDs(search.found))
		return page, err
	})
}

// checkFilter also confines the filter to the view's tenant.
func (v view) checkFilter(f *EventFilter) error {
	return cmp.Or(v.checkAnyQueue(), v.confine(&f.Tenant), check.InField("type", cmp.Or(v.checkTypes(f.Type), f.types().Check())),
		check.Text("subject", f.Subject, check.MaxSubject), check.Text("tenant", f.Tenant, check.MaxLabel))
}

func (f EventFilter) types() routing.Patterns {
	return routing.Patterns{cmp.Or(f.Type, "*")}
}

// matches compares all but the times. A tenant's lists have only what a subscription to the same types would get.
func (v view) matches(f EventFilter, e routing.Event, subject string) bool {
	if f.Subject != "" && f.Subject != subject {
		return false
	}
	if v.tenant != "" {
		return routing.Rule{Tenant: v.tenant, Types: f.types()}.Match(e) == routing.Taken
	}
	return f.types().Match(e.Type) && (f.Tenant == "" || f.Tenant == e.Tenant)
}

// startOfHistory returns the position after which to look for the events since a time, which may be zero. An event
// below the low-water mark may linger for a dead letter's sake, but is not history.
func (t *tx) startOfHistory(since time.Time) (int64, error) {
	if since.IsZero() {
		return t.counter(lowWaterMark)
	}
	return t.lastBefore(since.UnixMicro())
}

// readerFor uses the index that is likely to leave the fewest entries to pass over. A tenant never reads by subject:
// how far such a search got would tell it of other tenants' subjects.
func (t *tx) readerFor(f EventFilter) logReader {
	return func(after *int64, limit int32) ([]driver.LogEntry, error) {
		switch {
		case f.Subject != "" && t.store.tenant == "":
			return t.ReadLogBySubject(t.ctx, f.Subject, after, limit)
		case f.Tenant != "":
			return t.ReadLogByTenant(t.ctx, f.Tenant, after, limit)
		case f.Type != "" && !strings.HasSuffix(f.Type, "*"):
			return t.ReadLogByType(t.ctx, f.Type, after, limit)
		}
		return t.ReadLog(t.ctx, after, limit)
	}
}

// untilColumn converts the end of a range, which is zero if there is none.
func untilColumn(until time.Time) int64 {
	if until.IsZero() {
		return math.MaxInt64
	}
	return until.UnixMicro()
}
