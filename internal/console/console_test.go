package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/internal/testkit/webtest"
)

func TestMain(m *testing.M) {
	dbtest.Main(m)
}

const ok = http.StatusOK

func logIn(t *testing.T, site, token string) *webtest.Visitor {
	v := webtest.New(t, site)
	v.Get("/console/").Press("Log in", "token", token).Shows(ok, "Overview")
	return v
}

func logInWith(t *testing.T, f *fixture.Fixture, site, tenant string, scopes ...waybill.Scope) (*webtest.Visitor, waybill.Key) {
	key, err := f.CreateKey(t.Context(), waybill.KeyOptions{Tenant: tenant, Scopes: scopes})
	require.NoError(t, err)
	return logIn(t, site, key.Token), key
}

// asAdmin runs a test on each dialect, for somebody who has logged in with the admin token.
func asAdmin(t *testing.T, test func(*testing.T, *fixture.Fixture, *webtest.Visitor)) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) { test(t, f, logIn(t, f.Serve().URL, fixture.AdminToken)) })
}

func crawl(v *webtest.Visitor) string {
	return strings.Join(slicex.Map(v.Crawl("/console/"), func(p webtest.Page) string { return p.HTML }), "")
}

const markup = `"><script>x</script>`

// populate leaves a dead letter for the operator, and one for each of two tenants. It returns those tenants' dead letters.
func populate(t *testing.T, f *fixture.Fixture) (acme, globex waybill.Delivery) {
	f.Dead(waybill.NewEvent{Type: markup, Subject: markup, Key: markup, Payload: []byte("\xff\x00" + markup), Metadata: []byte(`{"a": "<script>"}`)})
	f.Register(waybill.ConsumerOptions{})
	dead := func(tenant string) waybill.Delivery {
		id := f.Subscribe(waybill.SubscriptionOptions{Tenant: tenant, Name: tenant + markup}).ID
		f.Publish(waybill.OutboxEvent{Type: "order.of." + tenant, Tenant: tenant, Payload: []byte("private " + markup)})
		claimed, err := f.Claim(t.Context(), id, waybill.ClaimOptions{Max: 1})
		require.NoError(t, err)
		require.NoError(t, f.Fail(t.Context(), waybill.Failure{Lease: claimed[0].Lease, Error: markup, Permanent: true}))
		return f.Get(claimed[0].Lease.DeliveryID)
	}
	return dead("acme"), dead("globex")
}

func TestEveryLinkLeadsToAPageOfTextThatTheKeyMaySee(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		api := f.Serve()
		_, globex := populate(t, f)
		api.PutGitHub("").Is(ok)
		api.Webhook(markup, markup, []byte(`{"a": "<script>"}`)).Is(ok)
		api.Call("PUT /v1/event-types/order.of.acme", `{"description": "<script>"}`).Is(ok)
		api.Call("PUT /v1/tenants/initech", `{"max_subscriptions": 5}`).Is(ok)
		f.DB.Exec(t, "INSERT INTO waybill_outbox (type, metadata) VALUES (?, 'no')", markup)

		admin := logIn(t, api.URL, fixture.AdminToken)
		pages := crawl(admin)
		require.NotContains(t, pages, "<script")
		for _, text := range []string{"&lt;script&gt;", "1 dead letter", "order.of.globex", fixture.Consumer, "X-Github-Event", "ff 00 22 3e", "set aside", "login.start"} {
			require.Contains(t, pages, text)
		}
		admin.Get("/console/find?id="+url.QueryEscape(markup)).Shows(ok, "Events with that ID")
		payload := "/console/events/" + globex.EventID.String() + "/payload"
		download := admin.Get(payload)
		require.Equal(t, []string{"private " + markup, "application/octet-stream"}, []string{download.HTML, download.Header.Get("Content-Type")})

		inspector, _ := logInWith(t, f, api.URL, "", waybill.ScopeInspect)
		require.NotRegexp(t, `private|X-Github-Event|ff 00 22|<button class="(primary|danger)">(Replay|Delete|Recover)`, crawl(inspector))
		inspector.Get(payload).Shows(http.StatusForbidden)
		for _, path := range []string{"keys", "audit", "erasures", "sources/new", "tenants/link"} {
			inspector.Get("/console/" + path).Shows(http.StatusForbidden)
		}

		worker, _ := logInWith(t, f, api.URL, "", waybill.ScopeRead, waybill.ScopeWork)
		worker.Get("/console/consumers/" + fixture.Consumer + "/seek").Shows(http.StatusForbidden)
		limited, err := f.CreateKey(t.Context(), waybill.KeyOptions{Scopes: []waybill.Scope{waybill.ScopeRead}, Queues: []string{"github"}})
		require.NoError(t, err)
		require.NotContains(t, crawl(logIn(t, api.URL, limited.Token)), "globex")

		acme, _ := logInWith(t, f, api.URL, "acme", waybill.ScopeAdmin)
		pages = crawl(acme)
		require.Contains(t, pages, "order.of.acme")
		require.NotRegexp(t, `globex|github|jobs|billing|initech|waybill\.delivery`, pages)
		for _, path := range []string{
			"consumers", "system", "sources", "sources/github/edit", "queues/jobs", "queues/" + globex.Queue, "dead?queue=" + globex.Queue,
			"events?tenant=globex", "subscriptions?tenant=globex", "subscriptions/" + globex.Queue + "/edit", "keys?tenant=globex",
			"events/" + globex.EventID.String(), "events/" + globex.EventID.String() + "/payload", "find?id=" + globex.ID.String(), "find?delivery=" + globex.ID.String(),
		} {
			require.Equal(t, http.StatusNotFound, acme.Get("/console/"+path).Status, path)
		}
	})
}

