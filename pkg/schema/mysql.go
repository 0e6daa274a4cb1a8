package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

type mysqlServer struct {
	application bool

	// A call plans many times, so these keep what SHOW CREATE TABLE's text means, and how the server spells expressions.
	parsed  memo[table]
	spelled memo[string]
}

// mysqlLockName hashes the database's name, because lock names are server-wide and at most 64 characters long.
func mysqlLockName(l lock) string {
	return fmt.Sprintf("CONCAT('waybill:%s:', LEFT(SHA2(DATABASE(), 256), 32))", l)
}

// overrideVariable sets a session's variable and saves its old value, because the connection may be borrowed.
func overrideVariable(variable string, value time.Duration) string {
	return fmt.Sprintf("SET @waybill_%[1]s = @@%[1]s, SESSION %[1]s = %.0[2]f", variable, value.Seconds())
}

func restoreVariable(variable string) string {
	return fmt.Sprintf("SET SESSION %[1]s = @waybill_%[1]s, @waybill_%[1]s = NULL", variable)
}

func (*mysqlServer) manners() manners {
	return manners{
		end:      []string{"COMMIT"}, // A borrowed connection may have autocommit off.
		preamble: fmt.Sprintf("SET SESSION lock_wait_timeout = %.0f", ddlLockWait.Seconds()),
	}
}

// estimate bypasses the cache of the statistics, which by default can be a day old.
func (*mysqlServer) estimate(ctx context.Context, conn *sql.Conn, tableName string) (rows, bytes int64, err error) {
	const expiry = "information_schema_stats_expiry"
	if err := database.ExecAll(ctx, conn, overrideVariable(expiry, 0)); err != nil {
		return 0, 0, err
	}
	rows, bytes, err = readMySQLStatistics(ctx, conn, tableName)
	return rows, bytes, errors.Join(err, database.ExecAll(ctx, conn, restoreVariable(expiry)))
}

func readMySQLStatistics(ctx context.Context, conn *sql.Conn, tableName string) (rows, bytes int64, err error) {
	err = conn.QueryRowContext(ctx, `
		SELECT COALESCE(table_rows, 0), COALESCE(data_length, 0) FROM information_schema.tables
		WHERE table_schema = DATABASE() AND table_name = ?`, tableName).Scan(&rows, &bytes)
	return rows, bytes, err
}

// tryLock also limits how long the session may be idle, so that a frozen process does not keep the lock.
func (*mysqlServer) tryLock(ctx context.Context, conn *sql.Conn, l lock) (id int64, locked bool, err error) {
	query := "SELECT CONNECTION_ID(), COALESCE(GET_LOCK(" + mysqlLockName(l) + ", 0), 0)"
	err = conn.QueryRowContext(ctx, query).Scan(&id, &locked)
	if err != nil || !locked {
		return 0, false, err
	}
	return id, true, database.ExecAll(ctx, conn, overrideVariable("lock_wait_timeout", ddlLockWait),
		overrideVariable("innodb_lock_wait_timeout", ddlLockWait), overrideVariable("wait_timeout", database.IdleLimit))
}

func (*mysqlServer) undo(ctx context.Context, conn *sql.Conn) error {
	return database.ExecAll(ctx, conn, "ROLLBACK")
}

func (*mysqlServer) unlock(ctx context.Context, conn *sql.Conn, l lock) error {
	return database.ExecAll(ctx, conn, "COMMIT", restoreVariable("lock_wait_timeout"),
		restoreVariable("innodb_lock_wait_timeout"), restoreVariable("wait_timeout"),
		"DO RELEASE_LOCK("+mysqlLockName(l)+")")
}

