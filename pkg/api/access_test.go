package api_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

// reach is what a route is about, and so what a tenant's key gets from it.
type reach int

const (
	public    reach = iota // It takes no token.
	operators              // It is no tenant's, so a tenant gets 404.
	owned                  // It names something of acme's, so another tenant gets 404.
	filtered               // It answers every tenant, with its own part.
)

type routeCase struct {
	reach  reach
	scopes string // Those besides admin that open it.
	body   string
	// What a key that reaches it gets. Several are conflicts, so that each key finds things as the one before did.
	status int
}

const (
	staleToken = `{"token": "1"}`
	staleBatch = `{"deliveries": [{"id": "DELIVERY", "token": "1"}]}`

	privateSchedule = `{"cron": "@every 24h", "queue": "github", "payload": "` + secretText + `"}`
)

// routeCases must have every operation in the OpenAPI document.
var routeCases = map[string]routeCase{
	"POST /in/{source}": {public, "", "", 401}, "GET /healthz": {public, "", "", 200},
	"GET /readyz": {public, "", "", 200},

	"GET /metrics":                    {operators, "read inspect", "", 200},
	"GET /v1/sources":                 {operators, "read inspect", "", 200},
	"GET /v1/sources/{name}":          {operators, "read inspect", "", 200},
	"PUT /v1/sources/{name}":          {operators, "", `{"provider": "github"}`, 200},
	"POST /v1/sources/{name}/rotate":  {operators, "", `{"secret": "new"}`, 200},
	"GET /v1/keys":                    {operators, "", "", 200},
	"POST /v1/keys":                   {operators, "", `{"scopes": ["read"]}`, 201},
	"GET /v1/keys/{id}":               {operators, "", "", 200},
	"DELETE /v1/keys/{id}":            {operators, "", "", 204},
	"GET /v1/outbox/rejected":         {operators, "read inspect", "", 200},
	"GET /v1/consumers":               {operators, "read inspect", "", 200},
	"GET /v1/consumers/{name}":        {operators, "read inspect", "", 200},
	"PUT /v1/consumers/{name}":        {operators, "work", "", 200},
	"POST /v1/consumers/{name}/seek":  {operators, "", `{"position": 0}`, 200},
	"POST /v1/consumers/{name}/claim": {operators, "work", "", 200},

	"GET /v1/schedules":                {operators, "read inspect", "", 200},
	"GET /v1/schedules/{name}":         {operators, "read inspect", "", 200},
	"PUT /v1/schedules/{name}":         {operators, "", privateSchedule, 200},
	"POST /v1/schedules/{name}/pause":  {operators, "", "", 200},
	"POST /v1/schedules/{name}/resume": {operators, "", "", 200},
	"POST /v1/schedules/{name}/run":    {operators, "", "", 200},
	"DELETE /v1/schedules/{name}":      {operators, "", "", 204},

	"GET /v1/catalogue/openapi":     {filtered, "read inspect subscriptions", "", 200},
	"GET /v1/event-types":           {filtered, "read inspect subscriptions", "", 200},
	"GET /v1/event-types/{type}":    {filtered, "read inspect subscriptions", "", 200},
	"PUT /v1/event-types/{type}":    {operators, "", "{}", 200},
	"DELETE /v1/event-types/{type}": {operators, "", "", 204},

	"GET /v1/audit":                 {operators, "", "", 200},
	"POST /v1/erasures":             {operators, "", `{"subject": "nobody"}`, 200},
	"GET /v1/erasures":              {operators, "", "", 200},
	"GET /v1/erasures/{id}":         {operators, "", "", 200},
	"POST /v1/erasures/{id}/resume": {operators, "", "", 200},
	"GET /v1/tenants":               {operators, "read inspect", "", 200},
	"GET /v1/tenants/{name}":        {operators, "read inspect", "", 200},
	"PUT /v1/tenants/{name}":        {operators, "", `{"max_subscriptions": 1000}`, 200},
	"POST /v1/portal/links":         {owned, "read", `{"tenant": "acme"}`, 201},
	"POST /v1/portal/logout":        {owned, "subscriptions", `{"tenant": "acme"}`, 204},

	"POST /v1/consumers/{name}/ack":     {operators, "work", staleToken, 409},
	"POST /v1/consumers/{name}/extend":  {operators, "work", staleToken, 409},
	"POST /v1/consumers/{name}/fail":    {operators, "work", staleToken, 409},
	"POST /v1/consumers/{name}/release": {operators, "work", staleToken, 409},

	"POST /v1/queues/{queue}/jobs": {operators, "enqueue", "{}", 202},
	"GET /v1/jobs/{id}":            {operators, "read inspect enqueue", "", 200},

	"POST /v1/events":        {filtered, "emit", `{"type": "other"}`, 202},
	"GET /v1/events":         {filtered, "read inspect", "", 200},
	"GET /v1/events/search":  {filtered, "read inspect", "", 200},
	"GET /v1/deliveries":     {filtered, "read inspect", "", 200},
	"GET /v1/queues":         {filtered, "read inspect", "", 200},
	"GET /v1/status":         {filtered, "read inspect", "", 200},
	"GET /v1/concerns":       {filtered, "read inspect subscriptions", "", 200},
	"GET /v1/activity":       {filtered, "read inspect", "", 200},
	"POST /v1/previews":      {filtered, "read subscriptions", "{}", 200},
	"GET /v1/subscriptions":  {filtered, "read inspect subscriptions", "", 200},
	"POST /v1/subscriptions": {filtered, "subscriptions", `{"event_types": ["none"]}`, 201},

	"POST /v1/deliveries/complete": {filtered, "work", staleBatch, 200},
	"POST /v1/deliveries/extend":   {filtered, "work", staleBatch, 200},
	"POST /v1/deliveries/fail":     {filtered, "work", staleBatch, 200},
	"POST /v1/deliveries/release":  {filtered, "work", staleBatch, 200},

	"GET /v1/explain":                      {owned, "read inspect", "", 200},
	"GET /v1/events/{id}":                  {owned, "read inspect", "", 200},
	"GET /v1/events/{id}/payload":          {owned, "read", "", 200},
	"GET /v1/subscriptions/{id}":           {owned, "read inspect subscriptions", "", 200},
	"PATCH /v1/subscriptions/{id}":         {owned, "subscriptions", "{}", 200},
	"POST /v1/subscriptions/{id}/rotate":   {owned, "subscriptions", "", 200},
	"POST /v1/subscriptions/{id}/test":     {owned, "subscriptions", "", 409},
	"POST /v1/subscriptions/{id}/backfill": {owned, "subscriptions", `{"since": "2020-01-01T00:00:00Z"}`, 200},
	"POST /v1/subscriptions/{id}/recover":  {owned, "subscriptions", "", 200},
	"GET /v1/queues/{queue}/success":       {owned, "read inspect", "", 200},
	"POST /v1/queues/{queue}/retry":        {owned, "subscriptions", "", 200},
	"POST /v1/queues/{queue}/discard":      {owned, "subscriptions", "", 200},
	"POST /v1/deliveries/{id}/retry":       {owned, "subscriptions", "", 409},
	"GET /v1/queues/{queue}":               {owned, "read inspect", "", 200},
	"GET /v1/queues/{queue}/counts":        {owned, "read inspect", "", 200},
	"GET /v1/queues/{queue}/attempts":      {owned, "read inspect", "", 200},
	"POST /v1/queues/{queue}/claim":        {owned, "work", "", 200},
	"POST /v1/queues/{queue}/pause":        {owned, "subscriptions", "", 200},
	"POST /v1/queues/{queue}/resume":       {owned, "subscriptions", "", 200},
	"POST /v1/queues/{queue}/replay":       {owned, "subscriptions", "", 200},
	"GET /v1/deliveries/{id}":              {owned, "read inspect", "", 200},
	"POST /v1/deliveries/{id}/replay":      {owned, "subscriptions", "", 409},
	"POST /v1/deliveries/{id}/cancel":      {owned, "subscriptions", "", 409},
	"POST /v1/deliveries/{id}/discard":     {owned, "subscriptions", "", 200},
	"POST /v1/deliveries/{id}/complete":    {owned, "work", staleToken, 409},
	"POST /v1/deliveries/{id}/extend":      {owned, "work", staleToken, 409},
	"POST /v1/deliveries/{id}/progress":    {owned, "work", staleToken, 409},
	"POST /v1/deliveries/{id}/fail":        {owned, "work", staleToken, 409},
	"POST /v1/deliveries/{id}/release":     {owned, "work", staleToken, 409},

	"DELETE /v1/sources/{name}":       {operators, "", "", 204},
	"DELETE /v1/consumers/{name}":     {operators, "", "", 204},
	"DELETE /v1/outbox/rejected/{id}": {operators, "", "", 204},
	"DELETE /v1/subscriptions/{id}":   {owned, "subscriptions", "", 204},
	"DELETE /v1/queues/{queue}":       {owned, "", "", 204},
}

