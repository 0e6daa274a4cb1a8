package storage_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/schema"
	"github.com/waybillhq/waybill/pkg/storage"
)

// hourly ticks only when a test lets time pass, which "@hourly" would not promise.
func hourly() storage.ScheduleOptions {
	return storage.ScheduleOptions{Cron: "@every 1h", Queue: queue}
}

func putSchedule(t *testing.T, f *fixture.Fixture, name string, options storage.ScheduleOptions) storage.Schedule {
	t.Helper()
	schedule, err := f.PutSchedule(t.Context(), name, options)
	require.NoError(t, err)
	return schedule
}

func getSchedule(t *testing.T, f *fixture.Fixture, name string) storage.Schedule {
	t.Helper()
	schedule, err := f.GetSchedule(t.Context(), name)
	require.NoError(t, err)
	return schedule
}

func scheduleAudit(t *testing.T, f *fixture.Fixture) []string {
	t.Helper()
	page, err := f.ListAudit(t.Context(), storage.AuditFilter{Action: "schedule"})
	require.NoError(t, err)
	return slicex.Map(page.Items, func(e storage.AuditEntry) string { return strings.TrimSpace(e.Action + " " + e.Detail) })
}

func TestScheduleKeepsItsOptionsAndFillsInTheDefaults(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		options := storage.ScheduleOptions{
			Cron: "30 2 * * MON", Timezone: "Asia/Kathmandu", Queue: queue, Type: "report.é", Payload: []byte("\x00\xff"),
			ContentType: "a/b", Tenant: "acme", Priority: 2, Missed: storage.MissedSkip, SkipIfUnfinished: true,
		}
		put := putSchedule(t, f, "Full", options)
		require.Equal(t, put, getSchedule(t, f, "Full"))
		require.Equal(t, options, put.ScheduleOptions)
		require.Equal(t, "Sunday 20:45", put.NextRunAt.Format("Monday 15:04"))
		require.Equal(t, put.NextRunAt.AddDate(0, 0, 28), put.Upcoming[4])

		putSchedule(t, f, "full", storage.ScheduleOptions{Cron: " @daily\n", Queue: " jobs "})
		require.Equal(t, storage.ScheduleOptions{
			Cron: "@daily", Timezone: "UTC", Queue: queue, Type: queue, Payload: []byte("{}"), ContentType: "application/json",
			Missed: storage.MissedLatest,
		}, getSchedule(t, f, "full").ScheduleOptions)
		putSchedule(t, f, "none", storage.ScheduleOptions{Cron: "@daily", Queue: queue, Payload: []byte{}})
		require.Equal(t, []byte{}, getSchedule(t, f, "none").Payload)

		first, err := f.ListSchedules(t.Context(), storage.PageOptions{Limit: 2})
		require.NoError(t, err)
		rest, err := f.ListSchedules(t.Context(), storage.PageOptions{Cursor: first.Next})
		require.NoError(t, err)
		names := slicex.Map(append(first.Items, rest.Items...), func(s storage.Schedule) string { return s.Name })
		require.Equal(t, []string{"Full", "full", "none"}, names)
	})
}

