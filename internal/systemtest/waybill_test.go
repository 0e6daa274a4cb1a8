package systemtest_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	_ "github.com/lib/pq"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

const queue = fixture.Queue

var (
	servers      = []database.Dialect{database.Postgres, database.MySQL}
	postgresOnly = []database.Dialect{database.Postgres}
)

func TestMain(m *testing.M) {
	dbtest.Main(m)
}

// exercise takes awkward events through every kind of statement. inTx runs its function in a committed transaction.
func exercise(t *testing.T, f *fixture.Fixture, inTx func(func(waybill.Tx))) {
	t.Helper()
	ctx := t.Context()
	_, err := f.PutSource(ctx, "hooks", waybill.SourceOptions{Provider: "github", Secret: "s"})
	require.NoError(t, err)
	_, err = f.Inbox(ctx, "hooks")
	require.NoError(t, err)

	const label = `é😀 \ "NULL", {'} `
	events := []waybill.NewEvent{
		{Key: label, Type: label, Subject: "NULL", Payload: []byte("\x00\xff\\'\"")},
		{Key: "empty", Type: "t", Metadata: json.RawMessage(`{"a":"\\"}`), Payload: []byte{}},
	}
	inTx(func(tx waybill.Tx) {
		_, err := f.EnqueueManyTx(ctx, tx, queue, events)
		require.NoError(t, err)
	})
	require.True(t, f.Put(events[0]).Duplicate)

	claimed := f.Take(10)
	require.Len(t, claimed, 2)
	for i, c := range claimed {
		e := c.Event
		require.Equal(t, events[i], waybill.NewEvent{Key: e.Key, Type: e.Type, Subject: e.Subject, Metadata: e.Metadata, Payload: e.Payload})
		require.WithinDuration(t, time.Now(), e.CreatedAt, 5*time.Minute)
		require.NoError(t, f.Extend(ctx, c.Lease, time.Hour))
	}
	inTx(func(tx waybill.Tx) {
		require.NoError(t, f.CompleteTx(ctx, tx, claimed[0].Lease))
		require.ErrorIs(t, f.CompleteTx(ctx, tx, claimed[0].Lease), waybill.ErrLeaseLost)
	})
	require.NoError(t, f.Fail(ctx, waybill.Failure{Lease: claimed[1].Lease, Error: label, Permanent: true}))
	require.Equal(t, label, f.Attempts(f.List(waybill.Dead)[0].ID)[0].Error)
	require.True(t, f.Put(events[1]).Requeued)
	require.NoError(t, f.DeleteQueue(ctx, queue))

	f.Register(waybill.ConsumerOptions{})
	emitted := waybill.OutboxEvent{Type: label, Tenant: label, Metadata: json.RawMessage(`{"a":"😀"}`), OccurredAt: time.UnixMicro(-1).UTC(), Payload: []byte("\xff")}
	inTx(func(tx waybill.Tx) {
		_, err := f.EmitTx(ctx, tx, emitted)
		require.NoError(t, err)
	})
	batch := f.Next(10)
	e := batch.Events[0]
	require.Equal(t, emitted, waybill.OutboxEvent{Type: e.Type, Tenant: e.Tenant, Metadata: e.Metadata, OccurredAt: e.OccurredAt, Payload: e.Payload})
	inTx(func(tx waybill.Tx) { require.NoError(t, f.AckTx(ctx, tx, batch.Lease, waybill.AckOptions{})) })
	require.Len(t, f.History(waybill.EventFilter{Tenant: label}), 1)

	require.Equal(t, map[string]int64{"attempts": 1, "deliveries": 2, "dead_letters": 1, "events": 2, "history": 1}, f.Reaped(waybill.ReapOptions{}))
}

var noRetention = waybill.Options{Retention: waybill.Retention{Completed: 1, Dead: 1, Attempts: 1, Events: 1}}

func inSQLTx(t *testing.T, pool *sql.DB) func(func(waybill.Tx)) {
	return func(fn func(waybill.Tx)) {
		tx, err := pool.BeginTx(t.Context(), nil)
		require.NoError(t, err)
		fn(waybill.SQLTx(tx))
		require.NoError(t, tx.Commit())
	}
}

