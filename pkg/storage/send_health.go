package storage

import (
	"maps"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/origin"
	"github.com/waybillhq/waybill/internal/sender/health"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// evidenceFrom sums up reports by queue. What an old URL answered is no evidence about the new one. Its errors
// go into reasons and notices, where no erasure would find what they quote.
func evidenceFrom(
	held []driver.Delivery, reportOf func(driver.Delivery) Report, queues map[int64]driver.Queue,
) map[int64]health.Evidence {
	byQueue := map[int64]health.Evidence{}
	for _, row := range held {
		r := reportOf(row)
		if id := r.Target.QueueID; r.Target.URL == valueOf(queues[id].URL) && !r.FilterFailed {
			byQueue[id] = byQueue[id].With(health.Attempt{
				Succeeded: r.Attempt.Outcome == AttemptSucceeded, Failed: r.Attempt.Outcome == AttemptFailed,
				Gone: r.Gone, Hold: r.Hold, Error: withoutPayload(r.Attempt.Error), Number: row.Attempts,
			})
		}
	}
	return byQueue
}

// updateHealth holds queues back, and keeps track of the subscriptions that fail. Most batches change nothing, and lock
// nothing. A queue that it has to change and finds locked is busy, since to wait for it would hold up all the others.
func (t *tx) updateHealth(
	evidence map[int64]health.Evidence, queues map[int64]driver.Queue, subscriptions map[int64]driver.Subscription,
	disableAfter time.Duration,
) (busy map[int64]bool, _ error) {
	changing := slices.DeleteFunc(slices.Collect(maps.Keys(evidence)), func(id int64) bool {
		return t.applyEvidence(&subscriptionRows{queues[id], subscriptions[id]}, evidence[id], disableAfter) == verdict{}
	})
	if len(changing) == 0 {
		return nil, nil
	}
	locked, err := t.TryLockQueues(t.ctx, changing)
	if err != nil {
		return nil, err
	}
	if subscriptions, err = t.subscriptionsOf(changing); err != nil {
		return nil, err
	}
	busy = setOf(changing)
	for _, queue := range locked {
		busy[queue.ID] = false
		if valueOf(queue.URL) != valueOf(queues[queue.ID].URL) {
			continue
		}
		r := subscriptionRows{queue, subscriptions[queue.ID]}
		if err := t.saveHealth(r, evidence[queue.ID], disableAfter); err != nil {
			return nil, err
		}
	}
	return busy, nil
}

// verdict is what some evidence has changed. The zero value is nothing.
type verdict struct {
	changed bool
	// notice is the type of one to emit, or empty.
	notice, lastError string
	disableReason     string
}

// applyEvidence changes the rows in memory alone. For a source that forwards, the subscription's row is empty.
func (t *tx) applyEvidence(r *subscriptionRows, e health.Evidence, disableAfter time.Duration) (v verdict) {
	now := timeAt(t.now)
	hold := health.Hold{Until: timeOrZero(r.queue.HeldUntil), Reason: valueOf(r.queue.HeldReason)}
	nextHold := e.NextHold(hold, now)
	r.queue.HeldUntil, r.queue.HeldReason = timeColumn(nextHold.Until), orNull(check.Clean(nextHold.Reason, maxReason))
	if r.QueueID == 0 {
		return verdict{changed: nextHold != hold}
	}
	streak := health.Streak{First: timeOrZero(r.FailingSince), Last: timeOrZero(r.FailedAt)}
	nextStreak, disableReason := e.NextStreak(streak, now, disableAfter)
	r.FailingSince, r.FailedAt = timeColumn(nextStreak.First), timeColumn(nextStreak.Last)
	if r.DisabledReason == nil || !r.queue.Paused { // Otherwise these requests were in flight when the sender disabled it.
		v.disableReason = disableReason
	}
	isFailing, lastError := e.IsFailing(streak, now, disableAfter)
	switch {
	case r.AnnouncedAt == nil && isFailing && nextStreak.First.Equal(streak.First):
		r.AnnouncedAt, v.notice, v.lastError = new(t.now), failingNotice, lastError
	case r.AnnouncedAt != nil && e.HasRecovered():
		r.AnnouncedAt, v.notice = nil, recoveredNotice
	}
	v.changed = nextHold != hold || nextStreak != streak
	return v
}

// saveHealth needs the queue's lock.
func (t *tx) saveHealth(r subscriptionRows, e health.Evidence, disableAfter time.Duration) error {
	v := t.applyEvidence(&r, e, disableAfter)
	if v == (verdict{}) {
		return nil
	}
	if v.notice != "" {
		data := noticeData{Reason: check.Clean(v.lastError, maxReason), FailingSince: timeOrZero(r.FailingSince)}
		if err := t.emitSubscriptionNotice(r, v.notice, data); err != nil {
			return err
		}
	}
	if v.disableReason != "" {
		if err := t.disableForSender(&r, check.Clean(v.disableReason, maxReason)); err != nil {
			return err
		}
	}
	if err := t.UpdateQueue(t.ctx, r.queue); err != nil || r.QueueID == 0 {
		return err
	}
	return r.update(t)
}

// disableForSender does not take the relay's lock, for which the sender must not wait. If a pass is under way, the
// subscription gets that pass's events after all.
func (t *tx) disableForSender(r *subscriptionRows, reason string) error {
	head, err := t.counter(logHead)
	if err != nil {
		return err
	}
	if err := t.outdateRoute(r.QueueID); err != nil {
		return err
	}
	if r.isEnabled() {
		t.disable(r, head)
	}
	r.DisabledReason, r.queue.Paused, r.queue.UpdatedAt = &reason, true, t.now
	disabled := act{"subscription.update", r.queue.Name, r.Tenant, "enabled: false, paused: true"}
	if err := t.auditAs(Key{}, origin.Origin{Via: "sender"}, disabled); err != nil {
		return err
	}
	return t.emitSubscriptionNotice(*r, disabledNotice, noticeData{Reason: reason})
}
