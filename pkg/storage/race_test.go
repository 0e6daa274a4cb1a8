package storage_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

// stall runs an operation on a client of its own, and holds its first transaction open just before the commit. finish
// lets it go on, and returns its error.
func stall(t *testing.T, f *fixture.Fixture, operation func(*waybill.Client) error) (finish func() error) {
	t.Helper()
	client := fixture.Open(t, f.DB.URL, waybill.Options{})
	reached, gate := make(chan struct{}), make(chan struct{})
	storage.BeforeCommit(client.Store, sync.OnceFunc(func() {
		close(reached)
		<-gate
	}))
	result := dbtest.Go(func() error { return operation(client) })
	finish = sync.OnceValue(func() error {
		close(gate)
		return dbtest.Receive(t, result)
	})
	t.Cleanup(func() { _ = finish() })
	dbtest.Receive(t, reached)
	return finish
}

// behind runs an operation that has to wait for a stalled one, makes sure that it does, and then lets both finish.
func behind(t *testing.T, f *fixture.Fixture, finishFirst, operation func() error) error {
	t.Helper()
	result := dbtest.Go(operation)
	if f.DB.Dialect != database.SQLite { // There it cannot even begin.
		dbtest.Eventually(t, "the second operation waits for a lock", func() bool { return f.DB.LockWaits(t) > 0 })
	}
	require.NoError(t, finishFirst())
	return dbtest.Receive(t, result)
}

// beside runs an operation that must not wait for a stalled one, except for SQLite's one writer.
func beside(t *testing.T, f *fixture.Fixture, finishFirst, operation func() error) {
	t.Helper()
	if f.DB.Dialect == database.SQLite {
		require.NoError(t, behind(t, f, finishFirst, operation))
		return
	}
	require.NoError(t, operation())
	require.NoError(t, finishFirst())
}

func enqueuing(t *testing.T, event storage.NewEvent) func(*waybill.Client) error {
	return func(c *waybill.Client) error {
		_, err := c.Enqueue(t.Context(), queue, event)
		return err
	}
}

func replaying(t *testing.T, id storage.DeliveryID) func(*waybill.Client) error {
	return func(c *waybill.Client) error {
		_, err := c.Replay(t.Context(), id)
		return err
	}
}

func sweeping(t *testing.T, name string) func(*waybill.Client) error {
	return func(c *waybill.Client) error {
		_, err := sweepNamed(t, c, name).Batch(t.Context())
		return err
	}
}

func TestOpenClaimStopsNeitherAnotherClaimNorAnInsert(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Add("a", "b", "c")
		var first, second []storage.Claimed
		finish := stall(t, f, func(c *waybill.Client) (err error) {
			first, err = c.Claim(t.Context(), queue, storage.ClaimOptions{Max: 2})
			return err
		})
		beside(t, f, finish, func() (err error) {
			if err = enqueuing(t, storage.NewEvent{Payload: []byte("d")})(f.Client); err == nil {
				second, err = f.Claim(t.Context(), queue, storage.ClaimOptions{Max: 10})
			}
			return err
		})
		require.Equal(t, []string{"a", "b"}, fixture.Payloads(first))
		require.Equal(t, []string{"c", "d"}, fixture.Payloads(second))
	})
}

// At REPEATABLE READ, MySQL would lock the gap after the last row.
func TestOpenClaimOfAWholeQueueDoesNotStopAnInsert(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Add("a")
		finish := stall(t, f, func(c *waybill.Client) error {
			_, err := c.Claim(t.Context(), queue, storage.ClaimOptions{Max: 10})
			return err
		})
		beside(t, f, finish, func() error { return enqueuing(t, storage.NewEvent{Payload: []byte("b")})(f.Client) })
		require.Equal(t, "b", string(f.TakeOne().Event.Payload))
	})
}

func TestRacingRepeatIsADuplicate(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		finish := stall(t, f, enqueuing(t, storage.NewEvent{Key: "k", Payload: []byte("first")}))
		var receipts []storage.Receipt
		require.NoError(t, behind(t, f, finish, func() (err error) {
			receipts, err = f.EnqueueMany(t.Context(), queue, []storage.NewEvent{{Key: "k", Payload: []byte("second")}, {Payload: []byte("other")}})
			return err
		}))
		require.Equal(t, []bool{true, false}, slicex.Map(receipts, func(r storage.Receipt) bool { return r.Duplicate }))
		require.Equal(t, []string{"first", "other"}, fixture.Payloads(f.Take(10)))
	})
}

