package storage_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

func requireWritable(t *testing.T, f *fixture.Fixture) {
	t.Helper()
	dbtest.Eventually(t, "a probe succeeds", func() bool { return f.CheckWritable(t.Context()) == nil })
	for _, table := range []string{"waybill_events", "waybill_deliveries", "waybill_subjects", "waybill_removals"} {
		require.Zero(t, f.DB.Count(t, table), table)
	}
}

func TestProbeLeavesNothingAndCommitsNothing(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		storage.BeforeCommit(f.Store, func() { t.Error("a probe committed") })
		requireWritable(t, f)
	})
}

func TestProbeLeavesNothingInTablesWithoutTransactions(t *testing.T) {
	dbtest.SkipOnVitess(t, "MyISAM")
	fixture.Installed.On(t, []database.Dialect{database.MySQL}, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		db.Exec(t, "ALTER TABLE waybill_deliveries ENGINE = MyISAM")
		db.Exec(t, "ALTER TABLE waybill_subjects ENGINE = MyISAM")
		requireWritable(t, f)
	})
}

func TestProbeFailsWhileARowIsRefusedOrDropped(t *testing.T) {
	dbtest.SkipOnVitess(t, "triggers")
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		if f.DB.Dialect == database.Postgres {
			f.DB.Exec(t, "CREATE FUNCTION swallow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'")
		}
		for _, table := range []string{"waybill_events", "waybill_deliveries"} {
			f.DB.Exec(t, "CREATE TRIGGER spoil BEFORE INSERT ON "+table+" FOR EACH ROW "+f.DB.Pick(
				"SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = '"+table+"'", "EXECUTE FUNCTION swallow()", "BEGIN SELECT RAISE(IGNORE); END"))
			require.ErrorContains(t, f.CheckWritable(t.Context()), table)
			f.DB.Exec(t, "DROP TRIGGER spoil"+f.DB.Pick("", " ON "+table, ""))
			requireWritable(t, f)
		}
	})
}

func TestProbeFailsOnAServerThatLogsStatements(t *testing.T) {
	dbtest.SkipOnVitess(t, "a choice of binlog_format")
	dbtest.On(t, []database.Dialect{database.MySQL}, func(t *testing.T, db *dbtest.DB) {
		if !dbtest.Value[bool](t, db, "SELECT @@log_bin") {
			t.Skip("the server has no binary log")
		}
		fixture.Open(t, db.URL, waybill.Options{})
		address := db.ParsedURL(t)
		query := address.Query()
		query.Set("binlog_format", "'STATEMENT'")
		address.RawQuery = query.Encode()
		require.ErrorContains(t, fixture.Open(t, address.String(), waybill.Options{}).CheckWritable(t.Context()), "BINLOG_FORMAT")
	})
}

func TestProbeFailsFromAFailedCommitUntilOneOfItsOwnSucceeds(t *testing.T) {
	fixture.Installed.On(t, []database.Dialect{database.Postgres}, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		db.Exec(t, "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''not today''; END'")
		db.Exec(t, "CREATE CONSTRAINT TRIGGER late AFTER INSERT ON waybill_events INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION refuse()")
		_, err := f.Enqueue(t.Context(), queue, waybill.NewEvent{})
		require.ErrorContains(t, err, "not today")
		for range 2 {
			require.ErrorContains(t, f.CheckWritable(t.Context()), "not today")
		}
		db.Exec(t, "DROP TRIGGER late ON waybill_events")
		requireWritable(t, f)
		storage.BeforeCommit(f.Store, func() { t.Error("a probe still commits") })
		requireWritable(t, f)
	})
}

// The bound on the probes follows from the time that has passed, so a slow machine only loosens it.
func TestFloodOfCallersWhoHangUpCausesFewProbesAndFailsNobodyElse(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		var probes atomic.Int64
		storage.BeforeWrite(f.Store, func() { probes.Add(1) })
		began := time.Now()
		var callers sync.WaitGroup
		for range 50 {
			callers.Go(func() {
				for range 100 {
					ctx, cancel := context.WithTimeout(t.Context(), 2*time.Millisecond)
					_ = f.CheckWritable(ctx)
					cancel()
				}
				assert.NoError(t, f.CheckWritable(t.Context()))
			})
		}
		callers.Wait()
		require.LessOrEqual(t, probes.Load(), int64(time.Since(began)/(100*time.Millisecond))+1)
		requireWritable(t, f)
	})
}

func TestEventThatTheDatabaseDoesNotKeepIsNoDuplicate(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Put(waybill.NewEvent{Key: "first"})
		if f.DB.Dialect == database.Postgres {
			f.DB.Exec(t, "CREATE FUNCTION swallow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'")
		}
		f.DB.Exec(t, f.DB.Pick(
			"CREATE UNIQUE INDEX one_of_each ON waybill_events (type)",
			"CREATE TRIGGER spoil BEFORE INSERT ON waybill_events FOR EACH ROW EXECUTE FUNCTION swallow()",
			"CREATE TRIGGER spoil BEFORE INSERT ON waybill_events BEGIN SELECT RAISE(IGNORE); END"))
		for _, key := range []string{"", "second"} {
			_, err := f.Enqueue(t.Context(), queue, waybill.NewEvent{Key: key})
			require.ErrorContains(t, err, "did not keep a new event")
		}
		require.True(t, f.Put(waybill.NewEvent{Key: "first"}).Duplicate)
	})
}
