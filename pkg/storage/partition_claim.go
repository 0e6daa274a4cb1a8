package storage

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/pkg/storage/internal/wakeup"
)

// This file hands out the work of a queue that has some in every partition, and takes leases back to theirs.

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
	shares := k.store.keyspace.divideClaim(ctx, queue, options)
	claimed := make([][]Claimed, k.store.keyspace.count)
	err = k.roam(ctx, queue, options.Wait, int(shares.width), func(ctx context.Context, p *Store) (wakeup.Try, error) {
		share := &claim{store: p, name: queue, limit: limit / shares.width, options: options, shares: shares}
		own, try, err := share.once(ctx)
		claimed[p.number()] = own
		if !try.Found {
			shares.take(p.number(), nil)
		}
		return try, err
	})
	k.store.keyspace.learnWidth(queue, shares)
	return slices.Concat(claimed...), err
}

// ClaimEvents gives a batch of one partition's log, and puts that partition into the lease's token.
func (k sharded) ClaimEvents(ctx context.Context, consumer string, options ClaimOptions) (batch Batch, _ error) {
	limit, err := options.complete()
	if err != nil {
		return Batch{}, err
	}
	missed := map[partition.Number]int64{}
	err = k.roam(ctx, consumer, options.Wait, 1, func(ctx context.Context, p *Store) (wakeup.Try, error) {
		p.sendLeftParcelsOn(ctx)
		c := &eventClaim{store: p, name: consumer, limit: limit, options: options}
		try, err := c.once(ctx)
		if missed[p.number()] = c.batch.Missed; try.Found {
			batch = c.batch
			batch.Lease.Token += "." + strconv.Itoa(int(p.number()))
		}
		return try, err
	})
	if len(batch.Events) == 0 { // A batch tells of its own partition alone, since its ack resets only that count.
		for _, n := range missed {
			batch.Missed += n
		}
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
