package storage_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/outbox"
	"github.com/waybillhq/waybill/pkg/storage"
)

func TestDefaultMaxAgeEndsWhatWaitsInQueuesWithoutTheirOwn(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{Retention: storage.Retention{MaxAge: time.Hour}})
		f.Add(make([]string, 600)...) // More than one batch.
		running, err := f.Claim(t.Context(), queue, storage.ClaimOptions{Max: 1, Lease: 10 * time.Hour})
		require.NoError(t, err)
		for range 10 { // The subscriptions are then on the second page of queues.
			db.Exec(t, "INSERT INTO waybill_queues (name, kind, tenant, created_at, updated_at) "+
				"SELECT name, kind, tenant, created_at, updated_at FROM waybill_queues")
		}
		abandoned := f.SubscribeURL(storage.QueueOptions{Mode: storage.Ordered, Paused: new(true)})
		patient := f.SubscribeURL(storage.QueueOptions{MaxAge: units.Day})
		f.Publish(outbox.Event{Type: "a", Subject: "s"}, outbox.Event{Type: "a", Subject: "s"})
		require.Empty(t, f.Reaped(waybill.ReapOptions{}))

		f.Advance(2 * time.Hour)
		f.Add("young")
		require.Equal(t, map[string]int64{"overdue": 601}, f.Reaped(waybill.ReapOptions{DryRun: true}))
		require.Equal(t, map[string]int64{"overdue": 601}, f.Reaped(waybill.ReapOptions{}))

		require.Equal(t, storage.Counts{Pending: 1, Leased: 1, Dead: 599}, f.Counts(queue))
		require.Equal(t, storage.Counts{Dead: 2}, f.Counts(abandoned.ID))
		require.Equal(t, storage.Counts{Pending: 2}, f.Counts(patient.ID))
		require.Contains(t, f.Attempts(f.In(abandoned.ID, storage.Dead)[0].ID)[0].Error, "maximum age of 1h")
		require.Zero(t, f.Subscription(abandoned.ID).Queue.MaxAge)
		require.NoError(t, f.Complete(t.Context(), running[0].Lease))
	})
}
