package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/api/client"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

func TestMain(m *testing.M) {
	dbtest.Main(m)
}

// mock returns a client of a server that has only the handler.
func mock(t *testing.T, handler http.HandlerFunc) *client.Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return client.New(server.URL+"/", client.Options{Token: "token", HTTPClient: server.Client()})
}

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

// serve returns a client of a real server.
func serve(t *testing.T) *client.Client {
	t.Helper()
	store := fixture.Open(t, dbtest.New(t, database.SQLite).URL, waybill.Options{})
	return client.New(fixture.Serve(t, store, waybill.APIOptions{}).URL, client.Options{Token: fixture.AdminToken})
}

type content map[string]struct {
	Schema struct {
		Ref string `json:"$ref"`
	}
}

// schemaName is the name that a Go type has in the document.
func schemaName(t reflect.Type) string {
	name := regexp.MustCompile(`\[.*\.|\]`).ReplaceAllString(t.Name(), "")
	if name == "PageEvent" {
		name = "History"
	}
	return "#/components/schemas/" + name
}

func TestEveryOperationHasAMethodThatCallsIt(t *testing.T) {
	text, err := os.ReadFile("../openapi.json")
	require.NoError(t, err)
	var document struct {
		Paths map[string]map[string]struct {
			OperationID string
			RequestBody struct{ Content content }
			Responses   map[string]struct{ Content content }
		}
	}
	require.NoError(t, json.Unmarshal(text, &document))
	require.NotEmpty(t, document.Paths)

	called := make(chan string, 1)
	c := reflect.ValueOf(mock(t, func(w http.ResponseWriter, r *http.Request) {
		called <- r.Method + " " + r.URL.EscapedPath()
		fmt.Fprint(w, `{"done": true}`)
	}))
	methods := map[string]reflect.Value{}
	for method, value := range c.Methods() {
		methods[strings.ToLower(method.Name)] = value
	}
	for path, operations := range document.Paths {
		for verb, op := range operations {
			method, found := methods[strings.ReplaceAll(op.OperationID, "-", "")]
			require.True(t, found, "the client has no method for %s", op.OperationID)

			var types []string
			arguments := []reflect.Value{reflect.ValueOf(t.Context())}
			for i := 1; i < method.Type().NumIn(); i++ {
				argument := reflect.New(method.Type().In(i)).Elem()
				switch value := argument.Addr().Interface().(type) {
				case *string:
					*value = "a/b"
				case *wire.AttemptQuery:
					value.Queue = "a/b"
				case *wire.JobQuery:
					value.ID = "a/b"
				}
				arguments, types = append(arguments, argument), append(types, schemaName(argument.Type()))
			}
			results := method.Call(arguments)
			require.Nil(t, results[len(results)-1].Interface(), op.OperationID)
			if body, ok := reflect.TypeAssert[io.Closer](results[0]); ok {
				require.NoError(t, body.Close())
			}
			assert.Equal(t, strings.ToUpper(verb)+" "+regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "a%2Fb"),
				<-called)

			if request := op.RequestBody.Content["application/json"].Schema.Ref; request != "" {
				assert.Contains(t, types, request, op.OperationID)
			}
			for _, response := range op.Responses {
				if answer := response.Content["application/json"].Schema.Ref; answer != "" && len(results) > 1 {
					assert.Equal(t, answer, schemaName(results[0].Type()), op.OperationID)
				}
			}
		}
	}
}

func TestClientLinksNoDriverAndNoRouter(t *testing.T) {
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(packages), "pkg/api/wire")
	require.NotRegexp(t, `huma/|mysql|pgx|sqlite|pkg/storage`, string(packages))
}

