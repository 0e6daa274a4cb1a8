package api_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestErasureTakesOnlyTheEventsThatMatchAllThatIsGiven(t *testing.T) {
	each(t, func(t *testing.T, api *fixture.API) {
		emit := func(tenant, subject string) string {
			return api.Call("POST /v1/events", fmt.Sprintf(`{"type": "a", "tenant": %q, "subject": %q, "payload": "planted"}`, tenant, subject)).
				Is(http.StatusAccepted).Field("id")
		}
		left := []string{emit("", "ann"), emit("acme", "ann"), emit("acme", "bob"), emit("acme", "cy"), emit("globex", "ann")}
		erase := func(options string, n int) {
			t.Helper()
			api.Call("POST /v1/erasures", options).Is(http.StatusOK, `"done":true`, fmt.Sprintf(`"events":%d,`, n))
			for _, id := range left[:n] {
				require.NotRegexp(t, "planted|ann|bob|cy\"", api.Call("GET /v1/events/"+id, "").Is(http.StatusOK, `"erased_at"`).Body)
				api.Call("GET /v1/events/"+id+"/payload", "").Is(http.StatusNotFound, "erased")
				api.Call("GET /v1/explain?id="+id, "").Is(http.StatusOK, "erased")
			}
			left = left[n:]
			for _, id := range left {
				api.Call("GET /v1/events/"+id, "").Is(http.StatusOK, "planted")
			}
		}
		api.Call("POST /v1/erasures", `{"tenant": "acme", "dry_run": true}`).Is(http.StatusOK, `"events":3,`)
		erase(`{"tenant": "globex", "event": "`+left[1]+`"}`, 0)
		erase(`{"subject": "ann"}`, 1)
		erase(`{"tenant": "acme", "subject": "ann"}`, 1)
		erase(`{"event": "`+left[0]+`"}`, 1)
		erase(`{"tenant": "acme", "note": "request 7"}`, 1)
		api.Call("GET /v1/erasures?limit=1", "").Is(http.StatusOK, `"note":"request 7"`)
		api.Call("GET /v1/events", "").Is(http.StatusOK, `"erased_at"`, "planted")
		api.Call("GET /v1/events?format=cloudevents", "").Is(http.StatusOK, "planted")
	})
}

func TestErasureWithAValueMissingIsRefused(t *testing.T) {
	api := onSQLite(t, waybill.Options{}, waybill.APIOptions{})
	for _, body := range []string{
		"", "{}", "null", `{"dry_run": true}`, `{"tenant": ""}`, `{"tenant": null}`, `{"tenant": " "}`, `{"event": "x"}`,
		`{"tenant": "acme", "subject": ""}`, `{"tenant": "acme", "subject": null}`, `{"tenant": "acme", "event": ""}`,
		`{"tenant": "acme", "subjet": "ann"}`,
	} {
		answer := api.Call("POST /v1/erasures", body)
		require.Equal(t, http.StatusUnprocessableEntity, answer.Status, "%s: %s", body, answer.Body)
	}
	api.Call("GET /v1/erasures", "").Is(http.StatusOK, `"items":[]`)
	api.Call("GET /v1/erasures/x", "").Is(http.StatusNotFound)
}
