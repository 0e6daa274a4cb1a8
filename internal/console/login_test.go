package console_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/stretchr/testify/require"
	"github.com/zeebo/assert"
	"golang.org/x/oauth2"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/internal/testkit/webtest"
)

func TestSessionWorksOnEveryReplicaUntilItEndsOnAll(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		const loginPage = "Admin token or API key"
		site, replica := f.Serve().URL, fixture.New(t, f.DB, f.DB.URL, waybill.Options{}).Serve()
		stranger := webtest.New(t, site)
		stranger.Get("/console/").Press("Log in", "token", "wrong").Shows(http.StatusUnauthorized, loginPage)
		emitter, err := f.CreateKey(t.Context(), waybill.KeyOptions{Scopes: []waybill.Scope{waybill.ScopeEmit}})
		require.NoError(t, err)
		stranger.Get("/console/").Press("Log in", "token", emitter.Token).Shows(http.StatusForbidden, loginPage)

		address, err := url.Parse(site + "/console/")
		require.NoError(t, err)
		cookieOf := func(v *webtest.Visitor) http.Header {
			return http.Header{"Cookie": {v.Client.Jar.Cookies(address)[0].String()}}
		}
		reader, key := logInWith(t, f, site, "", waybill.ScopeRead)
		require.NotContains(t, cookieOf(reader).Get("Cookie"), key.Token)
		replica.Send("GET /console/", cookieOf(reader), nil).Is(ok, "<h1>Overview")
		replica.Send("GET /v1/queues", cookieOf(reader), nil).Is(http.StatusUnauthorized)
		require.NoError(t, f.RevokeKey(t.Context(), key.ID))
		reader.Get(replica.URL+"/console/").Shows(ok, loginPage, "revoked")

		admin := logIn(t, site, fixture.AdminToken)
		earlierTab := admin.Get("/console/").Form("Log out")
		admin.Get("/console/login").Press("Log in", "token", fixture.AdminToken)
		admin.Get("/console/audit").Shows(ok, "login.refuse", "login.start", "key.revoke")
		stolen := cookieOf(admin)
		require.NotContains(t, earlierTab.Send().Shows(ok, loginPage).Text(), "ended")
		replica.Send("GET /console/", stolen, nil).Is(ok, loginPage)

		admin.Client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		answer := admin.Post("/console/login", url.Values{"token": {fixture.AdminToken}, "next": {"https://example.com"}}, http.Header{"X-Forwarded-Proto": {"https"}})
		require.Equal(t, "/console/", answer.Header.Get("Location"))
		require.Contains(t, answer.Header.Get("Set-Cookie"), "HttpOnly; Secure; SameSite=Lax")
	})
}

// identityProvider stands in for one. It logs everybody in at once, with the claims that it has been given.
type identityProvider struct {
	url    string
	claims atomic.Value
}

func newIdentityProvider(t *testing.T) *identityProvider {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	mux, p := http.NewServeMux(), new(identityProvider)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	p.url = server.URL
	discovery := &oidctest.Server{
		PublicKeys: []oidctest.PublicKey{{PublicKey: private.Public(), KeyID: "1", Algorithm: "ES256"}}, Algorithms: []string{"ES256"},
	}
	discovery.SetIssuer(p.url)
	mux.Handle("/", discovery)
	mux.HandleFunc("/auth", func(w http.ResponseWriter, r *http.Request) {
		back := url.Values{"state": {r.FormValue("state")}, "code": {r.FormValue("nonce") + " " + r.FormValue("code_challenge")}}
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+back.Encode(), http.StatusFound)
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		nonce, challenge, _ := strings.Cut(r.FormValue("code"), " ")
		if _, secret, _ := r.BasicAuth(); secret != "shh" || challenge != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) {
			http.Error(w, "no", http.StatusBadRequest)
			return
		}
		claims := map[string]any{"iss": p.url, "aud": "waybill", "sub": "u1", "exp": time.Now().Add(time.Hour).Unix(), "nonce": nonce}
		assert.NoError(t, json.Unmarshal([]byte(p.claims.Load().(string)), &claims))
		text, _ := json.Marshal(claims)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": "a", "token_type": "bearer", "id_token": %q}`, oidctest.SignIDToken(private, "1", "ES256", string(text)))
	})
	return p
}

func TestOIDCGivesTheScopesOfTheGroupsAndNothingToAnybodyElse(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		const button = "Log in with your organisation"
		provider := newIdentityProvider(t)
		site := behindProxy(t, f, "/ops", "", func(public string) waybill.APIOptions {
			return waybill.APIOptions{PublicURL: public, OIDC: &waybill.OIDCOptions{
				Issuer: provider.url, ClientID: "waybill", ClientSecret: "shh", GroupsClaim: "realm.roles",
				Groups: map[waybill.Scope][]string{waybill.ScopeAdmin: {"platform"}, waybill.ScopeInspect: {"support"}},
			}}
		})
		logInAs := func(claims string) (*webtest.Visitor, webtest.Page) {
			provider.claims.Store(claims)
			v := webtest.New(t, site)
			return v, v.Get("/ops/console/dead").Follow(button)
		}
		support, page := logInAs(`{"sub": "u2", "realm": {"roles": "support"}}`)
		page.Shows(ok, "No dead letters")
		support.Get("/ops/console/keys").Shows(http.StatusForbidden)

		for claims, reason := range map[string]string{
			`{"realm": {"roles": ["sales"]}}`:                      "none of the groups",
			`{"groups": ["platform"]}`:                             `no claim "realm.roles"`,
			`{"realm": {"roles": ["platform"]}, "aud": "another"}`: "not valid",
			`{"realm": {"roles": ["platform"]}, "exp": 1}`:         "not valid",
			`{"realm": {"roles": ["platform"]}, "nonce": "old"}`:   "not for this login",
		} {
			v, page := logInAs(claims)
			require.Contains(t, page.Text(), reason)
			v.Get("/ops/console/").Shows(ok, button)
		}
		webtest.New(t, site).Get("/ops/console/oidc/callback?code=x&state=y").Shows(http.StatusUnauthorized, "another browser")

		admin, _ := logInAs(`{"email": "ops@example.com", "realm": {"roles": ["sales", "platform"]}}`)
		admin.Get("/ops/console/consumers/new").Press("Add", "name", "ledger").Shows(ok, "is added")
		admin.Get("/ops/console/audit?actor=oidc:u1").Shows(ok, "ops@example.com", "ledger", "login.refuse")
	})
}
