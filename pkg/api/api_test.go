package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestMain(m *testing.M) {
	dbtest.Main(m)
}

// serve starts the API on a database, with a source named github.
func serve(t *testing.T, url string, options waybill.Options, apiOptions waybill.APIOptions) *fixture.API {
	t.Helper()
	api := fixture.Serve(t, fixture.Open(t, url, options), apiOptions)
	api.PutGitHub("").Is(http.StatusOK)
	return api
}

func each(t *testing.T, test func(*testing.T, *fixture.API)) {
	t.Helper()
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		test(t, serve(t, db.URL, waybill.Options{}, waybill.APIOptions{}))
	})
}

// onSQLite is for tests of what happens before any statement runs.
func onSQLite(t *testing.T, options waybill.Options, apiOptions waybill.APIOptions) *fixture.API {
	t.Helper()
	t.Parallel()
	return serve(t, fixture.Installed.New(t, database.SQLite).URL, options, apiOptions)
}

func TestAPIWithoutATokenIsRefused(t *testing.T) {
	t.Parallel()
	_, err := fixture.Open(t, dbtest.New(t, database.SQLite).URL, waybill.Options{}).Handler(waybill.APIOptions{})
	require.ErrorContains(t, err, "needs an admin token")
}

func TestBadRequestGetsAProblemThatNamesTheCause(t *testing.T) {
	api := onSQLite(t, waybill.Options{}, waybill.APIOptions{})
	const claim = "POST /v1/queues/github/claim"
	for _, c := range []struct {
		route, body string
		status      int
		cause       string
	}{
		{"GET /nope", "", 404, "no such route"},
		{"PUT /in/github", "", 405, "takes POST"},
		{"PUT /v1/sources/a%20b", "{}", 422, "letters, digits"},
		{"GET /v1/sources/%00", "", 404, "there is no source"},
		{"POST /v1/queues/nope/claim", "", 404, "there is no queue"},
		{claim, `{"max": 0}`, 422, "max is 0; it must be from 1 to 1000"},
		{claim, `{"max": 1001}`, 422, "from 1 to 1000"},
		{claim, `{"max": "5"}`, 422, "body.max: expected integer"},
		{claim, `{"maximum": 5}`, 422, "body.maximum: unexpected property"},
		{claim, `{"lease": 30}`, 422, "body.lease: expected string"},
		{claim, `{"lease": "30"}`, 422, "write one like 250ms"},
		{claim, `{"lease": "0s"}`, 422, "the lease is 0s"},
		{claim, `{"lease": "2d"}`, 422, "from 1ms to 24h"},
		{claim, `{"wait": "1h"}`, 422, "from 0s to 5m"},
		{claim, `{"max": `, 400, "unexpected end"},
		{claim, strings.Repeat(" ", 9<<20), 413, "too large"},
		{"GET /v1/deliveries?state=done", "", 422, "is not a state"},
		{"GET /v1/deliveries?status=dead", "", 422, "query.status"},
		{"GET /v1/deliveries?limit=0", "", 422, "query.limit"},
		{"GET /v1/deliveries?cursor=x", "", 422, "the cursor"},
		{"GET /v1/deliveries/x", "", 404, "is not a delivery id"},
		{"POST /v1/deliveries/9/complete", `{}`, 422, "token"},
		{"POST /v1/deliveries/9/complete", `{"token": "1"}`, 404, "no delivery 9"},
		{"POST /v1/deliveries/x/complete", `{"token": "1"}`, 404, "is not a delivery id"},
		{"POST /v1/deliveries/9/fail", `{"token": "1", "permanent": true, "retry_in": "1s"}`, 422, "permanent failure"},
		{"GET /v1/events/x/payload", "", 404, "is not an event id"},
	} {
		api.Call(c.route, c.body).Is(c.status, c.cause)
	}
}

func TestSecretIsNeverShownOrLogged(t *testing.T) {
	log := &dbtest.Log{}
	api := onSQLite(t, waybill.Options{Logger: log.Logger()}, waybill.APIOptions{})
	for _, answer := range []fixture.Answer{
		api.PutGitHub("").Is(http.StatusOK),
		api.PutGitHub(`, "typo": 1`).Is(http.StatusUnprocessableEntity),
		api.PutGitHub(`,`).Is(http.StatusBadRequest),
		api.PutGitHub(", \"mode\": \"\xff\"").Is(http.StatusBadRequest, "not UTF-8"),
		api.Call("GET /v1/sources", "").Is(http.StatusOK, `"name":"github"`),
		api.Call("GET /v1/sources/github", "").Is(http.StatusOK),
		api.Send("POST /in/github", nil, nil).Is(http.StatusUnauthorized),
	} {
		require.NotContains(t, answer.Body, "Everybody")
	}
	require.NotContains(t, log.String(), "Everybody")
	require.NotContains(t, log.String(), fixture.AdminToken)
}

func TestSourcesAndQueuesAreManagedOverHTTP(t *testing.T) {
	each(t, func(t *testing.T, api *fixture.API) {
		api.PutGitHub(`, "retry_schedule": ["250ms", "90m", "7d"], "delay": "1ms", "paused": true`).
			Is(http.StatusOK, `"retry_schedule":["250ms","1h30m","7d"]`, `"delay":"1ms"`, `"paused":true`,
				`"path":"/in/github"`)
		api.Call("PUT /v1/sources/github", `{"provider": "github", "retry_schedule": []}`).
			Is(http.StatusOK, `"retry_schedule":[]`, `"paused":true`)
		api.Webhook("push", "1", nil).Is(http.StatusOK)
		require.Empty(t, api.Claim(""))

		api.Call("POST /v1/queues/github/resume", "").Is(http.StatusOK, `"paused":false`)
		require.Len(t, api.Claim(""), 1)
		api.Call("POST /v1/queues/github/pause", "").Is(http.StatusOK, `"paused":true`)
		api.Call("PUT /v1/sources/jobs", "{}").Is(http.StatusOK)
		next := api.Call("GET /v1/queues?limit=1", "").Is(http.StatusOK, `"name":"github"`).Field("next")
		api.Call("GET /v1/queues?cursor="+next, "").Is(http.StatusOK, `"name":"jobs"`, `"next":""`)

		api.Call("DELETE /v1/queues/jobs", "").Is(http.StatusNoContent)
		api.Call("DELETE /v1/sources/github", "").Is(http.StatusNoContent)
		api.Call("GET /v1/queues", "").Is(http.StatusOK, `"items":[]`)
		api.Webhook("push", "2", nil).Is(http.StatusNotFound)
		api.Call("GET /v1/deliveries?queue=github&state=dropped", "").Is(http.StatusOK, `"queue_deleted":true`)
	})
}
