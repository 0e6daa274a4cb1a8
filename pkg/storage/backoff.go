package storage

import (
	"context"
	"time"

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
	f := Failure{Error: failure.Error, RetryIn: failure.RetryIn, Permanent: failure.Permanent}
	if err := f.check(); err != nil {
		return err
	}
	return holding(ctx, s.write, failure.Lease, (*tx).lockConsumer, func(t *tx, row *driver.Consumer) error {
		return t.failConsumer(row, AttemptFailed, f)
	})
}

// failConsumer ends the lease on a locked consumer.
func (t *tx) failConsumer(row *driver.Consumer, outcome Outcome, failure Failure) error {
	row.LeaseToken, row.DueAt = 0, 0
	fail := func(t *tx, held []driver.Delivery) error {
		return t.fail(held, func(driver.Delivery) ending { return Failure{Error: failure.Error, Permanent: true}.ending(outcome) })
	}
	if row.RedriveID != nil {
		return t.settleRedrive(row, fail) // It is dead again, and the log need not wait for it.
	}
	if row.Position == row.HandedPosition {
		return nil // It had all been acked, with the lease kept.
	}

	row.Attempts++
	row.LastError = new(cleanText(failure.Error, maxError))
	// Only an event that failed on its own is known to be at fault.
	if row.HandedCount == 1 && (failure.Permanent || row.Attempts >= maxAttemptsOf(*row)) {
		return t.setAside(row, fail)
	}
	t.counts.countOutcome(row.QueueID, failedOutcome, 1)
	row.SinglyUntil = max(row.SinglyUntil, row.HandedPosition)
	switch {
	case failure.RetryIn != nil:
		row.DueAt = t.after(*failure.RetryIn)
	case !failure.Permanent:
		row.DueAt = t.after(min(time.Second<<min(row.Attempts, 30), maxBackoffOf(*row)))
	}
	return nil
}

// setAside makes a dead letter of the event that was handed out, and moves the cursor past it. The event needs no lock:
// retention cannot pass a consumer whose row this transaction holds.
func (t *tx) setAside(row *driver.Consumer, fail settlement) error {
	event, err := only(t.ReadLog(t.ctx, new(row.HandedPosition-1), 1))
	if err != nil {
		return err
	}
	letter := driver.Delivery{QueueID: row.QueueID, Attempts: row.Attempts}
	if letter.ID, err = t.addOne(addition{queueID: row.QueueID, mode: Parallel, eventID: event.ID, size: event.Size}); err != nil {
		return err
	}
	// The consumer's attempts become the delivery's, and the last of them fails.
	if err := t.move(move{state: Leased, refund: -row.Attempts}, []driver.Delivery{letter}); err != nil {
		return err
	}
	row.Position, row.Attempts, row.LastError, row.SinglyUntil = max(row.HandedPosition, row.ScannedPosition), 0, nil, 0
	return fail(t, []driver.Delivery{letter})
}
