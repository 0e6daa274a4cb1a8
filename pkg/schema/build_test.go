package schema

import (
	"context"
	"database/sql"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
)

// anyRowsAreMany makes a table of two rows large.
var anyRowsAreMany = Options{LargeTable: 1}

// building is BuildIndexes in the background.
type building struct {
	status atomic.Pointer[BuildStatus]
	log    *dbtest.Log
	cancel context.CancelFunc
	result <-chan error
}

func startBuilding(t *testing.T, db *dbtest.DB, options Options) *building {
	ctx, cancel := context.WithCancel(t.Context())
	b := &building{log: &dbtest.Log{}, cancel: cancel}
	options.Logger = b.log.Logger()
	b.status.Store(&BuildStatus{})
	done := make(chan struct{})
	b.result = dbtest.Go(func() error {
		defer close(done)
		return BuildIndexes(ctx, db.SQL, options, func(s BuildStatus) { b.status.Store(&s) })
	})
	t.Cleanup(func() { <-done })
	return b
}

func mustPlan(t *testing.T, db *dbtest.DB, options Options) Report {
	t.Helper()
	report, err := Plan(t.Context(), db.SQL, options)
	require.NoError(t, err)
	return report
}

// changed returns this release with one table changed.
func changed(t *testing.T, db *dbtest.DB, v versions, tableName string, change func(*table)) *release {
	t.Helper()
	r, err := thisRelease(db.Dialect)
	require.NoError(t, err)
	r.versions, r.drainTime = v, time.Millisecond
	change(&r.Tables[slices.IndexFunc(r.Tables, func(t table) bool { return t.Name == tableName })])
	return r
}

func withColumn(t *table) {
	t.Columns = append(t.Columns, column{Name: "colour", Type: "bigint", SQL: "colour bigint"})
}

func TestIndexOfALargeTableIsLeftForLaterAndBuiltByOne(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		mustEnsure(t, db, Options{})
		fresh := liveTables(t, db)
		db.Exec(t, "INSERT INTO waybill_subscriptions (queue_id, tenant, created_by) VALUES (1, '', ''), (2, '', '')")
		db.DropIndex(t, "waybill_subscriptions", "tenant_queue_id")
		db.DropIndex(t, "waybill_subscriptions", "tenant_name")
		name := db.IndexName("waybill_subscriptions", "tenant_queue_id")

		require.Contains(t, mustEnsure(t, db, anyRowsAreMany), "running without index "+name)
		report := mustPlan(t, db, anyRowsAreMany)
		require.Equal(t, []Index{{"waybill_subscriptions", name, []string{"tenant", "queue_id"}}}, report.MissingIndexes)
		require.Equal(t, []Class{LargeIndex}, slicex.Map(report.Changes, func(c Change) Class { return c.Class }), "a unique one is required")

		watchers := []*building{
			startBuilding(t, db, Options{LargeTable: 1, ManualIndexes: true}), startBuilding(t, db, Options{LargeTable: 1, VerifyOnly: true}),
		}
		for _, w := range watchers {
			dbtest.Eventually(t, "it has looked", func() bool { return len(w.status.Load().Missing) == 1 })
		}
		var all strings.Builder
		for _, b := range append([]*building{startBuilding(t, db, anyRowsAreMany), startBuilding(t, db, anyRowsAreMany)}, watchers...) {
			require.NoError(t, dbtest.Receive(t, b.result))
			require.Empty(t, b.status.Load().Missing)
			all.WriteString(b.log.String())
		}
		logs := all.String()
		require.NotContains(t, watchers[0].log.String()+watchers[1].log.String(), "changing the schema")
		require.Regexp(t, db.Pick("(?s)replicas will lag.*LOCK=NONE", "INDEX CONCURRENTLY", "writes wait"), logs)
		require.Len(t, builtLine.FindAllString(logs, -1), 1)
		require.Equal(t, fresh, liveTables(t, db))
	})
}

func TestBuildNeedsNoObserver(t *testing.T) {
	t.Parallel()
	db := dbtest.New(t, database.SQLite)
	mustEnsure(t, db, Options{})
	db.DropIndex(t, "waybill_deliveries", "state_due_at")
	require.NoError(t, BuildIndexes(t.Context(), db.SQL, Options{Logger: new(dbtest.Log).Logger()}, nil))
	require.True(t, mustPlan(t, db, Options{}).Current())
}

