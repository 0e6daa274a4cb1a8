// Package postgres is the store's PostgreSQL dialect.
package postgres

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
	"github.com/waybillhq/waybill/pkg/storage/internal/postgres/gen"
)

// begin takes one round trip, and its settings end with the transaction, so they suit borrowed and pooled connections.
//
// Every statement is written for one index. The planner settings hold it to that: a queue's statistics are always
// stale, and a plan that was cached when a table was empty is still in use when it has a million rows. With
// only one plan to choose, planning again for each execution would be waste. Before version 18 these settings inflate
// costs, which would set off the JIT compiler.
var begin = []string{fmt.Sprintf(`BEGIN ISOLATION LEVEL READ COMMITTED;
	SELECT set_config('idle_in_transaction_session_timeout', '%[1]d', true), set_config('tcp_user_timeout', '%[1]d', true),
	set_config('lock_timeout', '%[2]d', true), set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
	set_config('enable_sort', 'off', true), set_config('plan_cache_mode', 'force_generic_plan', true), set_config('jit', 'off', true)`,
	database.IdleLimit.Milliseconds(), database.LockWait.Milliseconds())}

// Driver implements driver.Driver.
type Driver struct {
	db *database.DB

	// own and callers word each statement differently. A connection caches plans by their text, and one that was made
	// under the caller's planner settings must not be used under Waybill's.
	own, callers *qualifier
}

// New returns the driver for the tables in one namespace of db.
func New(db *database.DB, namespace database.Namespace) *Driver {
	return &Driver{db: db, own: &qualifier{namespace: namespace}, callers: &qualifier{namespace: namespace, suffix: "-- joined"}}
}

// Conn implements driver.Driver.
func (d *Driver) Conn(ctx context.Context, _ driver.Access) (*driver.Conn, error) {
	conn, err := d.acquire(ctx)
	if err == nil {
		conn.Begin = begin
	}
	return conn, err
}

func (d *Driver) acquire(ctx context.Context) (*driver.Conn, error) {
	if d.db.Pool == nil {
		return driver.FromSQL(ctx, d.db.SQL, func(conn *sql.Conn) driver.Queries { return adapt(sqlBridge{conn}, d.own) })
	}
	conn, err := d.db.Pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	return &driver.Conn{
		Queries: adapt(conn, d.own),
		Exec: func(ctx context.Context, statement string) error {
			return conn.Conn().PgConn().Exec(ctx, statement).Close()
		},
		Release: func(discard bool) {
			if discard {
				database.DiscardPgx(conn.Conn())
			}
			conn.Release()
		},
	}, nil
}

// Join implements driver.Driver.
func (d *Driver) Join(_ context.Context, tx driver.CallerTx) (driver.Queries, error) {
	if tx.Pgx != nil {
		return adapt(tx.Pgx, d.callers), nil
	}
	return adapt(sqlBridge{tx.SQL}, d.callers), nil
}

type adapter struct {
	*gen.Queries
	unqualified gen.DBTX
}

func adapt(db gen.DBTX, names *qualifier) adapter {
	return adapter{gen.New(qualified{db: db, names: names}), db}
}