func TestSearchTakesWhatPeopleTypeAndMarksWhatItCannot(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		api := f.Serve()
		api.PutGitHub("").Is(ok)
		webhook := api.Webhook("push", "guid-1", nil).Is(ok).Field("id")
		own := f.Publish(waybill.OutboxEvent{Type: "a", Tenant: "acme", Key: "order 1"}).String()
		other := f.Publish(waybill.OutboxEvent{Type: "a", Tenant: "globex", Key: "order 1"}).String()
		admin := logIn(t, api.URL, fixture.AdminToken)
		acme, _ := logInWith(t, f, api.URL, "acme", waybill.ScopeRead)

		for _, c := range []struct {
			who               *webtest.Visitor
			id, tenant, event string
		}{
			{admin, " " + own + " ", "", own},
			{admin, "guid-1", "", webhook},
			{admin, "order 1", "globex", other},
			{admin, "order 1", "", ""},
			{acme, "order 1", "", own},
			{acme, "order 1", "globex", ""},
			{acme, other, "", ""},
		} {
			page := c.who.Get("/console/events?" + url.Values{"id": {c.id}, "tenant": {c.tenant}, "type": {"ignored"}}.Encode())
			if c.event == "" {
				require.Equal(t, http.StatusNotFound, page.Status, "%q of %q", c.id, c.tenant)
			} else {
				require.Equal(t, "/console/events/"+c.event, page.Path)
			}
		}
		event, err := f.FindEvent(t.Context(), waybill.EventKey{Tenant: "acme", Key: "order 1"})
		require.NoError(t, err)
		day := event.CreatedAt.UTC().Format(time.DateOnly)
		for _, query := range []string{"id=&tenant=acme", "tenant=+acme+", "since=yesterday", "since=1w", "since=" + day + "&until=" + day} {
			admin.Get("/console/events?"+query).Shows(ok, own)
		}
		for query, field := range map[string]string{"type=order*": "type", "since=soonish": "since", "until=1+2+3": "until"} {
			require.Equal(t, field, admin.Get("/console/events?"+query).Shows(http.StatusUnprocessableEntity, "Search").Mistaken())
		}
	})
}

func TestChangeNeedsTheFormTheScopeAndTheTenant(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		site := f.Serve().URL
		own, other := populate(t, f)
		reader, _ := logInWith(t, f, site, "", waybill.ScopeRead)
		acme, _ := logInWith(t, f, site, "acme", waybill.ScopeRead, waybill.ScopeSubscriptions)
		require.NotContains(t, reader.Get("/console/dead").Text(), "Replay")
		readers := reader.Get("/console/tenants/link").Form("Make the link").Values
		acmes := acme.Get("/console/dead").Form("Replay selected", "id", other.ID.String()).Values
		for _, path := range []string{
			"queues/ID/pause", "queues/ID/replay", "queues/ID/discard", "queues/ID/retry", "deliveries", "subscriptions/ID/test", "subscriptions/ID/rotate",
			"subscriptions/ID/edit", "subscriptions/ID/enable", "subscriptions/ID/recover", "subscriptions/ID/backfill", "subscriptions/ID/delete",
		} {
			to := func(d waybill.Delivery) string { return "/console/" + strings.Replace(path, "ID", d.Queue, 1) }
			require.Equal(t, http.StatusForbidden, reader.Post(to(own), readers, nil).Status, path)
			require.Equal(t, http.StatusNotFound, acme.Post(to(other), acmes, nil).Status, path)
			require.Equal(t, http.StatusForbidden, acme.Post(to(own), readers, nil).Status, path)
			require.Equal(t, http.StatusForbidden, acme.Post(to(own), acmes, http.Header{"Sec-Fetch-Site": {"cross-site"}}).Status, path)
		}
		for _, path := range []string{
			"sources/new", "sources/jobs/edit", "sources/jobs/rotate", "sources/jobs/delete", "consumers/new", "consumers/billing/seek", "consumers/billing/delete",
			"event-types/edit", "event-types/delete", "keys/new", "keys/x/revoke", "erasures/new", "erasures/x/resume", "tenants/limits", "rejected/1/delete",
		} {
			require.Equal(t, http.StatusForbidden, reader.Post("/console/"+path, readers, nil).Status, path)
			require.Equal(t, http.StatusForbidden, acme.Post("/console/"+path, acmes, nil).Status, path)
		}
		require.Equal(t, waybill.Counts{Dead: 1}, f.Counts(other.Queue))

		manager, _ := logInWith(t, f, site, "", waybill.ScopeRead, waybill.ScopeSubscriptions)
		require.Equal(t, 2, strings.Count(manager.Get("/console/dead").HTML, `type="checkbox"`), "the job is not its to change")

		acme.Get("/console/dead").Press("Replay", "back", "//example.com/console/").Shows(ok, "Replayed: 1.", "Overview")
		require.Equal(t, waybill.Counts{Pending: 1}, f.Counts(own.Queue))
		page := acme.Get("/console/queues/"+own.Queue).Press("Pause").Shows(ok, "is paused").Press("Disable").Shows(ok, "is disabled")
		subscription := f.Subscription(own.Queue)
		require.Equal(t, []bool{true, false}, []bool{subscription.Queue.Paused, subscription.Enabled})
		page.Press("Delete for good").Shows(ok, "No subscriptions")
	})
}
