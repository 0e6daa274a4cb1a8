// Package track installs the triggers that turn changes to an application's table into outbox events.
//
// A trigger only inserts into waybill_outbox, and checks nothing, so that it does not fail the application's write.
// Columns are tracked by a list of names, so one that is added or renamed later cannot leak into events unnoticed.
//
// A trigger goes by the type that each value has when it fires, since a column's type can change under it.
//
// [Run] reads the table from the catalog, checks the options against it, and has a dialect write the statements.
// [Inspect] compares each tracked table with the record of it, which its triggers carry and waybill_tracked keeps.
// A [Monitor] does that for the status and the metrics.
package track

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
)

// Options has the fields of waybill.TrackOptions, which documents them.
type Options struct {
	Prefix       string
	TenantColumn string
	Actor        string
	Exclude      []string
	Remove       bool
	DryRun       bool
}

// Result has the fields of waybill.Tracked.
type Result struct {
	Statements []string
	Warnings   []string
}

// tracking is a table with options that have been checked against it.
type tracking struct {
	table
	tracked columns
	used    columns // Those, and any others that the subject, the tenant or the actor needs.
	tenant  *column
	prefix  string
	actor   string // An SQL expression.

	// record is the text that the triggers carry for [Inspect].
	record string
}

// change is one of the three things that can happen to a row.
type change struct {
	verb, suffix string
	row          string // NEW or OLD.
}

var changes = []change{{"INSERT", ".created", "NEW"}, {"UPDATE", ".updated", "NEW"}, {"DELETE", ".deleted", "OLD"}}

// dialect is what differs between the servers.
type dialect interface {
	catalog() catalogQueries

	// own writes the name of one of Waybill's tables in SQL, and ownName gives it as the catalog's query takes it.
	own(table string) string
	ownName(table string) string

	// mayMean reports whether a name as a user gave it can stand for a full name.
	mayMean(name, fullName string) bool

	// orReplaceRecord ends an INSERT into waybill_tracked.
	orReplaceRecord() string

	// hidden says what the catalog keeps from this role about a recorded table on which it shows no trigger.
	hidden(ctx context.Context, q querier, r record) (hiddenParts, error)

	// create returns the statements that install tracking, and any warnings.
	create(t tracking) (statements, warnings []string)

	// script puts the statements in an order that misses no write. It makes them give up quickly on a lock, since the
	// table's writers queue behind them. The last are those that change the registry.
	script(drop, create, register []string) []string

	// probe returns statements that fail if an expression would fail to compile in a trigger.
	probe(expression string) []string

	// requiredColumns returns the columns without which the triggers fail the table's writes.
	requiredColumns(r record) []string

	// These write SQL expressions: a string, a column of the row NEW or OLD as text, and several texts joined.
	literal(text string) string
	asText(row string, c column) string
	concat(texts []string) string
}

// hiddenParts are what a role may not see. Only MySQL hides anything.
type hiddenParts struct {
	triggers, columns bool
}

func dialectOf(db *database.DB, namespace database.Namespace) dialect {
	switch db.Dialect {
	case database.MySQL:
		return mysql{}
	case database.Postgres:
		return postgres{namespace}
	}
	return sqlite{}
}

// withConn runs work on one connection. It discards that afterwards on MySQL, where its settings have been changed,
// and after an error, which may have left it in a transaction.
func withConn(ctx context.Context, db *database.DB, work func(*sql.Conn) error) error {
	conn, err := db.SQL.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if db.Dialect == database.MySQL {
		defer database.Discard(conn)
		if _, err := conn.ExecContext(ctx, "SET NAMES utf8mb4"); err != nil {
			return err
		}
		return work(conn)
	}
	if err = work(conn); err != nil {
		database.Discard(conn)
	}
	return err
}

// Run installs or removes tracking.
func Run(ctx context.Context, db *database.DB, namespace database.Namespace, name string, o Options) (Result, error) {
	err := cmp.Or(check.Text("table's name", name, check.MaxLabel), check.Text("actor", o.Actor, check.MaxMetadata))
	if err != nil {
		return Result{}, err
	}
	if db.Vitess {
		return Result{}, check.Errorf(check.ErrInvalid,
			"a table cannot be tracked, since Vitess has no triggers; insert into waybill_outbox in the same transaction")
	}
	var result Result
	err = withConn(ctx, db, func(conn *sql.Conn) error {
		result, err = plan(ctx, conn, dialectOf(db, namespace), name, o)
		if err != nil || o.DryRun {
			return err
		}
		if err := database.ExecAll(ctx, conn, result.Statements...); err != nil {
			result = Result{}
			return fmt.Errorf("change the triggers of %q: %w%s", name, err, remedyFor(err))
		}
		return nil
	})
	return result, err
}

func newTracking(t table, options Options) (tracking, error) {
	prefix, actor := cmp.Or(options.Prefix, t.name), strings.TrimSpace(options.Actor)
	if strings.HasPrefix(strings.ToLower(t.name), "waybill_") {
		return tracking{}, invalid("%s is one of Waybill's own tables", t.name)
	}
	if t.engine != "" && t.engine != "InnoDB" {
		return tracking{}, fmt.Errorf("inspect the table %q: its engine is %s, "+
			"whose changes are not in one transaction with their events", t.name, t.engine)
	}
	if err := check.Text("prefix", prefix, check.MaxLabel-len(".created")); err != nil {
		return tracking{}, err
	}
	if strings.HasPrefix(prefix+".", "waybill.") || strings.HasSuffix(prefix, ".") || strings.Contains(prefix, "*") {
		return tracking{}, invalid(
			"the prefix %q must not be waybill, end in a dot or contain *; choose another", prefix)
	}
	for _, name := range options.Exclude {
		if t.columns.named(name) == nil {
			return tracking{}, t.noSuchColumn(name)
		}
	}
	tracked := slicex.Filter(t.columns, func(c column) bool { return !slices.Contains(options.Exclude, c.Name) })
	if len(tracked) == 0 {
		return tracking{}, invalid("every column is left out")
	}
	tr := tracking{table: t, tracked: tracked, prefix: prefix, actor: cmp.Or(actor, "NULL")}
	if options.TenantColumn != "" {
		if tr.tenant = t.columns.named(options.TenantColumn); tr.tenant == nil {
			return tracking{}, t.noSuchColumn(options.TenantColumn)
		}
	}
	r := record{
		Version: triggersVersion, Table: t.name, FullName: t.fullName, Columns: t.columns,
		Prefix: options.Prefix, Tenant: options.TenantColumn, Actor: actor, Exclude: options.Exclude,
	}
	tr.record, tr.used = r.String(), slicex.Filter(t.columns, r.uses)
	return tr, nil
}

func invalid(format string, args ...any) error {
	return check.Errorf(check.ErrInvalid, format, args...)
}

func remedyFor(err error) string {
	switch database.Classify(err) {
	case database.LockTimeout, database.Contended:
		return "; an open transaction holds the table, so run this again; " +
			"whatever tracking there was goes on until then, and on MySQL a write may emit twice"
	case database.Denied:
		return "; on PostgreSQL the role must own the table and be able to create in Waybill's schema; " +
			"on MySQL it needs SELECT and TRIGGER, INSERT and UPDATE on waybill_tracked " +
			"and, with the binary log on, SUPER or log_bin_trust_function_creators"
	}
	return ""
}

// Action is what the audit log calls the change.
func (o Options) Action() string {
	if o.Remove {
		return "table.untrack"
	}
	return "table.track"
}
