package waybill

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/partition"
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
