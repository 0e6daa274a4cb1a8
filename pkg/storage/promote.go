package storage

import (
	"context"
	"time"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
	"github.com/waybillhq/waybill/pkg/storage/internal/wakeup"
)

// AwaitDue reports whether Promote may have work before ctx ends.
func (u Upkeep) AwaitDue(ctx context.Context) bool {
	return u.store.wakeups.Promoter.Wait(ctx)
}

// Promote makes up to [MaxBatch] scheduled deliveries that are due pending, and handles about as many expired leases,
// subjects that can move on, and overdue deliveries. Claims on a queue do what they need of this by themselves.
func (u Upkeep) Promote(ctx context.Context) error {
	handled, err := result(ctx, u.store.write, func(t *tx) (total int, _ error) {
		work, err := only(t.PollWork(t.ctx))
		if err != nil {
			return 0, err
		}
		steps := []func() (int, error){t.promote}
		if work.NextReview != 0 {
			steps = append(steps, t.reviewMarked)
		}
		if work.NextAgeCheck != 0 {
			steps = append(steps, t.checkAges)
		}
		for _, step := range steps {
			n, err := step()
			if err != nil {
				return 0, err
			}
			total += n
		}
		return total, nil
	})
	if err == nil && handled >= sweepRows { // There may be more.
		u.store.wakeups.Promoter.Notify()
	}
	return err
}

// promoteBeforeClaim moves on the lines of a queue that has any. It also promotes, but only for one claim in each
// poll interval, or less often if dead index entries make that slow. It reports whether this claim was the one.
func (t *tx) promoteBeforeClaim(queue driver.Queue) (promoted bool, _ error) {
	if modeOf(queue.Mode) != Parallel || featuresOf(queue).has(usesUnfinishedKeys) {
		if _, err := t.reviewMarked(); err != nil {
			return false, err
		}
	}
	next, began := &t.store.nextPromotion, time.Now()
	if due := next.Load(); began.Before(*due) || !next.CompareAndSwap(due, new(began.Add(wakeup.PollInterval))) {
		return false, nil
	}
	moved, err := t.promote()
	if rest := restAfter(time.Since(began)); moved == 0 && rest > wakeup.PollInterval {
		next.Store(new(time.Now().Add(rest)))
	}
	return true, err
}

// expiredLease is retried at once. The work has already waited for the lease to run out, and a crash should not delay
// it any further.
var expiredLease = Failure{
	Error: "the lease expired before its holder reported an outcome", RetryIn: new(time.Duration(0)),
}

// promote makes due deliveries pending, and fails expired leases. It skips what others have locked, so needs no leader.
func (t *tx) promote() (int, error) {
	var due, expired []driver.Delivery
	err := t.together(func() (err error) {
		due, err = t.WalkDue(t.ctx, string(Scheduled), t.now, MaxBatch)
		return err
	}, func() (err error) {
		expired, err = t.WalkDue(t.ctx, string(Leased), t.now, MaxBatch)
		return err
	})
	if err != nil {
		return 0, err
	}
	if err := t.move(t.enter(Pending), due); err != nil {
		return 0, err
	}
	return len(due) + len(expired), t.failAll(expired, expiredLease, AttemptExpired)
}
