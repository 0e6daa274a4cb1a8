package storage

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/event/staged"
	"github.com/waybillhq/waybill/internal/origin"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// An erasure goes through phases, each of which searches one place in bounded batches. A row only ever moves from an
// earlier phase's place to a later one's, so none can slip past.

// erasureProgress is the column progress.
type erasureProgress struct {
	Note string `json:"note,omitempty"`
	// Phase is an index of erasurePhases. Cursor is how far it has got there, and Last where it stops.
	Phase  int   `json:"phase"`
	Cursor int64 `json:"cursor,omitempty"`
	Last   int64 `json:"last,omitempty"`
	Erased
}

// erasurePhases each do one batch, and report whether they have ended. Their order is part of the stored format.
var erasurePhases = []func(*eraser) (ended bool, _ error){
	(*eraser).staged, (*eraser).rejected, (*eraser).namedEvent, (*eraser).outboxEvents, (*eraser).inboundEvents,
	(*eraser).stagedSince, (*eraser).notices, // A notice of a dead letter may have been staged meanwhile.
	(*eraser).tombstones, (*eraser).auditEntries, (*eraser).tenantRecords, (*eraser).archives,
}

func (p erasureProgress) isDone() bool {
	return p.Phase >= len(erasurePhases)
}

const (
	// erasedRows bounds the events of one batch, and searchedRows the rows that it looks at by their ids.
	erasedRows   = 200
	searchedRows = 5000
)

// eraser is one batch.
type eraser struct {
	*tx
	ErasureOptions
	*erasureProgress
	event EventID
}

func newEraser(t *tx, options ErasureOptions, progress *erasureProgress) *eraser {
	event, _ := ParseEventID(paste.Value(options.Event)) // It has been checked, or is empty.
	return &eraser{tx: t, ErasureOptions: options, erasureProgress: progress, event: event}
}

func (e *eraser) step() error {
	ended, err := erasurePhases[e.Phase](e)
	if ended {
		e.Phase, e.Cursor, e.Last = e.Phase+1, 0, 0
	}
	return err
}

func (e *eraser) isOfWholeTenant() bool {
	return e.Subject == "" && e.Event == ""
}

func (e *eraser) matches(publicID []byte, tenant, subject string) bool {
	isAnyTenant := e.Tenant == "" && e.Subject == ""
	return (e.Event == "" || bytes.Equal(publicID, e.event[:])) && (isAnyTenant || tenant == e.Tenant) &&
		(e.Subject == "" || subject == e.Subject)
}

// stopAt fixes the end of a phase in its first batch, so that it ends while rows keep coming.
func (e *eraser) stopAt(last []int64, err error) error {
	if e.Last == 0 && len(last) > 0 {
		e.Last = last[0]
	}
	return err
}

// staged relays what has been staged, and gives the events that match no deliveries. To delete those rows instead would
// leave no marker by which to recognise a repeat.
func (e *eraser) staged() (bool, error) {
	return e.relayStaged(func(row driver.Event) bool { return e.matches(row.PublicID, row.Tenant, row.Subject) })
}

// stagedSince withholds nothing. An event that matches has come too late to be erased, so it must be delivered.
func (e *eraser) stagedSince() (bool, error) {
	return e.relayStaged(nil)
}

func (e *eraser) relayStaged(withholds func(driver.Event) bool) (bool, error) {
	if e.DryRun {
		return true, nil
	}
	last, err := e.LastStaged(e.ctx)
	if e.stopAt(last, err) != nil || len(last) == 0 {
		return err == nil, err
	}
	pass := relayPass{maxPayload: e.store.writer.MaxPayload, routes: &routeCache{}, withholds: withholds}
	err = pass.run(e.tx, MaxBatch)
	return !pass.more || pass.lastTaken >= e.Last, err
}

func (e *eraser) rejected() (bool, error) {
	rows, err := e.ScanRejected(e.ctx, e.Cursor)
	for _, row := range rows {
		e.Cursor = row.ID
		tenant, id := valueOf(row.Tenant), row.PublicID
		if key := valueOf(row.IdempotencyKey); len(id) == 0 && key != "" {
			id = new(staged.Event{Tenant: tenant, Key: key}.NewID())[:]
		}
		if !e.matches(id, tenant, valueOf(row.Subject)) {
			continue
		}
		if e.Rejected++; !e.DryRun {
			if _, err := e.DeleteRejected(e.ctx, row.ID); err != nil {
				return false, err
			}
		}
	}
	return len(rows) == 0, err
}

