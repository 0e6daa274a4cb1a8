package storage

import (
	"context"
	"slices"
	"time"
)

// Recover brings a subscription back after an outage of its receiver. It replays its dead letters, sends the events
// that it missed while it was disabled, enables and resumes it, and retries now what is waiting.
//
// It can be interrupted and run again, and sends nothing twice. After an error it still returns how far it got.
func (s *Store) Recover(ctx context.Context, id string, onProgress func(Progress)) (total Progress, _ error) {
	if s.isSharded() {
		return sharded{s}.inTurn(ctx, id, onProgress, func(p *Store, report func(Progress)) (Progress, error) {
			return p.Recover(ctx, id, report)
		})
	}
	report := func(step Progress) {
		if onProgress != nil {
			onProgress(Progress{Queued: total.Queued + step.Queued, Reached: step.Reached})
		}
	}
	sendMissed := func() (Progress, error) { return s.sendMissed(ctx, id, report) }
	if _, err := result(ctx, s.read, func(t *tx) (subscriptionRows, error) {
		return t.subscriptionToChange(id, t.findQueue)
	}); err != nil {
		return total, err
	}
	s.relayCommitted(ctx)
	// What is older goes first, and so before the subscription takes new events. It misses a few more meanwhile.
	for _, step := range []func() (Progress, error){
		func() (Progress, error) { return s.ReplayDeadLetters(ctx, id, ReplayOptions{OnProgress: report}) },
		sendMissed,
		func() (Progress, error) {
			_, err := s.UpdateSubscription(ctx, id, SubscriptionChange{Enabled: new(true), Paused: new(false)})
			return Progress{}, err
		},
		sendMissed,
		func() (Progress, error) { return s.RetryQueue(ctx, id, report) },
	} {
		done, err := step()
		if total.Queued += done.Queued; err != nil {
			return total, err
		}
	}
	return total, nil
}

// sendMissed backfills each gap by itself. What lies between two was sent, and its deliveries may have been reaped since.
func (s *Store) sendMissed(ctx context.Context, id string, onProgress func(Progress)) (total Progress, _ error) {
	unsent, err := result(ctx, s.readNow, func(t *tx) ([]gap, error) { return t.unsent(id) })
	if err != nil {
		return total, err
	}
	report := func(step Progress) { onProgress(Progress{Queued: total.Queued + step.Queued, Reached: step.Reached}) }
	for _, g := range unsent {
		done, err := s.Backfill(ctx, id, BackfillOptions{Since: timeAt(g.Since), Until: timeAt(g.Until), OnProgress: report})
		if total.Queued += done.Queued; err != nil {
			return total, err
		}
	}
	return total, nil
}

// unsent returns a subscription's gaps, with the one that is still open if it is disabled.
func (t *tx) unsent(id string) ([]gap, error) {
	r, err := t.subscription(id, t.findQueue)
	if err != nil {
		return nil, err
	}
	if !r.isEnabled() {
		missed, err := t.missedBy(r)
		if err != nil {
			return nil, err
		}
		if err := r.addGap(missed); err != nil {
			return nil, err
		}
	}
	stored, err := decodeOptions[gapHistory](r.Options)
	return stored.Gaps, err
}

// gap is a time in which a subscription missed events that no backfill has sent yet.
type gap struct {
	Since int64 `json:"since"`
	Until int64 `json:"until"`
}

// gapHistory is the part of a subscription's options column that has its gaps, oldest first.
type gapHistory struct {
	Gaps []gap `json:"gaps,omitempty"`
}

// maxGaps bounds that column. Beyond it, the oldest two gaps become one.
const maxGaps = 20

// extent returns when the first gap began and the last one ended, or zero times.
func (h gapHistory) extent() (since, until time.Time) {
	if len(h.Gaps) == 0 {
		return since, until
	}
	return timeAt(h.Gaps[0].Since), timeAt(h.Gaps[len(h.Gaps)-1].Until)
}

// addGap changes the row in memory alone.
func (r *subscriptionRows) addGap(missed *Missed) error {
	h, err := decodeOptions[gapHistory](r.Options)
	if err != nil || missed.Events == 0 && !missed.More {
		return err
	}
	if h.Gaps = append(h.Gaps, gap{missed.Since.UnixMicro(), missed.Until.UnixMicro()}); len(h.Gaps) > maxGaps {
		h.Gaps[1].Since = h.Gaps[0].Since
		h.Gaps = h.Gaps[1:]
	}
	r.Options, err = encodeOptions(r.Options, h)
	return err
}

// noteBackfilled closes the gaps that a backfill which has ended covers.
func (t *tx) noteBackfilled(r subscriptionRows, done BackfillOptions) error {
	isCovered := func(g gap) bool { return done.Since.UnixMicro() <= g.Since && untilColumn(done.Until) >= g.Until }
	h, err := decodeOptions[gapHistory](r.Options)
	if err != nil || !slices.ContainsFunc(h.Gaps, isCovered) {
		return err
	}
	if r, err = t.subscription(r.queue.Name, t.lockQueue); err != nil {
		return err
	}
	if h, err = decodeOptions[gapHistory](r.Options); err != nil {
		return err
	}
	if r.Options, err = encodeOptions(r.Options, gapHistory{slices.DeleteFunc(h.Gaps, isCovered)}); err != nil {
		return err
	}
	return r.update(t)
}
