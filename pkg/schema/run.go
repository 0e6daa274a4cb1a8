package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/fence"
	"github.com/waybillhq/waybill/internal/database/partition"
)

// run is one call of one of this package's functions. It holds a connection only while it is using it.
type run struct {
	Options
	dialect   database.Dialect
	onVitess  bool
	namespace database.Namespace
	server    server
	planner   planFunc

	// sharded is the server if there are partitions, and release is then the first one's.
	sharded *shardedServer

	// db is the caller's pool. Plans are made through it, since Waybill can use only what its role sees. direct is the
	// pool of Options.URL, which is opened once there is a change to make.
	db     *sql.DB
	direct *database.DB

	hasTool bool

	// made has the unnamed things that this call has added.
	made map[string]bool
}

type planFunc func(wanted *release, have live, w ddlWriter) Report

func start(ctx context.Context, db *sql.DB, options Options) (_ *run, err error) {
	r := &run{db: db, planner: makePlan, made: map[string]bool{}}
	if r.Options, err = options.withDefaults(); err != nil {
		return nil, err
	}
	found, err := database.Identify(ctx, db)
	if err != nil {
		return nil, err
	}
	if err := database.CheckShards(ctx, db, found, partition.Count(r.Partitions)); err != nil {
		return nil, err
	}
	r.dialect, r.onVitess = found.Dialect, found.Vitess
	switch {
	case r.Partitions != 0:
		return r, r.preparePartitions(found.Keyspace)
	case r.Tables != nil:
		return r, r.readApplication(ctx)
	case r.onVitess:
		if err := refusePartitions(ctx, db, found.Keyspace); err != nil {
			return nil, err
		}
	}
	if r.namespace, err = database.FindNamespace(ctx, db, r.dialect, r.Name); err != nil {
		return nil, err
	}
	if r.release == nil {
		if r.release, err = ownReleases[r.dialect](); err != nil {
			return nil, err
		}
	}
	r.server = serverFor(r.found(), setting{namespace: r.namespace}, r.release)
	return r, nil
}

func (r *run) found() database.Server {
	return database.Server{Dialect: r.dialect, Vitess: r.onVitess}
}

// openDirect opens Options.URL, if there is one and it is not open yet.
func (r *run) openDirect(ctx context.Context) error {
	if r.URL == "" || r.direct != nil {
		return nil
	}
	direct, err := database.Open(ctx, r.URL, database.SchemaConnections)
	if err != nil {
		return fmt.Errorf("schema.url: %w", err)
	}
	if err := direct.CheckSame(ctx, r.db, r.dialect); err != nil {
		return errors.Join(fmt.Errorf("%w; make both lead to one", err), direct.Close())
	}
	r.direct = direct
	return nil
}

// ddlPool is the pool for changes, and for looking at the sessions that make them.
func (r *run) ddlPool() *sql.DB {
	if r.direct == nil {
		return r.db
	}
	return r.direct.SQL
}

func (r *run) close() {
	if r.direct != nil {
		_ = r.direct.Close() // Nothing of it is in use.
	}
}

func (r *run) withConn(ctx context.Context, db *sql.DB, use func(*sql.Conn) error) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := use(conn); err != nil {
		return err
	}
	return database.ExecAll(ctx, conn, r.server.manners().end...)
}

// Plan compares the database with Waybill's tables, or with [Options.Tables]. It changes nothing, and takes no advisory lock.
func Plan(ctx context.Context, db *sql.DB, options Options) (Report, error) {
	r, err := start(ctx, db, options)
	if err != nil {
		return Report{}, err
	}
	if r.sharded != nil {
		r.sharded.isThorough = true
	}
	return r.plan(ctx)
}

func (r *run) plan(ctx context.Context) (report Report, err error) {
	err = r.withConn(ctx, r.db, func(conn *sql.Conn) (err error) {
		report, err = r.planOn(ctx, lockedConn{Conn: conn})
		return err
	})
	return report, err
}

func (r *run) planOn(ctx context.Context, conn lockedConn) (Report, error) {
	plan := r.planDatabase
	if r.sharded != nil {
		plan = r.planShards
	}
	report, err := plan(ctx, conn)
	if err != nil {
		return Report{}, err
	}
	report.Dialect, report.preamble = string(r.dialect), r.server.manners().preamble
	return report, nil
}

func (r *run) planDatabase(ctx context.Context, conn lockedConn) (Report, error) {
	have, err := r.inspect(ctx, conn)
	if err != nil {
		return Report{}, fmt.Errorf("inspect the database: %w", err)
	}
	return r.compare(have, func() Report { return r.planner(r.release, have, r.server) },
		func(t table) (table, error) { return r.measure(ctx, conn.Conn, t) })
}

// compare plans twice. The first plan tells which tables are to change. Only those are measured, and their sizes then decide how.
func (r *run) compare(have live, plan func() Report, measure func(table) (table, error)) (_ Report, err error) {
	if have.oldest == fence.Moved {
		return Report{}, fence.ErrMoved
	}
	if have.oldest > r.release.version {
		return Report{}, fmt.Errorf("the database has schema version %d, which needs a binary of schema version %d or "+
			"later; this one has version %d, so upgrade it", have.version, have.oldest, r.release.version)
	}
	first := plan()
	if len(first.Changes) == 0 {
		return first, nil
	}
	for _, c := range first.Changes {
		if t, exists := have.tables[c.Table]; exists && !t.Measured {
			if have.tables[c.Table], err = measure(t); err != nil {
				return Report{}, fmt.Errorf("find the size of %s: %w", t.Name, err)
			}
		}
	}
	return plan(), nil
}

// execute runs a change's statements, and logs its progress if that takes long.
func (r *run) execute(ctx context.Context, conn lockedConn, c Change, statements ...string) error {
	if c.unnamed && r.made[c.What] { // The server would add it any number of times.
		return fmt.Errorf("%s has been added, and the server describes it in another way; give it a name in the files", c.What)
	}
	defer r.showProgress(ctx, c, conn.id)()
	if c.Target != "" {
		return r.sharded.aimed(ctx, conn.Conn, c.Target, func() error { return r.runStatements(ctx, conn, c, statements) })
	}
	return r.runStatements(ctx, conn, c, statements)
}

func (r *run) runStatements(ctx context.Context, conn lockedConn, c Change, statements []string) error {
	if r.onVitess {
		if isDone, err := prepareOnVitess(ctx, conn.Conn, c, statements); err != nil {
			return fmt.Errorf("%s: %w", c.goal(), err)
		} else if isDone {
			return nil
		}
	}
	command := "waybill schema apply"
	if c.kind == fenceStep {
		command = fence.Command
	}
	for _, statement := range statements {
		r.Logger.DebugContext(ctx, "changing the schema", "statement", statement)
		_, err := conn.ExecContext(ctx, statement)
		if database.Classify(err) == database.Denied {
			err = fmt.Errorf("%w; grant this role the right, or run %s with a role that has it", err, command)
		}
		if skipped := r.release.unrun(); err != nil && skipped != "" && database.Classify(err) == database.Other {
			err = fmt.Errorf("%w; it may need what is never run of the files, at %s", err, skipped)
		}
		if err != nil {
			return fmt.Errorf("%s: %s failed: %w", c.goal(), quoted(statement), err)
		}
	}
	r.made[c.What] = true
	return nil
}
