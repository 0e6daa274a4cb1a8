package storage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/cron"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// A tick's job is added in the transaction that moves its schedule on, under that schedule's lock. Each tick therefore
// has exactly one job, and the scheduler needs no leader.

const (
	// missedAfter is how late a tick can be and still get its job, whatever the policy. It is meant to outlast a restart.
	missedAfter = time.Minute

	// maxCatchUp bounds the jobs of one transaction. It is more than the ticks that fit into missedAfter.
	maxCatchUp = 100

	// lateAfter is more than a working scheduler takes to get to a tick.
	lateAfter = 5 * time.Second

	// After a failure a schedule waits for as long as it is late, within these bounds.
	firstTickRetry, longestTickRetry = time.Second, time.Minute
)

// Tick is what a job's metadata says of the schedule that added it.
type Tick struct {
	Schedule string `json:"schedule"`

	// Time is when the job was due, however late it was added or runs.
	Time time.Time `json:"scheduled_at"`

	// Manual is true if [Store.RunSchedule] added the job.
	Manual bool `json:"manual,omitempty"`
}

// Tick reports whether the event is a schedule's job, and for which tick.
func (e Event) Tick() (tick Tick, ok bool) {
	if json.Unmarshal(e.Metadata, &tick) != nil || tick.Schedule == "" || tick.Time.IsZero() {
		return Tick{}, false
	}
	return tick, true
}

// SkipReason is why a tick got no job.
type SkipReason string

// The reasons.
const (
	SkippedMissed     SkipReason = "missed"     // See [ScheduleOptions.Missed].
	SkippedUnfinished SkipReason = "unfinished" // See [ScheduleOptions.SkipIfUnfinished].
)

// AwaitTick reports whether FireSchedules may have work before ctx ends.
func (u Upkeep) AwaitTick(ctx context.Context) bool {
	return u.store.wakeups.Scheduler.Wait(ctx)
}

// FireSchedules adds the jobs of the ticks that are due, until no schedule is left that nobody else is seeing to. Each
// schedule has a transaction of its own, so one that fails holds up no other. It records why, and that is no error here.
func (u Upkeep) FireSchedules(ctx context.Context) error {
	for {
		if found, err := u.store.fireNextSchedule(ctx); err != nil || !found {
			return err
		}
	}
}

func (s *Store) fireNextSchedule(ctx context.Context) (found bool, _ error) {
	var due []driver.Schedule
	missedSome, err := result(ctx, s.write, func(t *tx) (_ bool, err error) {
		if due, err = t.TakeDueSchedule(t.ctx, &t.now); err != nil || len(due) == 0 {
			return false, err
		}
		return t.fire(due[0])
	})
	switch {
	case len(due) == 0 || ctx.Err() != nil:
		return false, err
	case err != nil:
		return true, s.deferSchedule(ctx, due[0], err)
	case missedSome:
		s.log.WarnContext(ctx, "a schedule has missed ticks, and some get no job",
			"schedule", due[0].Name, "since", timeAt(due[0].NextAt), "missed", due[0].Missed)
	}
	return true, nil
}

// fire deals with all the ticks of a locked schedule that are due, and reports whether its policy left any out.
func (t *tx) fire(row driver.Schedule) (missedSome bool, _ error) {
	rule, err := cron.Parse(row.Cron, row.Timezone)
	if err != nil {
		return false, err
	}
	first, now := timeAt(row.NextAt), timeAt(t.now)
	ticks := MissedPolicy(row.Missed).choose(rule, first, now)
	if missedSome = len(ticks) == 0 || ticks[0].After(first); missedSome {
		row.SkippedAt, row.SkippedReason = new(t.now), new(string(SkippedMissed))
	}
	if row.SkipIfUnfinished && len(ticks) > 0 {
		isBusy, err := t.hasUnfinishedJob(row)
		if err != nil {
			return false, err
		}
		if isBusy || len(ticks) > 1 {
			row.SkippedAt, row.SkippedReason = new(t.now), new(string(SkippedUnfinished))
		}
		if ticks = ticks[len(ticks)-1:]; isBusy {
			ticks = nil
		}
	}
	row.NextAt = rule.After(first, now).UnixMicro()
	row.DueAt, row.Error = new(row.NextAt), nil
	_, err = t.addScheduledJobs(row, slicex.Map(ticks, func(at time.Time) Tick { return Tick{Schedule: row.Name, Time: at} }))
	return missedSome, err
}

// choose returns which of the ticks from first until now get a job.
func (p MissedPolicy) choose(rule cron.Rule, first, now time.Time) []time.Time {
	isMissed := func(tick time.Time) bool { return now.Sub(tick) > missedAfter }
	switch {
	case !isMissed(first) || p == MissedAll:
		return rule.Latest(first, now, maxCatchUp)
	case p == MissedSkip:
		return slices.DeleteFunc(rule.Latest(first, now, 1), isMissed)
	default:
		return rule.Latest(first, now, 1)
	}
}