// acrossQueues are the routes that are about more than any list of queues, with what a key that has such a list gets.
var acrossQueues = map[string]int{
	"GET /metrics": 404, "GET /v1/activity": 404, "GET /v1/events": 404, "GET /v1/events/search": 404, "POST /v1/previews": 404,
	"GET /v1/outbox/rejected": 404, "GET /v1/tenants": 404, "GET /v1/tenants/{name}": 404,
	"POST /v1/portal/links": 404, "POST /v1/portal/logout": 404, "POST /v1/subscriptions": 403, "POST /v1/events": 403,
}

// secretText is in every payload, metadata and header of a world.
const secretText = "confidential"

// world is what the routes are pointed at: a source, a consumer, and acme's subscription with a dead letter that was
// replayed.
type world struct {
	*fixture.API
	t                                           *testing.T
	db                                          *dbtest.DB
	subscription, delivery, event, erasure, job string
}

func newWorld(t *testing.T, db *dbtest.DB) *world {
	w := &world{API: serve(t, db.URL, waybill.Options{}, waybill.APIOptions{}), t: t, db: db}
	w.Call("PUT /v1/consumers/billing", "").Is(http.StatusOK)
	w.Call("PUT /v1/event-types/listed", "").Is(http.StatusOK)
	w.Call("PUT /v1/event-types/private.note", `{"internal": true}`).Is(http.StatusOK)
	w.erasure = w.Call("POST /v1/erasures", `{"subject": "nobody"}`).Is(http.StatusOK).Field("id")
	w.job = w.Webhook("private", "1", []byte(`"`+secretText+`"`)).Is(http.StatusOK).Field("id")
	job := w.Claim("")[0]
	w.Call("POST /v1/deliveries/"+job.ID+"/progress", fmt.Sprintf(`{"token": %q, "message": %q}`, job.Token, secretText)).Is(http.StatusNoContent)
	w.Call("POST /v1/deliveries/"+job.ID+"/complete", fmt.Sprintf(`{"token": %q, "result": %q}`, job.Token, secretText)).Is(http.StatusNoContent)
	w.Call("PUT /v1/schedules/nightly", privateSchedule).Is(http.StatusOK)
	w.subscription = w.Call("POST /v1/subscriptions", `{"tenant": "acme", "event_types": ["private"]}`).Field("id")
	w.event = w.Call("POST /v1/events", fmt.Sprintf(`{"type": "private", "tenant": "acme", "payload": %[1]q, "metadata": {"a": %[1]q}}`, secretText)).Field("id")
	w.Call("GET /v1/events/"+w.event, "").Is(http.StatusOK)
	var claim struct{ Deliveries []fixture.Claimed }
	require.NoError(t, json.Unmarshal([]byte(w.Call("POST /v1/queues/"+w.subscription+"/claim", "").Body), &claim))
	w.delivery = claim.Deliveries[0].ID
	w.Call("POST /v1/deliveries/"+w.delivery+"/fail", `{"permanent": true, "token": "`+claim.Deliveries[0].Token+`"}`).
		Is(http.StatusNoContent)
	w.Call("POST /v1/deliveries/"+w.delivery+"/replay", "").Is(http.StatusOK)
	return w
}

