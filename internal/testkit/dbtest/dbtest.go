// Package dbtest gives each test a database of its own, on the real servers that make test provides.
package dbtest

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/waybillhq/waybill/internal/database"
)

// Patience is how long a test waits for something that should happen soon. It is reached only on failure.
const Patience = 60 * time.Second

// Dialects are all three.
var Dialects = []database.Dialect{database.SQLite, database.Postgres, database.MySQL}

// Main runs a package's tests, and fails if they leave a goroutine behind.
func Main(m *testing.M) {
	goleak.VerifyTestMain(suite{m})
}

// suite drops the templates' spare databases after the last test.
type suite struct{ *testing.M }

func (s suite) Run() int {
	mainIsRunning = true
	status := s.M.Run()
	for _, template := range templates {
		if err := template.dropSpares(context.Background()); err != nil {
			fmt.Fprintln(os.Stderr, "drop the spare databases:", err)
			status = 1
		}
	}
	return status
}

// Each runs a test on every dialect, in parallel with each other and with other tests.
func Each(t *testing.T, test func(*testing.T, *DB)) {
	t.Helper()
	On(t, Dialects, test)
}

// On is Each for behaviour that only some dialects have.
func On(t *testing.T, dialects []database.Dialect, test func(*testing.T, *DB)) {
	t.Helper()
	on(t, dialects, New, test)
}

func on(t *testing.T, dialects []database.Dialect, newDB func(*testing.T, database.Dialect) *DB, test func(*testing.T, *DB)) {
	t.Helper()
	t.Parallel()
	for _, dialect := range dialects {
		t.Run(string(dialect), func(t *testing.T) {
			t.Parallel()
			test(t, newDB(t, dialect))
		})
	}
}

// New makes a database that is dropped when the test ends.
func New(t *testing.T, dialect database.Dialect) *DB {
	t.Helper()
	skipUnlessTested(t, dialect)
	db, err := Create(t.Context(), dialect)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Drop(context.WithoutCancel(t.Context()))) })
	return db
}

func skipUnlessTested(t *testing.T, dialect database.Dialect) {
	t.Helper()
	if BehindVitess() && dialect != database.MySQL {
		t.Skip("this run is for Vitess")
	}
	if !Available(dialect) {
		skipUnlessCI(t, fmt.Sprintf("%s IS NOT TESTED: set %s, or run make test", dialect, Variable(dialect)))
	}
}

func skipUnlessCI(t *testing.T, message string) {
	t.Helper()
	require.NotEqual(t, "true", os.Getenv("CI"), message)
	t.Skip(message)
}

// ParsedURL returns a copy of URL for the caller to change.
func (db *DB) ParsedURL(t testing.TB) *url.URL {
	t.Helper()
	u, err := url.Parse(db.URL)
	require.NoError(t, err)
	return u
}

// Pick returns the one of three values that is for this dialect.
func (db *DB) Pick(mysql, postgres, sqlite string) string {
	values := map[database.Dialect]string{database.MySQL: mysql, database.Postgres: postgres, database.SQLite: sqlite}
	return values[db.Dialect]
}

// Bind rewrites ? placeholders for the dialect.
func (db *DB) Bind(statement string) string {
	for n := 1; db.Dialect == database.Postgres && strings.Contains(statement, "?"); n++ {
		statement = strings.Replace(statement, "?", fmt.Sprint("$", n), 1)
	}
	return statement
}

// Exec runs a statement with ? placeholders.
func (db *DB) Exec(t testing.TB, statement string, args ...any) {
	t.Helper()
	_, err := db.SQL.ExecContext(t.Context(), db.Bind(statement), args...)
	require.NoError(t, err, statement)
}

// Script runs statements on one connection, as a command-line client would. A semicolon must end each one's last line.
func (db *DB) Script(t testing.TB, script string) {
	t.Helper()
	conn, err := db.SQL.Conn(t.Context())
	require.NoError(t, err)
	defer database.Discard(conn)
	var statement string
	for line := range strings.Lines(script) {
		if strings.HasPrefix(line, "--") {
			continue
		}
		statement += line
		if strings.HasSuffix(strings.TrimSpace(line), ";") {
			_, err := conn.ExecContext(t.Context(), statement)
			require.NoError(t, err, statement)
			statement = ""
		}
	}
	require.Empty(t, strings.TrimSpace(statement))
}

