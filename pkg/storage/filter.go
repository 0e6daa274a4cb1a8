package storage

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/expression"
	"github.com/waybillhq/waybill/internal/routing"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// A subscription's filter is first screened, in the transaction that makes its deliveries. Others wait for that, so a
// screen spends little. If that is not enough, or the filter fails, the delivery is made anyway and marked as undecided.
// Whoever claims it then evaluates the filter in full, at its own tenant's cost, and sends it, drops it or makes it a dead
// letter. No filter can thus slow the relay more than a delivery would, and no failure is silent.

func checkFilter(filter string) error {
	if filter == "" {
		return nil
	}
	return expression.Check("filter", expression.Filter, filter)
}

// variable returns the event as expressions see it.
func (e Event) variable() *expression.Event {
	return &expression.Event{
		ID: e.ID.String(), Type: e.Type, Tenant: e.Tenant, Subject: e.Subject, Source: e.Source, Actor: e.Actor, Key: e.Key,
		Time: cmp.Or(e.OccurredAt, e.CreatedAt), Metadata: e.Metadata, Headers: e.Headers, Query: e.Query, Payload: e.JSON,
	}
}

// route is an enabled subscription.
type route struct {
	queueID int64
	mode    Mode

	// filter is emptied once it has taken an event. A route that still has one makes an undecided delivery.
	filter string
}

func routeOf(row driver.Route) (routing.Rule, route, error) {
	rule, err := ruleOf(driver.Subscription{
		Tenant: row.Tenant, AllTenants: row.AllTenants, EventTypes: row.EventTypes, Sources: row.Sources,
	})
	return rule, route{row.QueueID, modeOf(row.Mode), string(row.ContentFilter)}, err
}

// additionOf takes the event's index, as storeEvents does.
func (r route) additionOf(event driver.Event, index int) addition {
	return addition{
		queueID: r.queueID, mode: r.mode, eventID: int64(index), size: eventSize(event),
		tenant: event.Tenant, subject: event.Subject, undecided: r.filter != "",
	}
}

// screen leaves out the routes whose filters do not take an event that is about to be stored. It changes the slice.
func (t *tx) screen(row driver.Event, createdAt int64, routes []route) []route {
	if !slices.ContainsFunc(routes, func(r route) bool { return r.filter != "" }) {
		return routes
	}
	row.CreatedAt, row.Size = createdAt, eventSize(row)
	event, err := eventFrom(row)
	if err != nil {
		return routes // They stay undecided.
	}
	kept, variable := routes[:0], event.variable()
	for _, r := range routes {
		switch t.judge(r.filter, variable) {
		case expression.Taken:
			r.filter = ""
		case expression.Left:
			continue
		case expression.Undecided:
		}
		kept = append(kept, r)
	}
	return kept
}

func (t *tx) judge(filter string, event *expression.Event) expression.Verdict {
	if filter == "" {
		return expression.Taken
	}
	return t.filters.Judge(filter, event)
}

// screenStored is screen for one filter and for events that have been stored. It returns the ids of the undecided.
func (t *tx) screenStored(filter string, entries []driver.LogEntry) (kept []driver.LogEntry, undecided map[int64]bool, _ error) {
	if filter == "" {
		return entries, nil, nil
	}
	events, err := t.loadEvents(entryIDs(entries))
	undecided = map[int64]bool{}
	for _, entry := range entries {
		event, found := events[entry.ID]
		if !found {
			continue
		}
		if verdict := t.judge(filter, event.variable()); verdict != expression.Left {
			kept, undecided[entry.ID] = append(kept, entry), verdict == expression.Undecided
		}
	}
	return kept, undecided, err
}

func isUndecided(c Claimed) bool {
	return c.undecided
}

// takes evaluates a filter in full, if a delivery needs that.
func takes(filter string, c Claimed) (bool, error) {
	if !c.undecided || filter == "" {
		return true, nil
	}
	return expression.Takes(filter, c.Event.variable())
}

// decide returns the claimed deliveries that the caller is to have, and settles the others.
func (c *claim) decide(ctx context.Context, claimed []Claimed) (taken []Claimed, _ error) {
	subscriptions, err := result(ctx, c.store.read, func(t *tx) (map[int64]driver.Subscription, error) {
		return t.subscriptionsOf([]int64{c.queue.ID})
	})
	if err != nil {
		c.store.releaseUnseen(ctx, claimed)
		return nil, err
	}
	var left []Lease
	var failed []Failure
	began := time.Now()
	for i, one := range claimed {
		if i > 0 && time.Since(began) > min(decidingTime, c.options.Lease/4) {
			c.store.releaseUnseen(ctx, claimed[i:])
			break
		}
		switch isTaken, err := takes(string(subscriptions[c.queue.ID].ContentFilter), one); {
		case err != nil:
			failed = append(failed, Failure{Lease: one.Lease, Error: err.Error(), Permanent: true})
		case isTaken:
			taken = append(taken, one)
		default:
			left = append(left, one.Lease)
		}
	}
	_, dropErr := c.store.settleMany(ctx, left, letGo, (*tx).dropFiltered)
	_, failErr := c.store.FailMany(ctx, failed)
	if len(taken) > 0 {
		return taken, nil // What could not be settled is decided again when its lease has expired.
	}
	return nil, cmp.Or(dropErr, failErr)
}

// decidingTime is how long one claim goes on evaluating filters in full.
const decidingTime = time.Second

// releaseUnseen gives back leases that the caller will not hear of. If it cannot, they expire.
func (s *Store) releaseUnseen(ctx context.Context, claimed []Claimed) {
	ctx, cancel := detached(ctx)
	defer cancel()
	_, _ = s.ReleaseMany(ctx, slicex.Map(claimed, func(c Claimed) Lease { return c.Lease }))
}

// dropFiltered ends undecided deliveries that their filter has not taken.
func (t *tx) dropFiltered(held []driver.Delivery) error {
	if len(held) == 0 {
		return nil
	}
	queues, err := t.queuesByID(queueIDs(held))
	if err != nil {
		return err
	}
	if err := t.move(t.enter(Dropped), held); err != nil {
		return err
	}
	return t.logAttempts(held, queues, func(driver.Delivery) Attempt {
		return Attempt{Outcome: AttemptFiltered, Error: "the filter does not take this event"}
	})
}
