package storage

import (
	"math"
	"time"

	"github.com/waybillhq/waybill/internal/base/units"
)

// Missed is the events that a subscription would have taken while it was disabled. To send them, call
// [Store.Recover], or pass Since and Until to [Store.Backfill].
type Missed struct {
	Since, Until time.Time

	// Events is how many of them are retained.
	Events int

	// More is true if the count stopped, after a bounded search, before it reached Until.
	More bool
}

// disable stops new events. head is the last position that the relay is known to have dealt with.
func (t *tx) disable(r *subscriptionRows, head int64) {
	r.DisabledAt, r.DisabledPosition = new(t.now), &head
}

// enable needs the lock of lockRoutes. It also emits what was missed, so that this is on record even if the caller
// loses the answer.
func (t *tx) enable(r *subscriptionRows) (*Missed, error) {
	missed, err := t.missedBy(*r)
	if err != nil {
		return nil, err
	}
	if err := r.addGap(missed); err != nil {
		return nil, err
	}
	if r.DisabledReason != nil { // The sender disabled it, and paused the queue too.
		r.queue.Paused = false
	}
	r.DisabledAt, r.DisabledPosition, r.DisabledReason = nil, nil, nil
	r.FailingSince, r.FailedAt = nil, nil
	r.queue.HeldUntil, r.queue.HeldReason = nil, nil
	data := noticeData{MissedSince: missed.Since, MissedUntil: missed.Until}
	return missed, t.emitSubscriptionNotice(*r, enabledNotice, data)
}

// missedBytes bounds the payloads that a filter gets to see for the count, since the relay is waiting meanwhile.
const missedBytes = units.MiB

func (t *tx) missedBy(r subscriptionRows) (*Missed, error) {
	h, err := t.historyOf(r.Subscription)
	if err != nil {
		return nil, err
	}
	after, since, err := h.missedFrom(r)
	if err != nil {
		return nil, err
	}
	search, err := h.search(after, since, math.MaxInt64, scanRows, missedBytes)
	if err != nil {
		return nil, err
	}
	last, err := t.counter(logTime)
	until := timeAt(max(last+1, t.now))
	if h.isInbound() { // No lock keeps webhooks out meanwhile. A backfill passes over those that it has had.
		since, until = since-lateCommit.Microseconds(), until.Add(lateCommit)
	}
	return &Missed{Since: timeAt(since), Until: until, Events: len(search.found), More: !search.ended}, err
}

// missedFrom returns the place and the time from which a disabled subscription has had no events.
func (h history) missedFrom(r subscriptionRows) (after, since int64, err error) {
	since = valueOf(r.DisabledAt)
	if h.isInbound() {
		after, err = h.startAt(timeAt(since))
		return after, since, err
	}
	// A pass of the relay reads the clock before it gets its lock, so the first missed event can be older than
	// DisabledAt.
	next, err := h.t.ReadLog(h.t.ctx, r.DisabledPosition, 1)
	if len(next) > 0 {
		since = min(since, next[0].CreatedAt)
	}
	return valueOf(r.DisabledPosition), since, err
}