// hasUnfinishedJob leaves out the deliveries that subscriptions to the queue have of the job.
func (t *tx) hasUnfinishedJob(row driver.Schedule) (bool, error) {
	if len(row.LastJob) == 0 {
		return false, nil
	}
	events, err := t.FindEvents(t.ctx, [][]byte{row.LastJob})
	if err != nil || len(events) == 0 {
		return false, err
	}
	queue, err := t.findQueue(row.Queue)
	if err != nil {
		return false, err
	}
	deliveries, err := t.DeliveriesOfEvents(t.ctx, []int64{events[0].ID})
	isUnfinished := func(d driver.Delivery) bool { return d.QueueID == queue.ID && !State(d.State).Finished() }
	return slices.ContainsFunc(deliveries, isUnfinished), err
}

// addScheduledJobs adds a job for each tick, and then writes the state of their schedule, which is locked.
func (t *tx) addScheduledJobs(row driver.Schedule, ticks []Tick) ([]Receipt, error) {
	if len(ticks) == 0 {
		return nil, t.UpdateScheduleState(t.ctx, row)
	}
	options, err := t.store.scheduleOptionsFrom(row)
	if err != nil {
		return nil, errorf(ErrConflict, "%w", err)
	}
	batch := make(arrivals, len(ticks))
	for i, tick := range ticks {
		job := options.job()
		if job.Metadata, err = json.Marshal(tick); err != nil {
			return nil, err
		}
		if batch[i], err = t.store.prepare(row.Queue, job); err != nil {
			return nil, err
		}
		t.traceTick(row, &batch[i].event)
	}
	receipts, err := t.accept(row.Queue, batch)
	if err != nil {
		return nil, err
	}
	last := len(ticks) - 1
	row.LastJob, row.LastRunAt = receipts[last].EventID[:], timeColumn(ticks[last].Time)
	return receipts, t.UpdateScheduleState(t.ctx, row)
}

// deferSchedule records why a tick has failed, and takes its schedule out of the others' way. The tick stays due.
func (s *Store) deferSchedule(ctx context.Context, failed driver.Schedule, cause error) error {
	reason := check.Clean(cause.Error(), maxReason)
	err := s.write(ctx, func(t *tx) error {
		row, err := t.lockSchedule(failed.Name)
		if err != nil || row.NextAt != failed.NextAt || isSchedulePaused(row) { // Somebody has come in between.
			return err
		}
		wait := min(max(durationOf(t.now-row.NextAt), firstTickRetry), longestTickRetry)
		row.DueAt, row.Error = new(t.after(wait)), &reason
		return t.UpdateScheduleState(t.ctx, row)
	})
	if err != nil && !errors.Is(err, ErrNotFound) {
		return fmt.Errorf("schedule %s: %w", failed.Name, cause)
	}
	if reason != valueOf(failed.Error) {
		s.log.ErrorContext(ctx, "a schedule cannot add its job; it will try again", "schedule", failed.Name, "error", reason)
	}
	return nil
}

// RunSchedule adds a schedule's job now, even if it is paused, and leaves its ticks as they are. With SkipIfUnfinished,
// it is an [ErrConflict] while the last job is unfinished.
func (s *Store) RunSchedule(ctx context.Context, name string) (Receipt, error) {
	return onSchedule(ctx, s, name, func(t *tx) (Receipt, error) {
		row, err := t.lockSchedule(name)
		if err != nil {
			return Receipt{}, err
		}
		if err := t.checkCanRun(row); err != nil {
			return Receipt{}, err
		}
		receipt, err := only(t.addScheduledJobs(row, []Tick{{Schedule: name, Time: timeAt(t.now), Manual: true}}))
		if err != nil {
			return Receipt{}, err
		}
		return receipt, t.audit(act{"schedule.run", name, row.Tenant, "job " + receipt.EventID.String()})
	})
}

func (t *tx) checkCanRun(row driver.Schedule) error {
	_, err := t.findQueueOf(kindSource, row.Queue)
	if errors.Is(err, ErrNotFound) { // The caller would take that for the schedule.
		return errorf(ErrConflict, "schedule %s cannot add its job: %s", row.Name, err.Error())
	}
	if err != nil || !row.SkipIfUnfinished {
		return err
	}
	isBusy, err := t.hasUnfinishedJob(row)
	if isBusy {
		return errorf(ErrConflict, "schedule %s adds no job while its last one, %s, is unfinished; wait for that, or cancel it",
			row.Name, EventID(row.LastJob))
	}
	return err
}

// OverdueSchedule is one whose tick has failed, or has been due for 5 seconds or more.
type OverdueSchedule struct {
	Name string
	Late time.Duration

	// Error is empty unless the tick has failed.
	Error string
}

// OverdueSchedules returns up to 100.
func (u Upkeep) OverdueSchedules(ctx context.Context) ([]OverdueSchedule, error) {
	if u.store.isSharded() {
		return sharded(u).OverdueSchedules(ctx)
	}
	return result(ctx, u.store.readNow, func(t *tx) ([]OverdueSchedule, error) {
		rows, err := t.OverdueSchedules(t.ctx, new(t.after(longestTickRetry)), t.after(-lateAfter))
		return slicex.Map(rows, func(row driver.OverdueSchedule) OverdueSchedule {
			return OverdueSchedule{Name: row.Name, Late: durationOf(t.now - row.NextAt), Error: valueOf(row.Error)}
		}), err
	})
}
