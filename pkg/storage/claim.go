package storage

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
	"github.com/waybillhq/waybill/pkg/storage/internal/wakeup"
)

// ClaimOptions say how much to claim, and for how long.
type ClaimOptions struct {
	// Max is the most deliveries or events to take, from 1 to [MaxBatch]. It has no default.
	Max int

	// MaxBytes stops the claim before the event that would take it over this many bytes of payload, metadata and
	// headers. The first event is always taken. The default is [DefaultClaimBytes].
	MaxBytes int64

	// Lease is how long the deliveries are the caller's, up to 24 hours. The default is [DefaultLease].
	Lease time.Duration

	// Wait is how long to wait if there is nothing to claim, up to 5 minutes.
	Wait time.Duration
}

// Claimed is a delivery that the caller holds.
type Claimed struct {
	Lease Lease

	// Deadline is a time on this process's clock until which the lease is sure to last, unless it is extended.
	Deadline time.Time

	// Attempt counts from 1.
	Attempt int

	Event Event

	// filterID is that of the filter that has yet to take the event, or 0.
	filterID int64
}

// Claim leases a queue's pending deliveries, by priority and then the oldest first. It returns none if there are none, or
// if the queue is paused or at one of its limits. A queue that has a URL is the sender's, and to claim from it is an
// [ErrConflict]. Complete, fail or release each before its lease ends: an expired lease is a failed attempt.
func (s *Store) Claim(ctx context.Context, queue string, options ClaimOptions) ([]Claimed, error) {
	if s.isSharded() {
		return sharded{s}.Claim(ctx, queue, options)
	}
	limit, err := options.complete()
	if err != nil {
		return nil, err
	}
	c := &claim{store: s, name: queue, limit: limit, options: options}
	var claimed []Claimed
	err = s.wakeups.Claims.Wait(ctx, options.Wait, func() (try wakeup.Try, err error) {
		claimed, try, err = c.once(ctx)
		return try, err
	})
	return claimed, err
}

// complete fills in the defaults and checks the options. It returns Max as a query's LIMIT.
func (o *ClaimOptions) complete() (int32, error) {
	o.Lease, o.MaxBytes = cmp.Or(o.Lease, DefaultLease), cmp.Or(o.MaxBytes, DefaultClaimBytes)
	if o.MaxBytes < 0 {
		return 0, errorf(ErrInvalid, "the byte budget is %d; it must be positive", o.MaxBytes)
	}
	limit, countErr := check.Count("max", o.Max)
	return limit, cmp.Or(countErr, checkLease(o.Lease), checkDuration("wait", o.Wait, 0, maxWait))
}

// claim is one call of Claim.
type claim struct {
	store   *Store
	name    string
	limit   int32
	options ClaimOptions

	// shares is set if the call claims from several partitions.
	shares *claimShares

	// These are from the last try. retryIn is the wait for the rate limit, or for the next walk from the queue's head.
	queue      driver.Queue
	retryIn    time.Duration
	droppedAny bool
}

// once also says what to wait for, if it finds nothing.
func (c *claim) once(ctx context.Context) ([]Claimed, wakeup.Try, error) {
	claimed, err := c.try(ctx)
	interest := wakeup.Interest{QueueID: c.queue.ID, Freed: c.queue.MaxInFlight != nil}
	return claimed, wakeup.Try{Found: len(claimed) > 0, Interest: interest, RetryIn: c.retryIn}, err
}

// try claims again, for a while, if all that it has claimed is dropped, by a filter or as internal.
func (c *claim) try(ctx context.Context) ([]Claimed, error) {
	for began := time.Now(); ; {
		c.droppedAny = false
		claimed, err := c.leaseAndLoad(ctx)
		if err == nil && slices.ContainsFunc(claimed, isUndecided) {
			claimed, err = c.decide(ctx, claimed)
			c.droppedAny = true
		}
		if err != nil || len(claimed) > 0 || !c.droppedAny || time.Since(began) > 20*decidingTime {
			return claimed, err
		}
	}
}

// leaseAndLoad selects deliveries and leases them in one transaction, and then loads their events. Payloads load after
// the commit, so no plan can sort one, and no lock is held while they are read.
func (c *claim) leaseAndLoad(ctx context.Context) ([]Claimed, error) {
	token, deadline := newToken(), time.Now().Add(c.options.Lease)
	var leased []driver.Candidate
	var events map[int64]Event
	lease := func(t *tx) (_ bool, err error) {
		if leased, err = c.selectDeliveries(t); err == nil {
			err = reserveFor(t, leased, candidateSize)
		}
		if err != nil || len(leased) == 0 {
			return false, err
		}
		return true, t.LeaseDeliveries(t.ctx, token, t.after(c.options.Lease), candidateIDs(leased))
	}
	var internal []driver.Candidate
	load := func(t *tx) (err error) {
		events, internal, err = c.load(t, leased)
		return err
	}
	if committed, err := c.store.writeThenRead(ctx, lease, load); err != nil || len(leased) == 0 {
		if committed {
			c.store.giveBack(ctx, leased, token)
		}
		return nil, err
	}
	c.store.dropInternal(ctx, internal, token)
	c.droppedAny = len(internal) > 0
	return claimedFrom(without(leased, internal), events, token, deadline), nil
}

