package systemtest_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

// working starts Work. stop begins its shutdown, and returns its result.
func working(t *testing.T, client *waybill.Client, options waybill.WorkOptions, handler waybill.Handler) (stop func() error) {
	t.Helper()
	return inBackground(t, func(ctx context.Context) error { return client.Work(ctx, queue, handler, options) })
}

func inBackground(t *testing.T, run func(context.Context) error) (stop func() error) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	done := dbtest.Go(func() error { return run(ctx) })
	stop = sync.OnceValue(func() error {
		cancel()
		return dbtest.Receive(t, done)
	})
	t.Cleanup(func() { _ = stop() })
	return stop
}

func awaitCount(t *testing.T, f *fixture.Fixture, state waybill.State, n int) {
	t.Helper()
	dbtest.Eventually(t, fmt.Sprint(n, " are ", state), func() bool { return len(f.List(state)) == n })
}

// untilCancelled is a handler that reports its delivery, and then why it was cancelled.
func untilCancelled() (handler waybill.Handler, started <-chan waybill.Claimed, causes <-chan error) {
	starts, ends := make(chan waybill.Claimed, 10), make(chan error, 10)
	return func(ctx context.Context, d waybill.Claimed) error {
		starts <- d
		<-ctx.Done()
		ends <- context.Cause(ctx)
		return ctx.Err()
	}, starts, ends
}

func TestWorkRunsEachDeliveryOnceWithinItsBounds(t *testing.T) {
	for name, options := range map[string]waybill.WorkOptions{
		"concurrency": {Concurrency: 4},
		"bytes":       {Concurrency: 100, MaxBytes: 4 * 10},
	} {
		t.Run(name, func(t *testing.T) {
			fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
				f.Add(slices.Repeat([]string{"ten bytes."}, 100)...)
				var calls atomic.Int32
				gate := make(chan struct{})
				working(t, f.Client, options, func(context.Context, waybill.Claimed) error {
					calls.Add(1)
					<-gate
					return nil
				})
				for finished := range 3 {
					dbtest.Eventually(t, "every place is taken", func() bool { return int(calls.Load()) >= 4+finished })
					require.Len(t, f.List(waybill.Leased), 4)
					gate <- struct{}{}
				}
				close(gate)
				awaitCount(t, f, waybill.Completed, 100)
				require.EqualValues(t, 100, calls.Load())
			})
		})
	}
}

func TestWhatAHandlerReturnsDecidesWhatFollows(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Declare(waybill.QueueOptions{RetrySchedule: []time.Duration{time.Hour}})
		problem := errors.New("out of paper")
		cases := []struct {
			do       func() error
			state    waybill.State
			attempts int
			wait     time.Duration
			logged   string
		}{
			{func() error { return waybill.Permanent(nil) }, waybill.Completed, 1, 0, ""},
			{func() error { return problem }, waybill.Scheduled, 1, time.Hour, "out of paper"},
			{func() error { panic("boom") }, waybill.Scheduled, 1, time.Hour, "panic: boom\n\ngoroutine"},
			{func() error { return (*fs.PathError)(nil) }, waybill.Scheduled, 1, time.Hour, "nil pointer"},
			{func() error { runtime.Goexit(); return nil }, waybill.Scheduled, 1, time.Hour, "Goexit"},
			{func() error { return fmt.Errorf("print: %w", waybill.Permanent(problem)) }, waybill.Dead, 1, 0, "print: out of paper"},
			{func() error { return waybill.RetryIn(10*time.Hour, problem) }, waybill.Scheduled, 1, 10 * time.Hour, "out of paper"},
			{func() error { return waybill.RetryIn(-time.Hour, problem) }, waybill.Dead, 2, 0, "out of paper"},
			{func() error { return waybill.Snooze(20 * time.Hour) }, waybill.Scheduled, 0, 20 * time.Hour, ""},
		}
		for i := range cases {
			f.Add(string(rune(i)))
		}
		stop := working(t, f.Client, waybill.WorkOptions{}, func(_ context.Context, d waybill.Claimed) error { return cases[d.Event.Payload[0]].do() })
		awaitCount(t, f, waybill.Dead, 2)
		require.NoError(t, stop())

		for i, d := range f.List("") {
			want := cases[i]
			require.Equal(t, []any{want.state, want.attempts}, []any{d.State, d.Attempts}, "case %d", i)
			if want.wait > 0 {
				require.WithinRange(t, d.DueAt, d.CreatedAt.Add(want.wait), d.CreatedAt.Add(want.wait*5/4), "case %d", i)
			}
			if want.logged != "" {
				require.Contains(t, f.Attempts(d.ID)[0].Error, want.logged)
			}
		}
	})
}

