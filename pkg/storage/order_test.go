package storage_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

// job reads "SUBJECT TYPE N", which is also the payload. A subject of - is none.
func job(text string) storage.NewEvent {
	words := strings.Fields(text)
	return storage.NewEvent{Subject: strings.Trim(words[0], "-"), Type: words[1], Payload: []byte(text)}
}

func line(t *testing.T, f *fixture.Fixture, texts ...string) {
	t.Helper()
	_, err := f.EnqueueMany(t.Context(), queue, slicex.Map(texts, job))
	require.NoError(t, err)
}

// takes requires that a claim gives exactly these.
func takes(t *testing.T, f *fixture.Fixture, want ...string) []storage.Lease {
	t.Helper()
	claimed := f.Take(100)
	require.ElementsMatch(t, want, fixture.Payloads(claimed))
	byPayload := slicex.ByKey(claimed, func(c storage.Claimed) string { return string(c.Event.Payload) })
	return slicex.Map(want, func(payload string) storage.Lease { return byPayload[payload].Lease })
}

func requireNoLines(t *testing.T, f *fixture.Fixture) {
	t.Helper()
	require.Zero(t, f.DB.Count(t, "waybill_subjects"))
	require.Zero(t, f.DB.Count(t, "waybill_deliveries WHERE subject_key IS NOT NULL OR review_at IS NOT NULL"))
}

func TestOrderedQueueHandsOutOneOfASubjectAtATime(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx := t.Context()
		f.InMode(storage.Ordered)
		line(t, f, "a x 1", "a x 2", "A x 1", "- x 1", "- x 2")
		line(t, f, "a x 3", "a x 4", "a x 5")
		held := takes(t, f, "a x 1", "A x 1", "- x 1", "- x 2")
		_, err := f.CompleteMany(ctx, held[1:])
		require.NoError(t, err)

		require.NoError(t, f.Fail(ctx, storage.Failure{Lease: held[0]}))
		takes(t, f) // A head that is waiting to retry holds its subject.
		f.Advance(time.Minute)
		dead := takes(t, f, "a x 1")[0]
		require.NoError(t, f.Fail(ctx, storage.Failure{Lease: dead, Permanent: true}))
		replay, err := f.Replay(ctx, dead.DeliveryID)
		require.NoError(t, err)
		require.Equal(t, storage.Blocked, replay.State, "a replay joins the tail")

		second := takes(t, f, "a x 2")[0]
		_, err = f.Cancel(ctx, f.List(storage.Blocked)[0].ID)
		require.NoError(t, err)
		takes(t, f)
		tx := f.DB.Begin(t)
		require.NoError(t, f.CompleteTx(ctx, waybill.SQLTx(tx), second))
		require.NoError(t, tx.Commit())
		for _, next := range []string{"a x 4", "a x 5", "a x 1"} {
			require.NoError(t, f.Complete(ctx, takes(t, f, next)[0]))
		}
		requireNoLines(t, f)

		_, err = f.DeclareQueue(ctx, queue, storage.QueueOptions{Mode: storage.Latest})
		require.ErrorIs(t, err, storage.ErrConflict)
		kept, err := f.DeclareQueue(ctx, queue, storage.QueueOptions{})
		require.NoError(t, err)
		require.Equal(t, storage.Ordered, kept.Mode)
	})
}

func TestBlockedDeliveryKeepsItsDelayAndOutlivesTheReaperAndItsQueue(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.InMode(storage.Ordered)
		delayed := job("a x 2")
		delayed.Delay = 40 * units.Day
		line(t, f, "a x 1")
		f.Put(delayed)
		line(t, f, "a x 3")

		head := takes(t, f, "a x 1")[0]
		tx := f.DB.Begin(t)
		require.NoError(t, f.CompleteTx(t.Context(), waybill.SQLTx(tx), head))
		require.NoError(t, tx.Commit())
		f.Advance(31 * units.Day)
		require.EqualValues(t, 1, f.Reaped(waybill.ReapOptions{})["deliveries"]) // Its mark was all that said to move on.
		require.Equal(t, storage.Counts{Scheduled: 1, Blocked: 1}, f.Counts(queue))

		require.NoError(t, f.DeleteQueue(t.Context(), queue))
		require.Len(t, f.List(storage.Dropped), 2)
		requireNoLines(t, f)
	})
}

