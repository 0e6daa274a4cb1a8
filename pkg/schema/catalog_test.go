package schema

import (
	"database/sql"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
)

// This file is the judge of the tests of an application's tables. It asks the server, and uses nothing of the package's.

var catalogQueries = map[database.Dialect][]string{
	database.MySQL: {
		`SELECT CONCAT_WS(' ', 'table', table_name, table_type, engine, table_collation, table_comment)
		 FROM information_schema.tables WHERE table_schema = DATABASE()`,
		`SELECT CONCAT_WS(' ', 'column', table_name, ordinal_position, column_name, column_type, is_nullable, collation_name,
			column_default, extra, generation_expression, column_comment)
		 FROM information_schema.columns WHERE table_schema = DATABASE()
			AND table_name NOT IN (SELECT table_name FROM information_schema.views WHERE table_schema = DATABASE())`,
		`SELECT CONCAT_WS(' ', 'view', table_name, REPLACE(view_definition, DATABASE(), ''))
		 FROM information_schema.views WHERE table_schema = DATABASE()`,
		`SELECT CONCAT_WS(' ', 'index', table_name, CONCAT('<', index_name, '>'), non_unique, index_type, is_visible,
			GROUP_CONCAT(CONCAT_WS(' ', column_name, expression, sub_part, collation) ORDER BY seq_in_index))
		 FROM information_schema.statistics WHERE table_schema = DATABASE()
		 GROUP BY table_name, index_name, non_unique, index_type, is_visible`,
		`SELECT CONCAT_WS(' ', 'foreign key', r.table_name, CONCAT('<', r.constraint_name, '>'), column_name, ordinal_position,
			r.referenced_table_name, referenced_column_name,
			REPLACE(update_rule, 'RESTRICT', 'NO ACTION'), REPLACE(delete_rule, 'RESTRICT', 'NO ACTION'))
		 FROM information_schema.referential_constraints r
		 JOIN information_schema.key_column_usage k ON k.table_schema = DATABASE() AND k.table_name = r.table_name
			AND k.constraint_name = r.constraint_name AND k.referenced_table_name IS NOT NULL
		 WHERE r.constraint_schema = DATABASE()`,
		`SELECT CONCAT_WS(' ', 'check', CONCAT('<', constraint_name, '>'), check_clause)
		 FROM information_schema.check_constraints WHERE constraint_schema = DATABASE()`,
		`SELECT CONCAT_WS(' ', 'trigger', trigger_name, event_object_table, action_timing, event_manipulation)
		 FROM information_schema.triggers WHERE trigger_schema = DATABASE()`,
		`SELECT CONCAT_WS(' ', routine_type, routine_name) FROM information_schema.routines WHERE routine_schema = DATABASE()`,
	},
	database.Postgres: {
		`SELECT concat_ws(' ', 'relation', oid::regclass, relkind, relpersistence, reloptions, relrowsecurity,
			pg_get_expr(relpartbound, oid), obj_description(oid, 'pg_class'), pg_get_viewdef(oid))
		 FROM pg_class WHERE oid > 16383 AND relkind NOT IN ('i', 'I', 't')`,
		`SELECT concat_ws(' ', 'column', t.oid::regclass, attname, format_type(atttypid, atttypmod), attnotnull, attidentity,
			attgenerated, attcollation::regcollation, pg_get_expr(adbin, adrelid), col_description(t.oid, attnum),
			pg_get_serial_sequence(t.oid::regclass::text, attname))
		 FROM pg_class t JOIN pg_attribute ON attrelid = t.oid LEFT JOIN pg_attrdef ON adrelid = t.oid AND adnum = attnum
		 WHERE t.oid > 16383 AND relkind IN ('r', 'p') AND attnum > 0 AND NOT attisdropped`,
		`SELECT concat_ws(' ', regexp_replace(pg_get_indexdef(indexrelid), 'INDEX (.*?) ON', 'INDEX <\1> ON'), indisvalid)
		 FROM pg_index JOIN pg_class t ON t.oid = indrelid WHERE t.oid > 16383 AND relkind <> 't'`,
		`SELECT concat_ws(' ', 'constraint', conrelid::regclass, '<' || conname || '>', pg_get_constraintdef(oid))
		 FROM pg_constraint WHERE oid > 16383 AND contype <> 'n'`,
		`SELECT concat_ws(' ', 'enum', enumtypid::regtype, array_agg(enumlabel ORDER BY enumsortorder)) FROM pg_enum GROUP BY enumtypid`,
		`SELECT concat_ws(' ', 'function', oid::regprocedure, md5(prosrc)) FROM pg_proc WHERE oid > 16383`,
		`SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal`,
		`SELECT concat_ws(' ', 'policy', polname, polrelid::regclass) FROM pg_policy`,
	},
	database.SQLite: {
		`SELECT concat_ws(' ', type, name, 'checks:', (length(sql) - length(replace(upper(sql), 'CHECK', ''))) / 5)
		 FROM sqlite_schema WHERE type <> 'index' AND name NOT LIKE 'sqlite%'`,
		`SELECT concat_ws(' ', 'column', t.name, c.name, replace(replace(lower(c.type), ' ', ''), char(10), ''), c."notnull", c.dflt_value, c.pk, c.hidden)
		 FROM sqlite_schema t, pragma_table_xinfo(t.name) c WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%'`,
		`SELECT concat_ws(' ', 'index', t.name, '<' || i.name || '>', i."unique", i.partial,
			(SELECT group_concat(concat_ws(' ', name, "desc", lower(coll))) FROM pragma_index_xinfo(i.name) WHERE key))
		 FROM sqlite_schema t, pragma_index_list(t.name) i WHERE t.type = 'table'`,
		`SELECT concat_ws(' ', 'foreign key', t.name, k.seq, k."table", k."from", k."to", k.on_update, k.on_delete)
		 FROM sqlite_schema t, pragma_foreign_key_list(t.name) k WHERE t.type = 'table'`,
	},
}

