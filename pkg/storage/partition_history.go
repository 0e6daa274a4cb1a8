package storage

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/waybillhq/waybill/internal/database/partition"
)

// This file finds and lists events, deliveries, attempts and what the audit log has.

func (k sharded) getEvent(ctx context.Context, id EventID) (Event, error) {
	home, err := k.store.findEvent(ctx, id)
	if err != nil {
		return Event{}, err
	}
	return home.getEvent(ctx, id)
}

// allLogs begins the cursor of a list of every partition's events. A bare position is refused, since whoever went on from
// their last event's would never see another of the partitions before it.
const allLogs = "p"

// ListEvents goes through one partition after another, which is the order of the positions.
func (k sharded) ListEvents(ctx context.Context, filter EventFilter) (page Page[Event], err error) {
	s := k.store
	if tenant := cmp.Or(s.tenant, filter.Tenant); tenant != "" {
		return s.homeOf(tenant).ListEvents(ctx, filter)
	}
	after, isOwn := strings.CutPrefix(filter.Cursor, allLogs)
	if !isOwn && after != "" && after != "0" {
		return page, errorf(ErrInvalid, "a sharded keyspace has a log for each partition, so a list cannot go on "+
			"from a position unless it is of one tenant; to follow all events, use a consumer")
	}
	filter.Cursor = after
	_, position, err := filter.numbered()
	if err != nil {
		return page, err
	}
	if position == 0 {
		k.relayCommitted(ctx)
	}
	for _, p := range s.all()[s.homeOfID(position).number():] {
		page, err = p.ListEvents(ctx, filter)
		if next := p.number() + 1; err == nil && page.Next == "" && next < partition.Number(s.keyspace.count) {
			page.Next = strconv.FormatInt(next.Base(), 10)
			if len(page.Items) == 0 {
				continue
			}
		}
		break
	}
	if page.Next != "" {
		page.Next = allLogs + page.Next
	}
	return page, err
}

func (k sharded) SearchEvents(ctx context.Context, search EventSearch) (Page[EventSummary], error) {
	if tenant := cmp.Or(k.store.tenant, search.Tenant); tenant != "" {
		return k.store.homeOf(tenant).SearchEvents(ctx, search)
	}
	list := func(p *Store, options PageOptions) (Page[EventSummary], error) {
		own := search
		own.PageOptions = options
		return p.SearchEvents(ctx, own)
	}
	newestFirst := func(a, b EventSummary) int { return b.CreatedAt.Compare(a.CreatedAt) }
	return mergePages(k.store.all(), search.PageOptions, list, newestFirst)
}

// Explain asks one partition after another, since they share the request's memory for events.
func (k sharded) Explain(ctx context.Context, id, tenant string) (all []Explanation, _ error) {
	s := k.store
	if s.tenant != "" {
		return s.homeOf(s.tenant).Explain(ctx, id, tenant)
	}
	k.relayCommitted(ctx)
	var whyNot error
	for _, p := range s.all() {
		err := p.checkUp()
		var found []Explanation
		if err == nil {
			found, err = p.Explain(ctx, id, tenant)
		}
		all = append(all, found...)
		switch {
		case err == nil, isOutage(whyNot):
		case isOutage(err), whyNot == nil, errors.Is(err, errWasRejected):
			whyNot = err
		}
	}
	if len(all) == 0 {
		return nil, whyNot
	}
	return all[:min(len(all), maxLocated)], nil
}

// recentEvents is for a preview.
func (k sharded) recentEvents(ctx context.Context, o SubscriptionOptions, limit int) (all []Event, more bool, _ error) {
	if o.Tenant != "" {
		return k.store.homeOf(o.Tenant).recentEvents(ctx, o, limit)
	}
	for _, p := range k.store.all() {
		events, stopped, err := p.recentEvents(ctx, o, limit)
		if err != nil {
			return nil, false, err
		}
		all = append(all, events...)
		slices.SortStableFunc(all, func(a, b Event) int { return b.CreatedAt.Compare(a.CreatedAt) })
		newest := all[:min(len(all), limit)]
		all = slices.Clone(withinBudget(newest, DefaultClaimBytes, func(e Event) int64 { return int64(len(e.Payload)) }))
		more = more || stopped || len(all) < len(newest)
	}
	return all, more && len(all) < limit, nil
}

func (k sharded) ListDeliveries(ctx context.Context, filter DeliveryFilter) (_ Page[Delivery], err error) {
	s, holders := k.store, k.store.all()
	switch {
	case filter.Queue != "" || s.tenant != "":
		holders, err = s.holdersOf(ctx, filter.Queue)
	case filter.EventID != EventID{}:
		holders = make([]*Store, 1)
		holders[0], err = s.findEvent(ctx, filter.EventID)
	}
	if err != nil {
		return Page[Delivery]{}, err
	}
	list := func(p *Store, options PageOptions) (Page[Delivery], error) {
		own := filter
		own.PageOptions = options
		return p.ListDeliveries(ctx, own)
	}
	return mergePages(holders, filter.PageOptions, list, func(a, b Delivery) int {
		if filter.NewestFirst {
			a, b = b, a
		}
		return a.CreatedAt.Compare(b.CreatedAt)
	})
}

func (k sharded) ListQueueAttempts(ctx context.Context, queue string, options PageOptions) (Page[Attempt], error) {
	holders, err := k.store.holdersOf(ctx, queue)
	if err != nil {
		return Page[Attempt]{}, err
	}
	list := func(p *Store, options PageOptions) (Page[Attempt], error) {
		return p.ListQueueAttempts(ctx, queue, options)
	}
	return mergePages(holders, options, list, func(a, b Attempt) int { return b.EndedAt.Compare(a.EndedAt) })
}

func (k sharded) ListRejected(ctx context.Context, options PageOptions) (Page[Rejected], error) {
	list := func(p *Store, options PageOptions) (Page[Rejected], error) { return p.ListRejected(ctx, options) }
	return mergePages(k.store.all(), options, list, func(a, b Rejected) int { return a.RejectedAt.Compare(b.RejectedAt) })
}

func (k sharded) ListAudit(ctx context.Context, filter AuditFilter) (Page[AuditEntry], error) {
	list := func(p *Store, options PageOptions) (Page[AuditEntry], error) {
		own := filter
		own.PageOptions = options
		page, err := p.ListAudit(ctx, own)
		for i := range page.Items {
			page.Items[i].ID += p.number().Base()
		}
		return page, err
	}
	return mergePages(k.store.all(), filter.PageOptions, list, func(a, b AuditEntry) int { return b.Time.Compare(a.Time) })
}
