//go:build browser

package e2e

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

// twoReplicas starts two servers on one database, and returns a proxy that sends each request to the other one.
func twoReplicas(t *testing.T, db *dbtest.DB, env ...string) http.Handler {
	env = append(env, "WAYBILL_DB="+db.URL, "WAYBILL_ADMIN_TOKEN="+fixture.AdminToken, "WAYBILL_SECRET_KEY="+fixture.SecretKey,
		"WAYBILL_SENDER_ALLOW_NETWORKS=127.0.0.1")
	var replicas [2]*url.URL
	for i := range replicas {
		log := launch(t, t.TempDir(), env, "serve").Output.String() // Its URL is the public one, which is this proxy's.
		replicas[i] = &url.URL{Scheme: "http", Host: regexp.MustCompile(`msg=listening address=(\S+)`).FindStringSubmatch(log)[1]}
	}
	var turn atomic.Int32
	transport := &http.Transport{}
	t.Cleanup(transport.CloseIdleConnections)
	return &httputil.ReverseProxy{Transport: transport, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(replicas[turn.Add(1)%2])
		r.SetXForwarded()
	}}
}

func TestBrowserLetsACustomerUseThePortalByKeyboardOnAPhoneAndInAFrame(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		plain := httptest.NewUnstartedServer(nil)
		plain.Config.Handler = twoReplicas(t, db, "WAYBILL_PUBLIC_URL=http://"+plain.Listener.Addr().String()+"/hooks",
			"WAYBILL_PORTAL_NAME=Shop", "WAYBILL_PORTAL_COLOR=#ffcc00", "WAYBILL_PORTAL_BACK_URL=https://app.test/",
			"WAYBILL_PORTAL_FRAME_ORIGINS=http://app.test:*")
		plain.Start()
		t.Cleanup(plain.Close)
		api, b := fixture.NewAPI(t, plain.URL), openBrowser(t, "")
		api.Call("PUT /v1/event-types/invoice.paid", `{"description": "It was paid.", "example": {"id": "in_1"}}`).Is(http.StatusOK)
		link := api.Call("POST /v1/portal/links", `{"tenant": "acme"}`).Is(http.StatusCreated).Field("url")
		mendByKeyboard(t, b, api, link)
		useInFrames(t, b, plain, link)
	})
}

func mendByKeyboard(t *testing.T, b *browser, api *fixture.API, link string) {
	receiver := fixture.NewReceiver(t)
	enter := func(selector, then string) {
		t.Helper()
		b.tabTo(selector)
		b.load(chromedp.KeyEvent("\r"))
		require.Contains(t, b.text("main"), then)
	}
	look := func(name string) {
		t.Helper()
		b.inspect("phone-" + name)
		b.audit("phone-" + name)
	}
	b.look("light", 390)
	b.open(link)
	enter("#add", "Add an endpoint")
	b.tabTo("[name=name]")
	b.press("erp\thtp://x")
	b.tabTo("[name=picked]")
	b.press(" ")
	enter("#save", "http")
	dbtest.Eventually(t, "the mistake has the focus", func() bool { return evaluate[string](b, "document.activeElement.name ?? ''") == "url" })
	evaluate[bool](b, "document.querySelectorAll('details').forEach(d => d.open = true), document.activeElement.select(), true")
	look("mistake")
	b.press(receiver.URL)
	enter("[name=url]", "It is added.")
	b.tabTo("[data-copy]")
	b.press("\r")
	require.Equal(t, b.text(".secret"), strings.TrimSpace(evaluate[string](b, "getSelection().toString()")))
	look("secret")

	receiver.Answer(http.StatusGone)
	const paid = `{"type": "invoice.paid", "tenant": "acme", "payload": {}}`
	api.Call("POST /v1/events", paid).Is(http.StatusAccepted)
	receiver.Next()
	dbtest.Eventually(t, "it is disabled", func() bool { return strings.Contains(api.Call("GET /v1/subscriptions", "").Body, `"enabled":false`) })
	api.Call("POST /v1/events", paid).Is(http.StatusAccepted)
	receiver.Answer(http.StatusOK)
	b.load(chromedp.Reload())
	look("disabled")
	enter("#recover", "all that it missed is being sent")
	first, second := receiver.Next(), receiver.Next()
	require.NotEqual(t, first.Header.Get("Webhook-Id"), second.Header.Get("Webhook-Id"))
}

// useInFrames has third-party cookies blocked. HTTPS still gets a partitioned one, and plain HTTP none at all.
func useInFrames(t *testing.T, b *browser, plain *httptest.Server, link string) {
	secure := httptest.NewTLSServer(plain.Config.Handler)
	t.Cleanup(secure.Close)
	app := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<!doctype html><iframe src="%s" width="380" height="700"></iframe>`, html.EscapeString(r.FormValue("link")))
	}))
	t.Cleanup(app.Close)
	then := func(step, text string) {
		t.Helper()
		_, err := b.inFrame(step + `, ""`)
		require.NoError(t, err)
		dbtest.Eventually(t, "the frame shows "+text, func() bool {
			shown, _ := b.inFrame(`document.readyState == "complete" ? document.body.innerText : ""`)
			return strings.Contains(shown, text)
		})
	}
	for origin, login := range map[string]string{secure.URL: `/s/[0-9a-f]{16}/`, plain.URL: `/s/t[A-Z2-7]{26}/`} {
		b.open(strings.Replace(app.URL, "127.0.0.1", "app.test", 1) + "/?link=" + url.QueryEscape(strings.Replace(link, plain.URL, origin, 1)))
		then(`document.querySelector(".name a").click()`, "Success rate")
		then(`document.querySelector("[name=paused]").click()`, "It is paused.")
		then(`document.querySelector("[name=paused]").click()`, "It is resumed.")
		path, err := b.inFrame("location.pathname")
		require.NoError(t, err)
		require.Regexp(t, "^/hooks/portal"+login, path)
	}
	b.open(app.URL + "/?link=" + url.QueryEscape(link))
	shown, _ := b.inFrame("document.body.innerText")
	require.NotContains(t, shown, "Endpoints", "an origin that is not listed cannot frame it")
}
