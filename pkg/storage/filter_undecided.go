package storage

import (
	"cmp"
	"context"
	"hash/fnv"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/expression"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// An undecided delivery names the filter under which it was made, since a new filter is only for new events. A
// subscription therefore remembers its last few.

const rememberedFilters = 8

// idOfFilter returns nil for no filter, and otherwise a positive hash, which is part of the stored format.
func idOfFilter(filter string) *int64 {
	if filter == "" {
		return nil
	}
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(filter)) // A hash takes any write.
	return new(int64(hash.Sum64()>>2) + 1)
}

// filterHistory is the part of a subscription's options column that has its earlier filters, the latest first.
type filterHistory struct {
	EarlierFilters []string `json:"earlier_filters,omitempty"`
}

func (r *subscriptionRows) setFilter(filter string) error {
	before := string(r.ContentFilter)
	if r.ContentFilter = textColumn(filter); before == "" || before == filter {
		return nil
	}
	history, err := decodeOptions[filterHistory](r.Options)
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(history.EarlierFilters, func(f string) bool { return f == before || f == filter })
	history.EarlierFilters = append([]string{before}, others[:min(len(others), rememberedFilters-1)]...)
	r.Options, err = encodeOptions(r.Options, history)
	return err
}

// filters are a subscription's present one, which may be empty, and its earlier ones.
type filters struct {
	present string
	filterHistory
}

func filtersOf(row driver.Subscription) (filters, error) {
	history, err := decodeOptions[filterHistory](row.Options)
	return filters{string(row.ContentFilter), history}, err
}

// take evaluates in full the filter that an undecided delivery names. If that fails or has been forgotten, it asks the
// present one, so that to mend a filter mends its deliveries.
func (f filters) take(c Claimed) (bool, error) {
	if !isUndecided(c) {
		return true, nil
	}
	event := c.Event.variable()
	for _, earlier := range f.EarlierFilters {
		if *idOfFilter(earlier) != c.filterID {
			continue
		}
		if taken, err := expression.Takes(earlier, event); err == nil {
			return taken, nil
		}
	}
	if f.present == "" {
		return true, nil
	}
	return expression.Takes(f.present, event)
}

func isUndecided(c Claimed) bool {
	return c.filterID != 0
}

// decide returns the claimed deliveries that the caller is to have, and settles the others.
func (c *claim) decide(ctx context.Context, claimed []Claimed) (taken []Claimed, _ error) {
	filters, err := result(ctx, c.store.read, func(t *tx) (filters, error) {
		subscriptions, err := t.subscriptionsOf([]int64{c.queue.ID})
		if err != nil {
			return filters{}, err
		}
		if len(subscriptions) == 0 {
			return filters{}, errorf(ErrNotFound, "the subscription %s has been deleted", c.name)
		}
		return filtersOf(subscriptions[c.queue.ID])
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
		switch isTaken, err := filters.take(one); {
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

// decidingTime is how long one claim or explanation goes on evaluating filters in full.
const decidingTime = 250 * time.Millisecond

// releaseUnseen gives back leases that the caller will not hear of. If it cannot, they expire.
func (s *Store) releaseUnseen(ctx context.Context, claimed []Claimed) {
	ctx, cancel := detached(ctx)
	defer cancel()
	_, _ = s.ReleaseMany(ctx, slicex.Map(claimed, func(c Claimed) Lease { return c.Lease }))
}

// dropFiltered ends undecided deliveries that their filter has not taken.
func (t *tx) dropFiltered(held []driver.Delivery) error {
	return t.dropUnwanted(held, "the subscription's filter does not take it")
}

func (t *tx) dropUnwanted(held []driver.Delivery, why string) error {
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
		return Attempt{Outcome: AttemptFiltered, Error: why}
	})
}
