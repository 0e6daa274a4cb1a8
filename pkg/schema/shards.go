package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// shardedServer is a sharded Vitess keyspace. Every shard has every partition's tables, since a reshard may send a partition
// to any. A session that is not aimed changes all shards, but reads the catalog of only one.
type shardedServer struct {
	vitessServer
	keyspace   string
	partitions []partitionRelease

	// shapes keeps each table that has been read, for all the partitions and shards that have the same.
	shapes map[string]table

	// vschemaFaults is nil until the VSchema has been checked, which is once in a call.
	vschemaFaults []Drift

	// isThorough checks the vindexes of every table, however many there are.
	isThorough bool
}

// shard is one of those that serve the keyspace.
type shard struct {
	name string

	// target is the database that aims a session at it. It has the rows of the partitions from first until the next shard's.
	target string
	first  partition.Number
}

var errShardedApplication = errors.New("Options.Tables is not for a sharded keyspace, where a table also needs its place in " +
	"the VSchema; keep your own tables with vtctldclient ApplySchema")

// preparePartitions readies a run for Options.Partitions.
func (r *run) preparePartitions(keyspace string) error {
	if r.Tables != nil {
		return errShardedApplication
	}
	if err := database.CheckNamespace(r.dialect, r.Name); err != nil {
		return err
	}
	partitions, err := partitionReleases(partition.Count(r.Partitions))
	if err != nil {
		return err
	}
	r.sharded = &shardedServer{
		vitessServer: vitessServer{&mysqlServer{}}, keyspace: keyspace, partitions: partitions, shapes: map[string]table{},
	}
	r.server, r.release = r.sharded, partitions[0].release
	return nil
}

// refusePartitions keeps Waybill from starting afresh beside its partitions, in a keyspace that has only one shard. If the
// tables of a single database are there too, that is in the middle of a move, and may go on.
func refusePartitions(ctx context.Context, db *sql.DB, keyspace string) error {
	metas, err := texts(ctx, db, `
		SELECT table_name FROM information_schema.tables
		WHERE table_schema = DATABASE() AND REGEXP_LIKE(table_name, '^waybill_(p[0-9]+_)?meta$')`)
	if err != nil {
		return fmt.Errorf("look for partitions: %w", err)
	}
	if len(metas) == 0 || slices.Contains(metas, metaTable) {
		return nil
	}
	return fmt.Errorf("the keyspace %s has %d partitions of Waybill's; set schema.partitions to %[2]d", keyspace, len(metas))
}

func (s *shardedServer) count() partition.Count {
	return partition.Count(len(s.partitions))
}

// findShards returns them in the order of their ranges.
func (s *shardedServer) findShards(ctx context.Context, conn *sql.Conn) ([]shard, error) {
	names, err := database.Shards(ctx, conn, s.keyspace)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("no shard serves the keyspace %s", s.keyspace)
	}
	if err := s.count().CheckShards(names); err != nil {
		return nil, err
	}
	shards := make([]shard, len(names))
	for n, name := range names {
		first, _ := s.count().FirstOn(name)
		shards[n] = shard{name: name, target: s.count().Target(s.keyspace, first), first: first}
	}
	slices.SortFunc(shards, func(a, b shard) int { return int(a.first - b.first) })
	return shards, nil
}

// homeOf returns the one of the shards that has a partition's rows.
func homeOf(p partition.Number, shards []shard) (home shard) {
	for _, candidate := range shards {
		if candidate.first <= p {
			home = candidate
		}
	}
	return home
}

func use(databaseName string) string {
	return "USE " + model.Quote("`", databaseName)
}

// aimed runs work with a session aimed at one shard, and then puts it back. It commits, since a borrowed connection may
// have autocommit off, and a transaction may be held to one shard.
func (s *shardedServer) aimed(ctx context.Context, conn *sql.Conn, target string, work func() error) error {
	err := database.ExecAll(ctx, conn, "COMMIT", use(target))
	if err == nil {
		err = work()
	}
	if backErr := database.ExecAll(ctx, conn, "COMMIT", use(s.keyspace)); backErr != nil {
		database.Discard(conn) // It may be the application's.
		if err == nil {
			return backErr
		}
	}
	return err
}

// blockers looks on every shard.
func (s *shardedServer) blockers(ctx context.Context, conn *sql.Conn, tableName string, l lock) (all []session, _ error) {
	shards, err := s.findShards(ctx, conn)
	for _, on := range shards {
		err = errors.Join(err, s.aimed(ctx, conn, on.target, func() error {
			found, err := s.vitessServer.blockers(ctx, conn, tableName, l)
			for _, blocker := range found {
				blocker.state = "on shard " + on.name + ", " + blocker.state
				all = append(all, blocker)
			}
			return err
		}))
	}
	return all, err
}