// Value runs a query that gives one value.
func Value[T any](t testing.TB, db *DB, query string, args ...any) (value T) {
	t.Helper()
	require.NoError(t, db.SQL.QueryRowContext(t.Context(), db.Bind(query), args...).Scan(&value), query)
	return value
}

// Count counts the rows of a table, which a WHERE clause may follow.
func (db *DB) Count(t testing.TB, from string) int {
	t.Helper()
	return Value[int](t, db, "SELECT count(*) FROM "+from)
}

// Begin starts an application's transaction, at the isolation level that its server has out of the box. It is rolled
// back when the test ends, if it is still open.
func (db *DB) Begin(t testing.TB) *sql.Tx {
	t.Helper()
	options := &sql.TxOptions{}
	if db.Dialect == database.Postgres {
		options.Isolation = sql.LevelReadCommitted // The test server's own default is higher.
	}
	tx, err := db.SQL.BeginTx(context.WithoutCancel(t.Context()), options)
	require.NoError(t, err)
	t.Cleanup(func() { _ = tx.Rollback() })
	return tx
}

// LockWaits counts the sessions of this database that are waiting for a lock. SQLite cannot tell.
func (db *DB) LockWaits(t testing.TB) int {
	t.Helper()
	return db.Count(t, db.Pick(
		"performance_schema.data_locks WHERE object_schema = DATABASE() AND lock_status = 'WAITING'",
		"pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'",
		"(SELECT 1) WHERE false"))
}

// Advance lets time pass without waiting, by moving every stored time back.
func (db *DB) Advance(t testing.TB, d time.Duration) {
	t.Helper()
	tx := db.Begin(t)
	for _, shift := range []string{
		"waybill_deliveries SET created_at = created_at - $d, due_at = due_at - $d, review_at = review_at - $d",
		"waybill_attempts SET created_at = created_at - $d",
		`waybill_queues SET updated_at = updated_at - CASE WHEN live_name IS NULL THEN $d ELSE 0 END,
			sweep_at = sweep_at - $d, next_claim_at = next_claim_at - $d,
			held_until = held_until - $d, age_check_at = age_check_at - $d`,
		`waybill_subscriptions SET previous_secret_expires_at = previous_secret_expires_at - $d,
			failing_since = failing_since - $d, failed_at = failed_at - $d, disabled_at = disabled_at - $d,
			announced_at = announced_at - $d`,
		"waybill_sources SET previous_secret_expires_at = previous_secret_expires_at - $d",
		"waybill_events SET created_at = created_at - $d, erased_at = erased_at - $d",
		"waybill_consumers SET seen_at = seen_at - $d, due_at = due_at - $d",
		"waybill_meta SET value = value - $d WHERE name = 'log_time'",
		`waybill_schedules SET next_at = next_at - $d, due_at = due_at - $d, last_run_at = last_run_at - $d,
			skipped_at = skipped_at - $d`,
		"waybill_api_keys SET expires_at = expires_at - $d",
		"waybill_audit SET created_at = created_at - $d",
		"waybill_sessions SET expires_at = expires_at - $d",
		"waybill_forms SET expires_at = expires_at - $d",
		"waybill_archives SET created_at = created_at - $d",
		`waybill_erasures SET created_at = created_at - $d,
			finished_at = finished_at - CASE WHEN finished_at = 0 THEN 0 ELSE $d END`,
		"waybill_leases SET expires_at = expires_at - $d",
	} {
		_, err := tx.ExecContext(t.Context(), "UPDATE "+strings.ReplaceAll(shift, "$d", fmt.Sprint(d.Microseconds())))
		require.NoError(t, err)
	}
	require.NoError(t, tx.Commit())
}

// Eventually waits until something is true. It runs the condition on the test's own goroutine, so that may use require.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for this: %s", what)
		}
	}
}

// Receive waits for a value from a channel.
func Receive[T any](t testing.TB, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(Patience):
		t.Fatal("still waiting for a channel")
	}
	return value
}

// Go runs fn in the background, and returns a channel for its result.
func Go[T any](fn func() T) <-chan T {
	result := make(chan T, 1)
	go func() { result <- fn() }()
	return result
}
