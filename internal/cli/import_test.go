package cli

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/cli/svix"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/secret/signing"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/internal/testkit/svixtest"
)

const (
	hookURL       = "http://127.0.0.1:1/hook?token=hunter2"
	rotatedSecret = "whsec_plJ3nmyCDGBKInavdOK15jslplJ3nmyC"
)

// svixMove is a Svix whose first application is acme, and the Waybill that it is imported into.
type svixMove struct {
	operator
	f    *fixture.Fixture
	svix *svixtest.Server
	acme *svixtest.App
}

func newMove(t *testing.T, f *fixture.Fixture, endpoints ...*svixtest.Endpoint) svixMove {
	for i, e := range endpoints {
		if e.ID = svixtest.ID("ep", i); e.URL == "" {
			e.URL = hookURL
		}
	}
	acme := &svixtest.App{ID: svixtest.ID("app", 0), UID: "acme", Name: "Acme", Endpoints: endpoints}
	server := svixtest.New(t, acme)
	return svixMove{operator{t, []string{
		"WAYBILL_DB=" + f.DB.URL, "WAYBILL_SECRET_KEY=" + fixture.SecretKey, "WAYBILL_SENDER_ALLOW_NETWORKS=127.0.0.1",
		"SVIX_SERVER_URL=" + server.URL, "SVIX_AUTH_TOKEN=" + svixtest.Token,
	}}, f, server, acme}
}

// newSQLiteMove is for tests of what does not depend on the database.
func newSQLiteMove(t *testing.T, endpoints ...*svixtest.Endpoint) svixMove {
	t.Parallel()
	db := fixture.Installed.New(t, database.SQLite)
	return newMove(t, fixture.New(t, db, db.URL, waybill.Options{}), endpoints...)
}

// run imports, and checks that nothing which it writes has a secret in it.
func (m svixMove) run(flags ...string) (string, error) {
	m.t.Helper()
	var stdout, stderr strings.Builder
	err := run(m.t.Context(), append([]string{"import", "svix"}, flags...), m.environment, &stdout, &stderr)
	for _, secret := range []string{svixtest.Token, "whsec_", "whsk_", "hunter2"} {
		require.NotContains(m.t, fmt.Sprint(stdout.String(), stderr.String(), err), secret)
	}
	return stdout.String(), err
}

// imports returns each endpoint's outcome in one line, by name. It checks first that a dry run foresees exactly that, and
// changes nothing.
func (m svixMove) imports() map[string]string {
	m.t.Helper()
	stored := func() string { return m.sees("subscriptions --json") + m.sees("event-types --json") }
	before, foreseen := stored(), m.outcomes("--dry-run")
	require.Equal(m.t, before, stored())
	outcomes := m.outcomes()
	require.Equal(m.t, foreseen, outcomes)
	return outcomes
}

// outcomes also checks that the command fails exactly if there is a problem.
func (m svixMove) outcomes(flags ...string) map[string]string {
	m.t.Helper()
	output, err := m.run(append(flags, "--json")...)
	var report svix.Report
	require.NoError(m.t, json.Unmarshal([]byte(output), &report), fmt.Sprint(err))
	require.Equal(m.t, strings.Contains(output, `"problems"`), err != nil, err)
	line := func(o svix.Outcome) string {
		return outcomeText(o) + strings.Join(slicex.Map(o.Problems, func(p string) string { return "! " + p }), "") +
			strings.Join(slicex.Map(o.Notes, func(n string) string { return "; " + n }), "")
	}
	outcomes := map[string]string{}
	for _, e := range report.Endpoints {
		outcomes[e.Name] = strings.TrimSpace(importedState(e) + " " + line(e.Outcome))
	}
	for _, t := range report.EventTypes {
		outcomes[t.Name] = line(t.Outcome)
	}
	return outcomes
}

func (m svixMove) shows(name, path string) string {
	m.t.Helper()
	return m.reads("subscriptions show "+name, path)
}

// sent returns the request that a subscription makes now.
func (m svixMove) sent(name string, receiver *fixture.Receiver) fixture.Request {
	m.t.Helper()
	m.sees("subscriptions test " + name)
	return receiver.Next()
}

