package storage

import (
	"context"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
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
		evidence := evidenceFrom(held, reportOf, queues)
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
