package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/telemetry/activity"
	"github.com/waybillhq/waybill/internal/telemetry/meter"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// activityLock is a counter in waybill_meta that is only ever locked.
const activityLock = "activity_lock"

// Activity is what all processes together did in one step of time.
type Activity struct {
	Start time.Time
	Step  time.Duration

	// Accepted counts new events, Failed counts attempts, and the other two count deliveries.
	Accepted, Completed, Failed, Dead int64

	// OldestWait is the longest that a delivery was seen to have been pending, in a queue that was not paused.
	OldestWait time.Duration
}

// Activity returns each step of the last 15 minutes, 3 hours or 24 hours, oldest first. It is for charts: a process
// that is killed loses its last counts, and one that never calls Run adds them only when it closes.
func (s *Store) Activity(ctx context.Context, span time.Duration) ([]Activity, error) {
	return s.activityAt(ctx, span, time.Now())
}

func (s *Store) activityAt(ctx context.Context, span time.Duration, now time.Time) ([]Activity, error) {
	if s.isSharded() {
		return sharded{s}.activityAt(ctx, span, now)
	}
	if err := cmp.Or(s.checkAnyQueue(), activity.CheckSpan(span)); err != nil {
		return nil, err
	}
	rows, err := result(ctx, s.read, func(t *tx) ([][]byte, error) { return t.GetActivity(t.ctx, s.tenant) })
	steps := activity.Decode(slices.Concat(rows...)).Steps(span, now) // There is one row at most.
	return slicex.Map(steps, func(step activity.Step) Activity { return Activity(step) }), err
}

// Meter returns what counts for this process. Call PassOnCounts before it is read.
func (u Upkeep) Meter() *meter.Meter {
	return u.store.activity.Meter
}

// PassOnCounts looks up the queues that this process has counted outcomes for, so that the meter and the charts get
// them.
func (u Upkeep) PassOnCounts(ctx context.Context) error {
	if u.store.isSharded() {
		return forEach(u.store.all(), func(p *Store) error { return Upkeep{p}.PassOnCounts(ctx) })
	}
	return u.store.activity.Attribute(func(ids []int64) (map[int64]activity.Queue, error) {
		if len(ids) == 0 {
			return nil, nil
		}
		rows, err := result(ctx, u.store.read, func(t *tx) (map[int64]driver.Queue, error) { return t.queuesByID(ids) })
		queues := make(map[int64]activity.Queue, len(rows))
		for id, row := range rows {
			queues[id] = activity.Queue{Kind: row.Kind, Name: row.Name, Tenant: row.Tenant}
		}
		return queues, err
	})
}

// waitLimits read only the head of each queue, which has its oldest deliveries. The first is long, so that many short
// queues take no more queries than one.
var waitLimits = append([]int32{2000}, slices.Repeat([]int32{100}, 19)...)

// SampleWaits notes how long each tenant's oldest pending delivery has waited.
func (u Upkeep) SampleWaits(ctx context.Context) error {
	return u.store.readNow(ctx, func(t *tx) error {
		found, _, err := t.countByQueue(Pending, waitLimits)
		if err != nil {
			return err
		}
		queues, err := t.queuesByID(slicex.Map(found, func(c queueCount) int64 { return c.QueueID }))
		for _, count := range found {
			if queue := queues[count.QueueID]; !queue.Paused && !isDeleted(queue) {
				u.store.activity.AddWait(queue.Tenant, durationOf(max(t.now-count.Earliest, 0)))
			}
		}
		return err
	})
}

// RecordActivity stores this process's counts. It runs no statement if there are none.
func (u Upkeep) RecordActivity(ctx context.Context) error {
	if u.store.isSharded() {
		return forEach(u.store.all(), func(p *Store) error { return Upkeep{p}.RecordActivity(ctx) })
	}
	lookupErr := u.PassOnCounts(ctx) // What was passed on earlier can be stored even so.
	storeErr := u.store.activity.Flush(func(byTenant map[string]activity.Series) error {
		return u.store.write(ctx, func(t *tx) error { return t.addActivity(byTenant) })
	})
	return errors.Join(lookupErr, storeErr)
}

func (t *tx) addActivity(byTenant map[string]activity.Series) error {
	if _, err := t.lockCounter(activityLock); err != nil {
		return err
	}
	for tenant, more := range byTenant {
		rows, err := t.GetActivity(t.ctx, tenant)
		if err != nil {
			return err
		}
		if len(rows) == 0 && tenant != "" {
			if exists, err := t.hasTenant(tenant); err != nil {
				return err
			} else if !exists { // It has been erased since these were counted.
				continue
			}
		}
		series := activity.Decode(slices.Concat(rows...))
		series.Merge(more)
		text, err := json.Marshal(series)
		if err != nil {
			return err
		}
		save := t.InsertActivity
		if len(rows) > 0 {
			save = t.UpdateActivity
		}
		if err := save(t.ctx, text, tenant); err != nil {
			return err
		}
	}
	return nil
}

// hasTenant reports whether any event or subscription names a tenant.
func (t *tx) hasTenant(tenant string) (bool, error) {
	subscriptions, err := t.ListTenantSubscriptions(t.ctx, tenant, 0, 1)
	if err != nil || len(subscriptions) > 0 {
		return true, err
	}
	events, err := t.ReadLogByTenant(t.ctx, tenant, new(int64(0)), 1)
	return len(events) > 0, err
}
