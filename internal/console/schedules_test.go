package console_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/internal/testkit/webtest"
)

func TestOperatorAddsRunsPausesEditsAndDeletesASchedule(t *testing.T) {
	asAdmin(t, func(t *testing.T, f *fixture.Fixture, admin *webtest.Visitor) {
		editor := admin.Get("/console/schedules").Shows(ok, "No schedules").Follow("Add a schedule")
		filled := []string{"name", "new", "queue", "jobs", "timezone", "Asia/Tokyo", "type", markup, "payload", `{"a": "<script>"}`, "cron"}
		require.Equal(t, "cron", editor.Press("Add", append(filled, "0 25 * * *")...).Mistaken())
		page := editor.Press("Show the next ticks", append(filled, "0 9 29 2 *")...).Shows(ok, "-02-29 09:00:00 JST").
			Press("Add").Shows(ok, "The schedule is added.", "active", "never", "-02-29 09:00:00 JST", `"a": "<script>"`)
		require.NotContains(t, page.HTML, "<script")
		require.Equal(t, "name", admin.Get("/console/schedules/_new").Press("Add", append(filled, "@daily")...).Mistaken())

		admin.Get("/console/schedules").Shows(ok, "never")
		page = page.Press("Run now").Shows(ok, "Its job is added.")
		page.Follow(f.TakeOne().Event.ID.String()).Shows(ok, "scheduled_at")
		page = page.Press("Pause").Shows(ok, "It has none while it is paused.")
		page = page.Follow("Edit").Press("Save", "cron", "@every 1h").Shows(ok, "The changes are saved.", "paused", "@every 1h")
		page.Press("Resume").Shows(ok, "active")
		f.Advance(2 * time.Hour)
		admin.Get("/console/schedules").Shows(ok, "late").Follow("new").Shows(ok, "It is late by 1h").
			Press("Delete for good").Shows(ok, "The schedule is deleted.", "No schedules")
	})
}

func TestEditingAScheduleKeepsThePayloadsBytes(t *testing.T) {
	asAdmin(t, func(t *testing.T, f *fixture.Fixture, admin *webtest.Visitor) {
		for _, payload := range []string{"{ \"a\":\t1.0 }\r\n", "\x00\xff", ""} {
			_, err := f.PutSchedule(t.Context(), "report", waybill.ScheduleOptions{Cron: "@daily", Queue: fixture.Queue, Payload: []byte(payload)})
			require.NoError(t, err)
			admin.Get("/console/schedules/report/edit").Press("Save", "cron", "@weekly").Shows(ok, "@weekly")
			schedule, err := f.GetSchedule(t.Context(), "report")
			require.NoError(t, err)
			require.Equal(t, payload, string(schedule.Payload))
		}
	})
}

func TestKeySeesOnlyTheSchedulesAndPayloadsThatItMay(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		site := f.Serve().URL
		_, err := f.PutSchedule(t.Context(), "report", waybill.ScheduleOptions{Cron: "@daily", Queue: fixture.Queue, Payload: []byte("private")})
		require.NoError(t, err)
		inspector, _ := logInWith(t, f, site, "", waybill.ScopeInspect)
		require.NotRegexp(t, "private|Run now|Pause", inspector.Get("/console/schedules/report").Shows(ok, "hidden").Text())
		inspector.Get("/console/schedules/report/edit").Shows(http.StatusForbidden)
		tenant, _ := logInWith(t, f, site, "acme", waybill.ScopeAdmin)
		tenant.Get("/console/schedules").Shows(http.StatusNotFound)
		tenant.Get("/console/schedules/report").Shows(http.StatusNotFound)
	})
}
