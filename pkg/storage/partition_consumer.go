package storage

import (
	"context"
	"time"
)

// A consumer has a cursor in each partition's log.

// mergeConsumers shows the cursor that is furthest behind, and the failures of the one that has most.
func mergeConsumers(copies []Consumer) Consumer {
	merged := copies[0]
	for _, c := range copies[1:] {
		if c.Lag > merged.Lag {
			merged.Position, merged.Lag = c.Position, c.Lag
		}
		if c.Attempts > merged.Attempts {
			merged.Attempts, merged.LastError, merged.RetryAt = c.Attempts, c.LastError, c.RetryAt
		}
		merged.LagEvents, merged.Missed = merged.LagEvents+c.LagEvents, merged.Missed+c.Missed
		merged.LeasedUntil, merged.SeenAt = later(merged.LeasedUntil, c.LeasedUntil), later(merged.SeenAt, c.SeenAt)
	}
	return merged
}

func (k sharded) PutConsumer(ctx context.Context, name string, options ConsumerOptions) (Consumer, error) {
	k.relayCommitted(ctx)
	if _, err := k.store.first().PutConsumer(ctx, name, options); err != nil {
		return Consumer{}, err
	}
	k.store.keyspace.places.queues.Remove(name)
	return readCopies(ctx, k.store, name, (*Store).getConsumer, mergeConsumers) // A worker must start while a shard is down.
}

func (k sharded) getConsumer(ctx context.Context, name string) (Consumer, error) {
	return k.inAllLogs(func(p *Store) (Consumer, error) { return p.getConsumer(ctx, name) })
}

func (k sharded) listConsumers(ctx context.Context, options PageOptions) (Page[Consumer], error) {
	nameOf := func(c Consumer) string { return c.Name }
	return mergeByName(ctx, k.store, options, byName((*Store).listConsumers), nameOf, mergeConsumers)
}

// Seek moves the cursor in the partition whose position it is. The position 0 is the start of them all.
func (k sharded) Seek(ctx context.Context, consumer string, position int64) (Consumer, error) {
	if position == 0 {
		return k.SeekTime(ctx, consumer, time.UnixMicro(0))
	}
	moved, err := k.store.homeOfID(position).Seek(ctx, consumer, position)
	if err != nil {
		return Consumer{}, err
	}
	merged, err := k.getConsumer(ctx, consumer)
	merged.Position = moved.Position
	return merged, err
}

func (k sharded) SeekTime(ctx context.Context, consumer string, at time.Time) (Consumer, error) {
	return k.inAllLogs(func(p *Store) (Consumer, error) { return p.SeekTime(ctx, consumer, at) })
}

func (k sharded) inAllLogs(call func(*Store) (Consumer, error)) (Consumer, error) {
	copies, err := inEach(k.store.all(), call)
	if err != nil {
		return Consumer{}, err
	}
	return mergeConsumers(copies), nil
}
