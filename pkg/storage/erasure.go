package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// ErasureOptions choose the events to erase. All that are given must match, and at least one must be given.
type ErasureOptions struct {
	// Tenant, if it is all that is given, also erases the tenant's name from what it has left behind.
	Tenant string `json:"tenant,omitempty"`
	// Subject, with no Tenant, means the events that have none, which webhooks and jobs are among.
	Subject string `json:"subject,omitempty"`
	// Event is an event's id.
	Event string `json:"event,omitempty"`

	// Note is kept with the erasure, such as the number of the request. It must not name the person.
	Note string `json:"-"`
	// DryRun only counts.
	DryRun bool `json:"-"`
	// Wait is how long the call goes on before it returns an erasure that has not finished. Zero is no limit.
	Wait time.Duration `json:"-"`
}

// Erasure is how far one has got. It does not say whose events it has erased.
type Erasure struct {
	// ID is empty for a dry run.
	ID   string
	Note string
	Done bool
	// FinishedAt is zero until it is done.
	CreatedAt, FinishedAt time.Time
	Erased
}

// Erased is what an erasure has found.
type Erased struct {
	// Events have become markers. Dropped counts their unfinished deliveries, and Attempts the records that have lost their
	// errors and responses. Rejected rows are gone.
	Events   int64 `json:"events,omitempty"`
	Dropped  int64 `json:"dropped,omitempty"`
	Attempts int64 `json:"attempts,omitempty"`
	Rejected int64 `json:"rejected,omitempty"`

	// ArchiveFiles counts the files of the archive that still hold its data, and Archives has the first 1,000 of them.
	ArchiveFiles int64    `json:"archive_files,omitempty"`
	Archives     []string `json:"archives,omitempty"`

	// Subscriptions and Keys are those that the tenant still has, in an erasure of a whole tenant. They keep its name and
	// its URLs. To be rid of those too, delete and revoke them, and erase again.
	Subscriptions int64 `json:"subscriptions,omitempty"`
	Keys          int64 `json:"keys,omitempty"`
}

const erasureIDPrefix = "era_"

// Erase removes the payloads, metadata, headers, subjects, actors and keys of some events, wherever they are, and drops
// their unfinished deliveries. Each event stays as a marker, so that positions have no gaps and a repeat is recognised.
//
// It is recorded first, and then works in batches. If it is interrupted, the reaper or ResumeErasure goes on with it.
// It does not erase what comes later.
func (s *Store) Erase(ctx context.Context, options ErasureOptions) (Erasure, error) {
	if err := cmp.Or(s.checkOperator(), options.check()); err != nil {
		return Erasure{}, err
	}
	if s.isSharded() {
		return sharded{s}.Erase(ctx, options)
	}
	if options.DryRun {
		return s.rehearseErasure(ctx, options)
	}
	id, err := s.recordErasure(ctx, options)
	if err != nil {
		return Erasure{}, err
	}
	return s.ResumeErasure(ctx, id, options.Wait)
}

func (s *Store) recordErasure(ctx context.Context, options ErasureOptions) (id string, _ error) {
	row, err := result(ctx, s.write, func(t *tx) (driver.Erasure, error) { return t.insertErasure(options) })
	return erasureID(row), err
}

func (o ErasureOptions) check() error {
	if paste.Trim(o.Tenant+o.Subject+o.Event) == "" {
		return errorf(ErrInvalid, "name a tenant, a subject or an event to erase")
	}
	if _, err := ParseEventID(paste.Value(o.Event)); o.Event != "" && err != nil {
		return check.InField("event", errorf(ErrInvalid, "%w", err))
	}
	return cmp.Or(
		check.InField("tenant", check.Text("tenant", o.Tenant, check.MaxLabel)),
		check.InField("subject", check.Text("subject", o.Subject, check.MaxSubject)),
		check.InField("note", check.Text("note", o.Note, check.MaxLabel)),
	)
}

func (t *tx) insertErasure(o ErasureOptions) (row driver.Erasure, err error) {
	if err := t.requireFence("erasure", 2); err != nil { // Version 1 would hand out a marker as an empty event.
		return row, err
	}
	row.Token, row.CreatedAt = newToken(), t.now
	if row.Selector, err = json.Marshal(o); err != nil {
		return row, err
	}
	if row.Progress, err = json.Marshal(erasureProgress{Note: o.Note}); err != nil {
		return row, err
	}
	if err := t.InsertErasure(t.ctx, row); err != nil {
		return row, err
	}
	if row, err = only(t.FindNewErasure(t.ctx, row.Token)); err != nil {
		return row, err
	}
	if err := t.noteErasure(row); err != nil {
		return row, err
	}
	by := changedOptions(ErasureOptions{}, ErasureOptions{Tenant: o.Tenant, Subject: o.Subject, Event: o.Event})
	return row, t.audit(act{action: "erasure.create", target: erasureID(row), detail: "by " + strings.Join(by, " and ")})
}

