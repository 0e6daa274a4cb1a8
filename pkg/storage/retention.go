package storage

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// Retention says how long finished work is kept. An event is kept for at least as long as any delivery of it. A field
// that is zero has its default.
type Retention struct {
	// Completed is for completed, superseded and dropped deliveries, from when they finished. The default is 30 days.
	Completed time.Duration

	// Dead is for dead letters, from when they died. The default is 90 days.
	Dead time.Duration

	// Attempts is for the records of attempts, which also go with their delivery. The default is 90 days.
	Attempts time.Duration

	// Events is for outbox events, from when they were relayed. One is kept for longer while a consumer has yet to pass
	// it. The default is 30 days.
	Events time.Duration

	// IgnoreIdle stops a consumer that has been silent for this long from keeping events. It is then told how many it
	// missed. The default is Forever.
	IgnoreIdle time.Duration

	// MaxAge is [QueueOptions.MaxAge] for every queue that has none of its own, so that an abandoned one does not keep
	// its payloads for ever. The default is Forever.
	MaxAge time.Duration

	// Audit is for the entries of the audit log. The default is 365 days.
	Audit time.Duration
	// Archives is for the records of the archive's files, by which an erasure reports them. Set it to how long you keep
	// the files. The default is Forever.
	Archives time.Duration
}

// Forever is a retention that never ends.
const Forever time.Duration = math.MaxInt64

// A batch is short in rows, in the attempts that go with them, and in the bytes that the server must log.
const (
	sweepRows     = 500
	sweepAttempts = 5000
	sweepBytes    = 16 * units.MiB
)

// Sweeps returns the reaper's sweeps, in an order in which one pass leaves nothing for the next.
func (u Upkeep) Sweeps(r Retention) ([]Sweep, error) {
	if shortest := min(r.Completed, r.Dead, r.Attempts, r.Events, r.IgnoreIdle, r.MaxAge, r.Audit, r.Archives); shortest < 0 {
		return nil, errorf(ErrInvalid, "the retention %s is negative; to keep rows for good, use Forever", shortest)
	}
	finished := deliveryExpiry{[]State{Completed, Superseded, Dropped}, cmp.Or(r.Completed, 30*units.Day)}
	dead := deliveryExpiry{[]State{Dead}, cmp.Or(r.Dead, 90*units.Day)}
	attempts := attemptExpiry{cmp.Or(r.Attempts, 90*units.Day)}
	events := eventExpiry{
		age: cmp.Or(r.Events, 30*units.Day), ignoreIdle: cmp.Or(r.IgnoreIdle, Forever),
		deadAge: dead.age, finishedAge: finished.age,
	}

	audit := auditExpiry{cmp.Or(r.Audit, 365*units.Day)}
	bySecretExpiry := []string{"waybill_subscriptions (previous_secret_expires_at)"}
	byQueue := []string{"waybill_queues (sweep_at)", "waybill_deliveries (state, queue_id, created_at, id)"}
	byCreation := []string{"waybill_attempts (created_at)"}
	byAge := []string{"waybill_deliveries (state, due_at)", "waybill_attempts (delivery_id)"}
	byEvent := []string{"waybill_deliveries (event_id, queue_id)"}
	byFinish, byTime := []string{"waybill_erasures (finished_at)"}, []string{"waybill_audit (created_at)"}
	byExpiry := []string{"waybill_sessions (expires_at)", "waybill_forms (expires_at)"}
	sweeps := []Sweep{
		{Name: "erasures", Indexes: byFinish, batch: (*tx).sweepErasures, count: (*tx).countErasures},
		{Name: "sessions", Indexes: byExpiry, batch: (*tx).sweepSessions, count: (*tx).countSessions},
		{Name: "audit", Indexes: byTime, batch: audit.sweep, count: audit.count},
		{Name: "secrets", Indexes: bySecretExpiry, batch: (*tx).sweepSecrets, count: (*tx).countSecrets},
		{Name: "deleted_queues", Indexes: byQueue, batch: (*tx).sweepTombstone, count: (*tx).countStranded},
		{Name: "attempts", Indexes: byCreation, batch: attempts.sweep, count: attempts.count, behind: attempts.behind},
		{Name: "deliveries", Indexes: byAge, batch: finished.sweep, count: finished.count, behind: finished.behind},
		{Name: "dead_letters", Indexes: byAge, batch: dead.sweep, count: dead.count, behind: dead.behind},
		{Name: "events", Indexes: byEvent, batch: (*tx).sweepEvents, count: events.countEvents},
		{Name: "history", Indexes: byEvent, batch: events.sweepHistory, count: events.countHistory},
	}
	if r.MaxAge != 0 && r.MaxAge != Forever {
		waiting := &defaultMaxAge{age: r.MaxAge}
		sweeps = append(sweeps, Sweep{Name: "overdue", Indexes: byQueue, batch: waiting.sweep, count: waiting.count})
	}
	if r.Archives != 0 && r.Archives != Forever {
		files, byWriting := archiveExpiry{r.Archives}, []string{"waybill_archives (created_at)"}
		sweeps = append(sweeps, Sweep{Name: "archives", Indexes: byWriting, batch: files.sweep, count: files.count})
	}
	for i := range sweeps {
		sweeps[i].store, sweeps[i].holder = u.store, newToken()
	}
	return sweeps, nil
}

