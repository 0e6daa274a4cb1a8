package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/cron"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// Schedule adds a job to a queue at each tick of a cron expression.
type Schedule struct {
	Name string

	// ScheduleOptions have their defaults filled in, but for Paused, which is nil.
	ScheduleOptions
	Paused bool

	// ContentHidden is true if Payload is left out: for [ScopeInspect], or because this process cannot decrypt it.
	ContentHidden bool

	// NextRunAt is its next tick, and Upcoming its next five. A paused schedule has none.
	NextRunAt time.Time
	Upcoming  []time.Time

	// LastJob is its newest job, and LastRunAt that job's tick.
	LastJob   EventID
	LastRunAt time.Time

	// SkippedAt is when it last gave a tick no job.
	SkippedAt     time.Time
	SkippedReason SkipReason

	// Late is how long its next tick has been due, once that is 5 seconds or more.
	Late time.Duration

	// Error says why that tick has got no job. It is tried again, at least once a minute.
	Error string

	CreatedAt, UpdatedAt time.Time
}

// ScheduleState sums up how a schedule is doing.
type ScheduleState string

// The states of a schedule.
const (
	ScheduleActive  ScheduleState = "active"
	SchedulePaused  ScheduleState = "paused"
	ScheduleLate    ScheduleState = "late"    // No process has got to its tick.
	ScheduleFailing ScheduleState = "failing" // See [Schedule.Error].
)

// State returns the one word for it.
func (s Schedule) State() ScheduleState {
	switch {
	case s.Paused:
		return SchedulePaused
	case s.Error != "":
		return ScheduleFailing
	case s.Late > 0:
		return ScheduleLate
	}
	return ScheduleActive
}

const (
	maxSchedules  = 10_000
	schedulePage  = 100
	upcomingTicks = 5

	// schedulesLock is held by whoever may add a schedule.
	schedulesLock = "schedules_lock"
)

// PutSchedule creates a schedule, or replaces its options. Call it at each start: the next tick stays as it is unless the
// expression or the time zone has changed, and so does a pause. The queue must have been declared.
func (s *Store) PutSchedule(ctx context.Context, name string, options ScheduleOptions) (Schedule, error) {
	options, rule, err := options.complete()
	if err := cmp.Or(s.checkUnconfined(), check.InField("name", checkName(name)), err); err != nil {
		return Schedule{}, err
	}
	if _, err := s.prepare(options.Queue, options.job()); err != nil { // What no job can have is refused now, not at a tick.
		return Schedule{}, err
	}
	home, err := s.homeForSchedule(ctx, name, options.Queue)
	if err != nil {
		return Schedule{}, err
	}
	return result(ctx, home.write, func(t *tx) (Schedule, error) {
		if err := t.requireFence("a schedule", 2); err != nil {
			return Schedule{}, err
		}
		if err := t.checkScheduleQueue(options.Queue); err != nil {
			return Schedule{}, err
		}
		row, isNew, err := t.ensureSchedule(name)
		if err != nil {
			return Schedule{}, err
		}
		return t.replaceSchedule(row, isNew, options, rule)
	})
}

func (t *tx) checkScheduleQueue(name string) error {
	_, err := t.findQueueOf(kindSource, name)
	if errors.Is(err, ErrNotFound) {
		return check.InField("queue", errorf(ErrInvalid, "%s; a schedule needs a queue that has been declared", err.Error()))
	}
	return err
}

// ensureSchedule returns the schedule, a new one if need be, locked.
func (t *tx) ensureSchedule(name string) (_ driver.Schedule, isNew bool, _ error) {
	if _, err := t.lockCounter(schedulesLock); err != nil {
		return driver.Schedule{}, false, err
	}
	if row, err := t.lockSchedule(name); !errors.Is(err, ErrNotFound) {
		return row, false, err
	}
	n, err := t.CountSchedules(t.ctx)
	if err != nil {
		return driver.Schedule{}, false, err
	}
	if n >= maxSchedules {
		return driver.Schedule{}, false, errorf(ErrConflict, "there are %d schedules, which is the limit", n)
	}
	row := driver.Schedule{Name: name, DueAt: new(t.now), CreatedAt: t.now}
	return row, true, t.InsertSchedule(t.ctx, row)
}