func TestRepeatThatRacesARollbackIsStored(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		tx := f.DB.Begin(t)
		_, err := f.EnqueueTx(t.Context(), storage.SQLTx(tx), queue, storage.NewEvent{Key: "k", Payload: []byte("first")})
		require.NoError(t, err)
		require.NoError(t, behind(t, f, tx.Rollback, func() error {
			return enqueuing(t, storage.NewEvent{Key: "k", Payload: []byte("second")})(f.Client)
		}))
		require.Equal(t, "second", string(f.TakeOne().Event.Payload))
	})
}

func TestOpenTransactionWithRepeatsStopsNoOtherWriter(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Dead(storage.NewEvent{Key: "dead"})
		f.Put(storage.NewEvent{Key: "pending"})
		tx := f.DB.Begin(t)
		_, err := f.EnqueueManyTx(t.Context(), storage.SQLTx(tx), queue, []storage.NewEvent{{Key: "dead"}, {Key: "pending"}, {Key: "new"}, {}})
		require.NoError(t, err)
		beside(t, f, tx.Commit, func() error {
			_, enqueueErr := f.EnqueueMany(t.Context(), queue, []storage.NewEvent{{Key: "pending"}, {Key: "newer"}, {}})
			_, claimErr := f.Claim(t.Context(), queue, storage.ClaimOptions{Max: 10})
			_, pauseErr := f.PauseQueue(t.Context(), queue)
			return errors.Join(enqueueErr, claimErr, pauseErr)
		})
		require.Len(t, f.List(""), 7)
	})
}

func TestTwoReplaysOfOneDeliveryMakeOne(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		dead := f.Dead(storage.NewEvent{})
		err := behind(t, f, stall(t, f, replaying(t, dead)), func() error { return replaying(t, dead)(f.Client) })
		require.ErrorIs(t, err, storage.ErrConflict)
		f.TakeOne()
	})
}

func TestReplayAndRedeliveryOfOneDeadLetterMakeOne(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		dead := f.Dead(storage.NewEvent{Key: "k"})
		require.NoError(t, behind(t, f, stall(t, f, replaying(t, dead)), func() error { return enqueuing(t, storage.NewEvent{Key: "k"})(f.Client) }))
		f.TakeOne()
	})
}

func TestReaperSparesAnEventThatIsBeingReplayed(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		// The event has two dead letters. The reaper has had the first, and the second is overdue.
		f.Dead(storage.NewEvent{Key: "k", Payload: []byte("precious")})
		f.Advance(50 * units.Day)
		second := f.Dead(storage.NewEvent{Key: "k"})
		f.Advance(50 * units.Day)
		require.NoError(t, sweeping(t, "dead_letters")(f.Client))
		f.Advance(50 * units.Day)

		beside(t, f, stall(t, f, replaying(t, second)), func() error {
			_, err := f.Reap(t.Context(), waybill.ReapOptions{})
			return err
		})
		f.Reaped(waybill.ReapOptions{})
		claimed := f.TakeOne()
		require.Equal(t, "precious", string(claimed.Event.Payload))

		require.NoError(t, f.Complete(t.Context(), claimed.Lease))
		f.Advance(50 * units.Day)
		f.Reaped(waybill.ReapOptions{})
		require.Zero(t, f.DB.Count(t, "waybill_events"), "being spared once does not keep it for good")
	})
}

func TestReplayOfADeliveryThatIsBeingReapedIsNotFound(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		dead := f.Dead(storage.NewEvent{})
		f.Advance(100 * units.Day)
		err := behind(t, f, stall(t, f, sweeping(t, "dead_letters")), func() error { return replaying(t, dead)(f.Client) })
		require.ErrorIs(t, err, storage.ErrNotFound)
		require.Equal(t, map[string]int64{"events": 1}, f.Reaped(waybill.ReapOptions{}))
	})
}