func TestHandlerOutlivesItsLeaseAndIsCancelledWithItsDelivery(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Add("slow")
		handler, started, causes := untilCancelled()
		working(t, f.Client, waybill.WorkOptions{Lease: 4 * time.Second}, handler)
		claimed := dbtest.Receive(t, started)

		dbtest.Eventually(t, "the first lease would have ended", func() bool { return time.Since(claimed.Deadline) > time.Second })
		require.Empty(t, f.Take(1))
		require.Empty(t, causes)

		_, err := f.Cancel(t.Context(), claimed.Lease.DeliveryID)
		require.NoError(t, err)
		cause := dbtest.Receive(t, causes)
		require.ErrorIs(t, cause, waybill.ErrLeaseLost)
		require.ErrorContains(t, cause, "was cancelled")
	})
}

func TestHandlerIsCancelledWhenItsLeaseIsLost(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Add("slow")
		handler, started, causes := untilCancelled()
		working(t, f.Client, waybill.WorkOptions{Concurrency: 1, Lease: 4 * time.Second, DrainTimeout: 1}, handler)
		dbtest.Receive(t, started)

		f.Advance(time.Hour)
		require.ErrorIs(t, dbtest.Receive(t, causes), waybill.ErrLeaseLost)
		require.Equal(t, 2, dbtest.Receive(t, started).Attempt)
	})
}

func TestWorkStopsItsHandlerInAnOutageAndGoesOnAfterIt(t *testing.T) {
	fixture.Installed.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		f, link := fixture.New(t, db, db.URL, waybill.Options{}), db.Link(t)
		f.Add("slow")
		handler, started, causes := untilCancelled()
		working(t, fixture.Open(t, link.URL, waybill.Options{}), waybill.WorkOptions{Lease: 2 * time.Second, DrainTimeout: 1}, handler)
		dbtest.Receive(t, started)

		link.SetDown(true)
		require.ErrorContains(t, dbtest.Receive(t, causes), "could not be extended in time")
		link.SetDown(false)
		require.Equal(t, 2, dbtest.Receive(t, started).Attempt)
	})
}

func TestOutcomeIsRecordedOnceTheDatabaseIsBack(t *testing.T) {
	fixture.Installed.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		f, link := fixture.New(t, db, db.URL, waybill.Options{}), db.Link(t)
		f.Add("a")
		log := &dbtest.Log{}
		working(t, fixture.Open(t, link.URL, waybill.Options{Logger: log.Logger()}), waybill.WorkOptions{Lease: time.Hour},
			func(context.Context, waybill.Claimed) error {
				link.SetDown(true)
				return nil
			})
		log.Await(t, "cannot record outcomes; trying again")
		link.SetDown(false)
		awaitCount(t, f, waybill.Completed, 1)
	})
}

func TestShutdownWaitsForHandlersAndClaimsNoMore(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Add("running", "waiting")
		ctx, shutDown := context.WithCancel(t.Context())
		err := f.Work(ctx, queue, func(ctx context.Context, _ waybill.Claimed) error {
			shutDown()
			time.Sleep(50 * time.Millisecond) // Long enough for a Work that did not drain to be seen.
			return ctx.Err()
		}, waybill.WorkOptions{Concurrency: 1})
		require.NoError(t, err)
		require.Len(t, f.List(waybill.Completed), 1)
		require.Len(t, f.List(waybill.Pending), 1)
	})
}

func TestShutdownReleasesWhatIsStillRunningAtTheDeadline(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Add("polite", "stubborn")
		polite, started, causes := untilCancelled()
		stop := working(t, f.Client, waybill.WorkOptions{DrainTimeout: 10 * time.Millisecond}, func(ctx context.Context, d waybill.Claimed) error {
			err := polite(ctx, d)
			if string(d.Event.Payload) == "stubborn" {
				<-t.Context().Done()
			}
			return err
		})
		dbtest.Receive(t, started)
		dbtest.Receive(t, started)

		require.NoError(t, stop())
		require.ErrorIs(t, dbtest.Receive(t, causes), waybill.ErrShutdown)
		require.Equal(t, []int{1, 1}, slicex.Map(f.Take(10), func(c waybill.Claimed) int { return c.Attempt }))
	})
}