func (e *eraser) namedEvent() (bool, error) {
	if e.Event == "" {
		return true, nil
	}
	heads, err := e.FindEvents(e.ctx, [][]byte{e.event[:]})
	if err != nil || len(heads) == 0 || !e.matches(heads[0].PublicID, heads[0].Tenant, heads[0].Subject) {
		return true, err
	}
	head, err := e.counter(logHead)
	if err == nil {
		_, err = e.eraseEvents([]int64{heads[0].ID}, head)
	}
	return true, err
}

func (e *eraser) outboxEvents() (bool, error) {
	read, label := e.ReadLogByTenant, e.Tenant
	if e.Subject != "" {
		read, label = e.ReadLogBySubject, e.Subject
	}
	if e.Event != "" {
		return true, nil
	}
	return e.throughLog(read, label, func(entries []driver.LogEntry) ([]driver.LogEntry, error) {
		return slicex.Filter(entries, func(entry driver.LogEntry) bool { return entry.Tenant == e.Tenant }), nil
	})
}

// throughLog erases, of the next entries that have a label, those that choose returns.
func (e *eraser) throughLog(
	read func(context.Context, string, *int64, int32) ([]driver.LogEntry, error), label string,
	choose func([]driver.LogEntry) ([]driver.LogEntry, error),
) (bool, error) {
	if err := e.stopAt(e.GetCounter(e.ctx, logHead)); err != nil {
		return false, err
	}
	entries, err := read(e.ctx, label, new(e.Cursor), erasedRows)
	entries = slices.DeleteFunc(entries, func(entry driver.LogEntry) bool { return *entry.Position > e.Last })
	if err != nil || len(entries) == 0 {
		return true, err
	}
	chosen, err := choose(entries)
	if err != nil {
		return false, err
	}
	e.Cursor = *entries[len(entries)-1].Position
	done, err := e.eraseEvents(entryIDs(chosen), e.Cursor)
	if done < len(chosen) {
		e.Cursor = *chosen[done].Position - 1
	}
	return false, err
}

// inboundEvents reads the labels of every event, since those of webhooks and jobs have no index.
func (e *eraser) inboundEvents() (bool, error) {
	if e.Event != "" {
		return true, nil
	}
	if e.Tenant != "" && e.Last == 0 {
		if hasAny, err := e.anyJobHasTenant(); err != nil || !hasAny {
			return true, err
		}
	}
	newest, err := e.ScanEvents(e.ctx, math.MaxInt64, 1)
	if err := e.stopAt(slicex.Map(newest, idOfLabels), err); err != nil {
		return false, err
	}
	rows, err := e.ScanEventsForward(e.ctx, e.Cursor, searchedRows)
	if err != nil || len(rows) == 0 || e.Cursor >= e.Last {
		return true, err
	}
	chosen := slicex.Filter(rows, func(row driver.EventLabels) bool {
		return row.Position == nil && e.matches(row.PublicID, row.Tenant, row.Subject)
	})
	done, err := e.eraseEvents(slicex.Map(chosen[:min(len(chosen), erasedRows)], idOfLabels), 0)
	if e.Cursor = rows[len(rows)-1].ID; done < len(chosen) {
		e.Cursor = chosen[done].ID - 1
	}
	return false, err
}

func idOfLabels(row driver.EventLabels) int64 {
	return row.ID
}

// notices erases those about the dead letters of erased events, since a worker's error can quote a payload.
func (e *eraser) notices() (bool, error) {
	if e.DryRun || e.Events == 0 {
		return true, nil
	}
	defer func(matched Erased) { e.Erased = matched }(e.Erased) // A dry run cannot find them, and must give the same counts.
	return e.throughLog(e.ReadLogByType, deadNotice, func(entries []driver.LogEntry) ([]driver.LogEntry, error) {
		entries = slicex.Filter(entries, couldBeNotice)
		events, err := e.loadEvents(entryIDs(entries))
		if err != nil || len(entries) == 0 {
			return nil, err
		}
		isAbout := func(entry driver.LogEntry) []byte {
			n, _ := decodeOptions[notice](events[entry.ID].Payload) // An application may have used the type.
			id, _ := ParseEventID(n.Data.EventID)
			return id[:]
		}
		heads, err := e.FindEvents(e.ctx, slicex.Map(entries, isAbout))
		byID := slicex.ByKey(heads, func(head driver.EventHead) string { return string(head.PublicID) })
		isAboutErased := func(entry driver.LogEntry) bool { return byID[string(isAbout(entry))].ErasedAt != nil }
		return slicex.Filter(entries, isAboutErased), err
	})
}

