package deploy

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
)

var servers = []database.Dialect{database.Postgres, database.MySQL}

// stream sends webhooks through a load balancer. Like GitHub, it never sends one again.
type stream struct {
	endpoints      atomic.Pointer[[]pod]
	sent, answered atomic.Int64
	lost           atomic.Int64
	stop           func()
}

func newStream(t *testing.T, first pod) *stream {
	s, senders, stopped := &stream{}, sync.WaitGroup{}, atomic.Bool{}
	s.route(first)
	for range 4 {
		senders.Go(func() {
			for !stopped.Load() {
				n, pods := s.sent.Add(1), *s.endpoints.Load()
				if pods[int(n)%len(pods)].Webhook("push", strconv.FormatInt(n, 10), []byte("{}")).Status != http.StatusOK {
					s.lost.Add(1)
				}
				s.answered.Add(1)
				time.Sleep(20 * time.Millisecond)
			}
		})
	}
	s.stop = func() {
		stopped.Store(true)
		senders.Wait()
	}
	t.Cleanup(s.stop)
	return s
}

func (s *stream) route(pods ...pod) {
	s.endpoints.Store(&pods)
}

// flow waits until a dozen more webhooks have been sent.
func (s *stream) flow(t *testing.T) {
	t.Helper()
	target := s.answered.Load() + 12
	dbtest.Eventually(t, "webhooks flow", func() bool { return s.answered.Load() >= target })
}

// roll replaces a pod under a stream of webhooks, as a rolling update does. The load balancer is a slow one: it goes on
// sending to the old pod for a while after that has failed its readiness probe.
func roll(t *testing.T, r release, db *dbtest.DB) *stream {
	t.Helper()
	old := r.serve(t, "waybill-ingest", secretsFor(db.URL))
	s := newStream(t, old)
	next := r.serve(t, "waybill-ingest", secretsFor(db.URL))
	s.route(old, next)
	s.flow(t)

	require.NoError(t, old.Signal(syscall.SIGTERM))
	dbtest.Eventually(t, "the old pod is not ready", func() bool { return !old.passes(old.container.ReadinessProbe) })
	s.flow(t)
	s.route(next)
	require.NoError(t, old.wait())
	s.flow(t)
	s.stop()
	return s
}

func TestRollingUpdateLosesNoWebhook(t *testing.T) {
	dbtest.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		s := roll(t, render(t, splitRoles, "--set=drain.delaySeconds=6"), db)
		require.Zero(t, s.lost.Load())
		require.EqualValues(t, s.sent.Load(), db.Count(t, "waybill_deliveries"))
		t.Logf("%d webhooks were sent and stored", s.sent.Load())
	})
}

// This shows that the test above can fail.
func TestRollingUpdateWithoutTheDelayLosesWebhooks(t *testing.T) {
	dbtest.On(t, servers[:1], func(t *testing.T, db *dbtest.DB) {
		r := render(t, splitRoles)
		container := &r.deployments["waybill-ingest"].Spec.Template.Spec.Containers[0]
		container.Args = slices.DeleteFunc(container.Args, func(arg string) bool { return strings.HasPrefix(arg, "--shutdown-delay=") })
		require.Positive(t, roll(t, r, db).lost.Load())
	})
}

func TestGracePeriodFollowsFromTheDrain(t *testing.T) {
	t.Parallel()
	pod := render(t, "--set=drain.delaySeconds=300,drain.timeoutSeconds=45").templates()["waybill"].Spec
	require.Subset(t, pod.Containers[0].Args, []string{"--shutdown-delay=300s", "--shutdown-timeout=45s"})
	require.EqualValues(t, 300+45+20, *pod.TerminationGracePeriodSeconds)
}
