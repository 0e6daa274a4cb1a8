package schema

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
)

// The tests that need Vitess are in internal/systemtest/keyspace.

func TestEachPartitionHasEveryTableWithItsKeyspaceID(t *testing.T) {
	t.Parallel()
	single, err := thisRelease(database.MySQL)
	require.NoError(t, err)
	for _, n := range []int{1, 16, partition.Most} {
		report, err := PlanPartitions(n)
		require.NoError(t, err)
		created := map[string]string{}
		for _, c := range report.Changes {
			if c.kind == newTable {
				created[c.Table] = strings.Join(c.Statements, ";")
			}
		}
		require.Len(t, created, n*(len(single.Tables)+2)+1)
		require.Less(t, len(created), 10_000, "a tablet gives no more rows, and there is one for each table's fingerprint")
		require.Contains(t, created["waybill_outbox"], fmt.Sprintf("DIV %d)", 256/n))
		delete(created, "waybill_outbox")
		for name, statement := range created {
			var p int
			_, err := fmt.Sscanf(name, "waybill_p%d_", &p)
			require.NoError(t, err)
			require.Contains(t, statement, "CREATE TABLE "+name+" (")
			require.Contains(t, statement, fmt.Sprintf("keyspace_id binary(1) NOT NULL DEFAULT 0x%02x,", p*256/n))
		}
	}
}

func TestPrintedPartitionsRunOnPlainMySQL(t *testing.T) {
	dbtest.On(t, []database.Dialect{database.MySQL}, func(t *testing.T, db *dbtest.DB) {
		var script strings.Builder
		require.NoError(t, PrintTables(&script, "mysql", Options{Partitions: 2}))
		db.Script(t, script.String())
		const rows = "SELECT GROUP_CONCAT(name, '=', value ORDER BY name) FROM waybill_p1_meta WHERE keyspace_id = 0x80"
		require.Equal(t, "log_head=0,partitions=2,payload_compression=1,routes_version=-1,schema_fence=2,schema_oldest_binary=2,schema_version=2",
			dbtest.Value[string](t, db, rows))
		_, err := Plan(t.Context(), db.SQL, Options{Partitions: 2})
		require.ErrorContains(t, err, "only for a sharded Vitess keyspace")
	})
}

func TestPrintingPartitionsRefusesWhatCannotHaveThem(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	require.ErrorContains(t, PrintTables(&out, "postgres", Options{Partitions: 2}), "whose dialect is mysql")
	require.ErrorContains(t, PrintTables(&out, "mysql", Options{Partitions: 3}), "a power of two")
	require.ErrorContains(t, PrintTables(&out, "mysql", Options{Partitions: 2, Tables: files}), "Options.Tables is not for")
	require.ErrorContains(t, PrintVSchema(&out, VSchemaOptions{}), "a power of two")
	require.Empty(t, out.String())
}

const shopVSchema = `{"sharded": true, "foreign_key_mode": "disallow",
	"vindexes": {"by_customer": {"type": "hash", "params": {}}},
	"tables": {"orders": {"column_vindexes": [{"column": "customer", "name": "by_customer"}], "auto_increment": {"column": "id"}}}}`

func printedVSchema(t *testing.T, existing, vindex string) (text string, v vschema) {
	t.Helper()
	options := VSchemaOptions{Partitions: 2, Vindex: vindex}
	if existing != "" {
		options.Existing = []byte(existing)
	}
	var out strings.Builder
	require.NoError(t, PrintVSchema(&out, options))
	require.NoError(t, json.Unmarshal([]byte(out.String()), &v))
	return out.String(), v
}

