package storage

import (
	"cmp"
	"sync"
	"time"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// A claimed delivery leaves a dead entry at the head of the claim's index, until the server removes it. While some
// transaction holds an old snapshot it cannot, and each walk from the head has more of them to cross. A bookmark lets a
// walk begin where the last one did. What becomes pending behind it, such as a retry, is found by the next walk from
// the head.
const (
	// A queue gets a bookmark once this process has claimed so many from it, and a walk from its head is this slow.
	bookmarkAfter = 5000
	slowWalk      = 2 * time.Millisecond

	// A subject moves on by one delivery for each walk, so a keyed queue gets a bookmark much sooner, and keeps it for at
	// least keyedRest. That holds no subject up: it is moved back to each delivery that this process lets go ahead, and
	// given up when the watcher finds one that another has.
	keyedBookmarkAfter = 100
	keyedRest          = 100 * time.Millisecond

	maxBookmarks = 100_000
)

// place is a point in the order of a queue's deliveries. The zero value is the head.
type place struct {
	createdAt, id int64
}

func (p place) orEarlier(other place) place {
	if cmp.Or(cmp.Compare(other.createdAt, p.createdAt), cmp.Compare(other.id, p.id)) < 0 {
		return other
	}
	return p
}

// bookmark is what this process remembers of its walks in one queue.
type bookmark struct {
	place
	claimed int

	// until is when the next walk from the head is due.
	until time.Time

	// moves counts the times that it was moved back, so that a walk which was under way does not undo one.
	moves int

	// isShort is true if the last walk found fewer deliveries than it wanted.
	isShort bool

	// These are from the queue's row. An open queue is the sender's, has no limits or lanes, and was neither paused nor held.
	isKeyed, isOpen bool
}

type bookmarks struct {
	mu      sync.Mutex
	byQueue map[int64]bookmark
}

func (b *bookmarks) get(queueID int64) bookmark {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.byQueue[queueID]
}

func (b *bookmarks) update(queueID int64, change func(*bookmark)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byQueue == nil || len(b.byQueue) > maxBookmarks {
		b.byQueue = map[int64]bookmark{}
	}
	mark := b.byQueue[queueID]
	change(&mark)
	b.byQueue[queueID] = mark
}

// noteQueue takes a queue's row as a claim has just read it.
func (b *bookmarks) noteQueue(queue driver.Queue, now int64) {
	b.update(queue.ID, func(mark *bookmark) {
		mark.isKeyed = modeOf(queue.Mode) != Parallel
		mark.isOpen = isSending(queue) && !isLimited(queue) && !hasLanes(queue) && valueOf(queue.HeldUntil) <= now
	})
}

// noteWalk takes a walk's result, and the bookmark as it was when that began.
func (b *bookmarks) noteWalk(queueID int64, before bookmark, w walk, took time.Duration) {
	b.update(queueID, func(mark *bookmark) {
		mark.claimed, mark.isShort = mark.claimed+len(w.found), w.isShort
		if len(w.found) > 0 { // Not the last: a byte budget or a rollback may leave any of them pending.
			first := place{w.found[0].CreatedAt, w.found[0].ID}
			if mark.moves != before.moves {
				first = first.orEarlier(mark.place)
			}
			mark.place = first
		}
		switch {
		case w.headWalkIn > 0:
		case mark.isKeyed && mark.claimed >= keyedBookmarkAfter:
			mark.until = time.Now().Add(max(restAfter(took), keyedRest))
		case took > slowWalk && mark.claimed >= bookmarkAfter:
			mark.until = time.Now().Add(restAfter(took))
		}
	})
}

// restAfter spaces slow walks so that they take a tenth of the time, but come at least every 2 seconds.
func restAfter(took time.Duration) time.Duration {
	return min(9*took, 2*time.Second)
}

// readied has, by queue, the first delivery of a subject's line that a transaction has made pending.
type readied map[int64]place

// notePending tells this process's claims, after the commit, of a delivery that has become pending.
func (t *tx) notePending(queueID int64, at place, subjectKey []byte) {
	t.changes.Ready = append(t.changes.Ready, queueID)
	if len(subjectKey) == 0 {
		return
	}
	if t.readied == nil {
		t.readied = readied{}
	}
	t.readied[queueID] = at.orEarlier(cmp.Or(t.readied[queueID], at))
}

func (b *bookmarks) moveBack(to readied) {
	for queueID, at := range to {
		b.update(queueID, func(mark *bookmark) { mark.place, mark.moves = mark.orEarlier(at), mark.moves+1 })
	}
}

// giveUpShort has the next walk of these queues begin at the head, unless that has been found to be slow.
func (b *bookmarks) giveUpShort(queueIDs []int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, id := range queueIDs {
		if mark := b.byQueue[id]; mark.isKeyed && time.Until(mark.until) <= keyedRest {
			mark.until = time.Time{}
			b.byQueue[id] = mark
		}
	}
}
