package schema

import (
	"context"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
)

// dumps are what mysqldump, pg_dump and sqlite3 print.
//
//go:embed testdata/dumps
var dumps embed.FS

// forClient matches what only a server's own client can load, or only its first administrator.
var forClient = regexp.MustCompile(`(?m)^(\\|ALTER .* OWNER TO |SET transaction_timeout|CREATE TABLE ('notes_|sqlite_)).*$`)

func TestWholeDumpMakesTheSameDatabaseAsItsClientWould(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		options := Options{Tables: dumps, Logger: new(dbtest.Log).Logger()}
		text, err := fs.ReadFile(dumps, "testdata/dumps/"+string(db.Dialect)+"/shop.sql")
		require.NoError(t, err)
		direct := dbtest.New(t, db.Dialect)
		runDirectly(t, direct, forClient.ReplaceAllString(string(text), ""))
		requireExact(t, direct, options)

		_, err = EnsureSchema(t.Context(), db.SQL, options)
		require.NoError(t, err)
		requireExact(t, db, options)
		requireSame(t, catalog(t, direct), catalog(t, db))
		require.NotContains(t, strings.Join(catalog(t, db), "\n"), "waybill")

		var printed strings.Builder
		require.NoError(t, PrintTables(&printed, string(db.Dialect), options))
		fromPrint := dbtest.New(t, db.Dialect)
		runDirectly(t, fromPrint, printed.String())
		requireSame(t, catalog(t, direct), catalog(t, fromPrint))
	})
}

func TestReadOnlyRoleCanPlanAndVerifyWhileEveryLockIsHeld(t *testing.T) {
	dbtest.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		options := Options{Tables: dumps, Logger: new(dbtest.Log).Logger(), Timeout: dbtest.Patience}
		mustApply(t, db, options)
		role := db.Role(t)
		db.Exec(t, db.Pick("GRANT SELECT ON "+db.Name+".* TO "+role.Name, "GRANT USAGE ON SCHEMA billing TO "+role.Name, ""))
		r, err := start(t.Context(), db.SQL, options)
		require.NoError(t, err)
		for _, c := range []Change{{}, {Table: "teams", kind: newColumn}} {
			holdLock(t, db, options, r.lockFor(schemaLock, c))
		}
		db.SetReadOnly(t, true)
		defer db.SetReadOnly(t, false)
		reader, err := database.OpenToRead(t.Context(), role.URL)
		require.NoError(t, err)
		defer reader.Close()
		for _, verifies := range []bool{false, true} {
			options.VerifyOnly = verifies
			report, err := EnsureSchema(t.Context(), reader.SQL, options)
			require.NoError(t, err)
			require.True(t, report.Current(), scriptOf(t, report))
		}
	})
}

const (
	parents  = "CREATE TABLE parents (id bigint PRIMARY KEY);\n"
	children = parents + "CREATE TABLE children (\n  id bigint PRIMARY KEY,\n  age int DEFAULT 1,\n  name varchar(20)%s\n);\n"
)

// withChildren creates the tables, with two rows in each.
func withChildren(t *testing.T, db *dbtest.DB, more string) {
	t.Helper()
	mustApply(t, db, own(db, fmt.Sprintf(children, more)))
	db.Exec(t, "INSERT INTO parents (id) VALUES (1), (2)")
	db.Exec(t, "INSERT INTO children (id, age, name) VALUES (1, 1, 'a'), (2, 2, 'b')")
}

func runRemedy(t *testing.T, db *dbtest.DB, d Drift) {
	t.Helper()
	_, sql, _ := strings.Cut(d.Remedy, ": ")
	runDirectly(t, db, strings.ReplaceAll(sql, "; ", ";\n")+";")
}