func (*mysqlServer) holder(ctx context.Context, conn *sql.Conn, l lock) (session, error) {
	var id int64
	err := conn.QueryRowContext(ctx, "SELECT COALESCE(IS_USED_LOCK("+mysqlLockName(l)+"), 0)").Scan(&id)
	if err != nil || id == 0 {
		return session{}, err
	}
	p, err := findProcess(ctx, conn, id)
	seconds, _ := strconv.ParseInt(p["time"], 10, 64)
	state := map[string]string{"Sleep": "idle", "Query": "busy"}[p["command"]]
	return session{id: id, user: p["user"], state: state, seconds: seconds, statement: p["info"]}, err
}

// isConnected can go by the id, which MySQL does not use again.
func (*mysqlServer) isConnected(ctx context.Context, conn *sql.Conn, _ lock, id int64) (bool, error) {
	p, err := findProcess(ctx, conn, id)
	return p != nil, err
}

// findProcess returns a session's columns by their names in lower case, or nil. It does not use
// information_schema.processlist, which fails while any session is running a statement with binary data in it.
func findProcess(ctx context.Context, conn *sql.Conn, id int64) (map[string]string, error) {
	all, err := queryByName(ctx, conn, "SHOW PROCESSLIST")
	process, _ := model.Find(all, func(row map[string]string) bool { return row["id"] == strconv.FormatInt(id, 10) })
	return process, err
}

// queryByName is for a SHOW statement, whose columns differ between builds of a server. Their names are in lower case.
func queryByName(ctx context.Context, conn *sql.Conn, query string) (all []map[string]string, _ error) {
	err := database.EachRow(ctx, conn, query, nil, func(rows *sql.Rows) error {
		columns, err := rows.Columns()
		if err != nil {
			return err
		}
		values, into := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range values {
			into[i] = &values[i]
		}
		err = rows.Scan(into...)
		row := map[string]string{}
		for i, name := range columns {
			row[strings.ToLower(name)] = values[i].String
		}
		all = append(all, row)
		return err
	})
	return all, err
}

// blockers needs SELECT on performance_schema. Its seconds are the age of a session's state, not of its transaction.
func (*mysqlServer) blockers(ctx context.Context, conn *sql.Conn, tableName string, l lock) ([]session, error) {
	return mysqlBlockers(ctx, conn, tableName,
		"t.processlist_id NOT IN (CONNECTION_ID(), COALESCE(IS_USED_LOCK("+mysqlLockName(l)+"), 0))")
}

func mysqlBlockers(ctx context.Context, conn *sql.Conn, tableName, isOther string) ([]session, error) {
	return database.QueryAll(ctx, conn, (*session).fields, `
		SELECT DISTINCT t.processlist_id, COALESCE(t.processlist_user, ''),
			IF(t.processlist_command = 'Sleep', 'idle in a transaction', 'busy'),
			COALESCE(t.processlist_time, 0) AS seconds, ''
		FROM performance_schema.metadata_locks m
		JOIN performance_schema.threads t ON t.thread_id = m.owner_thread_id
		WHERE m.object_type = 'TABLE' AND m.object_schema = DATABASE() AND m.object_name = ?
			AND m.lock_status = 'GRANTED' AND `+isOther+`
		ORDER BY seconds DESC LIMIT 3`, tableName)
}

// progress has figures only if the role may read performance_schema, and the server keeps them.
func (*mysqlServer) progress(ctx context.Context, conn *sql.Conn, id int64) (progress string, err error) {
	err = conn.QueryRowContext(ctx, `
		SELECT CONCAT(SUBSTRING_INDEX(s.event_name, '/', -1), ', ',
			FLOOR(100 * s.work_completed / s.work_estimated), '%')
		FROM performance_schema.events_stages_current s JOIN performance_schema.threads t USING (thread_id)
		WHERE t.processlist_id = ? AND s.work_estimated > 0`, id).Scan(&progress)
	if err == nil {
		return progress, nil
	}
	p, err := findProcess(ctx, conn, id)
	return p["state"], err
}

func (*mysqlServer) killStatement(id int64) string {
	return fmt.Sprint("KILL ", id)
}
