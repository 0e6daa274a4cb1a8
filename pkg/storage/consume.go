package storage

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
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

	// claimRounds bounds one look for events when all that there is to read does not match.
	claimRounds = 100

	// topUpPatience bounds the relaying that a claim does when the log has events for it already.
	topUpPatience = time.Second
)

// ClaimEvents leases a consumer to the caller, and returns its next events. It returns none if there are none, or if
// the consumer is held, paused or backing off. Ack or fail the batch before its lease ends: an expired lease counts
// as a failure.
func (s *Store) ClaimEvents(ctx context.Context, consumer string, options ClaimOptions) (Batch, error) {
	limit, err := options.complete()
	if err != nil {
		return Batch{}, err
	}
	c := &eventClaim{store: s, name: consumer, limit: limit, options: options}
	in := func() (int64, interest) { return c.queueID, interest{log: true} }
	err = s.waiters.wait(ctx, options.Wait, in, func() (bool, time.Duration, error) {
		found, err := c.look(ctx)
		return found, 0, err
	})
	return c.batch, err
}

// eventClaim is one call of ClaimEvents.
type eventClaim struct {
	store   *Store
	name    string
	limit   int32
	options ClaimOptions

	queueID  int64
	batch    Batch
	eventIDs []int64
	unread   bool // The scan stopped before the end of the log.
	behind   bool // The last look at the consumer found its cursor before the end of the log.
}

// look relays as well, because a program that only ever consumes must still see what is emitted. A claim that the log can fill
// comes first, since to relay is to wait for whoever holds the log's head.
func (c *eventClaim) look(ctx context.Context) (found bool, err error) {
	for range claimRounds {
		var pass relayPass
		staged, relayErr := c.store.hasStaged(ctx)
		if staged {
			if err := c.try(ctx, c.canFill); err != nil || len(c.batch.Events) > 0 {
				return err == nil, err
			}
			pass, relayErr = c.topUp(ctx)
		}
		if err := c.try(ctx, c.couldChange); err != nil || len(c.batch.Events) > 0 {
			return err == nil, err
		}
		if !c.unread && !pass.full {
			return false, relayErr
		}
	}
	return false, nil
}

func (c *eventClaim) topUp(ctx context.Context) (relayPass, error) {
	if !c.behind {
		return c.store.relayOnce(ctx)
	}
	bounded, cancel := context.WithTimeout(ctx, topUpPatience)
	defer cancel()
	pass, err := c.store.relayOnce(bounded)
	if bounded.Err() != nil {
		return pass, ctx.Err()
	}
	return pass, err
}

// standing is a consumer and the log, as a read without locks finds them.
type standing struct {
	queue driver.Queue
	driver.Consumer
	head int64
}

// try makes one claim if that is worth a write, in the same two steps as a claim of deliveries.
func (c *eventClaim) try(ctx context.Context, isWorthIt func(*tx, standing) (bool, error)) error {
	c.batch, c.eventIDs, c.unread = Batch{}, nil, false
	var worthIt bool
	err := c.store.readNow(ctx, func(t *tx) error {
		s, err := c.peek(t)
		if err == nil && s.DueAt <= t.now {
			worthIt, err = isWorthIt(t, s)
		}
		return err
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
	events, err := c.store.loadInOrder(ctx, c.eventIDs)
	if err != nil || len(events) < len(c.eventIDs) { // Short only if the lease was lost and retention came by meanwhile.
		ctx, cancel := toEnd(ctx)
		defer cancel()
		_ = c.store.ReleaseEvents(ctx, lease, 0) // If this fails too, the lease expires.
		return err
	}
	c.batch.Events, c.batch.Lease, c.batch.Deadline = events, lease, deadline
	return nil
}

func (c *eventClaim) peek(t *tx) (s standing, err error) {
	if s.queue, s.Consumer, err = t.findConsumer(c.name, (*tx).getConsumer); err != nil {
		return s, err
	}
	c.queueID, c.batch.Missed = s.queue.ID, s.Missed
	s.head, err = t.counter(logHead)
	c.behind = s.Position < s.head
	return s, err
}

// canFill reports whether the log already has as many unread events as the claim may take.
func (c *eventClaim) canFill(_ *tx, s standing) (bool, error) {
	return !s.queue.Paused && (s.Position < s.SinglyUntil || s.head-s.Position >= int64(c.limit)), nil
}

// couldChange reports whether a claim could change anything. It lets an idle consumer poll without writing.
func (c *eventClaim) couldChange(t *tx, s standing) (bool, error) {
	switch silence := durationOf(t.now - s.SeenAt); {
	case silence > seenWhileCaughtUp || c.behind && silence > seenWhileBehind:
		return true, nil
	case s.queue.Paused:
		return false, nil
	case c.behind || s.LeaseToken != 0:
		return true, nil
	}
	redriven, err := t.ListDeliveries(t.ctx, driver.DeliveryPage{State: string(Pending), AfterQueue: s.queue.ID, LastQueue: s.queue.ID, Limit: 1})
	return len(redriven) > 0, err
}

func (c *eventClaim) lease(t *tx, token int64) error {
	c.eventIDs = nil
	queue, row, err := t.findConsumer(c.name, (*tx).tryLockConsumer)
	if err != nil || row.DueAt > t.now {
		return err
	}
	if row.LeaseToken != 0 {
		if err := t.failConsumer(&row, AttemptExpired, expiredLease); err != nil {
			return err
		}
	}
	if !queue.Paused {
		if err = c.handRedrive(t, &row, token); err == nil && len(c.eventIDs) == 0 {
			err = c.handEvents(t, &row)
		}
		if err != nil {
			return err
		}
	}
	if c.batch.Missed = row.Missed; len(c.eventIDs) > 0 {
		row.LeaseToken, row.DueAt, row.HandedCount = token, t.after(c.options.Lease), int64(len(c.eventIDs))
	}
	row.SeenAt = t.now
	return t.UpdateConsumer(t.ctx, row)
}

// handRedrive takes a dead letter that was replayed. Its delivery is leased along with the consumer.
func (c *eventClaim) handRedrive(t *tx, row *driver.Consumer, token int64) error {
	found, err := t.WalkQueue(t.ctx, string(Pending), row.QueueID, 0, 1)
	if err != nil || len(found) == 0 {
		return err
	}
	d := found[0]
	row.RedriveID, c.eventIDs = &d.ID, []int64{d.EventID}
	c.batch.Redrive, c.batch.Attempt = true, int(d.Attempts)+1
	return t.LeaseDeliveries(t.ctx, token, t.after(c.options.Lease), []int64{d.ID})
}

// handEvents moves the cursor over the events before the first that matches, so that they are never read again and do
// not hold back retention.
func (c *eventClaim) handEvents(t *tx, row *driver.Consumer) error {
	types, err := patternsFrom(row.EventTypes)
	if err != nil {
		return err
	}
	search := scan{
		read: t.wholeLog, matches: func(e driver.LogEntry) bool { return types.match(e.Type) },
		limit: c.limit, bytes: c.options.MaxBytes, position: row.Position,
	}
	if row.Position < row.SinglyUntil {
		search.limit = 1
	}
	if err := search.run(); err != nil {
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
