package storage

import (
	"context"
	"fmt"
	"time"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// Seek puts a consumer's cursor at a position, so that the next event that it gets is the one after. Any lease on it
// is lost. If retention has passed that position, the cursor goes to the oldest event and the rest count as missed.
func (s *Store) Seek(ctx context.Context, consumer string, position int64) (Consumer, error) {
	if s.isSharded() {
		return sharded{s}.Seek(ctx, consumer, position)
	}
	return s.seek(ctx, consumer, func(t *tx) (int64, error) {
		head, err := t.counter(logHead)
		if err == nil && (position < 0 || position > head) {
			err = errorf(ErrInvalid, "the position is %d; it must be from 0 to the head of the log, %d", position, head)
		}
		return position, err
	})
}

// SeekTime is Seek to just before the first retained event whose CreatedAt is not before a time.
func (s *Store) SeekTime(ctx context.Context, consumer string, at time.Time) (Consumer, error) {
	if s.isSharded() {
		return sharded{s}.SeekTime(ctx, consumer, at)
	}
	return s.seek(ctx, consumer, func(t *tx) (int64, error) { return t.lastBefore(at.UnixMicro()) })
}

func (s *Store) seek(ctx context.Context, name string, target func(*tx) (int64, error)) (Consumer, error) {
	s.relayCommitted(ctx)
	return result(ctx, s.write, func(t *tx) (Consumer, error) {
		// The consumer first: its holder's transaction may keep it a while, and the sweep should not wait for that.
		r, err := t.findConsumer(name, (*tx).lockConsumer)
		if err != nil {
			return Consumer{}, err
		}
		lowWater, err := t.lockCounter(lowWaterMark)
		if err != nil {
			return Consumer{}, err
		}
		position, err := target(t)
		if err != nil {
			return Consumer{}, err
		}
		detail := fmt.Sprintf("from position %d to %d", r.Position, max(position, lowWater))
		if err := t.audit(act{action: "consumer.seek", target: name, detail: detail}); err != nil {
			return Consumer{}, err
		}
		if err := t.placeCursor(&r.Consumer, max(position, lowWater)); err != nil {
			return Consumer{}, err
		}
		r.Missed = r.Position - position
		if err := t.saveConsumer(&r.Consumer); err != nil {
			return Consumer{}, err
		}
		return t.describeConsumer(r)
	})
}

// placeCursor moves a locked consumer anywhere, with no lease, failure or back-off. It needs the low-water mark's lock.
func (t *tx) placeCursor(row *driver.Consumer, position int64) error {
	err := t.settleRedrive(row, snoozing(0))
	row.Position, row.LeaseToken, row.DueAt = position, 0, 0
	row.Attempts, row.LastError, row.SinglyUntil = 0, nil, 0
	return err
}
