package waybill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/fence"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/internal/secret"
	"github.com/waybillhq/waybill/pkg/schema"
)

// shardsRecheck is how soon Run notices a reshard that Waybill cannot follow.
const shardsRecheck = time.Minute

func (c *Client) partitions() partition.Count {
	return partition.Count(c.options.Schema.Partitions)
}

// openPartitions returns none unless the database is a sharded keyspace.
func (c *Client) openPartitions(ctx context.Context) ([]*database.DB, error) {
	if c.partitions() == 0 {
		return nil, nil
	}
	if err := database.CheckShards(ctx, c.db.SQL, c.db.Server, c.partitions()); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	if c.db.Borrowed {
		return nil, fmt.Errorf("%w: on a sharded keyspace, give Open a URL, since each partition needs connections of its own; "+
			"your transactions can still come from your own pool", ErrInvalid)
	}
	return c.db.OpenPartitions(ctx, c.indexes.url, c.partitions())
}

// outagePatience is how long a start waits for any partition, once it has found that not every shard answers.
const outagePatience = 10 * time.Second

// openDuringOutage lets a replica start while a shard is down, for the sake of the others' tenants. It can check or change no
// table, so a partition must say that the keyspace is up to date. Otherwise it returns the outage.
func openDuringOutage(ctx context.Context, url string, options Options, keys secret.Ring, outage error) (*Client, error) {
	db, err := database.AssumeKeyspace(ctx, url, cmp.Or(options.MaxConnections, database.DefaultConnections))
	if err != nil {
		return nil, outage
	}
	c := &Client{options: &options, log: options.Logger, db: db, indexes: &indexes{db: db, url: url, version: fence.Version}}
	c.indexes.status.Store(&schema.BuildStatus{})
	if c.partitions().Check() != nil {
		return nil, errors.Join(outage, db.Close())
	}
	partitions, err := db.OpenPartitions(ctx, url, c.partitions())
	if err != nil || !anyIsUpToDate(ctx, partitions) {
		return nil, errors.Join(outage, db.Close())
	}
	if err := c.assemble(ctx, keys, partitions); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	c.log.WarnContext(ctx, "starting without a check of the tables, since not every shard answers", "error", outage)
	return c, nil
}

// anyIsUpToDate can go by one, since no partition gets a version before every table is on every shard.
func anyIsUpToDate(ctx context.Context, partitions []*database.DB) bool {
	const query = `SELECT count(*) = 3 FROM waybill_meta
		WHERE name = ? AND value >= ? OR name = ? AND value <= ? OR name = ? AND value = ?`
	ctx, cancel := context.WithTimeout(ctx, outagePatience)
	defer cancel()
	answers := make(chan bool, len(partitions))
	for _, p := range partitions {
		go func() {
			var isUpToDate bool
			err := p.SQL.QueryRowContext(ctx, p.Partition.Rename(query),
				fence.VersionRow, fence.Version, fence.OldestRow, fence.Version,
				partition.CountRow, len(partitions)).Scan(&isUpToDate)
			answers <- err == nil && isUpToDate
		}()
	}
	for range partitions {
		if <-answers {
			return true
		}
	}
	return false
}

// runOnVitess starts the jobs that no other database needs.
func (c *Client) runOnVitess(ctx context.Context, jobs *sync.WaitGroup) {
	jobs.Go(func() { c.repeat(ctx, "shards", c.checkShards) })
	if c.partitions() > 0 {
		jobs.Go(func() { c.repeat(ctx, "copies", c.upkeep.Repair) })
	}
}

func (c *Client) checkShards(ctx context.Context) error {
	if !pause.For(ctx, shardsRecheck) {
		return nil
	}
	err := database.CheckShards(ctx, c.db.SQL, c.db.Server, c.partitions())
	if err != nil && database.Classify(err).Transient() { // The other jobs report an outage.
		return nil
	}
	return err
}
