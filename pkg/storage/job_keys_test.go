package storage_test

import (
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func keeping(payload string) waybill.NewEvent {
	return waybill.NewEvent{Key: "sync", Unique: waybill.UniqueUnfinished, Payload: []byte(payload)}
}

func replacing(payload string) waybill.NewEvent {
	job := keeping(payload)
	job.Replace = true
	return job
}

func statusOf(t *testing.T, f *fixture.Fixture, receipt waybill.Receipt) waybill.JobStatus {
	t.Helper()
	job, err := f.GetJob(t.Context(), receipt.EventID)
	require.NoError(t, err)
	return job
}

func TestAKeyIsTakenOnlyWhileItsJobIsUnfinished(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx := t.Context()
		for name, finish := range map[string]func(waybill.Lease) error{
			"completed": func(l waybill.Lease) error { return f.Complete(ctx, l) },
			"dead":      func(l waybill.Lease) error { return f.Fail(ctx, waybill.Failure{Lease: l, Permanent: true}) },
			"cancelled": func(l waybill.Lease) error {
				require.NoError(t, f.Release(ctx, l))
				_, err := f.Cancel(ctx, l.DeliveryID)
				return err
			},
			"completed in a transaction": func(l waybill.Lease) error {
				tx := f.DB.Begin(t)
				require.NoError(t, f.CompleteTx(ctx, waybill.SQLTx(tx), l))
				return tx.Commit()
			},
		} {
			first := f.Put(keeping(name))
			require.False(t, first.Duplicate, name)
			kept := waybill.Receipt{EventID: first.EventID, Duplicate: true}
			assert.Equal(t, kept, f.Put(keeping("while it waits")))
			claimed := f.TakeOne()
			assert.Equal(t, name, string(claimed.Event.Payload))
			assert.Equal(t, "sync", claimed.Event.Key)
			assert.Equal(t, kept, f.Put(keeping("while it runs")))
			require.NoError(t, finish(claimed.Lease))
		}
		assert.Empty(t, f.Take(1))
		f.Advance(1000 * 24 * time.Hour)
		f.Reaped(waybill.ReapOptions{})
		assert.Zero(t, f.DB.Count(t, "waybill_job_keys"))
		assert.Zero(t, f.DB.Count(t, "waybill_subjects"))
	})
}

func TestKeysOfOtherTenantsAndKindsDoNotMeet(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		jobs := []waybill.NewEvent{
			keeping(""), {Key: "sync"}, {Key: "sync", Tenant: "acme"}, {Key: "sync", Tenant: "acme", Unique: waybill.UniqueUnfinished},
		}
		for _, isRepeat := range []bool{false, true} {
			for _, job := range jobs {
				assert.Equal(t, isRepeat, f.Put(job).Duplicate, "%+v", job)
			}
		}
		assert.Len(t, f.Take(10), 4)
	})
}

func TestReplacingDebouncesAndReschedules(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		later := func(payload, jobType string) waybill.NewEvent {
			job := replacing(payload)
			job.Delay, job.Type = time.Minute, jobType
			return job
		}
		first := f.Put(later("1", "a"))
		assert.False(t, first.Replaced)
		f.Advance(40 * time.Second)
		assert.True(t, f.Put(later("2", "a")).Replaced)
		f.Advance(40 * time.Second)
		assert.Empty(t, f.Take(1))
		assert.Equal(t, waybill.Superseded, statusOf(t, f, first).State)

		assert.True(t, f.Put(later("3", "of another type")).Replaced)
		assert.True(t, f.Put(replacing("now")).Replaced)
		assert.Equal(t, "now", string(f.TakeOne().Event.Payload))
		assert.Len(t, f.List(waybill.Superseded), 3)
	})
}

func TestAJobThatReplacesARunningOneWaitsForIt(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		first := f.Put(keeping("1"))
		running := f.TakeOne()
		assert.False(t, f.Put(replacing("2")).Replaced)
		last := f.Put(replacing("3"))
		assert.True(t, last.Replaced)
		assert.Equal(t, last.EventID, f.Put(keeping("4")).EventID)
		assert.Empty(t, f.Take(1))

		require.NoError(t, f.Fail(t.Context(), waybill.Failure{Lease: running.Lease}))
		assert.Equal(t, waybill.Superseded, statusOf(t, f, first).State, "its retry would come after the newer job")
		assert.Equal(t, "3", string(f.TakeOne().Event.Payload))
	})
}

