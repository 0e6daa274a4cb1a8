package storage_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

// The model is the state machine as the docs describe it. rapid drives it and a real store with the same random steps,
// and compares every delivery after each. Time moves in whole days, and every wait ends well between two of them, so
// neither jitter nor the real clock can tip a comparison.
const (
	modelWait      = 12 * time.Hour
	modelAttempts  = 3
	modelRetention = 60 * time.Hour
)

type modelDelivery struct {
	id       storage.DeliveryID
	key      string
	state    storage.State
	attempts int
	replayed bool
	lease    *storage.Lease // The one that counts.
	age      time.Duration  // Since it finished.
}

type model struct {
	f          *fixture.Fixture
	deliveries []*modelDelivery // Oldest first.
	leases     []storage.Lease  // Every one ever given out.
	paused     bool
}

func TestStoreFollowsTheModel(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{Retention: storage.Retention{Completed: modelRetention, Dead: modelRetention}})
		rapid.Check(t, func(t *rapid.T) {
			for _, table := range []string{"deliveries", "events", "attempts"} {
				_, err := db.SQL.ExecContext(t.Context(), "DELETE FROM waybill_"+table)
				require.NoError(t, err)
			}
			f.Declare(storage.QueueOptions{RetrySchedule: slices.Repeat([]time.Duration{modelWait}, modelAttempts-1), Paused: new(false)})
			m := &model{f: f}
			t.Repeat(map[string]func(*rapid.T){
				"enqueue": m.enqueue, "enqueue more": m.enqueue, "claim": m.claim, "claim more": m.claim,
				"settle": m.settle, "settle more": m.settle, "cancel": m.cancel, "replay": m.replay,
				"pause or resume": m.toggle, "a day passes": m.passDay, "reap": m.reap, "": m.compare,
			})
		})
	})
}

func (m *model) add(key string, state storage.State) {
	m.deliveries = append(m.deliveries, &modelDelivery{key: key, state: state})
}

func (m *model) enqueue(t *rapid.T) {
	key := rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "f"}).Draw(t, "key")
	event, state := storage.NewEvent{Key: key, Subject: key}, storage.Pending
	if rapid.IntRange(0, 3).Draw(t, "delayed") == 3 {
		event.Delay, state = modelWait, storage.Scheduled
	}
	var last *modelDelivery
	for _, d := range m.deliveries {
		if d.key == key {
			last = d
		}
	}
	requeue := last != nil && last.state == storage.Dead && !last.replayed
	if requeue {
		last.replayed = true
	}
	if last == nil || requeue {
		m.add(key, state)
	}
	receipt, err := m.f.Enqueue(t.Context(), queue, event)
	require.NoError(t, err)
	require.Equal(t, storage.Receipt{EventID: receipt.EventID, Duplicate: last != nil, Requeued: requeue}, receipt)
}

func (m *model) claim(t *rapid.T) {
	n := rapid.IntRange(1, 3).Draw(t, "max")
	claimed, err := m.f.Claim(t.Context(), queue, storage.ClaimOptions{Max: n, Lease: modelWait})
	require.NoError(t, err)
	for _, d := range m.deliveries {
		if d.state != storage.Pending || m.paused || n == 0 {
			continue
		}
		require.NotEmpty(t, claimed)
		c := claimed[0]
		d.state, d.attempts, d.lease = storage.Leased, d.attempts+1, &c.Lease
		require.Equal(t, []any{d.id, d.attempts, d.key}, []any{c.Lease.DeliveryID, c.Attempt, c.Event.Key})
		m.leases, claimed, n = append(m.leases, c.Lease), claimed[1:], n-1
	}
	require.Empty(t, claimed)
}

func (d *modelDelivery) become(state storage.State) {
	d.state, d.lease = state, nil
}

func (d *modelDelivery) fail(retry storage.State) {
	if d.attempts == modelAttempts {
		retry = storage.Dead
	}
	d.become(retry)
}

