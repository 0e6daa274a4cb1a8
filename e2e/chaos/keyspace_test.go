package chaos

import (
	"database/sql"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/vitess"
	"github.com/waybillhq/waybill/pkg/schema"
)

const (
	keyspaceName                 = "chaos"
	partitions   partition.Count = 4

	ledgerVSchema = `{"sharded": true, "vindexes": {"xxhash": {"type": "xxhash"}},
		"tables": {"ledger": {"column_vindexes": [{"column": "shard_key", "name": "xxhash"}]}}}`
)

// keyspace is a sharded one, on a real cluster.
type keyspace struct {
	*vitess.Cluster

	// gate goes through the vtgate.
	gate *cluster

	// watched go straight to the MySQL of each shard that there has been.
	watched map[string]*cluster
}

// shardedCluster has two shards. Its own pool is an application's, whose transactions must keep to one shard.
func shardedCluster(t *testing.T) *cluster {
	started, err := vitess.Start(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, started.Remove()) })
	require.NoError(t, started.AddKeyspace(t.Context(), vitess.Keyspace{Name: keyspaceName}))
	var vschema, tables strings.Builder
	require.NoError(t, schema.PrintVSchema(&vschema, schema.VSchemaOptions{Partitions: int(partitions), Existing: []byte(ledgerVSchema)}))
	require.NoError(t, started.ApplyVSchema(t.Context(), keyspaceName, vschema.String()))
	require.NoError(t, schema.PrintTables(&tables, "mysql", schema.Options{Partitions: int(partitions)}))
	require.NoError(t, started.CreateTables(t.Context(), keyspaceName, tables.String()))
	c := clusterAt(t, started.URL(keyspaceName)+"?transaction_mode=%27single%27&interpolateParams=true")
	c.keyspace = &keyspace{Cluster: started, gate: c, watched: map[string]*cluster{}}
	return c
}

func clusterAt(t *testing.T, address string) *cluster {
	u, err := url.Parse(address)
	require.NoError(t, err)
	c := &cluster{DB: &dbtest.DB{Dialect: database.MySQL, Driver: "mysql", URL: address}, hosts: []string{u.Host}}
	c.SQL, err = sql.Open(c.Driver, c.dsn(c.hosts))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, c.SQL.Close()) })
	return c
}

// tenantOfEachPartition is in the order of the partitions.
func tenantOfEachPartition() (tenants []string) {
	for i := 0; len(tenants) < int(partitions); i++ {
		if tenant := fmt.Sprint("tenant-", i); int(partitions.Of(tenant)) == len(tenants) {
			tenants = append(tenants, tenant)
		}
	}
	return tenants
}

func (k *keyspace) watch(t *testing.T) {
	k.gate.Exec(t, `CREATE TABLE ledger (id serial PRIMARY KEY, shard_key varbinary(255) NOT NULL, line varchar(100),
		made_at timestamp(6) NOT NULL DEFAULT current_timestamp(6), KEY (made_at))`)
	k.watchShards(t)
}

// watchShards makes its triggers behind the back of Vitess, which has none. Reshard does not copy them, so nothing is
// noted from its switch until this is called again.
func (k *keyspace) watchShards(t *testing.T) {
	for _, shard := range k.Shards(keyspaceName) {
		c := clusterAt(t, shard.URL())
		c.Exec(t, "CREATE DATABASE watch")
		c.Exec(t, "CREATE TABLE watch.changes (id serial PRIMARY KEY, line varchar(100))")
		for p := range partition.Number(partitions) {
			c.noteChanges(t, p.Prefix()+"deliveries", "watch.changes")
		}
		k.watched[shard.Name] = c
	}
}

func (k *keyspace) changes(t *testing.T) (all []string, _ error) {
	for _, c := range k.watched {
		lines, err := c.lines(t, "SELECT line FROM watch.changes")
		if err != nil {
			return nil, err
		}
		all = append(all, lines...)
	}
	return all, nil
}

// unfinished reads every partition's tables on every shard, so it also finds work that is where nobody would look. It
// follows an event's way, so that one which moves on meanwhile is not missed.
func (k *keyspace) unfinished(t *testing.T) (all []string, _ error) {
	const onItsWay = `SELECT concat('row ', id, ' is not collected') FROM ` + partition.Outbox + `
		UNION ALL SELECT concat('row ', id, ' is staged') FROM waybill_outbox
		UNION ALL SELECT concat('parcel ', id, ' is not forwarded') FROM waybill_parcels`
	for _, query := range []string{onItsWay, leftToDo} {
		for _, shard := range k.Shards(keyspaceName) {
			for p := range partition.Number(partitions) {
				lines, err := k.watched[shard.Name].lines(t, p.Renamer().Replace(query))
				if err != nil {
					return nil, err
				}
				all = append(all, lines...)
			}
		}
	}
	return all, nil
}
