package storage

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// One rule says what needs attention in every kind of queue. The console, the portal, the status and the metrics all ask
// it. It is worked out from the deliveries and attempts themselves, so no write keeps it true and no worker pays for it.

// ConcernKind is what is wrong with a queue.
type ConcernKind string

// The kinds, the worst first. A queue has at most one of them, and perhaps ConcernDead too.
const (
	ConcernDisabled ConcernKind = "disabled" // The sender has disabled its subscription.
	ConcernFailing  ConcernKind = "failing"  // Its latest attempt failed, nothing has succeeded since, and work remains.
	ConcernHeld     ConcernKind = "held"     // The sender is holding back its work, and has not been able to try.
	ConcernLate     ConcernKind = "late"     // Its oldest work has been ready for over five minutes.
	ConcernDead     ConcernKind = "dead"     // It has dead letters.
	ConcernPaused   ConcernKind = "paused"   // It is paused, and work is waiting.
)

// ConcernKinds returns them all, the worst first.
func ConcernKinds() []ConcernKind {
	return []ConcernKind{ConcernDisabled, ConcernFailing, ConcernHeld, ConcernLate, ConcernDead, ConcernPaused}
}

// LagAllowance is how long work may be ready before its queue or consumer is late.
const LagAllowance = 5 * time.Minute

// Concern is something about one queue that somebody should look at.
type Concern struct {
	Kind ConcernKind

	// Queue is its name, and Label what to call it: a subscription's name, if it has one.
	Queue, Label string
	QueueKind    QueueKind
	Tenant       string
	// HasURL is true if the sender works on the queue, and false if workers or a consumer do.
	HasURL bool

	Since time.Time
	// Error is the last one, or the reason for a hold. It is empty if the queue is only late or paused. A tenant gets
	// none from a delivery of an internal type.
	Error string
	// DeadLetters is set for ConcernDead, up to [MaxCount].
	DeadLetters int
}

// HealthOptions choose concerns.
type HealthOptions struct {
	// Queues, if there are any, are the names of the only ones to look at, up to [MaxBatch].
	Queues []string
	PageOptions
}

// Health is what needs attention.
type Health struct {
	// Its Items are the worst first.
	Page[Concern]
	// Counts has how many concerns there are of each kind, on all pages.
	Counts map[ConcernKind]int
	// Partial is true if there are over 100,000 queues, and the others were not looked at.
	Partial bool
}

const maxProbedQueues = 100_000

// Health looks at each queue that the store reaches. Its cost grows with their number, and not with what they hold.
func (s *Store) Health(ctx context.Context, options HealthOptions) (Health, error) {
	limit, skip, err := options.numbered()
	if err == nil && len(options.Queues) > MaxBatch {
		_, err = check.Count("the number of queues", len(options.Queues))
	}
	if err != nil {
		return Health{}, err
	}
	if s.isSharded() {
		return sharded{s}.Health(ctx, options.Queues, limit, skip)
	}
	return result(ctx, s.readNow, func(t *tx) (Health, error) {
		all, partial, err := t.findConcerns(options.Queues)
		if err != nil {
			return Health{}, err
		}
		health, shown := pageOfConcerns(all, func(f finding) ConcernKind { return f.kind }, limit, skip)
		health.Partial = partial
		health.Items, err = t.describeConcerns(shown)
		return health, err
	})
}

// pageOfConcerns counts them all, and returns those that have to be described.
func pageOfConcerns[Found any](all []Found, kindOf func(Found) ConcernKind, limit int32, skip int64) (Health, []Found) {
	health := Health{Counts: map[ConcernKind]int{}}
	for _, found := range all {
		health.Counts[kindOf(found)]++
	}
	shown := all[min(skip, int64(len(all))):]
	if len(shown) > int(limit) {
		shown, health.Next = shown[:limit], strconv.FormatInt(skip+int64(limit), 10)
	}
	return health, shown
}

// AllConcerns is Health for a scrape. Each concern has only its Kind, Queue and QueueKind.
func (u Upkeep) AllConcerns(ctx context.Context) ([]Concern, error) {
	if u.store.isSharded() {
		return sharded(u).AllConcerns(ctx)
	}
	return result(ctx, u.store.readNow, func(t *tx) ([]Concern, error) {
		all, _, err := t.findConcerns(nil)
		return slicex.Map(all, finding.outline), err
	})
}

// finding is a concern before its details have been read.
type finding struct {
	kind      ConcernKind
	queue     driver.Queue
	since     int64
	lastError string
	// retrying is a delivery whose first attempt may be where a run of failures began.
	retrying int64
}

func (f finding) outline() Concern {
	return Concern{Kind: f.kind, Queue: f.queue.Name, QueueKind: QueueKind(f.queue.Kind)}
}

func (t *tx) findConcerns(names []string) (all []finding, partial bool, _ error) {
	ids, partial, err := t.queuesToProbe(names)
	if err != nil {
		return nil, false, err
	}
	for chunk := range slices.Chunk(ids, MaxBatch) {
		signs, err := t.readSigns(chunk)
		if err != nil {
			return nil, false, err
		}
		for _, s := range signs {
			all = append(all, s.judge(t.now)...)
		}
	}
	slices.SortFunc(all, func(a, b finding) int {
		return cmp.Or(worstFirst(a.kind, b.kind), cmp.Compare(a.queue.ID, b.queue.ID))
	})
	return all, partial, nil
}

func worstFirst(a, b ConcernKind) int {
	order := ConcernKinds()
	return slices.Index(order, a) - slices.Index(order, b)
}

