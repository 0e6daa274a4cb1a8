package storage

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/waybillhq/waybill/internal/base/budget"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
	"github.com/waybillhq/waybill/pkg/storage/internal/wakeup"
)

// This file hands out the work of a queue that has some in every partition, and takes leases back to theirs.

// leastShare is the fewest deliveries for which a claim spends a transaction in one more partition at the same time.
const leastShare = 100

func (k sharded) Claim(ctx context.Context, queue string, options ClaimOptions) ([]Claimed, error) {
	holders, err := k.store.holdersOf(ctx, queue)
	if err != nil {
		return nil, err
	}
	if len(holders) == 1 {
		return holders[0].Claim(ctx, queue, options)
	}
	limit, err := options.complete()
	if err != nil {
		return nil, err
	}
	// A large claim is divided among partitions, so that one worker keeps several shards busy.
	width := max(min(limit/leastShare, int32(k.store.keyspace.count)), 1) //nolint:gosec // There are at most 256.
	if budget.AccountIn(ctx) != nil {
		width = 1 // A request's account of memory serves one transaction at a time.
	}
	shared := &sharedBytes{budget: options.MaxBytes, taken: make([][]driver.Candidate, k.store.keyspace.count)}
	claimed := make([][]Claimed, k.store.keyspace.count)
	err = k.roam(ctx, options.Wait, int(width), func(ctx context.Context, p *Store) (try wakeup.Try, err error) {
		share := &claim{store: p, name: queue, limit: limit / width, options: options, sharedBytes: shared}
		if claimed[p.number()], try, err = share.once(ctx); !try.Found {
			shared.take(p.number(), nil)
		}
		return try, err
	})
	return slices.Concat(claimed...), err
}

// sharedBytes keeps what one call claims in several partitions within its one budget of bytes.
type sharedBytes struct {
	budget int64

	mu    sync.Mutex
	taken [][]driver.Candidate // By partition.
}

// take returns as many of a partition's candidates as fit beside the others'. They replace what it has taken before.
func (b *sharedBytes) take(p partition.Number, candidates []driver.Candidate) []driver.Candidate {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.taken[p] = nil
	others := slices.Concat(b.taken...)
	b.taken[p] = withinBudget(slices.Concat(others, candidates), b.budget, candidateSize)[len(others):]
	return b.taken[p]
}

// ClaimEvents gives a batch of one partition's log, and puts that partition into the lease's token.
func (k sharded) ClaimEvents(ctx context.Context, consumer string, options ClaimOptions) (batch Batch, _ error) {
	limit, err := options.complete()
	if err != nil {
		return Batch{}, err
	}
	missed := map[partition.Number]int64{}
	err = k.roam(ctx, options.Wait, 1, func(ctx context.Context, p *Store) (wakeup.Try, error) {
		c := &eventClaim{store: p, name: consumer, limit: limit, options: options}
		try, err := c.once(ctx)
		if missed[p.number()] = c.batch.Missed; try.Found {
			batch = c.batch
			batch.Lease.Token += "." + strconv.Itoa(int(p.number()))
		}
		return try, err
	})
	batch.Missed = 0
	for _, n := range missed {
		batch.Missed += n
	}
	return batch, err
}

// holderOf undoes what ClaimEvents has done to a token. The first partition refuses one that it has not made.
func (s *Store) holderOf(lease ConsumerLease) (*Store, ConsumerLease) {
	if !s.isSharded() {
		return s, lease
	}
	token, suffix, _ := strings.Cut(lease.Token, ".")
	p, err := strconv.Atoi(suffix)
	if err != nil || p < 0 || p >= int(s.keyspace.count) {
		return s.first(), ConsumerLease{Consumer: lease.Consumer}
	}
	return s.in(partition.Number(p)), ConsumerLease{Consumer: lease.Consumer, Token: token}
}

// settle gives the leases of a partition that is down its error as their result, so that a worker goes on with the others.
func (k sharded) settle(leases []Lease, settle func(*Store, []Lease) ([]error, error)) ([]error, error) {
	homeOf := func(l Lease) partition.Number { return k.store.homeOfID(int64(l.DeliveryID)).number() }
	results, errs := scatter(k.store, leases, homeOf, func(p *Store, own []Lease) ([]error, error) {
		if err := p.checkUp(); err != nil {
			return nil, err
		}
		return settle(p, own)
	})
	if !slices.Contains(errs, nil) && (!isOutage(errs[0]) || !slices.ContainsFunc(k.store.all(), (*Store).isUp)) {
		return nil, errs[0]
	}
	for i, err := range errs {
		if err != nil {
			results[i] = err
		}
	}
	return results, nil
}
