//go:build unix

package systemtest_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/doctor"
	"github.com/waybillhq/waybill/internal/testkit/dbserver"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/internal/testkit/process"
	"github.com/waybillhq/waybill/internal/testkit/vitess"
	"github.com/waybillhq/waybill/pkg/schema"
)

// keyspace is one MySQL database behind a real cluster of etcd, vtctld, vtgate and vttablet.
type keyspace struct {
	cluster *vitess.Cluster
	tablet  *process.Server

	// direct goes to its MySQL, and gate through the vtgate.
	direct, gate *dbtest.DB
}

func connect(t *testing.T, url string) *dbtest.DB {
	db := &dbtest.DB{Dialect: database.MySQL, Driver: "mysql", URL: url}
	db.DSN = db.DSNOf(db.ParsedURL(t))
	var err error
	db.SQL, err = sql.Open(db.Driver, db.DSN)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.SQL.Close()) })
	return db
}

func createOn(t *testing.T, server *dbserver.Server, name string) *dbtest.DB {
	connect(t, server.URL).Exec(t, "CREATE DATABASE "+name)
	return connect(t, strings.TrimSuffix(server.URL, "mysql")+name)
}

// The steps share one cluster, and each leaves it whole for the next.
func TestOnAVitessCluster(t *testing.T) {
	if !dbtest.BehindVitess() {
		t.Skip("make test-vitess runs it")
	}
	ctx := t.Context()
	cluster, err := vitess.Start(ctx)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, cluster.Remove()) })
	server, err := cluster.StartMySQL(ctx, "8.4")
	require.NoError(t, err)
	k := keyspace{cluster: cluster, direct: createOn(t, server, "shop"), gate: connect(t, cluster.URL("app"))}
	restore(t, k.direct, releasedFolder(1))
	k.tablet, err = cluster.AddTablet(ctx, "app", "0", server, "shop")
	require.NoError(t, err)
	require.NoError(t, cluster.Await(ctx, "app"))

	t.Run("a released database opens whole behind a tablet", func(t *testing.T) { k.opensWhole(t, createOn(t, server, "fresh")) })
	t.Run("the clock is MySQL's", k.usesTheClockOfMySQL)
	t.Run("a large index is built by a migration", k.buildsByMigration)
	t.Run("so is one of the application's", func(t *testing.T) { ensuresOwnTables(t, k.gate) })
	t.Run("a direct change never runs beside a migration", k.makesWayForAColumn)
	t.Run("an outage is ErrUnavailable and then passes", k.ridesOutKills)
	t.Run("the doctor finds nothing wrong", k.passesTheDoctor)
	t.Run("what Vitess cannot do is refused by name", k.refusesByName)
}

func (k keyspace) opensWhole(t *testing.T, fresh *dbtest.DB) {
	var opened []<-chan error
	for range 4 { // Without the lock, two of them would add the same column.
		opened = append(opened, dbtest.Go(func() error {
			client, err := waybill.Open(t.Context(), k.gate.URL, waybill.Options{Logger: new(dbtest.Log).Logger()})
			if err != nil {
				return err
			}
			return client.Close()
		}))
	}
	for _, result := range opened {
		require.NoError(t, dbtest.Receive(t, result))
	}
	require.Zero(t, k.direct.Count(t, "performance_schema.metadata_locks WHERE object_type = 'USER LEVEL LOCK'"))
	options := waybill.Options{Sender: waybill.SenderOptions{AllowNetworks: fixture.Loopback}}
	checkPopulated(t, fixture.New(t, k.direct, k.gate.URL, options), 1)
	raiseFence(t, k.gate.SQL)
	fixture.Open(t, fresh.URL, waybill.Options{})
	require.Equal(t, catalog(t, fresh), catalog(t, k.direct))
}

// newQueue returns a client with an empty queue.
func (k keyspace) newQueue(t *testing.T) *fixture.Fixture {
	f := fixture.New(t, k.direct, k.gate.URL, waybill.Options{})
	f.InMode(waybill.Parallel)
	return f
}

