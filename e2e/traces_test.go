package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

const (
	callersTrace = "4bf92f3577b34da6a3ce929d0e0e4736"
	callersSpan  = "00f067aa0ba902b7"
	traceparent  = "00-" + callersTrace + "-" + callersSpan + "-01"

	// private is in everything that a span must not have.
	private = "kept-private"
)

// traced is a server that exports only at shutdown, unless env says otherwise.
type traced struct {
	*process
	*fixture.API
}

func launchTraced(t *testing.T, env ...string) traced {
	t.Helper()
	p := launch(t, t.TempDir(), slices.Concat([]string{
		"WAYBILL_ADMIN_TOKEN=" + fixture.AdminToken, "WAYBILL_SECRET_KEY=" + fixture.SecretKey,
		"WAYBILL_SENDER_ALLOW_NETWORKS=127.0.0.1", "OTEL_BSP_SCHEDULE_DELAY=3600000",
	}, env), "serve")
	return traced{p, fixture.NewAPI(t, p.URL)}
}

func (s traced) stop(t *testing.T) {
	t.Helper()
	process, err := os.FindProcess(s.pid)
	require.NoError(t, err)
	require.NoError(t, process.Signal(syscall.SIGTERM))
	dbtest.Eventually(t, "it has exited", func() bool { return process.Signal(syscall.Signal(0)) != nil })
}

// hook posts a webhook with a trace's context. signed is the body for which its signature is right.
func (s traced) hook(id, parent, signed string) fixture.Answer {
	header := fixture.GitHubHeaders("push", id, []byte(signed))
	header.Set("Traceparent", parent)
	return s.Send("POST /in/github", header, strings.NewReader(private))
}

func TestOneTraceGoesFromAcceptToEachAttempt(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		c, receiver := newCollector(t), fixture.NewReceiver(t)
		s := launchTraced(t, "WAYBILL_DB="+db.URL, "OTEL_EXPORTER_OTLP_ENDPOINT="+c.URL)
		receiver.AnswerWith(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Waybill-Attempt") == "1" {
				http.Error(w, private, http.StatusBadRequest)
			}
		})
		s.Call("POST /v1/subscriptions", fmt.Sprintf(`{"url": "%s/%s", "event_types": ["order.*"], "retry_schedule": ["1ms"]}`,
			receiver.URL, private)).Is(http.StatusCreated)
		s.Call("PUT /v1/consumers/billing", `{"event_types": ["order.paid"]}`).Is(http.StatusOK)
		s.PutGitHub("").Is(http.StatusOK)
		s.Call("GET /readyz", "").Is(http.StatusOK)

		s.hook("1", traceparent, "another body").Is(http.StatusUnauthorized)
		s.hook(private, traceparent, private).Is(http.StatusOK)
		first := s.Claim(`{}`)[0]
		s.Call("POST /v1/deliveries/"+first.ID+"/fail", fmt.Sprintf(`{"token": %q, "error": %q, "retry_in": "0s"}`, first.Token, private)).Is(http.StatusNoContent)
		require.Len(t, s.Claim(`{"wait": "1m"}`), 1)

		emit := fmt.Sprintf(`{"type": "order.paid", "subject": %[1]q, "idempotency_key": %[1]q, "payload": %[1]q, "metadata": {"a": %[1]q}}`, private)
		s.Call("POST /v1/events", emit).Is(http.StatusAccepted)
		receiver.Next()
		received := strings.Split(receiver.Next().Header.Get("Traceparent"), "-")
		s.Call("POST /v1/consumers/billing/claim", `{}`).Is(http.StatusOK, "order.paid")

		db.Exec(t, "INSERT INTO waybill_outbox (type) VALUES ('order.inserted')")
		receiver.Next()
		receiver.Next()

		s.Call("POST /v1/queues/github/jobs", fmt.Sprintf(`{"type": "resize", "key": "job-%[1]s", "payload": %[1]q}`, private)).Is(http.StatusAccepted)
		require.Len(t, s.Claim(`{}`), 1)
		s.stop(t)

		require.Equal(t, []string{"waybill.receive accepted", "  waybill.claim 1", "  waybill.claim 2"}, c.tree(callersTrace, callersSpan),
			"only the webhook that was verified joins its sender's trace")
		sends := []string{"  waybill.send 1 refused 400 error", "  waybill.send 2 delivered 200"}
		require.Equal(t, slices.Concat([]string{"waybill.emit accepted", "  waybill.relay"}, sends, []string{"  waybill.claim 1"}),
			c.tree(c.traceOf("order.paid"), ""))
		require.Equal(t, append([]string{"waybill.relay"}, sends...), c.tree(c.traceOf("order.inserted"), ""))
		require.Equal(t, []string{"waybill.enqueue accepted", "  waybill.claim 1"}, c.tree(c.traceOf("resize"), ""))

		spans := c.spans()
		require.Len(t, spans, 13, "probes and other requests make none")
		require.Equal(t, fmt.Sprintf("%x %x", spans[6].GetTraceId(), spans[6].GetSpanId()), received[1]+" "+received[2],
			"the receiver's parent is the attempt")
		require.Equal(t, first.Event.ID, valueOf(spans[0].GetAttributes(), "messaging.message.id"))
		require.Equal(t, "waybill", valueOf(c.received[0].GetResource().GetAttributes(), "service.name"))
		for _, text := range []string{private, fixture.AdminToken, fixture.GitHubSecret, first.Token} {
			require.NotContains(t, c.String(), text)
		}
	})
}