func TestChangedDefinitionIsReportedWithItsLineAndSQLThatWorks(t *testing.T) {
	const more = ",\n  CHECK (age < 100),\n  CONSTRAINT n_parent FOREIGN KEY (id) REFERENCES parents (id)"
	const index = "CREATE INDEX n_age ON children (age);"
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		text := fmt.Sprintf(children, more) + index
		withChildren(t, db, more)
		mustApply(t, db, own(db, text))
		for _, change := range []struct{ from, to, problem string }{
			{"varchar(20)", "varchar(30)", ":5: column children.name is varchar(20) and should be varchar(30)"},
			{"varchar(30)", "varchar(30) NOT NULL", ":5: column children.name is varchar(30) and should be varchar(30) NOT NULL"},
			{"DEFAULT 1", "DEFAULT 2", ":4: column children.age has DEFAULT 1 and should have DEFAULT 2"},
			{" DEFAULT 2", "", ":4: column children.age has DEFAULT 2 and should have no default"},
			{"< 100", "< 200", ":6: constraint "},
			{"parents (id)\n", "parents (id) ON DELETE CASCADE\n", ":7: constraint n_parent on children is FOREIGN KEY (id)"},
			{"(age);", "(age DESC);", ":9: index n_age on children is (age) and should be (age DESC)"},
			{"CREATE INDEX", "CREATE UNIQUE INDEX", ":9: index n_age on children is (age DESC) and should be UNIQUE"},
		} {
			text = strings.Replace(text, change.from, change.to, 1)
			before := catalog(t, db)
			report, err := EnsureSchema(t.Context(), db.SQL, own(db, text))
			require.NoError(t, err, "it may be a newer release's change, so this one starts")
			require.Equal(t, before, catalog(t, db))
			require.Len(t, report.Drifts, 1, change.to)
			require.Contains(t, report.Drifts[0].Problem, string(db.Dialect)+"/schema.sql"+change.problem)

			runRemedy(t, db, report.Drifts[0])
			requireExact(t, db, own(db, text))
		}
		require.Equal(t, 2, db.Count(t, "children"))
	})
}

func TestNotNullColumnWithoutADefaultIsAddedOnlyToAnEmptyTable(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		withChildren(t, db, "")
		options := own(db, fmt.Sprintf(children, ",\n  town varchar(9) NOT NULL, safe int")+"CREATE INDEX n_town ON children (town)")
		_, err := EnsureSchema(t.Context(), db.SQL, options)
		require.ErrorIs(t, err, ErrIncomplete)
		require.Regexp(t, `schema.sql:6: column children.town is missing, and is NOT NULL.*ADD COLUMN town varchar\(9\)( AFTER|;|$)`, err.Error())
		require.Contains(t, mustPlan(t, db, options).Drifts[1].Problem, "index n_town on children is missing, and waits for column")
		require.Equal(t, 2, db.Count(t, "children WHERE safe IS NULL"), "what is safe has been done")

		db.Exec(t, "DELETE FROM children")
		options = own(db, fmt.Sprintf(children, ", town varchar(9) NOT NULL, safe int, born date NOT NULL"))
		runDirectly(t, db, scriptOf(t, mustPlan(t, db, options)))
		requireExact(t, db, options)
	})
}

func TestWhatWouldBlockALargeTableIsLeftToAPerson(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		withChildren(t, db, "")
		var more []string
		for _, addition := range []string{
			"twice bigint GENERATED ALWAYS AS (age * 2) STORED",
			db.Pick("luck char(36) DEFAULT (uuid())", "luck float DEFAULT random()", "made text DEFAULT CURRENT_TIMESTAMP"),
			"CHECK (age > 0)", "FOREIGN KEY (id) REFERENCES parents (id)",
		} {
			more = append(more, addition)
			options := own(db, fmt.Sprintf(children, ", "+strings.Join(more, ", ")))
			options.LargeTable = 1
			before := catalog(t, db)
			report, err := Apply(t.Context(), db.SQL, ApplyOptions{Options: options})
			require.NoError(t, err)
			require.Equal(t, before, catalog(t, db))
			require.Len(t, report.Drifts, 1, addition)

			runRemedy(t, db, report.Drifts[0])
			requireExact(t, db, options)
		}
	})
}