func (k keyspace) usesTheClockOfMySQL(t *testing.T) {
	f := k.newQueue(t)
	readings := func() int {
		return dbtest.Value[int](t, k.direct, `SELECT COALESCE(SUM(count_star), 0)
			FROM performance_schema.events_statements_summary_by_digest WHERE digest_text LIKE '%unix_timestamp%waybill_meta%'`)
	}
	f.Add("job")
	before := readings()
	lease := f.TakeOne().Lease
	require.Greater(t, readings(), before)

	before, tx := readings(), k.gate.Begin(t)
	require.NoError(t, f.CompleteTx(t.Context(), waybill.SQLTx(tx), lease))
	require.NoError(t, tx.Commit())
	require.Greater(t, readings(), before)
}

func (k keyspace) migrations(t *testing.T, condition string) int {
	return k.direct.Count(t, "_vt.schema_migrations WHERE "+condition)
}

func (k keyspace) buildsByMigration(t *testing.T) {
	f := k.newQueue(t)
	f.Add(strings.Fields(strings.Repeat("job ", 200))...)
	k.direct.DropIndex(t, "waybill_deliveries", "review_at")
	options := schema.Options{LargeTable: 100, Logger: new(dbtest.Log).Logger()}
	report, err := schema.EnsureSchema(t.Context(), k.gate.SQL, options)
	require.NoError(t, err)
	require.Len(t, report.MissingIndexes, 1)
	require.Contains(t, strings.Join(report.Changes[0].Statements, ";"), "ddl_strategy = 'vitess'")

	// The first builder leaves once it has submitted the migration, and the next ones do not submit another.
	first, leave := context.WithCancel(t.Context())
	left := dbtest.Go(func() error { return schema.BuildIndexes(first, k.gate.SQL, options, nil) })
	dbtest.Eventually(t, "it is submitted", func() bool { return k.migrations(t, "TRUE") > 0 })
	leave()
	_ = dbtest.Receive(t, left)
	built := dbtest.Go(func() error {
		_, err := schema.Apply(t.Context(), k.gate.SQL, schema.ApplyOptions{Options: options})
		return errors.Join(err, schema.BuildIndexes(t.Context(), k.gate.SQL, options, nil))
	})
	accepted := 200
	for deadline := time.Now().Add(5 * dbtest.Patience); len(built) == 0 && time.Now().Before(deadline); accepted++ {
		job := waybill.NewEvent{Key: fmt.Sprint(accepted)}
		dbtest.Eventually(t, "a job is accepted", func() bool { return k.offers(t, f, job) })
		pause.For(t.Context(), 50*time.Millisecond)
	}
	require.NoError(t, dbtest.Receive(t, built))
	require.Equal(t, 1, k.migrations(t, "TRUE"))
	require.Equal(t, 1, k.migrations(t, "migration_status = 'complete' AND migration_context LIKE 'waybill:%'"))
	counts, err := f.CountDeliveries(t.Context(), fixture.Queue)
	require.NoError(t, err)
	require.Equal(t, accepted, counts.Pending)
}

// offers enqueues a job. The only error that it allows is the one that tells a caller to try again.
func (keyspace) offers(t *testing.T, f *fixture.Fixture, job waybill.NewEvent) (isAccepted bool) {
	_, err := f.Enqueue(t.Context(), fixture.Queue, job)
	if err != nil {
		require.ErrorIs(t, err, waybill.ErrUnavailable)
	}
	return err == nil
}

func (k keyspace) makesWayForAColumn(t *testing.T) {
	k.direct.Exec(t, "ALTER TABLE waybill_sources DROP COLUMN delay")
	submit := func(context string) {
		k.gate.Script(t, "SET @@ddl_strategy = 'vitess --postpone-completion', @@migration_context = '"+context+"';\n"+
			"ALTER TABLE waybill_sources COMMENT 'copied';")
		dbtest.Eventually(t, "it runs", func() bool { return k.migrations(t, "migration_status = 'running'") == 1 })
	}
	log := &dbtest.Log{}
	options := schema.Options{Logger: log.Logger()}
	submit("somebody-else")
	ensured := dbtest.Go(func() error {
		_, err := schema.EnsureSchema(t.Context(), k.gate.SQL, options)
		return err
	})
	log.Await(t, "Vitess's migration")
	require.Empty(t, ensured)
	k.gate.Exec(t, "ALTER VITESS_MIGRATION COMPLETE ALL")
	require.NoError(t, dbtest.Receive(t, ensured))

	k.direct.Exec(t, "ALTER TABLE waybill_sources DROP COLUMN delay")
	submit("waybill:earlier")
	report, err := schema.EnsureSchema(t.Context(), k.gate.SQL, options)
	require.NoError(t, err)
	require.Empty(t, report.Changes)
	require.Equal(t, 1, k.migrations(t, "migration_context = 'waybill:earlier' AND migration_status IN ('cancelled', 'failed')"))
}

