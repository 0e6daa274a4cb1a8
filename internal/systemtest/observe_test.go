package systemtest_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/trace"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/telemetry/tracing"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func scrape(f *fixture.Fixture) string {
	answer := httptest.NewRecorder()
	f.MetricsHandler().ServeHTTP(answer, httptest.NewRequestWithContext(context.Background(), http.MethodGet, "/metrics", nil))
	return answer.Body.String()
}

func TestMetricsCountWhatHappenedAndAreAllDocumented(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		api := f.Serve()
		api.PutGitHub("").Is(http.StatusOK)
		api.Webhook("push", "1", nil).Is(http.StatusOK)
		api.Webhook("push", "1", nil).Is(http.StatusOK)
		api.Send("POST /in/github", nil, nil).Is(http.StatusUnauthorized)
		api.Send("POST /in/made-up", nil, nil).Is(http.StatusNotFound)
		api.Call("POST /v1/events", "{}").Is(http.StatusUnprocessableEntity)
		f.Dead(waybill.NewEvent{})
		f.Register(waybill.ConsumerOptions{})
		subscription := f.SubscribeURL(waybill.QueueOptions{URL: receiver.URL})
		f.Publish(waybill.OutboxEvent{Type: "a", Key: "k"}, waybill.OutboxEvent{Type: "a", Key: "k"})
		f.Await(subscription.ID, 1, waybill.Completed)
		f.Advance(31 * 24 * time.Hour)

		var text string
		dbtest.Eventually(t, "the sender's commit is counted", func() bool { // That follows the commit that Await saw.
			text = scrape(f)
			return strings.Contains(text, `outcome="completed",queue="(subscriptions)"} 1`) && strings.Contains(text, "latency_seconds_count 1")
		})
		for _, line := range []string{
			`events_accepted_total{source="github"} 1`, `events_duplicate_total{source="github"} 1`,
			`events_accepted_total{source="(outbox)"} 1`, `events_duplicate_total{source="(outbox)"} 1`,
			`events_refused_total{reason="unauthorized",source="github"} 1`, `events_refused_total{reason="not_found",source="(others)"} 1`,
			`events_refused_total{reason="invalid",source="(outbox)"} 1`, `http_requests_total{route="POST /in/{source}",status="200"} 2`,
			`delivery_outcomes_total{outcome="dead",queue="jobs"} 1`, `delivery_outcomes_total{outcome="failed",queue="jobs"} 1`,
			`sender_request_duration_seconds_count{result="2xx"} 1`, `queue_depth{queue="github",state="pending"} 1`,
			`queue_depth{queue="jobs",state="dead"} 1`, `queue_oldest_wait_seconds{queue="github"} 2.678`,
			`consumer_lag_events{consumer="billing"} 1`, `reaper_behind_seconds{sweep="dead_letters"} 0`, "schema_indexes_missing 0", "database_up 1",
		} {
			require.Contains(t, text, "\nwaybill_"+line)
		}

		manual, err := os.ReadFile("../../docs/monitoring.md")
		require.NoError(t, err)
		for _, match := range regexp.MustCompile(`# TYPE waybill_(\w+)`).FindAllStringSubmatch(text, -1) {
			require.Contains(t, string(manual), "`"+match[1]+"`")
		}
		rules, err := os.ReadFile("../../deploy/alerts.yaml")
		require.NoError(t, err)
		for _, name := range regexp.MustCompile(`waybill_\w+_\w+`).FindAllString(string(rules), -1) {
			require.Contains(t, text, "\n"+name)
		}
	})
}