func TestBadScheduleIsRefusedWithTheFieldAtFault(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{MaxPayload: 1000})
		f.Register(storage.ConsumerOptions{})
		for _, c := range []struct {
			change         func(*storage.ScheduleOptions)
			field, message string
		}{
			{func(o *storage.ScheduleOptions) { o.Cron = "" }, "cron", "is empty"},
			{func(o *storage.ScheduleOptions) { o.Timezone = "Local" }, "timezone", "each replica"},
			{func(o *storage.ScheduleOptions) { o.Queue = "" }, "queue", "has no queue"},
			{func(o *storage.ScheduleOptions) { o.Queue = "other" }, "queue", "needs a queue that has been declared"},
			{func(o *storage.ScheduleOptions) { o.Queue = fixture.Consumer }, "queue", "is a consumer"},
			{func(o *storage.ScheduleOptions) { o.Type = "\x00" }, "type", "NUL"},
			{func(o *storage.ScheduleOptions) { o.Priority = -1 }, "priority", "it must be from 0"},
			{func(o *storage.ScheduleOptions) { o.Missed = "lastest" }, "missed", "did you mean latest?"},
			{func(o *storage.ScheduleOptions) { o.Payload = make([]byte, storage.MaxSchedulePayload+1) }, "payload", "the limit is 64"},
			{func(o *storage.ScheduleOptions) { o.Payload = make([]byte, 1001) }, "", "the limit is 1,000"},
		} {
			options := hourly()
			c.change(&options)
			_, err := f.PutSchedule(t.Context(), "report", options)
			assert.ErrorIs(t, err, storage.ErrInvalid)
			assert.NotErrorIs(t, err, storage.ErrNotFound)
			assert.ErrorContains(t, err, c.message)
			assert.Equal(t, c.field, check.FieldOf(err))
		}
		_, err := f.PutSchedule(t.Context(), "a b", hourly())
		require.ErrorIs(t, err, storage.ErrInvalid)
		_, err = f.GetSchedule(t.Context(), "\xff\x00")
		require.ErrorIs(t, err, storage.ErrNotFound)
		require.Zero(t, db.Count(t, "waybill_schedules"))
	})
}

func TestPuttingAScheduleAgainMovesNoTickUnlessItsRuleChanges(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		putSchedule(t, f, "report", hourly())
		f.Advance(time.Hour)
		due := getSchedule(t, f, "report")
		again := putSchedule(t, f, "report", hourly())
		require.Equal(t, due.NextRunAt, again.NextRunAt)
		require.Equal(t, due.UpdatedAt, again.UpdatedAt)

		respelled := storage.ScheduleOptions{Cron: "@every 60m", Queue: queue, Payload: []byte("1")}
		require.Equal(t, due.NextRunAt, putSchedule(t, f, "report", respelled).NextRunAt)
		require.Equal(t, []time.Time{due.NextRunAt}, fireAndTake(t, f))
		putSchedule(t, f, "report", respelled)
		require.Empty(t, fireAndTake(t, f))

		respelled.Cron = "@every 30d"
		require.Greater(t, putSchedule(t, f, "report", respelled).NextRunAt, due.NextRunAt.AddDate(0, 0, 29))
		require.Equal(t, []string{"schedule.update cron", "schedule.update cron, payload", "schedule.create"}, scheduleAudit(t, f))
	})
}

func TestReplicasThatStartTogetherMakeOneSchedule(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		put := func(c *waybill.Client) error {
			_, err := c.PutSchedule(t.Context(), "report", hourly())
			return err
		}
		require.NoError(t, behind(t, f, stall(t, f, put), func() error { return put(f.Client) }))
		require.Equal(t, []string{"schedule.create"}, scheduleAudit(t, f))
	})
}

func TestPauseOutlastsAPutAndMakesNoMissedTicks(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		options := hourly()
		options.Missed = storage.MissedAll
		created := putSchedule(t, f, "report", options)
		for range 2 {
			paused, err := f.PauseSchedule(t.Context(), "report")
			require.NoError(t, err)
			require.Equal(t, storage.SchedulePaused, paused.State())
			require.Zero(t, paused.NextRunAt)
		}
		f.Advance(5*time.Hour + 30*time.Minute)
		require.True(t, putSchedule(t, f, "report", options).Paused)
		require.Empty(t, fireAndTake(t, f))

		resumed, err := f.ResumeSchedule(t.Context(), "report")
		require.NoError(t, err)
		require.Equal(t, created.NextRunAt.Add(-30*time.Minute), resumed.NextRunAt, "the interval keeps its phase")
		require.Empty(t, fireAndTake(t, f))
		f.Advance(30 * time.Minute)
		require.Len(t, fireAndTake(t, f), 1)
		require.Zero(t, getSchedule(t, f, "report").SkippedAt)

		options.Paused = new(true)
		require.True(t, putSchedule(t, f, "report", options).Paused)
		require.NoError(t, f.DeleteSchedule(t.Context(), "report"))
		require.ErrorIs(t, f.DeleteSchedule(t.Context(), "report"), storage.ErrNotFound)
		require.Equal(t, []string{
			"schedule.delete", "schedule.update paused: true", "schedule.resume", "schedule.pause", "schedule.create",
		}, scheduleAudit(t, f))
	})
}

