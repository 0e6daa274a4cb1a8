package storage_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

// writes are all the ways to use a lease.
func writes(t *testing.T, f *fixture.Fixture, lease storage.Lease) map[string]error {
	t.Helper()
	results := map[string]error{
		"complete": f.Complete(t.Context(), lease),
		"extend":   f.Extend(t.Context(), lease, time.Hour),
		"fail":     f.Fail(t.Context(), storage.Failure{Lease: lease, Permanent: true}),
		"release":  f.Release(t.Context(), lease),
		"snooze":   f.Snooze(t.Context(), lease, time.Hour),
	}
	tx := f.DB.Begin(t)
	results["complete in a transaction"] = f.CompleteTx(t.Context(), storage.SQLTx(tx), lease)
	require.NoError(t, tx.Commit())
	return results
}

func TestStaleTokenChangesNothing(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		refused := func(why string, lease storage.Lease) {
			before := f.Get(lease.DeliveryID)
			for name, err := range writes(t, f, lease) {
				require.ErrorIs(t, err, storage.ErrLeaseLost, "%s with a token that is %s", name, why)
			}
			require.Equal(t, before, f.Get(lease.DeliveryID))
		}
		f.Add("a", "b")
		both := f.Take(2)
		first := both[0].Lease
		refused("another delivery's", storage.Lease{DeliveryID: first.DeliveryID, Token: both[1].Lease.Token})
		refused("nonsense", storage.Lease{DeliveryID: first.DeliveryID, Token: "nonsense"})
		require.NoError(t, f.Complete(t.Context(), both[1].Lease))
		refused("used", both[1].Lease)
		require.ErrorIs(t, f.Complete(t.Context(), both[1].Lease), storage.ErrAlreadyCompleted)

		f.Advance(time.Hour)
		refused("expired", first)
		second := f.TakeOne().Lease
		refused("from the claim before", first)
		require.NoError(t, f.Complete(t.Context(), second))
	})
}

func TestBatchSettlesWhatItCanAndReportsTheRest(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		for want, settle := range map[storage.State]func([]storage.Lease) ([]error, error){
			storage.Completed: func(l []storage.Lease) ([]error, error) { return f.CompleteMany(t.Context(), l) },
			storage.Leased:    func(l []storage.Lease) ([]error, error) { return f.ExtendMany(t.Context(), l, time.Hour) },
			storage.Scheduled: func(l []storage.Lease) ([]error, error) { return f.SnoozeMany(t.Context(), l, time.Hour) },
			storage.Dead: func(l []storage.Lease) ([]error, error) {
				return f.FailMany(t.Context(), slicex.Map(l, func(l storage.Lease) storage.Failure { return storage.Failure{Lease: l, Permanent: true} }))
			},
		} {
			a, b, c := f.Held(), f.Held(), f.Held()
			results, err := settle([]storage.Lease{c, {DeliveryID: b.DeliveryID, Token: a.Token}, {DeliveryID: 1 << 40}, a})
			require.NoError(t, err)
			require.NoError(t, errors.Join(results[0], results[3]))
			require.ErrorIs(t, results[1], storage.ErrLeaseLost)
			require.ErrorIs(t, results[2], storage.ErrNotFound)
			require.Equal(t, []storage.State{want, storage.Leased, want},
				[]storage.State{f.Get(a.DeliveryID).State, f.Get(b.DeliveryID).State, f.Get(c.DeliveryID).State})

			_, err = settle([]storage.Lease{b, b})
			require.ErrorIs(t, err, storage.ErrInvalid)
		}
	})
}

func TestExtendedLeaseOutlastsItsFirstTerm(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		lease := f.Held()
		require.NoError(t, f.Extend(t.Context(), lease, 2*time.Hour))
		f.Advance(time.Hour)
		require.Empty(t, f.Take(1))
		require.NoError(t, f.Complete(t.Context(), lease))
	})
}

func TestFailuresFollowTheScheduleToADeadLetter(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		schedule := []time.Duration{time.Hour, 10 * time.Hour}
		f.Declare(storage.QueueOptions{RetrySchedule: schedule})
		f.Add(numbers(100)...)
		failAll := func(attempt int) {
			claimed := f.Take(100)
			require.Len(t, claimed, 100)
			require.Equal(t, attempt, claimed[0].Attempt)
			results, err := f.FailMany(t.Context(), slicex.Map(claimed, func(c storage.Claimed) storage.Failure {
				return storage.Failure{Lease: c.Lease, Error: fmt.Sprint("try ", attempt, " of ", string(c.Event.Payload))}
			}))
			require.NoError(t, errors.Join(append(results, err)...))
		}
		for i, wait := range schedule {
			failAll(i + 1)
			waiting := f.List(storage.Scheduled)
			failedAt := f.Attempts(waiting[0].ID)[i].EndedAt
			for _, d := range waiting {
				require.WithinRange(t, d.DueAt, failedAt.Add(wait), failedAt.Add(wait*6/5))
			}
			require.Greater(t, len(slicex.ByKey(waiting, func(d storage.Delivery) time.Time { return d.DueAt })), 5, "there is jitter")
			require.Empty(t, f.Take(1))
			f.Advance(wait * 6 / 5)
		}
		failAll(3)

		dead := f.List(storage.Dead)
		require.Len(t, dead, 100)
		require.Equal(t, []string{"1 failed try 1 of 42", "2 failed try 2 of 42", "3 failed try 3 of 42"},
			slicex.Map(f.Attempts(dead[42].ID), func(a storage.Attempt) string { return fmt.Sprint(a.Number, " ", a.Outcome, " ", a.Error) }))
	})
}