func TestHandlersOwnWritesHappenExactlyOnce(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.DB.Exec(t, "CREATE TABLE ledger (delivery bigint)")
		f.Add(make([]string, 40)...)
		handler := func(ctx context.Context, d waybill.Claimed) error {
			if d.Attempt == 1 { // Its lease is lost, and another worker runs it at the same time.
				assert.NoError(t, f.Fail(ctx, waybill.Failure{Lease: d.Lease, RetryIn: new(time.Duration(0))}))
			}
			tx := f.DB.Begin(t)
			defer tx.Rollback() //nolint:errcheck // After a commit there is nothing to roll back.
			if _, err := tx.ExecContext(ctx, f.DB.Bind("INSERT INTO ledger VALUES (?)"), int64(d.Lease.DeliveryID)); err != nil {
				return err
			}
			if err := f.CompleteTx(ctx, waybill.SQLTx(tx), d.Lease); err != nil {
				return err
			}
			return tx.Commit()
		}
		working(t, f.Client, waybill.WorkOptions{Concurrency: 3}, handler)
		working(t, f.Client, waybill.WorkOptions{Concurrency: 3}, handler)
		awaitCount(t, f, waybill.Completed, 40)
		require.Equal(t, 40, f.DB.Count(t, "ledger"))
		require.Equal(t, 40, dbtest.Value[int](t, f.DB, "SELECT count(DISTINCT delivery) FROM ledger"))
	})
}

func TestHandlerThatCompletesInItsTransactionIsNotCancelled(t *testing.T) {
	fixture.Installed.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		f.Add("slow")
		const lease = 3 * time.Second
		result := make(chan error, 1)
		working(t, f.Client, waybill.WorkOptions{Lease: lease}, func(ctx context.Context, d waybill.Claimed) error {
			tx := db.Begin(t)
			err := f.CompleteTx(ctx, waybill.SQLTx(tx), d.Lease)
			pause.For(ctx, lease*4/3) // The heartbeat meets the lock,
			err = errors.Join(err, tx.Commit())
			pause.For(ctx, lease*2/3) // and then the completion.
			result <- errors.Join(err, context.Cause(ctx))
			return nil
		})
		require.NoError(t, dbtest.Receive(t, result))
		require.Equal(t, 1, f.List(waybill.Completed)[0].Attempts)
	})
}

func TestTransactionThatAHandlerLeavesOpenHoldsUpNoOtherDelivery(t *testing.T) {
	fixture.Installed.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		f.Add(slices.Concat([]string{"leaks"}, make([]string, 30), []string{"hangs", "hangs"})...)
		hang, started, _ := untilCancelled()
		stop := working(t, f.Client, waybill.WorkOptions{Concurrency: 4, DrainTimeout: 1}, func(ctx context.Context, d waybill.Claimed) error {
			switch string(d.Event.Payload) {
			case "leaks":
				return errors.Join(f.CompleteTx(ctx, waybill.SQLTx(db.Begin(t)), d.Lease), errors.New("forgot to roll back"))
			case "hangs":
				return hang(ctx, d)
			}
			return nil
		})
		awaitCount(t, f, waybill.Completed, 30)
		dbtest.Receive(t, started)
		dbtest.Receive(t, started)
		require.NoError(t, stop())
		require.Len(t, f.List(waybill.Pending), 2)
	})
}

func TestWorkReturnsAtOnceForAMistakeOrADeletedQueue(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		handler, started, causes := untilCancelled()
		require.ErrorIs(t, f.Work(t.Context(), "typo", handler, waybill.WorkOptions{}), waybill.ErrNotFound)
		require.ErrorIs(t, f.Work(t.Context(), queue, nil, waybill.WorkOptions{}), waybill.ErrInvalid)
		for _, options := range []waybill.WorkOptions{{Concurrency: -1}, {Concurrency: 10_001}, {Lease: time.Millisecond}, {MaxBytes: -1}} {
			require.ErrorIs(t, f.Work(t.Context(), queue, handler, options), waybill.ErrInvalid)
		}

		f.Add("slow")
		done := dbtest.Go(func() error { return f.Work(t.Context(), queue, handler, waybill.WorkOptions{Lease: 4 * time.Second}) })
		dbtest.Receive(t, started)
		require.NoError(t, f.DeleteQueue(t.Context(), queue))
		require.ErrorIs(t, dbtest.Receive(t, causes), waybill.ErrLeaseLost)
		require.ErrorIs(t, dbtest.Receive(t, done), waybill.ErrNotFound)
	})
}
