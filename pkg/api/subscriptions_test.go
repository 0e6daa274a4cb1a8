package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestSubscriptionFromCreationToDeletion(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		receiver := fixture.NewReceiver(t)
		api := serve(t, db.URL, waybill.Options{Sender: waybill.SenderOptions{AllowNetworks: fixture.Loopback}},
			waybill.APIOptions{})
		api.Call("POST /v1/events", `{"type": "past", "tenant": "acme", "payload": 1}`).Is(http.StatusAccepted)
		options := fmt.Sprintf(`{"tenant": "acme", "name": "n", "url": %q, "headers": {"X-Key": "hunter2"},
			"rate_limit": 2.5, "retry_schedule": []}`, receiver.URL)
		created := api.Call("POST /v1/subscriptions", options).
			Is(http.StatusCreated, `"secret":"whsec_`, `"rate_limit":2.5`, `"header_names":["X-Key"]`)
		id := created.Field("id")
		path := "/v1/subscriptions/" + id
		for _, answer := range []fixture.Answer{
			api.Call("POST /v1/subscriptions", options), api.Call("GET "+path, ""),
			api.Call("GET /v1/subscriptions?tenant=acme", ""),
			api.Call("GET /v1/queues/"+id, ""), api.Call("PATCH "+path, "{}"),
		} {
			answer.Is(http.StatusOK, id, `"retry_schedule":[]`)
			require.NotRegexp(t, "whsec_|hunter2", answer.Body)
		}
		api.Call("GET /v1/subscriptions?tenant=", "").Is(http.StatusOK, `"items":[]`)

		receiver.AnswerWith(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = w.Write([]byte("a" + strings.Repeat("é", 600)))
		})
		api.Call("POST "+path+"/test", `{"type": "x", "payload": {"n": 1.10}}`).
			Is(http.StatusOK, `"outcome":"succeeded"`, `"status":200`, `"response":"aéé`)
		request := receiver.Next()
		require.Equal(t, `{"n": 1.10} hunter2`, string(request.Body)+" "+request.Header.Get("X-Key"))
		rotated := api.Call("POST "+path+"/rotate", `{"overlap": "1h"}`).Is(http.StatusOK, "previous_secret_expires_at")
		require.NotEqual(t, created.Field("secret"), rotated.Field("secret"))

		changed := api.Call("PATCH "+path, `{"url": null, "rate_limit": null, "retry_schedule": null, "signature": null,
			"headers": null, "enabled": false}`)
		require.NotRegexp(t, "url|rate_limit|header_names",
			changed.Is(http.StatusOK, `"retry_schedule":["5s"`, `"enabled":false`).Body)
		api.Call("POST /v1/events", `{"type": "missed", "tenant": "acme", "payload": 1}`).Is(http.StatusAccepted)
		api.Call("PATCH "+path, `{"enabled": true, "retry_schedule": []}`).Is(http.StatusOK, `"events":1`)
		api.Call("POST "+path+"/backfill", `{"since": "2020-01-01T00:00:00Z"}`).
			Is(http.StatusOK, `"queued":2`, `"done":true`)

		var first string
		_, err := fmt.Sscanf(api.Call("POST /v1/queues/"+id+"/claim", "").Is(http.StatusOK).Body,
			`{"deliveries":[{"id":"1","token":%q`, &first)
		require.NoError(t, err)
		api.Call("POST /v1/deliveries/1/fail", `{"token": "`+first+`", "error": "no"}`).Is(http.StatusNoContent)
		api.Call("GET /v1/queues/"+id+"/attempts", "").Is(http.StatusOK, `"delivery_id":"1"`)
		api.Call("GET /v1/queues/"+id+"/counts", "").Is(http.StatusOK, `"pending":1`, `"dead":1`)
		api.Call("POST /v1/queues/"+id+"/replay", "").Is(http.StatusOK, `"queued":1`, `"done":true`)
		api.Call("GET /v1/queues/"+id+"/counts", "").Is(http.StatusOK, `"pending":2`, `"dead":0`)

		api.Call("DELETE "+path, "").Is(http.StatusNoContent)
		api.Call("GET "+path, "").Is(http.StatusNotFound, "no subscription")
		api.Call("POST /v1/queues/"+id+"/replay", "").Is(http.StatusNotFound)
	})
}

func TestBadSubscriptionIsRefusedWithItsCauseAndWithoutItsSecret(t *testing.T) {
	api := onSQLite(t, waybill.Options{}, waybill.APIOptions{})
	path := "PATCH /v1/subscriptions/" + api.Call("POST /v1/subscriptions", "{}").Field("id")
	for member, want := range map[string]string{
		`"url": "example.com/hunter2"`:                                       "must start with https://",
		`"url": "file:///hunter2"`:                                           "must start with https://",
		`"url": "https://u:hunter2@example.com"`:                             "user or password",
		`"url": "https://example.com/?hunter2\n"`:                            "cannot be read",
		`"url": "http://2130706433/"`:                                        "usual form",
		`"url": "http://0x7f.1/"`:                                            "usual form",
		`"url": "http://0177.0.0.1/"`:                                        "usual form",
		`"url": "http://①②⑦.0.0.１/"`:                                         "must be ASCII",
		`"url": "http://example.com:99999/"`:                                 "port",
		`"event_types": ["a*"]`:                                              "must be exact",
		`"headers": {"Host": "hunter2"}`:                                     "set by the sender",
		`"headers": {"webhook-signature": "hunter2"}`:                        "set twice",
		`"headers": {"A": "hunter2", "a": "b"}`:                              "set twice",
		`"headers": {"A": "hunter2\r\nB: c"}`:                                "printable ASCII",
		`"headers": {"A B": "hunter2"}`:                                      "not a header's name",
		`"format": "xml"`:                                                    "is not raw",
		`"signature": {"scheme": "none"}`:                                    "is not standard-webhooks",
		`"signature": {"header": "X"}`:                                       "only with the scheme",
		`"signature": {"sceme": "x"}`:                                        "unexpected property",
		`"signature": {"scheme": "hmac-sha256-hex", "header": "Webhook-Id"}`: "set twice",
		`"rate_limit": -1`:                                                   "rate limit",
		`"max_in_flight": 10001`:                                             "from 1 to 10000",
		`"timeout": "1h"`:                                                    "to 5m",
		`"max_age": 5`:                                                       "expected string",
		`"secret": "hunter2!"`:                                               "secret",
		`"secret_ref": "hunter2"`:                                            "secret",
		`"secret": "whsec_AAAA", "secret_ref": "env:A"`:                      "secret",
		`"tenant": "a", "all_tenants": true`:                                 "tenant",
		`"mode": "fifo"`:                                                     "mode",
	} {
		for _, route := range []string{"POST /v1/subscriptions", path} {
			require.NotContains(t, api.Call(route, "{"+member+"}").Is(http.StatusUnprocessableEntity, want).Body,
				"hunter2")
		}
	}
}