func TestIndexesOfALargeTableAreBuiltOnline(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		withChildren(t, db, "")
		text := fmt.Sprintf(children, ", UNIQUE (name)") + "CREATE INDEX n_age ON children (age DESC);\n" +
			"CREATE TABLE toys (owner varchar(20), FOREIGN KEY (owner) REFERENCES children (name));"
		options, log := own(db, text), new(dbtest.Log)
		options.LargeTable, options.Logger = 1, log.Logger()
		pasted, applied := dbtest.New(t, db.Dialect), dbtest.New(t, db.Dialect)

		report, err := EnsureSchema(t.Context(), db.SQL, options)
		require.NoError(t, err)
		require.Equal(t, []Index{{Table: "children", Name: "n_age", Columns: []string{"age DESC"}}}, report.MissingIndexes)
		require.Equal(t, LargeIndex, report.Changes[0].Class)
		require.NoError(t, BuildIndexes(t.Context(), db.SQL, options, nil))
		require.Equal(t, 2, strings.Count(log.String(), db.Pick("LOCK=NONE", "INDEX CONCURRENTLY", "INDEX ")))

		withChildren(t, pasted, "")
		runDirectly(t, pasted, scriptOf(t, mustPlan(t, pasted, options)))
		withChildren(t, applied, "")
		mustApply(t, applied, options)
		fresh := dbtest.New(t, db.Dialect)
		runDirectly(t, fresh, text)
		for _, upgraded := range []*dbtest.DB{db, pasted, applied} {
			requireExact(t, upgraded, options)
			requireSame(t, withoutChosenNames(catalog(t, fresh)), withoutChosenNames(catalog(t, upgraded)))
		}
	})
}

func TestFailedBuildOfAnUnnamedIndexLeavesNothingBehindOnceItSucceeds(t *testing.T) {
	dbtest.On(t, postgresOnly, func(t *testing.T, db *dbtest.DB) {
		withChildren(t, db, "")
		options := own(db, fmt.Sprintf(children, "")+"CREATE UNIQUE INDEX ON children ((age / 10))")
		options.LargeTable = 1
		_, err := EnsureSchema(t.Context(), db.SQL, options)
		require.ErrorContains(t, err, "could not create unique index")
		db.Exec(t, "UPDATE children SET age = id * 10")
		mustApply(t, db, options)
		requireExact(t, db, options)
	})
}

func TestToolGetsEveryIndexOfAnApplicationsTable(t *testing.T) {
	dbtest.On(t, []database.Dialect{database.MySQL}, func(t *testing.T, db *dbtest.DB) {
		withChildren(t, db, "")
		options := own(db, fmt.Sprintf(children, ", KEY (name), KEY n_next ((age + 1))"))
		options.LargeTable = 1
		require.Contains(t, mustPlan(t, db, options).Drifts[0].Remedy, "--spirit")
		var got []string
		report, err := Apply(t.Context(), db.SQL, ApplyOptions{Options: options, Tool: func(_ context.Context, statement string) error {
			got = append(got, statement)
			db.Exec(t, statement)
			return nil
		}})
		require.NoError(t, err)
		require.True(t, report.Current())
		require.Equal(t, []string{"ALTER TABLE `children` ADD KEY (name), ADD KEY n_next ((age + 1))"}, got)
	})
}

func TestMySQLTablesOfOtherEnginesAndCharacterSetsAreUpgradedToo(t *testing.T) {
	dbtest.On(t, []database.Dialect{database.MySQL}, func(t *testing.T, db *dbtest.DB) {
		const text = "CREATE TABLE t (id int%s) ENGINE = MyISAM"
		const more = ", a nvarchar(9) UNIQUE, b enum('x') CHARACTER SET ascii UNIQUE, KEY (id)"
		mustApply(t, db, own(db, fmt.Sprintf(text, "")))
		mustApply(t, db, own(db, fmt.Sprintf(text, more)))
		fresh := dbtest.New(t, db.Dialect)
		runDirectly(t, fresh, fmt.Sprintf(text, more))
		requireSame(t, catalog(t, fresh), catalog(t, db))
	})
}