func TestLatestSupersedesWhatIsWaitingAndOfTheSameType(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx := t.Context()
		f.InMode(storage.Latest)
		line(t, f, "a x 1", "a x 2", "a y 1", "b x 1", "- x 1", "- x 2")
		line(t, f, "a x 3")
		held := takes(t, f, "a y 1", "b x 1", "- x 1", "- x 2")
		require.Len(t, f.List(storage.Superseded), 2)
		_, err := f.CompleteMany(ctx, []storage.Lease{held[0], held[2], held[3]})
		require.NoError(t, err)

		line(t, f, "b x 2")
		require.Equal(t, storage.Leased, f.Get(held[1].DeliveryID).State, "one that is being worked on is left alone")
		require.NoError(t, f.Fail(ctx, storage.Failure{Lease: held[1]}))
		require.Equal(t, storage.Superseded, f.Get(held[1].DeliveryID).State, "until it fails")

		held = takes(t, f, "a x 3", "b x 2")
		require.NoError(t, f.Complete(ctx, held[1]))
		require.NoError(t, f.Fail(ctx, storage.Failure{Lease: held[0]}))
		replay, err := f.Replay(ctx, f.List(storage.Superseded)[0].ID)
		require.NoError(t, err)
		require.Equal(t, storage.Counts{Scheduled: 1, Blocked: 1}, f.Counts(queue), "a replay supersedes nothing")

		tx := f.DB.Begin(t)
		_, err = f.EnqueueTx(ctx, waybill.SQLTx(tx), queue, job("a x 4"))
		require.NoError(t, err)
		require.NoError(t, tx.Commit())
		require.NoError(t, f.Complete(ctx, takes(t, f, "a x 4")[0]))
		require.Equal(t, storage.Superseded, f.Get(held[0].DeliveryID).State)
		require.Equal(t, storage.Superseded, f.Get(replay.ID).State)
		requireNoLines(t, f)
	})
}

func TestLatestIsNotFooledByALastFailureOrALongLine(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.InMode(storage.Latest)
		line(t, f, "a x 1")
		outdated := takes(t, f, "a x 1")[0]
		line(t, f, "a x 2")
		require.NoError(t, f.Fail(t.Context(), storage.Failure{Lease: outdated, Permanent: true}))
		require.Equal(t, storage.Superseded, f.Get(outdated.DeliveryID).State, "a replay of it would undo the newer one")

		// Events of types of their own make a line that is longer than one read.
		for batch := range 3 {
			texts := make([]string, 700)
			for i := range texts {
				texts[i] = fmt.Sprintf("a t%d.%d 1", batch, i)
			}
			line(t, f, texts...)
		}
		line(t, f, "a y 1", "a y 2", "b y 1", "b y 2", "c y 1", "c y 2", "d y 1", "d y 2", "e y 1", "e y 2")
		require.Len(t, f.List(storage.Superseded), 6)
	})
}

func TestHeadFinishesWhileItsSuccessorIsBeingAdded(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.InMode(storage.Ordered)
		line(t, f, "a x 1")
		head := takes(t, f, "a x 1")[0]
		beside(t, f, stall(t, f, enqueuing(t, job("a x 2"))), func() error { return f.Complete(t.Context(), head) })
		head = takes(t, f, "a x 2")[0]

		// The other way round, the successor waits and finds the line gone.
		finish := stall(t, f, func(c *waybill.Client) error { return c.Complete(t.Context(), head) })
		require.NoError(t, behind(t, f, finish, func() error { return enqueuing(t, job("a x 3"))(f.Client) }))
		require.NoError(t, f.Complete(t.Context(), takes(t, f, "a x 3")[0]))
		requireNoLines(t, f)
	})
}

func TestEnqueueFromAnOldSnapshotStillJoinsTheLine(t *testing.T) {
	fixture.Installed.On(t, []database.Dialect{database.MySQL}, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		f.InMode(storage.Latest)
		tx := db.Begin(t)
		var n int
		require.NoError(t, tx.QueryRowContext(t.Context(), "SELECT count(*) FROM waybill_subjects").Scan(&n))
		line(t, f, "a x 1")
		head := takes(t, f, "a x 1")[0]

		_, err := f.EnqueueTx(t.Context(), waybill.SQLTx(tx), queue, job("a x 2"))
		require.NoError(t, err)
		require.NoError(t, tx.Commit())
		takes(t, f)
		require.NoError(t, f.Complete(t.Context(), head))
		takes(t, f, "a x 2")
	})
}

func TestConcurrentWorkersKeepEachSubjectsOrder(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		const subjects, each = 4, 20
		f.InMode(storage.Ordered)
		var done [subjects]atomic.Int32
		var total atomic.Int32
		var all sync.WaitGroup
		for subject := range subjects {
			all.Go(func() {
				for n := range each {
					assert.NoError(t, enqueuing(t, job(fmt.Sprint(subject, " x ", n)))(f.Client))
				}
			})
			all.Go(func() {
				for giveUp := time.Now().Add(dbtest.Patience); total.Load() < subjects*each && time.Now().Before(giveUp); {
					claimed, err := f.Claim(t.Context(), queue, storage.ClaimOptions{Max: 2, Lease: time.Hour, Wait: 50 * time.Millisecond})
					assert.NoError(t, err)
					for _, c := range claimed {
						of := c.Event.Subject[0] - '0'
						assert.Equal(t, fmt.Sprint(of, " x ", done[of].Add(1)-1), string(c.Event.Payload))
						assert.NoError(t, f.Complete(t.Context(), c.Lease))
						total.Add(1)
					}
				}
			})
		}
		all.Wait()
		require.EqualValues(t, subjects*each, total.Load())
		takes(t, f)
		requireNoLines(t, f)
	})
}
