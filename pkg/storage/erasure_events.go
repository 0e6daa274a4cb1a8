package storage

import (
	"math"
	"slices"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// eraseEvents erases as many of some events as fit into a batch, from the first on, and returns how many that is. None
// of them has a position after lastPosition.
func (e *eraser) eraseEvents(ids []int64, lastPosition int64) (done int, _ error) {
	if len(ids) == 0 {
		return 0, nil
	}
	consumers, err := e.lockOut(ids, lastPosition)
	if err != nil {
		return 0, err
	}
	ids, deliveries, err := e.fewEnoughDeliveries(ids)
	if err != nil {
		return 0, err
	}
	heads, err := e.eventHeads(ids)
	if err != nil {
		return 0, err
	}
	whole := slicex.Filter(ids, func(id int64) bool { return heads[id].ID != 0 && heads[id].ErasedAt == nil })
	isWhole := setOf(whole)
	e.Events += int64(len(whole))
	deliveries = slices.DeleteFunc(deliveries, func(row driver.Delivery) bool { return !isWhole[row.EventID] })
	for chunk := range slices.Chunk(deliveries, MaxBatch) {
		if err := e.eraseDeliveries(chunk); err != nil {
			return 0, err
		}
	}
	if e.DryRun {
		return len(ids), nil
	}
	return len(ids), e.leaveMarkers(ids, whole, consumers)
}

// lockOut keeps anything from giving the events another delivery, and returns the consumers that have yet to pass them. It
// locks those too, since a consumer takes an event, and makes a dead letter of it, without the event's lock.
func (e *eraser) lockOut(ids []int64, lastPosition int64) (behind []driver.Consumer, _ error) {
	if e.DryRun {
		return nil, nil
	}
	consumers, err := e.AllConsumers(e.ctx)
	if err != nil {
		return nil, err
	}
	for _, seen := range consumers {
		if seen.Position >= lastPosition {
			continue
		}
		rows, err := e.lockConsumer(seen.QueueID)
		if err != nil {
			return nil, err
		}
		behind = append(behind, rows...)
	}
	_, err = e.LockEvents(e.ctx, ids)
	return behind, err
}

// fewEnoughDeliveries returns the deliveries of as many of the events as one query reads, or of the first event alone.
func (e *eraser) fewEnoughDeliveries(ids []int64) ([]int64, []driver.Delivery, error) {
	for ; len(ids) > 1; ids = ids[:len(ids)/2] {
		rows, err := e.SomeDeliveriesOfEvents(e.ctx, ids)
		if err != nil || len(rows) < driver.SomeDeliveries {
			return ids, rows, err
		}
	}
	rows, err := e.DeliveriesOfEvents(e.ctx, ids)
	return ids, rows, err
}

// eraseDeliveries locks the finished ones too, and so waits for a reaper that is putting them into a file.
func (e *eraser) eraseDeliveries(rows []driver.Delivery) (err error) {
	if !e.DryRun {
		if rows, err = e.LockDeliveries(e.ctx, deliveryIDs(rows)); err != nil || len(rows) == 0 {
			return err
		}
	}
	attempts, err := e.AttemptsOfDeliveries(e.ctx, deliveryIDs(rows))
	unfinished := slicex.Filter(rows, func(row driver.Delivery) bool { return !State(row.State).Finished() })
	e.Dropped, e.Attempts = e.Dropped+int64(len(unfinished)), e.Attempts+int64(len(attempts))
	if err != nil || e.DryRun {
		return err
	}
	for chunk := range slices.Chunk(attempts, MaxBatch) {
		if err := e.EraseAttempts(e.ctx, chunk); err != nil {
			return err
		}
	}
	if err := e.DeleteReports(e.ctx, deliveryIDs(rows)); err != nil {
		return err
	}
	if dead := slicex.Filter(rows, func(row driver.Delivery) bool { return row.DeadLetterIn != nil }); len(dead) > 0 {
		if err := e.DiscardDeadLetters(e.ctx, deliveryIDs(dead)); err != nil {
			return err
		}
	}
	return e.cancel(unfinished)
}

// leaveMarkers takes all of a batch's events, and those of them that no earlier erasure has had.
func (e *eraser) leaveMarkers(ids, whole []int64, consumers []driver.Consumer) error {
	if len(whole) > 0 {
		if err := e.EraseEvents(e.ctx, &e.now, whole); err != nil {
			return err
		}
		if err := e.resetConsumers(consumers, whole); err != nil {
			return err
		}
	}
	if !e.isOfWholeTenant() {
		return nil
	}
	return e.EraseTenantOfEvents(e.ctx, ids)
}

// resetConsumers ends the lease, and forgets the last error, of each consumer that has been handed one of the events and
// has not acked it. What its holder reports might quote the payload. The rest of its batch comes again.
func (e *eraser) resetConsumers(locked []driver.Consumer, erased []int64) error {
	isErased := setOf(erased)
	for _, row := range locked {
		if row.HandedPosition <= row.Position || row.LeaseToken == 0 && row.LastError == nil {
			continue
		}
		search := logScan{
			read: e.wholeLog, position: row.Position, limit: 1, bytes: math.MaxInt64,
			matches: func(entry driver.LogEntry) bool { return isErased[entry.ID] || *entry.Position > row.HandedPosition },
		}
		if err := search.run(); err != nil {
			return err
		}
		if len(search.found) == 0 || *search.found[0].Position > row.HandedPosition {
			continue
		}
		if err := e.placeCursor(&row, row.Position); err != nil {
			return err
		}
		if err := e.UpdateConsumer(e.ctx, row); err != nil {
			return err
		}
	}
	return nil
}
