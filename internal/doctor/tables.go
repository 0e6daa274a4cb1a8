package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/partition"
)

// tableFlaw is something about Waybill's tables that a comparison of their columns and indexes does not show.
type tableFlaw struct {
	level Level

	// problem is followed by the objects, and advice by their statements.
	problem, advice string

	// query gives each object that has the flaw, and a statement that removes it, which may be empty. It finds the
	// tables in own, which ownTablesQuery defines.
	query string
}

type flawedObject struct {
	name, statement string
}

var (
	tableFlaws = map[database.Dialect][]tableFlaw{
		database.MySQL: mysqlFlaws, database.Postgres: postgresFlaws, database.SQLite: sqliteFlaws,
	}

	ownTablesQuery = map[database.Dialect]string{
		database.MySQL: `SELECT table_name AS name, engine FROM information_schema.tables
			WHERE table_schema = DATABASE() AND table_type = 'BASE TABLE' AND FIND_IN_SET(table_name, ?)`,
		database.Postgres: `SELECT c.*, format('%I.%I', n.nspname, c.relname) AS qualified
			FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
			WHERE c.relkind IN ('r', 'p') AND c.relname = ANY (string_to_array($1, ',')) AND n.nspname = $2`,
		database.SQLite: `SELECT name, sql FROM sqlite_schema
			WHERE type = 'table' AND instr(',' || ? || ',', ',' || name || ',')`,
	}
)

const (
	foreignTrigger    = "a trigger that is not Waybill's can fail, change or drop its writes"
	foreignConstraint = "a constraint that is not Waybill's can refuse an event, or keep one from being removed"
	ifUnneeded        = "make sure that each does no harm, or "
)

// withoutTransactions also keeps checkWrites from running, since its rollback would undo nothing.
var withoutTransactions = tableFlaw{
	Failure, "only InnoDB has the transactions and row locks that keep an event from being lost or held twice",
	"to copy each table, ",
	`SELECT CONCAT(name, ' is ', engine), CONCAT('ALTER TABLE ', name, ' ENGINE = InnoDB') FROM own WHERE engine <> 'InnoDB'`,
}

// A role sees MySQL's triggers only if it has the right TRIGGER.
var mysqlFlaws = []tableFlaw{
	withoutTransactions,
	{
		Failure, "a character set other than utf8mb4 refuses or changes some of an emitted event's text", "to copy each table, ",
		`SELECT CONCAT(name, '.', column_name, ' is ', character_set_name),
			CONCAT('ALTER TABLE ', name, ' MODIFY ', column_name, ' ', column_type, ' COLLATE utf8mb4_bin',
				IF(is_nullable = 'NO', ' NOT NULL', ''))
		FROM own JOIN information_schema.columns ON table_schema = DATABASE() AND table_name = name
		WHERE name IN ('waybill_outbox', 'waybill_rejected', '` + partition.Outbox + `') AND character_set_name <> 'utf8mb4'`,
	},
	{
		Warning, foreignTrigger, ifUnneeded,
		`SELECT CONCAT(trigger_name, ' on ', name), CONCAT('DROP TRIGGER ', ` + quotedInMySQL("trigger_name") + `)
		FROM own JOIN information_schema.triggers ON trigger_schema = DATABASE() AND event_object_table = name`,
	},
	{
		Warning, foreignConstraint, ifUnneeded,
		`SELECT CONCAT(constraint_name, ' on ', table_name), CONCAT('ALTER TABLE ', ` + quotedInMySQL("table_name") + `,
			' DROP ', constraint_type, ' ', ` + quotedInMySQL("constraint_name") + `)
		FROM information_schema.table_constraints c
		WHERE table_schema = DATABASE() AND constraint_type IN ('CHECK', 'FOREIGN KEY')
			AND (table_name IN (SELECT name FROM own) OR constraint_name IN (
				SELECT r.constraint_name FROM own JOIN information_schema.referential_constraints r
					ON r.constraint_schema = DATABASE() AND r.referenced_table_name = name))`,
	},
}

// quotedInMySQL returns SQL that quotes the name in a column.
func quotedInMySQL(column string) string {
	return "CONCAT('`', REPLACE(" + column + ", '`', '``'), '`')"
}

