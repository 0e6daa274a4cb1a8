package storage

import (
	"context"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// ReplayOptions are the settings of [Store.ReplayDeadLetters].
type ReplayOptions struct {
	// Since and Until bound when the deliveries were created: from Since, and before Until. Either can be zero.
	Since, Until time.Time
	// DiedSince, if it is set, leaves out those that died before it.
	DiedSince time.Time

	// OnProgress, if it is set, is called after each batch but the last.
	OnProgress func(Progress)
}

// BackfillOptions are the settings of [Store.Backfill].
type BackfillOptions struct {
	// Since and Until bound when the events were created, as in [ReplayOptions].
	Since, Until time.Time

	// ResendBefore sends an event again even if the subscription has had it, as long as that was before this time.
	ResendBefore time.Time

	OnProgress func(Progress)
}

// Progress is how far a bulk operation has got.
type Progress struct {
	// Queued counts the deliveries that it has made, but for those of internal types, which a tenant does not get.
	Queued int64

	// Skipped counts the events of which the queue had a delivery already.
	Skipped int64

	// Reached is the time of the last delivery or event that it has dealt with.
	Reached time.Time
}

// ReplayDeadLetters replays all of a queue's dead letters in a range, oldest first. Each batch commits by itself, and
// takes its dead letters off the list. It can therefore be interrupted and run again, or run twice at once, with no
// doubles. After an error it still returns how far it got.
func (s *Store) ReplayDeadLetters(ctx context.Context, queue string, options ReplayOptions) (Progress, error) {
	if err := checkRange(options.Since, options.Until); err != nil {
		return Progress{}, err
	}
	return s.eachDeadLetter(ctx, queue, options, deadLetterAction{"queue.replay", (*tx).findQueue, (*tx).replayAll, true})
}

// DiscardDeadLetters is ReplayDeadLetters, but only takes them off the list, as Discard does. It counts them as Queued.
// The queue may be a deleted one.
func (s *Store) DiscardDeadLetters(ctx context.Context, queue string, options ReplayOptions) (Progress, error) {
	if err := checkRange(options.Since, options.Until); err != nil {
		return Progress{}, err
	}
	discard := func(t *tx, _ driver.Queue, rows []driver.Delivery) error {
		return t.DiscardDeadLetters(t.ctx, deliveryIDs(rows))
	}
	return s.eachDeadLetter(ctx, queue, options, deadLetterAction{"queue.discard", (*tx).findLatestQueue, discard, false})
}

func (t *tx) replayAll(queue driver.Queue, rows []driver.Delivery) error {
	additions, err := t.replaysOf(rows, queue)
	if err != nil {
		return err
	}
	if err := t.add(additions); err != nil {
		return err
	}
	return t.LinkReplays(t.ctx, deliveryIDs(rows))
}

// deadLetterAction is what to do with a queue's dead letters.
type deadLetterAction struct {
	// name is for the audit log.
	name      string
	findQueue func(t *tx, name string) (driver.Queue, error)
	// apply gets each batch, locked and in order.
	apply func(*tx, driver.Queue, []driver.Delivery) error
	// sends is true if it queues their events again.
	sends bool
}

func (s *Store) eachDeadLetter(ctx context.Context, name string, options ReplayOptions, a deadLetterAction) (Progress, error) {
	if s.isSharded() {
		return sharded{s}.inTurn(ctx, name, options.OnProgress, func(p *Store, report func(Progress)) (Progress, error) {
			options.OnProgress = report
			return p.eachDeadLetter(ctx, name, options, a)
		})
	}
	start := bulkCursor{afterTime: options.Since.UnixMicro(), until: untilColumn(options.Until)}
	return s.inBatches(ctx, start, options.OnProgress, func(t *tx, at *bulkCursor) error {
		queue, err := a.findQueue(t, name)
		if err != nil {
			return err
		}
		rows, err := t.lockDeadLetters(queue, options.DiedSince.UnixMicro(), at)
		if err != nil || len(rows) == 0 {
			return err
		}
		if err := a.apply(t, queue, rows); err != nil {
			return err
		}
		if a.sends {
			return at.countFor(t, queue.Tenant, rows, a.name, queue)
		}
		return at.countFor(t, s.tenant, rows, a.name, queue)
	})
}

func (t *tx) lockDeadLetters(queue driver.Queue, diedSince int64, at *bulkCursor) ([]driver.Delivery, error) {
	seen, err := t.ListDeadLetters(t.ctx, driver.DeadLetterPage{
		AfterQueue: &queue.ID, AfterTime: at.afterTime, AfterID: at.afterID, LastQueue: &queue.ID, Limit: MaxBatch,
	})
	seen = slices.DeleteFunc(seen, func(row driver.Delivery) bool { return row.CreatedAt >= at.until })
	at.done = len(seen) < MaxBatch
	if err != nil || len(seen) == 0 {
		return nil, err
	}
	last := seen[len(seen)-1]
	at.afterTime, at.afterID, at.Reached = last.CreatedAt, last.ID, timeAt(last.CreatedAt)
	if _, err := t.LockEvents(t.ctx, eventIDs(seen)); err != nil {
		return nil, err
	}
	rows, err := t.LockDeliveries(t.ctx, deliveryIDs(seen))
	rows = slices.DeleteFunc(rows, func(row driver.Delivery) bool { return row.DeadLetterIn == nil || row.DueAt < diedSince })
	slices.SortFunc(rows, inListOrder)
	return rows, err
}

// Backfill gives a subscription the events in history that match it, in order, except those of which it has a delivery.
// Like ReplayDeadLetters it works in batches, and can be interrupted and run again with no doubles.
func (s *Store) Backfill(ctx context.Context, subscription string, options BackfillOptions) (Progress, error) {
	if s.isSharded() {
		return sharded{s}.inTurn(ctx, subscription, options.OnProgress, func(p *Store, report func(Progress)) (Progress, error) {
			options.OnProgress = report
			return p.Backfill(ctx, subscription, options)
		})
	}
	if err := checkRange(options.Since, options.Until); err != nil {
		return Progress{}, err
	}
	s.relayCommitted(ctx)
	const notFoundYet = -1
	start := bulkCursor{afterID: notFoundYet, afterTime: options.Since.UnixMicro(), until: untilColumn(options.Until)}
	return s.inBatches(ctx, start, options.OnProgress, func(t *tx, at *bulkCursor) error {
		r, err := t.subscriptionToChange(subscription, t.findQueue)
		if err != nil {
			return err
		}
		if options.ResendBefore.UnixMicro() > t.now {
			return errorf(ErrInvalid,
				"the time to resend before is in the future, so a second run would send everything again")
		}
		h, err := t.historyOf(r.Subscription)
		if err == nil && at.afterID == notFoundYet {
			at.afterID, err = h.startAt(options.Since)
		}
		if err != nil {
			return err
		}
		if err := t.backfillBatch(r, h, options.ResendBefore.UnixMicro(), at); err != nil || !at.done {
			return err
		}
		return t.noteBackfilled(r, options)
	})
}

// backfillBatch skips the events of which the subscription has a delivery that was created at resendBefore or later.
func (t *tx) backfillBatch(r subscriptionRows, h history, resendBefore int64, at *bulkCursor) error {
	search, err := h.search(at.afterID, at.afterTime, at.until, MaxBatch, DefaultClaimBytes)
	at.afterID, at.done = search.position, search.ended
	if err != nil || len(search.found) == 0 {
		return err
	}
	at.Reached = timeAt(search.found[len(search.found)-1].CreatedAt)

	// The lock keeps the reaper off the events, and makes a second backfill wait and then see these deliveries.
	locked, err := t.lockUnerased(entryIDs(search.found))
	if err != nil {
		return err
	}
	had, err := t.EventsInQueue(t.ctx, r.QueueID, resendBefore, idOfFilter(h.filter), locked)
	if err != nil {
		return err
	}
	isLocked, wasSent := setOf(locked), setOf(had)
	var additions []addition
	for _, e := range search.found {
		if isLocked[e.ID] && !wasSent[e.ID] {
			additions = append(additions, addition{
				queueID: r.QueueID, mode: modeOf(r.queue.Mode), eventID: e.ID, size: e.Size,
				tenant: e.Tenant, subject: e.Subject, replayOf: new(int64(0)), filterID: search.undecided[e.ID],
				lane: laneOf(0, e.Tenant, r.queue.FairTenants),
			})
		}
	}
	at.Skipped += int64(len(locked) - len(additions))
	if err := t.add(additions); err != nil {
		return err
	}
	return at.count(t, len(additions), "subscription.backfill", r.queue)
}

func setOf(ids []int64) map[int64]bool {
	set := make(map[int64]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}

// bulkCursor is the state of a bulk operation between its batches.
type bulkCursor struct {
	Progress

	// A replay goes by a delivery's creation time and id. A backfill keeps its place in history in afterID.
	afterTime, afterID int64
	until              int64
	done, audited      bool
}

// count adds what a batch has done. The audit log gets one entry, with the first batch that does anything.
func (at *bulkCursor) count(t *tx, n int, action string, queue driver.Queue) error {
	isFirst := !at.audited && n > 0
	if at.Queued += int64(n); !isFirst {
		return nil
	}
	at.audited = true
	detail := english.Plural(n, "delivery", "deliveries")
	if !at.done {
		detail += " in its first batch"
	}
	return t.audit(act{action, queue.Name, queue.Tenant, detail})
}

// countFor is count, but leaves out of Queued the deliveries whose types are kept from a tenant. Those are still dealt
// with, and then dropped, since the tenant has no other way to be rid of them.
func (at *bulkCursor) countFor(t *tx, tenant string, rows []driver.Delivery, action string, queue driver.Queue) error {
	rules, err := t.catalogueFor(tenant)
	if err != nil {
		return err
	}
	isInternal, err := t.internalAmong(rules, eventIDs(rows), nil)
	if err != nil {
		return err
	}
	at.Queued -= int64(len(slicex.Filter(rows, func(row driver.Delivery) bool { return isInternal[row.EventID] })))
	return at.count(t, len(rows), action, queue)
}

// inBatches runs batch, in a transaction each time, until it is done. The range ends no later than the moment of the
// first batch, so that the operation ends even if what it queues keeps dying.
func (s *Store) inBatches(
	ctx context.Context, at bulkCursor, onProgress func(Progress), batch func(*tx, *bulkCursor) error,
) (Progress, error) {
	for !at.done {
		next, err := result(ctx, s.write, func(t *tx) (bulkCursor, error) {
			next := at
			next.until = min(next.until, t.now)
			err := batch(t, &next)
			return next, err
		})
		if err != nil {
			return at.Progress, err
		}
		at = next
		if !at.done && onProgress != nil {
			onProgress(at.Progress)
		}
	}
	return at.Progress, nil
}

func checkRange(since, until time.Time) error {
	if !until.IsZero() && !since.Before(until) {
		return check.InField("until", errorf(ErrInvalid, "the range is empty: since must be before until"))
	}
	return nil
}
