package storage

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// This file has the queues, sources and subscriptions. Their copies have the same settings, and differ in what each
// partition's sender has found.

// readCopies reads a queue wherever it has work. It does without a partition that is down.
func readCopies[T any](
	ctx context.Context, s *Store, name string, read func(*Store, context.Context, string) (T, error), merge func([]T) T,
) (merged T, _ error) {
	holders, err := s.holdersOf(ctx, name)
	if err != nil {
		return merged, err
	}
	copies, err := inEach(thoseUp(holders), func(p *Store) (T, error) { return read(p, ctx, name) })
	if err != nil {
		return merged, err
	}
	return merge(copies), nil
}

func mergeQueues(copies []Queue) Queue {
	merged := copies[0]
	for _, q := range copies[1:] {
		merged.Paused = merged.Paused || q.Paused
		if q.HeldReason != "" && !q.HeldUntil.Before(merged.HeldUntil) {
			merged.HeldReason, merged.HeldUntil = q.HeldReason, q.HeldUntil
		}
	}
	return merged
}

func mergeSources(copies []Source) Source {
	merged := copies[0]
	merged.Queue = mergeQueues(slicex.Map(copies, func(s Source) Queue { return s.Queue }))
	return merged
}

func mergeSubscriptions(copies []Subscription) Subscription {
	merged := copies[0]
	merged.Queue = mergeQueues(slicex.Map(copies, func(s Subscription) Queue { return s.Queue }))
	for _, s := range copies[1:] {
		if merged.Enabled && !s.Enabled {
			merged.Enabled, merged.DisabledAt, merged.DisabledReason = false, s.DisabledAt, s.DisabledReason
		}
		merged.FailingSince = earlier(merged.FailingSince, s.FailingSince)
		merged.MissedSince = earlier(merged.MissedSince, s.MissedSince)
		merged.MissedUntil = later(merged.MissedUntil, s.MissedUntil)
		merged.Missed = mergeMissed(merged.Missed, s.Missed)
	}
	return merged
}

func mergeMissed(a, b *Missed) *Missed {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return &Missed{
		Since: earlier(a.Since, b.Since), Until: later(a.Until, b.Until), Events: a.Events + b.Events, More: a.More || b.More,
	}
}

// earlier passes over a zero time.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func (k sharded) ListQueues(ctx context.Context, options PageOptions) (Page[Queue], error) {
	if s := k.store; s.tenant != "" {
		return s.homeOf(s.tenant).ListQueues(ctx, options)
	}
	return mergeByName(ctx, k.store, options, byName((*Store).ListQueues), func(q Queue) string { return q.Name }, mergeQueues)
}

func (k sharded) ListSources(ctx context.Context, options PageOptions) (Page[Source], error) {
	return mergeByName(ctx, k.store, options, byName((*Store).ListSources), func(s Source) string { return s.Name }, mergeSources)
}

// ListSubscriptions takes the common ones from the first partition, and then looks at their copies.
func (k sharded) ListSubscriptions(ctx context.Context, filter SubscriptionFilter) (Page[Subscription], error) {
	s, partitions := k.store, k.store.all()
	if tenant := cmp.Or(s.tenant, valueOf(filter.Tenant)); tenant != "" {
		return s.homeOf(tenant).ListSubscriptions(ctx, filter)
	} else if filter.Tenant != nil {
		partitions = partitions[:1]
	}
	isCommon := func(sub Subscription) bool { return sub.Tenant == "" }
	list := func(p *Store, options PageOptions) (Page[Subscription], error) {
		for {
			page, err := p.ListSubscriptions(ctx, SubscriptionFilter{Tenant: filter.Tenant, PageOptions: options})
			if p.hasCopies() {
				page.Items = slices.DeleteFunc(page.Items, isCommon)
			}
			if options.Cursor = page.Next; err != nil || len(page.Items) > 0 || page.Next == "" {
				return page, err
			}
		}
	}
	page, err := mergePages(partitions, filter.PageOptions, list, func(a, b Subscription) int { return cmp.Compare(a.ID, b.ID) })
	for i, sub := range page.Items {
		if !isCommon(sub) {
			continue
		}
		if merged, err := s.GetSubscription(ctx, sub.ID); err == nil { // It may just have been deleted.
			page.Items[i] = merged
		}
	}
	return page, err
}

// setPaused also goes to each copy, since a hold or a sender's pause can be in one alone.
func (k sharded) setPaused(ctx context.Context, name string, paused bool) (Queue, error) {
	keeper, err := k.store.keeperOf(ctx, name)
	if err != nil {
		return Queue{}, err
	}
	set := func(p *Store, ctx context.Context, name string) (Queue, error) { return p.setPaused(ctx, name, paused) }
	if _, err := set(keeper, ctx, name); err != nil {
		return Queue{}, err
	}
	return readCopies(ctx, k.store, name, set, mergeQueues)
}