func (m *model) settle(t *rapid.T) {
	if len(m.leases) == 0 {
		t.Skip("no lease yet")
	}
	lease := m.leases[len(m.leases)-1-rapid.IntRange(0, min(len(m.leases)-1, 4)).Draw(t, "leases back")]
	at := slices.IndexFunc(m.deliveries, func(d *modelDelivery) bool { return d.id == lease.DeliveryID })
	d, want := &modelDelivery{}, storage.ErrNotFound
	if at >= 0 {
		want = storage.ErrLeaseLost
		if holder := m.deliveries[at]; holder.lease != nil && *holder.lease == lease {
			d, want = holder, nil
		}
	}

	var err error
	switch rapid.SampledFrom([]string{"fail", "fail now", "permanent", "complete", "release", "snooze", "extend"}).Draw(t, "how") {
	case "complete":
		err = m.f.Complete(t.Context(), lease)
		d.become(storage.Completed)
	case "fail":
		err = m.f.Fail(t.Context(), storage.Failure{Lease: lease})
		d.fail(storage.Scheduled)
	case "fail now":
		err = m.f.Fail(t.Context(), storage.Failure{Lease: lease, RetryIn: new(time.Duration(0))})
		d.fail(storage.Pending)
	case "permanent":
		err = m.f.Fail(t.Context(), storage.Failure{Lease: lease, Permanent: true})
		d.become(storage.Dead)
	case "release":
		err = m.f.Release(t.Context(), lease)
		d.attempts--
		d.become(storage.Pending)
	case "snooze":
		err = m.f.Snooze(t.Context(), lease, modelWait)
		d.attempts--
		d.become(storage.Scheduled)
	case "extend":
		err = m.f.Extend(t.Context(), lease, modelWait)
	}
	require.ErrorIs(t, err, want)
}

func (m *model) pick(t *rapid.T) *modelDelivery {
	if len(m.deliveries) == 0 {
		t.Skip("no delivery yet")
	}
	return m.deliveries[rapid.IntRange(0, len(m.deliveries)-1).Draw(t, "delivery")]
}

func (m *model) cancel(t *rapid.T) {
	d := m.pick(t)
	_, err := m.f.Cancel(t.Context(), d.id)
	if d.state == storage.Completed || d.state == storage.Dead {
		require.ErrorIs(t, err, storage.ErrConflict)
		return
	}
	require.NoError(t, err)
	d.become(storage.Dropped)
}

func (m *model) replay(t *rapid.T) {
	d := m.pick(t)
	_, err := m.f.Replay(t.Context(), d.id)
	if !d.state.Finished() || d.replayed {
		require.ErrorIs(t, err, storage.ErrConflict)
		return
	}
	require.NoError(t, err)
	d.replayed = true
	m.add(d.key, storage.Pending)
}

func (m *model) toggle(t *rapid.T) {
	set := m.f.ResumeQueue
	if m.paused = rapid.IntRange(0, 3).Draw(t, "pause") == 3; m.paused {
		set = m.f.PauseQueue
	}
	_, err := set(t.Context(), queue)
	require.NoError(t, err)
}

func (m *model) passDay(t *rapid.T) {
	m.f.Advance(units.Day)
	err := storage.UpkeepOf(m.f.Store).Promote(t.Context())
	require.NoError(t, err)
	for _, d := range m.deliveries {
		switch {
		case d.state == storage.Scheduled:
			d.become(storage.Pending)
		case d.state == storage.Leased:
			d.fail(storage.Pending)
		case d.state.Finished():
			d.age += units.Day
		}
	}
}

func (m *model) reap(t *rapid.T) {
	m.f.Reaped(waybill.ReapOptions{})
	m.deliveries = slices.DeleteFunc(m.deliveries, func(d *modelDelivery) bool { return d.age > modelRetention })
	var events int
	require.NoError(t, m.f.DB.SQL.QueryRowContext(t.Context(), "SELECT count(*) FROM waybill_events").Scan(&events))
	require.Len(t, slicex.ByKey(m.deliveries, func(d *modelDelivery) string { return d.key }), events)
}

func (m *model) compare(t *rapid.T) {
	stored := m.f.List("")
	require.Len(t, stored, len(m.deliveries))
	for i, d := range m.deliveries {
		got := stored[i]
		d.id = cmp.Or(d.id, got.ID)
		require.Equal(t, []any{d.id, d.key, d.state, d.attempts, d.replayed}, []any{got.ID, got.EventSubject, got.State, got.Attempts, got.ReplayedBy != 0})
	}
}
