package cli

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/ingest/provider"
	"github.com/waybillhq/waybill/internal/secret/signing"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

// laptop is a developer with a read key, whose way to the server can fail.
type laptop struct {
	t           *testing.T
	f           *fixture.Fixture
	api         *fixture.API
	receiver    *fixture.Receiver
	environment []string
	stateDir    string

	// outage is the status with which a proxy answers in the server's place, or 0.
	outage atomic.Int32
}

func newLaptop(t *testing.T, f *fixture.Fixture) *laptop {
	l := &laptop{t: t, f: f, api: f.Serve(), receiver: fixture.NewReceiver(t), stateDir: t.TempDir()}
	l.api.PutGitHub(`, "query_parameters": ["job"]`).Is(http.StatusOK)
	handler, err := f.Handler(waybill.APIOptions{AdminToken: fixture.AdminToken})
	require.NoError(t, err)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status := l.outage.Load(); status != 0 {
			w.WriteHeader(int(status))
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	token := l.api.Call("POST /v1/keys", `{"scopes": ["read"]}`).Field("token")
	l.environment = []string{"WAYBILL_SERVER=" + proxy.URL, "WAYBILL_TOKEN=" + token}
	return l
}

func onLaptop(t *testing.T, test func(*testing.T, *laptop)) {
	fixture.Installed.On(t, []database.Dialect{database.SQLite}, func(t *testing.T, db *dbtest.DB) {
		test(t, newLaptop(t, fixture.New(t, db, db.URL, waybill.Options{})))
	})
}

type listening struct {
	stdout, stderr *dbtest.Log
	stop           func()
}

// listen returns once the command is forwarding. Later flags replace earlier ones.
func (l *laptop) listen(flags ...string) listening {
	ctx, cancel := context.WithCancel(l.t.Context())
	args := append([]string{"listen", "--source", "github", "--forward-to", l.receiver.URL + "/hook", "--state-dir", l.stateDir}, flags...)
	stdout, stderr := &dbtest.Log{}, &dbtest.Log{}
	ended := dbtest.Go(func() error {
		err := run(ctx, args, l.environment, stdout, stderr)
		fmt.Fprintln(stderr, "ended:", err)
		return err
	})
	dbtest.Eventually(l.t, "listen has started", func() bool { return stderr.String() != "" })
	require.Contains(l.t, stderr.String(), "Forwarding")
	return listening{stdout, stderr, func() {
		cancel()
		require.NoError(l.t, dbtest.Receive(l.t, ended))
	}}
}

func (r listening) key(t *testing.T, kind string) string {
	match := regexp.MustCompile(`Local ` + kind + `: (\S+)`).FindStringSubmatch(r.stdout.String())
	require.NotNil(t, match, r.stdout.String())
	return match[1]
}

// push returns the id of a new webhook's event.
func (l *laptop) push(deliveryID string) string {
	return l.api.Webhook("push", deliveryID, []byte("{}")).Is(http.StatusOK).Field("id")
}

func (l *laptop) gets(deliveryIDs ...string) {
	l.t.Helper()
	for _, id := range deliveryIDs {
		require.Equal(l.t, id, l.receiver.Next().Header.Get("X-GitHub-Delivery"))
	}
}

func TestListenCopiesAWebhookAsItCameAndTakesNoWork(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		l := newLaptop(t, f)
		l.push("before")
		query := make(chan string, 1)
		l.receiver.AnswerWith(func(_ http.ResponseWriter, r *http.Request) { query <- r.URL.RawQuery })
		run := l.listen()
		defer run.stop()

		f.Publish(waybill.OutboxEvent{Type: "forged", Source: "github"})
		body := []byte("\xff\x00 not JSON\r\n")
		header := fixture.GitHubHeaders("push", "1", body)
		header.Set("Content-Type", "text/x-odd")
		header.Set("User-Agent", "GitHub-Hookshot/1")
		id := l.api.Send("POST /in/github?job=a%26b&token=x", header, strings.NewReader(string(body))).Is(http.StatusOK).Field("id")

		got := l.receiver.Next()
		require.Equal(t, body, got.Body)
		require.Equal(t, "job=a%26b", dbtest.Receive(t, query))
		for name, want := range map[string]string{
			"X-GitHub-Event": "push", "X-GitHub-Delivery": "1", "Content-Type": "text/x-odd", "User-Agent": "GitHub-Hookshot/1", "Waybill-Event-Id": id,
			"X-Hub-Signature-256": fmt.Sprintf("sha256=%x", signing.MAC([]byte(run.key(t, "secret")), "", body)), "Authorization": "",
		} {
			require.Equal(t, want, got.Header.Get(name), name)
		}
		run.stdout.Await(t, "  200  "+id+"  push  ")
		pending := f.In("github", waybill.Pending)
		require.Len(t, pending, 2)
		require.Zero(t, pending[1].Attempts)
	})
}