func TestUpgradeThatIsRolledBackMidBuildAndOutAgainEndsValid(t *testing.T) {
	dbtest.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		older := Options{release: changed(t, db, versions{2, 2}, dbtest.SlowTable, func(t *table) {
			t.Indexes = slices.DeleteFunc(t.Indexes, func(i index) bool { return i.Columns()[0] == dbtest.SlowColumn })
		})}
		newer := Options{LargeTable: 1, release: changed(t, db, versions{3, 2}, "waybill_sources", withColumn)}
		mustEnsure(t, db, Options{})
		speedUp := db.SlowIndex(t)

		mustEnsure(t, db, newer)
		b := startBuilding(t, db, newer)
		db.AwaitBuild(t)
		b.log.Await(t, db.Pick(`progress="alter`, "held up by the transaction of connection", ""))
		require.Equal(t, db.Dialect == database.Postgres, mustPlan(t, db, newer).Changes[0].Building)
		require.NotContains(t, mustEnsure(t, db, newer), "changing the schema", "another replica neither waits nor builds")
		b.cancel()
		require.ErrorIs(t, dbtest.Receive(t, b.result), context.Canceled)
		require.Zero(t, db.Builds(t), "it has stopped on the server too")
		require.Zero(t, b.status.Load().Failures)

		before := liveTables(t, db)
		require.Empty(t, mustEnsure(t, db, older))
		require.Equal(t, before, liveTables(t, db))
		require.EqualValues(t, 3, mustPlan(t, db, older).DatabaseVersion)

		speedUp()
		mustEnsure(t, db, newer)
		require.NoError(t, dbtest.Receive(t, startBuilding(t, db, newer).result))
		report := mustPlan(t, db, newer)
		require.True(t, report.Current())
		require.Empty(t, report.Extras)
	})
}

func TestRequiredChangeGoesAheadOfABuildWhichThenBacksOff(t *testing.T) {
	dbtest.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		mustEnsure(t, db, Options{})
		speedUp := db.SlowIndex(t)
		b := startBuilding(t, db, anyRowsAreMany)
		db.AwaitBuild(t)

		next := Options{LargeTable: 1, release: changed(t, db, versions{3, 2}, dbtest.SlowTable, withColumn)}
		if db.Dialect == database.MySQL { // A column cannot be added instantly behind a computed one.
			slow, _ := next.release.table(dbtest.SlowTable)
			slow.Columns[len(slow.Columns)-1].SQL += " AS (1) VIRTUAL"
		}
		require.Contains(t, mustEnsure(t, db, next), "to make way for a required change")
		b.log.Await(t, "retry_in=5s")
		require.Equal(t, 1, b.status.Load().Failures)
		speedUp()
		require.NoError(t, dbtest.Receive(t, b.result))
	})
}

func TestTimeoutLeavesNoStatementRunning(t *testing.T) {
	dbtest.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		mustEnsure(t, db, Options{})
		db.SlowIndex(t)
		required := changed(t, db, versions{2, 2}, dbtest.SlowTable, func(t *table) {
			t.Indexes[slices.IndexFunc(t.Indexes, func(i index) bool { return i.Columns()[0] == dbtest.SlowColumn })].Unique = true
		})
		result := dbtest.Go(func() error {
			_, err := ensureLogged(t.Context(), db.SQL, Options{LargeTable: 1, Timeout: 6 * time.Second, release: required})
			return err
		})
		db.AwaitBuild(t)
		require.Regexp(t, "timeout of 6s, in the phase apply: to add index .*`(CREATE INDEX|ALTER TABLE).*run waybill schema apply", dbtest.Receive(t, result).Error())
		require.Zero(t, db.Builds(t))
		holdLock(t, db, Options{}, buildLock)
	})
}

func TestInvalidIndexIsRebuiltUnlessSomebodyIsBuildingIt(t *testing.T) {
	dbtest.On(t, postgresOnly, func(t *testing.T, db *dbtest.DB) {
		mustEnsure(t, db, Options{})
		db.Exec(t, "UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'idx_waybill_deliveries_event_id_queue_id'::regclass")
		require.Contains(t, mustEnsure(t, db, Options{}), "DROP INDEX")
		require.Zero(t, db.Count(t, "pg_index WHERE NOT indisvalid"))

		speedUp := db.SlowIndex(t)
		operator := dbtest.Go(func() error {
			_, err := db.SQL.ExecContext(t.Context(), "CREATE INDEX CONCURRENTLY theirs ON "+dbtest.SlowTable+" ("+dbtest.SlowColumn+")")
			return err
		})
		db.AwaitBuild(t)
		require.NotContains(t, mustEnsure(t, db, Options{}), "changing the schema")
		b := startBuilding(t, db, Options{})
		dbtest.Eventually(t, "it has looked", func() bool { return len(b.status.Load().Missing) == 1 })
		speedUp()
		require.NoError(t, dbtest.Receive(t, operator))
		require.NoError(t, dbtest.Receive(t, b.result))
		require.NotContains(t, b.log.String(), "changing the schema")
	})
}

