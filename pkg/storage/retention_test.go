package storage_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/schema"
	"github.com/waybillhq/waybill/pkg/storage"
)

// reap checks that a dry run changes nothing and foretells the real one, and that a second pass finds nothing.
func reap(t *testing.T, f *fixture.Fixture) map[string]int64 {
	t.Helper()
	foretold := f.Reaped(waybill.ReapOptions{DryRun: true})
	require.Equal(t, foretold, f.Reaped(waybill.ReapOptions{}))
	require.Empty(t, f.Reaped(waybill.ReapOptions{}))
	return foretold
}

func sweepNamed(t *testing.T, client *waybill.Client, name string) storage.Sweep {
	t.Helper()
	sweeps, err := storage.UpkeepOf(client.Store).Sweeps(storage.Retention{})
	require.NoError(t, err)
	return sweeps[slices.IndexFunc(sweeps, func(s storage.Sweep) bool { return s.Name == name })]
}

func completeAll(t *testing.T, f *fixture.Fixture, payloads []string) {
	t.Helper()
	f.Add(payloads...)
	for claimed := f.Take(1000); len(claimed) > 0; claimed = f.Take(1000) {
		results, err := f.CompleteMany(t.Context(), fixture.Leases(claimed))
		require.NoError(t, errors.Join(append(results, err)...))
	}
}

func TestEachKindOfRowGoesAtItsOwnAgeAndUnfinishedWorkNever(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{Retention: storage.Retention{Attempts: 60 * units.Day}})
		f.Dead(storage.NewEvent{})
		completeAll(t, f, numbers(1000))
		_, err := f.Cancel(t.Context(), f.Held().DeliveryID)
		require.NoError(t, err)
		f.Held()
		f.Put(storage.NewEvent{Delay: 300 * units.Day})
		f.Add("pending")

		f.Advance(29 * units.Day)
		require.Empty(t, reap(t, f))
		f.Advance(2 * units.Day)
		require.Equal(t, map[string]int64{"deliveries": 1001, "events": 1001}, reap(t, f))
		f.Advance(30 * units.Day)
		require.Equal(t, map[string]int64{"attempts": 1}, reap(t, f))
		f.Advance(30 * units.Day)
		require.Equal(t, map[string]int64{"dead_letters": 1, "events": 1}, reap(t, f))
		f.Advance(1000 * units.Day)
		require.Equal(t, map[string]int64{"audit": 1}, reap(t, f))

		require.Len(t, f.Take(10), 3)
		require.Zero(t, db.Count(t, "waybill_removals"))
	})
}

func TestEventGoesWithItsLastDeliveryAndAttemptsWithTheirs(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{Retention: storage.Retention{Attempts: storage.Forever}})
		_, err := f.Replay(t.Context(), f.Dead(storage.NewEvent{Payload: []byte("kept")}))
		require.NoError(t, err)
		f.Advance(100 * units.Day)
		require.Equal(t, map[string]int64{"dead_letters": 1}, reap(t, f))
		require.Zero(t, db.Count(t, "waybill_attempts"))

		claimed := f.TakeOne()
		require.Equal(t, "kept", string(claimed.Event.Payload))
		require.NoError(t, f.Complete(t.Context(), claimed.Lease))
		require.Empty(t, reap(t, f), "age counts from the finish")
		f.Advance(31 * units.Day)
		require.Equal(t, map[string]int64{"deliveries": 1, "events": 1}, reap(t, f))
		require.Greater(t, f.Held().DeliveryID, claimed.Lease.DeliveryID, "an id is not used again")
	})
}

func TestRepeatOfAReapedEventIsStoredAfresh(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		for _, sweeps := range [][]string{{"deliveries", "events"}, {"deliveries"}} {
			key := fmt.Sprint(sweeps)
			f.Put(storage.NewEvent{Key: key, Payload: []byte("old")})
			require.NoError(t, f.Complete(t.Context(), f.TakeOne().Lease))
			f.Advance(31 * units.Day)
			for _, name := range sweeps {
				_, err := sweepNamed(t, f.Client, name).Batch(t.Context())
				require.NoError(t, err)
			}

			require.False(t, f.Put(storage.NewEvent{Key: key, Payload: []byte("new")}).Duplicate)
			reap(t, f) // The note about the old event must not cost the new one.
			claimed := f.TakeOne()
			require.Equal(t, "new", string(claimed.Event.Payload))
			require.NoError(t, f.Complete(t.Context(), claimed.Lease))
		}
	})
}

func TestBatchIsBoundedAndEachSweepHasItsOwnElection(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		completeAll(t, f, numbers(1000))
		completeAll(t, f, numbers(600))
		f.Advance(31 * units.Day)
		batch := func(sweep storage.Sweep, want storage.Swept) {
			t.Helper()
			swept, err := sweep.Batch(t.Context())
			require.NoError(t, err)
			require.Equal(t, want, swept)
		}
		refused := func(sweep storage.Sweep) {
			t.Helper()
			_, err := sweep.Batch(t.Context())
			require.ErrorIs(t, err, storage.ErrLocked)
		}
		a, b := sweepNamed(t, f.Client, "deliveries"), sweepNamed(t, f.Client, "deliveries")
		full := storage.Swept{Rows: 500, More: true}

		batch(a, full)
		refused(b)
		batch(sweepNamed(t, f.Client, "events"), full)

		f.Advance(time.Minute) // a has gone silent.
		batch(b, full)
		refused(a)

		require.NoError(t, b.Resign(t.Context()))
		batch(a, full)
		batch(a, storage.Swept{Rows: 100})
		batch(b, storage.Swept{})
	})
}

func TestEventsAreRemovedInBatchesBoundedInBytes(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		completeAll(t, f, numbers(5))
		f.DB.Exec(t, "UPDATE waybill_deliveries SET event_size = ?", 6*units.MiB)
		f.Advance(31 * units.Day)
		_, err := sweepNamed(t, f.Client, "deliveries").Batch(t.Context())
		require.NoError(t, err)

		swept, err := sweepNamed(t, f.Client, "events").Batch(t.Context())
		require.NoError(t, err)
		require.Equal(t, storage.Swept{Rows: 2, More: true}, swept)
	})
}

func TestIndexesThatSweepsWaitForExist(t *testing.T) {
	t.Parallel()
	var printed strings.Builder
	require.NoError(t, schema.Print(&printed, "postgres", ""))
	sweeps, err := storage.UpkeepOf(nil).Sweeps(storage.Retention{Archives: time.Hour})
	require.NoError(t, err)
	for _, sweep := range sweeps {
		require.NotEmpty(t, sweep.Indexes, sweep.Name)
		for _, index := range sweep.Indexes {
			require.Contains(t, printed.String(), " ON "+index)
		}
	}
}
