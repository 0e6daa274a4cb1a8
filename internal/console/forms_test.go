package console_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/internal/testkit/webtest"
)

func TestFormThatIsSentAgainChangesNothing(t *testing.T) {
	asAdmin(t, func(t *testing.T, f *fixture.Fixture, admin *webtest.Visitor) {
		add := admin.Get("/console/subscriptions/new").Form("Add", "name", "erp", "url", "https://erp.example/hooks")
		page := add.Send().Shows(ok, "It is added.")
		require.Regexp(t, "^whsec_", page.Secret())
		require.NotContains(t, page.Reload().Text(), "It is added.")
		require.Empty(t, page.Reload().Secret())
		require.NotContains(t, admin.Get("/console/?notice=deleted&done=deleted").HTML, `role="status"`)

		first := page.Follow("Rotate the secret").Form("Rotate")
		page = first.Send()
		require.Empty(t, f.DB.Search(t, page.Secret()))
		again := page.Follow("Rotate the secret").Press("Rotate").Shows(http.StatusUnprocessableEntity, "Whatever still uses that one will fail")
		require.Equal(t, "again", again.Mistaken())
		page = again.Press("Rotate", "now", "on")
		require.NotEmpty(t, page.Secret())
		replica := fixture.New(t, f.DB, f.DB.URL, waybill.Options{}).Serve().URL
		resent := admin.Post(replica+first.Action, first.Values, http.Header{"Origin": {replica}})
		require.Empty(t, resent.Shows(ok, "changed nothing").Secret())
		require.Equal(t, 2, strings.Count(admin.Get("/console/audit").Text(), "subscription.rotate"))

		page.Press("Delete for good")
		add.Send().Shows(ok, "changed nothing")
		admin.Get("/console/subscriptions").Shows(ok, "No subscriptions")
	})
}

func TestDoubleClickActsOnceAndShowsItsOutcome(t *testing.T) {
	asAdmin(t, func(t *testing.T, f *fixture.Fixture, admin *webtest.Visitor) {
		f.Dead(waybill.NewEvent{Type: "a"})
		replay := admin.Get("/console/dead").Follow("Select all").Form("Replay selected")
		discard := admin.Get("/console/dead").Follow("Select all").Form("Discard selected")
		admin.Client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		var clicks sync.WaitGroup
		var targets [2]string
		for i := range targets {
			clicks.Go(func() { targets[i] = replay.Send().Header.Get("Location") })
		}
		clicks.Wait()
		admin.Client.CheckRedirect = nil
		require.Equal(t, targets[0], targets[1])
		admin.Get(targets[1]).Shows(ok, "Replayed: 1.")
		require.Equal(t, waybill.Counts{Pending: 1}, f.Counts(fixture.Queue))
		discard.Send().Shows(ok, "Discarded: 0.", "Skipped")
	})
}

func TestMistakeKeepsTheFormAndMarksTheField(t *testing.T) {
	asAdmin(t, func(t *testing.T, f *fixture.Fixture, admin *webtest.Visitor) {
		f.Subscribe(waybill.SubscriptionOptions{Name: "taken"})
		for field, value := range map[string]string{
			"url": "htp://x", "event_types": "order*", "filter": "event.payload.amount >", "headers": "no colon", "timeout": "soon",
			"rate_limit": "-1", "transform.body": "{", "name": "taken", "secret": "short", "tls_ca": "no PEM", "signature.header": "X-Sig", "retry_schedule": "5s, later",
		} {
			page := admin.Get("/console/subscriptions/new").Press("Add", "name", "erp", "description", markup, field, value)
			require.Equal(t, field, page.Mistaken(), page.Text())
			kept := page.Form("Add").Values
			require.Equal(t, []string{value, markup}, []string{kept.Get(field), kept.Get("description")})
		}
		mended := admin.Get("/console/subscriptions/new").Press("Add", "name", " erp ", "url", "htp://x", "event_types", "a.b; c.*").
			Press("Add", "url", "https://erp.example/ ")
		mended.Shows(ok, "It is added.", "Types a.b, c.*", "https://erp.example/")
	})
}

