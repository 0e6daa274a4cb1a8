package storage

import (
	"cmp"
	"context"
)

// Recover brings a subscription back after an outage of its receiver. It replays its dead letters, sends the events
// that it missed while it was disabled, enables and resumes it, and retries now what is waiting.
//
// It can be interrupted and run again, and sends nothing twice. After an error it still returns how far it got.
func (s *Store) Recover(ctx context.Context, id string, onProgress func(Progress)) (total Progress, _ error) {
	report := func(step Progress) {
		if onProgress != nil {
			onProgress(Progress{Queued: total.Queued + step.Queued, Reached: step.Reached})
		}
	}
	sendMissed := func() (Progress, error) {
		missed, err := result(ctx, s.readNow, func(t *tx) (*Missed, error) { return t.unsent(id) })
		if err != nil || missed == nil {
			return Progress{}, err
		}
		return s.Backfill(ctx, id, BackfillOptions{Since: missed.Since, Until: missed.Until, OnProgress: report})
	}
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

// unsent returns the time in which a subscription has missed events that no backfill has sent yet, or nil.
func (t *tx) unsent(id string) (*Missed, error) {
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
	stored, err := decodeOptions[gap](r.Options)
	if stored.MissedSince == 0 {
		return nil, err
	}
	return &Missed{Since: timeAt(stored.MissedSince), Until: timeAt(stored.MissedUntil)}, err
}

// gap is the part of a subscription's options column that says when it missed events, until a backfill has sent them.
type gap struct {
	MissedSince int64 `json:"missed_since,omitempty"`
	MissedUntil int64 `json:"missed_until,omitempty"`
}

// addGap widens the gap, in memory.
func (r *subscriptionRows) addGap(missed *Missed) error {
	before, err := decodeOptions[gap](r.Options)
	if err != nil || missed.Events == 0 && !missed.More {
		return err
	}
	r.Options, err = encodeOptions(r.Options, gap{cmp.Or(before.MissedSince, missed.Since.UnixMicro()), missed.Until.UnixMicro()})
	return err
}

// noteBackfilled closes the gap if a backfill that has ended covers it.
func (t *tx) noteBackfilled(r subscriptionRows, done BackfillOptions) error {
	isCovered := func() bool {
		stored, _ := decodeOptions[gap](r.Options)
		return stored.MissedSince != 0 && done.Since.UnixMicro() <= stored.MissedSince && untilColumn(done.Until) >= stored.MissedUntil
	}
	if !isCovered() {
		return nil
	}
	r, err := t.subscription(r.queue.Name, t.lockQueue)
	if err != nil || !isCovered() {
		return err
	}
	if r.Options, err = encodeOptions(r.Options, gap{}); err != nil {
		return err
	}
	return r.update(t)
}