func TestSmallIndexThatIsBlockedDoesNotStopStartup(t *testing.T) {
	dbtest.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		mustEnsure(t, db, Options{})
		db.DropIndex(t, "waybill_queues", "sweep_at")
		db.DropIndex(t, "waybill_queues", "name_id")
		blocker := db.Begin(t)
		_, err := blocker.ExecContext(t.Context(), "DELETE FROM waybill_queues")
		require.NoError(t, err)
		log := mustEnsure(t, db, Options{})
		require.Contains(t, log, "leaving the missing indexes for later")
		require.Len(t, regexp.MustCompile(`statement="(CREATE INDEX|ALTER TABLE)`).FindAllString(log, -1), 1, "the table is held up once")
		require.Contains(t, mustEnsure(t, db, Options{Timeout: ddlLockWait}), "running without index", "nor does the timeout")
		require.Contains(t, mustEnsure(t, db, Options{URL: "sqlite:" + t.TempDir()}), "schema.url: open", "nor a URL that does not work")

		holder := holdLock(t, db, Options{}, schemaLock)
		require.Contains(t, mustEnsure(t, db, Options{}), "running without index", "nor does a lock that is held")
		database.Discard(holder)
		require.NoError(t, blocker.Rollback())
		require.NoError(t, dbtest.Receive(t, startBuilding(t, db, Options{ManualIndexes: true}).result))
	})
}

func TestBlockedBuildRestsUnderItsLockAndApplyTriesAgain(t *testing.T) {
	dbtest.On(t, []database.Dialect{database.MySQL}, func(t *testing.T, db *dbtest.DB) {
		mustEnsure(t, db, Options{})
		db.Exec(t, "INSERT INTO waybill_subscriptions (queue_id, tenant, created_by) VALUES (1, '', ''), (2, '', '')")
		db.DropIndex(t, "waybill_subscriptions", "tenant_queue_id")
		blocker := db.Begin(t)
		_, err := blocker.ExecContext(t.Context(), "DO (SELECT count(*) FROM waybill_subscriptions)")
		require.NoError(t, err)

		var held atomic.Bool
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		err = BuildIndexes(ctx, db.SQL, Options{LargeTable: 1, Logger: new(dbtest.Log).Logger()}, func(status BuildStatus) {
			if status.Failures == 1 && ctx.Err() == nil {
				held.Store(dbtest.Value[bool](t, db, "SELECT IS_USED_LOCK("+mysqlLockName(buildLock)+") IS NOT NULL"))
				cancel()
			}
		})
		require.ErrorIs(t, err, context.Canceled)
		require.True(t, held.Load(), "no other replica can take its turn at holding the table up")

		log := &dbtest.Log{}
		result := dbtest.Go(func() error {
			_, err := Apply(t.Context(), db.SQL, ApplyOptions{Options: Options{LargeTable: 1, Logger: log.Logger()}})
			return err
		})
		log.Await(t, "will begin again")
		require.NoError(t, blocker.Rollback())
		require.NoError(t, dbtest.Receive(t, result))
	})
}

func TestIndexThatCannotBeBuiltDoesNotKeepTheOthersWaiting(t *testing.T) {
	dbtest.On(t, postgresOnly, func(t *testing.T, db *dbtest.DB) {
		mustEnsure(t, db, Options{})
		db.DropIndex(t, "waybill_attempts", "created_at")
		db.DropIndex(t, "waybill_queues", "sweep_at")
		db.Exec(t, "CREATE TABLE "+db.IndexName("waybill_attempts", "created_at")+" (id int)")
		startBuilding(t, db, Options{}).log.Await(t, "built index idx_waybill_queues_sweep_at")
	})
}

