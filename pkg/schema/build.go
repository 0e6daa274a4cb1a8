package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
)

const (
	buildPoll    = 2 * time.Second
	warnInterval = 5 * time.Minute

	// A failed build may have wasted hours of the server's work, so the wait before a retry doubles up to an hour.
	firstRetryWait   = 5 * time.Second
	longestRetryWait = time.Hour
	longestLockHold  = time.Minute
)

// BuildStatus is what [BuildIndexes] knows.
type BuildStatus struct {
	Missing []Index

	// Building is true while this call is building one of them.
	Building bool

	// Failures counts its builds that have failed.
	Failures int
}

// BuildIndexes builds the plain indexes that are missing, one at a time and without blocking writes, as far as the
// options allow. Any number of processes may call it at once: one builds, and the others wait. It tells observe, which
// may be nil, of each change, tries again after a failure, and returns nil once no index is missing, whoever built it.
//
// When ctx ends, it stops its build on the server. It uses up to two of db's connections, which on PostgreSQL must not
// go through a pooler in transaction mode.
func BuildIndexes(ctx context.Context, db *sql.DB, options Options, observe func(BuildStatus)) error {
	r, err := start(ctx, db, options)
	if err != nil {
		return err
	}
	defer r.close()
	if observe == nil {
		observe = func(BuildStatus) {}
	}
	b := &builder{run: r, failedAt: map[string]time.Time{}, observe: observe}
	b.nextWarning = time.Now().Add(warnInterval)
	for !b.buildNext(ctx) {
		if !pause.For(ctx, buildPoll) {
			return ctx.Err()
		}
	}
	r.Logger.InfoContext(ctx, "no index is missing any more")
	return nil
}

// builder is one call of BuildIndexes.
type builder struct {
	*run
	observe func(BuildStatus)
	status  BuildStatus

	// retryWait is the wait after the last failure, which ends at notBefore.
	retryWait              time.Duration
	notBefore, nextWarning time.Time

	// failedAt has when each index last failed, so that one which keeps failing does not starve the others.
	failedAt map[string]time.Time
}

// buildNext builds one index, if it is this process's turn.
func (b *builder) buildNext(ctx context.Context) (done bool) {
	bounded, cancel := context.WithTimeout(ctx, b.Timeout)
	defer cancel()
	report, err := b.plan(bounded)
	if err != nil {
		b.Logger.DebugContext(ctx, "cannot look for missing indexes", "error", err) // The other jobs report an outage.
		return false
	}
	b.status.Missing = report.MissingIndexes
	b.observe(b.status)
	if len(report.MissingIndexes) == 0 {
		return true
	}
	if time.Now().After(b.nextWarning) {
		b.warn(ctx, report)
		b.nextWarning = time.Now().Add(warnInterval)
	}
	buildable := slicex.Filter(report.Changes, func(c Change) bool {
		return c.kind == plainIndex && b.mayBuild(c) && !c.Building
	})
	if len(buildable) > 0 && time.Now().After(b.notBefore) {
		byLastFailure := func(x, y Change) int { return b.failedAt[x.What].Compare(b.failedAt[y.What]) }
		b.buildIndex(ctx, slices.MinFunc(buildable, byLastFailure))
	}
	return false
}

func (b *builder) buildIndex(ctx context.Context, c Change) {
	what := c.What
	_, err := b.withBuildLock(ctx, c, func(conn lockedConn) error {
		b.setBuilding(true)
		err := b.buildOn(ctx, conn, what)
		b.setBuilding(false)
		if isBlocked(err) {
			b.recordFailure(ctx, what, err)
			return holdBuildLock(ctx, conn, b.retryWait)
		}
		if err == nil {
			b.retryWait = 0
		}
		return err
	})
	if err != nil && ctx.Err() == nil {
		b.recordFailure(ctx, what, err)
	}
}

func (b *builder) setBuilding(building bool) {
	b.status.Building = building
	b.observe(b.status)
}

func (b *builder) recordFailure(ctx context.Context, what string, cause error) {
	b.retryWait = min(max(2*b.retryWait, firstRetryWait), longestRetryWait)
	b.failedAt[what], b.notBefore = time.Now(), time.Now().Add(b.retryWait)
	b.status.Failures++
	b.observe(b.status)
	b.Logger.ErrorContext(ctx, "cannot build an index", "retry_in", b.retryWait, "error", cause)
}

