package api_test

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

// withKey returns a client that has a new key.
func withKey(t *testing.T, admin *fixture.API, options string) *fixture.API {
	t.Helper()
	api := fixture.NewAPI(t, admin.URL)
	api.Token = admin.Call("POST /v1/keys", options).Is(http.StatusCreated).Field("token")
	return api
}

func TestPortalLinkNeedsATenantAndGrantsNoMoreThanItsMakerHas(t *testing.T) {
	each(t, func(t *testing.T, api *fixture.API) {
		const route = "POST /v1/portal/links"
		link := api.Call(route, `{"tenant": "acme", "ttl": "2h"}`).Is(http.StatusCreated, `"read_only":false`)
		require.Regexp(t, "^"+api.URL+`/portal/login\?token=\w{26}$`, link.Field("url"))
		require.WithinDuration(t, time.Now().Add(2*time.Hour), gjson.Get(link.Body, "expires_at").Time(), 30*time.Minute)

		api.Call(route, `{"tenant": "acme", "read_only": true}`).Is(http.StatusCreated, `"read_only":true`)
		withKey(t, api, `{"scopes": ["read"]}`).Call(route, `{"tenant": "acme"}`).Is(http.StatusCreated, `"read_only":true`)
		acme := withKey(t, api, `{"scopes": ["read", "subscriptions"], "tenant": "acme"}`)
		acme.Call(route, `{"tenant": "acme"}`).Is(http.StatusCreated, `"read_only":false`)
		for _, body := range []string{
			"{}", `{"tenant": ""}`, `{"tenant": " "}`, `{"tenant": null}`,
			`{"tenant": "acme", "ttl": "0s"}`, `{"tenant": "acme", "ttl": "25h"}`, `{"tenant": "acme", "ttl": 60}`,
		} {
			api.Call(route, body).Is(http.StatusUnprocessableEntity)
			acme.Call(route, body).Is(http.StatusUnprocessableEntity)
		}
	})
}

func TestPortalLinkBeginsWithThePortalsURLOrElseThePublicOne(t *testing.T) {
	for site, options := range map[string]waybill.APIOptions{
		"https://example.com/waybill": {PublicURL: "https://example.com/waybill/"},
		"https://hooks.example.com/a": {PublicURL: "https://example.com", Portal: &waybill.PortalOptions{URL: "https://hooks.example.com/a/portal/"}},
	} {
		t.Run(site, func(t *testing.T) {
			onSQLite(t, waybill.Options{}, options).Call("POST /v1/portal/links", `{"tenant": "acme"}`).
				Is(http.StatusCreated, `"url":"`+site+"/portal/login?")
		})
	}
}

func TestTenantOverItsRateIsToldWhenToTryAgain(t *testing.T) {
	api := onSQLite(t, waybill.Options{TenantLimits: waybill.TenantLimits{APIRate: 0.1}}, waybill.APIOptions{})
	api.Call("PUT /v1/tenants/globex", `{"api_rate": 1000}`).Is(http.StatusOK, `"api_rate":1000`)
	acme, globex := withKey(t, api, `{"scopes": ["read"], "tenant": "acme"}`), withKey(t, api, `{"scopes": ["read"], "tenant": "globex"}`)
	var answer fixture.Answer
	for n := 0; n < 100 && answer.Status != http.StatusTooManyRequests; n++ {
		answer = acme.Call("GET /v1/queues", "")
		globex.Call("GET /v1/queues", "").Is(http.StatusOK)
		api.Call("GET /v1/queues", "").Is(http.StatusOK)
	}
	answer.Is(http.StatusTooManyRequests, `"code":"rate_limited"`, "0.1 a second")
	seconds, err := strconv.Atoi(answer.Header.Get("Retry-After"))
	require.NoError(t, err)
	require.InDelta(t, 6, seconds, 5)

	api.Call("PUT /v1/tenants/acme", `{"api_rate": 1000}`).Is(http.StatusOK)
	acme.Call("GET /v1/queues", "").Is(http.StatusOK)
}

func TestTenantCannotHaveMoreSubscriptionsThanItsLimit(t *testing.T) {
	api := onSQLite(t, waybill.Options{}, waybill.APIOptions{})
	api.Call("PUT /v1/tenants/acme%2Feu", `{"max_subscriptions": 1}`).Is(http.StatusOK)
	api.Call("GET /v1/tenants", "").Is(http.StatusOK, `{"name":"acme/eu","max_subscriptions":1}`)
	api.Call("POST /v1/subscriptions", `{"tenant": "acme/eu"}`).Is(http.StatusCreated)
	api.Call("POST /v1/subscriptions", `{"tenant": "acme/eu"}`).Is(http.StatusConflict, "the limit is 1")
	api.Call("PUT /v1/tenants/acme%2Feu", `{"max_subscriptions": -1}`).Is(http.StatusUnprocessableEntity, "from 1 to")
	api.Call("PUT /v1/tenants/acme%2Feu", "{}").Is(http.StatusOK)
	api.Call("POST /v1/subscriptions", `{"tenant": "acme/eu"}`).Is(http.StatusCreated)
}
