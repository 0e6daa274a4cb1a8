package storage_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/outbox"
	"github.com/waybillhq/waybill/pkg/storage"
)

// forAcme emits an event of each type for the tenant acme, and returns the last one's id.
func forAcme(f *fixture.Fixture, types ...string) (last storage.EventID) {
	for _, eventType := range types {
		last = f.Publish(outbox.Event{Type: eventType, Tenant: "acme"})
	}
	return last
}

func recovered(t *testing.T, store *storage.Store, id string) int64 {
	t.Helper()
	done, err := store.Recover(t.Context(), id, nil)
	require.NoError(t, err)
	return done.Queued
}

func TestRecoverEnablesAndSendsAllThatWasMissedOnce(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		acme, s := forTenant(t, f, "acme"), endpointOf(f, "acme", "")
		forAcme(f, "delivered")
		answerAll(t, f, accepted)
		f.Change(s.ID, storage.SubscriptionChange{RetrySchedule: &[]time.Duration{}})
		forAcme(f, "dead")
		answerAll(t, f, refused)
		f.Change(s.ID, storage.SubscriptionChange{RetrySchedule: &[]time.Duration{time.Hour}})
		forAcme(f, "retrying")
		answerAll(t, f, gone)
		forAcme(f, "missed")
		f.DB.Exec(t, "INSERT INTO waybill_outbox (type, tenant) VALUES ('staged', 'acme')")

		_, err := forTenant(t, f, "other").Recover(t.Context(), s.ID, nil)
		require.ErrorIs(t, err, storage.ErrNotFound)
		_, err = f.Recover(t.Context(), queue, nil)
		require.ErrorIs(t, err, storage.ErrNotFound)
		require.EqualValues(t, 4, recovered(t, acme, s.ID))
		require.Zero(t, recovered(t, acme, s.ID))
		after := f.Subscription(s.ID)
		require.True(t, after.Enabled)
		require.False(t, after.Queue.Paused)
		require.Zero(t, after.MissedSince)
		require.ElementsMatch(t, []string{"dead", "retrying", "missed", "staged"}, answerAll(t, f, accepted))
		require.Zero(t, recovered(t, acme, s.ID))
		require.Empty(t, concerns(t, acme))
	})
}

func TestRecoverSendsEachEarlierGapAndNothingBetweenThem(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		s := endpointOf(f, "acme", "")
		for _, missed := range []string{"first", "second"} {
			f.Change(s.ID, storage.SubscriptionChange{Enabled: new(false)})
			forAcme(f, missed)
			f.Change(s.ID, storage.SubscriptionChange{Enabled: new(true)})
			forAcme(f, "between")
			require.Equal(t, []string{"between"}, answerAll(t, f, accepted))
		}
		require.NotZero(t, f.Change(s.ID, storage.SubscriptionChange{Description: new("edited")}).MissedSince)
		reaper := fixture.Open(t, f.DB.URL, waybill.Options{Retention: storage.Retention{Completed: time.Microsecond}})
		require.NoError(t, errorOf(reaper.Reap(t.Context(), waybill.ReapOptions{})))
		require.Empty(t, f.In(s.ID, ""))

		require.EqualValues(t, 2, recovered(t, f.Store, s.ID))
		require.Equal(t, []string{"first", "second"}, answerAll(t, f, accepted))
		require.Zero(t, f.Subscription(s.ID).MissedSince)
	})
}

func TestRecoverSendsTheWebhooksThatASubscriptionToASourceMissed(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		receive := fromGitHub(t, f, storage.SourceOptions{FanOutOnly: true})
		s := f.Subscribe(storage.SubscriptionOptions{Sources: github, QueueOptions: storage.QueueOptions{URL: oldURL}})
		receive("push", "1", "{}")
		answerAll(t, f, accepted)
		f.Change(s.ID, storage.SubscriptionChange{Enabled: new(false)})
		receive("star", "2", "{}")
		require.EqualValues(t, 1, recovered(t, f.Store, s.ID))
		require.Equal(t, []string{"star"}, answerAll(t, f, accepted))
		require.Zero(t, f.Subscription(s.ID).MissedSince)
	})
}
