package api_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func listOf(item string, n int) string {
	return "[" + strings.Repeat(item+",", n-1) + item + "]"
}

func membersOf(n int) string {
	var members strings.Builder
	for i := range n {
		fmt.Fprintf(&members, `"a%d":1,`, i)
	}
	return members.String()
}

func TestBodyIsBoundedInBytesValuesAndDepthAndSoIsItsError(t *testing.T) {
	api := onSQLite(t, waybill.Options{}, waybill.APIOptions{})
	long := strings.Repeat("x", 500*units.KiB)
	for _, c := range []struct {
		route, body string
		status      int
		cause       string
	}{
		{"POST /v1/subscriptions", `{"event_types":` + listOf("1", 1_000_000) + `}`, 413, "limit of 1 MiB"},
		{"POST /v1/subscriptions", `{"event_types":` + listOf("1", 2000) + `}`, 422, "has 2002 JSON values"},
		{"POST /v1/subscriptions", `{"event_types":` + listOf("1", 1998) + `}`, 422, "expected string"},
		{"POST /v1/subscriptions", `{"headers":{` + membersOf(3000) + `"b":1}}`, 422, "JSON values"},
		{"POST /v1/subscriptions", strings.Repeat("[", 17), 422, "nested 17 deep"},
		{"POST /v1/subscriptions", `{"` + long + `":1}`, 422, "unexpected property"},
		{"POST /v1/subscriptions", `{"timeout":"` + long + `"}`, 422, ""},
		{"POST /v1/keys", `{"scopes":` + listOf(`"read"`, 5000) + `}`, 422, "JSON values"},
		{"POST /v1/deliveries/fail", `{"deliveries":` + listOf("{}", 1_000_000) + `}`, 422, "1000 items"},
		{"POST /v1/deliveries/complete", `{"deliveries":` + listOf(`{"id":"1","token":"1"}`, 1001) + `}`, 422, "<= 1000"},
		{"POST /v1/deliveries/complete", `{"deliveries":[{"id":"` + long + `","token":"1"}]}`, 200, `"code":"not_found"`},
		{"POST /v1/subscriptions/x/test", `{"` + long + `":1}`, 422, "unknown field"},
		{"POST /v1/queues/github/pause", long + long + long, 413, "limit of 1 MiB"},
		{"POST /console/login", long, 413, "limit of 128 KiB"},
		{"GET /v1/queues?" + long[:30_000], "", 422, "unknown query parameter"},

		// These have good reason to be large, and get as far as the store.
		{"POST /v1/deliveries/9/fail", `{"token":"1","error":"` + strings.Repeat(long, 15) + `"}`, 404, "no delivery 9"},
		{"POST /v1/subscriptions/x/test", `{"payload":` + listOf("[[1]]", 100_000) + `}`, 404, "no subscription"},
		{"POST /v1/events", `{"type":"a","payload":` + listOf("[[1]]", 100_000) + `}`, 202, "id"},
	} {
		answer := api.Call(c.route, c.body).Is(c.status, strings.Replace(c.cause, "<", `\u003c`, 1))
		require.Less(t, len(answer.Body), 8*units.KiB, c.route)
	}

	failures := make([]string, 1000)
	for i := range failures {
		failures[i] = fmt.Sprintf(`{"id":"%d","token":"1","error":%q,"retry_in":"1s","permanent":false}`, i, long[:4096])
	}
	api.Call("POST /v1/deliveries/fail", `{"deliveries":[`+strings.Join(failures, ",")+`]}`).Is(http.StatusOK)

	cloud := http.Header{"Authorization": {"Bearer " + api.Token}, "Content-Type": {"application/cloudevents+json"}}
	api.Send("POST /v1/events", cloud, strings.NewReader(`{`+membersOf(20_000)+`"id":"1"}`)).
		Is(http.StatusUnprocessableEntity, "20001 attributes")
}