// aim fills in a route's wildcard. One that removes something gets a new thing to remove.
func (w *world) aim(route string) string {
	kind := strings.Split(route, "/")[min(2, strings.Count(route, "/"))]
	target := map[string]string{
		"{source}": "github", "sources": "github", "consumers": "billing", "keys": "key_1", "events": w.event,
		"subscriptions": w.subscription, "queues": w.subscription, "deliveries": w.delivery, "event-types": "listed",
		"erasures": w.erasure, "tenants": "acme", "jobs": w.job, "schedules": "nightly",
	}[kind]
	switch {
	case kind == "explain":
		return route + "?id=" + w.event
	case strings.HasSuffix(route, "/jobs"):
		target = "github"
	case !strings.HasPrefix(route, "DELETE") || kind == "keys":
	case kind == "schedules":
		target = w.Call("PUT /v1/schedules/spare", privateSchedule).Field("name")
	case kind == "outbox":
		w.db.Exec(w.t, "INSERT INTO waybill_rejected (reason, rejected_at, type) VALUES ('', 1, '')")
		target = dbtest.Value[string](w.t, w.db, "SELECT max(id) FROM waybill_rejected")
	case kind == "sources" || kind == "consumers" || kind == "event-types":
		target = w.Call("PUT /v1/"+kind+"/spare-"+kind, "{}").Field("name")
	default:
		target = w.Call("POST /v1/subscriptions", `{"tenant": "acme", "event_types": ["none"]}`).Field("id")
	}
	return strings.NewReplacer("{source}", target, "{name}", target, "{id}", target, "{queue}", target, "{type}", target).
		Replace(route)
}