func TestABatchActsAsItsJobsWouldOneAfterAnother(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		r, err := f.EnqueueMany(t.Context(), fixture.Queue, []waybill.NewEvent{keeping("1"), keeping("2"), replacing("3"), keeping("4")})
		require.NoError(t, err)
		assert.Equal(t, []waybill.Receipt{
			{EventID: r[0].EventID}, {EventID: r[0].EventID, Duplicate: true},
			{EventID: r[2].EventID, Replaced: true}, {EventID: r[2].EventID, Duplicate: true},
		}, r)
		assert.Equal(t, r[2].EventID, f.TakeOne().Event.ID)
	})
}

func TestAUniqueJobKeepsItsSubjectsOrder(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.InMode(waybill.Ordered)
		for _, job := range []waybill.NewEvent{keeping("1"), {Payload: []byte("2")}, keeping("kept"), replacing("3")} {
			job.Subject = "s"
			f.Put(job)
		}
		for _, want := range []string{"2", "3"} {
			claimed := f.TakeOne()
			assert.Equal(t, want, string(claimed.Event.Payload))
			require.NoError(t, f.Complete(t.Context(), claimed.Lease))
		}
	})
}

func TestAHandlerCanEnqueueItsOwnKeyAgainAsItCompletes(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Put(keeping("1"))
		lease, tx := f.TakeOne().Lease, f.DB.Begin(t)
		require.NoError(t, f.CompleteTx(t.Context(), waybill.SQLTx(tx), lease))
		receipt, err := f.EnqueueTx(t.Context(), waybill.SQLTx(tx), fixture.Queue, keeping("2"))
		require.NoError(t, err)
		require.NoError(t, tx.Commit())
		assert.Equal(t, receipt.EventID, f.TakeOne().Event.ID)
	})
}

func TestRacingEnqueuesLeaveOneJobOfAKey(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		other := fixture.Open(t, f.DB.URL, waybill.Options{})
		for _, job := range []waybill.NewEvent{keeping(""), replacing("")} {
			var racers sync.WaitGroup
			for _, client := range []*waybill.Client{f.Client, other, f.Client, other} {
				racers.Go(func() {
					for range 10 {
						_, err := client.Enqueue(t.Context(), fixture.Queue, job)
						assert.NoError(t, err)
					}
				})
			}
			racers.Wait()
			require.NoError(t, f.Complete(t.Context(), f.TakeOne().Lease))
			assert.Empty(t, f.Take(1))
		}
		assert.Len(t, f.List(waybill.Superseded), 39)
	})
}

func TestAKeyInTheCallersTransactionGoesByThePresentAndNotItsSnapshot(t *testing.T) {
	fixture.Installed.On(t, []database.Dialect{database.MySQL}, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		enqueueAfter := func(meanwhile func()) waybill.Receipt {
			tx := db.Begin(t)
			require.NoError(t, tx.QueryRowContext(t.Context(), "SELECT count(*) FROM waybill_deliveries").Scan(new(int)))
			meanwhile()
			receipt, err := f.EnqueueTx(t.Context(), waybill.SQLTx(tx), fixture.Queue, keeping("in the transaction"))
			require.NoError(t, err)
			require.NoError(t, tx.Commit())
			return receipt
		}
		assert.True(t, enqueueAfter(func() { f.Put(keeping("first")) }).Duplicate)
		assert.False(t, enqueueAfter(func() { require.NoError(t, f.Complete(t.Context(), f.TakeOne().Lease)) }).Duplicate)
		assert.Equal(t, "in the transaction", string(f.TakeOne().Event.Payload))
	})
}

func TestAKeptJobDoesNotBeginBeforeTheCallerCommits(t *testing.T) {
	fixture.Installed.On(t, withRowLocks, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		f.Put(keeping("1"))
		tx := db.Begin(t)
		receipt, err := f.EnqueueTx(t.Context(), waybill.SQLTx(tx), fixture.Queue, keeping("2"))
		require.NoError(t, err)
		require.True(t, receipt.Duplicate)
		assert.Empty(t, f.Take(1))
		require.NoError(t, tx.Commit())
		assert.Equal(t, "1", string(f.TakeOne().Event.Payload))
	})
}

func TestReplacingInATransactionThatRollsBackChangesNothing(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Put(keeping("1"))
		for _, commits := range []bool{false, true} {
			tx := f.DB.Begin(t)
			receipt, err := f.EnqueueTx(t.Context(), waybill.SQLTx(tx), fixture.Queue, replacing("2"))
			require.NoError(t, err)
			assert.True(t, receipt.Replaced)
			end, want := tx.Rollback, "1"
			if commits {
				end, want = tx.Commit, "2"
			}
			require.NoError(t, end())
			claimed := f.TakeOne()
			assert.Equal(t, want, string(claimed.Event.Payload))
			require.NoError(t, f.Release(t.Context(), claimed.Lease))
		}
	})
}