func TestOptionsAreSetReadBackAndRestored(t *testing.T) {
	c, ctx := serve(t), t.Context()
	options := wire.SubscriptionOptions{Name: "all", QueueOptions: wire.QueueOptions{
		Mode: "ordered", Paused: new(true), RetrySchedule: &[]wire.Duration{}, Timeout: new(wire.Duration(time.Second)),
		MaxInFlight: new(3),
	}}
	subscription, created, err := c.CreateSubscription(ctx, options)
	require.NoError(t, err)
	require.True(t, created)
	require.Equal(t, options.QueueOptions, subscription.QueueOptions)
	_, created, err = c.CreateSubscription(ctx, options)
	require.NoError(t, err)
	require.False(t, created)

	changed, err := c.UpdateSubscription(ctx, subscription.ID, wire.SubscriptionChange{
		QueueOptions: wire.QueueOptions{RetrySchedule: new([]wire.Duration), MaxInFlight: new(0)},
	})
	require.NoError(t, err)
	require.Len(t, *changed.RetrySchedule, 9)
	require.Nil(t, changed.MaxInFlight)
	require.Equal(t, options.Timeout, changed.Timeout)

	_, err = c.UpdateSubscription(ctx, subscription.ID, wire.SubscriptionChange{QueueOptions: options.QueueOptions})
	require.Equal(t, &wire.Problem{
		Title: "Unprocessable Entity", Status: 422, Code: wire.CodeInvalid, Detail: "body.mode: unexpected property",
		Errors: []wire.ProblemDetail{{Location: "body.mode", Message: "unexpected property"}},
	}, err)

	_, _, err = c.CreateSubscription(ctx, wire.SubscriptionOptions{Tenant: "acme"})
	require.NoError(t, err)
	for want, tenant := range map[int]*string{2: nil, 1: new(""), 0: new("globex")} {
		page, err := c.ListSubscriptions(ctx, wire.SubscriptionQuery{Tenant: tenant})
		require.NoError(t, err)
		require.Len(t, page.Items, want)
	}
}

func TestEventsComeBackInEveryFormat(t *testing.T) {
	c, ctx := serve(t), t.Context()
	emitted, err := c.EmitBatch(ctx, []wire.NewEvent{
		{Type: "json", Payload: json.RawMessage(`{"a":"<b>"}`)},
		{Type: "empty", PayloadBase64: []byte{}, ContentType: "text/plain"},
	})
	require.NoError(t, err)
	get := func(id, format string) wire.Event {
		event, err := c.GetEvent(ctx, id, format)
		require.NoError(t, err)
		return event
	}
	require.Equal(t, `{"a":"<b>"}`, string(get(emitted.IDs[0], "").Payload))
	require.Equal(t, `{"a":"<b>"}`, string(get(emitted.IDs[0], wire.FormatBase64).PayloadBase64))
	require.Contains(t, string(get(emitted.IDs[0], wire.FormatCloudEvents).CloudEvent), `"data":{"a":"<b>"}`)
	require.Equal(t, []byte{}, get(emitted.IDs[1], "").PayloadBase64)

	created := get(emitted.IDs[0], "").CreatedAt.In(time.FixedZone("", 3600))
	page, err := c.ListEvents(ctx,
		wire.HistoryQuery{Type: "json", Since: created, Until: created.Add(time.Microsecond)})
	require.NoError(t, err)
	require.Len(t, page.Items, 1)

	subscription, _, err := c.CreateSubscription(ctx, wire.SubscriptionOptions{})
	require.NoError(t, err)
	progress, err := c.Backfill(ctx, subscription.ID, wire.Backfill{Since: created.Add(-time.Hour)}, nil)
	require.NoError(t, err)
	require.EqualValues(t, 2, progress.Queued)
}

func TestListsAreFollowedThroughTheirPages(t *testing.T) {
	pages := map[string]string{
		"":      `{"items": [{"name": "a"}, {"name": "b"}], "next": "empty"}`,
		"empty": `{"items": [], "next": "last"}`,
		"last":  `{"items": [{"name": "c"}]}`,
	}
	c := mock(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, pages[r.URL.Query().Get("cursor")]) })
	queues := client.All(t.Context(), c.ListQueues, wire.Paging{})
	for range 2 { // An iterator starts from the beginning each time.
		var names []string
		for queue, err := range queues {
			require.NoError(t, err)
			names = append(names, queue.Name)
		}
		require.Equal(t, []string{"a", "b", "c"}, names)
	}
	for limit, want := range map[int]wire.Page[wire.Queue]{
		0: {Items: []wire.Queue{{Name: "a"}, {Name: "b"}, {Name: "c"}}},
		2: {Items: []wire.Queue{{Name: "a"}, {Name: "b"}}, Next: "empty"},
	} {
		page, err := client.Collect(t.Context(), c.ListQueues, wire.Paging{}, limit)
		require.NoError(t, err)
		require.Equal(t, want, page)
	}

	var errs []error
	for _, err := range client.All(t.Context(), c.ListQueues, wire.Paging{Cursor: "unknown"}) {
		errs = append(errs, err)
	}
	require.Len(t, errs, 1)
	require.Error(t, errs[0])
}

