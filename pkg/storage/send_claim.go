package storage

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
	"github.com/waybillhq/waybill/pkg/storage/internal/wakeup"
)

// The files that begin with send are the transactions of internal/sender, which has all the rest of sending.

// Room is how much the sender can take.
type Room struct {
	Wants []Want

	Budget Budget

	// Deprecated: Budget has taken its place.
	Bytes int64

	// Grace is how much longer than its queue's timeout a lease lasts. It then never needs extending.
	Grace time.Duration
}

// Budget has the last word on what a claim takes, since only the claim learns whose a queue is, and how large its
// events are.
type Budget interface {
	// Reset forgets what has been admitted, when the transaction begins or begins again.
	Reset()

	// Slots returns how many deliveries a queue may give. forwards is true for a source.
	Slots(queueID int64, tenant string, forwards bool) int32

	// Admit reports whether the queue may give its next delivery, which is of this event.
	Admit(queueID int64, event EventRef) bool
}

// EventRef stands for an event that need not have been loaded.
type EventRef struct {
	Row, Size int64
}

// IsLarge reports whether a claim leaves the event for [Upkeep.LoadEvent], so that no other queue waits while it loads.
func (e EventRef) IsLarge() bool {
	return e.Size > 128*units.KiB
}

func eventRefOf(d driver.Candidate) EventRef {
	return EventRef{Row: d.EventID, Size: d.EventSize}
}

// LoadEvent returns a large event that the sender has claimed a delivery of.
func (u Upkeep) LoadEvent(ctx context.Context, event EventRef) (Event, error) {
	return result(ctx, u.store.read, func(t *tx) (Event, error) {
		events, err := t.loadEventsInOrder([]int64{event.Row})
		if err == nil && (len(events) == 0 || isErased(events[0])) {
			err = errorf(ErrNotFound, "the event has been removed")
		}
		return only(events, err)
	})
}

// Want is how much the sender has room for from one queue.
type Want struct {
	QueueID int64

	// Max is at least 1. The Max of all the wants of one claim add up to no more than [MaxBatch].
	Max int32

	// MaxBytes is as in [ClaimOptions].
	MaxBytes int64
}

// Turn is the answer to a Want.
type Turn struct {
	// Events has an entry for each of Claimed. Where it is large, the Claimed has no Event yet.
	Claimed []Claimed
	Events  []EventRef
	Target  *Target

	// More is true if the queue may have other deliveries for the sender.
	More bool

	// Wait is how long it would be useless to ask again, unless the queue's options change.
	Wait time.Duration

	// Full is true if the wait is for a lease to end, which can happen sooner.
	Full bool

	// Resting is true if the wait is only until the next search for older deliveries. A new one need not wait.
	Resting bool

	// MaxInFlight is the queue's, or 0.
	MaxInFlight int

	// timeout is the one that the leases were made for.
	timeout time.Duration
	leased  []driver.Candidate
}

const (
	// longestTurnWait is the longest that the sender waits for a queue. It forgets one with a longer wait, and the
	// Watcher's scan brings that back in time, or as soon as another process has changed its options.
	longestTurnWait = 2 * time.Second

	// lockedWait is for a queue with limits on which another process is claiming.
	lockedWait = 20 * time.Millisecond
)

// ClaimForSender is Claim for several queues that have a URL, in one transaction. It returns a Turn for each Want.
func (u Upkeep) ClaimForSender(ctx context.Context, room Room) ([]Turn, error) {
	c := &senderClaim{Room: room, token: newToken(), began: time.Now()}
	if committed, err := u.store.writeThenRead(ctx, c.lease, c.load); err != nil {
		if committed {
			u.store.giveBack(ctx, c.leased, c.token)
		}
		return nil, err
	}
	u.store.dropInternal(ctx, c.internal, c.token)
	for _, turn := range c.turns {
		if turn.Target == nil { // The queue has just lost its URL, or been deleted.
			u.store.giveBack(ctx, turn.leased, c.token)
		}
	}
	return c.turns, nil
}

// senderClaim is one call of ClaimForSender.
type senderClaim struct {
	Room
	token int64
	began time.Time

	now    int64
	turns  []Turn
	leased []driver.Candidate
	// ofTenants are those of leased that are in tenants' queues, and internal those of these that must not be sent.
	ofTenants, internal []driver.Candidate
}

