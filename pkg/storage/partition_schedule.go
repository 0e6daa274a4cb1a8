package storage

import (
	"context"
	"slices"
)

// A schedule is in its queue's home, since a tick's job is added in the transaction that moves it on.

// findSchedule returns the partition that has one.
func (s *Store) findSchedule(ctx context.Context, name string) (*Store, error) {
	return s.find(ctx, func(t *tx) (bool, error) { return t.hasSchedule(name) })
}

func (t *tx) hasSchedule(name string) (bool, error) {
	rows, err := t.GetSchedule(t.ctx, name)
	return len(rows) > 0, err
}

// homeForSchedule refuses to move one, which would take two transactions, and could give a tick two jobs or none.
func (s *Store) homeForSchedule(ctx context.Context, name, queue string) (*Store, error) {
	home := s.homeOf(queue)
	if !s.isSharded() {
		return home, nil
	}
	holder, err := s.findSchedule(ctx, name)
	if err != nil || holder.number() == home.number() {
		return home, err
	}
	exists, err := result(ctx, holder.read, func(t *tx) (bool, error) { return t.hasSchedule(name) })
	if exists {
		return nil, errorf(ErrConflict, "the queue %s is in another partition than the schedule %s; "+
			"delete the schedule, and then make it again", queue, name)
	}
	return home, err
}

// onSchedule is result in the partition that has a schedule.
func onSchedule[T any](ctx context.Context, s *Store, name string, fn func(*tx) (T, error)) (value T, _ error) {
	holder, err := s.findSchedule(ctx, name)
	if err != nil {
		return value, err
	}
	return result(ctx, holder.write, fn)
}

func (k sharded) OverdueSchedules(ctx context.Context) ([]OverdueSchedule, error) {
	all, err := inEach(k.store.all(), func(p *Store) ([]OverdueSchedule, error) { return Upkeep{p}.OverdueSchedules(ctx) })
	overdue := slices.Concat(all...)
	return overdue[:min(len(overdue), schedulePage)], err
}
