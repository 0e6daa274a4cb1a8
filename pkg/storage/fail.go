package storage

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/waybillhq/waybill/internal/slicex"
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
	return s.settleMany(ctx, slicex.Map(failures, func(f Failure) Lease { return f.Lease }), failing(failures...))
}

func failing(failures ...Failure) settlement {
	byLease := slicex.ByKey(failures, func(f Failure) Lease { return f.Lease })
	return func(t *tx, held []driver.Delivery) error {
		return t.fail(held, AttemptFailed, func(row driver.Delivery) Failure { return byLease[leaseOf(row.ID, row.LeaseToken)] })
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

// fail ends the current attempt of leased deliveries that this transaction has locked.
func (t *tx) fail(rows []driver.Delivery, outcome Outcome, failureOf func(driver.Delivery) Failure) error {
	if len(rows) == 0 {
		return nil
	}
	queues, err := t.queuesOf(rows)
	if err != nil {
		return err
	}
	moves := map[move][]driver.Delivery{}
	attempts := make([]driver.Attempt, len(rows))
	jitter := newJitter()
	for i, row := range rows {
		queue, err := queueFrom(queues[row.QueueID])
		if err != nil {
			return err
		}
		failure := failureOf(row)
		var next move
		switch {
		case queues[row.QueueID].DeletedAt != nil:
			next = t.enter(Dropped)
		case failure.Permanent || row.Attempts > int64(len(queue.RetrySchedule)):
			next = t.enter(Dead)
		case failure.RetryIn != nil:
			next = t.waitFor(*failure.RetryIn)
		default:
			next = t.waitFor(jitter(queue.RetrySchedule[row.Attempts-1]))
		}
		moves[next] = append(moves[next], row)
		attempts[i] = driver.Attempt{
			DeliveryID: row.ID, QueueID: row.QueueID, Number: row.Attempts,
			Outcome: string(outcome), Error: cleanText(failure.Error, maxError), CreatedAt: t.now,
		}
	}
	for m, rows := range moves {
		if err := t.move(m, rows); err != nil {
			return err
		}
	}
	return t.InsertAttempts(t.ctx, attempts)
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
