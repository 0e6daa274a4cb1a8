package storage

import (
	"context"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// Complete records that a delivery is done. It returns [ErrLeaseLost] if the lease no longer counts.
func (s *Store) Complete(ctx context.Context, lease Lease) error {
	return s.settleOne(ctx, lease, (*tx).complete)
}

// CompleteMany is Complete for up to [MaxBatch] deliveries in one transaction. Like each method that takes many leases,
// it returns one result for each, nil for success, and then an error that concerns them all. It does not wait for a
// delivery that another transaction holds: that one's result is [ErrLocked].
// On a sharded keyspace, it takes one transaction in each partition.
func (s *Store) CompleteMany(ctx context.Context, leases []Lease) ([]error, error) {
	return s.settleMany(ctx, leases, letGo, (*tx).complete)
}

func (t *tx) complete(held []driver.Delivery) error {
	return t.move(t.enter(Completed), held)
}

// CompleteTx completes a delivery in the caller's transaction, so that what else that transaction writes is written
// exactly once. After any error, roll the whole transaction back.
//
// On PostgreSQL the transaction must be READ COMMITTED, the default. On SQLite it must be shorter than the lease,
// since nothing can extend the lease while it is open.
func (s *Store) CompleteTx(ctx context.Context, caller Tx, lease Lease) error {
	return s.CompleteWithTx(ctx, caller, lease, nil)
}

func (t *tx) completeJoined(lease Lease) error {
	if err := t.checkVisible(lease.DeliveryID); err != nil {
		return err
	}
	changed, err := t.CompleteDelivery(t.ctx, t.now, int64(lease.DeliveryID), lease.storedToken(), t.now)
	if err == nil && changed == 0 {
		return errorf(ErrLeaseLost, "the lease on delivery %s has ended; roll the transaction back", lease.DeliveryID)
	}
	t.counts.AddOutcome(0, string(Completed), 1)
	return err
}

// Extend makes a lease end d from now. It returns [ErrLocked] if another transaction keeps holding the delivery.
func (s *Store) Extend(ctx context.Context, lease Lease, d time.Duration) error {
	return single(s.ExtendMany(ctx, []Lease{lease}, d))
}

// ExtendMany is Extend for many leases.
func (s *Store) ExtendMany(ctx context.Context, leases []Lease, d time.Duration) ([]error, error) {
	if err := checkLease(d); err != nil {
		return nil, err
	}
	return s.settleMany(ctx, leases, holdOn, extending(d))
}

func extending(d time.Duration) settlement {
	return func(t *tx, held []driver.Delivery) error {
		return t.move(move{state: Leased, dueAt: t.after(d)}, held)
	}
}

// Release gives a delivery back, to be claimed again at once. It costs no attempt.
func (s *Store) Release(ctx context.Context, lease Lease) error {
	return s.Snooze(ctx, lease, 0)
}

// ReleaseMany is Release for many leases.
func (s *Store) ReleaseMany(ctx context.Context, leases []Lease) ([]error, error) {
	return s.SnoozeMany(ctx, leases, 0)
}

// Snooze gives a delivery back, to be claimed again after a delay. It costs no attempt.
func (s *Store) Snooze(ctx context.Context, lease Lease, delay time.Duration) error {
	if err := checkDelay("delay", delay); err != nil {
		return err
	}
	return s.settleOne(ctx, lease, snoozing(delay))
}

// SnoozeMany is Snooze for many leases.
func (s *Store) SnoozeMany(ctx context.Context, leases []Lease, delay time.Duration) ([]error, error) {
	if err := checkDelay("delay", delay); err != nil {
		return nil, err
	}
	return s.settleMany(ctx, leases, letGo, snoozing(delay))
}

func snoozing(delay time.Duration) settlement {
	return func(t *tx, held []driver.Delivery) error {
		isReplaced, err := t.replacedAmong(held)
		if err != nil {
			return err
		}
		wasReplaced := func(row driver.Delivery) bool { return isReplaced[row.ID] }
		if err := t.move(t.enter(Superseded), slicex.Filter(held, wasReplaced)); err != nil {
			return err
		}
		m := t.waitFor(delay)
		m.refund = 1
		return t.move(m, slices.DeleteFunc(held, wasReplaced))
	}
}