// holdBuildLock keeps the lock for a while after a blocked build. Live queries queued behind that build while it
// waited for its table, and another replica that got the lock would make them queue again at once.
func holdBuildLock(ctx context.Context, conn lockedConn, d time.Duration) error {
	defer conn.keepAlive(ctx)()
	pause.For(ctx, min(d, longestLockHold))
	return ctx.Err()
}

func (r *run) mayBuild(c Change) bool {
	return !r.VerifyOnly && (!r.ManualIndexes || !c.large)
}

// buildWithRetries builds one index online, unless somebody else is building. It tries again after a transaction has
// been in its way, until that has gone on for the timeout.
func (r *run) buildWithRetries(ctx context.Context, c Change) (locked bool, err error) {
	return r.withBuildLock(ctx, c, func(conn lockedConn) error {
		err := r.buildOn(ctx, conn, c.What)
		for deadline := time.Now().Add(r.Timeout); isBlocked(err) && time.Now().Before(deadline); {
			r.Logger.WarnContext(ctx, "a build was blocked, and will begin again", "error", err)
			if err := holdBuildLock(ctx, conn, firstRetryWait); err != nil {
				return err
			}
			err = r.buildOn(ctx, conn, c.What)
		}
		return err
	})
}

var errPooled = errors.New("the connection goes through a pooler in transaction mode, where the lock for an online " +
	"build would be left behind; set schema.url to a direct URL, or run there the SQL that waybill schema plan prints")

// withBuildLock runs work under the build lock, unless somebody has either lock: a required change goes first.
func (r *run) withBuildLock(ctx context.Context, c Change, work func(lockedConn) error) (locked bool, err error) {
	if err := r.openDirect(ctx); err != nil {
		return false, err
	}
	var busy bool
	err = r.withConn(ctx, r.ddlPool(), func(conn *sql.Conn) error {
		for _, l := range []lock{schemaLock, buildLock} {
			holder, err := r.server.holder(ctx, conn, r.lockFor(l, c))
			if err != nil {
				return err
			}
			busy = busy || holder.id != 0
		}
		return nil
	})
	if err != nil || busy {
		return false, err
	}
	if r.dialect == database.Postgres {
		shared, err := database.SharesSessions(ctx, r.ddlPool())
		if err != nil {
			return false, err
		}
		if shared {
			return false, errPooled
		}
	}
	return r.withLock(ctx, r.lockFor(buildLock, c), work)
}

// buildOn plans again under the lock, since the last holder may have built it.
func (r *run) buildOn(ctx context.Context, conn lockedConn, what string) error {
	if r.onVitess { // The last holder's migration goes on without it.
		if err := awaitMigrations(ctx, conn.Conn, ownMigrations); err != nil {
			return err
		}
	}
	report, err := r.planOn(ctx, conn)
	if err != nil {
		return err
	}
	c, missing := report.toBuild(what)
	if !missing {
		return nil
	}
	switch {
	case r.dialect == database.MySQL && c.large && !r.onVitess:
		r.Logger.WarnContext(ctx, "MySQL's replicas will lag while they build this index in their turn; "+
			"to limit that, set schema.indexes to manual and use waybill schema apply with --spirit and "+
			"--spirit-replica", "index", what)
	case r.dialect == database.SQLite && c.large:
		r.Logger.WarnContext(ctx, "SQLite has one writer, so writes wait until this index is built", "index", what)
	}
	r.Logger.InfoContext(ctx, "building "+what, "size", c.size())
	began := time.Now()
	err = r.execute(ctx, conn, c, c.concurrently...)
	switch {
	case err == nil:
		r.Logger.InfoContext(ctx, "built "+what, "elapsed", time.Since(began).Round(time.Millisecond))
	case isBlocked(err):
		return fmt.Errorf("%w; it was waiting for %s", err, r.describeBlockers(ctx, conn.Conn, c))
	case database.Classify(err) == database.Stale:
		return fmt.Errorf("%w; its connection was ended, as by a replica that had a required change to make", err)
	}
	return err
}