func TestVSchemaPlacesEveryTableAndKeepsTheApplications(t *testing.T) {
	t.Parallel()
	const byKeyspaceID = `{"column": "keyspace_id", "name": "waybill_keyspace_id"}`
	outboxBy := func(vindex string) string {
		return `{"column_vindexes": [{"column": "shard_key", "name": "` + vindex + `"}, ` + byKeyspaceID + `]}`
	}
	alone, v := printedVSchema(t, "", "")
	require.True(t, v.Sharded)
	require.JSONEq(t, `{"type": "binary"}`, string(v.Vindexes["waybill_keyspace_id"]))
	require.JSONEq(t, `{"type": "xxhash"}`, string(v.Vindexes["xxhash"]))
	require.JSONEq(t, `{"column_vindexes": [`+byKeyspaceID+`], "pinned": "80"}`, string(v.Tables["waybill_p1_parcels"]))
	require.JSONEq(t, outboxBy("xxhash"), string(v.Tables["waybill_outbox"]))
	again, _ := printedVSchema(t, alone, "")
	require.Equal(t, alone, again)

	merged, withShop := printedVSchema(t, shopVSchema, "by_customer")
	require.Len(t, withShop.Tables, len(v.Tables)+1)
	require.Contains(t, merged, `"foreign_key_mode": "disallow"`)
	require.Contains(t, string(withShop.Tables["orders"]), "auto_increment")
	require.JSONEq(t, `{"type": "hash", "params": {}}`, string(withShop.Vindexes["by_customer"]))
	require.JSONEq(t, outboxBy("by_customer"), string(withShop.Tables["waybill_outbox"]))
	again, _ = printedVSchema(t, merged, "")
	require.Equal(t, merged, again, "an upgrade keeps the vindex that was chosen")
}

func TestVSchemaIsNotMergedByGuessing(t *testing.T) {
	t.Parallel()
	for existing, want := range map[string]string{
		shopVSchema:                  `name the vindex that places the application's rows; the existing VSchema has "by_customer"`,
		`{"tables": {"orders": {}}}`: "has tables and is not sharded",
		``:                           "is not JSON",
		`null`:                       "is not JSON",
		`{"tables": []}`:             "is not JSON",
	} {
		var out strings.Builder
		require.ErrorContains(t, PrintVSchema(&out, VSchemaOptions{Partitions: 2, Existing: []byte(existing)}), want)
		require.Empty(t, out.String())
	}
}

func TestAStartAsksAboutEachPartitionAndEachKindOfTable(t *testing.T) {
	t.Parallel()
	few, err := partitionReleases(partitionsToAskAbout)
	require.NoError(t, err)
	require.Equal(t, tableNames(few), tablesToAskAbout(few, false))

	many, err := partitionReleases(partition.Most)
	require.NoError(t, err)
	require.Equal(t, tableNames(many), tablesToAskAbout(many, true))
	asked := tablesToAskAbout(many, false)
	require.InDelta(t, len(tableNames(few)), len(asked), 2)
	require.Contains(t, asked, "waybill_outbox")
	all := strings.Join(asked, " ") + " "
	for _, p := range many {
		require.Contains(t, all, p.number.Prefix())
	}
	for _, table := range many[1].Tables {
		require.Regexp(t, strings.Replace(table.Name, "_p1_", `_p\d+_`, 1)+" ", all)
	}
}

// Reshard copies each table by way of SHOW CREATE TABLE, and stops unless the copy is shown in the same words.
func TestAPartitionsTablesAreShownAlikeOnceTheyAreCopied(t *testing.T) {
	dbtest.On(t, []database.Dialect{database.MySQL}, func(t *testing.T, db *dbtest.DB) {
		report, err := PlanPartitions(1)
		require.NoError(t, err)
		recreate := func(table, statement string) (shown string) {
			db.Exec(t, statement)
			require.NoError(t, db.SQL.QueryRowContext(t.Context(), "SHOW CREATE TABLE "+table).Scan(&table, &shown))
			db.Exec(t, "DROP TABLE "+table)
			return shown
		}
		for _, change := range report.Changes {
			if !change.changesRows() {
				original := recreate(change.Table, change.Statements[0])
				require.Equal(t, original, recreate(change.Table, original))
			}
		}
	})
}