type keyCase struct {
	scope, tenant, token string
	// queues is own for a key that is limited to the world's queues, and other for one that is limited to another.
	queues string
}

func (c routeCase) statusFor(route string, key keyCase) int {
	isListOfQueues := route == "GET /v1/sources" || route == "GET /v1/consumers" || route == "GET /v1/schedules"
	switch {
	case c.reach == public:
	case key.scope == "":
		return http.StatusUnauthorized
	case key.scope != "admin" && !strings.Contains(c.scopes, key.scope):
		return http.StatusForbidden
	case key.tenant != "" && c.reach == operators, key.tenant == "globex" && c.reach == owned:
		return http.StatusNotFound
	case key.queues != "" && acrossQueues[route] != 0:
		return acrossQueues[route]
	case key.queues == "other" && c.reach != filtered && !isListOfQueues:
		return http.StatusNotFound
	case key.queues == "own" && route == "DELETE /v1/subscriptions/{id}": // It is aimed at a new one.
		return http.StatusNotFound
	}
	return c.status
}

// everyKindOfKey also has those that do not work, which have no scope.
func (w *world) everyKindOfKey() []keyCase {
	create := func(options string) fixture.Answer { return w.Call("POST /v1/keys", options).Is(http.StatusCreated) }
	revoked := create(`{"scopes": ["admin"]}`)
	w.Call("DELETE /v1/keys/"+revoked.Field("id"), "").Is(http.StatusNoContent)
	expired := create(`{"scopes": ["admin"], "expires_at": "2999-01-01T00:00:00Z"}`)
	w.db.Exec(w.t, "UPDATE waybill_api_keys SET expires_at = 1 WHERE expires_at IS NOT NULL")
	keys := []keyCase{
		{scope: "admin", token: fixture.AdminToken}, {token: ""}, {token: "wrong"}, {token: "wbk_WRONG"},
		{token: revoked.Field("token")}, {token: expired.Field("token")},
	}
	for _, scope := range []string{"admin", "emit", "enqueue", "work", "read", "inspect", "subscriptions"} {
		for key, member := range map[keyCase]string{
			{}: `"expires_at": "2999-01-01T00:00:00Z"`, {tenant: "acme"}: `"tenant": "acme"`, {tenant: "globex"}: `"tenant": "globex"`,
			{queues: "own"}: `"queues": ["github", "billing", "` + w.subscription + `"]`, {queues: "other"}: `"queues": ["other"]`,
		} {
			if scope != "admin" || key.queues == "" {
				key.scope, key.token = scope, create(fmt.Sprintf(`{"scopes": [%q], %s}`, scope, member)).Field("token")
				keys = append(keys, key)
			}
		}
	}
	return keys
}

