package database

import (
	"context"
	"errors"
	"fmt"

	"github.com/waybillhq/waybill/internal/database/partition"
)

// Partition is the part of a sharded keyspace at which a pool's sessions are aimed.
type Partition struct {
	partition.Number
	Of partition.Count

	// Target is the name of the sessions' database.
	Target string
}

// OpenPartitions returns a pool for each partition of db's keyspace, which has yet to connect. With a pool to itself, a
// partition whose shard is down cannot take the others' connections. Closing db closes them.
func (db *DB) OpenPartitions(ctx context.Context, rawURL string, n partition.Count) ([]*DB, error) {
	target, err := ParseURL(rawURL)
	if err != nil {
		return nil, err
	}
	if !db.Vitess {
		return nil, errors.New("partitions are only for a sharded Vitess keyspace, and this database is not behind a vtgate")
	}
	target.beforeLogin, _ = ctx.Value(loginKey{}).(LoginFunc)
	for p := range partition.Number(n) {
		aimed := target
		aimed.mysql = target.MySQL()
		aimed.mysql.DBName = n.Target(db.Keyspace, p)
		pool, err := openMySQL(aimed, db.connections)
		if err != nil {
			return nil, fmt.Errorf("open partition %d of %s: %w", p, target, target.explain(err))
		}
		db.partitions = append(db.partitions, &DB{
			Server: db.Server, SQL: pool, MultiStatements: db.MultiStatements, connections: db.connections,
			Partition: &Partition{Number: p, Of: n, Target: aimed.mysql.DBName},
		})
	}
	return db.partitions, nil
}