func TestEmojiAreNoDriftAlthoughMySQLsCatalogCannotShowThem(t *testing.T) {
	dbtest.On(t, []database.Dialect{database.MySQL}, func(t *testing.T, db *dbtest.DB) {
		const text = `CREATE TABLE t (a varchar(9) DEFAULT '😀' COMMENT '😀', b enum('😀', '🙁'%s) DEFAULT '🙁',
			c varchar(9) CHECK (c NOT IN ('😀', '男'))) CHARSET utf8mb4 COLLATE utf8mb4_bin`
		for _, more := range []string{"", ", 'x'"} {
			mustApply(t, db, own(db, fmt.Sprintf(text, more)))
			requireExact(t, db, own(db, fmt.Sprintf(text, more)))
		}
	})
}

func TestEnumGainsValuesAndKeepsThemAfterARollback(t *testing.T) {
	dbtest.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		text := db.Pick("CREATE TABLE t (m enum(%s) NOT NULL DEFAULT 'a')",
			`CREATE TYPE "Mood" AS ENUM (%s); CREATE TABLE t (m "Mood" NOT NULL DEFAULT 'a')`, "")
		older := own(db, fmt.Sprintf(text, "'a', 'b'"))
		mustApply(t, db, older)
		mustApply(t, db, own(db, fmt.Sprintf(text, "'a', 'b', 'it''s'")))
		db.Exec(t, "INSERT INTO t VALUES ('it''s')")
		mustApply(t, db, older)
		require.Contains(t, mustPlan(t, db, older).Extras[0].What, "values (it's) of ")
		require.Len(t, mustPlan(t, db, own(db, fmt.Sprintf(text, "'b', 'a', 'it''s'"))).Drifts, 1)
	})
}

func TestStatementThatIsNotManagedIsReportedAndNeverRun(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		db.Exec(t, "CREATE TABLE old (id int)")
		options := own(db, "DROP TABLE IF EXISTS parents;\n"+parents+"INSERT INTO parents\nVALUES (1);\nDROP TABLE old;\nDROP TABLE parents;")
		log := mustEnsure(t, db, options)
		require.Contains(t, log, "at="+string(db.Dialect)+"/schema.sql:3")
		report := mustPlan(t, db, options)
		require.True(t, report.Current())
		require.Empty(t, report.Extras, "another table may be another application's")
		require.Equal(t, []string{"INSERT INTO parents\nVALUES (1)", "DROP TABLE old", "DROP TABLE parents"},
			slicex.Map(report.Skipped, func(s Skipped) string { return s.SQL }))

		runDirectly(t, db, scriptOf(t, report))
		require.Zero(t, db.Count(t, "parents")+db.Count(t, "old"))
	})
}

func TestChangedViewOrTriggerIsReportedAndNeverReplaced(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		text := parents + "create view big as select id from parents where id > 5;\n" + db.Pick(
			"CREATE TRIGGER odd BEFORE INSERT ON parents FOR EACH ROW BEGIN IF NEW.id = 3 THEN SET NEW.id = 7; END IF; END;",
			`CREATE TRIGGER odd BEFORE INSERT ON parents FOR EACH ROW EXECUTE FUNCTION odd();
			 CREATE FUNCTION odd() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.id = 7; RETURN NEW; END';`,
			"CREATE TRIGGER odd AFTER INSERT ON parents BEGIN UPDATE parents SET id = 7; END;")
		mustApply(t, db, own(db, text))
		db.Exec(t, "INSERT INTO parents VALUES (3)")
		require.Equal(t, 1, db.Count(t, "big WHERE id = 7"))
		require.Empty(t, mustPlan(t, db, own(db, text)).Skipped)

		report, err := EnsureSchema(t.Context(), db.SQL, own(db, strings.NewReplacer("> 5", "> 9", "= 7", "= 8").Replace(text)))
		require.NoError(t, err)
		require.Contains(t, scriptOf(t, report), " odd is not as the files define it")
		require.Contains(t, scriptOf(t, report), "where id > 9")
		require.Equal(t, 1, db.Count(t, "big"))
	})
}