func (k keyspace) ridesOutKills(t *testing.T) {
	f := k.newQueue(t)
	for name, server := range map[string]*process.Server{"vtgate": k.cluster.Gate, "vttablet": k.tablet} {
		lease := f.Held()
		server.Kill()
		job := waybill.NewEvent{Key: name, Payload: []byte(name)}
		require.False(t, k.offers(t, f, job), name)
		require.NoError(t, server.Start(t.Context()))
		require.NoError(t, k.cluster.Await(t.Context(), "app"))
		dbtest.Eventually(t, "a job is accepted", func() bool { return k.offers(t, f, job) })
		if err := f.Complete(t.Context(), lease); err != nil { // It may have expired on a slow machine.
			require.ErrorIs(t, err, waybill.ErrLeaseLost)
		}
		claimed := f.Take(5)
		require.Contains(t, fixture.Payloads(claimed), name)
		_, err := f.CompleteMany(t.Context(), fixture.Leases(claimed))
		require.NoError(t, err)
	}
}

func (k keyspace) passesTheDoctor(t *testing.T) {
	levels := map[string]doctor.Level{}
	for _, finding := range doctor.Examine(t.Context(), k.gate.URL, waybill.Options{SecretKey: fixture.SecretKey}) {
		assert.NotEqual(t, doctor.Failure, finding.Level, finding)
		levels[finding.Check] = finding.Level
	}
	for check, want := range map[string]doctor.Level{"connection": doctor.Warning, "rights": doctor.Skipped, "schema": doctor.OK, "writes": doctor.OK} {
		assert.Equal(t, want, levels[check], check)
	}
}

func (k keyspace) refusesByName(t *testing.T) {
	f, ctx := k.newQueue(t), t.Context()
	k.gate.Exec(t, "CREATE TABLE orders (id bigint PRIMARY KEY)")
	_, err := f.Track(ctx, "orders", waybill.TrackOptions{})
	require.ErrorContains(t, err, "Vitess has no triggers")

	payload := make([]byte, 17<<20)
	rand.Read(payload)
	_, err = f.Enqueue(ctx, fixture.Queue, waybill.NewEvent{Payload: payload})
	require.ErrorIs(t, err, waybill.ErrTooLarge)
	for range 2 {
		f.Put(waybill.NewEvent{Payload: payload[:15<<20]})
	}
	claimed, err := f.Claim(ctx, fixture.Queue, waybill.ClaimOptions{Max: 2, MaxBytes: 64 << 20})
	require.NoError(t, err)
	require.Len(t, claimed, 2)
	require.True(t, bytes.Equal(payload[:15<<20], claimed[1].Event.Payload))

	_, err = waybill.Open(ctx, k.cluster.URL("app:0"), waybill.Options{})
	require.ErrorContains(t, err, "with no shard")

	server, err := k.cluster.StartMySQL(ctx, "8.4")
	require.NoError(t, err)
	for i, shard := range []string{"-80", "80-"} {
		name := fmt.Sprint("part", i)
		createOn(t, server, name)
		_, err := k.cluster.AddTablet(ctx, "wide", shard, server, name)
		require.NoError(t, err)
	}
	dbtest.Eventually(t, "it is refused for its shards", func() bool {
		_, err := waybill.Open(ctx, k.cluster.URL("wide"), waybill.Options{})
		require.Error(t, err)
		return strings.Contains(err.Error(), "has 2 shards")
	})
}