// lease is the first step of the claim. It reports whether it has leased anything.
func (c *senderClaim) lease(t *tx) (bool, error) {
	c.Budget.Reset()
	c.turns, c.leased, c.ofTenants = make([]Turn, len(c.Wants)), nil, nil
	found, err := t.surveyQueues(c.Wants)
	if err != nil {
		return false, err
	}
	c.now = t.now
	byTimeout := map[time.Duration][]int64{}
	for i, want := range c.Wants {
		queue, turn := found.queues[want.QueueID], &c.turns[i]
		switch {
		case found.busy[want.QueueID]:
			*turn = Turn{More: true, Wait: lockedWait}
		case !isSending(queue):
			*turn = Turn{Wait: longestTurnWait}
		case t.isHeld(queue):
			*turn = Turn{More: true, Wait: durationOf(*queue.HeldUntil - t.now)}
		default:
			if *turn, err = c.takeFrom(t, found, want); err != nil {
				return false, err
			}
		}
		if turn.Wait > longestTurnWait {
			turn.More, turn.Wait = false, longestTurnWait
		}
		if queue.Tenant != "" {
			c.ofTenants = append(c.ofTenants, turn.leased...)
		}
		if len(turn.leased) > 0 {
			c.leased = append(c.leased, turn.leased...)
			byTimeout[turn.timeout] = append(byTimeout[turn.timeout], candidateIDs(turn.leased)...)
		}
	}
	for timeout, ids := range byTimeout {
		if err := t.LeaseDeliveries(t.ctx, c.token, t.after(timeout+c.Grace), ids); err != nil {
			return false, err
		}
	}
	return len(c.leased) > 0, nil
}

// takeFrom keeps those of the deliveries that a queue's walk has locked for which the sender has room.
func (c *senderClaim) takeFrom(t *tx, from survey, want Want) (Turn, error) {
	queue := from.queues[want.QueueID]
	slots := int(c.Budget.Slots(queue.ID, queue.Tenant, queue.Kind == kindSource))
	found, err := t.selectionFrom(queue, from.walks[queue.ID])
	if err != nil {
		return Turn{}, err
	}
	turn := Turn{MaxInFlight: int(valueOf(queue.MaxInFlight)), Full: from.full[queue.ID], timeout: timeoutOf(queue)}
	for _, d := range withinBudget(found.candidates, want.MaxBytes, candidateSize) {
		if len(turn.leased) == slots || !c.Budget.Admit(queue.ID, eventRefOf(d)) {
			break
		}
		turn.leased = append(turn.leased, d)
	}
	tookAll := len(turn.leased) == len(found.candidates)
	turn.More = !found.drained || !tookAll
	turn.Wait, err = t.charge(queue, turn.leased)
	if turn.Full {
		turn.Wait = max(turn.Wait, wakeup.PollInterval)
	} else if tookAll && turn.Wait == 0 {
		turn.Wait, turn.Resting = found.headWalkIn, true
	}
	return turn, err
}

// load is the second step of the claim: the events, and where they go.
func (c *senderClaim) load(t *tx) error {
	var ids []int64
	for i, turn := range c.turns {
		if len(turn.leased) > 0 {
			ids = append(ids, c.Wants[i].QueueID)
		}
	}
	t.now = c.now // It is recent enough to tell whether a rotation has ended.
	var events map[int64]Event
	var unreadable map[int64]error
	var targets map[int64]*Target
	var rules *catalogue
	err := t.together(func() (err error) {
		isLarge := func(d driver.Candidate) bool { return eventRefOf(d).IsLarge() }
		events, unreadable, err = t.loadReadable(eventsOfCandidates(slices.DeleteFunc(slices.Clone(c.leased), isLarge)))
		return err
	}, func() (err error) {
		targets, err = t.targetsOf(ids)
		return err
	}, func() (err error) {
		if len(c.ofTenants) > 0 {
			rules, err = t.catalogue()
		}
		return err
	})
	if err == nil {
		c.internal, err = t.internalCandidates(rules, c.ofTenants, events)
	}
	for i, want := range c.Wants {
		turn := &c.turns[i]
		turn.Target, turn.Claimed, turn.Events = targets[want.QueueID], nil, nil
		if turn.Target != nil {
			turn.Target.Timeout = turn.timeout
			c.fill(turn, events, unreadable)
		}
	}
	return err
}

// fill holds back only the queue of an event that cannot be read.
func (c *senderClaim) fill(turn *Turn, events map[int64]Event, unreadable map[int64]error) {
	deadline := c.began.Add(turn.timeout + c.Grace)
	turn.Claimed, turn.Events = make([]Claimed, 0, len(turn.leased)), make([]EventRef, 0, len(turn.leased))
	for _, d := range without(turn.leased, c.internal) {
		event, found := events[d.EventID]
		turn.Target.Err = cmp.Or(turn.Target.Err, unreadable[d.EventID])
		if !found && !eventRefOf(d).IsLarge() || isErased(event) {
			continue // It can be cancelled and reaped between the two steps.
		}
		turn.Events = append(turn.Events, eventRefOf(d))
		turn.Claimed = append(turn.Claimed, claimedOf(d, event, c.token, deadline))
	}
}
