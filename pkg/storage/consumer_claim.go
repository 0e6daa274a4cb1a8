package storage

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/waybillhq/waybill/internal/base/budget"
	"github.com/waybillhq/waybill/internal/routing"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
	"github.com/waybillhq/waybill/pkg/storage/internal/wakeup"
)

// ConsumerLease is the right to move one consumer's cursor.
type ConsumerLease struct {
	Consumer string
	Token    string
}

// Batch is a consumer's next events.
type Batch struct {
	// Events are in the order of their positions. If there are none, there is no lease either.
	Events []Event

	Lease ConsumerLease

	// Deadline is a time on this process's clock until which the lease is sure to last, unless it is extended.
	Deadline time.Time

	// Attempt counts from 1.
	Attempt int

	// Redrive is true if the one event is a dead letter that was replayed, and so is out of order.
	Redrive bool

	// Missed is as in [Consumer].
	Missed int64
}

const (
	// A consumer that finds nothing still notes that it is alive. While it has no event to lose, it can do so rarely.
	seenWhileBehind   = time.Second
	seenWhileCaughtUp = time.Minute

	// claimRounds bounds one try when all that there is to read does not match.
	claimRounds = 100

	// relayPatience bounds the relaying that a claim does when the log has events for it already.
	relayPatience = time.Second
)

// ClaimEvents leases a consumer to the caller, and returns its next events. It returns none if there are none, or if
// the consumer is held, paused or backing off. Ack or fail the batch before its lease ends: an expired lease counts
// as a failure.
func (s *Store) ClaimEvents(ctx context.Context, consumer string, options ClaimOptions) (Batch, error) {
	if s.isSharded() {
		return sharded{s}.ClaimEvents(ctx, consumer, options)
	}
	limit, err := options.complete()
	if err != nil {
		return Batch{}, err
	}
	c := &eventClaim{store: s, name: consumer, limit: limit, options: options}
	err = s.wakeups.Claims.Wait(ctx, options.Wait, func() (wakeup.Try, error) { return c.once(ctx) })
	return c.batch, err
}

// eventClaim is one call of ClaimEvents.
type eventClaim struct {
	store   *Store
	name    string
	limit   int32
	options ClaimOptions

	// fruitless counts the searches in which a filter has taken nothing.
	fruitless int

	// These are from the last try.
	queueID  int64
	batch    Batch
	eventIDs []int64
	behind   bool // The cursor was before the end of the log.
	unread   bool // The scan found nothing, but stopped before the end of the log.
}

// once also says what to wait for, if it finds nothing.
func (c *eventClaim) once(ctx context.Context) (wakeup.Try, error) {
	err := c.relayAndClaim(ctx)
	if len(c.batch.Events) == 0 {
		budget.AccountIn(ctx).Close() // It may have waited for the memory of events that another has taken since.
	}
	return wakeup.Try{Found: len(c.batch.Events) > 0, Interest: wakeup.Interest{QueueID: c.queueID, Log: true}}, err
}

// relayAndClaim relays, because a program that only ever consumes must still see what is emitted. A claim that the log
// can fill comes first, since to relay is to wait for whoever holds the log's head.
func (c *eventClaim) relayAndClaim(ctx context.Context) error {
	for range claimRounds {
		var pass relayPass
		hasStaged, relayErr := c.store.hasStaged(ctx)
		if hasStaged {
			if err := c.tryIf(ctx, c.logCanFill); err != nil || len(c.batch.Events) > 0 {
				return err
			}
			pass, relayErr = c.relay(ctx)
		}
		if err := c.tryIf(ctx, c.couldChange); err != nil || len(c.batch.Events) > 0 {
			return err
		}
		if !c.unread && !pass.more {
			return relayErr
		}
	}
	return nil
}

func (c *eventClaim) relay(ctx context.Context) (relayPass, error) {
	if !c.behind {
		return c.store.relayOnce(ctx)
	}
	bounded, cancel := context.WithTimeout(ctx, relayPatience)
	defer cancel()
	pass, err := c.store.relayOnce(bounded)
	if bounded.Err() != nil {
		return pass, ctx.Err()
	}
	return pass, err
}