func TestGivenDelayReplacesTheWaitButAddsNoAttempt(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Declare(storage.QueueOptions{RetrySchedule: []time.Duration{time.Second, time.Hour}})
		lease := f.Held()
		require.NoError(t, f.Fail(t.Context(), storage.Failure{Lease: lease, RetryIn: new(5 * time.Hour)}))
		require.Equal(t, 5*time.Hour, f.Get(lease.DeliveryID).DueAt.Sub(f.Attempts(lease.DeliveryID)[0].EndedAt))

		f.Advance(5 * time.Hour)
		for range 2 {
			require.NoError(t, f.Fail(t.Context(), storage.Failure{Lease: f.TakeOne().Lease, RetryIn: new(time.Duration(0))}))
		}
		require.Equal(t, storage.Dead, f.Get(lease.DeliveryID).State)
	})
}

func TestEmptyScheduleMeansOneAttempt(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Declare(storage.QueueOptions{RetrySchedule: []time.Duration{}})
		require.NoError(t, f.Fail(t.Context(), storage.Failure{Lease: f.Held()}))
		require.Len(t, f.List(storage.Dead), 1)
	})
}

func TestAnyErrorTextIsRecorded(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		lease := f.Held()
		require.NoError(t, f.Fail(t.Context(), storage.Failure{Lease: lease, Error: "a\x00b\xff" + strings.Repeat("😀", 5000)}))
		require.Equal(t, "a\uFFFDb\uFFFD"+strings.Repeat("😀", 1021)+"…", f.Attempts(lease.DeliveryID)[0].Error)
	})
}

func TestEventThatCrashesItsWorkerEndsDead(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Declare(storage.QueueOptions{RetrySchedule: []time.Duration{units.Day, units.Day}})
		f.Add("poison")
		for attempt := 1; attempt <= 3; attempt++ {
			require.Equal(t, attempt, f.TakeOne().Attempt)
			f.Advance(time.Hour)
		}
		require.Empty(t, f.Take(1))
		require.Equal(t, []storage.Outcome{storage.AttemptExpired, storage.AttemptExpired, storage.AttemptExpired},
			slicex.Map(f.Attempts(f.List(storage.Dead)[0].ID), func(a storage.Attempt) storage.Outcome { return a.Outcome }))
	})
}

func TestReleaseAndSnoozeCostNoAttempt(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Declare(storage.QueueOptions{RetrySchedule: []time.Duration{}})
		require.NoError(t, f.Release(t.Context(), f.Held()))
		require.NoError(t, f.Snooze(t.Context(), f.TakeOne().Lease, time.Hour))
		require.Empty(t, f.Take(1))
		f.Advance(time.Hour)
		claimed := f.TakeOne()
		require.Equal(t, 1, claimed.Attempt)
		require.Empty(t, f.Attempts(claimed.Lease.DeliveryID))
	})
}

func TestCompletionInTheCallersTransactionSharesItsFate(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		lease := f.Held()
		tx := f.DB.Begin(t)
		require.NoError(t, f.CompleteTx(t.Context(), storage.SQLTx(tx), lease))
		require.NoError(t, tx.Rollback())
		require.Equal(t, storage.Leased, f.Get(lease.DeliveryID).State)

		tx = f.DB.Begin(t)
		require.NoError(t, f.CompleteTx(t.Context(), storage.SQLTx(tx), lease))
		require.NoError(t, tx.Commit())
		require.Equal(t, storage.Completed, f.Get(lease.DeliveryID).State)
		require.ErrorIs(t, f.CompleteTx(t.Context(), storage.Tx{}, lease), storage.ErrInvalid)
	})
}

func TestLeaseThatExpiresDuringTheCallersTransactionIsLost(t *testing.T) {
	fixture.Installed.On(t, rowLocking, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		lease := f.Held()
		tx := db.Begin(t)
		_, err := tx.ExecContext(t.Context(), "SELECT count(*) FROM waybill_deliveries") // Fixes its start and snapshot.
		require.NoError(t, err)
		require.NoError(t, f.Extend(t.Context(), lease, time.Millisecond))
		dbtest.Eventually(t, "the lease expires", func() bool { return time.Since(f.Get(lease.DeliveryID).DueAt) > 0 })

		require.ErrorIs(t, f.CompleteTx(t.Context(), storage.SQLTx(tx), lease), storage.ErrLeaseLost)
	})
}
