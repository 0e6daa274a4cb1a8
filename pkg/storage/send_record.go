package storage

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/sender/health"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// Report is what became of a delivery that the sender claimed.
type Report struct {
	Lease  Lease
	Target *Target

	// Attempt has no Outcome if no request was made, or if it was cut off by a shutdown. That costs no attempt.
	Attempt Attempt

	// RetryAfter is the least wait before the next attempt.
	RetryAfter time.Duration

	// Hold keeps every sender off the queue for this long, with the attempt's Error as the reason.
	Hold time.Duration

	// Gone is true if the receiver wants nothing more.
	Gone bool

	// FilterFailed makes a dead letter at once, and says nothing about the receiver.
	FilterFailed bool
}

// Record is CompleteMany, FailMany and ReleaseMany in one transaction, with what the outcomes mean for their queues. It
// disables a subscription that has done nothing but fail for disableAfter.
func (u Upkeep) Record(ctx context.Context, reports []Report, disableAfter time.Duration) ([]error, error) {
	leaseOfReport := func(r Report) Lease { return r.Lease }
	byLease := slicex.ByKey(reports, leaseOfReport)
	reportOf := func(row driver.Delivery) Report { return byLease[leaseOf(row.ID, row.LeaseToken)] }
	postponed := map[Lease]bool{}
	leases := slicex.Map(reports, leaseOfReport)
	ids := slices.Compact(slices.Sorted(slices.Values(slicex.Map(reports, func(r Report) int64 { return r.Target.QueueID }))))

	var queues map[int64]driver.Queue
	var subscriptions map[int64]driver.Subscription
	readQueues := func(t *tx) (err error) {
		queues, err = t.queuesByID(ids)
		return err
	}
	readSubscriptions := func(t *tx) (err error) {
		subscriptions, err = t.subscriptionsOf(ids)
		return err
	}
	record := func(t *tx, held []driver.Delivery) error {
		evidence := evidenceFrom(slicex.Map(held, reportOf), queues)
		busy, err := t.updateHealth(evidence, queues, subscriptions, disableAfter)
		if err != nil {
			return err
		}
		byOutcome := map[Outcome][]driver.Delivery{}
		for _, row := range held {
			report := reportOf(row)
			postponed[report.Lease] = busy[row.QueueID]
			if !busy[row.QueueID] {
				byOutcome[report.Attempt.Outcome] = append(byOutcome[report.Attempt.Outcome], row)
			}
		}
		return t.recordOutcomes(byOutcome, queues, reportOf)
	}
	results, err := u.store.settleMany(ctx, leases, letGo, record, readQueues, readSubscriptions)
	for i, report := range reports[:len(results)] {
		if results[i] == nil && postponed[report.Lease] {
			results[i] = errorf(ErrLocked, "the queue %s is locked by another transaction; try again", report.Target.Queue)
		}
	}
	return results, err
}

func (t *tx) recordOutcomes(
	byOutcome map[Outcome][]driver.Delivery, queues map[int64]driver.Queue, reportOf func(driver.Delivery) Report,
) error {
	succeeded, notSent, failed := byOutcome[AttemptSucceeded], byOutcome[""], byOutcome[AttemptFailed]
	if err := t.complete(succeeded); err != nil {
		return err
	}
	err := t.logAttempts(succeeded, queues, func(row driver.Delivery) Attempt { return reportOf(row).Attempt })
	if err != nil {
		return err
	}
	if err := snoozing(0)(t, notSent); err != nil {
		return err
	}
	if err := t.dropFiltered(byOutcome[AttemptFiltered]); err != nil {
		return err
	}
	return t.fail(failed, func(row driver.Delivery) failedAttempt {
		r := reportOf(row)
		return failedAttempt{Attempt: r.Attempt, atLeast: r.RetryAfter, permanent: r.FilterFailed}
	})
}

// evidenceFrom sums up reports by queue. What an old URL answered is no evidence about the new one.
func evidenceFrom(reports []Report, queues map[int64]driver.Queue) map[int64]health.Evidence {
	byQueue := map[int64]health.Evidence{}
	for _, r := range reports {
		if id := r.Target.QueueID; r.Target.URL == valueOf(queues[id].URL) && !r.FilterFailed {
			byQueue[id] = byQueue[id].With(health.Attempt{
				Succeeded: r.Attempt.Outcome == AttemptSucceeded, Failed: r.Attempt.Outcome == AttemptFailed,
				Gone: r.Gone, Hold: r.Hold, Error: r.Attempt.Error,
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
		changed, _ := t.applyEvidence(&subscriptionRows{queues[id], subscriptions[id]}, evidence[id], disableAfter)
		return !changed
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

// applyEvidence changes the rows in memory alone. For a source that forwards, the subscription's row is empty.
func (t *tx) applyEvidence(
	r *subscriptionRows, e health.Evidence, disableAfter time.Duration,
) (changed bool, disableReason string) {
	hold := health.Hold{Until: timeOrZero(r.queue.HeldUntil), Reason: valueOf(r.queue.HeldReason)}
	nextHold := e.NextHold(hold, timeAt(t.now))
	r.queue.HeldUntil, r.queue.HeldReason = timeColumn(nextHold.Until), orNull(check.Clean(nextHold.Reason, maxReason))
	if r.QueueID == 0 {
		return nextHold != hold, ""
	}
	streak := health.Streak{First: timeOrZero(r.FailingSince), Last: timeOrZero(r.FailedAt)}
	nextStreak, disableReason := e.NextStreak(streak, timeAt(t.now), disableAfter)
	r.FailingSince, r.FailedAt = timeColumn(nextStreak.First), timeColumn(nextStreak.Last)
	if r.DisabledReason != nil && r.queue.Paused {
		disableReason = "" // These requests were in flight when the sender disabled it.
	}
	return nextHold != hold || nextStreak != streak || disableReason != "", disableReason
}

// saveHealth needs the queue's lock.
func (t *tx) saveHealth(r subscriptionRows, e health.Evidence, disableAfter time.Duration) error {
	changed, disableReason := t.applyEvidence(&r, e, disableAfter)
	if !changed {
		return nil
	}
	if disableReason != "" {
		if err := t.disableForSender(&r, check.Clean(disableReason, maxReason)); err != nil {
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
	return t.emitNotices(notice{queue: r.queue, Type: disabledNotice, Data: noticeData{Reason: reason}})
}
