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

// This file takes events from the partition that has collected them to their homes.

const (
	parcelBytes = units.MiB

	// parcelPoll is how soon a process sends on the parcels that another has left.
	parcelPoll = time.Second

	// forwardPatience keeps a home that has just gone down from holding up the parcels for the others.
	forwardPatience = 5 * time.Second
)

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

// sendParcelsOn follows a pass that has made some. A program that does not call Run sends them itself. It waits only a little
// for that, since its claim on this partition must not run out of time for a home that has stalled.
func (s *Store) sendParcelsOn(ctx context.Context) {
	s.member.parcels.Notify()
	if s.relay.runners.Load() > 0 {
		return
	}
	s.member.forwarded.Set()
	done := s.member.forwarding.DoChan("", func() (any, error) {
		for more := true; more; {
			var err error
			if more, err = s.forward(context.Background()); err != nil {
				s.log.Warn("some events cannot go on to their partition yet", "error", err)
			}
		}
		return nil, nil
	})
	select {
	case <-done:
	case <-time.After(parcelPoll):
	case <-ctx.Done():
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
	if home.member.stalls.isResting(ofParcels) {
		return false, home.stalled()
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
		hasTimedOut := err != nil && bounded.Err() != nil && ctx.Err() == nil
		cancel()
		if hasTimedOut {
			home.member.stalls.note(ofParcels)
			return false, home.stalled()
		}
		if err != nil {
			return false, err
		}
	}
	err = s.write(ctx, func(t *tx) error {
		for _, parcel := range parcels {
			if err := t.conn.Partition.DeleteParcel(t.ctx, parcel.ID, parcel.Token); err != nil {
				return err
			}
		}
		return nil
	})
	return err == nil && len(parcels) == driver.OldestParcels, err
}
