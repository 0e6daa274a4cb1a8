package storage

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"strconv"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// Lease is the right to settle one delivery.
type Lease struct {
	DeliveryID DeliveryID
	Token      string
}

func newToken() int64 {
	var raw [8]byte
	rand.Read(raw[:])
	return int64(binary.BigEndian.Uint64(raw[:]) >> 1)
}

// leaseOf mixes the id into the claim's token, so that one delivery's token is no good for another of the same claim.
func leaseOf(id, token int64) Lease {
	return Lease{DeliveryID: DeliveryID(id), Token: strconv.FormatInt(token^id, 16)}
}

// storedToken undoes leaseOf. For text that is no token it returns a value that no row has.
func (l Lease) storedToken() int64 {
	token, err := strconv.ParseInt(l.Token, 16, 64)
	if err != nil || strconv.FormatInt(token, 16) != l.Token {
		return -1
	}
	return token ^ int64(l.DeliveryID)
}

// checkHeld returns nil if the lease still holds the delivery, and otherwise says why not.
func (t *tx) checkHeld(lease Lease, row *driver.Delivery) error {
	id, state := lease.DeliveryID, State(row.State)
	switch {
	case row.LeaseToken != lease.storedToken():
		return errorf(ErrLeaseLost, "the token is not that of the latest lease on delivery %s, which is %s", id, state)
	case state == Completed:
		return errorf(ErrAlreadyCompleted, "delivery %s was already completed with this token", id)
	case state == Dropped:
		return errorf(ErrLeaseLost, "delivery %s was cancelled, or its queue deleted", id)
	case state != Leased:
		return errorf(ErrLeaseLost, "the lease on delivery %s has ended; the delivery is %s", id, state)
	case row.DueAt <= t.now:
		return errorf(ErrLeaseLost, "the lease on delivery %s has expired", id)
	}
	return nil
}

// settlement changes deliveries that are locked, and whose leases count.
type settlement func(t *tx, held []driver.Delivery) error

// preparation reads, together with the locking, what a settlement is going to need.
type preparation func(t *tx) error

// intent is whether the holder of some leases is done with their deliveries.
type intent bool

const (
	letGo  intent = true
	holdOn intent = false
)

// settleOne waits for the delivery if it is locked.
func (s *Store) settleOne(ctx context.Context, lease Lease, apply settlement) error {
	return single(s.settle(ctx, []Lease{lease}, driver.Queries.LockDeliveries, letGo, apply))
}

// settleMany does not wait for a locked delivery, which would hold up all the others. It comes back to it a few times,
// and then reports ErrLocked.
func (s *Store) settleMany(
	ctx context.Context, leases []Lease, holder intent, apply settlement, prepare ...preparation,
) ([]error, error) {
	if len(leases) == 0 {
		return nil, nil
	}
	if _, err := check.Count("the number of deliveries", len(leases)); err != nil {
		return nil, err
	}
	if len(slicex.ByKey(leases, func(l Lease) Lease { return l })) < len(leases) {
		return nil, errorf(ErrInvalid, "the batch names one lease twice")
	}
	results, err := s.settle(ctx, leases, driver.Queries.TryLockDeliveries, holder, apply, prepare...)
	for _, wait := range lockRetries {
		var skipped []int
		for i, result := range results {
			if errors.Is(result, ErrLocked) {
				skipped = append(skipped, i)
			}
		}
		if len(skipped) == 0 || !pause.For(ctx, wait) {
			break
		}
		// If this fails they stay ErrLocked, and the results of the others stand.
		locked := slicex.Map(skipped, func(i int) Lease { return leases[i] })
		again, _ := s.settle(ctx, locked, driver.Queries.TryLockDeliveries, holder, apply, prepare...)
		for n, result := range again {
			results[skipped[n]] = result
		}
	}
	return results, err
}

// lockRetries add up to longer than one of Waybill's own locks usually lasts.
var lockRetries = []time.Duration{5 * time.Millisecond, 20 * time.Millisecond, 75 * time.Millisecond}

// settle locks the deliveries, and calls apply with those whose lease still counts. It returns each lease's own error.
func (s *Store) settle(
	ctx context.Context, leases []Lease, lock deliveryQuery, holder intent, apply settlement, prepare ...preparation,
) ([]error, error) {
	if s.isSharded() {
		return sharded{s}.settle(leases, func(p *Store, own []Lease) ([]error, error) {
			return p.settle(ctx, own, lock, holder, apply, prepare...)
		})
	}
	ids := slicex.Map(leases, func(l Lease) int64 { return int64(l.DeliveryID) })
	results := make([]error, len(leases))
	err := s.writeHot(ctx, func(t *tx) error {
		var rows []driver.Delivery
		steps := []func() error{func() (err error) {
			rows, err = t.visible(lock(t.Queries, t.ctx, ids))
			return err
		}}
		for _, read := range prepare {
			steps = append(steps, func() error { return read(t) })
		}
		err := t.readClockAnd(steps...)
		if err != nil {
			return err
		}
		locked := deliveriesByID(rows)
		existing := locked
		if len(locked) < len(ids) { // Another read tells the rows that were skipped from those that are missing.
			if rows, err = t.visible(t.GetDeliveries(t.ctx, ids)); err != nil {
				return err
			}
			existing = deliveriesByID(rows)
		}

		held := make([]driver.Delivery, 0, len(leases))
		var cancelled []driver.Delivery
		for i, lease := range leases {
			row := existing[lease.DeliveryID]
			if row == nil {
				results[i] = noSuchDelivery(lease.DeliveryID)
				continue
			}
			isLatest := row.LeaseToken == lease.storedToken()
			givesPlaceUp := isLatest && holder == letGo && t.keepsPlace(*row)
			wouldChange := givesPlaceUp || isLatest && State(row.State) == Leased
			results[i] = t.checkHeld(lease, row)
			switch {
			case wouldChange && locked[lease.DeliveryID] == nil:
				// Even if it has expired: the lock may be the holder's own, on a completion that is yet to commit.
				results[i] = errorf(ErrLocked, "delivery %s is locked by another transaction; try again", lease.DeliveryID)
			case givesPlaceUp:
				cancelled = append(cancelled, *row)
			case results[i] == nil:
				held = append(held, *row)
			}
		}
		if err := t.givePlacesUp(cancelled); err != nil {
			return err
		}
		return apply(t, held)
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

// single returns the error of a batch of one.
func single(results []error, err error) error {
	if err != nil {
		return err
	}
	return results[0]
}

func deliveriesByID(rows []driver.Delivery) map[DeliveryID]*driver.Delivery {
	byID := make(map[DeliveryID]*driver.Delivery, len(rows))
	for i := range rows {
		byID[DeliveryID(rows[i].ID)] = &rows[i]
	}
	return byID
}
