// Package driver is the seam between the store's rules and the three dialects. The seam is at statements: a method
// runs one query and converts its types, and decides nothing.
//
// All times are microseconds since 1970 on the database's clock, and all durations are microseconds.
package driver

import (
	"context"
	"database/sql"

	"github.com/jackc/pgx/v5"

	"github.com/waybillhq/waybill/internal/database"
)

// Driver is one dialect.
type Driver interface {
	// Conn takes a connection for one transaction.
	Conn(ctx context.Context, access Access) (*Conn, error)

	// Join runs queries in the application's transaction.
	Join(ctx context.Context, tx CallerTx) (Queries, error)
}

// Access says whether a transaction may write.
type Access bool

// The kinds of Access.
const (
	Read  Access = false
	Write Access = true
)

// CallerTx is the application's transaction. One of its fields is set.
type CallerTx struct {
	SQL *sql.Tx
	Pgx pgx.Tx
}

// Conn is a connection, with the statements that frame a transaction on it.
type Conn struct {
	Queries

	// Begin starts the transaction. If it is empty, each query stands alone and there is nothing to commit.
	Begin []string

	// Restore runs after the transaction, and undoes what Begin did to the session.
	Restore []string

	Exec func(ctx context.Context, statement string) error

	// Release returns the connection to its pool, or closes it if its state is in doubt.
	Release func(discard bool)
}

// FromSQL takes a connection from a database/sql pool.
func FromSQL(ctx context.Context, db *sql.DB, queries func(*sql.Conn) Queries) (*Conn, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	return &Conn{
		Queries: queries(conn),
		Exec: func(ctx context.Context, statement string) error {
			_, err := conn.ExecContext(ctx, statement)
			return err
		},
		Release: func(discard bool) {
			if discard {
				database.Discard(conn)
			}
			_ = conn.Close() // It fails only if the connection is closed already.
		},
	}, nil
}
