package storage_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/outbox"
	"github.com/waybillhq/waybill/pkg/storage"
)

func TestWatcherGlancesOnlyAfterItHasFoundAnotherProcessesEvent(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, upkeep := t.Context(), storage.UpkeepOf(f.Store)
		watcher := upkeep.Watcher(true)
		require.NoError(t, watcher.Look(ctx))
		require.False(t, storage.IsGlancing(watcher), "nothing has happened")

		_, err := f.Emit(ctx, outbox.Event{Type: "own"})
		require.NoError(t, err)
		require.NoError(t, watcher.Look(ctx))
		require.False(t, storage.IsGlancing(watcher), "its own process wakes the relay")

		other := fixture.Open(t, f.DB.URL, waybill.Options{})
		bystander := storage.UpkeepOf(other.Store).Watcher(true)
		require.NoError(t, storage.Glance(ctx, bystander))
		require.True(t, storage.IsGlancing(bystander))
		require.True(t, storage.UpkeepOf(other.Store).AwaitStaged(ctx))
	})
}

func TestGlanceLeadsTheSenderToEachNewDeliveryOnce(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, upkeep := t.Context(), storage.UpkeepOf(fixture.Open(t, f.DB.URL, waybill.Options{}).Store)
		watcher := upkeep.Watcher(true)
		require.NoError(t, watcher.Look(ctx))
		for range 2 {
			f.Add("job")
			require.NoError(t, storage.Glance(ctx, watcher))
			require.Len(t, upkeep.TakeLeads(), 1)
			require.NoError(t, storage.Glance(ctx, watcher))
			require.Empty(t, upkeep.TakeLeads(), "the delivery is still pending, but no longer new")
		}
	})
}
