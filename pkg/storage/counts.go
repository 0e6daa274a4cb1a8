package storage

import "context"

// MaxCount is where a count stops, so that it costs the same however long a queue is.
const MaxCount = 10_000

// Counts are how many of a queue's deliveries need something done.
type Counts struct {
	Pending, Leased, Scheduled, Blocked int

	// Dead leaves out the dead letters that have been replayed or discarded.
	Dead int
}

// In returns the count for a state. It is 0 for a finished one other than Dead.
func (c Counts) In(state State) int {
	return valueOf(c.of(state))
}

func (c *Counts) of(state State) *int {
	return map[State]*int{Pending: &c.Pending, Leased: &c.Leased, Scheduled: &c.Scheduled, Blocked: &c.Blocked, Dead: &c.Dead}[state]
}

// CountDeliveries counts a queue's unfinished deliveries and dead letters. A count of [MaxCount] means that many or more.
func (s *Store) CountDeliveries(ctx context.Context, queue string) (counts Counts, err error) {
	err = s.read(ctx, func(t *tx) error {
		row, err := t.findQueue(queue)
		if err != nil {
			return err
		}
		for _, state := range unfinishedStates {
			n, err := t.CountInState(t.ctx, string(state), row.ID, MaxCount)
			if err != nil {
				return err
			}
			*counts.of(state) = int(n)
		}
		dead, err := t.CountDeadLetters(t.ctx, &row.ID, MaxCount)
		counts.Dead = int(dead)
		return err
	})
	return counts, err
}