// load also returns the deliveries that must not be handed out.
func (c *claim) load(t *tx, leased []driver.Candidate) (events map[int64]Event, internal []driver.Candidate, _ error) {
	var rules *catalogue
	err := t.together(func() (err error) {
		events, err = t.loadEvents(eventsOfCandidates(leased))
		return err
	}, func() (err error) {
		rules, err = t.catalogueFor(c.queue.Tenant)
		return err
	})
	if err == nil {
		internal, err = t.internalCandidates(rules, leased, events)
	}
	return events, internal, err
}

// selectDeliveries locks the deliveries to lease, and charges them to the queue's rate limit.
func (c *claim) selectDeliveries(t *tx) (_ []driver.Candidate, err error) {
	c.queue, err = t.findClaimable(c.name)
	if err != nil || c.queue.Paused {
		return nil, err
	}
	found, err := c.promoteAndSelect(t)
	if err != nil {
		return nil, err
	}
	selected := withinBudget(found.candidates, c.options.MaxBytes, candidateSize)
	if c.shares != nil {
		selected = c.shares.take(c.store.number(), selected)
	}
	c.retryIn, err = t.charge(c.queue, selected)
	c.retryIn = max(c.retryIn, found.headWalkIn)
	return selected, err
}

// findClaimable reads the clock too, and locks the queue if it has limits.
func (t *tx) findClaimable(name string) (driver.Queue, error) {
	var queue driver.Queue
	err := t.readClockAnd(func() (err error) {
		queue, err = t.findQueue(name)
		return err
	})
	switch {
	case err != nil:
		return queue, err
	case queue.Kind == kindConsumer:
		return queue, wrongKind(queue, kindSource)
	case hasDestination(queue):
		return queue, errorf(ErrConflict, "%s has a url, so the sender works on it; remove the url to claim from it", name)
	case isLimited(queue):
		return only(t.lockLimited([]int64{queue.ID}, driver.Queries.LockQueues))
	}
	return queue, nil
}

// promoteAndSelect does the promoter's work too, because a program that only ever claims must still see its retries.
// While there is plenty to claim it promotes at intervals, and otherwise whenever it would come back with too little.
func (c *claim) promoteAndSelect(t *tx) (selection, error) {
	promoted, err := t.promoteBeforeClaim(c.queue)
	if err != nil {
		return selection{}, err
	}
	found, err := c.selectPending(t)
	if err != nil || promoted || !c.isTooLittle(found) {
		return found, err
	}
	if moved, err := t.promote(); err != nil || moved == 0 {
		return found, err
	}
	return t.selectPending(c.queue, c.limit, fromHead)
}

// selectPending looks behind a bookmark before it comes back empty, unless the claim waits and so will try again.
func (c *claim) selectPending(t *tx) (selection, error) {
	found, err := t.selectPending(c.queue, c.limit, fromBookmark)
	if err != nil || len(found.candidates) > 0 {
		return found, err
	}
	if found.headWalkIn > 0 && c.options.Wait == 0 {
		return t.selectPending(c.queue, c.limit, fromHead)
	}
	return found, nil
}

// isTooLittle reports whether a due retry or an expired lease could add to a selection that the caller would find
// short. A claim that waits is content with any delivery at all.
func (c *claim) isTooLittle(found selection) bool {
	isContent := c.options.Wait > 0 && len(found.candidates) > 0
	return (found.drained || found.atCapacity) && !isContent
}

func eventsOfCandidates(leased []driver.Candidate) []int64 {
	return slices.Compact(slicex.Map(leased, func(d driver.Candidate) int64 { return d.EventID }))
}

func (s *Store) giveBack(ctx context.Context, leased []driver.Candidate, token int64) {
	s.releaseUnseen(ctx, slicex.Map(leased, func(d driver.Candidate) Claimed { return Claimed{Lease: leaseOf(d.ID, token)} }))
}

func claimedFrom(leased []driver.Candidate, events map[int64]Event, token int64, deadline time.Time) []Claimed {
	claimed := make([]Claimed, 0, len(leased))
	for _, d := range leased {
		if event, found := events[d.EventID]; found && !isErased(event) { // It can be cancelled and reaped between the steps.
			claimed = append(claimed, claimedOf(d, event, token, deadline))
		}
	}
	return claimed
}

func claimedOf(d driver.Candidate, event Event, token int64, deadline time.Time) Claimed {
	return Claimed{
		Lease: leaseOf(d.ID, token), Deadline: deadline, Attempt: int(d.Attempts) + 1, Event: event,
		filterID: valueOf(d.FilterID),
	}
}