const (
	// electionTerm is how long a sweep waits for a holder that has gone silent.
	electionTerm = 30 * time.Second

	countTimeout = time.Hour
)

// Sweep is one of the reaper's jobs, as one process sees it. Processes elect one among them to run it, so that the
// load on the database does not grow with their number. Nothing would break if two ran it at once.
type Sweep struct {
	Name string

	// Indexes are those without which a batch would read a whole table, each as "table (column, column)".
	Indexes []string

	store  *Store
	holder int64
	batch  func(*tx) (Swept, error)
	count  func(*tx) (int64, error)

	// behind is nil if the age of the oldest row does not show whether the sweep keeps up, as when a consumer needs it.
	behind func(*tx) (time.Duration, error)
}

// Swept is the result of one batch.
type Swept struct {
	Rows int64

	// More is false once the sweep has caught up.
	More bool
}

// Batch does a bounded amount of the sweep's work. It keeps the election while there is more to
// do, and returns [ErrLocked] if another process has it.
func (s Sweep) Batch(ctx context.Context) (Swept, error) {
	if s.store.archive != nil && slices.Contains(archivedSweeps, s.Name) {
		return s.archivedBatch(ctx)
	}
	return s.transaction(ctx, nil)
}

func (s Sweep) transaction(ctx context.Context, a *archiving) (swept Swept, err error) {
	err = s.store.transact(ctx, driver.BulkWrite, txTimeout, withClock(func(t *tx) (err error) {
		if t.archiving = a; a != nil {
			a.content = nil // That of an earlier try has been rolled back.
		}
		if err := s.elect(t); err != nil {
			return err
		}
		if swept, err = s.batch(t); err != nil {
			return err
		}
		if !swept.More && (a == nil || a.content == nil) {
			return s.resign(t)
		}
		return t.RenewElection(t.ctx, t.after(electionTerm), s.election(), s.holder)
	}))
	if err != nil {
		return Swept{}, err
	}
	return swept, nil
}

// Resign lets another process take over a sweep that has not caught up.
func (s Sweep) Resign(ctx context.Context) error {
	return s.store.write(ctx, s.resign)
}

// Count returns how many rows the sweep would handle now, after the sweeps before it. It reads them all.
func (s Sweep) Count(ctx context.Context) (rows int64, err error) {
	err = s.store.transact(ctx, driver.Read, countTimeout, withClock(func(t *tx) (err error) {
		rows, err = s.count(t)
		return err
	}))
	return rows, err
}

// Behind returns how long the oldest row has been past its retention.
func (s Sweep) Behind(ctx context.Context) (time.Duration, error) {
	if s.behind == nil {
		return 0, nil
	}
	return result(ctx, s.store.readNow, s.behind)
}

// election is not the bare name, which is version 1's. The fence takes those elections for ever, to stop its reaper.
func (s Sweep) election() string {
	return "sweep:" + s.Name
}

func (s Sweep) elect(t *tx) error {
	if err := t.EnsureElection(t.ctx, s.election()); err != nil {
		return err
	}
	if err := t.TakeElection(t.ctx, s.holder, t.after(electionTerm), s.election(), t.now); err != nil {
		return err
	}
	holder, err := t.ElectionHolder(t.ctx, s.election())
	if err == nil && holder != s.holder {
		return errorf(ErrLocked, "another process is running the sweep of %s", s.Name)
	}
	return err
}

func (s Sweep) resign(t *tx) error {
	return t.RenewElection(t.ctx, 0, s.election(), s.holder)
}
