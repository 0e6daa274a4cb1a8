package storage

import (
	"context"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/telemetry/activity"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// BatchFailure reports that a consumer's batch failed.
type BatchFailure struct {
	Lease ConsumerLease

	// Error is kept with the consumer and with any dead letter, cut to 4 KiB.
	Error string

	// RetryIn replaces the back-off.
	RetryIn *time.Duration

	// Permanent makes a dead letter at once if the batch was one event. Otherwise it only skips the back-off.
	Permanent bool
}

// FailEvents ends a consumer's lease with a failure. The consumer backs off, and then takes the batch's events one at a
// time. One that fails too often becomes a dead letter in the consumer's queue, and the rest go on.
func (s *Store) FailEvents(ctx context.Context, failure BatchFailure) error {
	s, failure.Lease = s.holderOf(failure.Lease)
	f := Failure{Error: failure.Error, RetryIn: failure.RetryIn, Permanent: failure.Permanent}
	if err := f.check(); err != nil {
		return err
	}
	return withConsumerLease(ctx, s.write, failure.Lease, (*tx).lockConsumer, func(t *tx, row *driver.Consumer) error {
		return t.failConsumer(row, AttemptFailed, f)
	})
}

// failConsumer ends the lease on a locked consumer.
func (t *tx) failConsumer(row *driver.Consumer, outcome Outcome, failure Failure) error {
	row.LeaseToken, row.DueAt = 0, 0
	failForGood := func(t *tx, held []driver.Delivery) error {
		return t.failAll(held, Failure{Error: failure.Error, Permanent: true}, outcome)
	}
	if row.RedriveID != nil {
		return t.settleRedrive(row, failForGood) // It is dead again, and the log need not wait for it.
	}
	if row.Position == row.HandedPosition {
		return nil // It had all been acked, with the lease kept.
	}

	row.Attempts++
	row.LastError = new(check.Clean(failure.Error, maxError))
	// Only an event that failed on its own is known to be at fault.
	if row.HandedCount == 1 && (failure.Permanent || row.Attempts >= maxAttemptsOf(*row)) {
		return t.makeDeadLetter(row, failForGood)
	}
	t.counts.AddOutcome(row.QueueID, activity.Failed, 1)
	// A batch's first expiry is most likely a restart or a lost answer, and says nothing about its events. It comes
	// again whole, since to take a thousand events singly would stall the consumer for a thousand round trips.
	if outcome != AttemptExpired || row.Attempts > 1 {
		row.SinglyUntil = max(row.SinglyUntil, row.HandedPosition)
	}
	switch {
	case failure.RetryIn != nil:
		row.DueAt = t.after(*failure.RetryIn)
	case !failure.Permanent:
		row.DueAt = t.after(min(time.Second<<min(row.Attempts, 30), maxBackoffOf(*row)))
	}
	return t.noteFirstFailure(*row)
}

// noteFirstFailure marks the start of a run of failures as an update of the consumer's queue, where Health finds it. It
// passes over a queue that is locked, since that lock must not be awaited after the consumer's. It also passes over one that
// is paused, whose time is that of the pause.
func (t *tx) noteFirstFailure(row driver.Consumer) error {
	if row.Attempts != 1 {
		return nil
	}
	free, err := t.TryLockQueues(t.ctx, []int64{row.QueueID})
	if err != nil || len(free) == 0 || free[0].Paused {
		return err
	}
	free[0].UpdatedAt = t.now
	return t.UpdateQueue(t.ctx, free[0])
}

// makeDeadLetter gives the one event that was handed out a delivery, fails that, and moves the cursor past the event.
// The event needs no lock: retention cannot pass a consumer whose row this transaction holds.
func (t *tx) makeDeadLetter(row *driver.Consumer, fail settlement) error {
	event, err := only(t.ReadLog(t.ctx, new(row.HandedPosition-1), 1))
	if err != nil {
		return err
	}
	attempts := row.Attempts
	row.Position = max(row.HandedPosition, row.ScannedPosition)
	row.Attempts, row.LastError, row.SinglyUntil = 0, nil, 0
	return t.addDeadLetter(row.QueueID, event, attempts, fail)
}

func (t *tx) addDeadLetter(queueID int64, event driver.LogEntry, attempts int64, fail settlement) error {
	id, err := t.addOne(addition{queueID: queueID, mode: Parallel, eventID: event.ID, size: event.Size})
	if err != nil {
		return err
	}
	// The new delivery has no attempts. A negative refund sets its count.
	letter := []driver.Delivery{{ID: id, QueueID: queueID, Attempts: attempts}}
	if err := t.move(move{state: Leased, refund: -attempts}, letter); err != nil {
		return err
	}
	return fail(t, letter)
}
