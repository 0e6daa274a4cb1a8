package sender

import (
	"cmp"
	"time"

	"github.com/waybillhq/waybill/internal/sender/destination"
	"github.com/waybillhq/waybill/pkg/storage"
)

const (
	// A queue's window is how many attempts this process has open to it. It grows with each success, and halves when
	// the receiver is overloaded or silent. A queue's own limit, if it has one, replaces both numbers.
	firstWindow  = 8
	widestWindow = 64

	// For a receiver that answers this quickly, the sender prefetches up to so many deliveries beyond the window.
	// Otherwise the window would stand empty during each claim and each record, and those would be small.
	quickAnswer = 100 * time.Millisecond
	maxPrefetch = 7 * widestWindow

	// windowMemory is how long a queue with nothing to do keeps a window that has grown, since work may come in waves.
	windowMemory = time.Second

	// A queue is left alone for a while after this process has lacked something for one of its attempts. That doubles
	// while the shortage lasts, since each try costs a claim, a signature and perhaps a handshake.
	firstRest   = time.Second
	longestRest = 8 * time.Second

	// maxRemembered bounds the queues whose history is kept.
	maxRemembered = 100_000
)

// history is what the sender remembers of a queue while that has no work.
type history struct {
	// Until a claim has identified its owner, a queue counts as its own.
	owner      owner
	identified bool

	// Its last attempt got an answer, or got none. Both are false before the first.
	answering, silent bool

	// wrapped is its format as last seen, if its deliveries can share their bodies in that. Otherwise it is empty.
	wrapped storage.Format
}

// lane is the flow control of one queue that has work, or deliveries in flight.
type lane struct {
	history

	ready   bool // The queue may have pending deliveries.
	inCrowd bool // It got them at the same time as more queues than one claim takes.

	// There is no claim before notBefore. The wait ends early when a delivery finishes if untilFinish is set, and when
	// the queue gets new work if untilWork is.
	notBefore              time.Time
	untilFinish, untilWork bool

	// Nor is there one before starvedUntil, or until there is memory for tooLarge, the event at which the last stopped.
	starvedUntil time.Time
	rest         time.Duration
	tooLarge     storage.EventRef

	gate             *gate
	window, prefetch int
	limit            int // The queue's MaxInFlight, or 0.
	successes        int // Since the last setback.
	inFlight         int
	bytes            int64
	finishedAt       time.Time
}

// isIdle reports whether the lane has nothing that is worth remembering.
func (l *lane) isIdle(now time.Time) bool {
	if l.ready || l.inFlight > 0 || l.notBefore.After(now) || l.starvedUntil.After(now) {
		return false
	}
	return l.window < 2*firstWindow || now.Sub(l.finishedAt) > windowMemory
}

func (l *lane) keyOf(event storage.EventRef) payloadKey {
	return payloadKey{owner: l.owner, event: event, wrapped: l.wrapped}
}

// adapt changes the window and the prefetch after an attempt.
func (l *lane) adapt(result destination.Result) {
	isQuick := result.Outcome.KeptUp() && result.Duration <= quickAnswer
	if isQuick && l.limit == 0 && l.window == widestWindow {
		l.prefetch = min(l.prefetch+1, maxPrefetch)
	} else {
		l.prefetch /= 2
	}
	switch result.Outcome {
	case destination.Delivered:
		l.successes++
		l.window = min(l.window+1, cmp.Or(l.limit, widestWindow))
	case destination.Refused, destination.NotSent, destination.Filtered, destination.FilterFailed:
		// None of these says how much the receiver can take.
	default:
		l.window, l.successes, l.prefetch = max(l.window/2, 1), 0, 0
	}
}

// lanes shares the process's slots and bytes among the queues. Only the dispatcher uses it.
type lanes struct {
	byQueue   map[int64]*lane
	histories map[int64]history

	// accounts has the owners that have deliveries in flight.
	accounts map[owner]*account

	slots    shares
	payloads payloads
	admitted []admission
}

func newLanes(slots int, payloadBytes int64) lanes {
	return lanes{
		byQueue: map[int64]*lane{}, histories: map[int64]history{}, accounts: map[owner]*account{},
		slots: newShares(int64(slots), slotShare), payloads: newPayloads(payloadBytes),
	}
}

// markReady takes queues that may have new work, each with whether its options have changed.
func (ls *lanes) markReady(queues map[int64]bool) {
	now := time.Now()
	for id, reconfigured := range queues {
		l := ls.byQueue[id]
		if l == nil || l.isIdle(now) {
			past := cmp.Or(ls.histories[id], history{owner: owner{queueID: id}})
			l = &lane{history: past, window: firstWindow, gate: newGate(widestWindow), inCrowd: len(queues) > queuesPerClaim}
			ls.byQueue[id] = l
		}
		l.ready = true
		if reconfigured || l.untilWork {
			l.notBefore = time.Time{}
		}
	}
}

// begin takes the result of a claim, and gives each delivery a slot and its payload.
func (ls *lanes) begin(queueID int64, turn storage.Turn, now time.Time) (*lane, []*payload) {
	l := ls.byQueue[queueID]
	l.ready, l.notBefore, l.untilFinish, l.untilWork = turn.More, now.Add(turn.Wait), turn.Full, turn.Resting
	if len(turn.Claimed) == 0 {
		return l, nil
	}
	if turn.MaxInFlight != l.limit {
		l.limit, l.window, l.prefetch = turn.MaxInFlight, cmp.Or(turn.MaxInFlight, firstWindow), 0
		l.gate = newGate(cmp.Or(l.limit, widestWindow))
	}
	l.wrapped = ""
	if turn.Target.Wraps() && !turn.Target.HasExpressions() {
		l.wrapped = turn.Target.Format
	}
	payloads := make([]*payload, len(turn.Claimed))
	for i, event := range turn.Events {
		payloads[i] = ls.payloads.hold(l.keyOf(event), turn.Claimed[i].Event)
		l.bytes += event.Size
	}
	l.inFlight += len(payloads)
	ls.slots.add(l.owner, int64(len(payloads)))
	return l, payloads
}

// accountOf needs the queue to have deliveries in flight, since the last of its owner's to finish removes the account.
func (ls *lanes) accountOf(l *lane) *account {
	o := l.owner.thatAnswers(l.answering)
	if ls.accounts[o] == nil {
		ls.accounts[o] = newAccount(o)
	}
	return ls.accounts[o]
}

// finish frees a delivery's slot, and learns from its outcome.
func (ls *lanes) finish(s sent) {
	id := s.target.QueueID
	l := ls.byQueue[id]
	l.inFlight, l.bytes = l.inFlight-1, l.bytes-s.payload.key.event.Size
	ls.payloads.release(s.payload)
	ls.slots.add(l.owner, -1)
	if ls.slots.held[l.owner] == 0 {
		delete(ls.accounts, l.owner.thatAnswers(true))
		delete(ls.accounts, l.owner.thatAnswers(false))
	}

	l.adapt(s.Result)
	l.finishedAt = time.Now()
	if l.untilFinish {
		l.notBefore = time.Time{}
	}
	if s.Outcome == destination.Starved && !l.starvedUntil.After(l.finishedAt) {
		l.rest = min(max(2*l.rest, firstRest), longestRest)
		l.starvedUntil = l.finishedAt.Add(l.rest)
	}
	if s.Outcome.Attempted() {
		l.rest = 0
		l.answering, l.silent = s.Outcome != destination.Unanswered, s.Outcome == destination.Unanswered
	}
	if len(ls.histories) >= maxRemembered {
		clear(ls.histories)
	}
	ls.histories[id] = l.history
}
