package storage

import (
	"cmp"
	"context"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// The relay and backfills make no delivery of an internal type for a tenant. But a type can become internal while its
// deliveries are waiting, and a replay makes new ones. So a claim on a tenant's queue looks too, and drops them.

// internalAmong returns which of some events are of internal types. It reads only those that have not been loaded.
func (t *tx) internalAmong(rules *catalogue, eventIDs []int64, loaded map[int64]Event) (map[int64]bool, error) {
	if !rules.hidesAny() {
		return nil, nil
	}
	heads, err := t.eventHeads(slicex.Filter(eventIDs, func(id int64) bool { return loaded[id].Type == "" }))
	isInternal := make(map[int64]bool, len(eventIDs))
	for _, id := range eventIDs {
		isInternal[id] = rules.isInternal(cmp.Or(loaded[id].Type, heads[id].Type))
	}
	return isInternal, err
}

func (t *tx) internalCandidates(rules *catalogue, leased []driver.Candidate, loaded map[int64]Event) ([]driver.Candidate, error) {
	isInternal, err := t.internalAmong(rules, eventsOfCandidates(leased), loaded)
	if len(isInternal) == 0 {
		return nil, err
	}
	return slicex.Filter(leased, func(d driver.Candidate) bool { return isInternal[d.EventID] }), err
}

// dropInternal ends deliveries that have been leased. If it cannot, their leases expire, and the next claim tries again.
func (s *Store) dropInternal(ctx context.Context, leased []driver.Candidate, token int64) {
	if len(leased) == 0 {
		return
	}
	ctx, cancel := detached(ctx)
	defer cancel()
	leases := slicex.Map(leased, func(d driver.Candidate) Lease { return leaseOf(d.ID, token) })
	unconfined := &Store{shared: s.shared} // A tenant's own view does not reach them.
	_, _ = unconfined.settleMany(ctx, leases, letGo, func(t *tx, held []driver.Delivery) error {
		return t.dropUnwanted(held, "its type is internal, so no tenant gets it")
	})
}

func without(leased, unwanted []driver.Candidate) []driver.Candidate {
	if len(unwanted) == 0 {
		return leased
	}
	isUnwanted := setOf(candidateIDs(unwanted))
	return slicex.Filter(leased, func(d driver.Candidate) bool { return !isUnwanted[d.ID] })
}
