package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

const enqueue = "POST /v1/queues/" + fixture.Queue + "/jobs"

func TestJobsAreEnqueuedOverHTTPSinglyAndInBatches(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		api := f.Serve()
		const job = `{"type": "mail", "payload": {"n":  12345678901234567890}, "key": "k", "unique": "unfinished", "priority": 2}`
		id := api.Call(enqueue, "\ufeff"+job+"\r\n").Is(http.StatusAccepted, `"duplicate":false`).Field("id")
		assert.JSONEq(t, `{"id": "`+id+`", "duplicate": true}`, api.Call(enqueue, job).Is(http.StatusAccepted).Body)

		var batch wire.EnqueuedBatch
		answer := api.Call(enqueue, `[{}, {"payload_base64": "AP8="}, {"delay": "1h"}, {"run_at": "2020-01-01T00:00:00+02:00", "payload": 1}]`)
		require.NoError(t, json.Unmarshal([]byte(answer.Is(http.StatusAccepted).Body), &batch))
		require.Len(t, batch.Jobs, 4)
		api.Call("GET /v1/jobs/"+batch.Jobs[2].ID, "").Is(http.StatusOK, `"state":"scheduled"`, `"finished":false`)
		assert.JSONEq(t, `{"jobs": []}`, api.Call(enqueue, `[]`).Is(http.StatusAccepted).Body)

		claimed := f.Take(10)
		assert.Equal(t, []string{`{"n":  12345678901234567890}`, "{}", "\x00\xff", "1"}, fixture.Payloads(claimed))
		assert.Equal(t, "application/json", claimed[0].Event.ContentType)
	})
}

func TestABadJobIsRefusedWithItsCauseAndItsWholeBatch(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		api := f.Serve()
		for body, cause := range map[string]string{
			`{"priority": "high"}`: "priority must be a whole number", `{"priority": 1.5}`: "priority must be a whole number",
			`{"replace": "yes"}`: "true or false", `{"delay": 30}`: "delay must be a string", `{"delay": "soon"}`: "soon",
			`{"run_at": "tomorrow"}`: "run_at must be a time", `{"to": "ada"}`: "goes in payload", `7`: "a job must be a JSON object",
			`[null]`: "must be a JSON object", `{} {}`: "more after the job", `[{}, {"priority": 11}]`: "event 1: the priority is 11",
			`{"payload": 1, "payload_base64": ""}`: "both", "[" + strings.Repeat("{},", 1000) + "{}]": "at most 1000",
		} {
			api.Call(enqueue, body).Is(http.StatusUnprocessableEntity, cause)
		}
		api.Call(enqueue, `{"type":`).Is(http.StatusBadRequest, "not JSON")
		api.Call("POST /v1/queues/none/jobs", `{}`).Is(http.StatusNotFound, "none")
		api.Call("GET /v1/jobs/nonsense", "").Is(http.StatusNotFound)
		assert.Empty(t, f.List(""))
	})
}

func TestACallerWaitsForAResultOverHTTP(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		api := f.Serve()
		job := "GET /v1/jobs/" + api.Call(enqueue, `{}`).Field("id")
		lease := f.TakeOne().Lease
		report := func(verb, members string) fixture.Answer {
			return api.Call(fmt.Sprintf("POST /v1/deliveries/%s/%s", lease.DeliveryID, verb), fmt.Sprintf(`{"token": %q, %s}`, lease.Token, members))
		}
		report("progress", `"done": 1, "total": 2`).Is(http.StatusNoContent)
		api.Call(job+"?wait=20ms", "").Is(http.StatusOK, `"progress":{"done":1,"total":2}`, `"state":"leased"`)
		api.Call(job+"?wait=1h", "").Is(http.StatusUnprocessableEntity, "5m")
		api.Call(job+"?wait=soon", "").Is(http.StatusUnprocessableEntity, "soon")

		waited := dbtest.Go(func() fixture.Answer { return api.Call(job+"?wait=5m", "") })
		report("complete", `"result": "`+strings.Repeat("x", 70_000)+`"`).Is(http.StatusRequestEntityTooLarge, "64")
		many := "[" + strings.Repeat("1,", 20_000) + "12345678901234567890]"
		report("complete", `"result": `+many).Is(http.StatusNoContent)
		dbtest.Receive(t, waited).Is(http.StatusOK, `"finished":true`, `"result":`+many)
	})
}
