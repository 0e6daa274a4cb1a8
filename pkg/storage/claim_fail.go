package storage

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/telemetry/activity"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// Failure reports a failed attempt.
type Failure struct {
	Lease Lease

	// Error goes into the attempt's record, cut to 4 KiB.
	Error string

	// RetryIn replaces the wait from the queue's schedule. It does not add an attempt to it.
	RetryIn *time.Duration

	// Permanent makes a dead letter at once.
	Permanent bool
}

// Fail records a failed attempt. The delivery is tried again after the next wait in its queue's retry schedule or, when
// that has run out, becomes a dead letter.
func (s *Store) Fail(ctx context.Context, failure Failure) error {
	if err := failure.check(); err != nil {
		return err
	}
	return s.settleOne(ctx, failure.Lease, failing(failure))
}

// FailMany is Fail for many deliveries.
func (s *Store) FailMany(ctx context.Context, failures []Failure) ([]error, error) {
	for _, f := range failures {
		if err := f.check(); err != nil {
			return nil, err
		}
	}
	leases := slicex.Map(failures, func(f Failure) Lease { return f.Lease })
	return s.settleMany(ctx, leases, letGo, failing(failures...))
}

func failing(failures ...Failure) settlement {
	byLease := slicex.ByKey(failures, func(f Failure) Lease { return f.Lease })
	return func(t *tx, held []driver.Delivery) error {
		return t.fail(held, func(row driver.Delivery) failedAttempt {
			return byLease[leaseOf(row.ID, row.LeaseToken)].attempt(AttemptFailed)
		})
	}
}

func (f Failure) check() error {
	switch {
	case f.RetryIn == nil:
		return nil
	case f.Permanent:
		return errorf(ErrInvalid, "a permanent failure cannot have a time for a retry")
	}
	return checkDelay("wait before the retry", *f.RetryIn)
}

// failedAttempt is the record of a failure, with what is to follow it.
type failedAttempt struct {
	Attempt
	permanent bool

	// retryIn replaces the schedule's wait, and atLeast can lengthen it.
	retryIn *time.Duration
	atLeast time.Duration
}

func (f Failure) attempt(outcome Outcome) failedAttempt {
	return failedAttempt{Attempt: Attempt{Outcome: outcome, Error: f.Error}, permanent: f.Permanent, retryIn: f.RetryIn}
}

// failAll is fail with the same failure for each delivery.
func (t *tx) failAll(rows []driver.Delivery, failure Failure, outcome Outcome) error {
	return t.fail(rows, func(driver.Delivery) failedAttempt { return failure.attempt(outcome) })
}

// fail records a failure of unfinished deliveries that this transaction has locked, and moves each to what follows.
func (t *tx) fail(rows []driver.Delivery, failureOf func(driver.Delivery) failedAttempt) error {
	if len(rows) == 0 {
		return nil
	}
	queues, err := t.queuesByID(queueIDs(rows))
	if err != nil {
		return err
	}
	isReplaced, err := t.replacedAmong(rows)
	if err != nil {
		return err
	}
	moves := map[move][]driver.Delivery{}
	jitter := newJitter()
	for _, row := range rows {
		failure := failureOf(row)
		next, err := t.afterFailure(row, queues[row.QueueID], failure, jitter)
		if err != nil {
			return err
		}
		if isReplaced[row.ID] {
			next = t.enter(Superseded)
		}
		if failure.Outcome != AttemptOverdue {
			t.counts.AddOutcome(row.QueueID, activity.Failed, 1)
		}
		moves[next] = append(moves[next], row)
	}
	dead, superseded := t.enter(Dead), t.enter(Superseded)
	var outdated []driver.Delivery
	if moves[dead], outdated, err = t.spareOutdated(moves[dead], queues); err != nil {
		return err
	}
	moves[superseded] = append(moves[superseded], outdated...)
	for m, rows := range moves {
		if err := t.move(m, rows); err != nil {
			return err
		}
	}
	attemptOf := func(row driver.Delivery) Attempt { return failureOf(row).Attempt }
	if err := t.logAttempts(rows, queues, attemptOf); err != nil {
		return err
	}
	return t.emitDeadNotices(moves[dead], queues, attemptOf)
}

func (t *tx) afterFailure(
	row driver.Delivery, queueRow driver.Queue, failure failedAttempt, jitter func(time.Duration) time.Duration,
) (move, error) {
	queue, err := queueFrom(queueRow)
	switch {
	case err != nil:
		return move{}, err
	case isDeleted(queueRow):
		return t.enter(Dropped), nil
	case failure.permanent || row.Attempts > int64(len(queue.RetrySchedule)) || t.isOverdue(queueRow, row.CreatedAt):
		return t.enter(Dead), nil
	case failure.retryIn != nil:
		return t.waitFor(*failure.retryIn), nil
	}
	return t.waitFor(max(jitter(queue.RetrySchedule[row.Attempts-1]), failure.atLeast)), nil
}

// newJitter returns a function that lengthens a wait by up to a fifth, so that deliveries that failed together do not
// come back together. It picks among a few random steps, since each distinct time costs a statement.
func newJitter() func(time.Duration) time.Duration {
	const steps, most = 16, 0.2
	offset := rand.Float64()
	return func(wait time.Duration) time.Duration {
		share := (float64(rand.N(steps)) + offset) / steps
		return wait + time.Duration(float64(wait)*most*share)
	}
}