func TestImportMakesTheSameEndpointsAndARepeatChangesNothing(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		receiver := fixture.NewReceiver(t)
		m := newMove(t, f,
			&svixtest.Endpoint{
				UID: "billing", URL: receiver.URL, Description: "Billing", Types: []string{"invoice.paid", "invoice.due"}, Rate: 5,
				Metadata: map[string]string{"team": "a"}, Headers: map[string]string{"X-Team": "hunter2"},
			},
			&svixtest.Endpoint{Disabled: true},
			&svixtest.Endpoint{UID: "keyed", URL: receiver.URL, Secret: signing.NewPrivateKey()},
			&svixtest.Endpoint{UID: "basic", URL: strings.Replace(receiver.URL, "//", "//a%40b:hunter2@", 1)},
		)
		m.acme.Rate = 50
		nameless := &svixtest.App{ID: svixtest.ID("app", 1), Endpoints: []*svixtest.Endpoint{{ID: svixtest.ID("ep", 9), UID: "other", URL: hookURL}}}
		m.svix.Apps = append(m.svix.Apps, &svixtest.App{ID: svixtest.ID("app", 2), UID: "empty"}, nameless)

		require.Equal(t, map[string]string{
			"billing": "enabled created", svixtest.ID("ep", 1): "disabled created", "keyed": "enabled created", "basic": "enabled created",
			"other": "enabled created",
		}, m.imports())
		require.Equal(t, `["acme",["invoice.due","invoice.paid"],5,"Billing","a","svix"]`,
			m.shows("billing", "[tenant,event_types,rate_limit,description,metadata.team,signature.scheme]"))
		require.Equal(t, `[false,50]`, m.shows(svixtest.ID("ep", 1), "[enabled,rate_limit]"))
		require.Equal(t, `["`+nameless.ID+`","`+hookURL+`"]`, m.shows("other", "[tenant,url,rate_limit]"))
		require.Equal(t, "hunter2", m.sent("billing", receiver).Header.Get("X-Team"))
		require.Regexp(t, "^v1a,", m.sent("keyed", receiver).Header.Get("Svix-Signature"))
		require.Equal(t, "Basic YUBiOmh1bnRlcjI=", m.sent("basic", receiver).Header.Get("Authorization"))

		before := m.sees("subscriptions --json")
		m.svix.SelfHosted, m.acme.Endpoints[0].Types = true, []string{"invoice.due", "invoice.paid"}
		m.sees("import svix", nameless.ID+" "+nameless.ID, m.acme.ID+" acme Acme", "Endpoints: 0 created, 0 changed, 5 unchanged, 0 failed.")
		require.Equal(t, before, m.sees("subscriptions --json"))
	})
}

func TestImportedEndpointTakesWhatSvixWouldHaveSentIt(t *testing.T) {
	many := []string{"invoice.paid"}
	for i := range 120 {
		many = append(many, fmt.Sprint("type.number_", i))
	}
	m := newSQLiteMove(t,
		&svixtest.Endpoint{UID: "all"},
		&svixtest.Endpoint{UID: "channels", Channels: []string{"eu", "p:1"}},
		&svixtest.Endpoint{UID: "typed", Channels: []string{"eu"}, Types: []string{"invoice.paid"}},
		&svixtest.Endpoint{UID: "many", Types: many},
	)
	require.Contains(t, m.imports()["many"], "enabled created; its event types are in its filter")
	for _, event := range [][2]string{
		{"invoice.paid", `{}`}, {"none", `{"channels": null}`}, {"empty", `{"channels": []}`}, {"case", `{"channels": ["EU"]}`},
		{"shared", `{"channels": ["us", "p:1"]}`}, {"invoice.paid", `{"channels": ["eu"]}`},
	} {
		m.f.Publish(waybill.OutboxEvent{Tenant: "acme", Type: event[0], Metadata: []byte(event[1])})
	}
	m.f.Publish(waybill.OutboxEvent{Tenant: "acme", Type: "bare"}, waybill.OutboxEvent{Tenant: "globex", Type: "invoice.paid"})
	for name, want := range map[string]string{
		"all":      "invoice.paid none empty case shared invoice.paid bare",
		"channels": "shared invoice.paid",
		"typed":    "invoice.paid",
		"many":     "invoice.paid invoice.paid",
	} {
		got := slicex.Map(m.f.In(m.shows(name, "id"), ""), func(d waybill.Delivery) string { return d.EventType })
		require.ElementsMatch(t, strings.Fields(want), got, name)
	}
}

