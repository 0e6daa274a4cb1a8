package storage_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

func fireSchedules(t *testing.T, f *fixture.Fixture) {
	t.Helper()
	require.NoError(t, storage.UpkeepOf(f.Store).FireSchedules(t.Context()))
}

// takeTicks claims and completes the queue's jobs, and returns the times of their ticks.
func takeTicks(t *testing.T, f *fixture.Fixture) []time.Time {
	t.Helper()
	return slicex.Map(f.Take(storage.MaxBatch), func(c storage.Claimed) time.Time {
		tick, ok := c.Event.Tick()
		require.True(t, ok)
		require.NoError(t, f.Complete(t.Context(), c.Lease))
		return tick.Time
	})
}

func fireAndTake(t *testing.T, f *fixture.Fixture) []time.Time {
	t.Helper()
	fireSchedules(t, f)
	return takeTicks(t, f)
}

func TestTickGivesOneJobThatKnowsItsScheduleAndTime(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		putSchedule(t, f, "report", storage.ScheduleOptions{Cron: "@every 1h", Queue: queue, Type: "build", Payload: []byte("{ \"a\": 1.0 }")})
		require.Empty(t, fireAndTake(t, f))
		f.Advance(time.Hour)
		due := getSchedule(t, f, "report").NextRunAt
		fireSchedules(t, f)
		fireSchedules(t, f)

		job := f.TakeOne().Event
		require.Equal(t, []string{"build", "{ \"a\": 1.0 }", "application/json"}, []string{job.Type, string(job.Payload), job.ContentType})
		require.JSONEq(t, `{"schedule": "report", "scheduled_at": "`+due.Format(time.RFC3339)+`"}`, string(job.Metadata))
		after := getSchedule(t, f, "report")
		require.Equal(t, job.ID, after.LastJob)
		require.Equal(t, []time.Time{due, due.Add(time.Hour)}, []time.Time{after.LastRunAt, after.NextRunAt})
		_, isTick := storage.Event{Metadata: []byte(`{"schedule": "weekly"}`)}.Tick()
		require.False(t, isTick)
	})
}

func TestScheduledJobHasItsTenantAndGoesByItsPriority(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Add("earlier")
		putSchedule(t, f, "urgent", storage.ScheduleOptions{Cron: "@every 1h", Queue: queue, Tenant: "acme", Priority: 1})
		f.Advance(time.Hour)
		fireSchedules(t, f)
		require.Equal(t, "acme", f.Take(1)[0].Event.Tenant)
	})
}

func TestSchedulerPassesOverATickThatAnotherHoldsAndDoesNotRepeatIt(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		putSchedule(t, f, "a", hourly())
		putSchedule(t, f, "b", hourly())
		f.Advance(time.Hour)
		fire := func(c *waybill.Client) error { return storage.UpkeepOf(c.Store).FireSchedules(t.Context()) }
		beside(t, f, stall(t, f, fire), func() error { return fire(f.Client) })
		require.Len(t, fireAndTake(t, f), 2)
	})
}

func TestPutOrPauseBehindATickDoesNotBringItBack(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		putSchedule(t, f, "report", hourly())
		for _, change := range []func() (storage.Schedule, error){
			func() (storage.Schedule, error) { return f.PutSchedule(t.Context(), "report", hourly()) },
			func() (storage.Schedule, error) { return f.PauseSchedule(t.Context(), "report") },
		} {
			f.Advance(time.Hour)
			finish := stall(t, f, func(c *waybill.Client) error { return storage.UpkeepOf(c.Store).FireSchedules(t.Context()) })
			require.NoError(t, behind(t, f, finish, func() error { _, err := change(); return err }))
			_, err := f.ResumeSchedule(t.Context(), "report")
			require.NoError(t, err)
			require.Len(t, fireAndTake(t, f), 1)
		}
	})
}

