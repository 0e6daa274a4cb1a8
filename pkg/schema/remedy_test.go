package schema

import (
	"database/sql"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
)

// An edit is files in which each «old|new» changes, once the old ones have been applied and given some rows.
type edit struct {
	name, files, rows string
	says              string // A part of the plan.
	holds             string // A table and a condition, which one row meets in the end.
}

var editMark = regexp.MustCompile(`«([^|]*)\|([^»]*)»`)

func (e edit) begin(t *testing.T, db *dbtest.DB) (after Options) {
	t.Helper()
	before := own(db, editMark.ReplaceAllString(e.files, "$1"))
	mustApply(t, db, before)
	runDirectly(t, db, e.rows)
	return own(db, editMark.ReplaceAllString(e.files, "$2"))
}

func eachEdit(t *testing.T, edits map[database.Dialect][]edit, test func(*testing.T, *dbtest.DB, edit)) {
	t.Helper()
	t.Parallel()
	for dialect, some := range edits {
		for _, e := range some {
			t.Run(e.name, func(t *testing.T) {
				dbtest.On(t, []database.Dialect{dialect}, func(t *testing.T, db *dbtest.DB) { test(t, db, e) })
			})
		}
	}
}

const (
	oneTable  = "create table t (a int, b int);"
	pgTrigger = oneTable + "create function f() returns trigger language plpgsql as $$\nbegin\n  return «new|%s»;\nend $$;" +
		"create trigger g before insert on t for each row execute function f();"
	pgDefault = "create table p (a int) partition by list (a); create table d partition of p default;"
)

var remedied = map[database.Dialect][]edit{
	database.MySQL: {
		{
			name:  "filling a column keeps timestamps",
			files: "create table t (at timestamp null on update current_timestamp«|, u char(36) not null default (uuid())»)",
			rows:  "insert into t values ('2001-01-01')", holds: "t WHERE at = '2001-01-01' AND u <> ''",
		},
		{
			name:  "compound trigger",
			files: oneTable + "create trigger g before insert on t for each row begin set new.a = 1; set new.b = «1|2»; end",
			says:  "\nDELIMITER ;;\ncreate trigger",
		},
		{name: "trigger's event", files: oneTable + "create trigger g before «insert|update» on t for each row set new.a = 1"},
		{name: "parameters", files: "create function f(«a int|a text, b bool») returns blob deterministic return 1"},
		{name: "parameter's mode", files: "create procedure p(«in|out» a numeric, b varbinary(3)) select 1"},
		{name: "view's security", files: oneTable + "create «|sql security invoker» view v as select a from t"},
		{name: "view's columns", files: oneTable + "create view v («x|y») as select a from t with check option"},
		{name: "generated", files: "create table t (a int, b int« | as (a) stored»)", says: "values, which this discards"},
		{name: "narrower", files: "create table t (a numeric(10,«4|2»))", says: "may round"},
		{name: "srid", files: "create table t (p point «|srid 4326»)"},
		{name: "default collation", files: "create table t (a text) «collate utf8mb4_bin|charset utf8mb4»"},
		{
			name:  "charset",
			files: "create table t (a char(9), g char(9) as (a)«|, n varchar(9)») charset «latin1|utf8mb4»",
		},
		{
			name: "both ends of a foreign key",
			files: "create table p (id «int|bigint» primary key);" +
				"create table c (p «int|bigint», q «int|bigint», foreign key (p) references p (id), " +
				"foreign key (q) references p (id))",
			rows: "insert into p values (1); insert into c values (1, 1)", holds: "c",
		},
		{name: "visibility", files: "create table t (a int, key k (a) «invisible|»)", says: "ALTER INDEX"},
	},
	database.Postgres: {
		{
			name:  "generated",
			files: "create table t (a int, b int «|generated always as (a) stored»)",
			says:  "which this discards",
		},
		{name: "narrower", files: "create table t (a numeric(10,«4|2»))", says: "may round"},
		{name: "signature", files: "create function f(a «int|bigint») returns «int|bigint» language sql as 'select a'"},
		{name: "result", files: "create function f(a int4[], b varchar(9) = '') returns «int|bigint» language sql as 'select 1'"},
		{name: "function's options", files: "create function f(out a int) language sql «|stable security definer» as 'select 1'"},
		{name: "body of several lines", files: fmt.Sprintf(pgTrigger, "null"), says: "\nbegin\n  return null;\nend $$;\n*/"},
		{name: "disabled trigger", files: fmt.Sprintf(pgTrigger, "new") + "«alter table t disable trigger g|»"},
		{name: "view's columns", files: oneTable + "create view v as select a as «x|y» from t"},
		{name: "view's options", files: oneTable + "create view v «|with (security_invoker)» as select a from t"},
		{name: "altered view", files: oneTable + "create view v as select a from t; «|alter view v set (security_barrier = on)»"},
		{
			name:  "partition",
			files: "create table p (a int) partition by list (a); create table d «(a int)|partition of p default»",
		},
		{
			name:  "type with a default",
			files: "create type e as enum ('1'); create table t (x «text|e» default '1', y «text default 'a'|int default 2»)",
			rows:  "insert into t values ('1', '1')", holds: "t WHERE y = 1",
		},
	},
	database.SQLite: {
		{
			name:  "copy keeps the counter",
			files: "create table t (id integer primary key autoincrement, a int «|not null», p int references t)",
			rows:  "insert into t (id, a) values (1, 1), (9, 1); delete from t where id = 9",
			holds: "sqlite_sequence WHERE name = 't' AND seq = 9",
		},
		{name: "generated", files: "create table t (a int, b int «|as (a)»)", says: "discards the values of the columns (b)"},
	},
}

