package storage

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/telemetry/activity"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
	"github.com/waybillhq/waybill/pkg/storage/internal/groupcommit"
)

// arrival is a checked event on its way in, from a provider or from Go.
type arrival struct {
	id    EventID
	event driver.Event

	// delay is worked out from runAt, if that is set, once the database's clock has been read.
	delay    time.Duration
	runAt    time.Time
	priority int

	// holdsKey is true if its key is unique only while it is unfinished. Its id then says nothing about the key.
	holdsKey, replaces bool

	// isWebhook is true if its sender does not end the transaction by hanging up.
	isWebhook bool

	// placedAsSpread is set if its partition was chosen by whether its source is spread.
	placedAsSpread *bool
}

type arrivals []arrival

func (batch arrivals) bytes() int64 {
	return slicex.Sum(batch, func(a arrival) int64 { return eventSize(a.event) })
}

// mayWait reports whether another transaction could hold the arrival's key or subject.
func (a arrival) mayWait() bool {
	return a.event.IdempotencyKey != "" || a.event.Subject != ""
}

// mayBeCancelledWaiting reports whether its caller could give up while its INSERT waits for the key.
func (a arrival) mayBeCancelledWaiting() bool {
	return a.event.IdempotencyKey != "" && !a.isWebhook
}

// acceptance is one caller's part of a group.
type acceptance struct {
	batch    arrivals
	receipts []Receipt
}

// accept stores events with their deliveries, in one transaction with those of others who are adding to the queue.
func (s *Store) accept(ctx context.Context, queue string, batch arrivals) ([]Receipt, error) {
	if s.isSharded() {
		return sharded{s}.accept(ctx, queue, batch)
	}
	acceptAll := func(ctx context.Context, members []*acceptance) error {
		all := slices.Concat(slicex.Map(members, func(m *acceptance) arrivals { return m.batch })...)
		access := driver.Write
		if len(members) > 1 && slices.ContainsFunc(all, arrival.mayWait) {
			access = driver.SharedWrite
		}
		return s.transact(ctx, access, timeToStore(all.bytes()), func(t *tx) error {
			t.commitsWithWrites = !slices.ContainsFunc(all, arrival.mayBeCancelledWaiting)
			receipts, err := t.accept(queue, all)
			if err != nil {
				return err
			}
			for _, m := range members {
				n := len(m.batch)
				m.receipts, receipts = receipts[:n:n], receipts[n:]
			}
			return nil
		})
	}
	own, size := &acceptance{batch: batch}, groupcommit.Size{Rows: len(batch), Bytes: batch.bytes()}
	if err := s.accepts.Do(ctx, groupKey{s.view, queue}, own, size, acceptAll); err != nil {
		return nil, classify(ctx, err)
	}
	return own.receipts, nil
}

// accept reads the clock too.
func (t *tx) accept(queueName string, batch arrivals) ([]Receipt, error) {
	var queue driver.Queue
	var known []driver.EventHead
	err := t.readClockAnd(func() (err error) {
		queue, err = t.findQueueOf(kindSource, queueName)
		return err
	}, func() (err error) {
		var events []driver.Event
		for _, a := range batch {
			if a.event.IdempotencyKey != "" && !a.holdsKey {
				events = append(events, a.event)
			}
		}
		known, err = t.findKeyed(events)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := batch.checkAtHome(queue); err != nil {
		return nil, err
	}
	for i, a := range batch {
		if !a.runAt.IsZero() {
			batch[i].delay = max(a.runAt.Sub(timeAt(t.now)), 0)
		}
	}
	if err := t.noteFeatures(queue, batch); err != nil {
		return nil, err
	}
	return t.acceptInto(queue, batch, known)
}

// acceptInto takes those of the arrivals that findKeyed has found as repeats.
func (t *tx) acceptInto(queue driver.Queue, batch arrivals, known []driver.EventHead) ([]Receipt, error) {
	firstWith := make(map[EventID]int, len(batch))
	for i, a := range slices.Backward(batch) { // Of two with one key, the first counts.
		firstWith[a.id] = i
	}
	keys, err := t.planKeys(queue, batch)
	if err != nil {
		return nil, err
	}
	repeats, err := t.handleRepeats(queue, known, func(id EventID) time.Duration { return batch[firstWith[id]].delay })
	if err != nil {
		return nil, err
	}
	fresh := make(arrivals, 0, len(batch))
	for i, a := range batch {
		if _, isKept := keys.kept[a.id]; !isKept && firstWith[a.id] == i && repeats[a.id] == notARepeat {
			fresh = append(fresh, a)
		}
	}
	lostRace, err := t.storeArrivals(queue, fresh)
	if err != nil {
		return nil, err
	}
	for _, event := range lostRace { // Another transaction has just stored it, with its delivery.
		repeats[EventID(event.PublicID)] = duplicate
	}
	replaced, err := t.passKeys(queue, keys)
	if err != nil {
		return nil, err
	}

	receipts := make([]Receipt, len(batch))
	for i, a := range batch {
		isFirst := firstWith[a.id] == i
		receipts[i] = Receipt{
			EventID: a.id, Duplicate: !isFirst || repeats[a.id] != notARepeat, Requeued: isFirst && repeats[a.id] == requeued,
			Replaced: replaced[a.id],
		}
		if holder, isKept := keys.kept[a.id]; isKept {
			receipts[i] = Receipt{EventID: holder, Duplicate: true}
		}
	}
	stored := len(fresh) - len(lostRace)
	t.counts.Intake = activity.Intake{Source: queue.Name, New: stored, Duplicates: len(batch) - stored}
	t.counts.AddAccepted("", int64(stored))
	return receipts, nil
}

// storeArrivals returns the events whose ids turned out to be taken.
func (t *tx) storeArrivals(queue driver.Queue, batch arrivals) ([]driver.Event, error) {
	// In id order, two batches that share keys wait for each other instead of deadlocking.
	byID := func(event driver.Event, id []byte) int { return bytes.Compare(event.PublicID, id) }
	events := slicex.Map(batch, func(a arrival) driver.Event { return a.event })
	slices.SortFunc(events, func(a, b driver.Event) int { return byID(a, b.PublicID) })
	feeds, err := t.feedsOf(queue)
	if err != nil {
		return nil, err
	}
	additions := make([]addition, 0, len(batch))
	for _, a := range batch {
		if a.holdsKey && feeds.onlyFansOut {
			return nil, errorf(ErrConflict, "%s only fans out, so its jobs are never unfinished; leave unique out", queue.Name)
		}
		index, _ := slices.BinarySearchFunc(events, a.event.PublicID, byID)
		additions = feeds.appendAdditions(additions, t, a, index)
	}
	passedOver, err := t.storeEvents(events, additions)
	if err != nil {
		return nil, err
	}
	return passedOver, t.confirmRepeats(passedOver)
}
