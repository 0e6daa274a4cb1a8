//go:build unix

package vitess

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

var comboPrograms = []string{"vtcombo", "vtctldclient"}

// StartCombo starts vtcombo, which is a vtgate and its tablets in one process, over one MySQL. Each CREATE DATABASE then
// makes an unsharded keyspace. There is one already, named main.
func StartCombo(ctx context.Context, mysqlVersion string, mysqlFlags ...string) (*Cluster, error) {
	return assemble(ctx, comboPrograms, func(c *Cluster) error {
		return c.startCombo(ctx, []Keyspace{{Name: "main", Shards: Unsharded}}, mysqlVersion, mysqlFlags)
	})
}

// StartComboWith starts a vtcombo that has these keyspaces. It is far cheaper than Start, but cannot lose a tablet or reshard.
func StartComboWith(ctx context.Context, keyspaces ...Keyspace) (*Cluster, error) {
	return assemble(ctx, comboPrograms, func(c *Cluster) error { return c.startCombo(ctx, keyspaces, shardVersion, nil) })
}

func (c *Cluster) startCombo(ctx context.Context, keyspaces []Keyspace, mysqlVersion string, mysqlFlags []string) error {
	mysql, err := c.StartMySQL(ctx, mysqlVersion, mysqlFlags...)
	if err != nil {
		return err
	}
	var topology strings.Builder
	for _, keyspace := range keyspaces {
		// That is only a primary. A count of 0 would mean the default.
		fmt.Fprintf(&topology, ` keyspaces: {name: %q replica_count: 1 rdonly_count: -1`, keyspace.Name)
		for _, name := range keyspace.shards() {
			shard, err := createShard(ctx, mysql, keyspace.Name, name)
			if err != nil {
				return err
			}
			c.shards[keyspace.Name] = append(c.shards[keyspace.Name], shard)
			fmt.Fprintf(&topology, ` shards: {name: %q db_name_override: %q}`, name, shard.Database)
		}
		topology.WriteString("}")
	}
	c.Gate, err = c.startProgram(ctx, "vtcombo", "--mysql-server-port", slices.Concat(gateFlags, accountFlags()),
		"--db-socket="+mysql.Socket(), // Given a port, its replicas would try to follow their primary.
		fmt.Sprintf(`--proto-topo=cells: %q%s`, cell, &topology),
		"--dbddl-plugin=vttest", "--mycnf-server-id=1", "--service-map=grpc-vtctld")
	if err != nil {
		return err
	}
	c.control = c.Gate
	for _, keyspace := range keyspaces {
		if err := c.openKeyspace(ctx, keyspace); err != nil {
			return err
		}
	}
	return nil
}
