package storage

import (
	"context"
	"time"

	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

const (
	// lateCommit is how long after it read the clock a transaction may commit, and its deliveries still be seen as
	// recent.
	lateCommit = time.Second

	// A scan of all the queues finds the work that is not recent, as after a pause. Each page of it is one query.
	scanInterval = time.Second
	scanPage     = 2000

	// lookInterval bounds how long it takes to notice what another process has emitted.
	lookInterval = 125 * time.Millisecond
	slowestLook  = 2 * time.Second

	// For trafficMemory after it has found another process's work, the watcher also glances at this interval.
	glanceInterval = 5 * time.Millisecond
	trafficMemory  = 5 * time.Second
)

// Watcher is the only background job that polls. While there is nothing to do it runs one query at a time for the
// relay, the promoter, the scheduler and the sender together, whatever the number of queues.
type Watcher struct {
	store   *Store
	sending bool

	// seen has the last staged row, and the newest pending delivery so far.
	seen driver.Newest

	// These are how long the last of each kind of query took.
	lookTime, glanceTime time.Duration

	lastLook  int64 // On the database's clock. A glance does not count.
	nextLook  time.Time
	nextScan  time.Time
	scanAfter int64 // The last queue that the scan has passed.
	scanned   bool  // Whether it has been through all the queues once.
}

// Watcher returns a new one. It looks for the sender's work only if this process is sending.
func (u Upkeep) Watcher(sending bool) *Watcher {
	return &Watcher{store: u.store, sending: sending}
}

// LeadsReady receives when TakeLeads has something.
func (u Upkeep) LeadsReady() <-chan struct{} {
	return u.store.wakeups.Sender
}

// TakeLeads returns the ids of the queues that may have gained pending deliveries, each with whether its options
// changed.
func (u Upkeep) TakeLeads() map[int64]bool {
	return u.store.wakeups.TakeForSender()
}

// Look wakes the jobs that have work, and then waits until it is time to look again.
func (w *Watcher) Look(ctx context.Context) error {
	began := time.Now()
	isGlance := began.Before(w.nextLook) && w.hasTraffic()
	step, lastTime := w.look, &w.lookTime
	if isGlance {
		step, lastTime = w.glance, &w.glanceTime
	}
	if err := w.store.read(ctx, step); err != nil {
		return err
	}
	// A missing index or an old snapshot makes every look slow, and then it rests for longer. One slow look is a hiccup.
	took := time.Since(began)
	rest := min(4*min(took, *lastTime), slowestLook)
	*lastTime = took
	if !isGlance {
		w.nextLook = time.Now().Add(max(lookInterval, rest))
	}
	if w.hasTraffic() {
		pause.For(ctx, max(glanceInterval, rest))
	} else {
		pause.For(ctx, time.Until(w.nextLook))
	}
	return nil
}

func (w *Watcher) hasTraffic() bool {
	return w.store.wakeups.FoundOthers.IsWithin(trafficMemory)
}

// glance looks only for new events, and reads no deliveries unless one is newer than all that it has seen.
func (w *Watcher) glance(t *tx) error {
	newest, err := only(t.PollNewest(t.ctx))
	if err != nil {
		return err
	}
	return w.announce(t, newest, max(w.lastLook-lateCommit.Microseconds(), w.seen.LastPending))
}

func (w *Watcher) look(t *tx) error {
	began, wakeups := time.Now(), w.store.wakeups
	work, err := only(t.PollWork(t.ctx))
	if err != nil {
		return err
	}
	if err := w.store.version.record(work.OldestBinary, began); err != nil {
		return err
	}
	if _, err := t.catalogueAt(work.CatalogueVersion, began); err != nil {
		return err
	}
	isDue := func(at int64) bool { return at != 0 && at <= work.TakenAt }
	if isDue(work.NextReview) || isDue(work.NextDue) || isDue(work.NextExpiry) || isDue(work.NextAgeCheck) {
		wakeups.Promoter.Notify()
	}
	if isDue(work.NextTick) {
		wakeups.Scheduler.Notify()
	}
	newest := driver.Newest{LastStaged: work.LastStaged, LastPending: work.LastPending}
	if err := w.announce(t, newest, w.lastLook-lateCommit.Microseconds()); err != nil {
		return err
	}
	w.lastLook = work.TakenAt
	if !w.sending || work.LastPending == 0 {
		return nil
	}
	ids, err := w.scan(t, work)
	wakeups.NotifySender(ids, false)
	return err
}

// announce wakes the relay if anything is staged, and whoever waits on the queues of deliveries that have become pending
// since a time.
func (w *Watcher) announce(t *tx, newest driver.Newest, since int64) error {
	uncollected, err := t.lastUncollected()
	if err != nil {
		return err
	}
	newest.LastStaged += uncollected.ID // Either grows with each new row.
	wakeups := w.store.wakeups
	othersStaged := newest.LastStaged > w.seen.LastStaged && w.store.relay.stream.isEmpty()
	othersReadied := newest.LastPending > max(since, w.seen.LastPending) && !wakeups.Readied.IsWithin(lookInterval)
	if othersStaged || othersReadied {
		wakeups.FoundOthers.Set()
	}
	w.seen = driver.Newest{LastStaged: newest.LastStaged, LastPending: max(w.seen.LastPending, newest.LastPending)}

	if newest.LastStaged != 0 {
		wakeups.Relay.Notify()
	}
	if newest.LastPending <= since || !w.sending && !wakeups.Claims.AreWaiting() {
		return nil
	}
	ids, err := t.RecentlyPending(t.ctx, since, MaxBatch)
	w.store.bookmarks.giveUpShort(ids)
	wakeups.NotifyReady(ids)
	return err
}

// scan returns, once a second, those of the next page of queues that the sender can work on.
func (w *Watcher) scan(t *tx, work driver.Work) (ids []int64, _ error) {
	if w.scanned && time.Now().Before(w.nextScan) {
		return nil, nil
	}
	w.nextScan = time.Now().Add(scanInterval)
	queues, err := t.ScanQueues(t.ctx, w.scanAfter, scanPage)
	if err != nil {
		return nil, err
	}
	for _, queue := range queues {
		claimableAt := max(valueOf(queue.HeldUntil), valueOf(queue.NextClaimAt))
		if queue.FirstPending != 0 && claimableAt <= work.TakenAt+longestTurnWait.Microseconds() {
			ids = append(ids, queue.ID)
		}
		w.scanAfter = queue.ID
	}
	if len(queues) < scanPage {
		w.scanAfter, w.scanned = 0, true
	}
	return ids, nil
}