func TestListenGoesOnAfterAnOutageAndARestartWithTheSameSecret(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		l := newLaptop(t, f)
		first := l.listen()
		first.stop()
		l.push("1")

		second := l.listen()
		require.Equal(t, first.key(t, "secret"), second.key(t, "secret"))
		l.gets("1")
		l.outage.Store(http.StatusNotFound)
		second.stderr.Await(t, "Trying again")
		id := l.push("2")
		l.outage.Store(0)
		l.gets("2")
		second.stdout.Await(t, id)
		second.stop()

		l.push("3")
		id = l.push("4")
		third := l.listen()
		l.gets("3", "4")
		third.stdout.Await(t, id)
		third.stop()

		defer l.listen("--since", "1h").stop()
		l.gets("1", "2", "3", "4")
	})
}

func TestListenStartsFromThePastAndSkipsNothingOfABurst(t *testing.T) {
	onLaptop(t, func(_ *testing.T, l *laptop) {
		l.push("too old")
		l.f.Advance(2 * time.Hour)
		var want []string
		for i := range 1200 { // This is more than a page.
			if i == 1100 {
				defer l.listen("--since", "1h", "--type", "push").stop()
				l.api.Webhook("issues", "another type", []byte("{}")).Is(http.StatusOK)
			}
			want = append(want, fmt.Sprint(i))
			l.push(want[i])
		}
		l.gets(want...)
	})
}

func TestListenWaitsForAReceiverThatIsNotRunning(t *testing.T) {
	onLaptop(t, func(t *testing.T, l *laptop) {
		reserved, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
		require.NoError(t, err)
		address := reserved.Addr().String()
		require.NoError(t, reserved.Close())
		run := l.listen("--forward-to", " '"+address+"/hook' ")
		id := l.push("1")
		run.stderr.Await(t, "Waiting for http://"+address+"/hook")
		run.stop()

		run = l.listen("--forward-to", "http://"+address+"/hook")
		defer run.stop()
		run.stderr.Await(t, "Waiting for")
		server := &httptest.Server{Config: &http.Server{Handler: http.NotFoundHandler()}}
		server.Listener, err = (&net.ListenConfig{}).Listen(t.Context(), "tcp", address)
		require.NoError(t, err)
		server.Start()
		defer server.Close()
		run.stdout.Await(t, "  404  "+id)
	})
}