func TestGuardedStatementsInDOBlocksAreDefinitions(t *testing.T) {
	dbtest.On(t, postgresOnly, func(t *testing.T, db *dbtest.DB) {
		text := parents + `
			DO $$ BEGIN IF NOT EXISTS (SELECT FROM pg_type WHERE typname = 'mood') THEN CREATE TYPE mood AS ENUM ('ok'); END IF; END $$;
			CREATE TABLE t (id bigint, m mood);
			DO $$ BEGIN ALTER TABLE t ADD FOREIGN KEY (id) REFERENCES parents; EXCEPTION WHEN duplicate_object THEN null; END $$;
			DO $$ BEGIN IF false THEN CREATE TABLE never (); END IF; END $$;`
		mustApply(t, db, own(db, text))
		direct := dbtest.New(t, db.Dialect)
		runDirectly(t, direct, text)
		requireSame(t, catalog(t, direct), catalog(t, db))
		require.Len(t, mustPlan(t, db, own(db, text)).Skipped, 1)
	})
}

func TestSchemaNameHoldsWhatTheFilesDoNotPlaceThemselves(t *testing.T) {
	dbtest.On(t, postgresOnly, func(t *testing.T, db *dbtest.DB) {
		db.Exec(t, "CREATE TABLE outside (id int PRIMARY KEY)")
		db.SQL.SetMaxOpenConns(1)
		text := `CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE public.shared (id int PRIMARY KEY);
			CREATE TABLE t (a int REFERENCES outside, b int REFERENCES public.shared, m mood DEFAULT 'ok');`
		options := own(db, text)
		options.Name, options.LargeTable = `My "app"`, 1
		mustApply(t, db, options)
		db.Exec(t, `INSERT INTO "My ""app""".t (a) VALUES (NULL), (NULL)`)
		options.Tables = folder(db.Dialect, text+"CREATE INDEX ON t (a) WHERE m = 'ok'::mood; CREATE INDEX ON public.shared (id DESC)")
		db.SQL.SetMaxOpenConns(2)
		mustApply(t, db, options)
		requireExact(t, db, options)
		require.Equal(t, 2, db.Count(t, "pg_tables WHERE schemaname = 'public'"))
		require.Equal(t, `"$user", public`, dbtest.Value[string](t, db, "SHOW search_path"))
	})
}

func TestReplicasOfAnApplicationStartingAtOnceAddEachThingOnce(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		withChildren(t, db, "")
		options := own(db, fmt.Sprintf(children, ", code int UNIQUE CHECK (code > 0)")+"CREATE TABLE toys (id int)")
		var replicas []<-chan error
		for range 4 {
			replicas = append(replicas, dbtest.Go(func() error {
				pool, err := database.Open(t.Context(), db.URL, 1)
				if err != nil {
					return err
				}
				defer pool.Close()
				_, err = EnsureSchema(t.Context(), pool.SQL, options)
				return err
			}))
		}
		for _, replica := range replicas {
			require.NoError(t, dbtest.Receive(t, replica))
		}
		requireExact(t, db, options)
	})
}

func TestApplicationWaitsOnlyForTheLocksOfItsOwnTables(t *testing.T) {
	dbtest.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		withChildren(t, db, "")
		options := own(db, fmt.Sprintf(children, ", code int UNIQUE"))
		options.LargeTable = 1
		r, err := start(t.Context(), db.SQL, options)
		require.NoError(t, err)
		for _, l := range []lock{schemaLock, buildLock} {
			holdLock(t, db, Options{}, l)
			if l == schemaLock || db.Dialect == database.MySQL {
				holdLock(t, db, options, r.lockFor(l, Change{Table: "anothers", kind: newColumn}))
			}
		}
		require.NotContains(t, mustEnsure(t, db, options), "waiting")

		holdLock(t, db, options, r.lockFor(schemaLock, Change{Table: "children", kind: newColumn}))
		options.Tables, options.Timeout = folder(db.Dialect, fmt.Sprintf(children, ", more int")), 2*time.Second
		_, err = EnsureSchema(t.Context(), db.SQL, options)
		require.ErrorContains(t, err, "the schema was not ready within its timeout of 2s")
	})
}