func TestRepeatedImportBringsChangesOver(t *testing.T) {
	receiver := fixture.NewReceiver(t)
	e := &svixtest.Endpoint{UID: "hooks", Types: []string{"a"}, Rate: 5, Channels: []string{"eu"}, Headers: map[string]string{"X-A": "1"}}
	m := newSQLiteMove(t, e)
	m.imports()
	m.sees("subscriptions update hooks --timeout 3s")

	*e = svixtest.Endpoint{ID: e.ID, UID: "renamed", URL: receiver.URL, Description: "d", Metadata: map[string]string{"a": "b"}, Headers: map[string]string{"X-A": "2"}}
	require.Equal(t, map[string]string{"hooks": "enabled changed url, event_types, filter, rate_limit, description, metadata, headers"}, m.imports())
	require.Equal(t, `[["*"],"3s","d"]`, m.shows("hooks", "[event_types,filter,rate_limit,timeout,description]"))
	require.Equal(t, "2", m.sent("hooks", receiver).Header.Get("X-A"))

	e.Secret, e.Headers["X-A"] = rotatedSecret, "3"
	require.Equal(t, "enabled changed secret", m.imports()["hooks"])
	request := m.sent("hooks", receiver)
	require.Len(t, strings.Fields(request.Header.Get("Svix-Signature")), 2, "the old secret signs too")
	require.Equal(t, "3", request.Header.Get("X-A"))

	e.Disabled, e.Headers = true, nil
	require.Equal(t, "disabled changed headers, enabled", m.imports()["hooks"])
	require.Empty(t, m.sent("hooks", receiver).Header.Get("X-A"))
	e.Disabled = false
	require.Equal(t, "enabled changed enabled", m.imports()["hooks"])
	require.Equal(t, "enabled unchanged", m.imports()["hooks"])

	e.URL = "redis://127.0.0.1:1/0?stream=hunter2"
	require.Contains(t, m.imports()["hooks"], "disabled failed! it is refused by Waybill: the url must start with https://")
	require.Equal(t, "false", m.shows("hooks", "enabled"))

	e.URL = hookURL
	m.imports()
	m.f.Change(m.shows("hooks", "id"), waybill.SubscriptionChange{Transform: &waybill.Transform{Headers: map[string]string{"X-B": "event.type"}}})
	e.Headers = map[string]string{"X-B": "1"}
	require.Equal(t, "disabled failed! it is refused by Waybill: the header X-B would be set twice", m.outcomes()["hooks"])
	require.Equal(t, "false", m.shows("hooks", "enabled"))

	e.Headers = nil
	m.f.DB.Exec(t, "UPDATE waybill_subscriptions SET disabled_at = 1, disabled_reason = 'it answered 410'")
	require.Equal(t, "disabled unchanged; Waybill's sender has disabled the subscription, which stays so: it answered 410", m.imports()["hooks"])
}

func TestRepeatedImportMakesNoDoublesAndTakesNothingOver(t *testing.T) {
	m := newSQLiteMove(t, &svixtest.Endpoint{UID: "hooks"}, &svixtest.Endpoint{UID: "mine"})
	mine := m.f.Subscribe(waybill.SubscriptionOptions{Tenant: "acme", Name: "mine"})
	require.Contains(t, m.imports()["mine"], "failed! its name is taken by "+mine.ID)

	again := &svixtest.Endpoint{ID: svixtest.ID("ep", 7), UID: "hooks", URL: hookURL}
	m.acme.Endpoints = []*svixtest.Endpoint{again}
	outcomes := m.imports()
	require.Contains(t, outcomes["hooks"], "disabled changed enabled; it has been deleted in Svix")
	require.Contains(t, outcomes[again.ID], "enabled created; its uid is taken")

	m.acme.UID = "acme-inc"
	require.Contains(t, m.imports()["hooks"], "disabled unchanged")
	m.acme.Endpoints[0].UID = "new"
	require.Contains(t, m.imports()["new"], `for the tenant "acme", and its application's uid has changed`)

	m.svix.Apps = nil
	require.Contains(t, m.imports()[again.ID], "enabled unchanged; its application has been deleted in Svix")
	require.Equal(t, "3", m.reads("subscriptions", "items.#"))
}

