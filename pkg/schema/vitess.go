package schema

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/waybillhq/waybill/internal/database"
)

// vitessServer is MySQL behind a vtgate. A session there is not one on the server: its locks are on a connection that the
// vtgate reserves, its other statements take any from a pool, and it cannot look at or end another.
type vitessServer struct {
	*mysqlServer
}

// estimate goes by the statistics as they are, since a vtgate does not let a session bypass their cache. A table that they
// call small is counted anyway.
func (vitessServer) estimate(ctx context.Context, conn *sql.Conn, tableName string) (rows, bytes int64, err error) {
	return readMySQLStatistics(ctx, conn, tableName)
}

// selectLocks begins each query of locks. A vtgate keeps them in the first keyspace that it sees serving, and a cached plan would
// go on naming one that was first only for a moment.
const selectLocks = "SELECT /*vt+ SKIP_QUERY_PLAN_CACHE=1 */ "

// tryLock changes the session for good, so withLock ends it afterwards. A vtgate takes no function of locks within another. It
// gets both in one query, since it would refuse a second if that keyspace had changed in between.
func (vitessServer) tryLock(ctx context.Context, conn *sql.Conn, l lock) (id int64, locked bool, err error) {
	var got sql.NullBool
	var holder sql.NullInt64
	query := fmt.Sprintf("%sGET_LOCK(%s, 0), IS_USED_LOCK(%[2]s)", selectLocks, mysqlLockName(l))
	if err := conn.QueryRowContext(ctx, query).Scan(&got, &holder); err != nil || !got.Bool {
		return 0, false, err
	}
	return holder.Int64, true, database.ExecAll(ctx, conn, fmt.Sprintf(
		"SET @@ddl_strategy = 'direct', @@autocommit = 1, @@lock_wait_timeout = %.0[1]f, @@innodb_lock_wait_timeout = %.0[1]f",
		ddlLockWait.Seconds()))
}

// unlock selects, since DO would keep the lock without a word. That fails if it meets the vtgate's own heartbeat on the lock,
// and then the end of the session frees it a moment later.
func (vitessServer) unlock(ctx context.Context, conn *sql.Conn, l lock) error {
	if err := database.ExecAll(ctx, conn, "COMMIT"); err != nil {
		return err
	}
	_ = database.ExecAll(ctx, conn, selectLocks+"RELEASE_LOCK("+mysqlLockName(l)+")")
	return nil
}

func (vitessServer) holder(ctx context.Context, conn *sql.Conn, l lock) (session, error) {
	var id sql.NullInt64
	err := conn.QueryRowContext(ctx, selectLocks+"IS_USED_LOCK("+mysqlLockName(l)+")").Scan(&id)
	return session{id: id.Int64}, err
}

// isConnected goes by the lock, which a vtgate frees once the session has ended and its last statement has too.
func (s vitessServer) isConnected(ctx context.Context, conn *sql.Conn, l lock, id int64) (bool, error) {
	holder, err := s.holder(ctx, conn, l)
	return holder.id == id, err
}

func (vitessServer) blockers(ctx context.Context, conn *sql.Conn, tableName string, _ lock) ([]session, error) {
	return mysqlBlockers(ctx, conn, tableName, "TRUE")
}

func (vitessServer) progress(ctx context.Context, conn *sql.Conn, _ int64) (string, error) {
	pending, err := pendingMigrations(ctx, conn)
	var parts []string
	for _, m := range pending {
		parts = append(parts, m.String())
	}
	return strings.Join(parts, "; "), err
}

// killStatement is a comment, which does nothing if it is run. A vtgate would take the number for one of its own sessions.
func (vitessServer) killStatement(id int64) string {
	return fmt.Sprintf("/* on the tablet's MySQL: KILL %d */", id)
}
