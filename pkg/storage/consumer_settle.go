package storage

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// AckOptions say how much of a batch is done. The zero value is all of it.
type AckOptions struct {
	// Position is that of the last event that is done. The others come again with the next claim.
	Position *int64

	// KeepLease records progress through a batch, and leaves the consumer with its holder.
	KeepLease bool
}

// Ack moves a consumer's cursor, only forwards and never past what was handed out, and ends the lease.
func (s *Store) Ack(ctx context.Context, lease ConsumerLease, options AckOptions) error {
	s, lease = s.holderOf(lease)
	return withConsumerLease(ctx, s.write, lease, (*tx).lockConsumer, options.ack)
}

// AckTx is Ack in the caller's transaction, so that what else that transaction writes is written exactly once. After
// any error, roll the whole transaction back. It needs of the transaction what [Store.CompleteTx] does.
func (s *Store) AckTx(ctx context.Context, caller Tx, lease ConsumerLease, options AckOptions) error {
	s, lease = s.holderOf(lease)
	return withConsumerLease(ctx, s.joining(caller), lease, (*tx).lockConsumer, options.ack)
}

// ExtendEvents makes a consumer's lease end d from now. It returns [ErrLocked] if another transaction holds the
// consumer.
func (s *Store) ExtendEvents(ctx context.Context, lease ConsumerLease, d time.Duration) error {
	s, lease = s.holderOf(lease)
	if err := checkLease(d); err != nil {
		return err
	}
	extend := func(t *tx, row *driver.Consumer) error {
		row.DueAt = t.after(d)
		return t.withRedrive(*row, extending(d))
	}
	for try := 0; ; try++ {
		err := withConsumerLease(ctx, s.write, lease, (*tx).tryLockConsumer, extend)
		if !errors.Is(err, ErrLocked) || try == len(lockRetries) || !pause.For(ctx, lockRetries[try]) {
			return err
		}
	}
}

// ReleaseEvents ends a consumer's lease at no attempt's cost. The same events come again after the delay.
func (s *Store) ReleaseEvents(ctx context.Context, lease ConsumerLease, delay time.Duration) error {
	s, lease = s.holderOf(lease)
	if err := checkDelay("delay", delay); err != nil {
		return err
	}
	return withConsumerLease(ctx, s.write, lease, (*tx).lockConsumer, func(t *tx, row *driver.Consumer) error {
		row.LeaseToken, row.DueAt = 0, t.after(delay)
		return t.settleRedrive(row, snoozing(0))
	})
}

// withConsumerLease changes a consumer if the lease on it still counts.
func withConsumerLease(
	ctx context.Context, run runner, lease ConsumerLease, lock consumerQuery, change func(*tx, *driver.Consumer) error,
) error {
	isLease := func(token int64) bool { return token != 0 && strconv.FormatInt(token, 16) == lease.Token }
	return run(ctx, func(t *tx) error {
		r, err := t.findConsumer(lease.Consumer, lock)
		switch {
		case err != nil && !errors.Is(err, ErrLocked):
			return err
		case isLease(r.AckedToken):
			return errorf(ErrAlreadyCompleted, "consumer %s has already been acked with this token", lease.Consumer)
		case !isLease(r.LeaseToken):
			return errorf(ErrLeaseLost, "the token is not that of the current lease on consumer %s", lease.Consumer)
		case err != nil:
			return err // Even if it has expired: the lock may be the holder's own, on an ack that is yet to commit.
		case r.DueAt <= t.now:
			return errorf(ErrLeaseLost, "the lease on consumer %s has expired", lease.Consumer)
		}
		if err := change(t, &r.Consumer); err != nil {
			return err
		}
		return t.saveConsumer(&r.Consumer)
	})
}

func (o AckOptions) ack(t *tx, row *driver.Consumer) error {
	if row.RedriveID != nil {
		if o.KeepLease {
			return errorf(ErrInvalid, "a redriven event is a whole batch, so there is no lease to keep after it")
		}
		row.AckedToken, row.LeaseToken, row.DueAt = row.LeaseToken, 0, 0
		return t.settleRedrive(row, (*tx).complete)
	}
	position := *cmp.Or(o.Position, &row.HandedPosition)
	if position < row.Position || position > row.HandedPosition {
		return errorf(ErrInvalid,
			"the position is %d; it must be from the cursor, %d, to the last event that was handed out, %d",
			position, row.Position, row.HandedPosition)
	}
	if position > row.Position {
		row.Position, row.Attempts, row.LastError, row.Missed = position, 0, nil, 0
	}
	if o.KeepLease {
		return nil
	}
	if position == row.HandedPosition {
		row.Position = max(position, row.ScannedPosition)
		t.counts.AddOutcome(row.QueueID, string(Completed), row.HandedCount)
	}
	row.AckedToken, row.LeaseToken, row.DueAt = row.LeaseToken, 0, 0
	return nil
}

// withRedrive applies to the delivery that the holder was given, if it was given one and that has not been cancelled.
// Only a claim of the consumer can lease it, so if it is leased the lease is this holder's.
func (t *tx) withRedrive(row driver.Consumer, apply settlement) error {
	if row.RedriveID == nil {
		return nil
	}
	held, err := t.LockDeliveries(t.ctx, []int64{*row.RedriveID})
	if err != nil || len(held) == 0 || State(held[0].State) != Leased {
		return err
	}
	return apply(t, held)
}

// settleRedrive is withRedrive at the end of the lease.
func (t *tx) settleRedrive(row *driver.Consumer, apply settlement) error {
	err := t.withRedrive(*row, apply)
	row.RedriveID = nil
	return err
}