func TestApplicationThatCannotBeReadKeepsItsSubscriptionsAndStopsNoOther(t *testing.T) {
	m := newSQLiteMove(t, &svixtest.Endpoint{UID: "hooks"})
	m.imports()
	other := &svixtest.Endpoint{ID: svixtest.ID("ep", 1), UID: "other", URL: hookURL}
	m.svix.Apps = append(m.svix.Apps, &svixtest.App{ID: svixtest.ID("app", 1), Endpoints: []*svixtest.Endpoint{other}})
	m.svix.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		isAcmes := strings.Contains(r.URL.Path, m.acme.ID)
		if isAcmes {
			svixtest.Refuse(w, http.StatusInternalServerError, "Oops")
		}
		return isAcmes
	}
	output, err := m.run()
	require.ErrorContains(t, err, "problems with 1")
	require.Contains(t, output, "list its endpoints: the answer was 500 Internal Server Error (Oops).\n  application acme")
	require.Equal(t, `["hooks","other"]`, m.reads("subscriptions", "items.#(enabled==true)#.name"))
}

func TestWhatCannotBeMovedIsReportedAndKeepsTheSubscriptionDisabled(t *testing.T) {
	m := newSQLiteMove(t,
		&svixtest.Endpoint{UID: "script", Script: "function handler(w) { return w } // hunter2"},
		&svixtest.Endpoint{UID: "sensitive", Headers: map[string]string{"Authorization": "hunter2", "X-A": "1"}},
		&svixtest.Endpoint{UID: "header", Headers: map[string]string{"X-Name": "hunter2é", "X-A": "1"}},
		&svixtest.Endpoint{UID: "public", Secret: signing.PublicKeyOf(signing.NewPrivateKey())},
		&svixtest.Endpoint{UID: "unknown", Secret: "whsk1_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSwAB"},
		&svixtest.Endpoint{UID: "oauth", OAuth: true},
		&svixtest.Endpoint{UID: "mtls", MTLS: true},
		&svixtest.Endpoint{UID: "ca", CA: "-----BEGIN CERTIFICATE-----"},
		&svixtest.Endpoint{UID: "long", URL: hookURL + strings.Repeat("x", 2048)},
		&svixtest.Endpoint{UID: "broken"},
		&svixtest.Endpoint{UID: "off", Script: "function handler(w) { return w }", ScriptOff: true},
		&svixtest.Endpoint{UID: "asleep", OAuth: true, Disabled: true},
		&svixtest.Endpoint{UID: "wordy", Description: strings.Repeat("d", 100_000), Metadata: map[string]string{"a": strings.Repeat("m", 100_000)}},
		&svixtest.Endpoint{UID: "forbidden"},
	)
	m.acme.PollingIDs = []string{"sink_2yZwUhtgs5Ai8T9yRQJXA"}
	m.svix.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		status := map[string]int{
			svixtest.ID("ep", 9) + "/secret": http.StatusForbidden, svixtest.ID("ep", 13) + "/mtls": http.StatusForbidden,
		}[strings.TrimPrefix(r.URL.Path, "/api/v1/app/"+m.acme.ID+"/endpoint/")]
		if status != 0 {
			svixtest.Refuse(w, status, "Not for "+svixtest.Token)
		}
		return status != 0
	}
	want := map[string]string{
		"script":    "disabled created! its JavaScript transformation is not moved",
		"sensitive": "disabled created! its header Authorization is not moved: Svix does not give out its value",
		"header":    "disabled created! its header X-Name is not moved: the value of the header X-Name must be printable ASCII",
		"public":    "disabled created! Svix gives out only the public half",
		"unknown":   "disabled created! its secret is of a kind that Waybill cannot sign with",
		"oauth":     "disabled created! it uses OAuth",
		"mtls":      "disabled created! it has a client certificate",
		"ca":        "disabled created! its own CA is not moved",
		"long":      "failed! it is refused by Waybill: the url is 2085 bytes long; the limit is 2048",
		"broken":    "failed! read its secret from Svix: the answer was 403 Forbidden (Not for the token)",
		"off":       "enabled created; its JavaScript transformation, which is switched off",
		"asleep":    "disabled created; it uses OAuth",
		"wordy":     "enabled created; its description is not moved",
		"forbidden": "enabled created; Svix would not say whether it has a client certificate",

		"sink_2yZwUhtgs5Ai8T9yRQJXA": "failed! it is a destination of the type pollingEndpoint",
	}
	outcomes := m.imports()
	require.Len(t, outcomes, len(want))
	for name, start := range want {
		require.Contains(t, "^"+outcomes[name], "^"+start)
	}
	require.Contains(t, outcomes["wordy"], "its metadata is not moved")
	require.Equal(t, `["off","wordy","forbidden"]`, m.reads("subscriptions", "items.#(enabled==true)#.name"))
	require.Regexp(t, "^whpk_", m.shows("public", "public_key"))
	require.Equal(t, `["X-A"]`, m.shows("header", "header_names"))

	output, err := m.run()
	require.ErrorContains(t, err, "problems with 11")
	require.Contains(t, output, "write it as the subscription's transform.\n  endpoint acme/script (sub_")
	require.Contains(t, output, "Endpoints: 0 created, 0 changed, 12 unchanged, 3 failed.")
}

