package schema

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

func TestMain(m *testing.M) {
	dbtest.Main(m)
}

var servers = []database.Dialect{database.Postgres, database.MySQL}

// ensureLogged runs EnsureSchema, and returns its log, which has a line for every statement that changes anything.
func ensureLogged(ctx context.Context, db *sql.DB, options Options) (string, error) {
	log := &dbtest.Log{}
	options.Logger = log.Logger()
	_, err := EnsureSchema(ctx, db, options)
	return log.String(), err
}

func mustEnsure(t *testing.T, db *dbtest.DB, options Options) string {
	t.Helper()
	log, err := ensureLogged(t.Context(), db.SQL, options)
	require.NoError(t, err)
	return log
}

// liveTables returns Waybill's tables as the database has them, without the text that they were read from.
func liveTables(t *testing.T, db *dbtest.DB) map[string]table {
	t.Helper()
	r, err := start(t.Context(), db.SQL, Options{})
	require.NoError(t, err)
	var have live
	require.NoError(t, r.withConn(t.Context(), db.SQL, func(conn *sql.Conn) (err error) {
		have, err = r.server.inspect(t.Context(), lockedConn{Conn: conn}, r.release)
		return err
	}))
	for name, found := range have.tables {
		found = withoutPlaces(found)
		found.Create, found.Unlinked, found.Body, found.Normal = nil, nil, "", nil
		slices.SortFunc(found.Indexes, func(a, b index) int { return strings.Compare(a.Name, b.Name) })
		have.tables[name] = found
	}
	return have.tables
}

func withoutPlaces(t table) table {
	t.Place, t.Key.Place = model.Place{}, model.Place{}
	for n := range t.Columns {
		t.Columns[n].Place = model.Place{}
	}
	for n := range t.Indexes {
		t.Indexes[n].Place = model.Place{}
	}
	for n := range t.Constraints {
		t.Constraints[n].Place = model.Place{}
	}
	return t
}

func holdLock(t *testing.T, db *dbtest.DB, options Options, l lock) *sql.Conn {
	t.Helper()
	r, err := start(t.Context(), db.SQL, options)
	require.NoError(t, err)
	conn, err := db.SQL.Conn(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { database.Discard(conn) })
	_, locked, err := r.server.tryLock(t.Context(), conn, l)
	require.NoError(t, err)
	require.True(t, locked, "the lock is free")
	return conn
}

var builtLine = regexp.MustCompile(`msg="built index`)

func TestEightReplicasStartingAtOnceAllSucceed(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		logs := make([]string, 8)
		var replicas []<-chan error
		for i := range logs {
			replicas = append(replicas, dbtest.Go(func() error {
				own, err := database.Open(t.Context(), db.URL, 1)
				if err != nil {
					return err
				}
				defer own.Close()
				logs[i], err = ensureLogged(t.Context(), own.SQL, Options{})
				return err
			}))
		}
		for _, replica := range replicas {
			require.NoError(t, dbtest.Receive(t, replica))
		}
		require.Equal(t, 1, strings.Count(strings.Join(logs, ""), "schema updated"), "one replica does the work")
		require.Empty(t, mustEnsure(t, db, Options{VerifyOnly: true}))
		requireRaised(t, db)
	})
}

func TestSecondRunIssuesNoDDLAndTakesNoLock(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		require.Contains(t, mustEnsure(t, db, Options{}), "CREATE TABLE")
		holdLock(t, db, Options{}, schemaLock) // It also shows that the first run left no lock behind.
		require.Empty(t, mustEnsure(t, db, Options{Timeout: dbtest.Patience}))
	})
}

func TestMissingTableColumnAndIndexesAreAddedAndRowsKept(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		mustEnsure(t, db, Options{})
		fresh := liveTables(t, db)
		db.Exec(t, "INSERT INTO waybill_sources (queue_id, provider) VALUES (7, 'github')")
		db.Exec(t, "DROP TABLE waybill_attempts")
		db.Exec(t, "ALTER TABLE waybill_api_keys DROP COLUMN queues")
		db.DropIndex(t, "waybill_deliveries", "state_due_at")
		db.DropIndex(t, "waybill_events", "public_id")

		_, err := ensureLogged(t.Context(), db.SQL, Options{VerifyOnly: true})
		require.ErrorContains(t, err, "lacks table waybill_attempts, column waybill_api_keys.queues, index idx_")
		require.NotEqual(t, fresh, liveTables(t, db), "verifying changes nothing")

		mustEnsure(t, db, Options{})
		require.Equal(t, fresh, liveTables(t, db))
		require.Equal(t, 1, db.Count(t, "waybill_sources WHERE provider = 'github'"))
	})
}

func TestExtraObjectsAndEquivalentIndexesAreLeftAlone(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		mustEnsure(t, db, Options{})
		db.Exec(t, "CREATE TABLE waybill_future (id bigint PRIMARY KEY)")
		db.Exec(t, "ALTER TABLE waybill_queues ADD COLUMN colour bigint")
		db.DropIndex(t, "waybill_deliveries", "event_id_queue_id")
		db.Exec(t, "CREATE INDEX operators_own ON waybill_deliveries (event_id, queue_id)")
		before := liveTables(t, db)

		require.Empty(t, mustEnsure(t, db, Options{}))
		require.Equal(t, before, liveTables(t, db))
	})
}

