package storage

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/internal/routing"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// This file says which partition has what.

// homeOf takes a tenant, or the name of a source.
func (s *Store) homeOf(name string) *Store {
	if !s.isSharded() {
		return s
	}
	return s.in(s.keyspace.count.Of(name))
}

// homeOfID takes a delivery's id or a position. For one that no partition has given out, the first says so.
func (s *Store) homeOfID(id int64) *Store {
	if !s.isSharded() {
		return s
	}
	if p, exists := s.keyspace.count.OfID(id); exists {
		return s.in(p)
	}
	return s.first()
}

// homeOfEvent is for an outbox event, or one of a spread source. A repeat thus meets the first event, and a subject has one
// line. Waybill's own notices stay with what they are about, where an erasure looks for them.
func homeOfEvent(n partition.Count, e driver.Event, otherwise partition.Number) partition.Number {
	if strings.HasPrefix(e.Type, routing.ReservedPrefix) {
		return otherwise
	}
	return n.OfEvent(e.Tenant, e.Subject, e.IdempotencyKey, otherwise)
}

// findEvent returns the partition that has an event.
func (s *Store) findEvent(ctx context.Context, id EventID) (*Store, error) {
	if s.tenant != "" {
		return s.homeOf(s.tenant), nil
	}
	return s.find(ctx, func(t *tx) (bool, error) {
		heads, err := t.FindEvents(t.ctx, [][]byte{id[:]})
		return len(heads) > 0, err
	})
}

// queuePlace is where a queue's work is.
type queuePlace struct {
	home partition.Number

	// isEverywhere is true of a consumer, a spread source and a subscription with no tenant.
	isEverywhere bool

	// isCommon is true unless it is a tenant's subscription, which only its home has.
	isCommon bool

	// checkAt is when to read it again. It is zero for a subscription, whose id is never used for another.
	checkAt time.Time
}

// places remembers those of queues, and those of logins by the hashes of their tokens.
type places struct {
	queues *lru.Cache[string, queuePlace]
	logins *lru.Cache[string, partition.Number]
}

const (
	maxPlaces    = 100_000
	placeRecheck = time.Second
)

func newPlaces() places {
	queues, _ := lru.New[string, queuePlace](maxPlaces) // It fails only for a size below 1.
	logins, _ := lru.New[string, partition.Number](maxPlaces)
	return places{queues, logins}
}

func isSpread(queue driver.Queue) bool {
	f, _ := decodeOptions[fanOut](queue.FanOut) // Whoever accepts an event reports a column that cannot be read.
	return f.Spread
}

func isEverywhere(queue driver.Queue) bool {
	return queue.Kind != kindSource && queue.Tenant == "" || isSpread(queue)
}

// placeOf returns where a queue's work is. For a name that no queue has, that is where a source of the name would be.
func (s *Store) placeOf(ctx context.Context, name string) (queuePlace, error) {
	if s.tenant != "" {
		return queuePlace{home: s.keyspace.count.Of(s.tenant)}, nil
	}
	found, err := s.placeOfCommon(ctx, name)
	if !errors.Is(err, ErrNotFound) {
		return found, err
	}
	if !strings.HasPrefix(name, subscriptionPrefix) {
		return found, nil
	}
	home, err := s.unconfined().find(ctx, func(t *tx) (bool, error) {
		queue, err := t.findLatestQueue(name)
		if err == nil && queue.Tenant != "" {
			s.keyspace.places.queues.Add(name, queuePlace{home: t.store.number()})
		}
		return err == nil, ignoring(ErrNotFound, err)
	})
	if err != nil {
		return queuePlace{}, err
	}
	return queuePlace{home: home.number()}, nil
}

// placeOfCommon is placeOf without the search. It returns a source's place with its [ErrNotFound] too.
func (s *Store) placeOfCommon(ctx context.Context, name string) (queuePlace, error) {
	cache, now := s.keyspace.places.queues, time.Now()
	known, isKnown := cache.Get(name)
	if isKnown && (known.checkAt.IsZero() || now.Before(known.checkAt)) {
		return known, nil
	}
	if isKnown { // The others go by what is known meanwhile.
		known.checkAt = now.Add(placeRecheck)
		cache.Add(name, known)
	}
	found := queuePlace{home: s.keyspace.count.Of(name), isCommon: true, checkAt: now.Add(placeRecheck)}
	_, err := fromAny(ctx, s.unconfined(), found.home, func(ctx context.Context, p *Store) (bool, error) {
		queue, err := result(ctx, p.read, func(t *tx) (driver.Queue, error) { return t.findLatestQueue(name) })
		if err == nil && queue.Tenant != "" {
			found = queuePlace{home: p.number()}
		}
		found.isEverywhere = err == nil && isEverywhere(queue)
		return true, err
	})
	if err == nil {
		cache.Add(name, found)
	}
	return found, err
}

// holdersOf returns the partitions that can have a queue's work.
func (s *Store) holdersOf(ctx context.Context, name string) ([]*Store, error) {
	found, err := s.placeOf(ctx, name)
	if found.isEverywhere {
		return s.all(), err
	}
	return []*Store{s.in(found.home)}, err
}

// keeperOf returns the partition in which a queue's settings are changed.
func (s *Store) keeperOf(ctx context.Context, name string) (*Store, error) {
	if !s.isSharded() {
		return s, nil
	}
	found, err := s.placeOf(ctx, name)
	if found.isCommon {
		return s.first(), err
	}
	return s.in(found.home), err
}

// scatter gives each partition its items, side by side. It returns the answers in the items' order, each with the error of
// its partition.
func scatter[Item, Answer any](
	s *Store, items []Item, homeOf func(Item) partition.Number, call func(*Store, []Item) ([]Answer, error),
) ([]Answer, []error) {
	byHome := map[partition.Number][]int{}
	for i, item := range items {
		home := homeOf(item)
		byHome[home] = append(byHome[home], i)
	}
	answers, errs := make([]Answer, len(items)), make([]error, len(items))
	var calls sync.WaitGroup
	for home, indexes := range byHome {
		calls.Go(func() {
			own, err := call(s.in(home), slicex.Map(indexes, func(i int) Item { return items[i] }))
			for n, i := range indexes {
				if errs[i] = err; n < len(own) {
					answers[i] = own[n]
				}
			}
		})
	}
	calls.Wait()
	return answers, errs
}

// allIn reports whether items have one home.
func allIn[Item any](items []Item, homeOf func(Item) partition.Number) bool {
	return !slices.ContainsFunc(items, func(item Item) bool { return homeOf(item) != homeOf(items[0]) })
}

// ignoring returns nil for an error of a kind.
func ignoring(kind, err error) error {
	if errors.Is(err, kind) {
		return nil
	}
	return err
}