func TestRedeliveryOfAnEventThatIsBeingReapedIsStoredAfresh(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		for _, sweeps := range [][]string{{"dead_letters"}, {"dead_letters", "events"}} {
			key := fmt.Sprint(sweeps)
			f.Dead(storage.NewEvent{Key: key, Payload: []byte("old")})
			f.Advance(100 * units.Day)
			if len(sweeps) > 1 {
				require.NoError(t, sweeping(t, sweeps[0])(f.Client))
			}
			require.NoError(t, behind(t, f, stall(t, f, sweeping(t, sweeps[len(sweeps)-1])), func() error {
				return enqueuing(t, storage.NewEvent{Key: key, Payload: []byte("new")})(f.Client)
			}))
			f.Reaped(waybill.ReapOptions{})
			claimed := f.TakeOne()
			require.Equal(t, "new", string(claimed.Event.Payload))
			require.NoError(t, f.Complete(t.Context(), claimed.Lease))
		}
	})
}

func TestDeliveryThatArrivesAfterItsQueueIsDeletedIsDropped(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		beside(t, f, stall(t, f, enqueuing(t, storage.NewEvent{})), func() error {
			if err := f.DeleteQueue(t.Context(), queue); err != nil {
				return err
			}
			_, err := f.Reap(t.Context(), waybill.ReapOptions{}) // Too early to see it.
			return err
		})
		late := f.List("")[0].ID
		f.Declare(storage.QueueOptions{})
		require.Empty(t, f.Take(1), "it is not the new queue's")

		f.Advance(time.Hour)
		f.Reaped(waybill.ReapOptions{})
		require.Equal(t, storage.Dropped, f.Get(late).State)
	})
}

func TestOpenCompletionIsSkippedByHeartbeatAndPromoter(t *testing.T) {
	fixture.Installed.On(t, rowLocking, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		lease, other := f.Held(), f.Held()
		require.NoError(t, f.Extend(t.Context(), lease, 3*time.Second))
		tx := db.Begin(t)
		require.NoError(t, f.CompleteTx(t.Context(), storage.SQLTx(tx), lease))
		dbtest.Eventually(t, "the lease expires", func() bool { return time.Since(f.Get(lease.DeliveryID).DueAt) > 0 })

		results, err := f.ExtendMany(t.Context(), []storage.Lease{lease, other}, time.Hour)
		require.NoError(t, errors.Join(err, results[1]))
		require.ErrorIs(t, results[0], storage.ErrLocked)
		require.NotErrorIs(t, results[0], storage.ErrLeaseLost)
		require.Empty(t, f.Take(1))

		require.NoError(t, tx.Commit())
		require.Equal(t, storage.Completed, f.Get(lease.DeliveryID).State)
		require.Empty(t, f.Attempts(lease.DeliveryID))
	})
}

func TestCompletionBehindACancelIsLost(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		lease := f.Held()
		finish := stall(t, f, func(c *waybill.Client) error {
			_, err := c.Cancel(t.Context(), lease.DeliveryID)
			return err
		})
		tx := f.DB.Begin(t)
		require.ErrorIs(t, behind(t, f, finish, func() error { return f.CompleteTx(t.Context(), storage.SQLTx(tx), lease) }), storage.ErrLeaseLost)
	})
}

func TestServerFreesTheLocksOfAFrozenProcess(t *testing.T) {
	fixture.Installed.On(t, rowLocking, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		f.Add("own pool", "borrowed pool")
		gate := make(chan struct{})
		var frozen []<-chan error
		for _, client := range []*waybill.Client{fixture.Open(t, db.URL, waybill.Options{}), fixture.Open(t, db.SQL, waybill.Options{})} {
			reached := make(chan struct{})
			storage.BeforeCommit(client.Store, sync.OnceFunc(func() {
				close(reached)
				<-gate
			}))
			frozen = append(frozen, dbtest.Go(func() error {
				_, err := client.Claim(t.Context(), queue, storage.ClaimOptions{Max: 1})
				return err
			}))
			dbtest.Receive(t, reached)
		}
		require.Empty(t, f.Take(2))

		var rescued []storage.Claimed
		dbtest.Eventually(t, "both are free", func() bool {
			claimed, err := f.Claim(t.Context(), queue, storage.ClaimOptions{Max: 2, Wait: time.Second})
			require.NoError(t, err)
			rescued = append(rescued, claimed...)
			return len(rescued) == 2
		})
		close(gate)
		for _, claim := range frozen {
			require.ErrorIs(t, dbtest.Receive(t, claim), storage.ErrUnavailable)
		}
	})
}