func TestApplicationsOwnPoolWorksWhateverItsSettingsAndIsLeftAsItWas(t *testing.T) {
	t.Parallel()
	const mysqlSession = "SELECT JSON_ARRAY(@@wait_timeout, @@net_write_timeout, @@innodb_lock_wait_timeout, " +
		"CONNECTION_ID(), @@lock_wait_timeout, @@transaction_isolation, @@autocommit, @@time_zone, @@character_set_results, @waybill_wait_timeout)"
	const postgresSession = "SELECT pg_backend_pid() || string_agg(name || '=' || setting, ' ' ORDER BY name) FROM pg_settings"
	for name, way := range map[string]struct {
		dialect                  database.Dialect
		driver, options, session string
	}{
		"mysql plain":     {database.MySQL, "mysql", "", mysqlSession},
		"mysql parseTime": {database.MySQL, "mysql", "parseTime=true&loc=Asia%2FTokyo&time_zone=%27-11:00%27&clientFoundRows=true&wait_timeout=777", mysqlSession},
		"mysql latin1":    {database.MySQL, "mysql", "charset=latin1&interpolateParams=true&sql_mode=%27ANSI,NO_BACKSLASH_ESCAPES%27", mysqlSession},
		"mysql utf8mb3":   {database.MySQL, "mysql", "charset=utf8&autocommit=0&transaction_isolation=%27SERIALIZABLE%27", mysqlSession},
		"pgx":             {database.Postgres, "pgx", "timezone=Asia/Tokyo&default_transaction_isolation=serializable", postgresSession},
		"lib/pq":          {database.Postgres, "postgres", "", postgresSession},
		"sqlite":          {database.SQLite, "sqlite", "_busy_timeout=0", "SELECT * FROM pragma_busy_timeout"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := dbtest.New(t, way.dialect)
			if dbtest.BehindVitess() { // A tablet pools its connections, and Waybill refuses that mode there.
				way.session = strings.Replace(way.session, "CONNECTION_ID(), ", "", 1)
				way.options = strings.Replace(way.options, ",NO_BACKSLASH_ESCAPES", "", 1)
			}
			separator := "&"
			if !strings.Contains(db.DSN, "?") {
				separator = "?"
			}
			pool, err := sql.Open(way.driver, strings.TrimSuffix(db.DSN+separator+way.options, "&"))
			require.NoError(t, err)
			defer pool.Close()
			pool.SetMaxOpenConns(1) // The connection that is inspected is the one that Waybill used.
			session := func() (settings string) {
				require.NoError(t, pool.QueryRowContext(t.Context(), way.session).Scan(&settings))
				return settings
			}
			before := session()

			fixture.Open(t, pool, noRetention) // One start that changes the schema, and one that does not.
			f := fixture.New(t, db, pool, noRetention)
			exercise(t, f, inSQLTx(t, pool))
			require.NoError(t, f.Close())
			require.Equal(t, before, session())
		})
	}
}

func TestPoolWithoutBackslashEscapesIsRefusedOnVitess(t *testing.T) {
	t.Parallel()
	if !dbtest.BehindVitess() {
		t.Skip("only Vitess ignores this mode")
	}
	config, err := mysql.ParseDSN(dbtest.New(t, database.MySQL).DSN)
	require.NoError(t, err)
	config.Params = map[string]string{"sql_mode": "'ANSI,NO_BACKSLASH_ESCAPES'"} // Alone, the vtgate itself refuses it.
	pool, err := sql.Open("mysql", config.FormatDSN())
	require.NoError(t, err)
	defer pool.Close()
	_, err = waybill.Open(t.Context(), pool, noRetention)
	require.ErrorContains(t, err, "must not have NO_BACKSLASH_ESCAPES")
}

func TestApplicationsInMemoryDatabaseWorksForItsTests(t *testing.T) {
	t.Parallel()
	pool, err := sql.Open("sqlite", ":memory:")
	require.NoError(t, err)
	defer pool.Close()
	pool.SetMaxOpenConns(1) // The database lives and dies with this connection.
	_, err = pool.ExecContext(t.Context(), "CREATE TABLE users (id integer PRIMARY KEY)")
	require.NoError(t, err)

	f := fixture.New(t, nil, pool, noRetention)
	track(t, f, "users", waybill.TrackOptions{})
	exercise(t, f, inSQLTx(t, pool))
}

