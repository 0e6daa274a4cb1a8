// Package mysql is the store's MySQL dialect.
//
// Its statements name their index, because with stale statistics or a small table MySQL would scan, and a locking scan
// waits on rows that it does not want. They name secondary indexes in hints: FORCE INDEX would turn an operator's
// renamed index into an error.
package mysql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
	"github.com/waybillhq/waybill/pkg/storage/internal/multirow"
	"github.com/waybillhq/waybill/pkg/storage/internal/mysql/gen"
)

// Driver implements driver.Driver.
type Driver struct {
	db     *sql.DB
	frames map[driver.Access]frame

	// canPipeline is false of a borrowed pool, whose connections may refuse several statements at once.
	canPipeline bool

	onVitess bool

	// partition is set if the pool is aimed at one.
	partition *database.Partition
}

// frame is the statements before and after a transaction.
type frame struct {
	begin, restore []string
}

// New returns the driver for db.
func New(db *database.DB) *Driver {
	const start, lockWait = "START TRANSACTION", "innodb_lock_wait_timeout"
	const shortestWait = "1"
	if !db.Borrowed { // Its connections were given Waybill's settings when they were made.
		usual := frame{begin: []string{start}}
		frames := map[driver.Access]frame{
			driver.Write: usual, driver.BulkWrite: usual, driver.TentativeWrite: usual,
			driver.SharedWrite: frameWith(map[string]string{lockWait: shortestWait}, start),
		}
		return &Driver{db: db.SQL, canPipeline: db.MultiStatements, onVitess: db.Vitess, partition: db.Partition, frames: frames}
	}
	settings, begin := database.MySQLLimits(), []string{"SET TRANSACTION ISOLATION LEVEL READ COMMITTED", start}
	settings["character_set_results"] = "'binary'" // Staged text must not be converted on its way out.
	if db.Vitess {
		// A vtgate would keep that isolation for the rest of the session, and takes no other of those settings.
		settings = map[string]string{
			"transaction_isolation": "'READ-COMMITTED'", "workload": "'oltp'", lockWait: settings[lockWait],
		}
		begin = []string{start}
	}
	usual := frameWith(settings, begin...)
	settings[lockWait] = shortestWait
	// A borrowed connection may have autocommit off, so even a read must end its transaction.
	return &Driver{db: db.SQL, onVitess: db.Vitess, frames: map[driver.Access]frame{
		driver.Read: usual, driver.Write: usual, driver.BulkWrite: usual, driver.OneInsert: usual,
		driver.TentativeWrite: usual, driver.SharedWrite: frameWith(settings, begin...),
	}}
}

// frameWith applies settings for one transaction. MySQL has none that end with it, so the session's own values wait in
// user variables and are put back afterwards.
func frameWith(settings map[string]string, begin ...string) frame {
	var set, restore []string
	for name, value := range settings {
		set = append(set, fmt.Sprintf("@waybill_%[1]s = @@session.%[1]s, @@session.%[1]s = %[2]s", name, value))
		restore = append(restore, fmt.Sprintf("@@session.%[1]s = @waybill_%[1]s, @waybill_%[1]s = NULL", name))
	}
	return frame{
		begin:   append([]string{"SET " + strings.Join(set, ", ")}, begin...),
		restore: []string{"SET " + strings.Join(restore, ", ")},
	}
}

// Conn implements driver.Driver.
func (d *Driver) Conn(ctx context.Context, access driver.Access, pace driver.Pace) (*driver.Conn, error) {
	pooled, err := d.db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	conn := driver.FromSQL(pooled, d.adapt(stepwise{pooled}, false))
	conn.Begin, conn.Restore = d.frames[access].begin, d.frames[access].restore
	if d.canPipeline && pace == driver.Pipelined {
		db := newPipelined(pooled)
		conn.Queries, conn.Pipeline = d.adapt(db, false), db.pipeline
	}
	if vitess, ok := conn.Queries.(vitessAdapter); ok {
		conn.MustEndWell = vitess.hasStreamed
		if d.partition != nil {
			conn.Partition = partitionAdapter{vitess}
		}
	}
	return conn, nil
}

// Join implements driver.Driver.
func (d *Driver) Join(tx driver.CallerTx) (driver.Queries, error) {
	if tx.SQL == nil {
		return nil, errors.New("the database is MySQL, so the transaction must be a *sql.Tx")
	}
	return d.adapt(stepwise{tx.SQL}, true), nil
}

type adapter struct {
	*gen.Queries
	multirow.Inserter
}

func (d *Driver) adapt(db gen.DBTX, isCallers bool) driver.Queries {
	if d.partition != nil && isCallers {
		db = rewritten{db, d.partition.Route}
	} else if d.partition != nil {
		db = rewritten{db, d.partition.Rename}
	}
	a := adapter{Queries: gen.New(db)}
	a.Inserter = multirow.Inserter{Exec: db.ExecContext, Find: a.FindEvents, OnTakenKey: "ON DUPLICATE KEY UPDATE"}
	if d.onVitess {
		return vitessAdapter{a, gen.New(withoutRowLimit{db}), isCallers, new(bool)}
	}
	return a
}

// TakeWriteLock has nothing to do where rows are locked.
func (adapter) TakeWriteLock(context.Context) error {
	return nil
}

// stepwise runs each statement at once, on a *sql.Conn or a *sql.Tx.
type stepwise struct {
	db interface {
		ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
		QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
	}
}

func (s stepwise) ExecContext(ctx context.Context, statement string, args ...any) (sql.Result, error) {
	return s.db.ExecContext(ctx, statement, args...)
}

func (s stepwise) QueryContext(ctx context.Context, query string, args ...any) (gen.Rows, error) {
	return s.db.QueryContext(ctx, query, args...) //nolint:rowserrcheck // The caller checks rows.Err.
}

func (s stepwise) QueryRowContext(ctx context.Context, query string, args ...any) gen.Row {
	return s.db.QueryRowContext(ctx, query, args...)
}

// CountDeadInQueues passes pointers, which sqlc asks for because the column can be NULL.
func (a adapter) CountDeadInQueues(ctx context.Context, queueIDs []int64) ([]driver.QueueCount, error) {
	found, err := a.Queries.CountDeadInQueues(ctx, slicex.Map(queueIDs, func(id int64) *int64 { return &id }))
	return slicex.Map(found, func(row *gen.CountDeadInQueuesRow) driver.QueueCount { return driver.QueueCount(*row) }), err
}

// NewestDeadLetters passes a struct, which sqlc asks for because MySQL's query has the time twice.
func (a adapter) NewestDeadLetters(
	ctx context.Context, queueID *int64, beforeTime, beforeID int64, limit int32,
) ([]driver.Delivery, error) {
	page := gen.NewestDeadLettersParams{QueueID: queueID, BeforeTime: beforeTime, BeforeID: beforeID, Limit: limit}
	found, err := a.Queries.NewestDeadLetters(ctx, page)
	return slicex.Map(found, func(row *gen.WaybillDelivery) driver.Delivery { return driver.Delivery(*row) }), err
}
