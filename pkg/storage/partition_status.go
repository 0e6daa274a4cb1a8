package storage

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database/partition"
)

// This file adds up counts and concerns. A sum that left out a partition would look like good news, so it fails instead.

// reached returns the partitions in which the store's view has anything.
func (k sharded) reached() []*Store {
	if s := k.store; s.tenant != "" {
		return []*Store{s.homeOf(s.tenant)}
	}
	return k.store.all()
}

func (k sharded) CountDeliveries(ctx context.Context, queue string) (total Counts, _ error) {
	holders, err := k.store.holdersOf(ctx, queue)
	if err != nil {
		return total, err
	}
	all, err := inEach(holders, func(p *Store) (Counts, error) { return p.CountDeliveries(ctx, queue) })
	for _, state := range countedStates {
		*total.of(state) = int(min(slicex.Sum(all, func(c Counts) int64 { return int64(c.In(state)) }), MaxCount))
	}
	return total, err
}

func (k sharded) SuccessRate(ctx context.Context, queue string) (total SuccessRate, _ error) {
	holders, err := k.store.holdersOf(ctx, queue)
	if err != nil {
		return total, err
	}
	all, err := inEach(holders, func(p *Store) (SuccessRate, error) { return p.SuccessRate(ctx, queue) })
	for _, rate := range all {
		total = SuccessRate{total.Requests + rate.Requests, total.Succeeded + rate.Succeeded}
	}
	return total, err
}

func (k sharded) Status(ctx context.Context) (total Status, _ error) {
	all, err := inEach(k.reached(), func(p *Store) (Status, error) { return p.Status(ctx) })
	if err != nil {
		return total, err
	}
	indexOf := map[string]int{}
	for _, status := range all {
		total.Total.merge(status.Total)
		total.Partial = total.Partial || status.Partial
		total.Staged, total.Rejected = min(total.Staged+status.Staged, MaxCount), min(total.Rejected+status.Rejected, MaxCount)
		for _, backlog := range status.Queues {
			i, isKnown := indexOf[backlog.Queue.Name]
			if !isKnown {
				indexOf[backlog.Queue.Name], total.Queues = len(total.Queues), append(total.Queues, backlog)
				continue
			}
			merged := &total.Queues[i]
			merged.merge(backlog.Backlog)
			merged.Queue, merged.Disabled = mergeQueues([]Queue{merged.Queue, backlog.Queue}), merged.Disabled || backlog.Disabled
		}
	}
	slices.SortFunc(total.Queues, worstBacklogFirst)
	return total, nil
}

func (k sharded) activityAt(ctx context.Context, span time.Duration, now time.Time) ([]Activity, error) {
	all, err := inEach(k.reached(), func(p *Store) ([]Activity, error) { return p.activityAt(ctx, span, now) })
	if err != nil {
		return nil, err
	}
	for _, steps := range all[1:] {
		for i, step := range steps {
			sum := &all[0][i]
			sum.Accepted, sum.Completed = sum.Accepted+step.Accepted, sum.Completed+step.Completed
			sum.Failed, sum.Dead = sum.Failed+step.Failed, sum.Dead+step.Dead
			sum.OldestWait = max(sum.OldestWait, step.OldestWait)
		}
	}
	return all[0], nil
}

// foundIn is a finding of one partition's.
type foundIn struct {
	finding
	in partition.Number
}

func (k sharded) findConcerns(ctx context.Context, names []string) (_ [][]foundIn, partial bool, _ error) {
	type search struct {
		found   []foundIn
		partial bool
	}
	partitions, err := k.toProbe(ctx, names)
	if err != nil {
		return nil, false, err
	}
	searches, err := inEach(partitions, func(p *Store) (search, error) {
		return result(ctx, p.readNow, func(t *tx) (search, error) {
			all, partial, err := t.findConcerns(names)
			return search{slicex.Map(all, func(f finding) foundIn { return foundIn{f, p.number()} }), partial}, err
		})
	})
	var all []foundIn
	for _, s := range searches {
		all, partial = append(all, s.found...), partial || s.partial
	}
	return groupFindings(all), partial, err
}

// toProbe leaves out a partition that is down if none of the named queues has work there.
func (k sharded) toProbe(ctx context.Context, names []string) ([]*Store, error) {
	all := k.reached()
	up := thoseUp(all)
	if len(names) == 0 || len(up) == len(all) {
		return all, nil
	}
	for _, name := range names {
		holders, err := k.store.holdersOf(ctx, name)
		if err := cmp.Or(err, forEach(holders, (*Store).checkUp)); err != nil {
			return nil, err
		}
	}
	return up, nil
}

// groupFindings puts together those of one queue and kind, the worst first. A queue keeps its worst, and its dead letters.
func groupFindings(all []foundIn) (groups [][]foundIn) {
	compare := func(a, b foundIn) int {
		return cmp.Or(worstFirst(a.kind, b.kind), cmp.Compare(a.queue.Name, b.queue.Name))
	}
	slices.SortStableFunc(all, compare)
	hasWorse := map[string]bool{}
	for _, f := range all {
		switch last := len(groups) - 1; {
		case last >= 0 && compare(groups[last][0], f) == 0:
			groups[last] = append(groups[last], f)
		case f.kind == ConcernDead:
			groups = append(groups, []foundIn{f})
		case !hasWorse[f.queue.Name]:
			groups, hasWorse[f.queue.Name] = append(groups, []foundIn{f}), true
		}
	}
	return groups
}

func (k sharded) Health(ctx context.Context, names []string, limit int32, skip int64) (Health, error) {
	all, partial, err := k.findConcerns(ctx, names)
	if err != nil {
		return Health{}, err
	}
	health, shown := pageOfConcerns(all, func(same []foundIn) ConcernKind { return same[0].kind }, limit, skip)
	homeOf := func(f foundIn) partition.Number { return f.in }
	described, errs := scatter(k.store, slices.Concat(shown...), homeOf, func(p *Store, own []foundIn) ([]Concern, error) {
		return result(ctx, p.readNow, func(t *tx) ([]Concern, error) {
			return t.describeConcerns(slicex.Map(own, func(f foundIn) finding { return f.finding }))
		})
	})
	health.Partial, health.Items = partial, make([]Concern, len(shown))
	for i, same := range shown {
		merged := described[0]
		for _, c := range described[1:len(same)] {
			merged.Since, merged.DeadLetters = earlier(merged.Since, c.Since), min(merged.DeadLetters+c.DeadLetters, MaxCount)
		}
		health.Items[i], described = merged, described[len(same):]
	}
	return health, cmp.Or(errs...)
}

func (k sharded) AllConcerns(ctx context.Context) ([]Concern, error) {
	all, _, err := k.findConcerns(ctx, nil)
	return slicex.Map(all, func(same []foundIn) Concern { return same[0].outline() }), err
}

// inAny is for a probe. A process is of use while any partition is, so one shard's outage must not take every replica out of
// its load balancer.
func (k sharded) inAny(ctx context.Context, probe func(*Store, context.Context) error) error {
	_, err := fromAny(ctx, k.store, k.store.randomPartition(), func(ctx context.Context, p *Store) (bool, error) {
		return true, probe(p, ctx)
	})
	return err
}