func TestBadFilesGetAnErrorWithTheirLine(t *testing.T) {
	t.Parallel()
	for _, dialect := range dbtest.Dialects {
		for text, want := range map[string]string{
			"-- é\nCREATE TABLE a (\n  -- b\n  id int,\n  name text NOT NOT\n);": "schema.sql:5: ",
			parents + parents:                               "schema.sql:2: table parents is defined at " + string(dialect) + "/schema.sql:1 already",
			"\nCREATE INDEX i ON nowhere (id);":             "schema.sql:2: the files do not define table nowhere",
			parents + "ALTER TABLE parents DROP COLUMN id;": `schema.sql:2: "ALTER TABLE parents DROP COLUMN id" is a step of a migration`,
			"CREATE TABLE Waybill_events (id int);":         "has a name that is Waybill's",
			"CREATE TABLE a (b text DEFAULT '\xff');":       "schema.sql: it is not text",
			strings.Repeat("(", deepestNesting+1):           "brackets more than 1000 deep",
			strings.Repeat(" ", maxFile+1):                  "over the limit of 16",
		} {
			err := PrintTables(io.Discard, string(dialect), Options{Tables: folder(dialect, text)})
			require.ErrorContains(t, err, want, dialect)
		}
	}
}

func TestDialectsFolderIsFoundOrNamedInTheError(t *testing.T) {
	t.Parallel()
	for paths, want := range map[string]string{
		"sqlite/a.SQL sqlite/more/b.sql sqlite/..data/a.sql sqlite/README.md": "",
		"db/schema/sqlite/a.sql db/schema/mysql/a.sql":                        "",
		"a.sql mysql/a.sql":             "no folder named sqlite",
		"sqlite/README.md":              "the folder sqlite has no .sql file",
		"a/sqlite/a.sql b/sqlite/a.sql": "both a/sqlite and b/sqlite",
	} {
		tables := fstest.MapFS{}
		for path := range strings.FieldsSeq(paths) {
			tables[path] = &fstest.MapFile{Data: fmt.Appendf(nil, "CREATE TABLE %c (id int)", strings.ToLower(filepath.Base(path))[0])}
		}
		if err := PrintTables(io.Discard, "sqlite", Options{Tables: tables}); want == "" {
			require.NoError(t, err, paths)
		} else {
			require.ErrorContains(t, err, want)
		}
	}
}

func FuzzFilesAreReadOrRefusedWithoutAPanic(f *testing.F) {
	for n, dialect := range dbtest.Dialects {
		text, err := fs.ReadFile(dumps, "testdata/dumps/"+string(dialect)+"/shop.sql")
		require.NoError(f, err)
		for part := range strings.SplitSeq(string(text), "\n\n") {
			f.Add(uint8(n), part)
		}
		f.Add(uint8(n), generate(dialect, 0).file(2))
	}
	f.Fuzz(func(t *testing.T, n uint8, text string) {
		dialect := dbtest.Dialects[int(n)%len(dbtest.Dialects)]
		if err := PrintTables(io.Discard, string(dialect), Options{Tables: folder(dialect, text)}); err != nil {
			require.Contains(t, err.Error(), "schema.sql")
		}
	})
}

func TestPackageImportsNoQueueOrHTTPCode(t *testing.T) {
	t.Parallel()
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	imports := strings.Fields(string(listed))
	require.Contains(t, imports, "database/sql")
	allowed := regexp.MustCompile(`/waybill/(pkg/schema|internal/(base|database))\b`)
	require.Empty(t, slices.DeleteFunc(imports, func(path string) bool {
		return !strings.HasPrefix(path, "net/http") && (!strings.Contains(path, "waybillhq") || allowed.MatchString(path))
	}))
}