func TestScheduleIsRefusedUntilTheFenceIsRaised(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		createVersion1(t, db)
		f := fixture.New(t, db, db.URL, waybill.Options{})
		_, err := f.PutSchedule(t.Context(), "report", hourly())
		require.ErrorIs(t, err, storage.ErrConflict)
		require.ErrorContains(t, err, "`waybill schema fence`")
		_, err = schema.Fence(t.Context(), db.SQL, schema.FenceOptions{})
		require.NoError(t, err)
		putSchedule(t, f, "report", hourly())
	})
}

func TestScheduleBeyondTheLimitIsRefusedWhileThoseThatExistCanChange(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		putSchedule(t, f, "report", hourly())
		digits := "(SELECT '0' AS d" + strings.Join(slicex.Map(strings.Split("123456789", ""), func(d string) string { return " UNION SELECT '" + d + "'" }), "") + ")"
		f.DB.Exec(t, fmt.Sprintf(`INSERT INTO waybill_schedules
			(name, cron, timezone, queue, type, content_type, tenant, priority, missed, next_at, created_at, updated_at, payload)
			SELECT concat(a.d, b.d, c.d, e.d), '', '', '', '', '', '', 0, '', 0, 0, 0, '' FROM %[1]s a, %[1]s b, %[1]s c, %[1]s e
			WHERE concat(a.d, b.d, c.d, e.d) <> '0000'`, digits))
		_, err := f.PutSchedule(t.Context(), "another", hourly())
		require.ErrorContains(t, err, "there are 10000 schedules, which is the limit")
		putSchedule(t, f, "report", hourly())
	})
}

func TestSchedulesPayloadFollowsEncryptionAndRekey(t *testing.T) {
	const newKey = "bmV3IGtleSBuZXcga2V5IG5ldyBrZXkgbmV3IGtleSE="
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		isClear := func(name string) bool {
			return strings.Contains(dbtest.Value[string](t, f.DB, "SELECT payload FROM waybill_schedules WHERE name = ?", name), "private")
		}
		options := hourly()
		options.Payload = []byte("private")
		putSchedule(t, f, "before", options)
		require.NoError(t, f.SetEncryption(t.Context(), true))
		putSchedule(t, f, "after", options)
		putSchedule(t, f, "after", options)
		require.Len(t, scheduleAudit(t, f), 2, "a new ciphertext is no change")
		require.True(t, isClear("before"))
		require.False(t, isClear("after"))

		stranger := fixture.New(t, f.DB, f.DB.URL, waybill.Options{SecretKey: newKey})
		f.Advance(time.Hour)
		require.Len(t, fireAndTake(t, stranger), 1)
		unreadable := getSchedule(t, stranger, "after")
		require.True(t, unreadable.ContentHidden)
		require.Contains(t, unreadable.Error, "the payload of schedule after cannot be read")

		both := fixture.Open(t, f.DB.URL, waybill.Options{SecretKey: newKey, ExtraSecretKeys: []string{fixture.SecretKey}})
		rekeyed, err := both.Rekey(t.Context())
		require.NoError(t, err)
		require.Equal(t, storage.Rekeyed{Payloads: 2}, rekeyed)
		require.False(t, isClear("before"))
		f.Advance(time.Minute)
		fireSchedules(t, stranger)
		require.Equal(t, []string{"private"}, fixture.Payloads(stranger.Take(2)))
	})
}