func couldBeNotice(entry driver.LogEntry) bool {
	return entry.ErasedAt == nil && entry.Size <= maxNotice
}

// maxNotice is more than any of Waybill's own notices has.
const maxNotice = 16 * units.KiB

func (e *eraser) tombstones() (bool, error) {
	if e.DryRun || !e.isOfWholeTenant() {
		return true, nil
	}
	if err := e.stopAt(e.LastQueue(e.ctx)); err != nil {
		return false, err
	}
	e.Cursor += searchedRows
	return e.Cursor >= e.Last, e.EraseTombstones(e.ctx, e.Cursor-searchedRows, e.Cursor, e.Tenant)
}

func (e *eraser) auditEntries() (bool, error) {
	if e.DryRun || !e.isOfWholeTenant() {
		return true, nil
	}
	before := cmp.Or(e.Cursor, math.MaxInt64)
	rows, err := e.ListAudit(e.ctx, before, MaxBatch)
	if err != nil || len(rows) == 0 {
		return true, err
	}
	e.Cursor = rows[len(rows)-1].ID
	rows = slicex.Filter(rows, func(row driver.Audit) bool { return row.Tenant == e.Tenant })
	for actor, row := range slicex.ByKey(rows, func(row driver.Audit) string { return row.Actor }) {
		isOwn, err := e.isTenantsOwn(row)
		if isOwn {
			err = e.EraseActor(e.ctx, e.Cursor, before, actor)
		}
		if err != nil {
			return false, err
		}
	}
	return false, e.EraseAudit(e.ctx, e.Cursor, before, e.Tenant)
}

// isTenantsOwn reports whether an entry was made by one of the tenant's people or keys. The operator's keep their names.
func (e *eraser) isTenantsOwn(entry driver.Audit) (bool, error) {
	if !strings.HasPrefix(entry.Actor, keyIDPrefix) {
		return entry.Via == origin.Portal, nil
	}
	key, err := e.keyWithID(entry.Actor)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return valueOf(key.Tenant) == e.Tenant, err
}

func (e *eraser) tenantRecords() (_ bool, err error) {
	if !e.isOfWholeTenant() {
		return true, nil
	}
	if e.Subscriptions, err = e.CountSubscriptions(e.ctx, e.Tenant); err != nil {
		return false, err
	}
	if e.Keys, err = e.CountLiveKeys(e.ctx, &e.Tenant); err != nil || e.DryRun {
		return true, err
	}
	if _, err := e.DeleteTenantSessions(e.ctx, e.Tenant); err != nil {
		return false, err
	}
	if e.Subscriptions+e.Keys == 0 { // Otherwise its limits still hold something back.
		if err := e.DeleteTenant(e.ctx, e.Tenant); err != nil {
			return false, err
		}
	}
	if _, err := e.lockCounter(activityLock); err != nil {
		return false, err
	}
	return true, cmp.Or(e.DeleteActivity(e.ctx, e.Tenant), e.EraseRevokedKeys(e.ctx, &e.Tenant))
}

func (e *eraser) archives() (bool, error) {
	wanted := tenantDigest(e.Tenant)
	if e.Event != "" {
		wanted = eventDigest(e.event)
	} else if e.Subject != "" {
		wanted = subjectDigest(e.Tenant, e.Subject)
	}
	rows, err := e.ScanArchives(e.ctx, e.Cursor)
	for _, row := range rows {
		if e.Cursor = row.ID; !wanted.isIn(row.Digests) {
			continue
		}
		if e.ArchiveFiles++; len(e.Archives) < MaxBatch {
			e.Archives = append(slices.Clip(e.Archives), row.Location)
		}
	}
	return len(rows) == 0, err
}
