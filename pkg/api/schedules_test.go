package api_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestScheduleThatIsPutOverHTTPGivesJobsWithItsExactPayload(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		const payload = `{ "big": 12345678901234567890, "a":"<é\u00e9>" }`
		api := f.Serve()
		api.Call("PUT /v1/schedules/report", `{"cron": "@every 1h", "timezone": "europe/berlin", "queue": "jobs", "type": "build", "payload": `+payload+`}`).
			Is(http.StatusOK, `"name":"report"`, `"timezone":"Europe/Berlin"`, `"state":"active"`, `"paused":false`, "12345678901234567890")
		f.Advance(2 * time.Hour)
		api.Call("GET /v1/schedules", "").Is(http.StatusOK, `"state":"late"`, `"late":"1h`)
		api.Call("GET /metrics", "").Is(http.StatusOK, `waybill_schedule_late_seconds{schedule="report"} 3`, `waybill_schedule_failing{schedule="report"} 0`)

		fixture.Run(t, f.Client)
		f.Await(fixture.Queue, 1, waybill.Pending)
		job := f.TakeOne().Event
		require.Equal(t, []string{"build", payload, "application/json"}, []string{job.Type, string(job.Payload), job.ContentType})
		shown := api.Call("GET /v1/schedules/report", "").Is(http.StatusOK, `"skipped_reason":"missed"`)
		require.Equal(t, job.ID.String(), shown.Field("last_job"))
		require.Len(t, gjson.Get(shown.Body, "upcoming").Array(), 5)
		require.NotContains(t, api.Call("GET /metrics", "").Body, "waybill_schedule_")

		api.Call("POST /v1/schedules/report/pause", "").Is(http.StatusOK, `"state":"paused"`, `"paused":true`)
		api.Call("PUT /v1/schedules/report", `{"cron": "@every 1h", "queue": "jobs", "payload_base64": "AP8="}`).
			Is(http.StatusOK, `"paused":true`, `"payload_base64":"AP8="`, `"content_type":"application/octet-stream"`)
		id := api.Call("POST /v1/schedules/report/run", "").Is(http.StatusOK).Field("id")
		require.Equal(t, "\x00\xff", api.Call("GET /v1/events/"+id+"/payload", "").Body)
		api.Call("POST /v1/schedules/report/resume", "").Is(http.StatusOK, `"state":"active"`)

		require.NoError(t, f.DeleteQueue(t.Context(), fixture.Queue))
		f.Advance(time.Hour)
		dbtest.Eventually(t, "it fails", func() bool { return api.Call("GET /v1/schedules/report", "").Field("state") == "failing" })
		api.Call("GET /metrics", "").Is(http.StatusOK, `waybill_schedule_failing{schedule="report"} 1`)
		api.Call("DELETE /v1/schedules/report", "").Is(http.StatusNoContent)
		api.Call("POST /v1/schedules/report/run", "").Is(http.StatusNotFound)
	})
}

func TestBadScheduleIsAnsweredWithItsCause(t *testing.T) {
	api := onSQLite(t, waybill.Options{}, waybill.APIOptions{})
	api.Call("PUT /v1/sources/jobs", "{}").Is(http.StatusOK)
	const valid = `{"cron": "@daily", "queue": "jobs", `
	for body, cause := range map[string]string{
		`{"queue": "jobs"}`:                           "the cron expression is empty",
		`{"cron": "0 0 0 * * *", "queue": "jobs"}`:    "there is none for seconds",
		`{"cron": "@daily"}`:                          "has no queue",
		`{"cron": "@daily", "queue": "other"}`:        "needs a queue that has been declared",
		`{"cron": 5, "queue": "jobs"}`:                "cron cannot be this number",
		`[]`:                                          "must be a JSON object",
		valid + `"timezone": "Berlin"}`:               "the time zone Berlin is unknown",
		valid + `"time_zone": "UTC"}`:                 "unknown field",
		valid + `"payload": 1, "payload_base64": ""}`: "cannot have both",
		valid + `"payload_base64": "!"}`:              "base64",
	} {
		api.Call("PUT /v1/schedules/report", body).Is(http.StatusUnprocessableEntity, cause)
	}
	api.Call("PUT /v1/schedules/report", valid+`"payload": "`+strings.Repeat("a", 64<<10)+`"}`).Is(http.StatusRequestEntityTooLarge, "the limit is 64")
	api.Call("GET /v1/schedules", "").Is(http.StatusOK, `"items":[]`)

	api.Call("PUT /v1/schedules/report", valid+`"payload": `+strings.Repeat("[", 100)+strings.Repeat("]", 100)+"}").Is(http.StatusOK)
	api.Call("PUT /v1/schedules/report", "\uFEFF"+valid+`"payload": null, "missed": " ALL"}`).Is(http.StatusOK, `"payload":null`, `"missed":"all"`)
}
