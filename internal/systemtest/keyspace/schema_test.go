//go:build unix

// Package keyspace_test checks the tables and the VSchema of a sharded keyspace, as the schema and the doctor see them.
package keyspace_test

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/fence"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/vitess"
	"github.com/waybillhq/waybill/pkg/outbox"
	"github.com/waybillhq/waybill/pkg/schema"
)

// keyspace has two partitions. If it has two shards, low is the home of the first and high that of the second.
type keyspace struct {
	name    string
	cluster *vitess.Cluster
	options schema.Options

	gate, low, high *dbtest.DB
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

func open(t *testing.T, cluster *vitess.Cluster, name string) keyspace {
	shards := cluster.Shards(name)
	return keyspace{
		name: name, cluster: cluster, options: schema.Options{Partitions: 2, Logger: new(dbtest.Log).Logger()},
		gate: connect(t, cluster.URL(name)), low: connect(t, shards[0].URL()), high: connect(t, shards[len(shards)-1].URL()),
	}
}

// The steps share one keyspace, and each leaves it whole for the next.
func TestASchemaOnShards(t *testing.T) {
	if !dbtest.BehindVitess() {
		t.Skip("make test-vitess runs it")
	}
	cluster, err := vitess.Start(t.Context()) // vtcombo cannot run a migration.
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, cluster.Remove()) })
	require.NoError(t, cluster.AddKeyspace(t.Context(), vitess.Keyspace{Name: "app"}))
	k := open(t, cluster, "app")

	require.True(t, t.Run("replicas create the tables together, once there is a VSchema", k.createsTheTables))
	t.Run("a current keyspace is only read", k.onlyReads)
	t.Run("what only one shard lacks is mended there", k.mendsOneShard)
	t.Run("a plan can be pasted", k.pastesAPlan)
	t.Run("drift names its shard", k.reportsDrift)
	t.Run("a large index is built later", k.buildsALargeIndex)
	t.Run("a wrong VSchema is refused", k.refusesAWrongVSchema)
	t.Run("another layout is refused", k.refusesAnotherLayout)
	t.Run("the fence is raised in each partition", k.raisesTheFence)
	t.Run("the doctor looks at every shard and partition", k.passesTheDoctor)
	t.Run("the doctor's remedies reach the right partition", k.isMendedByTheDoctor)
	t.Run("an emit lands on the shard of its key", k.emitsByShardKey)

	// A second keyspace comes only now, since a young vtgate can move its locks from one to another.
	require.NoError(t, cluster.AddKeyspace(t.Context(), vitess.Keyspace{Name: "one", Shards: vitess.OneShard}))
	t.Run("one shard needs its partitions too", open(t, cluster, "one").refusesOneShardWithoutPartitions)
	t.Run("the doctor points to a shard that is down", k.namesALostShard)
}

func (k keyspace) vschema(t *testing.T, options schema.VSchemaOptions) string {
	var text strings.Builder
	require.NoError(t, schema.PrintVSchema(&text, options))
	return text.String()
}

func (k keyspace) applyVSchema(t *testing.T, text string) {
	require.NoError(t, k.cluster.ApplyVSchema(t.Context(), k.name, text))
}

func (k keyspace) applyOwnVSchema(t *testing.T) {
	k.applyVSchema(t, k.vschema(t, schema.VSchemaOptions{Partitions: 2}))
}

func (k keyspace) ensure(t *testing.T) error {
	_, err := schema.EnsureSchema(t.Context(), k.gate.SQL, k.options)
	return err
}

func (k keyspace) plan(t *testing.T) schema.Report {
	report, err := schema.Plan(t.Context(), k.gate.SQL, k.options)
	require.NoError(t, err)
	return report
}

func (k keyspace) requireCurrent(t *testing.T) {
	t.Helper()
	report := k.plan(t)
	require.Empty(t, report.Changes)
	require.Empty(t, report.Drifts)
	require.Empty(t, report.Extras)
	require.Empty(t, report.Fence)
	require.EqualValues(t, schema.Version, report.DatabaseVersion)
}

func (k keyspace) ensureTogether(t *testing.T) {
	var results []<-chan error
	for range 3 {
		results = append(results, dbtest.Go(func() error { return k.ensure(t) }))
	}
	for _, result := range results {
		require.NoError(t, <-result) // It has a timeout of its own.
	}
	k.requireCurrent(t)
}

