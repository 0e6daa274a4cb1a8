package storage

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/internal/event/staged"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// This file takes events to their homes.

// errNotAtHome is for a source that is spread and was taken not to be, or the other way round.
var errNotAtHome = errorf(ErrUnavailable, "the source has just been changed; try again")

// Inbox reads a spread source from any partition, so that no shard has a part in all its webhooks.
func (k sharded) Inbox(ctx context.Context, source string) (*Inbox, error) {
	s := k.store
	found, err := s.placeOfCommon(ctx, source)
	if ignoring(ErrNotFound, err) != nil {
		return nil, err
	}
	read := func(ctx context.Context, p *Store) (*Inbox, error) { return p.Inbox(ctx, source) }
	var inbox *Inbox
	if found.isEverywhere {
		inbox, err = fromAny(ctx, s, s.randomPartition(), read)
	} else {
		inbox, err = read(ctx, s.in(found.home))
	}
	if err != nil {
		return nil, err
	}
	return &Inbox{store: s, source: inbox.source, verifier: inbox.verifier}, nil
}

func (k sharded) accept(ctx context.Context, queue string, batch arrivals) ([]Receipt, error) {
	homeOf, err := k.placeArrivals(ctx, queue, batch)
	if err != nil {
		return nil, err
	}
	receipts, errs := scatter(k.store, batch, homeOf, func(p *Store, own []arrival) ([]Receipt, error) {
		return p.accept(ctx, queue, own)
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, k.forgetPlaceAfter(err, queue)
	}
	return receipts, nil
}

func (k sharded) acceptJoined(ctx context.Context, caller Tx, queue string, batch arrivals) ([]Receipt, error) {
	homeOf, err := k.placeArrivals(ctx, queue, batch)
	if err != nil {
		return nil, err
	}
	if !allIn(batch, homeOf) {
		return nil, errorf(ErrInvalid,
			"the jobs are for several partitions, and a transaction can reach one; give them one tenant")
	}
	receipts, err := k.store.in(homeOf(batch[0])).acceptJoined(ctx, caller, queue, batch)
	return receipts, k.forgetPlaceAfter(err, queue)
}

func (k sharded) placeArrivals(ctx context.Context, queue string, batch arrivals) (func(arrival) partition.Number, error) {
	s := k.store
	found, err := s.placeOfCommon(ctx, queue)
	for i := range batch {
		batch[i].placedAsSpread = &found.isEverywhere
	}
	if !found.isEverywhere {
		return func(arrival) partition.Number { return found.home }, ignoring(ErrNotFound, err)
	}
	goesBySubject := func(a arrival) bool { return a.holdsKey && a.event.Tenant == "" && a.event.Subject != "" }
	if slices.ContainsFunc(batch, goesBySubject) {
		return nil, errorf(ErrInvalid, "in a spread queue, a job with a subject can be unique while %s only if it has a tenant, "+
			"since another with its key could go to another partition", UniqueUnfinished)
	}
	anywhere := s.anyPartition().number()
	return func(a arrival) partition.Number {
		labels := driver.Event{Tenant: a.event.Tenant, Subject: a.event.Subject, IdempotencyKey: a.event.IdempotencyKey}
		return homeOfEvent(s.keyspace.count, labels, anywhere)
	}, nil
}

func (k sharded) forgetPlaceAfter(err error, queue string) error {
	if errors.Is(err, errNotAtHome) {
		k.store.keyspace.places.queues.Remove(queue)
	}
	return err
}

// checkAtHome keeps events out of a partition where their repeats would not meet them, or no claim would look.
func (batch arrivals) checkAtHome(source driver.Queue) error {
	isMisplaced := func(a arrival) bool { return a.placedAsSpread != nil && *a.placedAsSpread != isSpread(source) }
	if slices.ContainsFunc(batch, isMisplaced) {
		return errNotAtHome
	}
	return nil
}

// setSpread changes a source's row. Its events would get other homes, away from their repeats and their subjects' lines, so it
// must have none.
func (t *tx) setSpread(source *driver.Queue, spread bool) error {
	if !spread || isSpread(*source) {
		return nil
	}
	if err := t.requireFence("spread", 2); err != nil {
		return err
	}
	if t.store.member != nil && source.CreatedAt != t.now {
		isUsed, err := t.hasEventsAtHome(source.Name)
		if err != nil {
			return err
		}
		if isUsed {
			return errorf(ErrConflict, "%s has events, whose repeats and order it would lose by being spread; "+
				"make a new source that is spread, and send to that", source.Name)
		}
	}
	return t.editFanOut(source, func(f *fanOut) { f.Spread = true })
}

func (t *tx) hasEventsAtHome(source string) (bool, error) {
	hasAny := func(t *tx) (bool, error) {
		rows, _, err := listing{DeliveryFilter: DeliveryFilter{Queue: source}}.read(t)
		return len(rows) > 0, err
	}
	if home := t.store.whole().homeOf(source); home.number() != t.store.number() {
		return result(t.ctx, home.read, hasAny)
	}
	return hasAny(t)
}

// checkLimitsCanHold refuses limits that each partition would count by itself.
func (t *tx) checkLimitsCanHold(queue driver.Queue) error {
	if t.store.member != nil && isEverywhere(queue) && isLimited(queue) {
		return errorf(ErrInvalid, "rate_limit and max_in_flight cannot hold on a sharded keyspace for a source that is spread, "+
			"or for a subscription with no tenant, since those have work in every partition")
	}
	return nil
}

func (k sharded) emitRows(ctx context.Context, rows []staged.Row) error {
	s := k.store
	anywhere := s.anyPartition().number()
	homeOf := func(row staged.Row) partition.Number {
		labels := driver.Event{Type: row.Type, Tenant: row.Tenant, Subject: row.Subject, IdempotencyKey: row.Key}
		return homeOfEvent(s.keyspace.count, labels, anywhere)
	}
	_, errs := scatter(s, rows, homeOf, func(p *Store, own []staged.Row) ([]struct{}, error) { return nil, p.emitRows(ctx, own) })
	return cmp.Or(errs...)
}