func TestMetricsHaveNoMoreSeriesWithMoreQueuesOrMadeUpPaths(t *testing.T) {
	fixture.Installed.On(t, []database.Dialect{database.SQLite}, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		api := f.Serve()
		grow := func(from, to int) int {
			for i := from; i < to; i++ {
				name := fmt.Sprint("q", i)
				_, err := f.DeclareQueue(t.Context(), name, waybill.QueueOptions{})
				require.NoError(t, err)
				_, err = f.Enqueue(t.Context(), name, waybill.NewEvent{})
				require.NoError(t, err)
				f.Subscribe(waybill.SubscriptionOptions{Tenant: name})
				f.Publish(waybill.OutboxEvent{Type: name, Tenant: name})
				for _, route := range []string{"POST /in/x", "GET /", "GET //", "GET /console/"} {
					api.Send(route+name, nil, nil)
				}
			}
			return strings.Count(scrape(f), "\nwaybill_")
		}
		require.Equal(t, grow(0, 105), grow(105, 125))
		require.Contains(t, scrape(f), `waybill_queue_depth{queue="(subscriptions)",state="pending"} 125`)
	})
}

func TestScrapeDuringAnOutageSaysSo(t *testing.T) {
	fixture.Installed.On(t, []database.Dialect{database.Postgres, database.MySQL}, func(t *testing.T, db *dbtest.DB) {
		link := db.Link(t)
		f := fixture.New(t, db, link.URL, waybill.Options{})
		f.Dead(waybill.NewEvent{})
		link.SetDown(true)
		require.Contains(t, scrape(f), "\nwaybill_database_up 0")
		link.SetDown(false)
		dbtest.Eventually(t, "nothing is lost", func() bool { return strings.Contains(scrape(f), `{outcome="dead",queue="jobs"} 1`) })
	})
}

func TestTraceContextGoesFromEmitToDelivery(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		carrier := tracing.Carrier{Parent: "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01", State: "shop=1"}
		arrives := func() {
			t.Helper()
			header := receiver.Next().Header
			require.Equal(t, carrier, tracing.Carrier{Parent: header.Get("Traceparent"), State: header.Get("Tracestate")})
		}
		api := f.Serve()
		f.SubscribeURL(waybill.QueueOptions{URL: receiver.URL})
		api.PutGitHub(`, "url": "` + receiver.URL + `"`).Is(http.StatusOK)

		header := fixture.GitHubHeaders("push", "1", nil)
		header["Traceparent"], header["Tracestate"], header["Authorization"] = []string{carrier.Parent}, []string{carrier.State}, []string{"Bearer " + api.Token}
		api.Send("POST /in/github", header, nil).Is(http.StatusOK)
		arrives()
		api.Send("POST /v1/events", header, strings.NewReader(`{"type": "a", "metadata": {"n": 1}}`)).Is(http.StatusAccepted)
		arrives()
		_, err := f.Emit(carrier.Into(t.Context()), waybill.OutboxEvent{Type: "a"})
		require.NoError(t, err)
		arrives()
		f.DB.Exec(t, "INSERT INTO waybill_outbox (type, metadata) VALUES ('a', ?)", fmt.Sprintf(`{"traceparent": %q, "tracestate": %q}`, carrier.Parent, carrier.State))
		arrives()

		_, err = f.Enqueue(carrier.Into(t.Context()), fixture.Queue, waybill.NewEvent{})
		require.NoError(t, err)
		ctx, stop := context.WithTimeout(t.Context(), dbtest.Patience)
		defer stop()
		var seen trace.SpanContext
		require.NoError(t, f.Work(ctx, fixture.Queue, func(ctx context.Context, _ waybill.Claimed) error {
			seen = trace.SpanContextFromContext(ctx)
			stop()
			return nil
		}, waybill.WorkOptions{}))
		require.Equal(t, carrier.TraceID(), seen.TraceID().String())
	})
}

func TestDisabledSubscriptionWithABacklogIsCountedAsAbandoned(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		subscription := f.Subscribe(waybill.SubscriptionOptions{})
		f.Happen("a", "b")
		f.Change(subscription.ID, waybill.SubscriptionChange{Enabled: new(false)})
		metrics := scrape(f)
		require.Contains(t, metrics, "waybill_abandoned_queues 1\n")
		require.Contains(t, metrics, "waybill_abandoned_deliveries 2\n")
	})
}
