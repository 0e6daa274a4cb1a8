package cli

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestOperatorKeepsSchedules(t *testing.T) {
	t.Parallel()
	db := fixture.Installed.New(t, database.SQLite)
	f := fixture.New(t, db, db.URL, waybill.Options{})
	o := operator{t, []string{"WAYBILL_DB=" + db.URL}}

	o.sees(`schedules put report --cron @daily --timezone Asia/Tokyo --queue jobs --missed all --priority 2 --tenant acme --payload {"a":1}`,
		"tenant acme priority 2 missed all", "T15:00:00Z", `Payload: { "a": 1 }`)
	o.sees("schedules", "report @daily Asia/Tokyo jobs active")
	o.sees("schedules pause report", "report is paused.")
	require.Equal(t, "paused", o.reads("schedules show report", "state"))
	id := o.reads("schedules run report", "id")
	job := f.TakeOne().Event
	require.Equal(t, []string{id, `{"a":1}`}, []string{job.ID.String(), string(job.Payload)})
	o.sees("schedules resume report", "report next runs at", "T15:00:00Z")

	o.isRefused("schedules put report --cron @dayly --queue jobs", "did you mean @daily?")
	o.isRefused("schedules put report --cron @daily --queue jobs --payload {a:1}", "the payload is not JSON")
	o.sees("schedules delete report", "report is deleted.")
	o.isRefused("schedules show report", "there is no schedule")
}