func TestChangedObjectsAreReportedAndNeverAltered(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		mustEnsure(t, db, Options{})
		db.Exec(t, "ALTER TABLE waybill_sources DROP COLUMN delay")
		db.Exec(t, "ALTER TABLE waybill_sources ADD COLUMN delay text")
		db.DropIndex(t, "waybill_deliveries", "state_due_at")
		db.Exec(t, "CREATE INDEX "+db.IndexName("waybill_deliveries", "state_due_at")+" ON waybill_deliveries (due_at, state)")
		before := liveTables(t, db)

		log := mustEnsure(t, db, Options{})
		require.Contains(t, log, "column waybill_sources.delay is text and should be")
		require.Contains(t, log, "is (due_at, state) and should be (state, due_at)")
		require.Equal(t, before, liveTables(t, db))
	})
}

func TestIndexThatIsNoLongerUniqueStopsStartup(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		mustEnsure(t, db, Options{})
		db.DropIndex(t, "waybill_events", "public_id")
		db.Exec(t, "CREATE INDEX "+db.IndexName("waybill_events", "public_id")+" ON waybill_events (public_id)")

		_, err := ensureLogged(t.Context(), db.SQL, Options{})
		require.ErrorContains(t, err, "is (public_id) and should be UNIQUE (public_id)")

		_, remedy, _ := strings.Cut(err.Error(), "run: ")
		for statement := range strings.SplitSeq(remedy, "; ") {
			db.Exec(t, statement)
		}
		require.Empty(t, mustEnsure(t, db, Options{}), "the remedy works")
	})
}

func TestPrimaryKeyThatIsMissingOrChangedStopsStartup(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		mustEnsure(t, db, Options{})
		own, err := thisRelease(db.Dialect)
		require.NoError(t, err)
		leases, _ := own.table("waybill_leases")
		for found, key := range map[string]string{"missing": "CHECK (1 = 1)", "(name, holder)": "PRIMARY KEY (name, holder)"} {
			db.Exec(t, "DROP TABLE waybill_leases")
			db.Exec(t, strings.Replace(leases.Create[0], "PRIMARY KEY (name)", key, 1))

			report, err := Plan(t.Context(), db.SQL, Options{})
			require.NoError(t, err)
			require.False(t, report.Current())
			_, err = ensureLogged(t.Context(), db.SQL, Options{})
			require.ErrorContains(t, err, "the primary key of waybill_leases is "+found+" and should be (name)")
			if db.Dialect != database.SQLite {
				_, remedy, _ := strings.Cut(report.Drifts[0].Remedy, ": ")
				db.Exec(t, remedy)
				require.Empty(t, mustEnsure(t, db, Options{}), "the remedy works")
			}
		}
	})
}

func TestTimeoutNamesTheLockAndTheNextStartConverges(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		holder := holdLock(t, db, Options{}, schemaLock)
		impatient, err := database.Open(t.Context(), db.URL, 1)
		require.NoError(t, err)
		defer impatient.Close()

		_, err = ensureLogged(t.Context(), impatient.SQL, Options{Timeout: 3 * time.Second})
		require.ErrorContains(t, err, "timeout of 3s, in the phase lock: to add table waybill_activity, `CREATE TABLE")
		require.Regexp(t, db.Pick(`connection \d+ \(user .* end it with .KILL \d+`, `connection \d+ \(user .* end it with .SELECT pg_terminate`, "another process holds"), err.Error())

		database.Discard(holder) // As if its process had been killed.
		mustEnsure(t, db, Options{})
	})
}

func TestChangeBlockedByOpenTransactionFailsClosed(t *testing.T) {
	dbtest.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		mustEnsure(t, db, Options{})
		db.Exec(t, "ALTER TABLE waybill_sources DROP COLUMN delay")
		blocker := db.Begin(t)
		_, err := blocker.ExecContext(t.Context(), "DELETE FROM waybill_sources")
		require.NoError(t, err)

		var id int
		require.NoError(t, blocker.QueryRowContext(t.Context(), db.Pick("SELECT CONNECTION_ID()", "SELECT pg_backend_pid()", "")).Scan(&id))
		result := dbtest.Go(func() error {
			_, err := ensureLogged(t.Context(), db.SQL, Options{Timeout: 6 * time.Second})
			return err
		})
		waiting := db.Pick("performance_schema.threads WHERE processlist_db = DATABASE() AND processlist_command = 'Query' AND processlist_info LIKE 'ALTER%'",
			"pg_stat_activity WHERE datname = current_database() AND query LIKE 'ALTER%' AND state = 'active'", "")
		dbtest.Eventually(t, "the change is waiting", func() bool { return db.Count(t, waiting) == 1 })
		require.Zero(t, db.Count(t, "waybill_sources"), "a live query gets its turn")

		require.Regexp(t, fmt.Sprintf("in the phase apply: to add column waybill_sources.delay, `ALTER TABLE .* ADD COLUMN delay bigint.*` was waiting for "+
			`waybill_sources, which is held by connection %d \(user .*, idle in a transaction for .*\); commit that transaction or end it`, id), dbtest.Receive(t, result).Error())
		require.Zero(t, db.Count(t, waiting))

		require.NoError(t, blocker.Rollback())
		mustEnsure(t, db, Options{})
	})
}

func TestTwoDatabasesOnOneServerDoNotShareTheLock(t *testing.T) {
	dbtest.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		holdLock(t, db, Options{}, schemaLock)
		require.NotContains(t, mustEnsure(t, dbtest.New(t, db.Dialect), Options{}), "waiting")
	})
}

func TestSchemaNameIsRefusedWhereItCannotWork(t *testing.T) {
	dbtest.On(t, []database.Dialect{database.MySQL, database.SQLite}, func(t *testing.T, db *dbtest.DB) {
		_, err := EnsureSchema(t.Context(), db.SQL, Options{Name: "hooks"})
		require.ErrorContains(t, err, "PostgreSQL only")
	})
}