func TestEveryRouteAnswersEveryKindOfKeyAsItShould(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		w := newWorld(t, db)
		keys := w.everyKindOfKey()
		documented := documentedScopes(t, w.API)
		require.ElementsMatch(t, slices.Collect(maps.Keys(routeCases)), slices.Collect(maps.Keys(documented)))
		for route, c := range routeCases {
			if c.reach != public {
				assert.Equal(t, strings.Fields(c.scopes+" admin"), documented[route], route)
			}
			aimed := w.aim(route)
			for _, key := range keys {
				answer := w.Send(aimed, http.Header{"Authorization": {"Bearer " + key.token}},
					strings.NewReader(strings.Replace(c.body, "DELIVERY", w.delivery, 1)))
				assert.Equal(t, c.statusFor(route, key), answer.Status, "%s with %+v: %s", route, key, answer.Body)
				w.assertShowsOnlyWhatItMay(t, key, route, answer)
				if answer.Status == http.StatusNoContent {
					aimed = w.aim(route)
				}
			}
		}
	})
}

func (w *world) assertShowsOnlyWhatItMay(t *testing.T, key keyCase, route string, answer fixture.Answer) {
	if (key.tenant == "globex" || key.queues == "other") && answer.Status < http.StatusBadRequest {
		assert.NotRegexp(t, `acme|"private"|github|billing|"system"|"status":409|`+w.subscription, answer.Body, route)
	}
	if key.tenant != "" {
		assert.NotContains(t, answer.Body, "private.note", route)
	}
	if key.scope == "inspect" {
		assert.NotContains(t, answer.Body, secretText, route)
	}
}

func documentedScopes(t *testing.T, api *fixture.API) map[string][]string {
	var document struct {
		Paths map[string]map[string]struct{ Security []struct{ Bearer []string } }
	}
	require.NoError(t, json.Unmarshal([]byte(api.Send("GET /openapi.json", nil, nil).Is(http.StatusOK).Body),
		&document))
	scopes := map[string][]string{}
	for path, operations := range document.Paths {
		for method, operation := range operations {
			route := strings.ToUpper(method) + " " + path
			scopes[route] = nil
			for _, alternative := range operation.Security {
				scopes[route] = append(scopes[route], alternative.Bearer...)
			}
		}
	}
	return scopes
}

