package schema

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/pause"
	"github.com/waybillhq/waybill/internal/units"
)

// Options are the settings of [EnsureSchema]. The zero value is ready to use.
type Options struct {
	// Name is the PostgreSQL schema for the tables, which is created if it is missing. By default they go where the
	// connection's search_path puts them. On MySQL and SQLite it must be empty.
	Name string

	// VerifyOnly makes anything that is missing an error, instead of adding it.
	VerifyOnly bool

	// Timeout bounds the whole of EnsureSchema, waiting for the lock included. The default is 5 minutes.
	Timeout time.Duration

	// Logger receives each change and each warning. The default is slog.Default().
	Logger *slog.Logger
}

// DefaultTimeout is the default of [Options.Timeout].
const DefaultTimeout = 5 * time.Minute

const (
	lockPoll = 100 * time.Millisecond

	// ddlLockWait is short because live queries queue behind a statement that waits for a table lock.
	ddlLockWait = 2 * time.Second
)

// server is what differs between the dialects.
type server interface {
	writer
	catalog() catalog

	// prepare reads what the writer must know about the database. It runs before each plan.
	prepare(ctx context.Context, conn *sql.Conn) error

	// tryLock takes the advisory lock if it is free. It never waits in the server, where on PostgreSQL it would
	// deadlock with the holder's CREATE INDEX CONCURRENTLY.
	tryLock(ctx context.Context, conn *sql.Conn) (bool, error)

	// unlock also undoes whatever tryLock did to the session.
	unlock(ctx context.Context, conn *sql.Conn) error
}

// EnsureSchema compares the database with Waybill's tables and adds whatever table, column or index is missing. Any
// number of processes may call it at once.
func EnsureSchema(ctx context.Context, db *sql.DB, options Options) error {
	if options.Timeout < 0 {
		return fmt.Errorf("the schema timeout %s is negative", options.Timeout)
	}
	timeout := cmp.Or(options.Timeout, DefaultTimeout)
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	err := ensure(bounded, db, options)
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		return fmt.Errorf("the schema was not ready within its timeout of %s: %w", units.Duration(timeout), err)
	}
	return err
}

func ensure(ctx context.Context, db *sql.DB, options Options) error {
	run, err := start(ctx, db, options)
	if err != nil {
		return err
	}
	defer run.conn.Close()

	p, err := run.plan(ctx)
	if err != nil {
		return err
	}
	if len(p.changes) > 0 {
		if options.VerifyOnly {
			return fmt.Errorf("the database lacks %s; start once in schema mode auto, with a role that may change the schema", p.missing())
		}
		if p, err = run.converge(ctx); err != nil {
			database.Discard(run.conn) // Ending the session is the one sure way to leave no lock and no setting behind.
			return err
		}
	}
	for _, d := range p.drifts {
		if d.fatal {
			return errors.New(d.String())
		}
		run.log.WarnContext(ctx, "the schema differs from Waybill's", "problem", d.problem, "remedy", d.remedy)
	}
	return nil
}

// run is one call of EnsureSchema. It does everything on one connection.
type run struct {
	conn    *sql.Conn
	server  server
	defined []table
	log     *slog.Logger
}

func start(ctx context.Context, db *sql.DB, options Options) (*run, error) {
	dialect, err := database.Identify(ctx, db)
	if err != nil {
		return nil, err
	}
	namespace, err := database.FindNamespace(ctx, db, dialect, options.Name)
	if err != nil {
		return nil, err
	}
	r := &run{log: cmp.Or(options.Logger, slog.Default())}
	switch dialect {
	case database.MySQL:
		r.server = mysqlServer{}
	case database.Postgres:
		r.server = &postgresServer{namespace: namespace}
	case database.SQLite:
		r.server = sqliteServer{}
	}
	if r.defined, err = definedTables(dialect); err != nil {
		return nil, err
	}
	r.conn, err = db.Conn(ctx)
	return r, err
}

func (r *run) plan(ctx context.Context) (plan, error) {
	if err := r.server.prepare(ctx, r.conn); err != nil {
		return plan{}, fmt.Errorf("inspect the database: %w", err)
	}
	live, err := inspect(ctx, r.conn, r.server.catalog())
	if err != nil {
		return plan{}, fmt.Errorf("inspect the database: %w", err)
	}
	return makePlan(r.defined, live, r.server), nil
}

// converge returns a plan with no changes left, whether this process made them or another.
func (r *run) converge(ctx context.Context) (plan, error) {
	for first := true; ; first = false {
		locked, err := r.server.tryLock(ctx, r.conn)
		if locked {
			return r.applyAll(ctx)
		}
		if err == nil {
			if first {
				r.log.InfoContext(ctx, "waiting for another process to change the schema")
			}
			pause.For(ctx, lockPoll)
			var p plan
			if p, err = r.plan(ctx); err == nil && len(p.changes) == 0 {
				return p, nil
			}
		}
		if err != nil && !first && ctx.Err() != nil {
			return plan{}, fmt.Errorf("another process holds the schema lock; let it finish or stop it: %w", ctx.Err())
		}
		if err != nil {
			return plan{}, fmt.Errorf("take the schema lock: %w", err)
		}
	}
}

// applyAll runs under the lock, and releases it.
func (r *run) applyAll(ctx context.Context) (plan, error) {
	p, err := r.plan(ctx) // The last holder may have done some or all of it.
	if err != nil {
		return plan{}, err
	}
	for _, c := range p.changes {
		if err := r.apply(ctx, c); err != nil {
			return plan{}, fmt.Errorf("add %s: %w", c.what, err)
		}
	}
	added := p
	if p, err = r.plan(ctx); err != nil {
		return plan{}, err
	}
	if len(p.changes) > 0 {
		return plan{}, fmt.Errorf("the database still lacks %s after they were added; check that this role may see them", p.missing())
	}
	if err := r.server.unlock(ctx, r.conn); err != nil {
		return plan{}, fmt.Errorf("release the schema lock: %w", err)
	}
	if len(added.changes) > 0 {
		r.log.InfoContext(ctx, "schema updated", "added", added.missing())
	}
	return p, nil
}

// apply makes one change. While another transaction holds its table, it lets live queries through and tries again.
func (r *run) apply(ctx context.Context, c change) error {
	for blocked := false; ; blocked = true {
		err := r.execute(ctx, c.ddl)
		if err != nil && blocked && ctx.Err() != nil {
			return fmt.Errorf("an open transaction holds the table; end it, then start again: %w", ctx.Err())
		}
		switch database.Classify(err) {
		case database.LockTimeout, database.Contended:
		case database.Denied:
			return fmt.Errorf("%w; grant this role the right, or start once with a role that has it", err)
		default:
			return err
		}
		r.log.WarnContext(ctx, "a schema change is waiting for an open transaction", "change", c.what)
		pause.For(ctx, ddlLockWait/2)
	}
}

func (r *run) execute(ctx context.Context, d ddl) error {
	exec := r.conn.ExecContext
	var tx *sql.Tx
	if d.atomic {
		var err error
		if tx, err = r.conn.BeginTx(ctx, nil); err != nil {
			return err
		}
		defer tx.Rollback() //nolint:errcheck // After a commit there is nothing to roll back.
		exec = tx.ExecContext
	}
	for _, statement := range d.statements {
		r.log.DebugContext(ctx, "changing the schema", "statement", statement)
		if _, err := exec(ctx, statement); err != nil {
			return fmt.Errorf("%.80s: %w", oneLine(statement), err)
		}
	}
	if d.atomic {
		return tx.Commit()
	}
	return nil
}