func TestJobThatIsDeadCancelledOrReapedNeitherComesBackNorBlocksTheNext(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		options := hourly()
		options.SkipIfUnfinished = true
		putSchedule(t, f, "report", options)
		next := func() storage.Lease {
			f.Advance(time.Hour)
			fireSchedules(t, f)
			return f.TakeOne().Lease
		}
		require.NoError(t, f.Fail(t.Context(), storage.Failure{Lease: next(), Permanent: true}))
		_, err := f.Cancel(t.Context(), next().DeliveryID)
		require.NoError(t, err)
		require.NoError(t, f.Complete(t.Context(), next()))
		require.Empty(t, fireAndTake(t, f))
		require.Len(t, f.List(""), 3)

		f.Advance(400 * 24 * time.Hour)
		require.EqualValues(t, 3, f.Reaped(waybill.ReapOptions{})["events"])
		require.Len(t, fireAndTake(t, f), 1)
	})
}

func TestTicksOfAnOutageFollowThePolicy(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		const interval = 24 * time.Hour
		for _, c := range []struct {
			policy storage.MissedPolicy
			// The scheduler comes back when so many ticks are due, and the newest is so late.
			due  int
			late time.Duration
			jobs int
		}{
			{storage.MissedLatest, 3, time.Hour, 1}, {storage.MissedLatest, 5000, 0, 1},
			{storage.MissedAll, 3, time.Hour, 3}, {storage.MissedAll, 5000, time.Hour, 100},
			{storage.MissedSkip, 1, time.Hour, 0}, {storage.MissedSkip, 3, time.Hour, 0},
			{storage.MissedSkip, 1, 5 * time.Second, 1}, {storage.MissedSkip, 3, 5 * time.Second, 1},
		} {
			putSchedule(t, f, "report", storage.ScheduleOptions{Cron: "@every 1d", Queue: queue, Missed: c.policy})
			f.Advance(time.Duration(c.due)*interval + c.late)
			next := getSchedule(t, f, "report").NextRunAt.Add(time.Duration(c.due) * interval)
			fireSchedules(t, f)
			claimed := f.Take(storage.MaxBatch)
			require.Len(t, claimed, c.jobs, "%+v", c)
			for i, job := range claimed {
				tick, _ := job.Event.Tick()
				require.Equal(t, next.Add(time.Duration(i-c.jobs)*interval), tick.Time, "%+v", c)
			}
			after := getSchedule(t, f, "report")
			require.Equal(t, next, after.NextRunAt)
			require.Equal(t, c.jobs < c.due, after.SkippedReason == storage.SkippedMissed, "%+v", c)
			require.NoError(t, f.DeleteSchedule(t.Context(), "report"))
			f.InMode(storage.Parallel)
		}
	})
}

func TestShortDelayLosesNoTickWhateverThePolicy(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		putSchedule(t, f, "often", storage.ScheduleOptions{Cron: "@every 2s", Queue: queue, Missed: storage.MissedSkip})
		f.Advance(10 * time.Second)
		first := getSchedule(t, f, "often").NextRunAt
		ticks := fireAndTake(t, f)
		require.GreaterOrEqual(t, len(ticks), 5)
		for i, tick := range ticks {
			require.Equal(t, first.Add(time.Duration(i)*2*time.Second), tick)
		}
	})
}

func TestTickIsSkippedWhileTheLastJobIsUnfinishedIfTheScheduleAsks(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Declare(storage.QueueOptions{RetrySchedule: []time.Duration{time.Hour + 30*time.Minute}})
		f.Subscribe(storage.SubscriptionOptions{Sources: []string{queue}}) // Its copies are never worked, and do not count.
		putSchedule(t, f, "report", storage.ScheduleOptions{Cron: "@every 1h", Queue: queue, Missed: storage.MissedAll, SkipIfUnfinished: true})
		f.Advance(3 * time.Hour)
		fireSchedules(t, f)
		require.NoError(t, f.Fail(t.Context(), storage.Failure{Lease: f.TakeOne().Lease}))

		f.Advance(time.Hour)
		fireSchedules(t, f)
		require.Len(t, f.List(""), 1)
		require.Equal(t, storage.SkippedUnfinished, getSchedule(t, f, "report").SkippedReason)
		_, err := f.RunSchedule(t.Context(), "report")
		require.ErrorIs(t, err, storage.ErrConflict)

		f.Advance(50 * time.Minute)
		require.Len(t, takeTicks(t, f), 1, "the retry")
		require.Empty(t, fireAndTake(t, f), "a skipped tick is not made up for")
		f.Advance(10 * time.Minute)
		require.Len(t, fireAndTake(t, f), 1)
	})
}

