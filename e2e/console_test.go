//go:build browser

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

var sections = []string{"", "queues", "events", "dead", "subscriptions", "sources", "consumers", "schedules", "event-types", "tenants", "keys", "audit", "erasures", "system", "concerns"}

func TestBrowserShowsEveryPageOfTheDemoInLightDarkAndNarrow(t *testing.T) {
	t.Parallel()
	demo := launch(t, t.TempDir(), []string{"WAYBILL_DB=sqlite:/nowhere/real.db"}, "demo")
	demo.Output.Await(t, "Ctrl-C")
	printed := regexp.MustCompile(`Console +(\S+)\s+Token +(\S+)\s+Portal +(\S+)`).FindStringSubmatch(demo.Output.String())
	require.Equal(t, demo.URL+"/console/", printed[1])
	api := fixture.NewAPI(t, demo.URL)
	api.Token = printed[2]
	dbtest.Eventually(t, "the charts have a dead letter", func() bool {
		return regexp.MustCompile(`"dead":[1-9]`).MatchString(api.Call("GET /v1/activity", "").Body)
	})

	b := openBrowser(t, demo.URL)
	b.open("/")
	b.logIn(printed[2])
	backgrounds := map[string]bool{}
	for name, look := range map[string]struct {
		scheme string
		width  int64
	}{"light": {"light", 1280}, "dark": {"dark", 1280}, "narrow": {"light", 375}} {
		b.look(look.scheme, look.width)
		for _, section := range sections {
			b.open("/console/" + section)
			b.inspect(name + "-" + section)
			if name == "light" {
				b.audit(section)
			}
		}
		b.open("/console/schedules/sales-report")
		b.follow("#run")
		b.inspect(name + "-schedule")
		b.audit(name + "-schedule")
		b.open("/console/dead")
		b.follow("form.card .name a")
		require.Contains(t, b.text(".fate"), "the receiver answered 50")
		b.inspect(name + "-event")
		b.follow(".fate h2 a")
		b.inspect(name + "-queue")
		b.audit(name + "-queue")
		b.open(strings.TrimPrefix(printed[3], demo.URL))
		require.NotRegexp(t, "acme|initech|Consumers|System", b.text("body"))
		for _, step := range [][2]string{
			{"endpoints", `nav a`}, {"endpoint", "tr:has(.badge:not(.active)) .name a"}, {"event", ".history .name a"},
			{"events", `nav [href$=events]`}, {"types", `nav [href$=types]`},
		} {
			b.follow(step[1])
			b.inspect(name + "-portal-" + step[0])
			b.audit(name + "-portal-" + step[0])
		}
		backgrounds[evaluate[string](b, "getComputedStyle(document.body).backgroundColor")] = true
	}
	require.Len(t, backgrounds, 2)
	b.open("/console/")
	require.Positive(t, evaluate[float64](b, "document.querySelector('.series.completed').getBBox().height"))
}

func TestBrowserLetsAnOperatorMendAFailureAndRunsNothingFromOutside(t *testing.T) {
	dbtest.Each(t, mendInTheConsole)
}

func mendInTheConsole(t *testing.T, db *dbtest.DB) {
	const markup = `</pre></title><img src=x onerror="document.title='ran'"><script>document.title='ran'</script>`
	site := httptest.NewUnstartedServer(nil)
	site.Config.Handler = twoReplicas(t, db, "WAYBILL_PUBLIC_URL=http://"+site.Listener.Addr().String())
	site.Start()
	t.Cleanup(site.Close)
	api, receiver, b := fixture.NewAPI(t, site.URL), fixture.NewReceiver(t), openBrowser(t, site.URL)
	b.open("/console/subscriptions")
	b.inspect("login")
	b.logIn(fixture.AdminToken)
	require.Equal(t, "Subscriptions", b.text("h1"), "it goes on to the page that was asked for")
	for _, section := range sections {
		b.open("/console/" + section)
		b.inspect("empty-" + section)
	}

	b.open("/console/subscriptions/new")
	b.fill("[name=name]", markup)
	b.fill("[name=url]", receiver.URL)
	b.follow("#save")
	first, id := b.text(".secret"), b.text("dd code")
	b.follow("#test")
	b.follow("#save")
	require.Contains(t, b.text(".notice"), "was delivered")
	require.Equal(t, "waybill.test", receiver.Next().Header.Get("Waybill-Event-Type"))
	b.follow("#rotate")
	b.follow("#save")
	second := b.text(".secret")
	require.NotEqual(t, first, second)
	b.inspect("rotated")
	b.load(chromedp.Reload())
	require.NotContains(t, b.text("main"), "whsec_", "a reload must neither rotate again nor show the secret")

	receiver.AnswerWith(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, markup, http.StatusTeapot) })
	api.Call("PATCH /v1/subscriptions/"+id, `{"retry_schedule": []}`).Is(http.StatusOK)
	quoted, err := json.Marshal(markup)
	require.NoError(t, err)
	api.Call("POST /v1/events", fmt.Sprintf(`{"type": %[1]s, "subject": %[1]s, "idempotency_key": "k-1", "payload": {"html": %s}}`,
		quoted, `"`+strings.ReplaceAll(markup, `"`, `\"`)+`"`)).Is(http.StatusAccepted)
	require.Len(t, strings.Fields(receiver.Next().Header.Get("Webhook-Signature")), 2)
	dbtest.Eventually(t, "it is dead", func() bool { return strings.Contains(api.Call("GET /v1/deliveries?state=dead", "").Body, `"dead"`) })

	b.open("/console/")
	require.Contains(t, b.text(".attention"), "1 dead letter")
	b.load(chromedp.SendKeys(chromedp.CSS(".find input"), "k-1\r"))
	b.tick(".timeline summary")
	for _, part := range []string{"h1", ".timeline pre", ".fate h2"} {
		require.Contains(t, b.text(part), markup)
	}
	require.Contains(t, b.text("#payload"), "<script>")
	require.Zero(t, evaluate[int](b, "document.querySelectorAll('script, main img').length"))
	b.inspect("hostile")

	receiver.Answer(http.StatusOK)
	b.open("/console/dead")
	b.tick(".pick input")
	b.press("\r") // That must not press a button.
	b.follow("[value=replay]")
	require.Contains(t, b.text("main"), "Replayed: 1.")
	require.Contains(t, b.text("main"), "No dead letters")
	receiver.Next()
}
