package storage_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/outbox"
	"github.com/waybillhq/waybill/pkg/storage"
)

func TestStatusCountsPastALongQueueAndLeavesAPauseOutOfTheWait(t *testing.T) {
	dbtest.SkipOnVitess(t, "an UPDATE of over 10,000 rows")
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Dead(storage.NewEvent{})
		f.Add(numbers(80)...)
		for range 7 { // 10,240 in all.
			f.DB.Exec(t, `INSERT INTO waybill_deliveries (queue_id, event_id, state, event_size, created_at, due_at)
				SELECT queue_id, event_id, state, event_size, created_at, due_at FROM waybill_deliveries WHERE state = 'pending'`)
		}
		_, err := f.PauseQueue(t.Context(), fixture.Queue)
		require.NoError(t, err)
		f.Advance(time.Hour)
		own := f.Subscribe(storage.SubscriptionOptions{Tenant: "acme", QueueOptions: storage.QueueOptions{Mode: storage.Ordered}})
		f.Publish(outbox.Event{Type: "a", Tenant: "acme", Subject: "s"}, outbox.Event{Type: "a", Tenant: "acme", Subject: "s"})
		f.Advance(10 * time.Minute)
		f.DB.Exec(t, "INSERT INTO waybill_outbox (type) VALUES ('staged')")

		status, err := f.Status(t.Context())
		require.NoError(t, err)
		require.Equal(t, storage.Counts{Pending: storage.MaxCount + 1, Blocked: 1, Dead: 1}, status.Total.Counts)
		require.Equal(t, []storage.State{storage.Pending}, status.Total.AtLeast)
		require.InDelta(t, 10, status.Total.OldestWait.Minutes(), 5)
		require.InDelta(t, 70, status.Queues[0].OldestWait.Minutes(), 5)
		require.Equal(t, []any{own.ID, 0, false, 1}, []any{status.Queues[1].Queue.Name, len(status.Queues[1].AtLeast), status.Partial, status.Staged})

		status, err = forTenant(t, f, "acme").Status(t.Context())
		require.NoError(t, err)
		require.Equal(t, []any{storage.Counts{Pending: 1, Blocked: 1}, 1, 0}, []any{status.Total.Counts, len(status.Queues), status.Staged})
	})
}

func TestActivityAddsUpEveryProcessAndKeepsTenantsApart(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		own := f.Subscribe(storage.SubscriptionOptions{Tenant: "acme"})
		f.Publish(outbox.Event{Type: "a", Tenant: "acme"}, outbox.Event{Type: "a", Tenant: "acme"})
		f.Dead(storage.NewEvent{})
		other := fixture.Open(t, f.DB.URL, waybill.Options{})
		claimed, err := other.Claim(t.Context(), own.ID, storage.ClaimOptions{Max: 1})
		require.NoError(t, err)
		require.NoError(t, other.Complete(t.Context(), claimed[0].Lease))
		f.Advance(time.Hour)
		for _, client := range []*waybill.Client{f.Client, other, f.Client} {
			upkeep := storage.UpkeepOf(client.Store)
			require.NoError(t, upkeep.SampleWaits(t.Context()))
			require.NoError(t, upkeep.RecordActivity(t.Context()))
		}

		for store, want := range map[*storage.Store]storage.Activity{
			f.Store:                   {Accepted: 3, Completed: 1, Failed: 1, Dead: 1, OldestWait: time.Hour},
			forTenant(t, f, "acme"):   {Accepted: 2, Completed: 1, OldestWait: time.Hour},
			forTenant(t, f, "globex"): {},
		} {
			for _, span := range []time.Duration{15 * time.Minute, 3 * time.Hour, 24 * time.Hour} {
				steps, err := storage.ActivityAt(t.Context(), store, span, time.Now().Add(time.Minute))
				require.NoError(t, err)
				var sum storage.Activity
				for _, s := range steps {
					sum.Accepted, sum.Completed, sum.Failed, sum.Dead = sum.Accepted+s.Accepted, sum.Completed+s.Completed, sum.Failed+s.Failed, sum.Dead+s.Dead
					sum.OldestWait = max(sum.OldestWait, s.OldestWait.Round(time.Hour))
				}
				require.Equal(t, want, sum, span)
			}
		}
	})
}

func TestOldestWaitLeavesOutTheTimeSpentBlocked(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.InMode(storage.Ordered)
		f.Put(storage.NewEvent{Subject: "s"})
		f.Put(storage.NewEvent{Subject: "s"})
		f.Advance(10 * time.Hour)
		require.NoError(t, f.Complete(t.Context(), f.TakeOne().Lease))
		f.Advance(time.Hour)

		status, err := f.Status(t.Context())
		require.NoError(t, err)
		require.Equal(t, time.Hour, status.Total.OldestWait.Round(time.Hour))
	})
}