func TestEditIsReportedAndItsRemedyWorks(t *testing.T) {
	eachEdit(t, remedied, func(t *testing.T, db *dbtest.DB, e edit) {
		after := e.begin(t, db)
		report, err := Apply(t.Context(), db.SQL, ApplyOptions{Options: after})
		require.NoError(t, err)
		require.NotEmpty(t, report.Drifts, scriptOf(t, report))
		require.Contains(t, scriptOf(t, report), e.says)
		runDirectly(t, db, scriptOf(t, report))
		require.Len(t, mustPlan(t, db, after).Drifts, len(report.Drifts), "the plan itself runs no remedy")

		for _, d := range report.Drifts {
			_, statements, _ := strings.Cut(d.Remedy, ": ")
			runDirectly(t, db, strings.TrimSuffix(statements, ";")+";\n")
		}
		requireExact(t, db, after)
		require.Empty(t, mustPlan(t, db, after).Skipped)
		if e.holds != "" {
			require.Equal(t, 1, db.Count(t, e.holds))
		}
	})
}

var leftAlone = map[database.Dialect][]edit{
	database.MySQL: {
		{name: "event", files: oneTable + "«|create event e on schedule every 1 second do delete from t»", says: "an event runs"},
		{name: "query", files: oneTable + "«|create table c as select a from t»", says: "can change rows"},
		{name: "emoji", files: "create table t (a enum('«😀|👍»', 'x')) charset utf8mb4", says: "cannot show an emoji"},
		{
			name:  "partition key",
			files: "create table t (a int, b int) partition by hash («a|b») partitions 2",
			says:  "partition key",
		},
	},
	database.Postgres: {
		{
			name: "query that deletes",
			files: oneTable + "«|create table c as with d as (delete from t returning *) select * from d;" +
				"create index i on c (a)»",
			rows: "insert into t values (1)", holds: "t", says: "can change rows",
		},
		{
			name: "view that deletes",
			files: oneTable + "create function f() returns int language sql as 'delete from t returning a';" +
				"create view v as select f(); «|create materialized view m as select * from v»",
			rows: "insert into t values (1)", holds: "t", says: "can change rows",
		},
		{
			name:  "partition key",
			files: "create table p (a int, b int) partition by «range (a)|list (b)»",
			says:  "is by range (a) and should be by list (b)",
		},
		{name: "bounds", files: pgDefault + "create table q partition of p for values in («1|2»)", says: "or bounds"},
		{
			name: "large default partition", files: pgDefault + "«|create table q partition of p for values in (9)»",
			rows: "insert into p values (1), (2)", says: "table q is missing, and adding it would block a large table",
		},
	},
}

func TestWhatIsUnsafeOrCannotBeComparedIsReportedAndLeftAlone(t *testing.T) {
	eachEdit(t, leftAlone, func(t *testing.T, db *dbtest.DB, e edit) {
		after := e.begin(t, db)
		after.LargeTable = 1
		report := mustPlan(t, db, after)
		require.Empty(t, report.Changes)
		require.Contains(t, scriptOf(t, report), e.says)
		_, err := EnsureSchema(t.Context(), db.SQL, after)
		require.NoError(t, err)
		if e.holds != "" {
			require.Equal(t, 1, db.Count(t, e.holds))
		}
	})
}

