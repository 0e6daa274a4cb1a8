// Package postgres is the store's PostgreSQL dialect.
package postgres

import (
	"context"
	"database/sql"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
	"github.com/waybillhq/waybill/pkg/storage/internal/postgres/gen"
)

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
func (d *Driver) Conn(ctx context.Context, access driver.Access) (*driver.Conn, error) {
	if d.db.Pool == nil {
		conn, err := driver.FromSQL(ctx, d.db.SQL, func(conn *sql.Conn) driver.Queries { return adapt(sqlBridge{conn}, d.own) })
		if err == nil {
			conn.BeginWith(begin + "; " + settingsFor(access))
		}
		return conn, err
	}
	conn, err := d.db.Pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	queries, start := gen.DBTX(standalone{conn.Conn()}), (func(context.Context) (int64, error))(nil)
	if access.Commits() {
		queries, start = conn, func(ctx context.Context) (int64, error) { return beginOn(ctx, conn.Conn(), access) }
	}
	return &driver.Conn{
		Queries: adapt(queries, d.own), Begin: start,
		Exec: func(ctx context.Context, statement string) error {
			return conn.Conn().PgConn().Exec(ctx, statement).Close()
		},
		Release: func(discard bool) {
			if discard || conn.Conn().IsClosed() {
				database.DiscardPgx(conn.Conn())
			}
			conn.Release()
		},
	}, nil
}

// Join implements driver.Driver.
func (d *Driver) Join(tx driver.CallerTx) (driver.Queries, error) {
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

// TakeWriteLock has nothing to do where rows are locked.
func (adapter) TakeWriteLock(context.Context) error {
	return nil
}
