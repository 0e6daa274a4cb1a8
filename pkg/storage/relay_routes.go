package storage

import (
	"maps"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/routing"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

const (
	// A process that remembers more than maxCachedRoutes patterns and tenants forgets the tenants that have had no event
	// for routeMemory. It keeps the others, since to read a large one for each pass would stall everybody's events.
	maxCachedRoutes = 200_000
	routeMemory     = time.Minute
)

// routeCache holds the subscriptions of the tenants that this process has relayed for, as of one version.
type routeCache struct {
	version  int64
	lastUsed map[string]time.Time // By tenant.
	index    routing.Index[route] // In the order of the queues' ids.
	prunedAt time.Time

	catalogue *catalogue
}

// follow brings the cache to the version of the routes that there is now. It needs the lock on the log's head.
func (c *routeCache) follow(t *tx, version int64) (err error) {
	switch {
	case version <= 0: // There has never been a subscription or a catalogue. Raising the fence turns 0 into -1.
		*c = routeCache{}
	case version != c.version:
		if err = c.catchUp(t, version); err == nil {
			c.catalogue, err = t.catalogue()
		}
	}
	return c.forgetAfter(err)
}

// forgetAfter empties the cache after an error, since it must not keep only some of a tenant's subscriptions.
func (c *routeCache) forgetAfter(err error) error {
	if err != nil {
		*c = routeCache{}
	}
	return err
}

// routesOf is match with the routes as they are now, and with their filters. It comes after follow.
func (c *routeCache) routesOf(t *tx, end logEnd, events []driver.Event) ([][]route, error) {
	if c.version > 0 {
		if err := c.forgetAfter(c.loadTenants(t, events)); err != nil {
			return nil, err
		}
	}
	routes := c.match(events)
	for i := range routes {
		routes[i] = t.screen(events[i], max(t.now, end.time), routes[i])
	}
	return routes, nil
}

// match returns the routes of as many of the events as fit into a pass, by what the cache holds. It does not
// apply their filters, so that a pass is bounded in those too.
func (c *routeCache) match(events []driver.Event) (routes [][]route) {
	total := 0
	for _, event := range events {
		found := c.index.Match(c.catalogue.routed(driver.LogEntry{Type: event.Type, Tenant: event.Tenant, Source: event.Source}))
		total += len(found)
		if total > relayDeliveries && len(routes) > 0 {
			break
		}
		routes = append(routes, found)
	}
	return routes
}

// catchUp reads the subscriptions that have changed or, if it cannot tell which those are, forgets all.
func (c *routeCache) catchUp(t *tx, version int64) error {
	changed, known, err := t.changedRoutes(c.version, version)
	if err != nil || !known || c.lastUsed == nil {
		*c = routeCache{version: version, lastUsed: map[string]time.Time{}}
		return err
	}
	rows, err := t.RoutesOfQueues(t.ctx, changed)
	if err != nil {
		return err
	}
	c.version = version
	c.index.Remove(changed)
	return c.add(slices.DeleteFunc(rows, func(row driver.Route) bool { return c.lastUsed[row.Tenant].IsZero() }))
}

// loadTenants reads the subscriptions of those of the events' tenants that it lacks.
func (c *routeCache) loadTenants(t *tx, events []driver.Event) error {
	now := time.Now()
	var missing []string
	use := func(tenant string) {
		if c.lastUsed[tenant].IsZero() {
			missing = append(missing, tenant)
		}
		c.lastUsed[tenant] = now
	}
	use("") // Subscriptions to all tenants are stored with none.
	for _, event := range events {
		use(event.Tenant)
	}
	if len(missing) == 0 {
		return nil
	}
	c.prune(now)
	rows, err := t.RoutesOfTenants(t.ctx, missing)
	if err != nil {
		return err
	}
	return c.add(rows)
}

func (c *routeCache) add(rows []driver.Route) error {
	for _, row := range rows {
		rule, to, err := routeOf(row)
		if err != nil {
			return err
		}
		if len(rule.Sources) == 0 {
			c.index.Add(rule, row.QueueID, to)
		}
	}
	return nil
}

func (c *routeCache) prune(now time.Time) {
	if c.index.Size()+len(c.lastUsed) <= maxCachedRoutes || now.Sub(c.prunedAt) < routeMemory/4 {
		return
	}
	c.prunedAt = now
	maps.DeleteFunc(c.lastUsed, func(_ string, at time.Time) bool { return now.Sub(at) > routeMemory })
	c.index.Remove(c.index.Find(func(rule routing.Rule) bool { return c.lastUsed[rule.Tenant].IsZero() }))
}
