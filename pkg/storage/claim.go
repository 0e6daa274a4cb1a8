package storage

import (
	"cmp"
	"context"
	"time"

	"github.com/waybillhq/waybill/internal/check"
	"github.com/waybillhq/waybill/internal/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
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
}

// Claim leases a queue's oldest pending deliveries. It returns none if there are none, or if the queue is paused.
// Complete, fail or release each before its lease ends: an expired lease counts as a failed attempt.
func (s *Store) Claim(ctx context.Context, queue string, options ClaimOptions) ([]Claimed, error) {
	limit, err := options.complete()
	if err != nil {
		return nil, err
	}
	giveUp := time.Now().Add(options.Wait)
	c := &claim{store: s, queue: queue, limit: limit, options: options}
	if err := c.try(ctx); err != nil || len(c.claimed) > 0 || options.Wait == 0 {
		return c.claimed, err
	}
	err = s.waiters.wait(ctx, c.queueID, false, giveUp, func() (bool, error) {
		err := c.try(ctx)
		return len(c.claimed) > 0, err
	})
	return c.claimed, err
}

// complete fills in the defaults and checks the options. It returns Max as a query's LIMIT.
func (o *ClaimOptions) complete() (int32, error) {
	o.Lease = cmp.Or(o.Lease, DefaultLease)
	if o.MaxBytes = cmp.Or(o.MaxBytes, DefaultClaimBytes); o.MaxBytes < 0 {
		return 0, errorf(ErrInvalid, "the byte budget is %d; it must be positive", o.MaxBytes)
	}
	limit, err := check.Count("max", o.Max)
	return limit, cmp.Or(err, checkLease(o.Lease), checkDuration("wait", o.Wait, 0, maxWait))
}

// claim is one call of Claim.
type claim struct {
	store   *Store
	queue   string
	limit   int32
	options ClaimOptions

	queueID int64
	claimed []Claimed
}

// try makes one claim, in two steps. Payloads load after the commit, so no plan can sort one, and no lock is held
// while they are read.
func (c *claim) try(ctx context.Context) error {
	token, deadline := newToken(), time.Now().Add(c.options.Lease)
	var leased []driver.Candidate
	err := c.store.write(ctx, func(t *tx) (err error) {
		leased, err = c.lease(t, token)
		return err
	})
	if err != nil || len(leased) == 0 {
		return err
	}

	c.claimed, err = c.load(ctx, leased, token, deadline)
	if err != nil {
		// Nobody will work on these. If they cannot be given back either, their leases expire.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), endTimeout)
		defer cancel()
		_, _ = c.store.ReleaseMany(ctx, slicex.Map(leased, func(d driver.Candidate) Lease { return leaseOf(d.ID, token) }))
	}
	return err
}

func (c *claim) lease(t *tx, token int64) ([]driver.Candidate, error) {
	queue, err := t.findQueueOf(kindSource, c.queue)
	if c.queueID = queue.ID; err != nil || queue.Paused {
		return nil, err
	}
	found, err := c.walk(t)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	found = withinBudget(found, c.options.MaxBytes, func(d driver.Candidate) int64 { return d.EventSize })
	ids := slicex.Map(found, func(d driver.Candidate) int64 { return d.ID })
	return found, t.LeaseDeliveries(t.ctx, token, t.after(c.options.Lease), ids)
}

// walk locks the oldest pending deliveries. It promotes as well, because a program that only ever claims must still
// see its retries: at intervals while there is plenty to claim, and always before it comes back short.
func (c *claim) walk(t *tx) ([]driver.Candidate, error) {
	if !c.store.promotionIsDue() {
		found, err := t.WalkQueue(t.ctx, string(Pending), c.queueID, c.limit)
		if err != nil || len(found) == int(c.limit) {
			return found, err
		}
		if promoted, err := t.promote(); err != nil || promoted == 0 {
			return found, err
		}
	} else if _, err := t.promote(); err != nil {
		return nil, err
	}
	return t.WalkQueue(t.ctx, string(Pending), c.queueID, c.limit)
}

func (c *claim) load(ctx context.Context, leased []driver.Candidate, token int64, deadline time.Time) ([]Claimed, error) {
	events, err := c.store.loadEvents(ctx, slicex.Map(leased, func(d driver.Candidate) int64 { return d.EventID }))
	if err != nil {
		return nil, err
	}
	claimed := make([]Claimed, 0, len(leased))
	for _, d := range leased {
		event, found := events[d.EventID]
		if !found {
			continue // Cancelled and reaped between the two steps.
		}
		claimed = append(claimed, Claimed{Lease: leaseOf(d.ID, token), Deadline: deadline, Attempt: int(d.Attempts) + 1, Event: event})
	}
	return claimed, nil
}