func TestBrokenScheduleSaysWhyHoldsUpNoOtherAndRecovers(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx := t.Context()
		_, err := f.DeclareQueue(ctx, "gone", storage.QueueOptions{})
		require.NoError(t, err)
		putSchedule(t, f, "orphan", storage.ScheduleOptions{Cron: "@every 1h", Queue: "gone"})
		putSchedule(t, f, "lost", hourly())
		putSchedule(t, f, "sound", storage.ScheduleOptions{Cron: "@every 65m", Queue: queue})
		require.NoError(t, f.DeleteQueue(ctx, "gone"))
		f.DB.Exec(t, "UPDATE waybill_schedules SET timezone = 'Mars/Olympus' WHERE name = 'lost'")
		f.Advance(70 * time.Minute)
		require.Equal(t, storage.ScheduleLate, getSchedule(t, f, "sound").State())

		require.Len(t, fireAndTake(t, f), 1)
		require.Equal(t, storage.ScheduleActive, getSchedule(t, f, "sound").State())
		require.Contains(t, getSchedule(t, f, "lost").Error, "the time zone Mars/Olympus is unknown")
		orphan := getSchedule(t, f, "orphan")
		require.Equal(t, storage.ScheduleFailing, orphan.State())
		require.Contains(t, orphan.Error, `no queue, source, subscription or consumer named "gone"`)
		_, err = f.RunSchedule(ctx, "orphan")
		require.ErrorIs(t, err, storage.ErrConflict)
		overdue, err := storage.UpkeepOf(f.Store).OverdueSchedules(ctx)
		require.NoError(t, err)
		require.Len(t, overdue, 2)
		require.NotEmpty(t, overdue[0].Error)
		require.GreaterOrEqual(t, overdue[0].Late, 10*time.Minute)

		_, err = f.PauseSchedule(ctx, "lost")
		require.NoError(t, err)
		_, err = f.DeclareQueue(ctx, "gone", storage.QueueOptions{})
		require.NoError(t, err)
		f.Advance(time.Minute)
		fireSchedules(t, f)
		require.Len(t, f.In("gone", storage.Pending), 1)
		require.Equal(t, storage.ScheduleActive, getSchedule(t, f, "orphan").State())
	})
}

func TestRunningAScheduleAddsAJobAndLeavesItsTicks(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		created := putSchedule(t, f, "report", hourly())
		receipt, err := f.RunSchedule(t.Context(), "report")
		require.NoError(t, err)
		job := f.TakeOne().Event
		tick, _ := job.Tick()
		after := getSchedule(t, f, "report")
		require.Equal(t, storage.Tick{Schedule: "report", Time: after.LastRunAt, Manual: true}, tick)
		require.Equal(t, []storage.EventID{job.ID, job.ID}, []storage.EventID{receipt.EventID, after.LastJob})
		require.Equal(t, created.NextRunAt, after.NextRunAt)
		require.Equal(t, "schedule.run job "+job.ID.String(), scheduleAudit(t, f)[0])

		_, err = f.PauseSchedule(t.Context(), "report")
		require.NoError(t, err)
		_, err = f.RunSchedule(t.Context(), "report")
		require.NoError(t, err)
		require.Len(t, takeTicks(t, f), 1)
		require.True(t, getSchedule(t, f, "report").Paused)
	})
}

func TestReplicasThatComeAndGoGiveEachTickExactlyOneJob(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		start := func() (*fixture.Fixture, func()) {
			f := fixture.New(t, db, db.URL, waybill.Options{DisableReaper: true})
			putSchedule(t, f, "often", storage.ScheduleOptions{Cron: "@every 1s", Queue: queue, Missed: storage.MissedAll})
			return f, fixture.Run(t, f.Client)
		}
		var ticks []time.Time
		for range 3 {
			f, stopOne := start()
			_, stopOther := start()
			before := len(ticks)
			dbtest.Eventually(t, "another tick has come", func() bool {
				ticks = append(ticks, takeTicks(t, f)...)
				return len(ticks) > before
			})
			stopOne()
			stopOther()
		}
		slices.SortFunc(ticks, time.Time.Compare)
		for i, tick := range ticks {
			require.Equal(t, ticks[0].Add(time.Duration(i)*time.Second), tick)
		}
	})
}
