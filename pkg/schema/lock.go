package schema

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"sync"
	"time"

	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// lock is an advisory lock. Releases must agree on their names.
type lock struct {
	// purpose is "schema" or "build". scope is empty for Waybill's own tables.
	purpose, scope string
}

var (
	schemaLock = lock{purpose: "schema"}
	buildLock  = lock{purpose: "build"}
)

func (l lock) String() string {
	return l.purpose + l.scope
}

func (l lock) isForBuild() bool {
	return l.purpose == buildLock.purpose
}

// lockFor narrows a lock to a change. Nothing identifies an application from one of its releases to the next, so each
// of its tables has locks of its own, and no application waits for another's table. Creating things shares one, briefly.
func (r *run) lockFor(l lock, c Change) lock {
	if r.release.application {
		sum := sha256.Sum256([]byte(model.If(!c.locksNothing(), c.Table)))
		l.scope = "-" + hex.EncodeToString(sum[:6])
	}
	return l
}

// cleanUpTime bounds what has to happen even though the caller's context has ended.
const cleanUpTime = 10 * time.Second

// lockedConn is a connection that holds a lock, with its id on the server.
type lockedConn struct {
	*sql.Conn
	id   int64
	lock lock
}

// withLock runs work under a lock, if that is free.
func (r *run) withLock(ctx context.Context, l lock, work func(lockedConn) error) (locked bool, err error) {
	conn, err := r.ddlPool().Conn(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	var id int64
	defer func() {
		switch {
		case err != nil:
			database.Discard(conn) // Ending the session is the one sure way to leave no lock and no setting behind.
			r.killSession(ctx, l, id)
		case r.onVitess:
			database.Discard(conn) // Even a try that failed has tied the session to the tablet that then had the locks.
		case id != 0 && (l.isForBuild() || (r.release.application && r.dialect == database.MySQL)):
			database.Discard(conn) // Its settings may have changed, and stopBuildOn may be about to kill it by its id.
		}
	}()
	id, locked, err = r.server.tryLock(ctx, conn, l)
	if err != nil || !locked {
		return locked, err
	}
	if err := work(lockedConn{conn, id, l}); err != nil {
		return true, err
	}
	return true, r.server.unlock(ctx, conn, l)
}

// killSession ends an abandoned session and waits until it is gone, since a statement runs on after its client left.
func (r *run) killSession(ctx context.Context, l lock, id int64) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
	defer cancel()
	for running := id != 0; running; {
		err := r.withConn(ctx, r.ddlPool(), func(conn *sql.Conn) error {
			connected, err := r.server.isConnected(ctx, conn, l, id)
			running = connected || err != nil
			if connected {
				_ = database.ExecAll(ctx, conn, r.server.killStatement(id)) // It may be gone by now.
			}
			return err
		})
		if running && !pause.For(ctx, lockPoll) {
			r.Logger.WarnContext(ctx, "cannot make sure that a schema change has stopped on the server",
				"remedy", r.server.killStatement(id), "error", err)
			return
		}
	}
}

// keepAlive pings until stop is called. Otherwise the server would end the session for being idle too long.
func (c lockedConn) keepAlive(ctx context.Context) (stop func()) {
	return repeat(ctx, database.IdleLimit/5, database.IdleLimit/5, func(context.Context) {
		// The ping does not use repeat's context, because to cancel it at stop would end the session.
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		_ = c.PingContext(ctx) // If the connection is lost, so is the lock, and releasing that will say so.
	})
}

// repeat runs a task in the background, after the first wait and then after each interval, until stop is called.
func repeat(ctx context.Context, first, interval time.Duration, task func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for wait := first; pause.For(ctx, wait); wait = interval {
			task(ctx)
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}