func (t *tx) replaceSchedule(row driver.Schedule, isNew bool, options ScheduleOptions, rule cron.Rule) (Schedule, error) {
	before, _ := t.store.scheduleOptionsFrom(row) // A payload that cannot be read counts as another.
	paused := *cmp.Or(options.Paused, new(isSchedulePaused(row)))
	options.Paused = nil
	changed := changedOptions(before, options)
	if paused != isSchedulePaused(row) {
		changed = append(changed, fmt.Sprint("paused: ", paused))
	}
	if len(changed) > 0 {
		row.UpdatedAt = t.now
	}
	if !ticksAlike(row, rule) {
		row.NextAt, row.Error = rule.First(timeAt(t.now)).UnixMicro(), nil
	}
	t.setSchedulePaused(&row, rule, paused)
	if err := t.saveScheduleOptions(&row, options); err != nil {
		return Schedule{}, err
	}
	if err := t.UpdateScheduleState(t.ctx, row); err != nil {
		return Schedule{}, err
	}
	return t.scheduleFrom(row), t.auditChange("schedule", isNew, act{target: row.Name, tenant: row.Tenant}, changed)
}

func ticksAlike(row driver.Schedule, rule cron.Rule) bool {
	stored, err := cron.Parse(row.Cron, row.Timezone)
	return err == nil && stored.Equal(rule)
}

// GetSchedule returns a schedule.
func (s *Store) GetSchedule(ctx context.Context, name string) (Schedule, error) {
	s, err := s.findSchedule(ctx, name)
	if err != nil {
		return Schedule{}, err
	}
	return result(ctx, s.readNow, func(t *tx) (Schedule, error) {
		row, err := t.oneSchedule(name, driver.Queries.GetSchedule)
		if err != nil {
			return Schedule{}, err
		}
		return t.scheduleFrom(row), nil
	})
}

// ListSchedules lists the schedules by name, up to 100 at a time. For a key that is limited to some queues, a page can
// be short, or empty, and still have a Next.
func (s *Store) ListSchedules(ctx context.Context, options PageOptions) (Page[Schedule], error) {
	if s.isSharded() {
		return mergeByName(ctx, s, options, (*Store).ListSchedules, func(s Schedule) string { return s.Name }, firstOf)
	}
	limit, err := options.limit()
	switch {
	case err != nil:
		return Page[Schedule]{}, err
	case s.tenant != "" || s.scope == ScopeSubscriptions:
		return Page[Schedule]{}, noSuchKind("schedule")
	case options.Cursor != "" && checkName(options.Cursor) != nil:
		return Page[Schedule]{}, errBadCursor
	}
	return result(ctx, s.readNow, func(t *tx) (Page[Schedule], error) {
		rows, err := t.ListSchedules(t.ctx, options.Cursor)
		page := cutPage(rows, min(limit, schedulePage), func(row driver.Schedule) string { return row.Name })
		page.Items = slicex.Filter(page.Items, s.seesSchedule)
		return mapPage(page, t.scheduleFrom), err
	})
}

// DeleteSchedule deletes a schedule. The jobs that it has added stay.
func (s *Store) DeleteSchedule(ctx context.Context, name string) error {
	s, err := s.findSchedule(ctx, name)
	if err != nil {
		return err
	}
	return s.write(ctx, func(t *tx) error {
		row, err := t.lockSchedule(name)
		if err != nil {
			return err
		}
		if err := t.auditSchedule("schedule.delete", row); err != nil {
			return err
		}
		return t.DeleteSchedule(t.ctx, name)
	})
}

// PauseSchedule stops a schedule's ticks. Those that fall into the pause are not missed ones, and never get a job.
func (s *Store) PauseSchedule(ctx context.Context, name string) (Schedule, error) {
	return onSchedule(ctx, s, name, func(t *tx) (Schedule, error) {
		row, err := t.lockSchedule(name)
		if err != nil || isSchedulePaused(row) {
			return t.scheduleFrom(row), err
		}
		t.setSchedulePaused(&row, cron.Rule{}, true) // It needs no rule, so that a broken schedule can be paused.
		return t.scheduleFrom(row), t.saveScheduleState("schedule.pause", row)
	})
}