// tryIf makes one claim if a read without locks, of the consumer and of the log's head, shows that it is worth a write.
// As a claim of deliveries does, it leases and then loads.
func (c *eventClaim) tryIf(ctx context.Context, isWorthIt func(t *tx, r consumerRows, head int64) (bool, error)) error {
	c.batch, c.eventIDs, c.unread = Batch{}, nil, false
	worthIt, err := result(ctx, c.store.readNow, func(t *tx) (bool, error) {
		r, err := t.findConsumer(c.name, (*tx).getConsumer)
		if err != nil {
			return false, err
		}
		head, err := t.counter(logHead)
		c.queueID, c.batch.Missed, c.behind = r.QueueID, r.Missed, r.Position < head
		if err != nil || r.DueAt > t.now {
			return false, err
		}
		return isWorthIt(t, r, head)
	})
	if err != nil || !worthIt {
		return err
	}

	token, deadline := max(newToken(), 1), time.Now().Add(c.options.Lease)
	err = c.store.write(ctx, func(t *tx) error { return c.lease(t, token) })
	if errors.Is(err, ErrLocked) {
		return nil
	}
	if err != nil || len(c.eventIDs) == 0 {
		return err
	}
	lease := ConsumerLease{Consumer: c.name, Token: strconv.FormatInt(token, 16)}
	events, err := result(ctx, c.store.read, func(t *tx) ([]Event, error) { return t.loadEventsInOrder(c.eventIDs) })
	// Some are gone only if the lease was lost and retention came by, or if an erasure has come between the two steps.
	if err != nil || len(events) < len(c.eventIDs) || slices.ContainsFunc(events, isErased) {
		ctx, cancel := detached(ctx)
		defer cancel()
		_ = c.store.ReleaseEvents(ctx, lease, 0) // If this fails too, the lease expires.
		return err
	}
	c.batch.Events, c.batch.Lease, c.batch.Deadline = events, lease, deadline
	return nil
}

// logCanFill reports whether the log already has as many unread events as the claim may take.
func (c *eventClaim) logCanFill(_ *tx, r consumerRows, head int64) (bool, error) {
	return !r.queue.Paused && head-r.Position >= int64(c.limitFor(r.Consumer)), nil
}

func (c *eventClaim) limitFor(row driver.Consumer) int32 {
	if row.Position < row.SinglyUntil {
		return 1
	}
	return c.limit
}

// couldChange reports whether a claim could change anything. It lets an idle consumer poll without writing.
func (c *eventClaim) couldChange(t *tx, r consumerRows, _ int64) (bool, error) {
	switch silence := durationOf(t.now - r.SeenAt); {
	case silence > seenWhileCaughtUp || c.behind && silence > seenWhileBehind:
		return true, nil
	case r.queue.Paused:
		return false, nil
	case c.behind || r.LeaseToken != 0:
		return true, nil
	}
	redriven, err := t.ListDeliveries(t.ctx, driver.DeliveryPage{
		State: string(Pending), AfterQueue: r.QueueID, LastQueue: r.QueueID, Limit: 1,
	})
	return len(redriven) > 0, err
}

func (c *eventClaim) lease(t *tx, token int64) error {
	c.eventIDs = nil
	r, err := t.findConsumer(c.name, (*tx).tryLockConsumer)
	if err != nil || r.DueAt > t.now {
		return err
	}
	if r.LeaseToken != 0 {
		if err := t.failConsumer(&r.Consumer, AttemptExpired, expiredLease); err != nil {
			return err
		}
	}
	if !r.queue.Paused {
		if err := c.selectEvents(t, &r.Consumer, token); err != nil {
			return err
		}
	}
	if len(c.eventIDs) > 0 {
		r.LeaseToken, r.DueAt, r.HandedCount = token, t.after(c.options.Lease), int64(len(c.eventIDs))
	}
	c.batch.Missed, r.SeenAt = r.Missed, t.now
	return t.UpdateConsumer(t.ctx, r.Consumer)
}

// selectEvents takes a dead letter that was replayed, whose delivery it leases along with the consumer. If there is
// none, it takes the next events of the log.
func (c *eventClaim) selectEvents(t *tx, row *driver.Consumer, token int64) error {
	redriven, err := t.WalkQueue(t.ctx, driver.Walk{State: string(Pending), QueueID: row.QueueID, Limit: 1})
	if err != nil {
		return err
	}
	if len(redriven) == 0 {
		return c.selectFromLog(t, row)
	}
	if err := reserveFor(t, redriven, candidateSize); err != nil {
		return err
	}
	d := redriven[0]
	row.RedriveID, c.eventIDs = &d.ID, []int64{d.EventID}
	c.batch.Redrive, c.batch.Attempt = true, int(d.Attempts)+1
	return t.LeaseDeliveries(t.ctx, token, t.after(c.options.Lease), []int64{d.ID})
}

// selectFromLog also moves the cursor over the events before the first that matches, so that they are never read again
// and do not hold back retention.
func (c *eventClaim) selectFromLog(t *tx, row *driver.Consumer) error {
	types, err := routing.Decode(row.EventTypes)
	if err != nil {
		return err
	}
	search := logScan{
		read: t.wholeLog, matches: func(e driver.LogEntry) bool { return e.ErasedAt == nil && types.Match(e.Type) },
		limit: c.limitFor(*row), bytes: c.options.MaxBytes, position: row.Position,
	}
	if len(row.ContentFilter) == 0 {
		err = search.run()
	} else {
		err = c.searchWithFilter(t, row, &search)
	}
	if err != nil {
		return err
	}
	if err := reserveFor(t, search.found, entrySize); err != nil {
		return err
	}
	if len(search.found) == 0 {
		row.Position, c.unread = search.position, !search.ended
		return nil
	}
	row.Position = *search.found[0].Position - 1
	row.HandedPosition, row.ScannedPosition = *search.found[len(search.found)-1].Position, search.position
	c.eventIDs, c.batch.Redrive, c.batch.Attempt = entryIDs(search.found), false, int(row.Attempts)+1
	return nil
}
