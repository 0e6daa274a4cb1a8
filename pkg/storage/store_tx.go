package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/waybillhq/waybill/internal/base/budget"
	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/expression"
	"github.com/waybillhq/waybill/internal/telemetry/activity"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
	"github.com/waybillhq/waybill/pkg/storage/internal/wakeup"
)

const (
	// txTimeout bounds a transaction with its retries, so that a stalled connection cannot hold a caller for good.
	txTimeout = 20 * time.Second

	// beginTimeout is short, because to begin and read the clock waits for no lock. A connection that takes longer has
	// stalled.
	beginTimeout = 4 * time.Second

	// endTimeout bounds a commit or rollback, which the caller's context does not cancel: its outcome must be known.
	endTimeout = 10 * time.Second

	// cancelGrace is how long a statement that should not be cut off goes on after its caller has given up. It may be
	// waiting for a lock.
	cancelGrace = time.Second

	// staleRetries is how many more connections to try after one turns out dead or read-only.
	staleRetries = 2
)

// timeToStore is txTimeout for a transaction that carries payloads.
func timeToStore(bytes int64) time.Duration {
	return txTimeout + time.Duration(bytes/units.MiB)*time.Second
}

// tx is one transaction, Waybill's own or the caller's. The rules are its methods.
type tx struct {
	driver.Queries
	ctx   context.Context //nolint:containedctx // A tx lives for one call.
	store *Store

	// now is the database's clock, in microseconds, when a write began.
	now int64

	frame

	// joined is true of the caller's transaction, whose reads may come from an old snapshot.
	joined bool

	filters expression.Screen
	// archiving is set for a batch of the reaper's, if there is an archive.
	archiving *archiving

	// These are passed on to the rest of the process after the commit.
	changes wakeup.Changes
	counts  activity.Counts
	readied readied
	spans   openSpans

	// hasChangedCommon is true if the other partitions have something to copy, and hasMadeSecret if that is shown only once.
	hasChangedCommon, hasMadeSecret bool
}

// runner runs fn in a transaction: it is read, readNow, write, or what joining returns.
type runner func(ctx context.Context, fn func(*tx) error) error

// result is for an fn that returns a value.
func result[T any](ctx context.Context, run runner, fn func(*tx) (T, error)) (value T, _ error) {
	err := run(ctx, func(t *tx) (err error) {
		value, err = fn(t)
		return err
	})
	return value, err
}

// read runs fn, which must not write.
func (s *Store) read(ctx context.Context, fn func(*tx) error) error {
	return s.transact(ctx, driver.Read, txTimeout, fn)
}

// readNow is read for an fn that needs the time.
func (s *Store) readNow(ctx context.Context, fn func(*tx) error) error {
	return s.read(ctx, withClock(fn))
}

// write runs fn in a transaction. It may run fn again after a rollback, so fn must set its results afresh each time.
func (s *Store) write(ctx context.Context, fn func(*tx) error) error {
	return s.transact(ctx, driver.Write, txTimeout, withClock(fn))
}

// writeHot is write for the transactions that every event goes through, which spend no round trip on the clock or on
// the commit. fn begins with [tx.readClockAnd], and its last statements are sent with the commit.
func (s *Store) writeHot(ctx context.Context, fn func(*tx) error) error {
	return s.transact(ctx, driver.Write, txTimeout, hot(fn))
}

// hot must not be used if a last statement can wait long for a lock, since the caller could then not cancel it.
func hot(fn func(*tx) error) func(*tx) error {
	return func(t *tx) error {
		t.opensWithLocks, t.commitsWithWrites = true, true
		return fn(t)
	}
}

// writeThenRead is writeHot, and then a read that holds none of its locks. If it can, it sends the read with the commit.
// write says whether there is anything to read.
func (s *Store) writeThenRead(
	ctx context.Context, write func(*tx) (bool, error), read func(*tx) error,
) (committed bool, _ error) {
	var hasAny, isRead bool
	err := s.writeHot(ctx, func(t *tx) (err error) {
		if hasAny, err = write(t); hasAny {
			t.afterCommit = func() { isRead = read(t) == nil }
		}
		return err
	})
	switch {
	case err != nil:
		return false, err
	case hasAny && ctx.Err() != nil: // The commit went on, but nobody is waiting for what it has taken.
		return true, classify(ctx, ctx.Err())
	case hasAny && !isRead:
		return true, s.read(ctx, read)
	}
	return true, nil
}

func withClock(fn func(*tx) error) func(*tx) error {
	return func(t *tx) error {
		if err := t.readClock(); err != nil {
			return err
		}
		return fn(t)
	}
}

// transact runs fn until it commits, or fails in a way that another try would not cure.
func (s *Store) transact(ctx context.Context, access driver.Access, timeout time.Duration, fn func(*tx) error) error {
	if s.member != nil {
		return s.transactInPartition(ctx, access, timeout, fn)
	}
	return s.runWithRetries(ctx, access, timeout, fn)
}

func (s *Store) runWithRetries(ctx context.Context, access driver.Access, timeout time.Duration, fn func(*tx) error) error {
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	backoff := pause.Backoff{First: 2 * time.Millisecond, Longest: 100 * time.Millisecond}
	var contention error // It says more than the timeout that it leads to.
	for retries, pace := staleRetries, driver.Pipelined; ; {
		conn, err := s.driver.Conn(bounded, access, pace)
		if err != nil {
			return classify(ctx, unavailable(fmt.Errorf("get a connection: %w", cmp.Or(contention, err))))
		}
		t := &tx{Queries: conn.Queries, ctx: bounded, store: s, frame: frame{conn: conn}}
		began := time.Now()
		inDoubt, err := t.run(access, withVersionCheck(fn))
		if inDoubt && access != driver.TentativeWrite {
			s.prober.commitFailed.Store(true)
		}
		switch fault := database.Classify(err); {
		case err == nil:
			s.bookmarks.moveBack(t.readied)
			s.wakeups.Publish(t.changes)
			s.activity.Add(t.counts)
			t.spans.end()
			return nil
		case t.mayPassStepwise(err):
			pace = driver.Stepwise
			continue
		case errors.Is(err, budget.ErrShort):
			if err := budget.AccountIn(ctx).Await(bounded); err != nil {
				return errorf(ErrUnavailable, "%w", err)
			}
			continue
		case fault == database.Contended && backoff.Wait(bounded):
			contention = err
			continue
		case bounded.Err() != nil || errors.Is(err, context.DeadlineExceeded):
			err = cmp.Or(contention, err)
			if time.Since(began) > beginTimeout {
				s.db.DropIdle() // If this connection has stalled, so have the idle ones.
			}
		case fault == database.Stale:
			s.db.DropIdle()
			if retries > 0 && (!inDoubt || database.CommitRefused(err)) {
				retries--
				continue
			}
		}
		return classify(ctx, err)
	}
}

// detached returns the context for what must be done even if ctx has been cancelled.
func detached(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), endTimeout)
}

// lingering is detached, but ends soon after ctx does.
func lingering(ctx context.Context) (context.Context, context.CancelFunc) {
	lasting, cancel := detached(ctx)
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(cancelGrace, cancel) })
	return lasting, func() {
		stop()
		cancel()
	}
}
