//go:build unix

package vitess

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	orders        = "CREATE TABLE orders (customer varbinary(20) PRIMARY KEY)"
	fourOrders    = "INSERT INTO orders (customer) VALUES ('acme'), ('é'), (''), ('5')" // One in each quarter.
	ordersVSchema = `{"sharded": true, "vindexes": {"xxhash": {"type": "xxhash"}},
		"tables": {"orders": {"column_vindexes": [{"column": "customer", "name": "xxhash"}]}}}`
)

func needVitess(t *testing.T) {
	if os.Getenv("WAYBILL_TEST_VITESS") != "true" {
		t.Skip("make test-vitess runs it")
	}
}

func ordersByShard(t *testing.T, c *Cluster, keyspace string) (counts []int) {
	for _, shard := range c.Shards(keyspace) {
		db, err := open(addressOf(shard.MySQL), shard.Database)
		require.NoError(t, err)
		var count int
		require.NoError(t, db.QueryRowContext(t.Context(), "SELECT COUNT(*) FROM orders").Scan(&count))
		require.NoError(t, db.Close())
		counts = append(counts, count)
	}
	return counts
}

func TestAComboRoutesByItsVSchema(t *testing.T) {
	needVitess(t)
	ctx := t.Context()
	c, err := StartComboWith(ctx, Keyspace{Name: "two"}, Keyspace{Name: "four", Shards: FourShards})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, c.Remove()) })
	for keyspace, want := range map[string][]int{"two": {2, 2}, "four": {1, 1, 1, 1}} {
		require.NoError(t, execute(ctx, c.Gate.Address, keyspace, orders))
		require.NoError(t, c.ApplyVSchema(ctx, keyspace, ordersVSchema))
		require.NoError(t, execute(ctx, c.Gate.Address, keyspace, fourOrders))
		require.Equal(t, want, ordersByShard(t, c, keyspace))
	}
}

func TestRowsSurviveMoveTablesAKillAndReshard(t *testing.T) {
	needVitess(t)
	ctx := t.Context()
	c, err := Start(ctx)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, c.Remove()) })
	require.NoError(t, c.AddKeyspace(ctx, Keyspace{Name: "old", Shards: Unsharded}))
	require.NoError(t, execute(ctx, c.Gate.Address, "old", orders+";"+fourOrders))
	require.NoError(t, c.AddKeyspace(ctx, Keyspace{Name: "app", Shards: OneShard}))
	require.NoError(t, c.ApplyVSchema(ctx, "app", ordersVSchema))
	require.NoError(t, c.MoveTables(ctx, "old", "app", []string{"orders"}))
	require.Equal(t, []int{4}, ordersByShard(t, c, "app"))

	tablet := c.Shards("app")[0].Tablet
	tablet.Kill()
	require.NoError(t, tablet.Start(ctx))
	require.NoError(t, c.Await(ctx, "app"))

	require.NoError(t, c.Reshard(ctx, "app", TwoShards))
	require.Equal(t, []int{2, 2}, ordersByShard(t, c, "app"))
}
