package storage

import (
	"cmp"
	"slices"

	"github.com/waybillhq/waybill/internal/base/check"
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
	return check.InField("filter", expression.Check("filter", expression.Filter, filter))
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

	fairTenants bool

	// filter is emptied once it has taken an event. A route that still has one makes an undecided delivery.
	filter string
}

func routeOf(row driver.Route) (routing.Rule, route, error) {
	rule, err := ruleOf(driver.Subscription{
		Tenant: row.Tenant, AllTenants: row.AllTenants, EventTypes: row.EventTypes, Sources: row.Sources,
	})
	return rule, route{row.QueueID, modeOf(row.Mode), row.FairTenants, string(row.ContentFilter)}, err
}

// additionOf takes the event's index, as storeEvents does.
func (r route) additionOf(event driver.Event, index int) addition {
	return addition{
		queueID: r.queueID, mode: r.mode, eventID: int64(index), size: eventSize(event),
		tenant: event.Tenant, subject: event.Subject, filterID: idOfFilter(r.filter),
		lane: laneOf(0, event.Tenant, r.fairTenants),
	}
}

// screen leaves out the routes whose filters do not take an event that is about to be stored. It changes the slice.
func (t *tx) screen(row driver.Event, createdAt int64, routes []route) []route {
	if !slices.ContainsFunc(routes, func(r route) bool { return r.filter != "" }) {
		return routes
	}
	row.CreatedAt, row.Size = createdAt, eventSize(row)
	event, err := t.store.eventFrom(row)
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

// screenStored is screen for one filter and for events that have been stored. It also returns the filter's id for each that
// is undecided.
func (t *tx) screenStored(filter string, entries []driver.LogEntry) (kept []driver.LogEntry, _ map[int64]*int64, _ error) {
	if filter == "" {
		return entries, nil, nil
	}
	events, err := t.loadEvents(entryIDs(entries))
	undecided := map[int64]*int64{}
	for _, entry := range entries {
		event, found := events[entry.ID]
		if !found {
			continue
		}
		switch t.judge(filter, event.variable()) {
		case expression.Taken:
			kept = append(kept, entry)
		case expression.Undecided:
			kept, undecided[entry.ID] = append(kept, entry), idOfFilter(filter)
		case expression.Left:
		}
	}
	return kept, undecided, err
}