func TestErrorNamesItsCause(t *testing.T) {
	redirect := func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/v1/queues/q", r.URL.Path, "the redirect was followed")
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}
	for cause, handler := range map[string]http.HandlerFunc{
		`^it is taken$`:                          answering(409, `{"detail": "it is taken"}`),
		`^http://\S+ answered 502 Bad Gateway$`:  answering(502, "<html>"),
		`answered 307`:                           redirect,
		`is not JSON; check that it is Waybill'`: answering(200, "<html>"),
		`^reach http://\S+: EOF$`: func(http.ResponseWriter, *http.Request) {
			panic(http.ErrAbortHandler)
		},
	} {
		c := mock(t, handler)
		_, err := c.GetQueue(t.Context(), "q")
		assert.Regexp(t, cause, err)
		assert.Regexp(t, cause, c.DeleteQueue(t.Context(), "q"))
	}
	for _, name := range []string{"", ".", ".."} {
		err := mock(t, answering(204, "")).DeleteQueue(t.Context(), name)
		require.ErrorContains(t, err, "is not a name or an id")
	}
}

func TestWebhookIsPostedWithoutTheToken(t *testing.T) {
	c := mock(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"id": %q}`, r.Header.Get("Authorization")+r.Header.Get("X-Id"))
	})
	receipt, err := c.Receive(t.Context(), "source", http.Header{"X-Id": {"1"}}, nil)
	require.NoError(t, err)
	require.Equal(t, "1", receipt.ID)
}

func TestProgressIsReportedWhileTheAnswerArrives(t *testing.T) {
	for ending, wantErr := range map[string]string{
		`{"queued": 2, "done": true}`:       "",
		`{"queued": 2, "error": "it fell"}`: "stopped: it fell",
		`{"queued": 2, "do`:                 "stopped: the answer was cut short",
	} {
		seen := make(chan wire.Progress, 2)
		c := mock(t, func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintln(w, `{"queued": 1}`)
			assert.NoError(t, http.NewResponseController(w).Flush())
			select {
			case first := <-seen:
				assert.EqualValues(t, 1, first.Queued)
				fmt.Fprint(w, ending)
			case <-r.Context().Done():
			}
		})
		last, err := c.ReplayDeadLetters(t.Context(), "q", wire.Replay{}, func(p wire.Progress) { seen <- p })
		if wantErr == "" {
			require.NoError(t, err)
			require.Equal(t, wire.Progress{Queued: 2, Done: true}, last)
			continue
		}
		require.EqualError(t, err, wantErr)
		require.ErrorIs(t, err, client.ErrStopped)
	}

	_, err := mock(t, answering(404, "{}")).ReplayDeadLetters(t.Context(), "q", wire.Replay{}, nil)
	_, refused := errors.AsType[*wire.Problem](err)
	require.True(t, refused)
	require.NotErrorIs(t, err, client.ErrStopped)
}

func TestOnAnswerSeesMembersThatTheTypesLack(t *testing.T) {
	const text = `{"name": "q", "added_later": 1}`
	server := httptest.NewServer(answering(200, text+"\n"))
	defer server.Close()
	var seen string
	c := client.New(server.URL, client.Options{OnAnswer: func(answer json.RawMessage) { seen = string(answer) }})
	queue, err := c.GetQueue(t.Context(), "q")
	require.NoError(t, err)
	require.Equal(t, "q", queue.Name)
	require.Equal(t, text, seen)
}

func TestWorkAndConsumeReturnAtOnceForAMistake(t *testing.T) {
	c, ctx := mock(t, answering(http.StatusBadGateway, "")), t.Context()
	handler := func(context.Context, wire.Claimed) error { return nil }
	for message, err := range map[string]error{
		"the handler is nil": c.Work(ctx, "q", nil, client.WorkOptions{}),
		"Concurrency is -1":  c.Work(ctx, "q", handler, client.WorkOptions{Concurrency: -1}),
		"is not a name":      c.Work(ctx, "", handler, client.WorkOptions{}),
		"a URL looks like":   client.New("localhost:8470", client.Options{}).Work(ctx, "q", handler, client.WorkOptions{}),
		"BatchSize is 1001":  c.Consume(ctx, "c", func(context.Context, wire.EventBatch) error { return nil }, client.ConsumeOptions{BatchSize: 1001}),
	} {
		require.ErrorIs(t, err, waybill.ErrInvalid)
		require.ErrorContains(t, err, message)
	}
	require.ErrorContains(t, client.SetResult(ctx, 1), "not that of a handler")
	require.ErrorContains(t, client.ReportProgress(ctx, wire.JobProgress{}), "not that of a handler")
}
