package storage

import "context"

// MaxCount is where a count stops, so that it costs the same however long a queue is.
const MaxCount = 10_000

// Counts are how many of a queue's deliveries need something done. One that is [MaxCount] means that many or more.
type Counts struct {
	Pending, Leased, Scheduled, Blocked int

	// Dead leaves out the dead letters that have been replayed or discarded.
	Dead int
}

// CountDeliveries counts a queue's unfinished deliveries and dead letters.
func (s *Store) CountDeliveries(ctx context.Context, queue string) (counts Counts, err error) {
	err = s.read(ctx, func(t *tx) error {
		row, err := t.findQueue(queue)
		if err != nil {
			return err
		}
		into := map[State]*int{Pending: &counts.Pending, Leased: &counts.Leased, Scheduled: &counts.Scheduled, Blocked: &counts.Blocked}
		for _, state := range unfinishedStates {
			n, err := t.CountInState(t.ctx, string(state), row.ID, MaxCount)
			if err != nil {
				return err
			}
			*into[state] = int(n)
		}
		dead, err := t.CountDeadLetters(t.ctx, &row.ID, MaxCount)
		counts.Dead = int(dead)
		return err
	})
	return counts, err
}