func TestTracesFollowTheStandardVariables(t *testing.T) {
	t.Parallel()
	c := newCollector(t)
	s := launchTraced(t, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT="+c.URL, "OTEL_EXPORTER_OTLP_PROTOCOL=grpc", "OTEL_SERVICE_NAME=hooks",
		"OTEL_EXPORTER_OTLP_HEADERS=x-team=payments,Bearer "+private, "OTEL_TRACES_SAMPLER=parentbased_always_off")
	s.PutGitHub("").Is(http.StatusOK)
	s.hook("1", traceparent, private).Is(http.StatusOK)
	s.Webhook("unsampled", "2", nil).Is(http.StatusOK)
	require.Len(t, s.Claim(`{"max": 2}`), 2)
	s.stop(t)

	require.Equal(t, []string{"waybill.receive accepted", "  waybill.claim 1"}, c.tree(callersTrace, callersSpan))
	require.Len(t, c.spans(), 2)
	require.Equal(t, "hooks", valueOf(c.received[0].GetResource().GetAttributes(), "service.name"))
	require.Equal(t, []string{"application/grpc", "payments"}, []string{c.header.Get("Content-Type"), c.header.Get("X-Team")})
	require.Contains(t, s.Output.String(), "parse headers")
	require.NotContains(t, s.Output.String(), private)
}

func TestCollectorThatNeverAnswersHoldsUpNoWork(t *testing.T) {
	t.Parallel()
	asked := make(chan struct{}, 1)
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice that the client has gone.
		asked <- struct{}{}
		<-r.Context().Done()
	}))
	t.Cleanup(silent.Close)
	const hour = "3600000"
	s := launchTraced(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+silent.URL, "OTEL_EXPORTER_OTLP_TIMEOUT="+hour, "OTEL_BSP_EXPORT_TIMEOUT="+hour,
		"OTEL_BSP_MAX_QUEUE_SIZE=2", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE=1")
	s.PutGitHub("").Is(http.StatusOK)
	s.Webhook("push", "first", nil).Is(http.StatusOK)
	dbtest.Receive(t, asked)
	for i := range 20 {
		s.Webhook("push", strconv.Itoa(i), nil).Is(http.StatusOK)
	}
	require.Len(t, s.Claim(`{"max": 100}`), 21)
	s.stop(t)
	require.Contains(t, s.Output.String(), "the last spans were not exported")
}

func TestServeRunsWithoutTracesIfTheirVariablesAreWrong(t *testing.T) {
	t.Parallel()
	s := launchTraced(t, "OTEL_EXPORTER_OTLP_ENDPOINT=collector:4317")
	require.Contains(t, s.Output.String(), "OTEL_EXPORTER_OTLP_ENDPOINT must be a URL")
	s.PutGitHub("").Is(http.StatusOK)
	s.Webhook("push", "1", nil).Is(http.StatusOK)
	require.NotContains(t, s.Call("POST /v1/queues/github/claim", `{}`).Is(http.StatusOK, "push").Body, "traceparent")
}