func TestRepeatedImportKeepsWhatWasMendedByHandUntilSvixChangesIt(t *testing.T) {
	receiver := fixture.NewReceiver(t)
	sensitive := &svixtest.Endpoint{UID: "sensitive", URL: receiver.URL, Headers: map[string]string{"Authorization": "hunter2", "X-A": "1"}}
	script := &svixtest.Endpoint{UID: "script", Script: "function handler(w) { return w }"}
	m := newSQLiteMove(t, sensitive, script, &svixtest.Endpoint{UID: "plain"})
	m.imports()
	m.sees("subscriptions update sensitive --header authorization=mended --header X-A=1")
	m.sees("subscriptions enable sensitive")
	m.sees("subscriptions enable script")

	sensitive.Secret, script.Secret = rotatedSecret, rotatedSecret
	outcomes := m.imports()
	require.Contains(t, outcomes["sensitive"], "enabled changed secret; the subscription's headers were set by hand")
	require.Contains(t, outcomes["script"], "enabled changed secret; it was enabled by hand, though its JavaScript")

	sensitive.Headers["X-A"], script.Script, m.acme.Endpoints[2].OAuth = "2", script.Script+";", true
	outcomes = m.imports()
	require.Regexp(t, "^disabled changed enabled!.*! its headers have changed in Svix", outcomes["sensitive"])
	require.Contains(t, outcomes["script"], "disabled changed enabled! its JavaScript")
	require.Contains(t, outcomes["plain"], "disabled changed enabled! it uses OAuth")
	require.Equal(t, "mended", m.sent("sensitive", receiver).Header.Get("Authorization"))

	script.Script = ""
	require.Equal(t, "enabled changed enabled", m.imports()["script"])
}

func TestRepeatedImportEnablesNothingThatSvixIsSilentAbout(t *testing.T) {
	m := newSQLiteMove(t, &svixtest.Endpoint{UID: "script", Script: "function handler(w) { return w }"})
	m.imports()
	m.svix.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		isRefused := strings.HasSuffix(r.URL.Path, "/transformation")
		if isRefused {
			svixtest.Refuse(w, http.StatusForbidden, "No")
		}
		return isRefused
	}
	require.Contains(t, m.imports()["script"], "it is left as it is")
	require.Equal(t, "false", m.shows("script", "enabled"))
}

