package console_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/internal/testkit/webtest"
)

// behindProxy serves the console through a proxy that rewrites Host, takes only paths under a prefix, and removes strip
// from them. It returns the proxy's origin.
func behindProxy(t *testing.T, f *fixture.Fixture, prefix, strip string, options func(publicURL string) waybill.APIOptions) string {
	mux := http.NewServeMux()
	front := httptest.NewServer(mux)
	t.Cleanup(front.Close)
	back := fixture.Serve(t, f.Client, options(front.URL+prefix+"/"))
	target, err := url.Parse(back.URL)
	require.NoError(t, err)
	proxy := &httputil.ReverseProxy{Transport: back.Client.Transport, Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	mux.Handle(prefix+"/", http.StripPrefix(strip, proxy))
	return front.URL
}

func TestConsoleWorksUnderAPrefixWhetherOrNotTheProxyKeepsIt(t *testing.T) {
	fixture.Installed.On(t, []database.Dialect{database.SQLite}, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		populate(t, f)
		const prefix = "/ops/hooks"
		for _, strip := range []string{"", prefix} {
			site := behindProxy(t, f, prefix, strip, func(public string) waybill.APIOptions { return waybill.APIOptions{PublicURL: public} })
			v := webtest.New(t, site)
			for _, path := range []string{"", "/", "/console", "/console/dead"} {
				require.Equal(t, prefix+"/console/login", v.Get(prefix+path).Form("Log in").Action, path)
			}
			v.Get(prefix+"/console/dead").Press("Log in", "token", fixture.AdminToken).Shows(ok, "Queue by queue")
			for _, page := range v.Crawl(prefix + "/console/") {
				require.NotRegexp(t, `(href|src|action)="/console`, page.HTML, page.Path)
			}

			queue := prefix + "/console/queues/" + fixture.Queue
			page := v.Get(queue).Press("Pause").Press("Resume").Shows(ok, "It is resumed.")
			require.True(t, strings.HasPrefix(page.Path, queue+"?"), "it goes back to the queue")
			page.Press("Log out")
			v.Get(queue).Shows(ok, "Admin token or API key")

			api := fixture.NewAPI(t, site)
			api.Call("PUT "+prefix+"/v1/sources/ci", `{"provider": "none"}`).Is(ok, `"webhook_url":"`+site+prefix+`/in/ci"`)
			api.Call("POST "+prefix+"/in/ci", "{}").Is(ok)
			api.Call("GET "+prefix+"/openapi.json", "").Is(ok, `"servers":[{"url":"`+site+prefix+`"}]`)

			v.Post(prefix+"/console/login", url.Values{"token": {fixture.AdminToken}}, http.Header{"Origin": {"http://other.example"}}).Shows(http.StatusForbidden)
		}
	})
}

func TestLoginBehindAProxyThatRewritesHostNamesTheSetting(t *testing.T) {
	fixture.Installed.On(t, []database.Dialect{database.SQLite}, func(t *testing.T, db *dbtest.DB) {
		site := behindProxy(t, fixture.New(t, db, db.URL, waybill.Options{}), "", "", func(string) waybill.APIOptions { return waybill.APIOptions{} })
		webtest.New(t, site).Get("/console/").Press("Log in", "token", fixture.AdminToken).Shows(http.StatusForbidden, "set public_url")
	})
}

func TestCookieIsSecureUnderAnHTTPSPublicURLUnlessTheBrowserWentRoundIt(t *testing.T) {
	fixture.Installed.On(t, []database.Dialect{database.SQLite}, func(t *testing.T, db *dbtest.DB) {
		site := fixture.Serve(t, fixture.Open(t, db.URL, waybill.Options{}), waybill.APIOptions{PublicURL: "https://a.example/w"}).URL
		v := webtest.New(t, site)
		v.Client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		for origin, want := range map[string]bool{"": true, "https://a.example": true, site: false} {
			page := v.Post("/w/console/login", url.Values{"token": {fixture.AdminToken}}, http.Header{"Origin": {origin}})
			cookie, err := http.ParseSetCookie(page.Header.Get("Set-Cookie"))
			require.NoError(t, err)
			require.Equal(t, []any{"/w/console/", want}, []any{cookie.Path, cookie.Secure}, origin)
		}
	})
}