// ResumeErasure goes on with an erasure, for as long as [ErasureOptions.Wait] says. Any number may do so at once.
func (s *Store) ResumeErasure(ctx context.Context, id string, wait time.Duration) (erasure Erasure, err error) {
	if s.isSharded() {
		return sharded{s}.inAllCopies(func(p *Store) (Erasure, error) { return p.ResumeErasure(ctx, id, wait) })
	}
	for began := time.Now(); err == nil && !erasure.Done && (wait == 0 || erasure.ID == "" || time.Since(began) < wait); {
		var next Erasure
		next, err = result(ctx, s.write, func(t *tx) (Erasure, error) {
			row, err := t.findErasure(id)
			if err != nil {
				return Erasure{}, err
			}
			return t.advanceErasure(row.ID)
		})
		if err == nil {
			erasure = next
		}
	}
	return erasure, err
}

// GetErasure returns an erasure as it stands.
func (s *Store) GetErasure(ctx context.Context, id string) (Erasure, error) {
	if s.isSharded() {
		return sharded{s}.inAllCopies(func(p *Store) (Erasure, error) { return p.GetErasure(ctx, id) })
	}
	return result(ctx, s.read, func(t *tx) (Erasure, error) {
		row, err := t.findErasure(id)
		if err != nil {
			return Erasure{}, err
		}
		return erasureFrom(row)
	})
}

// ListErasures lists them, newest first and without their Archives. A page has at most 100, whatever its limit.
func (s *Store) ListErasures(ctx context.Context, options PageOptions) (Page[Erasure], error) {
	if s.isSharded() {
		return sharded{s}.ListErasures(ctx, options)
	}
	limit, before, err := options.numbered()
	if err := cmp.Or(s.checkOperator(), err); err != nil {
		return Page[Erasure]{}, err
	}
	rows, err := result(ctx, s.read, func(t *tx) ([]driver.Erasure, error) {
		return t.ListErasures(t.ctx, cmp.Or(before, math.MaxInt64))
	})
	if err != nil {
		return Page[Erasure]{}, err
	}
	page := cutNumberedPage(rows, min(limit, 100), func(row driver.Erasure) int64 { return row.ID })
	return convertPage(page, func(row driver.Erasure) (Erasure, error) {
		erasure, err := erasureFrom(row)
		erasure.Archives = nil
		return erasure, err
	})
}

func (t *tx) findErasure(id string) (driver.Erasure, error) {
	if err := t.store.checkOperator(); err != nil {
		return driver.Erasure{}, err
	}
	number, _ := strconv.ParseInt(strings.TrimPrefix(id, erasureIDPrefix), 10, 64) // None has the id 0.
	rows, err := t.GetErasure(t.ctx, number)
	if err == nil && len(rows) == 0 {
		err = errorf(ErrNotFound, "there is no erasure %.40q", id)
	}
	return only(rows, err)
}

// advanceErasure locks an erasure, and does one batch of it.
func (t *tx) advanceErasure(id int64) (Erasure, error) {
	if err := t.SetErasureToken(t.ctx, newToken(), id); err != nil {
		return Erasure{}, err
	}
	row, err := only(t.GetErasure(t.ctx, id))
	if err != nil {
		return Erasure{}, err
	}
	if row.FinishedAt != 0 {
		return erasureFrom(row)
	}
	options, optionsErr := decodeOptions[ErasureOptions](row.Selector)
	progress, err := decodeOptions[erasureProgress](row.Progress)
	if err := cmp.Or(optionsErr, err); err != nil {
		return Erasure{}, err
	}
	if err := newEraser(t, options, &progress).step(); err != nil {
		return Erasure{}, err
	}
	if progress.isDone() {
		row.Selector, row.FinishedAt = nil, t.now
	}
	if row.Progress, err = encodeOptions(row.Progress, progress); err != nil {
		return Erasure{}, err
	}
	if err := t.UpdateErasure(t.ctx, row); err != nil {
		return Erasure{}, err
	}
	return erasureFrom(row)
}

func (s *Store) rehearseErasure(ctx context.Context, options ErasureOptions) (Erasure, error) {
	s.relayCommitted(ctx)
	var progress erasureProgress
	began := time.Now()
	for !progress.isDone() && (options.Wait == 0 || time.Since(began) < options.Wait) {
		next, err := result(ctx, s.readNow, func(t *tx) (erasureProgress, error) {
			next := progress
			err := newEraser(t, options, &next).step()
			return next, err
		})
		if err != nil {
			return Erasure{}, err
		}
		progress = next
	}
	return Erasure{Note: options.Note, Done: progress.isDone(), CreatedAt: began.UTC(), Erased: progress.Erased}, nil
}

// sweepErasures goes on with those that nobody else has finished. It counts the ones that it ends.
func (t *tx) sweepErasures() (Swept, error) {
	ids, err := t.NextErasure(t.ctx)
	if err != nil || len(ids) == 0 {
		return Swept{}, err
	}
	erasure, err := t.advanceErasure(ids[0])
	if erasure.Done {
		return Swept{Rows: 1, More: true}, err
	}
	return Swept{More: true}, err
}

func (t *tx) countErasures() (int64, error) {
	return t.CountUnfinishedErasures(t.ctx)
}

func erasureID(row driver.Erasure) string {
	return erasureIDPrefix + strconv.FormatInt(row.ID, 10)
}

func erasureFrom(row driver.Erasure) (Erasure, error) {
	progress, err := decodeOptions[erasureProgress](row.Progress)
	return Erasure{
		ID: erasureID(row), Note: progress.Note, Done: row.FinishedAt != 0, Erased: progress.Erased,
		CreatedAt: timeAt(row.CreatedAt), FinishedAt: timeOrZero(orNull(row.FinishedAt)),
	}, err
}