func TestPgxPoolWorksInASchemaOfItsOwn(t *testing.T) {
	dbtest.On(t, postgresOnly, func(t *testing.T, db *dbtest.DB) {
		pool, err := pgxpool.New(t.Context(), db.URL)
		require.NoError(t, err)
		defer pool.Close()
		options := noRetention
		options.Schema.Name = "Web Hooks"

		f := fixture.New(t, db, pool, options)
		exercise(t, f, func(fn func(waybill.Tx)) {
			require.NoError(t, pgx.BeginFunc(t.Context(), pool, func(tx pgx.Tx) error {
				_, err := tx.Exec(t.Context(), "SET LOCAL search_path = pg_catalog")
				fn(waybill.PgxTx(tx))
				return err
			}))
		})
		require.NoError(t, f.Close())
		require.NoError(t, pool.Ping(t.Context()), "the pool is still the application's")
		require.Zero(t, db.Count(t, "pg_tables WHERE schemaname = 'public'"))
		require.Zero(t, db.Count(t, "pg_locks l JOIN pg_database d ON d.oid = l.database WHERE locktype = 'advisory' AND datname = current_database()"))
	})
}

func TestURLWorks(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		exercise(t, fixture.New(t, db, db.URL, noRetention), inSQLTx(t, db.SQL))
	})
}

func TestOpenRefusesBadOptionsAndHidesThePassword(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		for want, options := range map[string]waybill.Options{
			"the secret key is 3 bytes": {SecretKey: "YWJj"},
			"at most 256 MiB":           {MaxPayload: 1 << 30},
			"retention -1s is negative": {Retention: waybill.Retention{Dead: -time.Second}},
			"the database lacks table":  {Schema: waybill.SchemaOptions{VerifyOnly: true}},
		} {
			_, err := waybill.Open(t.Context(), db.URL, options)
			require.ErrorContains(t, err, want)
		}
		if db.Dialect == database.SQLite || dbtest.BehindVitess() { // The tests' vtgate lets anybody in.
			return
		}
		wrong, err := url.Parse(db.URL)
		require.NoError(t, err)
		wrong.User = url.UserPassword("stranger", "hunter2")
		_, err = waybill.Open(t.Context(), wrong.String(), waybill.Options{})
		require.ErrorContains(t, err, "stranger")
		require.NotContains(t, err.Error(), "hunter2")
		require.NotErrorIs(t, err, waybill.ErrUnavailable, "waiting would not help")
	})
}

func TestOpenGivesUpOnAServerThatNeverSpeaks(t *testing.T) {
	t.Parallel()
	silent, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer silent.Close()
	for _, scheme := range []string{"mysql", "postgres"} {
		_, err := waybill.Open(t.Context(), scheme+"://u@"+silent.Addr().String()+"/d", waybill.Options{Schema: waybill.SchemaOptions{Timeout: 200 * time.Millisecond}})
		require.ErrorIs(t, err, waybill.ErrUnavailable)
	}
}

func TestRunReapsAndNoticesExpiredLeasesByDefault(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, noRetention)
		f.Declare(waybill.QueueOptions{RetrySchedule: []time.Duration{}})
		require.NoError(t, f.Extend(t.Context(), f.Held(), time.Millisecond))

		ctx, stop := context.WithCancel(t.Context())
		done := dbtest.Go(func() error { return f.Run(ctx) })
		dbtest.Eventually(t, "the delivery dies and is reaped", func() bool { return db.Count(t, "waybill_events") == 0 })
		stop()
		require.NoError(t, dbtest.Receive(t, done))
	})
}

func TestIngestHandlerMountsInAnyMux(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		_, err := f.PutSource(t.Context(), queue, waybill.SourceOptions{Provider: "github", Secret: fixture.GitHubSecret})
		require.NoError(t, err)
		mux, handler := http.NewServeMux(), f.IngestHandler(waybill.IngestOptions{})
		mux.Handle("POST /hooks/{source}/v1", handler)
		mux.Handle("/in/", handler)
		mux.Handle("/stripped/", http.StripPrefix("/stripped/", handler))

		paths := []string{"/hooks/jobs/v1", "/in/jobs", "/stripped/jobs"}
		for _, path := range paths {
			request, answer := httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, strings.NewReader(path)), httptest.NewRecorder()
			request.Header = fixture.GitHubHeaders("push", path, []byte(path))
			mux.ServeHTTP(answer, request)
			require.Equal(t, http.StatusOK, answer.Code, answer.Body)
		}
		require.Equal(t, paths, fixture.Payloads(f.Take(10)))
	})
}
