package storage

import (
	"sync"
	"time"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// A claimed delivery leaves a dead entry at the head of the claim's index, until the server removes it. While some transaction
// holds an old snapshot it cannot, and each walk from the head has more of them to cross. A bookmark lets a walk begin where the last
// one did. What becomes pending behind it, such as a retry, is found by the next walk from the head.
const (
	// A queue gets a bookmark once this process has claimed so many from it, and a walk from its head is this slow.
	bookmarkAfter = 5000
	slowWalk      = 2 * time.Millisecond

	// restFactor and longestRest space slow walks so that they take a tenth of the time.
	restFactor  = 9
	longestRest = 2 * time.Second

	maxBookmarks = 100_000
)

type bookmarks struct {
	mu      sync.Mutex
	byQueue map[int64]bookmark
}

type bookmark struct {
	createdAt int64
	claimed   int

	// until is when the next walk from the head is due.
	until time.Time
}

func restAfter(took time.Duration) time.Duration {
	return min(restFactor*took, longestRest)
}

// walkQueue locks up to limit pending deliveries in order. If it began at a bookmark, rest is how long that will still be used.
func (t *tx) walkQueue(queueID int64, limit int32, fromHead bool) (found []driver.Candidate, rest time.Duration, err error) {
	b := &t.store.bookmarks
	b.mu.Lock()
	mark, began := b.byQueue[queueID], time.Now()
	b.mu.Unlock()
	since := mark.createdAt
	if rest = mark.until.Sub(began); fromHead || rest <= 0 {
		since, rest = 0, 0
	}
	if found, err = t.WalkQueue(t.ctx, string(Pending), queueID, since, limit); err != nil {
		return nil, 0, err
	}
	if mark.claimed += len(found); len(found) > 0 {
		mark.createdAt = found[0].CreatedAt // Not the last: a byte budget or a rollback may leave any of them pending.
	}
	if took := time.Since(began); rest == 0 && took > slowWalk && mark.claimed >= bookmarkAfter {
		mark.until = time.Now().Add(restAfter(took))
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byQueue == nil || len(b.byQueue) > maxBookmarks {
		b.byQueue = map[int64]bookmark{}
	}
	b.byQueue[queueID] = mark
	return found, rest, nil
}