func TestKeyCannotReachPastItsLimitsThroughABodyOrAParameter(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		w := newWorld(t, db)
		as := func(options string) *fixture.API {
			api := fixture.NewAPI(t, w.URL)
			api.Token = w.Call("POST /v1/keys", options).Field("token")
			return api
		}
		acme, manager := as(`{"scopes": ["admin"], "tenant": "acme"}`), as(`{"scopes": ["subscriptions"]}`)
		own := "/v1/subscriptions/" + w.subscription
		referring := "/v1/subscriptions/" + w.Call("POST /v1/subscriptions",
			`{"tenant": "acme", "secret_ref": "env:SHARED"}`).Field("id")
		withHeaders := "/v1/subscriptions/" + w.Call("POST /v1/subscriptions",
			`{"tenant": "acme", "headers": {"Authorization": "Bearer x"}}`).Field("id")
		everybody := w.Call("POST /v1/subscriptions", `{"all_tenants": true}`).Field("id")
		for _, c := range []struct {
			api         *fixture.API
			route, body string
			status      int
		}{
			{acme, "POST /v1/events", `{"type": "a", "tenant": "globex"}`, 404},
			{acme, "POST /v1/events", `[{"type": "a"}, {"type": "waybill.delivery.dead"}]`, 403},
			{acme, "POST /v1/events", `{"type": "a", "source": "/waybill/track"}`, 403},
			{acme, "POST /v1/subscriptions", `{"tenant": "globex"}`, 404},
			{acme, "POST /v1/subscriptions", `{"all_tenants": true}`, 403},
			{acme, "POST /v1/subscriptions", `{"event_types": ["waybill.*"]}`, 403},
			{acme, "POST /v1/subscriptions", `{"secret_ref": "env:HOME"}`, 403},
			{acme, "PATCH " + own, `{"event_types": ["a", "waybill.delivery.dead"]}`, 403},
			{acme, "POST " + own + "/rotate", `{"secret_ref": "file:/etc/hostname"}`, 403},
			{acme, "POST " + own + "/test", `{"type": "waybill.delivery.dead"}`, 403},
			{acme, "PATCH " + referring, `{"url": "https://example.com"}`, 403},
			{acme, "POST " + referring + "/rotate", `{"overlap": "0s"}`, 403},
			{acme, "PATCH " + withHeaders, `{"url": "https://example.com"}`, 403},
			{manager, "PATCH " + withHeaders, `{"url": "https://example.com"}`, 403},
			{acme, "PATCH " + withHeaders, `{"url": "https://example.com", "headers": {"Authorization": "Bearer y"}}`,
				200},
			{acme, "GET /v1/subscriptions/" + everybody, "", 404},
			{acme, "GET /v1/subscriptions?tenant=globex", "", 404},
			{acme, "GET /v1/events?tenant=globex", "", 404},
			{acme, "GET /v1/events/search?tenant=globex", "", 404},
			{acme, "GET /v1/events/search?type=waybill.*", "", 403},
			{acme, "GET /v1/deliveries?queue=github", "", 404},
			{acme, "GET /v1/deliveries/1", "", 404},
			{acme, "GET /v1/explain?id=1", "", 404},
			{acme, "POST /v1/queues/github/claim", "", 404},
			{acme, "PUT /v1/sources/new", "{}", 404},
			{manager, "POST /v1/subscriptions", `{"secret_ref": "env:HOME"}`, 403},
			{manager, "POST /v1/queues/github/pause", "", 404},
			{manager, "POST /v1/deliveries/1/cancel", "", 404},
			{w.API, "POST /v1/keys", `{"scopes": ["read"], "tenant": ""}`, 422},
			{w.API, "POST /v1/keys", `{"scopes": ["read"], "tenant": null}`, 422},
			{w.API, "POST /v1/keys", `{"scopes": []}`, 422},
			{w.API, "POST /v1/keys", `{"scopes": ["read"], "queues": []}`, 422},
			{w.API, "POST /v1/keys", `{"scopes": ["read"], "queues": null}`, 422},
			{w.API, "POST /v1/keys", `{"scopes": ["read"], "queues": [""]}`, 422},
			{w.API, "POST /v1/keys", `{"scopes": ["admin"], "queues": ["github"]}`, 422},
			{w.API, "POST /v1/keys", `{"scopes": ["read"], "expires_at": "2020-01-01T00:00:00Z"}`, 422},
			{acme, "GET /v1/event-types/private.note", "", 404},
			{acme, "POST /v1/portal/links", `{"tenant": "globex"}`, 404},
		} {
			answer := c.api.Call(c.route, c.body)
			assert.Equal(t, c.status, answer.Status, "%s %s: %s", c.route, c.body, answer.Body)
		}

		id := acme.Call("POST /v1/events", `{"type": "mine"}`).Field("id")
		require.Equal(t, "acme", w.Call("GET /v1/events/"+id, "").Field("tenant"))
		require.Equal(t, "acme", acme.Call("POST /v1/subscriptions", "{}").Field("tenant"))
		for _, route := range []string{
			"GET /v1/deliveries?event=" + id, "GET /v1/explain?id=" + id, "GET /v1/events", "GET /v1/events/search",
		} {
			require.NotRegexp(t, everybody+`|billing|"waybill\.`, acme.Call(route, "").Is(http.StatusOK, id).Body,
				route)
		}
	})
}

func TestTokenIsAskedForHoweverThePathIsSpelled(t *testing.T) {
	api := onSQLite(t, waybill.Options{}, waybill.APIOptions{})
	for _, path := range []string{"//v1/sources", "/x/../v1/sources", "/%761/sources", "/v1/nothing"} {
		api.Send("GET "+path, nil, nil).Is(http.StatusUnauthorized)
	}
	for _, credentials := range []string{"Bearer", "Basic " + fixture.AdminToken, fixture.AdminToken} {
		api.Send("GET /v1/sources", http.Header{"Authorization": {credentials}}, nil).Is(http.StatusUnauthorized)
	}
}