var postgresFlaws = []tableFlaw{
	{
		Failure, "an unlogged table is emptied by a crash, and never reaches a standby", "to rewrite each table, ",
		`SELECT relname, format('ALTER TABLE %s SET LOGGED', qualified) FROM own WHERE relpersistence = 'u'`,
	},
	{
		// A policy that admits every row is as good as none. The role 0 is PUBLIC.
		Failure, "row-level security hides rows from this role, or refuses them", "give the role BYPASSRLS, or ",
		`, policies AS (SELECT *, coalesce(pg_get_expr(polqual, polrelid), 'true') = 'true'
				AND coalesce(pg_get_expr(polwithcheck, polrelid), 'true') = 'true'
				AND (polqual IS NOT NULL OR polcmd = 'a') AS admits_all
			FROM pg_policy WHERE EXISTS (SELECT FROM unnest(polroles) r WHERE r = 0 OR pg_has_role(r, 'USAGE')))
		SELECT relname, format('ALTER TABLE %s DISABLE ROW LEVEL SECURITY', qualified) FROM own
		WHERE row_security_active(oid) AND (
			EXISTS (SELECT FROM policies WHERE polrelid = own.oid AND NOT polpermissive AND NOT admits_all)
			OR EXISTS (SELECT FROM unnest('{r,a,w,d}'::"char"[]) command WHERE NOT EXISTS (
				SELECT FROM policies WHERE polrelid = own.oid AND polpermissive AND admits_all AND polcmd IN ('*', command))))`,
	},
	{
		Failure, "a published table with no replica identity refuses every update and delete", "",
		`SELECT relname, format('ALTER TABLE %s REPLICA IDENTITY DEFAULT', qualified) FROM own
		WHERE relreplident IN ('n', 'i') AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = own.oid AND indisreplident)
			AND EXISTS (SELECT FROM pg_publication_tables t JOIN pg_publication p USING (pubname)
				WHERE format('%I.%I', t.schemaname, t.tablename) = qualified AND (p.pubupdate OR p.pubdelete))`,
	},
	{
		Failure, "a nondeterministic collation takes different names, tenants or keys for the same", "",
		`SELECT relname || '.' || attname, format('ALTER TABLE %s ALTER COLUMN %I TYPE text COLLATE "C"', qualified, attname)
		FROM own JOIN pg_attribute ON attrelid = own.oid AND NOT attisdropped JOIN pg_collation c ON c.oid = attcollation
		WHERE NOT c.collisdeterministic`,
	},
	{
		Warning, "logical replication writes to these tables, so its rows and Waybill's can take the same ids",
		"start Waybill here only after the subscription has been dropped, and then run this again",
		`SELECT DISTINCT relname, '' FROM own JOIN pg_subscription_rel ON srrelid = own.oid`,
	},
	{
		Warning, foreignTrigger, ifUnneeded,
		`SELECT tgname || ' on ' || relname, format('DROP TRIGGER %I ON %s', tgname, qualified)
		FROM own JOIN pg_trigger ON tgrelid = own.oid WHERE NOT tgisinternal AND tgenabled <> 'D'
		UNION ALL SELECT 'the rule ' || rulename || ' on ' || relname, format('DROP RULE %I ON %s', rulename, qualified)
		FROM own JOIN pg_rewrite ON ev_class = own.oid WHERE ev_enabled <> 'D'`,
	},
	{
		Warning, foreignConstraint, ifUnneeded,
		`SELECT conname || ' on ' || conrelid::regclass, format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname)
		FROM pg_constraint WHERE contype IN ('c', 'f', 'x') AND EXISTS (SELECT FROM own WHERE own.oid IN (conrelid, confrelid))`,
	},
}

const copyIntoNewTable = "copy each into a new table, as waybill schema print defines it"