func TestImportMovesAnEndpointsOwnCA(t *testing.T) {
	receiver := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(receiver.Close)
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: receiver.Certificate().Raw}))
	e := &svixtest.Endpoint{UID: "hooks", URL: receiver.URL, CA: ca}
	m := newSQLiteMove(t, e)
	require.Equal(t, "enabled created", m.imports()["hooks"])
	require.Equal(t, "enabled unchanged", m.imports()["hooks"])
	m.sees("subscriptions test hooks")

	e.CA = ""
	require.Equal(t, "enabled changed credentials", m.imports()["hooks"])
	m.isRefused("subscriptions test hooks", "not delivered")

	e.OAuth = true
	m.imports()
	byHand := map[string]string{"oauth2_token_url": receiver.URL, "oauth2_client_id": "id", "oauth2_client_secret": "hunter2"}
	m.f.Change(m.shows("hooks", "id"), waybill.SubscriptionChange{Credentials: &byHand, Enabled: new(true)})
	e.CA = ca
	require.Regexp(t, "^disabled changed enabled!.*! its CA has changed in Svix", m.imports()["hooks"])
	require.Equal(t, "3", m.shows("hooks", "credential_names.#"))
}

func TestImportFillsTheCatalogue(t *testing.T) {
	m := newSQLiteMove(t)
	paid := &svixtest.EventType{Name: "invoice.paid", Description: "Paid", Schemas: `{"9": {}, "10": {"title": "<a>", "examples": [{"id": 9007199254740993}, 2]}}`}
	m.svix.EventTypes = []*svixtest.EventType{
		paid, {Name: "old", Archived: true}, {Name: "huge", Schemas: `{"1": {"title": "` + strings.Repeat("x", 200_000) + `"}}`}, {Name: "plain"},
		{Name: "outside", Schemas: `{"1": {"$ref": "common.json"}}`}, {Name: "wordy", Description: strings.Repeat("x", 20_000)},
	}
	require.Equal(t, map[string]string{
		"invoice.paid": "created; of its schemas, only the newest is moved",
		"old":          "created; it is archived in Svix, and so deprecated in the catalogue",
		"huge":         "created; its schema is not moved: the schema is 200012 bytes long; the limit is 131072",
		"outside":      `created; its schema is not moved: the schema refers to "common.json", which is outside it; put that under $defs`,
		"wordy":        "failed! the description is 20000 bytes long; the limit is 16384",
		"plain":        "created",
	}, m.imports())
	require.Equal(t, `["Paid",{"id":9007199254740993}]`, m.reads("event-types show invoice.paid", "[description,example]"))
	require.Equal(t, "true", m.reads("event-types show old", "deprecated"))
	require.Contains(t, m.imports()["invoice.paid"], "unchanged")

	paid.Deprecated, paid.Schemas = true, `{"1": {"examples": [{"id": 9007199254740992}]}}`
	require.Equal(t, "changed deprecated, example, schema", m.imports()["invoice.paid"])
	require.Equal(t, "9007199254740992", m.reads("event-types show invoice.paid", "example.id"))
}

func TestImportTakesPastedSettingsAndKeepsSvixsTextFromTheTerminal(t *testing.T) {
	m := newSQLiteMove(t, &svixtest.Endpoint{UID: "a\x1b[2J", OAuth: true})
	m.acme.Name = "Acme\x1b]0;title\a\nforged"
	m.svix.Apps = append(m.svix.Apps, &svixtest.App{ID: svixtest.ID("app", 1), UID: "globex"})
	file := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(file, []byte("\uFEFF'Bearer "+svixtest.Token+"'\r\n"), 0o600))
	m.environment = append(m.environment, "SVIX_AUTH_TOKEN=wrong", "SVIX_SERVER_URL=wrong")

	output, err := m.run("--svix-token-file", file, "--svix-url", ` "`+m.svix.URL+`/api/v1/" `, "--applications", "acme, "+m.acme.ID)
	require.ErrorContains(t, err, "problems with 1")
	require.Contains(t, output, `Acme\x1b]0;title\a\nforged`)
	require.Contains(t, output, `endpoint acme/a\x1b[2J`)
	require.NotContains(t, output, "\x1b")
	require.NotContains(t, output, "globex")
	require.Contains(t, output, "Endpoints: 1 created, 0 changed, 0 unchanged, 0 failed.")
}

