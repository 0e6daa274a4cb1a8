package storage

import (
	"math"
	"time"

	"github.com/waybillhq/waybill/internal/routing"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// history is the past events among which a subscription's are: the outbox log or, if it names sources, all events. A
// place in it is a position in the one case, and a row's id in the other.
type history struct {
	t      *tx
	rule   routing.Rule
	filter string
}

func (t *tx) historyOf(row driver.Subscription) (history, error) {
	rule, err := ruleOf(row)
	return history{t, rule, string(row.ContentFilter)}, err
}

func (h history) isInbound() bool {
	return len(h.rule.Sources) > 0
}

// startAt returns the place after which to look for the events since a time.
func (h history) startAt(since time.Time) (int64, error) {
	if !h.isInbound() {
		return h.t.startOfHistory(since)
	}
	scan := backwardScan{tx: h.t, before: math.MaxInt64}
	if err := scan.skipTo(since.Add(-idSlack).UnixMicro()); err != nil || scan.before == math.MaxInt64 {
		return 0, err
	}
	return scan.before - 1, nil
}

// historySearch is what a search of a history has found.
type historySearch struct {
	logScan

	// undecided has the filter's id for each event that a screen could not judge.
	undecided map[int64]*int64
}

// search looks for up to limit events that the subscription takes, after a place and within a time. A filter needs their
// payloads, of which it loads so many bytes at most.
func (h history) search(after, since, until int64, limit int32, bytes int64) (s historySearch, err error) {
	if h.filter == "" {
		bytes = math.MaxInt64
	}
	s.logScan = logScan{limit: limit, bytes: bytes, position: after}
	if h.isInbound() {
		s.read = before(min(until, math.MaxInt64-idSlack.Microseconds())+idSlack.Microseconds(), h.readInbound)
	} else {
		lowWater, err := h.t.counter(lowWaterMark)
		if err != nil {
			return s, err
		}
		s.read, s.position = before(until, h.readLog), max(after, lowWater)
	}
	rules, err := h.t.catalogueFor(h.rule.Tenant)
	if err != nil {
		return s, err
	}
	s.matches = func(e driver.LogEntry) bool {
		routed := rules.routed(e)
		routed.Inbound = h.isInbound()
		return e.CreatedAt >= since && e.CreatedAt < until && h.rule.Match(routed) == routing.Taken
	}
	if err := s.run(); err != nil {
		return s, err
	}
	s.found, s.undecided, err = h.t.screenStored(h.filter, s.found)
	return s, err
}

func (h history) readLog(after *int64, limit int32) ([]driver.LogEntry, error) {
	if h.rule.AllTenants {
		return h.t.wholeLog(after, limit)
	}
	return h.t.ReadLogByTenant(h.t.ctx, h.rule.Tenant, after, limit)
}

// readInbound leaves an outbox event without its source, which is only a label and so must match none.
func (h history) readInbound(after *int64, limit int32) ([]driver.LogEntry, error) {
	rows, err := h.t.ScanEventsForward(h.t.ctx, *after, limit)
	entries := make([]driver.LogEntry, len(rows))
	for i, row := range rows {
		entries[i] = driver.LogEntry{
			ID: row.ID, Position: &rows[i].ID, Type: row.Type, Subject: row.Subject, Size: row.Size, CreatedAt: row.CreatedAt,
			ErasedAt: row.ErasedAt,
		}
		if row.Position == nil {
			entries[i].Source = row.Source
		}
	}
	return entries, err
}