// withoutCharsets hides that MySQL labels the strings of an expression anew each time that their table is altered.
var withoutCharsets = strings.NewReplacer(`_utf8mb4\'`, `\'`, `_utf8mb3\'`, `\'`, `_latin1\'`, `\'`, "Ã©", "é")

// catalog describes everything in a database. The name of an index or a constraint is in angle brackets.
func catalog(t *testing.T, db *dbtest.DB) (lines []string) {
	t.Helper()
	for _, query := range catalogQueries[db.Dialect] {
		found, err := database.QueryAll(t.Context(), db.SQL, func(s *string) []any { return []any{s} }, query)
		require.NoError(t, err)
		lines = append(lines, slicex.Map(found, withoutCharsets.Replace)...)
	}
	slices.Sort(lines)
	return lines
}

// chosenName matches the names that these tests have not given, which begin with n_. A server numbers its own in the
// order of their creation.
var chosenName = regexp.MustCompile(`<"?(?:[^n\s<>=]|n[^_\s])[^<>()]*>`)

func withoutChosenNames(lines []string) []string {
	lines = slices.Clone(lines)
	for n, line := range lines {
		lines[n] = chosenName.ReplaceAllString(line, "<>")
	}
	slices.Sort(lines)
	return lines
}

// runDirectly has the server run some SQL on one connection, as its own client would.
func runDirectly(t *testing.T, db *dbtest.DB, script string) {
	t.Helper()
	dsn := db.DSN
	if db.Dialect == database.MySQL {
		config, err := mysql.ParseDSN(dsn)
		require.NoError(t, err)
		config.MultiStatements = true
		dsn, script = config.FormatDSN(), delimiters.ReplaceAllString(script, "$1")
	}
	pool, err := sql.Open(db.Driver, dsn)
	require.NoError(t, err)
	defer pool.Close()
	conn, err := pool.Conn(t.Context())
	require.NoError(t, err)
	defer conn.Close()
	for part := range strings.SplitSeq(concurrently.ReplaceAllString(script, "\x00$0\x00"), "\x00") {
		if strings.TrimSpace(part) != "" {
			_, err = conn.ExecContext(t.Context(), part)
			require.NoError(t, err, "%.300s", part)
		}
	}
}

var (
	delimiters = regexp.MustCompile(`(?m)^DELIMITER ;+\n|(;);$`)

	// concurrently matches a statement that cannot be sent with others.
	concurrently = regexp.MustCompile(`(?m)^(CREATE (UNIQUE )?|DROP )INDEX CONCURRENTLY [^;]*;|^COMMIT;`)
)

// folder is an application's tables in one file.
func folder(dialect database.Dialect, sql string) fstest.MapFS {
	return fstest.MapFS{string(dialect) + "/schema.sql": {Data: []byte(sql)}}
}

func own(db *dbtest.DB, sql string) Options {
	return Options{Tables: folder(db.Dialect, sql), Logger: new(dbtest.Log).Logger()}
}

func scriptOf(t *testing.T, report Report) string {
	t.Helper()
	var text strings.Builder
	require.NoError(t, report.WriteSQL(&text))
	return text.String()
}

func mustApply(t *testing.T, db *dbtest.DB, options Options) {
	t.Helper()
	report, err := Apply(t.Context(), db.SQL, ApplyOptions{Options: options})
	require.NoError(t, err)
	require.True(t, report.Current(), scriptOf(t, report))
}

// requireExact requires a plan with nothing to do and nothing extra.
func requireExact(t *testing.T, db *dbtest.DB, options Options) {
	t.Helper()
	report := mustPlan(t, db, options)
	require.True(t, report.Current() && len(report.Extras) == 0, scriptOf(t, report))
}

// requireSame shows only the lines that differ.
func requireSame(t *testing.T, want, got []string) {
	t.Helper()
	only := func(a, b []string) []string {
		return slicex.Filter(a, func(line string) bool { return !slices.Contains(b, line) })
	}
	require.Equal(t, only(want, got), only(got, want))
	require.Equal(t, want, got)
}