func TestCompressedBodyIsInflatedWithinTheRoutesLimit(t *testing.T) {
	api := onSQLite(t, waybill.Options{}, waybill.APIOptions{})
	send := func(route, encoding, text string) fixture.Answer {
		var body bytes.Buffer
		compressor := gzip.NewWriter(&body)
		_, err := compressor.Write([]byte(text))
		require.NoError(t, err)
		require.NoError(t, compressor.Close())
		return api.Send(route, http.Header{"Authorization": {"Bearer " + api.Token}, "Content-Encoding": {encoding}}, &body)
	}
	send("PUT /v1/sources/a", "gzip", `{"provider":"none"}`).Is(http.StatusOK, `"provider":"none"`)
	id := send("POST /v1/events", "GZip", `{"type":"a","payload":{"b": 1}}`).Is(http.StatusAccepted).Field("id")
	require.Equal(t, `{"b": 1}`, api.Call("GET /v1/events/"+id+"/payload", "").Body)

	send("PUT /v1/sources/a", "gzip", strings.Repeat(" ", units.MiB+1)).Is(413, "once it is inflated")
	send("POST /v1/events", "gzip", strings.Repeat(" ", 16*units.MiB+1)).Is(413, "once it is inflated")
	for _, route := range []string{"PUT /v1/sources/a", "POST /v1/events"} {
		send(route, "deflate", "{}").Is(http.StatusBadRequest, "is not deflate")
		send(route, "", "{}").Is(http.StatusBadRequest, "is gzip", "Content-Encoding")
		refused := send(route, "br", "{}").Is(http.StatusUnsupportedMediaType, `"code":"unsupported_encoding"`)
		require.Equal(t, "gzip, deflate", refused.Header.Get("Accept-Encoding"))
	}
}

func TestTrailingSlashAndHEADReachTheRoute(t *testing.T) {
	api := onSQLite(t, waybill.Options{}, waybill.APIOptions{})
	id := api.Call("POST /v1/events/", `{"type":"a","payload":[1]}`).Is(http.StatusAccepted).Field("id")
	api.Call("PUT /v1/sources/a/", "{}").Is(http.StatusOK, `"name":"a"`)
	api.Call("DELETE /v1/sources/", "").Is(http.StatusMethodNotAllowed)
	api.Send("GET /v1/sources/", nil, nil).Is(http.StatusUnauthorized)
	api.Send("GET /metrics/", nil, nil).Is(http.StatusUnauthorized)
	payload := "/v1/events/" + id + "/payload"
	for _, path := range []string{"/v1/sources", "/v1/sources/a", payload, "/healthz", "/readyz", "/metrics", "/openapi.json"} {
		get, head := api.Call("GET "+path+"/", "").Is(http.StatusOK), api.Call("HEAD "+path, "").Is(http.StatusOK)
		require.Equal(t, get.Header.Get("Content-Type"), head.Header.Get("Content-Type"), path)
	}
	require.Equal(t, "3", api.Call("HEAD "+payload, "").Header.Get("Content-Length"))
}

func TestQueryIsNeverHalfRead(t *testing.T) {
	api := onSQLite(t, waybill.Options{}, waybill.APIOptions{})
	api.Call("GET /v1/events?tenant=a&tenant=a", "").Is(http.StatusOK)
	api.Call("GET /v1/events?since=2026-01-01T00:00:00%2B01:00", "").Is(http.StatusOK)
	api.Call("GET /v1/events?since=2026-01-01T00:00:00+01:00", "").Is(422, "query.since", "%2B")
	api.Call("GET /v1/events?tenant=a&tenant=b", "").Is(422, "query.tenant", "more than once")
	api.Call("GET /v1/events?tenent=a", "").Is(422, "query.tenent", "did you mean tenant?")
	api.Call("GET /v1/events?tenant=a;type=b", "").Is(400, "semicolon")
	api.Call("GET /v1/events?tenant=100%", "").Is(400, "invalid URL escape")
	api.Call("POST /v1/events?tenant=a", `{"type":"a"}`).Is(422, "query.tenant", "takes none")
	api.Call("POST /v1/queues/github/claim?wait=1s", "").Is(422, "query.wait", "takes none")
}
