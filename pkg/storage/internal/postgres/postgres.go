// Package postgres is the store's PostgreSQL dialect.
package postgres

import (
	"context"
	"math"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/event/staged"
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
	return &Driver{
		db: db, own: &qualifier{namespace: namespace}, callers: &qualifier{namespace: namespace, suffix: "-- joined"},
	}
}

// Conn implements driver.Driver. Only a pgx pool has pipelines.
func (d *Driver) Conn(ctx context.Context, access driver.Access, pace driver.Pace) (*driver.Conn, error) {
	if d.db.Pool == nil {
		return d.sqlConn(ctx, access)
	}
	pooled, err := d.db.Pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	conn := &driver.Conn{
		Exec: func(ctx context.Context, statement string) error {
			return pooled.Conn().PgConn().Exec(ctx, statement).Close()
		},
		Release: func(discard bool) {
			if discard || pooled.Conn().IsClosed() {
				database.DiscardPgx(pooled.Conn())
			}
			pooled.Release()
		},
	}
	if pace == driver.Stepwise {
		conn.Queries, conn.Begin = adapt(pooled, d.own), beginWith(access)
		return conn, nil
	}
	db := newPipelined(pooled.Conn(), settingsFor(access))
	queries := adapt(db, d.own)
	conn.Queries, conn.Pipeline, conn.InsertWithDeliveries = queries, db.pipeline, queries.insertWithDeliveries
	if access.Commits() {
		conn.Begin = []string{begin}
	}
	return conn, nil
}

// sqlConn takes a connection from the application's database/sql pool.
func (d *Driver) sqlConn(ctx context.Context, access driver.Access) (*driver.Conn, error) {
	borrowed, err := d.db.SQL.Conn(ctx)
	if err != nil {
		return nil, err
	}
	conn := driver.FromSQL(borrowed, adapt(sqlBridge{borrowed}, d.own))
	conn.Begin = beginWith(access)
	return conn, nil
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

func (a adapter) Run(ctx context.Context, statement staged.Statement) error {
	_, err := a.unqualified.Exec(ctx, statement.SQL, statement.Args...)
	return err
}

func (a adapter) insertWithDeliveries(ctx context.Context, events []driver.Event, deliveries []driver.NewDelivery) error {
	p := gen.InsertWithDeliveriesParams{Absent: absent}
	for _, e := range events {
		p.PublicID, p.Type, p.Tenant = append(p.PublicID, e.PublicID), append(p.Type, e.Type), append(p.Tenant, e.Tenant)
		p.Subject, p.Source, p.Actor = append(p.Subject, e.Subject), append(p.Source, e.Source), append(p.Actor, e.Actor)
		p.IdempotencyKey, p.ContentType = append(p.IdempotencyKey, e.IdempotencyKey), append(p.ContentType, e.ContentType)
		p.Position, p.OccurredAt = append(p.Position, orAbsent(e.Position)), append(p.OccurredAt, orAbsent(e.OccurredAt))
		p.Size, p.Metadata = append(p.Size, e.Size), append(p.Metadata, e.Metadata)
		p.Headers, p.Payload, p.CreatedAt = append(p.Headers, e.Headers), append(p.Payload, e.Payload), e.CreatedAt
	}
	for _, d := range deliveries {
		p.QueueID, p.EventIndex = append(p.QueueID, d.QueueID), append(p.EventIndex, d.EventID)
		p.State, p.EventSize, p.DueAt = append(p.State, d.State), append(p.EventSize, d.EventSize), append(p.DueAt, d.DueAt)
		p.FilterID = append(p.FilterID, orAbsent(d.FilterID))
	}
	return a.InsertWithDeliveries(ctx, p)
}

// absent stands for NULL in an INSERT of many rows, since its arrays of numbers cannot hold that.
const absent = math.MinInt64

func orAbsent(value *int64) int64 {
	if value == nil {
		return absent
	}
	return *value
}
