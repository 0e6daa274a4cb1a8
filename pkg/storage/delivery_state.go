package storage

import (
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// State is where a delivery stands.
type State string

// The unfinished states.
const (
	Pending   State = "pending"   // Ready to be claimed.
	Leased    State = "leased"    // Claimed.
	Scheduled State = "scheduled" // Waiting out a delay, a snooze or the wait before a retry.
	Blocked   State = "blocked"   // Behind an earlier delivery for its subject, in a queue that keeps order.
)

// The finished states, which never change.
const (
	Completed  State = "completed"
	Dead       State = "dead"       // Failed for the last time.
	Superseded State = "superseded" // Replaced by a newer event, in a queue that keeps only the latest.
	Dropped    State = "dropped"    // Cancelled, or its queue was deleted, or see AttemptFiltered.
)

// These are in the order in which a delivery usually passes through them, so that a search of one state after another
// does not miss a delivery that moves meanwhile.
var (
	waitingStates    = []State{Blocked, Scheduled, Pending}
	unfinishedStates = append(slices.Clone(waitingStates), Leased)
	allStates        = append(slices.Clone(unfinishedStates), Completed, Dead, Superseded, Dropped)
)

// Finished reports whether the state is final.
func (s State) Finished() bool {
	return !slices.Contains(unfinishedStates, s)
}

// waiting reports whether a delivery is unfinished, and nobody holds it.
func (s State) waiting() bool {
	return slices.Contains(waitingStates, s)
}

// move is a change of state.
type move struct {
	state State
	dueAt int64

	// refund is 1 if the attempt that the claim counted is given back.
	refund int64
}

// enter is a move to a state with no time of its own.
func (t *tx) enter(state State) move {
	return move{state: state, dueAt: t.now}
}

// waitFor is a move that makes a delivery claimable after a delay.
func (t *tx) waitFor(delay time.Duration) move {
	if delay == 0 {
		return t.enter(Pending)
	}
	return move{state: Scheduled, dueAt: t.after(delay)}
}

// move changes deliveries that this transaction has locked, and found unfinished.
func (t *tx) move(m move, rows []driver.Delivery) error {
	if len(rows) == 0 {
		return nil
	}
	if err := t.storeMove(m, rows); err != nil {
		return err
	}
	if m.state == Leased {
		return nil // An extension concerns nobody else.
	}
	if m.state.Finished() {
		t.countFinished(m.state, rows)
	}
	var toReview []driver.Delivery
	for _, row := range rows {
		if m.state == Pending {
			t.notePending(row.QueueID, place{row.CreatedAt, row.ID}, row.SubjectKey)
		}
		wasLeased := State(row.State) == Leased
		if wasLeased {
			t.changes.Freed = append(t.changes.Freed, row.QueueID)
		}
		if len(row.SubjectKey) > 0 && (wasLeased || m.state.Finished()) {
			row.State = string(m.state)
			toReview = append(toReview, row)
		}
	}
	return t.reviewOrMark(toReview)
}

// storeMove changes the deliveries' rows and their lanes, and nothing else.
func (t *tx) storeMove(m move, rows []driver.Delivery) error {
	if err := t.MoveDeliveries(t.ctx, string(m.state), m.dueAt, m.refund, deliveryIDs(rows)); err != nil {
		return err
	}
	if err := t.leaveLanes(rows); err != nil || m.state != Pending {
		return err
	}
	return t.enterLanes(rows)
}

// countFinished is for deliveries that this transaction has just moved to a finished state.
func (t *tx) countFinished(state State, rows []driver.Delivery) {
	for _, row := range rows {
		t.counts.AddOutcome(row.QueueID, string(state), 1)
		if state == Completed {
			t.counts.Latencies = append(t.counts.Latencies, durationOf(t.now-row.CreatedAt))
		}
	}
}

// addition is a delivery to be made. Whatever feeds a queue goes through here.
type addition struct {
	queueID int64
	mode    Mode

	eventID, size   int64
	tenant, subject string

	delay time.Duration

	// lane is nil for a delivery that needs none.
	lane *int64

	// replayOf is nil for an event that is new.
	replayOf *int64

	// filterID, if it is set, leaves that filter to whoever claims it.
	filterID *int64

	// isOnlyARecord makes it completed from the start.
	isOnlyARecord bool
}

func (a addition) joinsLine() bool {
	return a.mode != Parallel && a.subject != ""
}

// add makes deliveries, in order.
func (t *tx) add(additions []addition) error {
	insert := func(rows []driver.NewDelivery) error { return t.InsertDeliveries(t.ctx, rows) }
	for chunk := range slices.Chunk(additions, MaxBatch) {
		if err := t.addWith(chunk, insert); err != nil {
			return err
		}
	}
	return nil
}

// addOne is add for a caller that needs the new id.
func (t *tx) addOne(a addition) (id int64, err error) {
	err = t.addWith([]addition{a}, func(rows []driver.NewDelivery) (err error) {
		id, err = t.InsertReplay(t.ctx, rows[0])
		return err
	})
	return id, err
}

func (t *tx) addWith(additions []addition, insert func([]driver.NewDelivery) error) error {
	rows := slicex.Map(additions, func(a addition) driver.NewDelivery {
		first := t.waitFor(a.delay)
		if a.isOnlyARecord {
			first = t.enter(Completed)
		}
		return driver.NewDelivery{
			QueueID: a.queueID, EventID: a.eventID, State: string(first.state), EventSize: a.size,
			CreatedAt: t.now, DueAt: first.dueAt, ReplayOf: a.replayOf, FilterID: a.filterID, Lane: a.lane,
		}
	})
	toSupersede, err := t.joinLines(additions, rows)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if State(row.State) == Pending {
			t.notePending(row.QueueID, place{createdAt: row.CreatedAt}, row.SubjectKey)
		}
	}
	if err := insert(rows); err != nil {
		return err
	}
	if err := t.enterLanesOfNew(rows); err != nil || len(toSupersede) == 0 {
		return err
	}
	return t.advanceLines(toSupersede, toSupersede, 0)
}