func whatOf(changes []schema.Change) []string {
	return slicex.Map(changes, func(c schema.Change) string { return c.What })
}

const ownTables = "information_schema.tables WHERE table_schema = DATABASE() AND table_name LIKE 'waybill%'"

func (k keyspace) createsTheTables(t *testing.T) {
	require.ErrorContains(t, k.ensure(t), "the VSchema of the keyspace app lacks waybill_p0_activity")
	require.Zero(t, k.low.Count(t, ownTables))
	k.applyOwnVSchema(t)
	verify := k
	verify.options.VerifyOnly = true
	require.ErrorIs(t, verify.ensure(t), schema.ErrIncomplete)

	k.ensureTogether(t)
	require.NoError(t, verify.ensure(t))
	empty, err := schema.PlanPartitions(2)
	require.NoError(t, err)
	for home, shard := range []*dbtest.DB{k.low, k.high} {
		require.Equal(t, len(empty.Changes)-2, shard.Count(t, ownTables))
		require.Equal(t, 1, shard.Count(t, fmt.Sprintf("waybill_p%d_meta WHERE name = 'partitions' AND value = 2", home)))
		require.Zero(t, shard.Count(t, fmt.Sprintf("waybill_p%d_meta", 1-home)))
	}
}

// The connection is as an application might lend it, and has to come back as it was.
func (k keyspace) onlyReads(t *testing.T) {
	k.gate = connect(t, k.gate.URL)
	k.gate.SQL.SetMaxOpenConns(1)
	k.gate.Exec(t, "SET autocommit = 0, transaction_mode = 'single'")
	count := func(kind string) int {
		return dbtest.Value[int](t, k.low, "SELECT count_star FROM performance_schema.events_statements_summary_global_by_event_name "+
			"WHERE event_name = 'statement/sql/"+kind+"'")
	}
	log := &dbtest.Log{}
	k.options.Logger = log.Logger()
	before := count("show_create_table")
	require.NoError(t, k.ensure(t))
	require.Empty(t, log.String())
	require.Equal(t, k.low.Count(t, ownTables)/2+1, count("show_create_table")-before, "one for each shape")
	require.Equal(t, "app", dbtest.Value[string](t, k.gate, "SELECT DATABASE()"))
}

func (k keyspace) damage(t *testing.T) {
	k.low.Exec(t, "DROP TABLE waybill_p1_parcels")
	k.high.Exec(t, "ALTER TABLE waybill_p0_sources DROP COLUMN delay")
	k.high.Exec(t, "ALTER TABLE waybill_p1_sources DROP COLUMN delay")
	k.low.Exec(t, "ALTER TABLE waybill_p1_deliveries DROP KEY idx_review_at")
	for _, shard := range []*dbtest.DB{k.low, k.high} {
		shard.Exec(t, "ALTER TABLE waybill_outbox DROP COLUMN actor")
	}
}

func (k keyspace) mendsOneShard(t *testing.T) {
	k.damage(t)
	report := k.plan(t)
	require.ElementsMatch(t, []string{
		"table waybill_p1_parcels on shard -80", "index idx_review_at on waybill_p1_deliveries on shard -80",
		"column waybill_p0_sources.delay on shard 80-", "column waybill_p1_sources.delay on shard 80-",
		"column waybill_outbox.actor on shard -80", "column waybill_outbox.actor on shard 80-",
	}, whatOf(report.Changes))
	require.Equal(t, []schema.Index{{Table: "waybill_p1_deliveries", Name: "idx_review_at", Columns: []string{"review_at"}}}, report.MissingIndexes)
	k.ensureTogether(t)
}

func (k keyspace) pastesAPlan(t *testing.T) {
	k.damage(t)
	var script strings.Builder
	require.NoError(t, k.plan(t).WriteSQL(&script))
	k.gate.Script(t, script.String())
	k.requireCurrent(t)
}