func TestListenShowsEachFailureAsTextAndGoesOn(t *testing.T) {
	onLaptop(t, func(t *testing.T, l *laptop) {
		l.receiver.AnswerWith(func(w http.ResponseWriter, r *http.Request) {
			switch r.Header.Get("X-GitHub-Delivery") {
			case "error":
				http.Error(w, "bad\x1b[2J\nthing"+strings.Repeat("!", 1000), http.StatusInternalServerError)
			case "redirect":
				http.Redirect(w, r, "/login", http.StatusFound)
			case "crash":
				panic(http.ErrAbortHandler)
			case "slow":
				<-r.Context().Done()
			}
		})
		run := l.listen("--timeout", "2s")
		defer run.stop()
		l.api.Webhook("a\u009b2J", "error", []byte("{}")).Is(http.StatusOK)
		l.push("redirect")
		crash, slow, last := l.push("crash"), l.push("slow"), l.push("last")
		run.stdout.Await(t, "200  "+last)
		l.gets("error", "redirect", "crash", "crash", "crash", "crash", "crash", "slow", "last")
		output := run.stdout.String()
		for _, want := range []string{`500 .* bad\\.*2J thing!{100,200}\n`, `302 .* /login\n`, `failed  ` + crash + `.* EOF\n`, `failed  ` + slow + `.* no answer within`} {
			require.Regexp(t, want, output)
		}
		require.False(t, strings.ContainsAny(output, "\x1b\u009b"), output)
	})
}

func TestListenSignsAsEveryProviderWithWhatItPrints(t *testing.T) {
	onLaptop(t, func(t *testing.T, l *laptop) {
		const body = `{"signature": {"timestamp": "1", "token": "t", "signature": ""}, "value": [{"clientState": ""}]}`
		queries := make(chan string, 1)
		l.receiver.AnswerWith(func(_ http.ResponseWriter, r *http.Request) { queries <- r.URL.RawQuery })
		for _, name := range append(provider.Names(), "") {
			options := waybill.SourceOptions{Provider: name}
			if name == "hmac" {
				options.Custom = waybill.CustomProvider{Header: "X-Sig", Signed: "{timestamp}{body}", TimestampPrefix: "t="}
			}
			p, _ := provider.Signer(name)
			p = p.With(provider.Options{Custom: provider.Custom(options.Custom)})
			production, err := p.LocalFromSeed([]byte("production"))
			require.NoError(t, err)
			kind := "secret"
			if options.Secret = production.Secret; p.Open {
				options.Secret = ""
				p, _ = provider.Find("standard-webhooks")
			} else if p.OnlyVerifies("") {
				options.Secret, kind = production.PublicKey, "public key"
			}
			source := "s-" + name + "-1"
			_, err = l.f.PutSource(t.Context(), source, options)
			require.NoError(t, err, name)
			_, err = l.f.Enqueue(t.Context(), source, waybill.NewEvent{Payload: []byte(body)})
			require.NoError(t, err, name)

			run := l.listen("--source", source, "--since", "1h")
			got := l.receiver.Next()
			in := provider.Incoming{URL: l.receiver.URL + "/hook", Query: dbtest.Receive(t, queries), Header: got.Header, Body: got.Body}
			require.NoError(t, p.VerifyIncoming(in, run.key(t, kind)), name)
			require.NotEqual(t, options.Secret, run.key(t, kind))
			run.stop()
		}
	})
}

func TestListenTakesASecretAndDoesNotPrintIt(t *testing.T) {
	onLaptop(t, func(t *testing.T, l *laptop) {
		run := l.listen("--secret", ` "hunter2" `, "--json")
		defer run.stop()
		id := l.push("1")
		require.Equal(t, fmt.Sprintf("sha256=%x", signing.MAC([]byte("hunter2"), "{}", nil)), l.receiver.Next().Header.Get("X-Hub-Signature-256"))
		run.stdout.Await(t, id)
		require.Equal(t, fmt.Sprintf(`[%q,"push",200]`, id), gjson.Get(run.stdout.String(), "[id,type,status]").Raw)
		require.NotContains(t, run.stdout.String()+run.stderr.String(), "hunter2")
	})
}

func TestListenEndsWhenItsKeyIsRevoked(t *testing.T) {
	onLaptop(t, func(t *testing.T, l *laptop) {
		key := l.api.Call("POST /v1/keys", `{"scopes": ["read"]}`)
		run := l.listen("--token", key.Field("token"))
		l.api.Call("DELETE /v1/keys/"+key.Field("id"), "").Is(http.StatusNoContent)
		run.stderr.Await(t, "ended:")
		require.Contains(t, run.stderr.String(), "ended: this API key has been revoked")
	})
}

