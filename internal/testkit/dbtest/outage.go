package dbtest

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/database"
)

// SetReadOnly makes this one database refuse writes, or take them again. It must not be SQLite.
//
// On PostgreSQL a session stays read-only for as long as it lives, like a connection to a demoted primary.
func (db *DB) SetReadOnly(t *testing.T, readOnly bool) {
	t.Helper()
	SkipOnVitess(t, "a read-only database")
	setting := db.Pick(" READ ONLY = 0", " RESET default_transaction_read_only", "")
	if readOnly {
		setting = db.Pick(" READ ONLY = 1", " SET default_transaction_read_only = on", "")
	}
	_, err := db.Admin.ExecContext(t.Context(), "ALTER DATABASE "+db.Name+setting)
	require.NoError(t, err)
	if readOnly && db.Dialect == database.Postgres { // The setting applies only to new sessions.
		const endSessions = "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = $1"
		_, err := db.Admin.ExecContext(t.Context(), endSessions, db.Name)
		require.NoError(t, err)
	}
}

// LockTable keeps everybody from writing to a table until unlock is called.
func (db *DB) LockTable(ctx context.Context, table string) (unlock func(), _ error) {
	conn, err := db.SQL.Conn(ctx)
	if err != nil {
		return nil, err
	}
	lock := db.Pick("LOCK TABLES "+table+" READ", "BEGIN; LOCK TABLE "+table+" IN SHARE MODE", "BEGIN IMMEDIATE")
	_, err = conn.ExecContext(ctx, lock)
	return func() { database.Discard(conn) }, err
}
