package storage

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/routing"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// A subscription that names a source gets its events in the transaction that stores them. The source's queue lists those
// subscriptions, so a source that has none reads nothing more.

const (
	maxSources     = 20  // Of one subscription.
	maxSubscribers = 100 // Of one source.
)

// fanOut is the column of that name. It changes only under its queue's lock.
type fanOut struct {
	Queues []int64 `json:"queues,omitempty"`

	// These are [SourceOptions.FanOutOnly] and [SourceOptions.Spread].
	Only   bool `json:"only,omitempty"`
	Spread bool `json:"spread,omitempty"`
}

func (t *tx) changeFanOut(source *driver.Queue, change func(*fanOut)) error {
	if err := t.editFanOut(source, change); err != nil {
		return err
	}
	return t.SetFanOut(t.ctx, source.FanOut, source.ID)
}

// editFanOut changes the row in memory alone.
func (t *tx) editFanOut(source *driver.Queue, change func(*fanOut)) error {
	f, err := decodeOptions[fanOut](source.FanOut)
	if err != nil {
		return err
	}
	if change(&f); len(f.Queues) > maxSubscribers && !t.store.hasCopies() {
		return errorf(ErrConflict, "%d subscriptions name the source %s, which is the limit", maxSubscribers, source.Name)
	}
	if source.FanOut, err = encodeOptions(source.FanOut, f); err != nil {
		return err
	}
	if string(source.FanOut) == "{}" {
		source.FanOut = nil
	}
	return nil
}

func (t *tx) setFanOutOnly(source *driver.Queue, only bool) error {
	if !only && len(source.FanOut) == 0 {
		return nil
	}
	if err := t.requireFence("fan_out_only", 2); err != nil {
		return err
	}
	return t.editFanOut(source, func(f *fanOut) { f.Only = only })
}

func checkSources(names []string) error {
	if len(names) > maxSources {
		return errorf(ErrInvalid, "there are %d sources; the limit is %d", len(names), maxSources)
	}
	for _, name := range names {
		if err := checkName(name); err != nil {
			return errorf(ErrInvalid, "one of the sources is no source's name: %w", err)
		}
	}
	return nil
}

// setSources changes a subscription's row, which the caller then saves, and the lists of the sources that it gains or
// loses. It locks those in the order of their names.
func (t *tx) setSources(r *subscriptionRows, names []string) error {
	before, err := decodeOptions[[]string](r.Sources)
	if err != nil {
		return err
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(before, names)))) {
		isWanted := slices.Contains(names, name)
		if isWanted == slices.Contains(before, name) {
			continue
		}
		source, err := t.source(name, t.lockQueue)
		if errors.Is(err, ErrNotFound) && !isWanted { // A partition's copy of it can be deleted first.
			continue
		}
		if errors.Is(err, ErrNotFound) {
			return errorf(ErrInvalid, "there is no source named %q; create it first", name)
		} else if err != nil {
			return err
		}
		err = t.changeFanOut(&source.queue, func(f *fanOut) {
			if f.Queues = slices.DeleteFunc(f.Queues, func(id int64) bool { return id == r.QueueID }); isWanted {
				f.Queues = append(f.Queues, r.QueueID)
			}
		})
		if err != nil {
			return err
		}
	}
	r.Sources, err = namesColumn(names)
	return err
}

// checkNoSubscribers keeps a source from being deleted under its subscriptions, which would silently get nothing more.
func (t *tx) checkNoSubscribers(source driver.Queue) error {
	f, err := decodeOptions[fanOut](source.FanOut)
	if err != nil || len(f.Queues) == 0 {
		return err
	}
	first, err := only(t.GetQueues(t.ctx, f.Queues[:1]))
	return cmp.Or(err, errorf(ErrConflict, "the source %s is named by subscriptions, such as %s; delete them, "+
		"or take it out of their sources, first", source.Name, first.Name))
}

// feeds are the queues that a source's events can go to.
type feeds struct {
	own         driver.Queue
	onlyFansOut bool

	rules  []routing.Rule
	routes []route
}

