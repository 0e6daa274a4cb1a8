package portal_test

import (
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/portal"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/internal/testkit/webtest"
)

func TestMain(m *testing.M) {
	dbtest.Main(m)
}

const ok = http.StatusOK

func linkTo(api *fixture.API, options string) string {
	return api.Call("POST /v1/portal/links", options).Is(http.StatusCreated).Field("url")
}

// operatorsWords are those that no page may show. The headers and the type of a test are part of the requests.
const operatorsWords = `(?i)queue|subscription|tenant|dead|lease|pending|replay|backfill|receiver|admin|waybill[^.-]|/etc/|globex|audit\.`

func TestCustomerSetsUpMendsAndRecoversAnEndpointInTheirOwnWords(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		api := f.Serve()
		api.Call("PUT /v1/event-types/invoice.paid", `{"description": "It was paid.", "example": {"id": "in_1"}, "schema": {"type": "object"}}`).Is(ok)
		api.Call("PUT /v1/event-types/audit.secret", `{"internal": true}`).Is(ok)
		f.Subscribe(waybill.SubscriptionOptions{Tenant: "globex", Name: "globex"})
		held := f.Subscribe(waybill.SubscriptionOptions{
			Tenant: "acme", Name: "by reference", SecretRef: "file:/etc/waybill-none", QueueOptions: waybill.QueueOptions{URL: receiver.URL},
		})
		v := webtest.New(t, api.URL)
		home := v.Get(linkTo(api, `{"tenant": "acme"}`)).Shows(ok, "Endpoints")
		requireOwnWords := func() {
			t.Helper()
			for _, page := range v.Crawl(home.Path) {
				require.NotRegexp(t, operatorsWords, page.Text(), page.Path)
			}
		}

		form := home.Follow("Add an endpoint")
		for field, value := range map[string]string{"url": "htp://x", "event_types": "invoice.piad", "name": "by reference"} {
			page := form.Press("Add", "name", "erp", "url", receiver.URL, field, value)
			require.Equal(t, field, page.Mistaken(), page.Text())
			require.NotRegexp(t, operatorsWords, page.Text())
		}
		page := form.Press("Add", "name", "erp", "url", receiver.URL+"/wrong", "picked", "invoice.paid", "headers", "Authorization: Bearer 1", "retry_schedule", "1h")
		require.Regexp(t, "^whsec_", page.Shows(ok, "Event types invoice.paid").Secret())
		id := path.Base(strings.Split(page.Path, "?")[0])
		page.Follow("Send a test").Press("Send", "picked", "invoice.paid").Shows(ok, "The test event was delivered.")
		test := receiver.Next()
		require.Equal(t, []string{`{"id":"in_1"}`, "Bearer 1"}, []string{string(test.Body), test.Header.Get("Authorization")})

		paid := waybill.OutboxEvent{Type: "invoice.paid", Tenant: "acme", Payload: []byte(`{"amount": 5}`)}
		receiver.Answer(http.StatusNotFound)
		f.Publish(paid, waybill.OutboxEvent{Type: "audit.secret", Tenant: "acme"})
		f.Await(id, 1, waybill.Scheduled)
		dbtest.Eventually(t, "the other is held", func() bool { return f.Subscription(held.ID).Queue.HeldReason != "" })
		page.Reload().Shows(ok, "This endpoint is failing", "The endpoint answered 404", "Success rate 0%", "invoice.paid retrying")
		requireOwnWords()

		receiver.Answer(ok)
		edit := page.Follow("Edit").Press("Save", "url", receiver.URL)
		require.Equal(t, "headers", edit.Mistaken(), "a stored token must not follow to another URL by itself")
		edit = edit.Press("Try on recent events", "headers", "Authorization: Bearer 2", "filter", "event.payload.amount > 1").Shows(ok, "taken invoice.paid")
		edit.Press("Save").Shows(ok, "The changes are saved.").Press("Retry now")
		f.Await(id, 1, waybill.Completed)
		page.Reload().Shows(ok, "erp active", "Success rate 50%", "invoice.paid delivered", "Headers Authorization")

		receiver.Answer(http.StatusGone)
		f.Publish(paid)
		dbtest.Eventually(t, "it is disabled", func() bool { return !f.Subscription(id).Enabled })
		f.Publish(paid, paid)
		requireOwnWords()
		receiver.Answer(ok)
		page.Reload().Shows(ok, "This endpoint is disabled").Press("Recover").Shows(ok, "all that it missed is being sent")
		f.Await(id, 4, waybill.Completed)

		page.Reload().Press("Send again").Shows(ok, "Sent again: 1.")
		home.Follow("Event types").Shows(ok, "It was paid.", `"id": "in_1"`).Follow("Download as OpenAPI").Shows(ok, "3.1.0")
		page.Press("Delete for good").Shows(ok, "The endpoint is deleted.")
		requireOwnWords()
	})
}

