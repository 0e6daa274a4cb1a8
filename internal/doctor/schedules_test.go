package doctor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestLateOrFailingScheduleIsFoundWithItsRemedy(t *testing.T) {
	t.Parallel()
	db := fixture.Installed.New(t, database.SQLite)
	f := fixture.New(t, db, db.URL, waybill.Options{})
	_, err := f.PutSchedule(t.Context(), "report", waybill.ScheduleOptions{Cron: "@every 1h", Queue: fixture.Queue})
	require.NoError(t, err)
	examine(t, db.URL, verified).is(t, "schedules", OK)

	f.Advance(3 * time.Hour)
	require.Contains(t, examine(t, db.URL, verified).is(t, "schedules", Warning, "report is 2h").Remedy, "the role relay")

	require.NoError(t, f.DeleteQueue(t.Context(), fixture.Queue))
	stop := fixture.Run(t, f.Client)
	dbtest.Eventually(t, "it has failed", func() bool { return db.Count(t, "waybill_schedules WHERE error IS NOT NULL") == 1 })
	stop()
	require.Contains(t, examine(t, db.URL, verified).is(t, "schedules", Warning).Remedy, "there is no queue")
}