func TestAReplacedJobNeverRunsAgainHoweverItEnds(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		for _, mode := range []waybill.Mode{waybill.Parallel, waybill.Ordered} {
			f.InMode(mode)
			for name, end := range map[string]func(waybill.Lease) error{
				"fails":          func(l waybill.Lease) error { return f.Fail(t.Context(), waybill.Failure{Lease: l}) },
				"fails for good": func(l waybill.Lease) error { return f.Fail(t.Context(), waybill.Failure{Lease: l, Permanent: true}) },
				"snoozes":        func(l waybill.Lease) error { return f.Snooze(t.Context(), l, time.Hour) },
			} {
				older, newer := keeping("old"), replacing("new")
				older.Subject, newer.Subject, newer.Type = "s", "s", "another"
				receipt, lease := f.Put(older), f.TakeOne().Lease
				f.Put(newer)
				require.NoError(t, end(lease))
				assert.Equal(t, waybill.Superseded, statusOf(t, f, receipt).State, "%s: %s", mode, name)
				next := f.TakeOne().Lease
				require.NoError(t, f.Fail(t.Context(), waybill.Failure{Lease: next, Permanent: true}))
				assert.Equal(t, waybill.Dead, f.Get(next.DeliveryID).State, "nothing has replaced it")
			}
		}
	})
}

var withRowLocks = []database.Dialect{database.MySQL, database.Postgres}

func TestAnOpenTransactionThatMeetsARunningJobsKeyLeavesItsLeaseAlone(t *testing.T) {
	fixture.Installed.On(t, withRowLocks, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		for _, job := range []waybill.NewEvent{keeping("2"), replacing("2")} {
			f.Put(keeping("1"))
			lease, tx := f.TakeOne().Lease, db.Begin(t)
			_, err := f.EnqueueTx(t.Context(), waybill.SQLTx(tx), fixture.Queue, job)
			require.NoError(t, err)
			require.NoError(t, f.Extend(t.Context(), lease, time.Hour))
			require.NoError(t, f.Complete(t.Context(), lease))
			require.NoError(t, tx.Rollback())
		}
	})
}

func TestACallerWithAnOldSnapshotDoesNotWaitForAHandlerThatHasCompleted(t *testing.T) {
	fixture.Installed.On(t, withRowLocks, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		f.Put(keeping("1"))
		caller, handler := db.Begin(t), db.Begin(t)
		require.NoError(t, caller.QueryRowContext(t.Context(), "SELECT count(*) FROM waybill_deliveries").Scan(new(int)))
		require.NoError(t, f.CompleteTx(t.Context(), waybill.SQLTx(handler), f.TakeOne().Lease))
		receipt, err := f.EnqueueTx(t.Context(), waybill.SQLTx(caller), fixture.Queue, keeping("2"))
		require.NoError(t, err)
		assert.True(t, receipt.Duplicate)
		require.NoError(t, errors.Join(caller.Commit(), handler.Commit()))
	})
}

func TestAQueuesFirstTenantInAnOpenTransactionHoldsUpNobody(t *testing.T) {
	fixture.Installed.On(t, withRowLocks, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		f.Declare(waybill.QueueOptions{MaxInFlight: 5})
		tx := db.Begin(t)
		_, err := f.EnqueueTx(t.Context(), waybill.SQLTx(tx), fixture.Queue, waybill.NewEvent{Tenant: "acme"})
		require.NoError(t, err)
		f.Put(waybill.NewEvent{Tenant: "globex", Priority: 1})
		assert.Equal(t, "globex", f.TakeOne().Event.Tenant)
		require.NoError(t, tx.Rollback())
	})
}

func TestAQueuesFirstPriorityGetsThroughAPoolOfOneConnection(t *testing.T) {
	fixture.Installed.On(t, withRowLocks, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.SQL, waybill.Options{})
		f.Add("plain")
		db.SQL.SetMaxOpenConns(1)
		tx := db.Begin(t)
		_, err := f.EnqueueTx(t.Context(), waybill.SQLTx(tx), fixture.Queue, withPriority("urgent", 1))
		require.NoError(t, errors.Join(err, tx.Commit()))
		assert.Equal(t, []string{"urgent"}, fixture.Payloads(f.Take(1)))
	})
}

func TestASourceThatOnlyFansOutRefusesAKeyThatCouldNeverBeTaken(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		_, err := f.PutSource(t.Context(), fixture.Queue, waybill.SourceOptions{FanOutOnly: true})
		require.NoError(t, err)
		_, err = f.Enqueue(t.Context(), fixture.Queue, keeping(""))
		assert.ErrorContains(t, err, "only fans out")
	})
}
