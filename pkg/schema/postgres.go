package schema

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"fmt"

	"github.com/waybillhq/waybill/internal/database"
)

type postgresServer struct {
	setting
	application     bool
	namespaceExists bool

	// elsewhere has the tables whose names in the files put them outside the namespace.
	elsewhere map[string]table

	// outsiders are the roles that default privileges could let in: PUBLIC and, on Supabase, anon and authenticated.
	outsiders string

	// volatile has the volatile functions, the constrained domains, and the types and views that use one, as far as what
	// is missing may need them. Each is under its kind and its name without a schema.
	volatile map[string]bool

	// A call plans many times, so these keep what the catalog's text means, and how the server spells expressions.
	parsed  memo[table]
	spelled memo[string]
}

func (*postgresServer) manners() manners {
	return manners{}
}

func (s *postgresServer) estimate(ctx context.Context, conn *sql.Conn, name string) (rows, bytes int64, err error) {
	err = conn.QueryRowContext(ctx, `
		SELECT greatest(reltuples::bigint, pg_stat_get_live_tuples(oid)), pg_relation_size(oid)
		FROM pg_class WHERE oid = to_regclass($1)`, s.qualified(name)).Scan(&rows, &bytes)
	return rows, bytes, err
}

// lockKey differs for each schema. Advisory locks are already separate for each database.
func (s *postgresServer) lockKey(l lock) int64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "waybill:%s:%s", l, s.namespace))
	return int64(binary.BigEndian.Uint64(sum[:]) >> 1)
}

// tryLock ties the schema lock to a transaction, which works through any pooler and cannot be left behind. A concurrent
// build cannot be in a transaction, so its lock belongs to the session.
func (s *postgresServer) tryLock(ctx context.Context, conn *sql.Conn, l lock) (id int64, locked bool, err error) {
	key := s.lockKey(l)
	if l.isForBuild() {
		err = conn.QueryRowContext(ctx, "SELECT pg_backend_pid(), pg_try_advisory_lock($1)", key).Scan(&id, &locked)
		if err != nil || !locked {
			return 0, false, err
		}
		return id, true, database.ExecAll(ctx, conn, setLimits("idle_session_timeout", false))
	}
	if err := database.ExecAll(ctx, conn, "BEGIN ISOLATION LEVEL READ COMMITTED"); err != nil {
		return 0, false, err
	}
	err = conn.QueryRowContext(ctx, "SELECT pg_backend_pid(), pg_try_advisory_xact_lock($1)", key).Scan(&id, &locked)
	if err != nil {
		return 0, false, err
	}
	if !locked {
		return 0, false, database.ExecAll(ctx, conn, "ROLLBACK")
	}
	limits := setLimits("idle_in_transaction_session_timeout", true)
	return id, true, database.ExecAll(ctx, conn, limits, "SAVEPOINT locked")
}

// setLimits sets an idle timeout, so that a frozen process loses its lock, and turns the role's other timeouts off.
func setLimits(idleSetting string, local bool) string {
	return fmt.Sprintf(`
		SELECT set_config(name, CASE name WHEN '%[1]s' THEN '%[2]d' ELSE '0' END, %[3]t) FROM pg_settings
		WHERE name IN ('%[1]s', 'statement_timeout', 'lock_timeout', 'transaction_timeout')`,
		idleSetting, database.IdleLimit.Milliseconds(), local)
}

func (*postgresServer) undo(ctx context.Context, conn *sql.Conn) error {
	return database.ExecAll(ctx, conn, "ROLLBACK TO locked")
}

func (s *postgresServer) unlock(ctx context.Context, conn *sql.Conn, l lock) error {
	if !l.isForBuild() {
		return database.ExecAll(ctx, conn, "COMMIT")
	}
	_, err := conn.ExecContext(ctx, "SELECT pg_advisory_unlock($1)", s.lockKey(l))
	return err
}

// sessionsWithLock is completed by a condition on the lock l.
const sessionsWithLock = `
	SELECT DISTINCT l.pid, coalesce(a.usename, ''),
		replace(coalesce(a.state, ''), 'in transaction', 'in a transaction'),
		coalesce(extract(epoch FROM clock_timestamp() - coalesce(a.xact_start, a.state_change))::bigint, 0) AS seconds,
		coalesce(a.query, '')
	FROM pg_locks l JOIN pg_stat_activity a USING (pid)
	WHERE l.granted AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database()) AND `

func (s *postgresServer) holder(ctx context.Context, conn *sql.Conn, l lock) (session, error) {
	const condition = "l.locktype = 'advisory' AND l.objsubid = 1 AND l.classid::bigint << 32 | l.objid::bigint = $1"
	sessions, err := database.QueryAll(ctx, conn, (*session).fields, sessionsWithLock+condition, s.lockKey(l))
	if len(sessions) == 0 {
		return session{}, err
	}
	return sessions[0], err
}

// isConnected goes by the lock, since a pooler or the system can give the process id to somebody else.
func (s *postgresServer) isConnected(ctx context.Context, conn *sql.Conn, l lock, id int64) (bool, error) {
	holder, err := s.holder(ctx, conn, l)
	return holder.id == id, err
}

func (s *postgresServer) blockers(ctx context.Context, conn *sql.Conn, tableName string, _ lock) ([]session, error) {
	if tableName == "" {
		return nil, nil
	}
	const condition = `l.relation = to_regclass($1) AND l.pid <> pg_backend_pid()
		AND (a.xact_start > clock_timestamp() - interval '1s') IS NOT TRUE ORDER BY seconds DESC LIMIT 3`
	return database.QueryAll(ctx, conn, (*session).fields, sessionsWithLock+condition, s.qualified(tableName))
}

func (*postgresServer) progress(ctx context.Context, conn *sql.Conn, id int64) (progress string, err error) {
	err = conn.QueryRowContext(ctx, `
		SELECT phase || CASE
			WHEN current_locker_pid <> 0 THEN ', held up by the transaction of connection ' || current_locker_pid
			WHEN tuples_total > 0 THEN ', ' || 100 * tuples_done / tuples_total || '%'
			WHEN blocks_total > 0 THEN ', ' || 100 * blocks_done / blocks_total || '%'
			ELSE '' END
		FROM pg_stat_progress_create_index WHERE pid = $1`, id).Scan(&progress)
	return progress, err
}

func (*postgresServer) killStatement(id int64) string {
	return fmt.Sprintf("SELECT pg_terminate_backend(%d)", id)
}