func (k keyspace) reportsDrift(t *testing.T) {
	k.high.Exec(t, "ALTER TABLE waybill_p1_tenants ADD COLUMN note text")
	k.high.Exec(t, "ALTER TABLE waybill_p1_activity DROP KEY idx_tenant, ADD KEY idx_tenant (tenant)")
	k.low.Exec(t, "CREATE TABLE waybill_p1_later (id int PRIMARY KEY)")
	require.ErrorContains(t, k.ensure(t), "on shard 80-, index idx_tenant on waybill_p1_activity is (tenant) and should be UNIQUE")
	report := k.plan(t)
	require.Len(t, report.Drifts, 1)
	require.Len(t, report.Extras, 2)
	remedy := strings.NewReplacer("after ", "", ", run: ", ";\n").Replace(report.Drifts[0].Remedy)
	for _, script := range []string{remedy, report.Extras[0].Drop, report.Extras[1].Drop} {
		connect(t, k.gate.URL).Script(t, strings.ReplaceAll(script, "; ", ";\n")+";")
	}
	k.requireCurrent(t)
}

func (k keyspace) buildsALargeIndex(t *testing.T) {
	log := &dbtest.Log{}
	k.options.LargeTable, k.options.Logger = 2, log.Logger()
	k.high.Exec(t, "INSERT INTO waybill_p1_parcels (home, token, events) VALUES (0, 1, ''), (0, 2, ''), (0, 3, '')")
	for _, lacking := range [][]*dbtest.DB{{k.high}, {k.low, k.high}} {
		for _, shard := range lacking {
			shard.Exec(t, "ALTER TABLE waybill_p1_parcels DROP KEY idx_home_id")
		}
		report, err := schema.EnsureSchema(t.Context(), k.gate.SQL, k.options)
		require.NoError(t, err)
		require.Len(t, report.Changes, 1)
		require.Equal(t, schema.LargeIndex, report.Changes[0].Class)
		require.NoError(t, schema.BuildIndexes(t.Context(), k.gate.SQL, k.options, func(status schema.BuildStatus) {
			require.Zero(t, status.Failures, log)
		}))
		k.requireCurrent(t)
	}
	require.Equal(t, 3, k.high.Count(t, "waybill_p1_parcels WHERE keyspace_id = 0x80"))
	k.high.Exec(t, "DELETE FROM waybill_p1_parcels")
}

func (k keyspace) refusesAWrongVSchema(t *testing.T) {
	defer k.applyOwnVSchema(t)
	right := strings.Join(strings.Fields(k.vschema(t, schema.VSchemaOptions{Partitions: 2})), "")
	for _, c := range []struct{ old, replacement, want string }{
		{`"binary"`, `"xxhash"`, "has the wrong vindexes for waybill_p0_activity"},
		{`"waybill_p1_events"`, `"events"`, "lacks waybill_p1_events;"},
		{`"shard_key"`, `"tenant"`, "has the wrong vindexes for waybill_outbox;"},
		{`"xxhash"},{"column":"keyspace_id","name":"waybill_keyspace_id"}`, `"xxhash"}`, "has the wrong vindexes for waybill_outbox;"},
		{`"pinned":"80"},"waybill_p1_erasures"`, `"pinned":""},"waybill_p1_erasures"`, "does not pin waybill_p1_deliveries"},
		{right, `{}`, "is not sharded"},
	} {
		k.applyVSchema(t, strings.Replace(right, c.old, c.replacement, 1))
		err := k.ensure(t)
		require.ErrorContains(t, err, c.want)
		require.ErrorContains(t, err, "--schema-partitions 2 --vschema --merge")
		require.Contains(t, k.plan(t).Drifts[0].Problem, strings.TrimSuffix(c.want, ";"))
	}
}