func TestURLChangesOnlyTheSchemaThatTheCallerUses(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		other := dbtest.New(t, db.Dialect)
		_, err := ensureLogged(t.Context(), db.SQL, Options{URL: other.URL})
		require.ErrorContains(t, err, "leads to another database")
		require.Empty(t, liveTables(t, other))

		own := db.SQL
		if db.Dialect == database.Postgres {
			db.Exec(t, "CREATE SCHEMA wb")
			own, err = sql.Open(db.Driver, db.DSN+"&search_path=wb")
			require.NoError(t, err)
			defer own.Close()
		}
		report, err := Apply(t.Context(), own, ApplyOptions{Options: Options{URL: db.URL, Logger: new(dbtest.Log).Logger()}})
		require.NoError(t, err)
		require.True(t, report.Current())
		require.Equal(t, db.Dialect == database.Postgres, len(liveTables(t, db)) == 0)
		_, err = ensureLogged(t.Context(), own, Options{URL: "not needed, so not even read"})
		require.NoError(t, err)
	})
}

func TestVersionsOnlyGoUpAndKeepTooOldABinaryOut(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		recorded := func() (v versions) {
			v.version = dbtest.Value[int64](t, db, "SELECT value FROM waybill_meta WHERE name = 'schema_version'")
			v.oldest = dbtest.Value[int64](t, db, "SELECT value FROM waybill_meta WHERE name = 'schema_oldest_binary'")
			return v
		}
		of := func(version, oldest int64) Options {
			return Options{release: changed(t, db, versions{version, oldest}, metaTable, func(*table) {})}
		}
		mustEnsure(t, db, of(6, 2))
		mustEnsure(t, db, Options{})
		require.Equal(t, versions{6, 2}, recorded())
		mustEnsure(t, db, of(4, 3))
		require.Equal(t, versions{6, 2}, recorded(), "no start raises the fence")
		mustFence(t, db, of(4, 3))
		require.Equal(t, versions{6, 3}, recorded())
		mustEnsure(t, db, of(7, 2))
		mustFence(t, db, of(7, 2))
		require.Equal(t, versions{7, 3}, recorded())
		for _, verify := range []bool{false, true} {
			options := of(2, 2)
			options.VerifyOnly = verify
			_, err := ensureLogged(t.Context(), db.SQL, options)
			require.ErrorContains(t, err, "needs a binary of schema version 3 or later")
		}
	})
}

func TestSessionsCanBeSeenWhileAnotherIsStoringBinaryData(t *testing.T) {
	dbtest.On(t, []database.Dialect{database.MySQL}, func(t *testing.T, db *dbtest.DB) {
		held := holdLock(t, db, Options{}, buildLock)
		storing := dbtest.Go(func() error {
			_, err := db.SQL.ExecContext(t.Context(), "DO _binary'\xa2\xad\xfc😀', GET_LOCK("+mysqlLockName(buildLock)+", 60)")
			return err
		})
		dbtest.Eventually(t, "it is waiting", func() bool {
			return db.Count(t, "performance_schema.threads WHERE processlist_db = DATABASE() AND processlist_state = 'User lock'") == 1
		})
		s, err := new(mysqlServer).holder(t.Context(), held, buildLock)
		require.NoError(t, err)
		require.Equal(t, "busy", s.state)
		for id, want := range map[int64]bool{s.id: true, -1: false} {
			lingers, err := new(mysqlServer).isConnected(t.Context(), held, buildLock, id)
			require.NoError(t, err)
			require.Equal(t, want, lingers)
		}
		database.Discard(held)
		require.NoError(t, dbtest.Receive(t, storing))
	})
}

func TestTableIsNeverCopiedUnannounced(t *testing.T) {
	dbtest.On(t, []database.Dialect{database.MySQL}, func(t *testing.T, db *dbtest.DB) {
		mustEnsure(t, db, Options{})
		db.Exec(t, "INSERT INTO waybill_sources (queue_id) VALUES (1), (2)")
		db.Exec(t, "ALTER TABLE waybill_sources ROW_FORMAT = COMPRESSED") // It takes no instant column, as after 64 of them.
		options := Options{LargeTable: 1, release: changed(t, db, versions{3, 2}, "waybill_sources", withColumn)}
		_, err := ensureLogged(t.Context(), db.SQL, options)
		require.ErrorContains(t, err, "would have to copy the table")

		log := &dbtest.Log{}
		options.Logger = log.Logger()
		report, err := Apply(t.Context(), db.SQL, ApplyOptions{Options: options})
		require.NoError(t, err)
		require.True(t, report.Current())
		require.Regexp(t, "(?s)it will copy the table.*ALGORITHM=INPLACE, LOCK=NONE", log.String())
	})
}
