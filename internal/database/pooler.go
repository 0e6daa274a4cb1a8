package database

import (
	"context"
	"database/sql"
	"errors"

	"github.com/jackc/pgx/v5"
)

// adaptToPooler stops using named prepared statements if there is a proxy in front of PostgreSQL, since the next
// transaction may get another server connection. A proxy makes up the process id that it gives a new client.
func adaptToPooler(ctx context.Context, config *pgx.ConnConfig) error {
	if config.DefaultQueryExecMode != pgx.QueryExecModeCacheStatement {
		return nil // The URL has chosen.
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer DiscardPgx(conn)
	var pid uint32
	if err := conn.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeExec).Scan(&pid); err != nil {
		return err
	}
	if pid != conn.PgConn().PID() {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	return nil
}

// SharesSessions reports whether PostgreSQL is behind a pooler in transaction mode. It gives a second client the chance to
// take the first one's server connection, and sees whether either ends up on another. With a pool of one it can only do
// the second part.
func SharesSessions(ctx context.Context, db *sql.DB) (shared bool, err error) {
	first, err := db.Conn(ctx)
	if err != nil {
		return false, err
	}
	defer first.Close()
	own, err := backendOf(ctx, first)
	for i := 0; i < 5 && err == nil && !shared; i++ {
		shared, err = takesOver(ctx, db, first, own)
	}
	return shared, err
}

func takesOver(ctx context.Context, db *sql.DB, first *sql.Conn, own int64) (bool, error) {
	const patience = dialTimeout / 5
	bounded, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if second, err := db.Conn(bounded); err == nil {
		defer second.Close()
		tx, err := second.BeginTx(ctx, nil)
		if err != nil {
			return false, err
		}
		defer tx.Rollback() //nolint:errcheck // It has written nothing.
		if other, err := backendOf(ctx, tx); err != nil || other == own {
			return err == nil, err
		}
	} else if !errors.Is(err, context.DeadlineExceeded) {
		return false, err
	}
	again, err := backendOf(ctx, first)
	return err == nil && again != own, err
}

type rowQuerier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

func backendOf(ctx context.Context, on rowQuerier) (pid int64, err error) {
	err = on.QueryRowContext(ctx, "SELECT pg_backend_pid()").Scan(&pid)
	return pid, err
}
