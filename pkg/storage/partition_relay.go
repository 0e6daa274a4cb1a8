package storage

import (
	"context"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/event/staged"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// An application stages an event on its own shard, in the keyspace's one outbox. The partition in whose range that is collects
// it. If its home is another, it goes there in a parcel.

// homecomingSteps bounds the passes with which an erasure begins.
const homecomingSteps = 200

// collect moves the oldest of the partition's rows into its own outbox, and reports whether there may be more. It needs the
// lock on the log's head. Like the relay, it reads only what is committed, and so waits for no application.
func (t *tx) collect() (more bool, _ error) {
	if t.store.member == nil {
		return false, nil
	}
	q, part := t.conn.Partition, int64(t.store.number())
	seen, err := q.SizeUncollected(t.ctx, part, MaxBatch)
	if err != nil || len(seen) == 0 {
		return false, err
	}
	rows := withinBudget(seen, relayBytes, func(row driver.StagedSize) int64 { return row.Size })
	ids := slicex.Map(rows, func(row driver.StagedSize) int64 { return row.ID })
	if err := q.Collect(t.ctx, part, ids); err != nil {
		return false, err
	}
	return len(rows) < len(seen) || len(seen) == MaxBatch, q.DeleteCollected(t.ctx, part, ids)
}

// lastUncollected has the id 0 if there is nothing to collect.
func (t *tx) lastUncollected() (driver.Uncollected, error) {
	if t.store.member == nil {
		return driver.Uncollected{}, nil
	}
	last, err := t.conn.Partition.LastUncollected(t.ctx, int64(t.store.number()))
	if len(last) == 0 {
		return driver.Uncollected{}, err
	}
	return last[0], err
}

// stageBehindUncollected keeps an emit from overtaking what an application has committed in the same partition. It reports
// false, and stages nothing, if all that has been collected. Waybill cannot make up a key that the application's vindex
// would put here, so the rows borrow that of the last one.
func (s *Store) stageBehindUncollected(ctx context.Context, rows []staged.Row) (isStaged bool, _ error) {
	if s.member == nil {
		return false, nil
	}
	last, err := result(ctx, s.read, (*tx).lastUncollected)
	if err != nil || last.ID == 0 {
		return false, err
	}
	for i := range rows {
		rows[i].ShardKey = last.ShardKey
	}
	writer := s.writer
	writer.Sharded = true
	statements := writer.Statements(rows)
	for i := range statements {
		statements[i].SQL = s.member.IntoKeyspaceOutbox(statements[i].SQL)
	}
	s.relay.stream.noteStaging(len(rows))
	return true, s.stageAll(ctx, statements, staged.Size(rows))
}

func (t *tx) countUncollected() (int64, error) {
	if t.store.member == nil {
		return 0, nil
	}
	return t.conn.Partition.CountUncollected(t.ctx, int64(t.store.number()))
}

// splitByHome tells the events that stay from those whose home is another partition.
func (t *tx) splitByHome(events []driver.Event) (own, others []driver.Event) {
	m := t.store.member
	if m == nil {
		return events, nil
	}
	isOwn := func(e driver.Event) bool { return homeOfEvent(m.Of, e, m.Number) == m.Number }
	return slicex.Filter(events, isOwn), slicex.Filter(events, func(e driver.Event) bool { return !isOwn(e) })
}

// relayCommitted relays twice, since an event may have to go home in between.
func (k sharded) relayCommitted(ctx context.Context) {
	partitions := thoseUp(k.store.all())
	_ = forEach(partitions, func(p *Store) error {
		p.relayCommitted(ctx)
		_, err := p.forward(ctx)
		return err // As there, a read goes on without what cannot be relayed.
	})
	_ = forEach(partitions, func(p *Store) error {
		p.relayCommitted(ctx)
		return nil
	})
}

// bringHome returns nil once all that has been committed so far is in its home's log, or has been set aside.
func (k sharded) bringHome(ctx context.Context) error {
	relay := func(p *Store) (bool, error) {
		pass, err := p.relayIfStaged(ctx)
		return pass.more, err
	}
	forward := func(p *Store) (bool, error) { return p.forward(ctx) }
	for _, step := range []func(*Store) (more bool, _ error){relay, forward, relay} {
		err := forEach(k.store.all(), func(p *Store) error {
			for range homecomingSteps {
				if more, err := step(p); err != nil || !more {
					return err
				}
			}
			return errorf(ErrUnavailable, "partition %d has too much to relay; try again when it has caught up", p.number())
		})
		if err != nil {
			return err
		}
	}
	return nil
}
