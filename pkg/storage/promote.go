package storage

import (
	"context"
	"time"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// Promote makes up to [MaxBatch] scheduled deliveries that are due pending, and fails as many expired leases. It
// returns how many it moved. Claims promote by themselves, so this only keeps states current on queues that nobody
// is claiming from.
func (u Upkeep) Promote(ctx context.Context) (promoted int, err error) {
	err = u.store.write(ctx, func(t *tx) (err error) {
		promoted, err = t.promote()
		return err
	})
	return promoted, err
}

// promotionIsDue is true for one caller in each poll interval.
func (s *Store) promotionIsDue() bool {
	last, now := s.promotedAt.Load(), time.Now()
	return now.Sub(*last) >= pollInterval && s.promotedAt.CompareAndSwap(last, &now)
}

// expiredLease has no wait: the lease was one, and a crash should not delay the work any further.
var expiredLease = Failure{Error: "the lease expired before its holder reported an outcome", RetryIn: new(time.Duration(0))}

// promote needs no leader, as it skips what others have locked.
func (t *tx) promote() (int, error) {
	due, err := t.WalkDue(t.ctx, string(Scheduled), t.now, MaxBatch)
	if err != nil {
		return 0, err
	}
	if err := t.move(t.enter(Pending), due); err != nil {
		return 0, err
	}
	expired, err := t.WalkDue(t.ctx, string(Leased), t.now, MaxBatch)
	if err != nil {
		return 0, err
	}
	return len(due) + len(expired), t.fail(expired, AttemptExpired, func(driver.Delivery) Failure { return expiredLease })
}