// ResumeSchedule undoes PauseSchedule, from the next tick on.
func (s *Store) ResumeSchedule(ctx context.Context, name string) (Schedule, error) {
	return onSchedule(ctx, s, name, func(t *tx) (Schedule, error) {
		row, err := t.lockSchedule(name)
		if err != nil || !isSchedulePaused(row) {
			return t.scheduleFrom(row), err
		}
		rule, err := cron.Parse(row.Cron, row.Timezone)
		if err != nil {
			return Schedule{}, err
		}
		t.setSchedulePaused(&row, rule, false)
		return t.scheduleFrom(row), t.saveScheduleState("schedule.resume", row)
	})
}

// setSchedulePaused also ends the wait after a failure, since its cause may just have been mended.
func (t *tx) setSchedulePaused(row *driver.Schedule, rule cron.Rule, paused bool) {
	if paused {
		row.DueAt, row.Error = nil, nil
		return
	}
	if isSchedulePaused(*row) {
		row.NextAt = rule.After(timeAt(row.NextAt), timeAt(t.now)).UnixMicro()
	}
	row.DueAt = new(row.NextAt)
}

func isSchedulePaused(row driver.Schedule) bool {
	return row.DueAt == nil
}

func (t *tx) saveScheduleState(action string, row driver.Schedule) error {
	if err := t.auditSchedule(action, row); err != nil {
		return err
	}
	return t.UpdateScheduleState(t.ctx, row)
}

func (t *tx) auditSchedule(action string, row driver.Schedule) error {
	return t.audit(act{action: action, target: row.Name, tenant: row.Tenant})
}

// lockSchedule reads the clock again. While it waited, the scheduler may have dealt with a tick that was still to come
// when the transaction began.
func (t *tx) lockSchedule(name string) (driver.Schedule, error) {
	row, err := t.oneSchedule(name, driver.Queries.LockSchedule)
	if err != nil {
		return row, err
	}
	return row, t.readClock()
}

func (t *tx) oneSchedule(
	name string, query func(driver.Queries, context.Context, string) ([]driver.Schedule, error),
) (driver.Schedule, error) {
	if checkName(name) == nil { // PostgreSQL would refuse some other text.
		rows, err := query(t.Queries, t.ctx, name)
		if err != nil {
			return driver.Schedule{}, err
		}
		if len(rows) > 0 && t.store.seesSchedule(rows[0]) {
			return rows[0], nil
		}
	}
	return driver.Schedule{}, errorf(ErrNotFound, "there is no schedule named %.140q", name)
}

// seesSchedule goes by the schedule's queue, which is no tenant's.
func (v view) seesSchedule(row driver.Schedule) bool {
	return v.seesQueue(row.Queue, kindSource, "")
}

func (t *tx) scheduleFrom(row driver.Schedule) Schedule {
	options, err := t.store.scheduleOptionsFrom(row)
	s := Schedule{
		Name: row.Name, ScheduleOptions: options, Paused: isSchedulePaused(row), LastRunAt: timeOrZero(row.LastRunAt),
		SkippedAt: timeOrZero(row.SkippedAt), SkippedReason: SkipReason(valueOf(row.SkippedReason)), Error: valueOf(row.Error),
		CreatedAt: timeAt(row.CreatedAt), UpdatedAt: timeAt(row.UpdatedAt),
	}
	copy(s.LastJob[:], row.LastJob)
	if err != nil || !t.store.seesContent() {
		s.Payload, s.ContentHidden = nil, true
	}
	if s.Paused {
		return s
	}
	s.NextRunAt = timeAt(row.NextAt)
	if late := durationOf(t.now - row.NextAt); late >= lateAfter {
		s.Late = late
	}
	if rule, err := cron.Parse(row.Cron, row.Timezone); err == nil {
		s.Upcoming = rule.Series(rule.After(s.NextRunAt, timeAt(t.now)), upcomingTicks)
	}
	return s
}