func (t *tx) queuesToProbe(names []string) (ids []int64, partial bool, err error) {
	switch {
	case len(names) > 0:
		ids, err = t.idsOfQueues(names)
		return ids, false, err
	case t.store.isConfined():
		ids, err = t.ownQueueIDs()
		return ids, false, err
	}
	for after := int64(0); len(ids) < maxProbedQueues; after = ids[len(ids)-1] {
		more, err := t.ListQueueIDs(t.ctx, after)
		if ids = append(ids, more...); err != nil || len(more) < MaxBatch {
			return ids, false, err
		}
	}
	return ids, true, nil
}

// judge is the rule.
func (s signs) judge(now int64) (found []finding) {
	add := func(kind ConcernKind, since int64, lastError string) {
		found = append(found, finding{kind, s.queue, since, lastError, s.retrying})
	}
	isWaiting := s.readySince != 0
	switch {
	case s.disabledAt != 0:
		add(ConcernDisabled, s.disabledAt, "")
	case s.queue.Paused && (isWaiting || s.isFailing):
		add(ConcernPaused, s.queue.UpdatedAt, "")
	case s.queue.Paused:
	case s.isFailing:
		add(ConcernFailing, s.lastSuccess, s.lastError)
	case s.queue.HeldReason != nil && isWaiting:
		add(ConcernHeld, s.readySince, *s.queue.HeldReason)
	case isWaiting && now-s.readySince > LagAllowance.Microseconds():
		add(ConcernLate, s.readySince, "")
	}
	if s.deadSince != 0 {
		add(ConcernDead, s.deadSince, "")
	}
	return found
}

const maxConcernError = 300

func (t *tx) describeConcerns(found []finding) ([]Concern, error) {
	concerns := make([]Concern, len(found))
	if len(found) == 0 {
		return concerns, nil
	}
	subscriptions, err := t.subscriptionsOf(slicex.Map(found, func(f finding) int64 { return f.queue.ID }))
	if err != nil {
		return nil, err
	}
	steps := make([]func() error, len(found))
	for i, f := range found {
		steps[i] = func() (err error) {
			concerns[i], err = t.describeConcern(f, subscriptions[f.queue.ID])
			return err
		}
	}
	for chunk := range slices.Chunk(steps, defaultPageLimit) {
		if err := t.together(chunk...); err != nil {
			return nil, err
		}
	}
	return concerns, nil
}

func (t *tx) describeConcern(f finding, subscription driver.Subscription) (c Concern, err error) {
	c = f.outline()
	c.Label, c.Tenant, c.HasURL = cmp.Or(valueOf(subscription.Name), c.Queue), f.queue.Tenant, hasDestination(f.queue)
	c.Since, c.Error = timeAt(f.since), f.lastError
	switch f.kind {
	case ConcernDisabled:
		c.Error = valueOf(subscription.DisabledReason)
	case ConcernFailing:
		c.Since, c.Error, err = t.describeFailures(f, subscription)
	case ConcernHeld:
		c.Since, err = t.waitingSince(f)
	case ConcernDead:
		c.DeadLetters, c.Error, err = t.describeDeadLetters(f.queue.ID)
	}
	c.Error = check.Clean(t.store.shownError(c.Error), maxConcernError)
	if c.Since.UnixMicro() == 0 {
		c.Since = timeAt(f.queue.CreatedAt)
	}
	return c, err
}

func (t *tx) describeFailures(f finding, subscription driver.Subscription) (since time.Time, lastError string, err error) {
	var attempts []driver.Attempt
	if f.retrying != 0 && (subscription.FailingSince == nil || f.lastError == "") {
		attempts, err = t.ListAttempts(t.ctx, f.retrying)
	}
	if len(attempts) > 0 { // The queue's latest error may be one that the view must not see.
		f.lastError = cmp.Or(f.lastError, attempts[len(attempts)-1].Error)
	}
	if first := slices.IndexFunc(attempts, func(a driver.Attempt) bool { return a.CreatedAt > f.since }); first >= 0 {
		f.since = attempts[first].CreatedAt
	}
	return timeAt(*cmp.Or(subscription.FailingSince, &f.since)), f.lastError, err // The sender keeps count, to disable it.
}

// waitingSince returns when a held queue's oldest work was created. When it became ready would not do, since the sender
// takes it and gives it back each time that it looks again.
func (t *tx) waitingSince(f finding) (time.Time, error) {
	for _, state := range []State{Pending, Leased} {
		oldest, err := t.ListDeliveries(t.ctx, driver.DeliveryPage{
			State: string(state), AfterQueue: f.queue.ID, LastQueue: f.queue.ID, Limit: 1,
		})
		if err != nil {
			return time.Time{}, err
		}
		if len(oldest) > 0 {
			f.since = min(f.since, oldest[0].CreatedAt)
		}
	}
	return timeAt(f.since), nil
}

// lettersForError is how many of the newest dead letters are searched for one that a tenant may see.
const lettersForError = 20

func (t *tx) describeDeadLetters(queueID int64) (n int, lastError string, _ error) {
	count, err := t.CountDeadLetters(t.ctx, &queueID, MaxCount)
	if err != nil {
		return 0, "", err
	}
	newest, err := t.visible(t.NewestDeadLetters(t.ctx, &queueID, math.MaxInt64, 0, lettersForError))
	if err != nil || len(newest) == 0 {
		return int(count), "", err
	}
	attempts, err := t.ListAttempts(t.ctx, newest[0].ID)
	if len(attempts) > 0 {
		lastError = attempts[len(attempts)-1].Error
	}
	return int(count), lastError, err
}
