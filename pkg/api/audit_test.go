package api_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

func TestAuditLogNamesTheActorOfEachChangeNewestFirstAndHasNoSecret(t *testing.T) {
	each(t, func(t *testing.T, api *fixture.API) {
		acme := withKey(t, api, `{"name": "shop", "scopes": ["subscriptions"], "tenant": "acme"}`)
		id := acme.Call("POST /v1/subscriptions", `{"url": "https://example.com/hunter2", "headers": {"X-Key": "hunter2"}}`).
			Is(http.StatusCreated).Field("id")
		secret := acme.Call("POST /v1/subscriptions/"+id+"/rotate", "").Is(http.StatusOK).Field("secret")
		acme.Call("PATCH /v1/subscriptions/"+id, `{"url": "ftp://example.com"}`).Is(http.StatusUnprocessableEntity)
		_, token, _ := strings.Cut(api.Call("POST /v1/portal/links", `{"tenant": "acme"}`).Field("url"), "=")

		entries := func(query string) []string {
			body := api.Call("GET /v1/audit"+query, "").Is(http.StatusOK).Body
			require.NotRegexp(t, "hunter2|Everybody|"+token+"|"+acme.Token+"|"+fixture.AdminToken, body)
			require.NotContains(t, body, secret)
			var page wire.Page[wire.AuditEntry]
			require.NoError(t, json.Unmarshal([]byte(body), &page))
			return slicex.Map(page.Items, func(e wire.AuditEntry) string {
				return strings.Join([]string{e.Action, e.Actor, e.ActorName, e.Via, e.Address, e.Tenant}, ",")
			})
		}
		all := []string{
			"portal.link,admin,admin token,api,127.0.0.1,acme",
			"subscription.rotate,key_1,shop,api,127.0.0.1,acme",
			"subscription.create,key_1,shop,api,127.0.0.1,acme",
			"key.create,admin,admin token,api,127.0.0.1,acme",
			"source.create,admin,admin token,api,127.0.0.1,",
		}
		require.Equal(t, all, entries(""))
		require.Equal(t, all[1:3], entries("?actor=shop"))
		require.Equal(t, all[1:3], entries("?action=subscription&tenant=acme&target="+id))
		require.Equal(t, all[2:], entries("?cursor="+api.Call("GET /v1/audit?limit=2", "").Field("next")))
	})
}