func (t *tx) feedsOf(source driver.Queue) (feeds, error) {
	stored, err := decodeOptions[fanOut](source.FanOut)
	f := feeds{own: source, onlyFansOut: stored.Only}
	if err != nil || len(stored.Queues) == 0 {
		return f, err
	}
	rows, err := t.RoutesOfQueues(t.ctx, stored.Queues)
	slices.SortFunc(rows, func(a, b driver.Route) int { return cmp.Compare(a.QueueID, b.QueueID) })
	for _, row := range rows {
		rule, to, err := routeOf(row)
		if err != nil {
			return f, err
		}
		f.rules, f.routes = append(f.rules, rule), append(f.routes, to)
	}
	return f, err
}

// appendAdditions appends an arrival's deliveries. The source always gets one, since repeats and retention go by that.
func (f feeds) appendAdditions(additions []addition, t *tx, a arrival, index int) []addition {
	own := route{queueID: f.own.ID, mode: modeOf(f.own.Mode)}.additionOf(a.event, index)
	own.delay, own.lane = a.delay, laneOf(a.priority, a.event.Tenant, f.own.FairTenants)
	switch {
	case f.onlyFansOut:
		own.mode, own.isOnlyARecord = Parallel, true
	case a.holdsKey && !own.joinsLine():
		// The mode covers a job that fails just as it is being replaced, which neither transaction sees.
		own.mode, own.subject = Latest, subjectOfKey(a.event.IdempotencyKey)
	}
	additions = append(additions, own)

	var routes []route
	for i, rule := range f.rules {
		if rule.Match(routing.Event{Type: a.event.Type, Source: a.event.Source, Inbound: true}) == routing.Taken {
			routes = append(routes, f.routes[i])
		}
	}
	for _, to := range t.screen(a.event, t.now, routes) {
		copied := to.additionOf(a.event, index)
		copied.delay = a.delay
		additions = append(additions, copied)
	}
	return additions
}

// fannedOut is a subscription's latest delivery of one of a source's events.
type fannedOut struct {
	driver.Delivery
	queue driver.Queue
}

// splitCopies tells a source's own deliveries from those of subscriptions, which it returns by event. It takes them in
// the order of their ids.
func (t *tx) splitCopies(source driver.Queue, rows []driver.Delivery) ([]driver.Delivery, map[int64][]fannedOut, error) {
	others := slicex.Filter(rows, func(row driver.Delivery) bool { return row.QueueID != source.ID })
	if len(others) == 0 {
		return rows, nil, nil
	}
	queues, err := t.queuesByID(queueIDs(others))
	isCopy := func(row driver.Delivery) bool { return queues[row.QueueID].Kind == kindSubscription }
	copies := map[int64][]fannedOut{}
	for _, row := range slicex.Filter(others, isCopy) {
		earlier := slices.DeleteFunc(copies[row.EventID], func(c fannedOut) bool { return c.QueueID == row.QueueID })
		copies[row.EventID] = append(earlier, fannedOut{row, queues[row.QueueID]})
	}
	return slices.DeleteFunc(rows, isCopy), copies, err
}

// requeueCopies gives a repeat's dead letters in subscriptions another go, as the source's own would get.
func (t *tx) requeueCopies(copies []fannedOut, delay time.Duration) (revived bool, _ error) {
	for _, c := range copies {
		if isDeleted(c.queue) || !needsRequeue(c.Delivery, c.queue) {
			continue
		}
		rows, err := t.lockForReplay(c.EventID, c.ID)
		if err != nil {
			return false, err
		}
		whole, err := t.lockUnerased([]int64{c.EventID})
		if err != nil {
			return false, err
		}
		if len(rows) > 0 && len(whole) > 0 && needsRequeue(rows[0], c.queue) {
			if _, err := t.replay(rows[0], c.queue, delay); err != nil {
				return false, err
			}
			revived = true
		}
	}
	return revived, nil
}