func (k keyspace) refusesAnotherLayout(t *testing.T) {
	with := func(partitions int) error {
		other := k
		other.options.Partitions = partitions
		return other.ensure(t)
	}
	require.ErrorContains(t, with(0), "has 2 shards; set schema.partitions")
	require.ErrorContains(t, with(1), "the shard 80- begins inside")
	require.ErrorContains(t, with(4), "set schema.partitions to 2, not 4")
	_, err := schema.EnsureSchema(t.Context(), k.gate.SQL, schema.Options{Partitions: 2, Tables: fstest.MapFS{}})
	require.ErrorContains(t, err, "Options.Tables is not for a sharded keyspace")

	// A creation that was interrupted has recorded no number yet.
	k.low.Exec(t, "DELETE FROM waybill_p0_meta")
	k.high.Exec(t, "DELETE FROM waybill_p1_meta")
	require.ErrorContains(t, with(4), "set schema.partitions to the number that it was created for")
	require.NoError(t, k.ensure(t))

	k.high.Exec(t, "ALTER TABLE waybill_p1_events ALTER keyspace_id SET DEFAULT 0x10")
	const restore = "ALTER TABLE waybill_p1_events MODIFY COLUMN keyspace_id binary(1) NOT NULL DEFAULT 0x80"
	require.ErrorContains(t, k.ensure(t), restore)
	k.high.Exec(t, restore)

	k.high.Exec(t, "CREATE TABLE waybill_meta (id int PRIMARY KEY)")
	require.ErrorContains(t, k.ensure(t), "the tables of a Waybill without partitions")
	k.high.Exec(t, "DROP TABLE waybill_meta")
	k.high.Exec(t, "ALTER TABLE waybill_outbox DROP COLUMN shard_key")
	require.ErrorContains(t, k.ensure(t), "the tables of a Waybill without partitions")
	k.high.Exec(t, "DROP TABLE waybill_outbox")
	require.NoError(t, k.ensure(t))

	k.high.Exec(t, "UPDATE waybill_p1_meta SET value = value + 1 WHERE name = ?", fence.OldestRow)
	require.ErrorContains(t, k.ensure(t), "so upgrade it")
	k.high.Exec(t, "UPDATE waybill_p1_meta SET value = value - 1 WHERE name = ?", fence.OldestRow)
	k.requireCurrent(t)
}

func (k keyspace) raisesTheFence(t *testing.T) {
	k.high.Exec(t, "DELETE FROM waybill_p1_meta WHERE name = ?", fence.RaisedRow)
	require.Equal(t, fence.Unfinished, k.plan(t).Fence)
	report, err := schema.Fence(t.Context(), k.gate.SQL, schema.FenceOptions{Options: k.options, DryRun: true})
	require.NoError(t, err)
	require.Len(t, report.Changes, 1)
	require.Equal(t, "waybill_p1_meta", report.Changes[0].Table)
	_, err = schema.Fence(t.Context(), k.gate.SQL, schema.FenceOptions{Options: k.options})
	require.NoError(t, err)
	k.requireCurrent(t)
}

func (k keyspace) emitsByShardKey(t *testing.T) {
	defer k.applyOwnVSchema(t)
	emitter, err := outbox.New(outbox.Options{Dialect: outbox.MySQL, Sharded: true})
	require.NoError(t, err)
	k.gate.Exec(t, "CREATE TABLE orders (customer bigint PRIMARY KEY)")
	for _, vindex := range []string{"xxhash", "hash"} {
		shop := `{"sharded": true, "vindexes": {"by_customer": {"type": "` + vindex + `"}},
			"tables": {"orders": {"column_vindexes": [{"column": "customer", "name": "by_customer"}]}}}`
		k.applyVSchema(t, k.vschema(t, schema.VSchemaOptions{Partitions: 2, Existing: []byte(shop), Vindex: "by_customer"}))
		require.NoError(t, k.ensure(t))
		for customer := range 16 {
			k.gate.Exec(t, "INSERT INTO orders (customer) VALUES (?)", customer)
			_, err := emitter.Emit(t.Context(), k.gate.SQL, outbox.Event{Type: "t", ShardKey: fmt.Sprint(customer)})
			require.NoError(t, err)
		}
		for home, shard := range []*dbtest.DB{k.low, k.high} {
			orders := shard.Count(t, "orders")
			require.Positive(t, orders)
			require.Equal(t, orders, shard.Count(t, fmt.Sprint("waybill_outbox JOIN orders ON customer = shard_key WHERE part = ", home)))
			shard.Script(t, "DELETE FROM orders;\nDELETE FROM waybill_outbox;")
		}
	}
}

func (k keyspace) refusesOneShardWithoutPartitions(t *testing.T) {
	k.applyOwnVSchema(t)
	var script strings.Builder
	require.NoError(t, schema.PrintTables(&script, "mysql", k.options))
	k.gate.Script(t, script.String())
	k.requireCurrent(t)
	k.options.Partitions = 0
	require.ErrorContains(t, k.ensure(t), "has 2 partitions of Waybill's; set schema.partitions to 2")
}
