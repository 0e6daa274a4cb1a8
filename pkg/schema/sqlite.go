package schema

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/waybillhq/waybill/internal/database"
)

// sqliteServer has no advisory lock. Its write transaction serves as both, and it has no sessions to observe.
type sqliteServer struct {
	application bool
}

func (sqliteServer) manners() manners {
	return manners{}
}

// estimate goes by the range of the row ids, which is never too low. An application's may be anything, or absent.
func (s sqliteServer) estimate(ctx context.Context, conn *sql.Conn, tableName string) (rows, _ int64, err error) {
	if s.application {
		return 0, 0, nil
	}
	const query = "SELECT coalesce((SELECT max(rowid) FROM %[1]s) - (SELECT min(rowid) FROM %[1]s) + 1, 0)"
	err = conn.QueryRowContext(ctx, fmt.Sprintf(query, tableName)).Scan(&rows)
	return rows, 0, err
}

func (sqliteServer) tryLock(ctx context.Context, conn *sql.Conn, _ lock) (int64, bool, error) {
	err := database.ExecAll(ctx, conn, "BEGIN IMMEDIATE")
	if database.Classify(err) == database.Contended {
		return 0, false, nil
	}
	return 0, err == nil, err
}

func (sqliteServer) unlock(ctx context.Context, conn *sql.Conn, _ lock) error {
	return database.ExecAll(ctx, conn, "COMMIT")
}

func (sqliteServer) undo(context.Context, *sql.Conn) error                    { return nil }
func (sqliteServer) holder(context.Context, *sql.Conn, lock) (session, error) { return session{}, nil }
func (sqliteServer) isConnected(context.Context, *sql.Conn, lock, int64) (bool, error) {
	return false, nil
}
func (sqliteServer) blockers(context.Context, *sql.Conn, string, lock) ([]session, error) {
	return nil, nil
}
func (sqliteServer) progress(context.Context, *sql.Conn, int64) (string, error) { return "", nil }
func (sqliteServer) killStatement(int64) string                                 { return "" }