func TestPlanReadsNoLargeTableForANewColumn(t *testing.T) {
	const rows = "insert into t values (1), (2)"
	eachEdit(t, map[database.Dialect][]edit{
		database.SQLite: {{name: "check", files: "create table t (a int«|, b int check (b > 0)»)", rows: rows, says: "CHECK"}},
		database.Postgres: {
			{
				name: "volatile function", rows: rows, says: "ADD COLUMN",
				files: "create table t (a int«|, b int default f()»); " +
					"«|create function f() returns int language sql as 'select 1'»",
			},
			{
				name: "constrained domain", rows: rows, says: "ADD COLUMN",
				files: "create table t (a int«|, b e»); «|create domain e d; create domain d int check (value > 0)»",
			},
		},
	}, func(t *testing.T, db *dbtest.DB, e edit) {
		after := e.begin(t, db)
		after.LargeTable = 1
		report := mustPlan(t, db, after)
		require.Len(t, report.Drifts, 1)
		require.NotContains(t, strings.ToUpper(fmt.Sprint(report.Changes)), e.says)
	})
}

func TestFilesMatchWhatTheServerMakesOfThem(t *testing.T) {
	const rowFunction = "create table a (n int); create function %sh(x a) returns int immutable language sql as 'select x.n';"
	eachEdit(t, map[database.Dialect][]edit{
		database.MySQL: {{
			name:  "short years",
			files: "create table t (a year default 20, b year default '0', c year default 0, d date default '99-1-2')",
		}},
		database.Postgres: {
			{name: "CRLF", files: "create table t (\r\na text default 'x\r\ny' check (a <> '\r\n'))"},
			{name: "function of a row", files: fmt.Sprintf(rowFunction, "") + "create index on a (h(a))"},
			{
				name:  "dumped function of a row",
				files: fmt.Sprintf(rowFunction, "public.") + "create unique index i on a (public.h(a.*))",
			},
			{name: "indexes", files: `create table t (a text, "B" int, c int);
				create unique index on t (a collate "C" text_pattern_ops desc nulls last, c nulls first)
					include ("B") where "B" is null;
				create index on t using hash (c) where a is not null`},
		},
	}, func(t *testing.T, db *dbtest.DB, e edit) {
		runDirectly(t, db, e.files)
		requireExact(t, db, own(db, e.files))
		mustApply(t, dbtest.New(t, db.Dialect), own(db, e.files))
		pasted := dbtest.New(t, db.Dialect)
		runDirectly(t, pasted, scriptOf(t, mustPlan(t, pasted, own(db, e.files))))
		requireExact(t, pasted, own(db, e.files))
	})
}

func TestSQLiteCopyAddsNoForeignKeyOverOrphans(t *testing.T) {
	dbtest.On(t, []database.Dialect{database.SQLite}, func(t *testing.T, db *dbtest.DB) {
		e := edit{files: parents + "create table t (p int «|references parents»)", rows: "insert into t values (7)"}
		after := e.begin(t, db)
		_, statements, _ := strings.Cut(mustPlan(t, db, after).Drifts[0].Remedy, ": ")
		_, err := db.SQL.ExecContext(t.Context(), statements)
		require.ErrorContains(t, err, "every_row_has_its_parent")
		require.Len(t, mustPlan(t, db, after).Drifts, 1)
		require.Equal(t, 1, db.Count(t, "t"))
	})
}

func TestCurrentStartDoesNotWaitForLockedTables(t *testing.T) {
	dbtest.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		options := own(db, parents+`create table t (a bigint default 1 unique, b int, foreign key (a) references parents (id));
			create index i on t (b desc); create view v as select a from t`)
		mustApply(t, db, options)
		mustEnsure(t, db, Options{})
		release, err := thisRelease(db.Dialect)
		require.NoError(t, err)
		names := []string{"t", "parents"}
		for _, own := range release.Tables {
			if own.Name != metaTable { // A start reads its rows.
				names = append(names, own.Name)
			}
		}
		pool, err := sql.Open(db.Driver, db.DSN)
		require.NoError(t, err)
		defer pool.Close()
		holder, err := pool.Conn(t.Context())
		require.NoError(t, err)
		defer holder.Close()
		require.NoError(t, database.ExecAll(t.Context(), holder, "BEGIN",
			"LOCK TABLE "+strings.Join(names, db.Pick(" WRITE, ", ", ", ""))+db.Pick(" WRITE", "", "")))

		mustEnsure(t, db, Options{})
		report, err := EnsureSchema(t.Context(), db.SQL, options)
		require.NoError(t, err)
		require.True(t, report.Current())
		require.Len(t, report.Skipped, 1, "the view could not be compared")
	})
}