func TestImportWaitsWhileSvixIsBusy(t *testing.T) {
	m := newSQLiteMove(t, &svixtest.Endpoint{UID: "hooks"})
	var requests atomic.Int64
	m.svix.Intercept = func(w http.ResponseWriter, _ *http.Request) bool {
		switch requests.Add(1) {
		case 1:
			w.Header().Set("Retry-After", "1")
			svixtest.Refuse(w, http.StatusTooManyRequests, "Slow down")
		case 4, 5:
			svixtest.Refuse(w, http.StatusTooManyRequests, "Slow down")
		case 8:
			w.WriteHeader(http.StatusBadGateway)
		default:
			return false
		}
		return true
	}
	require.Equal(t, map[string]string{"hooks": "enabled created"}, m.outcomes())
}

func TestImportThatCannotReadSvixSaysWhyAndChangesNothing(t *testing.T) {
	m := newSQLiteMove(t, &svixtest.Endpoint{})
	m.svix.EventTypes = []*svixtest.EventType{{Name: "a"}}
	for cause, flags := range map[string][]string{
		"401 Unauthorized (Invalid token); check that the token is an API key of " + m.svix.URL: {"--svix-token", "wrong"},

		"must be one word":                   {"--svix-token", "hunter2 hunter2"},
		"must look like https://":            {"--svix-url", "127.0.0.1:8071"},
		"with no user":                       {"--svix-url", "http://a:hunter2@127.0.0.1"},
		"was taken to be " + m.svix.URL:      {"--svix-url", m.svix.URL + "/dashboard"},
		`find the application "acmy"`:        {"--applications", "acmy"},
		"--applications is empty":            {"--applications="},
		"--svix-token-file: it must be the ": {"--svix-token-file", svixtest.Token + "/x"},
	} {
		_, err := m.run(flags...)
		require.ErrorContains(t, err, cause)
	}
	elsewhere := fixture.NewReceiver(t)
	for cause, answer := range map[string]http.HandlerFunc{
		"not one of Svix's":        func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		"neither ends nor goes on": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"data": [], "iterator": "a"}`) },
		"302 Found":                func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere.URL, http.StatusFound) },
		"429 Too Many Requests": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusTooManyRequests)
		},
	} {
		m.svix.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
			answer(w, r)
			return true
		}
		_, err := m.run()
		require.ErrorContains(t, err, cause)
	}
	require.Empty(t, elsewhere.Requests)

	m.svix.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		isLate := strings.HasSuffix(r.URL.Path, "/headers")
		if isLate {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return isLate
	}
	_, err := m.run()
	require.ErrorContains(t, err, "nothing was changed: read the application "+m.acme.ID)
	require.Zero(t, m.f.DB.Count(t, "waybill_event_types")+m.f.DB.Count(t, "waybill_subscriptions"))

	m.environment = append(m.environment, "SVIX_AUTH_TOKEN=")
	_, err = m.run()
	require.ErrorContains(t, err, "give Svix's API key in SVIX_AUTH_TOKEN")
}

func TestImportThroughAServerStopsAtAKeyThatMayOnlyRead(t *testing.T) {
	m := newSQLiteMove(t, &svixtest.Endpoint{UID: "a"}, &svixtest.Endpoint{UID: "b"})
	token := m.reads("keys create viewer --scopes read", "token")
	m.environment = append(m.environment, "WAYBILL_SERVER="+m.f.Serve().URL, "WAYBILL_TOKEN="+token)
	require.Equal(t, map[string]string{"a": "enabled created", "b": "enabled created"}, m.outcomes("--dry-run"))
	require.Equal(t, map[string]string{"a": "failed! this needs a key with the scope subscriptions or admin"}, m.outcomes())

	m.environment = append(m.environment, "WAYBILL_TOKEN="+fixture.AdminToken)
	require.Equal(t, map[string]string{"a": "enabled created", "b": "enabled created"}, m.imports())
}
