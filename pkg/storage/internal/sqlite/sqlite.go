// Package sqlite is the store's SQLite dialect. A write transaction holds the whole database, so its statements lock
// no rows.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
	"github.com/waybillhq/waybill/pkg/storage/internal/multirow"
	"github.com/waybillhq/waybill/pkg/storage/internal/sqlite/gen"
)

// Driver implements driver.Driver.
type Driver struct {
	db *sql.DB

	// writer lets this process's writers take turns in order. SQLite would have them sleep and try again.
	writer *semaphore.Weighted
}

// New returns the driver for db.
func New(db *database.DB) *Driver {
	return &Driver{db: db.SQL, writer: semaphore.NewWeighted(1)}
}

// Conn implements driver.Driver.
func (d *Driver) Conn(ctx context.Context, access driver.Access, _ driver.Pace) (*driver.Conn, error) {
	if access == driver.Read {
		return d.connect(ctx)
	}
	if err := d.writer.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	conn, err := d.connect(ctx)
	if err != nil {
		d.writer.Release(1)
		return nil, err
	}
	release := conn.Release
	conn.Begin = []string{"BEGIN IMMEDIATE"}
	conn.Release = func(discard bool) {
		release(discard)
		d.writer.Release(1)
	}
	return conn, nil
}

func (d *Driver) connect(ctx context.Context) (*driver.Conn, error) {
	conn, err := d.db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	return driver.FromSQL(conn, adapt(conn)), nil
}

// Join implements driver.Driver.
func (*Driver) Join(tx driver.CallerTx) (driver.Queries, error) {
	if tx.SQL == nil {
		return nil, errors.New("the database is SQLite, so the transaction must be a *sql.Tx")
	}
	return adapt(tx.SQL), nil
}

type adapter struct {
	*gen.Queries
	multirow.Inserter
}

func adapt(db gen.DBTX) adapter {
	a := adapter{Queries: gen.New(db)}
	a.Inserter = multirow.Inserter{
		Exec: db.ExecContext, Find: a.FindEvents, OnTakenKey: "ON CONFLICT DO UPDATE SET",
	}
	return a
}

// Now reads this machine's clock, which is an embedded database's too.
func (adapter) Now(context.Context) (int64, error) {
	return time.Now().UnixMicro(), nil
}

// These reads stand in for queries that lock. adaptgen writes the others, for which GetX serves as LockX and TryLockX.

func (a adapter) LockQueue(ctx context.Context, name *string) ([]driver.Queue, error) {
	return a.FindQueue(ctx, name)
}

func (a adapter) TryLockEvents(ctx context.Context, ids []int64) ([]int64, error) {
	return a.LockEvents(ctx, ids)
}

func (a adapter) LockConsumer(ctx context.Context, queueID int64) ([]driver.Consumer, error) {
	return a.GetConsumers(ctx, []int64{queueID})
}

func (a adapter) TryLockConsumer(ctx context.Context, queueID int64) ([]driver.Consumer, error) {
	return a.LockConsumer(ctx, queueID)
}

// CountDeadInQueues passes pointers, which sqlc asks for because the column can be NULL.
func (a adapter) CountDeadInQueues(ctx context.Context, queueIDs []int64) ([]driver.QueueCount, error) {
	found, err := a.Queries.CountDeadInQueues(ctx, slicex.Map(queueIDs, func(id int64) *int64 { return &id }))
	return slicex.Map(found, func(row *gen.CountDeadInQueuesRow) driver.QueueCount { return driver.QueueCount(*row) }), err
}
