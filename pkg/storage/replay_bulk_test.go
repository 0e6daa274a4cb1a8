package storage_test

import (
	"context"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

// bury makes n dead letters, whose payloads count from first.
func bury(t *testing.T, f *fixture.Fixture, first, n int) {
	t.Helper()
	payloads := make([]string, n)
	for i := range payloads {
		payloads[i] = strconv.Itoa(first + i)
	}
	f.Add(payloads...)
	_, err := f.FailMany(t.Context(), slicex.Map(f.Take(n), func(c storage.Claimed) storage.Failure { return storage.Failure{Lease: c.Lease, Permanent: true} }))
	require.NoError(t, err)
}

func TestBulkReplayCanBeInterruptedAndRepeatedWithoutDoubles(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		bury(t, f, -2, 2)
		f.Advance(time.Hour)
		bury(t, f, 0, 1000)
		bury(t, f, 1000, 50)
		f.Advance(time.Hour)
		bury(t, f, 5000, 3)
		options := storage.ReplayOptions{Since: time.Now().Add(-90 * time.Minute), Until: time.Now().Add(-30 * time.Minute)}

		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		interrupted := options
		interrupted.OnProgress = func(storage.Progress) { interrupt() }
		progress, err := f.ReplayDeadLetters(ctx, queue, interrupted)
		require.ErrorIs(t, err, context.Canceled)
		require.EqualValues(t, 1000, progress.Queued)

		var second storage.Progress
		finish := stall(t, f, func(c *waybill.Client) (err error) {
			progress, err = c.ReplayDeadLetters(t.Context(), queue, options)
			return err
		})
		require.NoError(t, behind(t, f, finish, func() (err error) {
			second, err = f.ReplayDeadLetters(t.Context(), queue, options)
			return err
		}))
		require.Equal(t, []int64{50, 0}, []int64{progress.Queued, second.Queued})
		require.Equal(t, storage.Counts{Pending: 1050, Dead: 5}, f.Counts(queue))

		replays := slices.Concat(f.Take(1000), f.Take(1000))
		for i, payload := range fixture.Payloads(replays) {
			require.Equal(t, strconv.Itoa(i), payload)
		}
		replay := f.Get(replays[1020].Lease.DeliveryID)
		require.Equal(t, replay.ID, f.Get(replay.ReplayOf).ReplayedBy)
		require.Equal(t, replay.EventID, f.Get(replay.ReplayOf).EventID)
	})
}

func TestBackfillSendsPastEventsOnce(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Happen("a.old")
		f.Advance(time.Hour)
		f.Happen("a.1", "b", "waybill.own", "a.2")
		f.Publish(waybill.OutboxEvent{Type: "a.theirs", Tenant: "other"})
		s := f.Subscribe(storage.SubscriptionOptions{EventTypes: []string{"a.*"}})
		f.Happen("a.live")

		options := storage.BackfillOptions{Since: time.Now().Add(-time.Minute)}
		var first, second storage.Progress
		finish := stall(t, f, func(c *waybill.Client) (err error) {
			first, err = c.Backfill(t.Context(), s.ID, options)
			return err
		})
		require.NoError(t, behind(t, f, finish, func() (err error) {
			second, err = f.Backfill(t.Context(), s.ID, options)
			return err
		}))
		require.Equal(t, []int64{2, 1, 0, 3}, []int64{first.Queued, first.Skipped, second.Queued, second.Skipped})
		require.Equal(t, []string{"a.live", "a.1", "a.2"}, got(f, s))

		f.Advance(time.Hour)
		for _, want := range []int64{4, 0} {
			progress, err := f.Backfill(t.Context(), s.ID, storage.BackfillOptions{ResendBefore: time.Now().Add(-time.Minute)})
			require.NoError(t, err)
			require.Equal(t, want, progress.Queued)
		}
		_, err := f.Backfill(t.Context(), s.ID, storage.BackfillOptions{ResendBefore: time.Now().Add(time.Hour)})
		require.ErrorIs(t, err, storage.ErrInvalid)
	})
}

func TestDiedSinceGoesByWhenALetterDiedAndNotWhenItWasMade(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Dead(storage.NewEvent{Payload: []byte("died long ago")})
		f.Add("died just now")
		f.Advance(72 * time.Hour)
		require.NoError(t, f.Fail(t.Context(), storage.Failure{Lease: f.TakeOne().Lease, Permanent: true}))
		done, err := f.ReplayDeadLetters(t.Context(), queue, storage.ReplayOptions{DiedSince: time.Now().Add(-time.Hour)})
		require.NoError(t, err)
		require.EqualValues(t, 1, done.Queued)
		require.Equal(t, []string{"died just now"}, fixture.Payloads(f.Take(2)))
	})
}

func TestDiscardCountsNoReplayedLetterAndReachesADeletedQueue(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, replayed := t.Context(), f.Dead(storage.NewEvent{})
		f.Dead(storage.NewEvent{})
		f.Dead(storage.NewEvent{})
		_, err := f.Replay(ctx, replayed)
		require.NoError(t, err)
		delivery, err := f.Discard(ctx, replayed)
		require.NoError(t, err)
		require.False(t, delivery.Discarded)

		require.NoError(t, f.DeleteQueue(ctx, queue))
		live, err := f.ListDeliveries(ctx, storage.DeliveryFilter{State: storage.Dead, SkipDeleted: true})
		require.NoError(t, err)
		require.Empty(t, live.Items)
		_, err = f.ReplayDeadLetters(ctx, queue, storage.ReplayOptions{})
		require.ErrorIs(t, err, storage.ErrNotFound)
		for _, want := range []int64{2, 0} {
			done, err := f.DiscardDeadLetters(ctx, queue, storage.ReplayOptions{})
			require.NoError(t, err)
			require.Equal(t, want, done.Queued)
		}
		require.Empty(t, f.List(storage.Dead))
		require.ErrorIs(t, errorOf(f.ReplayDeadLetters(ctx, queue, storage.ReplayOptions{})), storage.ErrNotFound)
	})
}