// SQLite's catalog has collations and checks only in the text of a table's definition.
var sqliteFlaws = []tableFlaw{
	{
		Failure, "a collation takes different names, tenants or keys for the same", copyIntoNewTable,
		`SELECT name, '' FROM own WHERE sql LIKE '%COLLATE%NOCASE%' OR sql LIKE '%COLLATE%RTRIM%'`,
	},
	{
		Warning, foreignTrigger, ifUnneeded,
		`SELECT s.name || ' on ' || own.name, printf('DROP TRIGGER "%w"', s.name)
		FROM own JOIN sqlite_schema s ON s.type = 'trigger' AND lower(s.tbl_name) = own.name`,
	},
	{
		Warning, foreignConstraint, copyIntoNewTable,
		`SELECT name, '' FROM own WHERE sql LIKE '%CHECK(%' OR sql LIKE '%CHECK (%'`,
	},
}

func (e *examination) checkTables(ctx context.Context) (findings []Finding, _ error) {
	if e.db.Vitess && e.db.Partition == nil { // A vtgate plans a query itself, unless the session is aimed.
		return []Finding{skipped("a vtgate cannot run this check's queries", "run this once on the tablet's MySQL itself")}, nil
	}
	for _, flaw := range tableFlaws[e.db.Dialect] {
		objects, err := e.findFlaw(ctx, flaw)
		if err != nil {
			return findings, err
		}
		if len(objects) > 0 {
			findings = append(findings, flaw.finding(e, objects))
		}
	}
	if e.server == nil {
		findings = append(findings, e.checkPages(ctx)...)
	}
	return orOK(findings, "nothing that this role can see changes how Waybill's tables behave"), ctx.Err()
}

func (e *examination) findFlaw(ctx context.Context, flaw tableFlaw) ([]flawedObject, error) {
	return queryOwnTables(ctx, e, func(o *flawedObject) []any { return []any{&o.name, &o.statement} }, flaw.query)
}

// queryOwnTables runs a query on the catalog, which finds this binary's tables in own, and sorts by its first column.
func queryOwnTables[T any](ctx context.Context, e *examination, fields func(*T) []any, query string) ([]T, error) {
	tables, err := ownTables(e.db.Dialect)
	if err != nil {
		return nil, err
	}
	if e.db.Partition != nil {
		tables = e.keyspace.tables[e.db.Partition.Number]
	}
	args := []any{strings.Join(tables, ",")}
	if e.db.Dialect == database.Postgres {
		namespace, err := e.namespace(ctx)
		if err != nil {
			return nil, err
		}
		args = append(args, string(namespace))
	}
	query = "WITH own AS (" + ownTablesQuery[e.db.Dialect] + ") " + e.rename(query) + " ORDER BY 1"
	return database.QueryAll(ctx, e.db.SQL, fields, query, args...)
}

func (f tableFlaw) finding(e *examination, objects []flawedObject) Finding {
	names := slicex.Map(objects, func(o flawedObject) string { return o.name })
	statements := slicex.Map(objects, func(o flawedObject) string { return o.statement })
	found := Finding{Level: f.level, Detail: f.problem + ": " + firstFew(names), Remedy: f.advice}
	if !slices.Contains(statements, "") {
		found.Remedy += e.asAdministrator(statements...)
	}
	return found
}

// checkPages finds the damage that a plain copy of a SQLite file in use can have. It reads every page of the tables.
func (e *examination) checkPages(ctx context.Context) []Finding {
	if info, err := os.Stat(e.path); err == nil && units.Size(info.Size()) > e.limits.fileToRead {
		detail := fmt.Sprintf("the file is over %s, so it was not searched for damage", e.limits.fileToRead)
		return []Finding{skipped(detail, "if it is a copy, or its machine has crashed, run `PRAGMA integrity_check`")}
	}
	damage, err := e.findFlaw(ctx, tableFlaw{
		query: `SELECT DISTINCT name, '' FROM own, pragma_integrity_check(own.name) WHERE integrity_check <> 'ok'`,
	})
	const remedy = "restore a backup that was made with VACUUM INTO, or save what is left with sqlite3's .recover"
	switch {
	case ctx.Err() != nil:
	case err != nil:
		return []Finding{failure("the file cannot be read through: "+err.Error(), remedy)}
	case len(damage) > 0:
		return []Finding{tableFlaw{level: Failure, problem: "the file is damaged", advice: remedy}.finding(e, damage)}
	}
	return nil
}
