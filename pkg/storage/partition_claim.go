package storage

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/pkg/storage/internal/wakeup"
)

// This file hands out the work of a queue that has some in every partition, and takes leases back to theirs.

// tryPatience keeps a partition that has just gone down from holding up a claim on the others.
const tryPatience = 5 * time.Second

func (k sharded) Claim(ctx context.Context, queue string, options ClaimOptions) (claimed []Claimed, _ error) {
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
	err = k.roam(ctx, options.Wait, func(ctx context.Context, p *Store) (try wakeup.Try, err error) {
		claimed, try, err = (&claim{store: p, name: queue, limit: limit, options: options}).once(ctx)
		return try, err
	})
	return claimed, err
}

// ClaimEvents gives a batch of one partition's log, and puts that partition into the lease's token.
func (k sharded) ClaimEvents(ctx context.Context, consumer string, options ClaimOptions) (batch Batch, _ error) {
	limit, err := options.complete()
	if err != nil {
		return Batch{}, err
	}
	missed := map[partition.Number]int64{}
	err = k.roam(ctx, options.Wait, func(ctx context.Context, p *Store) (wakeup.Try, error) {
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

// roaming is one claim that waits in all partitions at once. It tries one at a time, so only one gives it anything.
type roaming struct {
	try      func(context.Context, *Store) (wakeup.Try, error)
	deadline time.Time
	stop     context.CancelFunc

	mu sync.Mutex
	// isOver is true once it has found something, or has failed with err.
	isOver, hasAnswer bool
	err, outage       error
}

// roam calls try until a partition has something, or until the time is up. It fails for an outage only if none has answered.
func (k sharded) roam(ctx context.Context, wait time.Duration, try func(context.Context, *Store) (wakeup.Try, error)) error {
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	r := &roaming{try: try, deadline: time.Now().Add(wait), stop: stop}
	var waits sync.WaitGroup
	for p := range k.store.from(k.store.randomPartition()) {
		waits.Go(func() { r.waitIn(ctx, waiting, p) })
	}
	waits.Wait()
	switch {
	case r.isOver:
		return r.err
	case ctx.Err() != nil:
		return ctx.Err()
	case !r.hasAnswer:
		return r.outage
	}
	return nil
}

func (r *roaming) waitIn(ctx, waiting context.Context, p *Store) {
	try := func() (wakeup.Try, error) { return r.tryIn(ctx, p) }
	for {
		err := p.checkUp()
		if err == nil {
			err = p.wakeups.Claims.Wait(waiting, max(time.Until(r.deadline), 0), try)
		}
		if err == nil || waiting.Err() != nil {
			return
		}
		r.mu.Lock()
		r.outage = err
		r.mu.Unlock()
		if time.Until(r.deadline) < wakeup.PollInterval || !pause.For(waiting, wakeup.PollInterval) {
			return
		}
	}
}

func (r *roaming) tryIn(ctx context.Context, p *Store) (wakeup.Try, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.isOver {
		return wakeup.Try{Found: true}, nil
	}
	bounded, cancel := context.WithTimeout(ctx, tryPatience)
	defer cancel()
	try, err := r.try(bounded, p)
	isBehind := errors.Is(err, ErrNotFound) && p.hasCopies() // It may have yet to copy a new queue.
	if isBehind || errors.Is(err, ErrUnavailable) {
		return try, err
	}
	if r.hasAnswer = true; try.Found || err != nil {
		r.isOver, r.err = true, err
		r.stop()
	}
	return try, err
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