func TestListenForwardsNoEmptyBodyInPlaceOfAPayloadThatIsErasedOrHidden(t *testing.T) {
	onLaptop(t, func(t *testing.T, l *laptop) {
		erased := l.api.Webhook("push", "erased", []byte("{}")).Is(http.StatusOK).Field("id")
		l.api.Call("POST /v1/erasures", `{"event": "`+erased+`"}`).Is(http.StatusOK)
		l.push("1")
		run := l.listen("--since", "1h")
		l.gets("1")
		run.stop()

		token := l.api.Call("POST /v1/keys", `{"scopes": ["inspect"]}`).Field("token")
		operator{t, append(l.environment, "WAYBILL_TOKEN="+token)}.
			isRefused("listen --source github --since 1h --forward-to "+l.receiver.URL+" --state-dir "+l.stateDir, "sees no payloads")
	})
}

func TestListenNamesWhatKeepsItFromStarting(t *testing.T) {
	onLaptop(t, func(t *testing.T, l *laptop) {
		l.listen().stop()
		files, err := filepath.Glob(filepath.Join(l.stateDir, "*"))
		require.NoError(t, err)
		require.Len(t, files, 2)
		for _, file := range files {
			info, err := os.Stat(file)
			require.NoError(t, err)
			require.Equal(t, os.FileMode(0o600), info.Mode())
		}
		require.NoError(t, os.WriteFile(files[0], []byte("{"), 0o600))
		publicKey := "58" + strings.Repeat("66", 31) // The curve's base point.
		l.api.Call("PUT /v1/sources/bot", `{"provider": "discord", "secret": "`+publicKey+`"}`).Is(http.StatusOK)

		o := operator{t, l.environment}
		command := "listen --source github --forward-to " + l.receiver.URL + "/hook --state-dir " + l.stateDir
		for flags, cause := range map[string]string{
			"": "is damaged; say where to start with --since", " --source typo": `no source named "typo"`, " --forward-to ftp://localhost": "--forward-to: the url must start",
			" --timeout 0s": "--timeout must be from", " --since lately": "is not a time", " --state-dir " + files[0]: "name one with --state-dir",
			" --source bot --secret abc": "Ed25519 private key", " --secret ''": "only white space or quotes",
		} {
			o.isRefused(command+flags, cause)
		}
		operator{t, append(l.environment, "WAYBILL_TOKEN=wrong")}.isRefused(command, "token")
	})
}

func TestForwardToCanBeAPortOrLackItsScheme(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]string{
		"3000": "http://localhost:3000", "3000/a b": "http://localhost:3000/a%20b", "localhost:3000/hook": "http://localhost:3000/hook",
		"localhost/a?next=https://b.test": "http://localhost/a?next=https://b.test", "https://app.test/hook": "https://app.test/hook",
	} {
		receiver, err := newLocalReceiver(typed, time.Second, nil)
		require.NoError(t, err)
		require.Equal(t, want, receiver.url.String())
	}
}

func FuzzJournalKeepsItsPositionWhateverFollowsIt(f *testing.F) {
	for _, seed := range []string{"", `{"id":"c","at":"2026-`, "\x00\x00", "{}", "null"} {
		f.Add(seed)
	}
	saved := position{noon, map[string]time.Time{"a": noon}}
	j := listenState(f.TempDir()).journalOf("server")
	require.NoError(f, j.rewrite(saved))
	require.NoError(f, j.add(wire.Summary{ID: "b", CreatedAt: noon}))
	require.NoError(f, j.close())
	text, err := os.ReadFile(j.path)
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, rest string) {
		read, found := parseJournal([]byte(string(text) + rest))
		require.True(t, found)
		require.Contains(t, read.handled, "a")
		require.Contains(t, read.handled, "b")
		if !strings.Contains(rest, `"}`) {
			require.Equal(t, noon, read.settled)
		}
	})
}
