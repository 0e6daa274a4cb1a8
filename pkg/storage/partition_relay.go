package storage

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/internal/event/staged"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// An application stages an event on its own shard, in the keyspace's one outbox. The partition in whose range that is collects
// it. If its home is another, it goes there in a parcel.

const (
	parcelBytes = units.MiB

	// parcelPoll is how soon a process sends on the parcels that another has left.
	parcelPoll = time.Second

	// homecomingSteps bounds the passes with which an erasure begins.
	homecomingSteps = 200

	// forwardPatience keeps a home that has just gone down from holding up the parcels for the others.
	forwardPatience = 5 * time.Second
)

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

// pack makes parcels of events that have been checked, and have their ids.
func (t *tx) pack(events []driver.Event) error {
	byHome := map[partition.Number][]staged.Row{}
	for _, e := range events {
		home := homeOfEvent(t.store.member.Of, e, t.store.number())
		byHome[home] = append(byHome[home], staged.Row{ID: EventID(e.PublicID), Event: staged.Event{
			Type: e.Type, Payload: e.Payload, ContentType: e.ContentType, Tenant: e.Tenant, Subject: e.Subject,
			Key: e.IdempotencyKey, Source: e.Source, Actor: e.Actor, OccurredAt: timeOrZero(e.OccurredAt), Metadata: e.Metadata,
		}})
	}
	for home, rows := range byHome {
		for len(rows) > 0 {
			parcel := withinBudget(rows, parcelBytes, func(row staged.Row) int64 { return staged.Size([]staged.Row{row}) })
			var packed bytes.Buffer
			if err := gob.NewEncoder(&packed).Encode(parcel); err != nil {
				return err
			}
			if err := t.conn.Partition.InsertParcel(t.ctx, int64(home), newToken(), packed.Bytes()); err != nil {
				return err
			}
			rows = rows[len(parcel):]
		}
	}
	return nil
}

func unpack(parcels []driver.Parcel) (all []staged.Row, _ error) {
	for _, parcel := range parcels {
		var rows []staged.Row
		if err := gob.NewDecoder(bytes.NewReader(parcel.Events)).Decode(&rows); err != nil {
			return nil, fmt.Errorf("read parcel %d: %w", parcel.ID, err)
		}
		for _, row := range rows {
			row.Payload = append([]byte{}, row.Payload...) // An empty one has come back as nil, which means {}.
			all = append(all, row)
		}
	}
	return all, nil
}

// sendParcelsOn follows a pass that has made some. A program that does not call Run sends them itself.
func (s *Store) sendParcelsOn(ctx context.Context) {
	s.member.parcels.Notify()
	if s.relay.runners.Load() > 0 {
		return
	}
	more, err := s.forward(ctx)
	if err != nil && ctx.Err() == nil {
		s.log.WarnContext(ctx, "some events cannot go on to their partition yet", "error", err)
	}
	if !more {
		s.member.forwarded.Set()
	}
}

// sendLeftParcelsOn lets a program that only ever consumes see the events that an outage or a crash has left on their way.
func (s *Store) sendLeftParcelsOn(ctx context.Context) {
	if s.relay.runners.Load() == 0 && !s.member.forwarded.IsWithin(parcelPoll) {
		s.sendParcelsOn(ctx)
	}
}

// Forward waits until the partition may have parcels, and sends them on. Those whose home is down wait for it, which is no error.
func (u Upkeep) Forward(ctx context.Context) error {
	waiting, cancel := context.WithTimeout(ctx, parcelPoll)
	defer cancel()
	u.store.member.parcels.Wait(waiting)
	more, err := u.store.forward(ctx)
	if more {
		u.store.member.parcels.Notify()
	}
	return ignoring(ErrUnavailable, err)
}

// forward sends some parcels to each home, so that one's backlog holds up no other's, and reports whether it has left any.
func (s *Store) forward(ctx context.Context) (more bool, _ error) {
	homes, err := result(ctx, s.read, func(t *tx) ([]int64, error) { return t.conn.Partition.ParcelHomes(t.ctx) })
	if err != nil {
		return false, err
	}
	homeAt := func(home int64) *Store { return s.whole().in(partition.Number(home)) }
	left, err := inEach(slicex.Map(homes, homeAt), func(home *Store) (bool, error) { return s.forwardTo(ctx, home) })
	return slices.Contains(left, true), err
}

// forwardTo needs no lock. Each process stages the oldest parcels in order, and the home's relay takes the first of two events
// that have one id. The order thus holds however many do so at once, or stop halfway.
func (s *Store) forwardTo(ctx context.Context, home *Store) (more bool, _ error) {
	if err := home.checkUp(); err != nil {
		return false, err
	}
	parcels, err := result(ctx, s.read, func(t *tx) ([]driver.Parcel, error) {
		return t.conn.Partition.OldestParcels(t.ctx, int64(home.number()))
	})
	rows, unpackErr := unpack(parcels)
	if err := errors.Join(err, unpackErr); err != nil || len(rows) == 0 {
		return false, err
	}
	for chunk := range slices.Chunk(rows, MaxBatch) {
		bounded, cancel := context.WithTimeout(ctx, timeToStore(staged.Size(chunk))-txTimeout+forwardPatience)
		err := home.emitRows(bounded, chunk)
		if cancel(); err != nil {
			return false, err
		}
	}
	return len(parcels) == driver.OldestParcels, s.write(ctx, func(t *tx) error {
		for _, parcel := range parcels {
			if err := t.conn.Partition.DeleteParcel(t.ctx, parcel.ID, parcel.Token); err != nil {
				return err
			}
		}
		return nil
	})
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