// deleteQueue does not leave it to each copy's reaper to drop what is unfinished there.
func (k sharded) deleteQueue(ctx context.Context, kind, name string) error {
	found, err := k.store.placeOf(ctx, name)
	if err != nil {
		return err
	}
	if !found.isCommon {
		return k.store.in(found.home).deleteQueue(ctx, kind, name)
	}
	defer k.store.keyspace.places.queues.Remove(name)
	if err := k.store.first().deleteQueue(ctx, kind, name); err != nil {
		return err
	}
	return forEach(k.store.all()[1:], func(p *Store) error {
		queue, err := result(ctx, p.read, func(t *tx) (driver.Queue, error) { return t.findLatestQueue(name) })
		if err != nil || !isDeleted(queue) {
			return ignoring(ErrNotFound, err)
		}
		return p.dropAll(ctx, name, queue.ID)
	})
}

func (k sharded) PutSource(ctx context.Context, name string, options SourceOptions) (Source, error) {
	defer k.store.keyspace.places.queues.Remove(name)
	return k.store.first().PutSource(ctx, name, options)
}

// keeperFor returns the partition in which a subscription is made.
func (k sharded) keeperFor(ctx context.Context, o SubscriptionOptions) *Store {
	s := k.store
	if tenant := cmp.Or(s.tenant, o.tidied().Tenant); tenant != "" {
		return s.homeOf(tenant)
	}
	k.relayCommitted(ctx) // What was emitted before is not for it, in any partition.
	return s.first()
}

func (k sharded) UpdateSubscription(ctx context.Context, id string, change SubscriptionChange) (Subscription, error) {
	s := k.store
	found, err := s.placeOf(ctx, id)
	if err != nil {
		return Subscription{}, err
	}
	if !found.isCommon {
		return s.in(found.home).UpdateSubscription(ctx, id, change)
	}
	if change.reroutes() {
		k.relayCommitted(ctx)
	}
	state := SubscriptionChange{Enabled: change.Enabled, Paused: change.Paused}
	change.Enabled, change.Paused = nil, nil
	changed, err := s.first().UpdateSubscription(ctx, id, change)
	hasState := state.Enabled != nil || state.Paused != nil
	if hasState && errors.Is(err, errNotCopied) { // The error says that the change is stored, so all of it must be.
		_, stateErr := k.setState(ctx, id, state)
		return Subscription{}, cmp.Or(stateErr, err)
	}
	if err != nil {
		return Subscription{}, err
	}
	if !hasState {
		merged, err := s.GetSubscription(ctx, id)
		merged.Warnings = changed.Warnings
		return merged, err
	}
	merged, err := k.setState(ctx, id, state)
	merged.Warnings = changed.Warnings
	return merged, err
}

// setState enables, disables, pauses or resumes each copy itself, since a sender may have disabled one alone. The original comes
// first, so that a partition which is down gets the change later. Only when enabling does it come last, since its change would
// leave the copies nothing to say of what they have missed.
func (k sharded) setState(ctx context.Context, id string, state SubscriptionChange) (Subscription, error) {
	set := func(p *Store) (Subscription, error) { return p.UpdateSubscription(ctx, id, state) }
	if !valueOf(state.Enabled) {
		if _, err := set(k.store.first()); err != nil {
			return Subscription{}, err
		}
	}
	copies, copiesErr := inEach(k.store.all()[1:], set)
	original, err := set(k.store.first())
	if err := cmp.Or(err, copiesErr); err != nil {
		return Subscription{}, err
	}
	return mergeSubscriptions(append([]Subscription{original}, copies...)), nil
}

// inTurn runs a bulk operation wherever a queue has work. The first partition comes last, since a subscription that it enables
// is enabled everywhere.
func (k sharded) inTurn(
	ctx context.Context, queue string, onProgress func(Progress), run func(*Store, func(Progress)) (Progress, error),
) (total Progress, _ error) {
	holders, err := k.store.holdersOf(ctx, queue)
	if err != nil {
		return total, err
	}
	with := func(step Progress) Progress {
		return Progress{total.Queued + step.Queued, total.Skipped + step.Skipped, later(total.Reached, step.Reached)}
	}
	for _, p := range slices.Backward(holders) {
		done, err := run(p, func(step Progress) {
			if onProgress != nil {
				onProgress(with(step))
			}
		})
		if total = with(done); err != nil {
			return total, err
		}
	}
	return total, nil
}