func TestLinkOpensOnlyItsTenantAndOnlyAsFarAsItMay(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		api := f.Serve()
		own := f.Subscribe(waybill.SubscriptionOptions{Tenant: "acme", Name: "ours"})
		other := f.Subscribe(waybill.SubscriptionOptions{Tenant: "globex", Name: "theirs"})
		event := f.Publish(waybill.OutboxEvent{Type: "a", Tenant: "globex"}).String()
		v, link := webtest.New(t, api.URL), linkTo(api, `{"tenant": "acme"}`)
		home := v.Get(link).Shows(ok, "ours")
		v.Get(linkTo(api, `{"tenant": "globex"}`)).Shows(ok, "theirs")
		v.Get("/portal/").Shows(ok, "theirs")
		home.Reload().Shows(ok, "ours")
		webtest.New(t, api.URL).Get(home.Path).Shows(http.StatusUnauthorized, "Your session has ended")
		v.Get("/console/").Shows(ok, "Admin token or API key")

		values := home.Follow("ours").Form("Pause").Values
		for _, path := range []string{"endpoints/" + other.ID, "endpoints/" + other.ID + "/edit", "events/" + event, "events/" + event + "/payload", "events?tenant=globex"} {
			v.Get(home.Path + path).Shows(http.StatusNotFound)
		}
		for _, verb := range []string{"edit", "rotate", "test", "backfill", "enable", "recover", "delete", "pause", "retry", "replay", "discard"} {
			v.Post(home.Path+"endpoints/"+other.ID+"/"+verb, values, nil).Shows(http.StatusNotFound)
		}

		reader := v.Get(linkTo(api, `{"tenant": "acme", "read_only": true}`)).Shows(ok, "read-only")
		for _, page := range v.Crawl(reader.Path) {
			require.NotContains(t, page.HTML, `name="csrf"`, page.Path)
		}
		v.Get(reader.Path+"endpoints/"+own.ID+"/edit").Shows(http.StatusForbidden, "This login is read-only.")

		f.Advance(16 * time.Minute)
		v.Get(link).Shows(http.StatusUnauthorized, "This link has expired")
		home.Reload().Press("Log out").Shows(ok, "You are logged out")
		home.Reload().Shows(http.StatusUnauthorized)
		f.Advance(4 * time.Hour)
		reader.Reload().Shows(http.StatusUnauthorized)
	})
}

func TestPortalAloneCarriesTheBrandAndWorksWithoutCookies(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		logo := filepath.Join(t.TempDir(), "logo.svg")
		require.NoError(t, os.WriteFile(logo, []byte("<svg/>"), 0o600))
		site := fixture.Serve(t, f.Client, waybill.APIOptions{
			DisableIngest: true, DisableV1: true, DisableConsole: true, DisableMetrics: true,
			Portal: &waybill.PortalOptions{
				URL: "https://app.example/hooks/portal", Name: "<Shop>", Logo: logo, Color: "#fc0", BackURL: "https://app.example/settings",
				FrameOrigins: []string{"https://App.example/", "https://*.example.com"},
			},
		}).URL
		link, err := f.CreatePortalLink(t.Context(), waybill.PortalLinkOptions{Tenant: "acme"})
		require.NoError(t, err)
		v := webtest.New(t, site)
		v.Client.Jar = nil
		home := v.Get("/hooks"+link.Path).Shows(ok, "<Shop> webhooks", "Back to <Shop>")
		require.Contains(t, home.Header.Get("Content-Security-Policy"), "frame-ancestors https://app.example https://*.example.com")
		home.Follow("Add an endpoint").Press("Add", "name", "erp", "url", "https://erp.example/").Shows(ok, "It is added.")
		for _, page := range v.Crawl(home.Path) {
			require.NotRegexp(t, `(href|src|action)="/portal`, page.HTML)
		}
		v.Get("/hooks/portal/brand.css").Shows(ok, "--primary: #fc0; --on-primary: #000;")
		require.Equal(t, "image/svg+xml", v.Get("/hooks/portal/logo").Header.Get("Content-Type"))
		for _, path := range []string{"/console/", "/v1/queues", "/metrics", "/openapi.json"} {
			v.Get(path).Shows(http.StatusNotFound)
		}
	})
}

func TestMistakeInTheBrandIsNamed(t *testing.T) {
	for want, options := range map[string]portal.Options{
		"colour":       {Color: "red; }"},
		"link back":    {BackURL: "javascript:alert(1)"},
		"cannot frame": {FrameOrigins: []string{"https://a.example; script-src *"}},
		"with no path": {FrameOrigins: []string{"https://a.example/app"}},
		"like .png":    {Logo: "logo.txt"},
		"no such file": {Logo: filepath.Join(t.TempDir(), "logo.png")},
	} {
		require.ErrorContains(t, options.Validate(), want)
	}
}
