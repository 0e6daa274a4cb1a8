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
	Conn(ctx context.Context, access Access, pace Pace) (*Conn, error)

	// Join runs queries in the application's transaction.
	Join(tx CallerTx) (Queries, error)
}

// Access says what a transaction may do.
type Access int

// The kinds of Access.
const (
	Read Access = iota
	Write

	// SharedWrite is for several callers at once. It soon gives up on a lock, which only one of them may need.
	SharedWrite

	// BulkWrite is one of a long run of batches that nobody is waiting for. It spares the others' commits where it can.
	BulkWrite

	// TentativeWrite does no harm if it runs twice, and its caller has another way. It gives up on a lock at once where
	// the server can, and even its commit ends with its context.
	TentativeWrite

	// OneInsert is a single statement that does no harm if it runs twice, and so needs no BEGIN and COMMIT.
	OneInsert
)

// Commits reports whether the transaction writes, and ends with a COMMIT of its own.
func (a Access) Commits() bool {
	return a != Read && a != OneInsert
}

// Pace says how a transaction's statements travel.
type Pace bool

const (
	// Pipelined statements share round trips, if the connection allows that.
	Pipelined Pace = true

	// Stepwise statements each wait for their answer.
	Stepwise Pace = false
)

// Pipeline is a connection's pipeline, which that package describes.
type Pipeline interface {
	Defer(statement string, args []any) error
	Together(ctx context.Context, steps []func() error) error
	Flush(ctx context.Context) error
	Reset()
}

// CallerTx is the application's transaction. One of its fields is set.
type CallerTx struct {
	SQL *sql.Tx
	Pgx pgx.Tx
}

// Conn is a connection, with the statements that frame a transaction on it.
type Conn struct {
	Queries

	// Partition is nil unless the connection is aimed at one.
	Partition PartitionQueries

	// Pipeline is nil if the statements go stepwise.
	Pipeline Pipeline

	// Begin starts the transaction. If it is empty, each query stands alone and there is nothing to commit. Restore runs
	// after the transaction, and undoes what Begin did to the session.
	Begin, Restore []string

	// Exec runs a statement at once. The pipeline must be empty.
	Exec func(ctx context.Context, statement string) error

	// InsertWithDeliveries is nil unless one statement can store events and their deliveries, each of which has the index
	// of its event as its EventID. An id that is taken fails the transaction.
	InsertWithDeliveries func(ctx context.Context, events []Event, deliveries []NewDelivery) error

	// MustEndWell, if it is set, becomes true once a failure could leave the session changed.
	MustEndWell *bool

	// Release returns the connection to its pool, or closes it if its state is in doubt.
	Release func(discard bool)
}

// ExecAll stops at the first error.
func (c *Conn) ExecAll(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if err := c.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// FromSQL wraps a connection from a database/sql pool. Its statements go stepwise.
func FromSQL(conn *sql.Conn, queries Queries) *Conn {
	return &Conn{
		Queries: queries,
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
	}
}