func TestEditChangesOnlyWhatWasChanged(t *testing.T) {
	asAdmin(t, func(t *testing.T, f *fixture.Fixture, admin *webtest.Visitor) {
		before := f.Subscribe(waybill.SubscriptionOptions{
			Filter: "event.type == 'a'\n|| true", Headers: map[string]string{"X-Token": "t"}, Metadata: map[string]string{"a": "b\nc"},
			QueueOptions: waybill.QueueOptions{URL: "https://old.example/", RetrySchedule: []time.Duration{}},
		})
		edit := admin.Get("/console/queues/" + before.ID).Follow("Edit")
		f.Change(before.ID, waybill.SubscriptionChange{Description: new("by somebody else")})
		edit.Press("Save", "url", "https://new.example/", "max_age", "3d").Shows(ok, "The changes are saved.")
		after := f.Subscription(before.ID)
		before.Description, before.Secret, before.Queue.UpdatedAt = "by somebody else", "", after.Queue.UpdatedAt
		before.Queue.URL, before.Queue.MaxAge = "https://new.example/", 72*time.Hour
		require.Equal(t, before, after)
		edit.Reload().Press("Save", "drop_headers", "on", "retry_schedule", "")
		after = f.Subscription(before.ID)
		require.Empty(t, after.HeaderNames)
		require.Len(t, after.Queue.RetrySchedule, 9)
		for _, scheme := range []waybill.Scheme{waybill.SchemeHex, waybill.SchemeStandard} {
			edit.Reload().Press("Save", "signature.scheme", string(scheme)).Shows(ok, "Signature "+string(scheme))
		}
		f.Change(before.ID, waybill.SubscriptionChange{Paused: new(true)})
		admin.Get("/console/subscriptions/"+before.ID+"/backfill").Press("Send", "since", "1h").Shows(ok, "nothing is sent while it is paused")
	})
}

func TestOperatorManagesWhatTheAPIDoes(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		api := f.Serve()
		admin := logIn(t, api.URL, fixture.AdminToken)
		page := admin.Get("/console/sources").Follow("Add a source").Press("Add", "name", "github", "provider", "github", "secret", fixture.GitHubSecret)
		page = page.Shows(ok, "/in/github").Follow("Edit").Press("Save", "subject_paths", "id", "spread", "on").Shows(ok, "are saved", "over all partitions")
		page = page.Follow("Rotate the secret").Press("Rotate", "secret", "another").Shows(ok, "Old secret ends")
		event := api.Webhook("push", "1", []byte(`{"id": "planted"}`)).Is(ok).Field("id")
		admin.Get("/console/events?subject=planted").Shows(ok, event)
		require.Equal(t, "name", admin.Get("/console/sources/new").Press("Add", "name", "github").Mistaken())
		admin.Get("/console/sources/new").Press("Add", "name", "ci", "provider", "token", "secret", "s3cret-s3cret-s3cret", "custom.header", "X-Auth", "custom.prefix", "Key ")
		api.Send("POST /in/ci", http.Header{"X-Auth": {"Key s3cret-s3cret-s3cret"}}, strings.NewReader("{}")).Is(ok)
		admin.Get("/console/queues/"+fixture.Queue).Follow("Edit").Press("Save", "max_in_flight", "3").Shows(ok, "Most in flight 3")

		erase := admin.Get("/console/erasures/new").Press("Count only", "subject", "planted").Shows(ok, "This would erase 1 event")
		require.Equal(t, "confirmed", erase.Press("Erase").Mistaken())
		erase.Press("Erase", "confirmed", "on").Shows(ok, "Erased: 1 event, with 1 unfinished delivery.")
		admin.Get("/console/events/"+event).Shows(ok, "It was erased")
		page.Press("Delete for good").Shows(ok, "The source is deleted.")

		page = admin.Get("/console/keys/new").Press("Create", "name", "ci", "scopes", "read", "tenant", "acme", "expires_at", "90d").Shows(ok, "expires in")
		customer := fixture.NewAPI(t, api.URL)
		customer.Token = page.Secret()
		customer.Call("GET /v1/subscriptions", "").Is(ok)
		page.Press("Revoke for good")
		customer.Call("GET /v1/subscriptions", "").Is(http.StatusUnauthorized)

		page = admin.Get("/console/event-types/edit").Press("Save", "name", "a/b", "schema", `{"type": 5}`)
		require.Equal(t, "schema", page.Mistaken())
		page = page.Press("Save", "schema", `{"type": "object"}`).Follow("a/b").Press("Save", "internal", "on").Shows(ok, "a/b internal")
		page.Press("Delete").Shows(ok, "The catalogue is empty")

		admin.Get("/console/tenants/limits").Press("Save", "tenant", "acme", "max_subscriptions", "7").Follow("acme").Press("Save", "api_rate", "50").Shows(ok, "acme 7 50")
		visitor := webtest.New(t, api.URL)
		portal := visitor.Get(admin.Get("/console/tenants/link").Press("Make the link", "tenant", "acme").Secret()).Shows(ok, "No endpoints yet")
		logOut := admin.Get("/console/tenants/logout").Form("Log the tenant out", "tenant", "acme")
		logOut.Send().Shows(ok, "is logged out")
		portal.Reload().Shows(http.StatusUnauthorized)

		page = admin.Get("/console/consumers/new").Press("Add", "name", "ledger").Follow("Edit").Press("Save", "max_attempts", "4").Shows(ok, "up to 4")
		f.Happen("a", "b")
		page.Follow("Move").Press("Move", "position", "1").Shows(ok, "Position 1", "Behind by 1 event").Press("Delete for good").Shows(ok, "No consumers")
	})
}
