package sdks

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

// shortLease is for the scenarios that wait for a lease to pass. It leaves a busy machine time for a heartbeat.
const shortLease = 4 * time.Second

var scenarios = []struct {
	name string
	play func(*scene)
}{
	{"ClaimsNoMoreThanItHasRoomFor", claimsNoMoreThanItHasRoomFor},
	{"OutlivesItsLeaseUntilCancelled", outlivesItsLeaseUntilCancelled},
	{"RecordsWhatEachHandlerChose", recordsWhatEachHandlerChose},
	{"KeepsEveryByteOfAPayload", keepsEveryByteOfAPayload},
	{"LosesItsLeaseWhileFrozen", losesItsLeaseWhileFrozen},
	{"FinishesItsWorkAtShutdown", finishesItsWorkAtShutdown},
	{"ReleasesWhatOutlastsTheDrain", releasesWhatOutlastsTheDrain},
	{"StrandsNothingThatALastClaimBrings", strandsNothingThatALastClaimBrings},
	{"RepeatsNoWorkWhenAnAnswerIsLost", repeatsNoWorkWhenAnAnswerIsLost},
	{"GivesUpAnOutcomeThatItsShardCannotTake", givesUpAnOutcomeThatItsShardCannotTake},
	{"DoesNotFloodTheServerWithOutcomes", doesNotFloodTheServerWithOutcomes},
	{"DoesNotSpinOnAServerThatDoesNotWait", doesNotSpinOnAServerThatDoesNotWait},
	{"StopsForAMistake", stopsForAMistake},
	{"ConsumesInOrderPastPoison", consumesInOrderPastPoison},
	{"HoldsABatchUntilASeekOrShutdown", holdsABatchUntilASeekOrShutdown},
	{"CallsTheAPI", callsTheAPI},
	{"RoutesByTheClosestName", routesByTheClosestName},
	{"KeepsTryingToExtendALockedLease", keepsTryingToExtendALockedLease},
	{"ReportsProgressUntilItsLeaseIsLost", reportsProgressUntilItsLeaseIsLost},
}

// The dialects take turns, so that each scenario meets all three, and so does each language.
func TestScenarios(t *testing.T) {
	t.Parallel()
	for d, dialect := range dbtest.Dialects {
		t.Run(string(dialect), func(t *testing.T) {
			t.Parallel()
			shared := serve(t, dbtest.New(t, dialect))
			for i, scenario := range scenarios {
				l := languages[(d+i)%len(languages)]
				t.Run(l.name+"/"+scenario.name, func(t *testing.T) {
					t.Parallel()
					scenario.play(newScene(t, shared, l))
				})
			}
		})
	}
}

func claimsNoMoreThanItHasRoomFor(s *scene) {
	s.createQueue(s.name)
	names := []string{"a", "b", "c", "d", "e", "f"}
	var ids []string
	for _, name := range names {
		ids = append(ids, s.enqueue("hold", name))
	}
	states := func() (states []string) {
		for _, id := range ids {
			states = append(states, s.job(id).State)
		}
		return states
	}
	worker := s.subject("work", pace{count: 3})
	worker.await(3, "start")
	require.Equal(s.t, []string{"leased", "leased", "leased", "pending", "pending", "pending"}, states())
	s.letGo("b")
	worker.await(4, "start")
	require.Equal(s.t, []string{"leased", "completed", "leased", "leased", "pending", "pending"}, states())
	s.letGo(names...)
	for _, id := range ids {
		s.awaitState(id, "completed", 1)
	}
}

func outlivesItsLeaseUntilCancelled(s *scene) {
	s.createQueue(s.name)
	kept, cancelled := s.enqueue("hold", "kept"), s.enqueue("hold", "cancelled")
	worker := s.subject("work", pace{lease: shortLease})
	worker.await(2, "start")
	expiry := s.job(kept).DueAt
	s.awaitJob(kept, "the first lease has passed", func(job wire.Job) bool { return job.DueAt.After(expiry.Add(shortLease)) })
	require.Empty(s.t, worker.lines("lost"))

	_, err := s.Cancel(s.ctx, s.job(cancelled).DeliveryID)
	require.NoError(s.t, err)
	worker.await(1, "lost cancelled")
	s.letGo("kept")
	s.awaitState(kept, "completed", 1)
	s.awaitState(cancelled, "dropped", 1)
}

func recordsWhatEachHandlerChose(s *scene) {
	s.createQueue(s.name)
	worker := s.subject("work", pace{})
	for _, c := range []struct {
		kind, state string
		attempts    int
		error       string
	}{
		{"flaky", "completed", 2, ""},
		{"permanent", "dead", 1, "never"},
		{"retry", "scheduled", 1, "later"},
		{"snooze", "scheduled", 0, ""},
		{"constructor", "dead", 2, `no handler for the type "constructor"`},
		{"huge", "dead", 1, "the result cannot be stored"},
		{"not-json", "dead", 1, "the result cannot be stored"},
	} {
		job := s.awaitState(s.enqueue(c.kind, c.kind), c.state, c.attempts)
		require.Contains(s.t, job.Error, c.error)
		if c.state == "scheduled" {
			require.WithinDuration(s.t, job.CreatedAt.Add(time.Hour), job.DueAt, 2*dbtest.Patience)
		}
		if c.kind == "flaky" {
			delivery, err := s.GetDelivery(s.ctx, job.DeliveryID)
			require.NoError(s.t, err)
			require.Contains(s.t, delivery.AttemptLog[0].Error, "boom")
		}
	}
	require.NotContains(s.t, worker.output.String(), "\x1b")

	id := s.enqueue("progress", "progress")
	job := s.awaitJob(id, "it has reported", func(job wire.Job) bool { return job.Progress != nil })
	require.Equal(s.t, wire.JobProgress{Done: 1, Total: 2, Message: "half"}, *job.Progress)
	s.letGo("progress")
	require.Equal(s.t, `"whole"`, string(s.awaitState(id, "completed", 1).Result))
}

func routesByTheClosestName(s *scene) {
	s.createQueue(s.name)
	s.run("subject", "route", s.name, "*", "pr.*", "pr.review.*", "pr.review.sent")
	for kind, want := range map[string]string{
		"pr.review.sent":       "pr.review.sent",
		"pr.review.sent.again": "pr.review.*",
		"pr.review.asked":      "pr.review.*",
		"pr.review":            "pr.*",
		"pr.label.added":       "pr.*",
		"pr":                   "*",
		"print.done":           "*",
	} {
		require.Equal(s.t, `"`+want+`"`, string(s.awaitState(s.enqueue(kind, kind), "completed", 1).Result), kind)
	}
}

func keepsEveryByteOfAPayload(s *scene) {
	s.createQueue(s.name)
	s.subject("work", pace{})
	result := func(job wire.NewJob) string {
		enqueued, err := s.Enqueue(s.ctx, s.name, job)
		require.NoError(s.t, err)
		return string(s.awaitState(enqueued.ID, "completed", 1).Result)
	}
	for _, payload := range []string{"", "\x00\xff\r\n", "\ufeff{}", ` {"a": 1.0, "a": 18446744073709551617}` + "\r\n", strings.Repeat("\xfe", 2<<20)} {
		require.Equal(s.t, fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(payload))), result(wire.NewJob{Type: "digest", PayloadBase64: []byte(payload)}))
	}
	const text, form = `{"id":-18446744073709551617,"é":["12345678901234567890",0.5,null]}`, "application/x-www-form-urlencoded"
	require.Equal(s.t, text, result(wire.NewJob{Type: "echo", Payload: json.RawMessage(text)}))
	require.Equal(s.t, text, result(wire.NewJob{Type: "echo", ContentType: form, PayloadBase64: []byte(text)}))
	require.Equal(s.t, text, result(wire.NewJob{Type: "echo", ContentType: form, PayloadBase64: []byte("a=b&payload=" + url.QueryEscape(text))}))
}

func losesItsLeaseWhileFrozen(s *scene) {
	s.createQueue(s.name)
	id := s.enqueue("hold", "frozen")
	worker := s.subject("work", pace{count: 1, lease: shortLease})
	worker.await(1, "start frozen")
	worker.signal(syscall.SIGSTOP)
	taken, err := s.Claim(s.ctx, s.name, wire.ClaimOptions{Wait: wire.Duration(dbtest.Patience), Lease: new(wire.Duration(time.Hour))})
	require.NoError(s.t, err)
	require.Len(s.t, taken.Deliveries, 1)

	worker.signal(syscall.SIGCONT)
	worker.await(1, "lost frozen")
	s.awaitState(s.enqueue("echo", "next"), "completed", 1) // Its one place is free, so it has reported on the first.
	require.NoError(s.t, s.Complete(s.ctx, taken.Deliveries[0].ID, wire.Token{Token: taken.Deliveries[0].Token}))
	s.awaitState(id, "completed", 2)
}

func finishesItsWorkAtShutdown(s *scene) {
	s.createQueue(s.name)
	running, waiting := s.enqueue("hold", "running"), s.enqueue("hold", "waiting")
	worker := s.subject("work", pace{count: 1, lease: shortLease})
	worker.await(1, "start running")
	worker.signal(syscall.SIGTERM)
	expiry := s.job(running).DueAt
	s.awaitJob(running, "heartbeats go on", func(job wire.Job) bool { return job.DueAt.After(expiry.Add(shortLease / 2)) })
	s.letGo("running")
	require.Zero(s.t, worker.exitCode())
	s.awaitState(running, "completed", 1)
	s.awaitState(waiting, "pending", 0)
}

func releasesWhatOutlastsTheDrain(s *scene) {
	s.createQueue(s.name)
	polite, stubborn := s.enqueue("hold", "polite"), s.enqueue("stubborn", "stubborn")
	worker := s.subject("work", pace{count: 2, drain: 100 * time.Millisecond})
	worker.await(2, "start")
	worker.stop()
	require.Len(s.t, worker.lines("shutdown polite"), 1)
	s.awaitState(polite, "pending", 0)
	s.awaitState(stubborn, "pending", 0)
}

// intercept sends the scene's programs through a proxy, which shows each answer to a function before it passes it on.
// An error from that cuts the connection.
func (s *scene) intercept(onAnswer func(*http.Response) error) {
	target, err := url.Parse(s.url)
	require.NoError(s.t, err)
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:        func(r *httputil.ProxyRequest) { r.SetURL(target) },
		ModifyResponse: onAnswer,
		ErrorHandler:   func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	})
	s.t.Cleanup(proxy.Close)
	s.env = append(s.env, "WAYBILL_SERVER="+proxy.URL)
}

// replace gives an answer another status and body.
func replace(answer *http.Response, status int, contentType, body string) {
	answer.Body.Close()
	answer.StatusCode, answer.Header = status, http.Header{"Content-Type": {contentType}}
	answer.Body, answer.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
}

// The proxy stands in for the lock, since SQLite has none on a row. At one try in each heartbeat, which here is 5 seconds,
// the tries would outlast the test's patience.
func keepsTryingToExtendALockedLease(s *scene) {
	const lockedTries = 30
	s.createQueue(s.name)
	id := s.enqueue("hold", "locked")
	var tries atomic.Int32
	s.intercept(func(answer *http.Response) error {
		if strings.HasSuffix(answer.Request.URL.Path, "/extend") && tries.Add(1) <= lockedTries {
			replace(answer, http.StatusOK, "application/json", `{"results": [{"status": 503, "code": "locked"}]}`)
		}
		return nil
	})
	worker := s.subject("work", pace{})
	worker.await(1, "start locked")
	dbtest.Eventually(s.t, "the lease is extended after the lock", func() bool { return tries.Load() > lockedTries })
	require.Empty(s.t, worker.lines("lost"))
	s.letGo("locked")
	s.awaitState(id, "completed", 1)
}

func reportsProgressUntilItsLeaseIsLost(s *scene) {
	s.createQueue(s.name)
	id := s.enqueue("chatty", "chatty")
	var reports atomic.Int32
	s.intercept(func(answer *http.Response) error {
		if strings.HasSuffix(answer.Request.URL.Path, "/extend") {
			return http.ErrAbortHandler // So only a report can learn that the lease is lost.
		}
		if !strings.HasSuffix(answer.Request.URL.Path, "/progress") {
			return nil
		}
		switch reports.Add(1) {
		case 1:
			replace(answer, http.StatusServiceUnavailable, "application/problem+json", `{"code": "locked"}`)
		case 2:
			replace(answer, http.StatusInternalServerError, "application/problem+json", `{"code": "internal"}`)
		case 3:
			replace(answer, http.StatusBadGateway, "text/html", "<html>")
		case 4:
			return http.ErrAbortHandler
		}
		return nil
	})
	worker := s.subject("work", pace{})
	job := s.awaitJob(id, "it has reported past the faults", func(job wire.Job) bool {
		return job.Progress != nil && reports.Load() > 5
	})
	require.Equal(s.t, wire.JobProgress{Done: 1, Message: "\ufffd\ufffd" + strings.Repeat("é", 507) + "…"}, *job.Progress)
	_, err := s.Cancel(s.ctx, job.DeliveryID)
	require.NoError(s.t, err)
	worker.await(1, "lost chatty")
}

func strandsNothingThatALastClaimBrings(s *scene) {
	s.createQueue(s.name)
	id := s.enqueue("hold", "late")
	signalled := make(chan struct{})
	s.intercept(func(*http.Response) error {
		select {
		case <-signalled:
		case <-s.ctx.Done():
		}
		return nil
	})
	worker := s.subject("work", pace{drain: 100 * time.Millisecond})
	s.awaitState(id, "leased", 1)
	worker.signal(syscall.SIGTERM)
	time.AfterFunc(time.Second, func() { close(signalled) }) // A worker that abandons its claim has done so by then.
	require.Zero(s.t, worker.exitCode())
	s.awaitState(id, "pending", 0)
}

// The proxy stands in for the shard. The worker has one place, so it can start the second job only by giving the first up.
func givesUpAnOutcomeThatItsShardCannotTake(s *scene) {
	s.createQueue(s.name)
	s.enqueue("echo", "stricken")
	s.enqueue("hold", "next")
	var completions atomic.Int32
	s.intercept(func(answer *http.Response) error {
		if strings.HasSuffix(answer.Request.URL.Path, "/complete") {
			completions.Add(1)
			replace(answer, http.StatusServiceUnavailable, "application/problem+json", `{"code": "unavailable"}`)
		}
		return nil
	})
	s.subject("work", pace{count: 1, lease: shortLease}).await(1, "start next")
	require.Positive(s.t, completions.Load())
}

func repeatsNoWorkWhenAnAnswerIsLost(s *scene) {
	s.createQueue(s.name)
	first, second := s.enqueue("echo", "first"), s.enqueue("echo", "second")
	var completions atomic.Int32
	s.intercept(func(answer *http.Response) error {
		if strings.HasSuffix(answer.Request.URL.Path, "/complete") && completions.Add(1) == 1 {
			return http.ErrAbortHandler
		}
		return nil
	})
	worker := s.subject("work", pace{count: 1})
	s.awaitState(second, "completed", 1)
	s.awaitState(first, "completed", 1)
	require.Len(s.t, worker.lines("start first"), 1)
	require.NotContains(s.t, worker.output.String(), "not recorded")
}

// A heartbeat would wait behind such a flood, until its leases were lost.
func doesNotFloodTheServerWithOutcomes(s *scene) {
	s.createQueue(s.name)
	_, err := s.EnqueueBatch(s.ctx, s.name, slices.Concat(
		slices.Repeat([]wire.NewJob{{Type: "echo"}}, 30),
		slices.Repeat([]wire.NewJob{{Type: "hold", Subject: "open"}, {Type: "snooze"}}, 100)))
	require.NoError(s.t, err)
	s.letGo("open")
	var requests, atOnce atomic.Int32
	s.intercept(func(answer *http.Response) error {
		if strings.HasPrefix(answer.Request.URL.Path, "/v1/deliveries/") {
			requests.Add(1)
			assert.LessOrEqual(s.t, atOnce.Add(1), int32(10))
			time.Sleep(100 * time.Millisecond)
			atOnce.Add(-1)
		}
		return nil
	})
	worker := s.subject("work", pace{count: 230})
	worker.await(230, "start")
	worker.stop()
	counts, err := s.CountDeliveries(s.ctx, s.name)
	require.NoError(s.t, err)
	require.Equal(s.t, wire.Counts{Scheduled: 100}, counts)
	require.Less(s.t, requests.Load(), int32(230))
}

func doesNotSpinOnAServerThatDoesNotWait(s *scene) {
	claims := make(chan time.Time, 6)
	draining := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		select {
		case claims <- time.Now():
		default:
		}
		fmt.Fprint(w, `{"deliveries": []}`)
	}))
	s.t.Cleanup(draining.Close)
	s.env = append(s.env, "WAYBILL_SERVER="+draining.URL)
	s.subject("work", pace{})
	first := dbtest.Receive(s.t, claims)
	for range cap(claims) - 2 {
		dbtest.Receive(s.t, claims)
	}
	require.Greater(s.t, dbtest.Receive(s.t, claims).Sub(first), 500*time.Millisecond)
}

func stopsForAMistake(s *scene) {
	expect := func(verb, problem string) {
		p := s.subject(verb, pace{})
		require.Equal(s.t, 1, p.exitCode())
		require.Equal(s.t, []string{problem}, p.lines(""))
	}
	expect("work", "problem 404 not_found")
	s.env = append(s.env, "WAYBILL_TOKEN=wrong")
	expect("consume", "problem 401 bad_token")
}

// createConsumer makes a consumer of the scene's own tenant, and emits events for it. Each is a type and a subject.
func (s *scene) createConsumer(events ...[2]string) {
	options := wire.ConsumerOptions{Filter: fmt.Sprintf("event.tenant == %q", s.name), MaxBackoff: new(wire.Duration(10 * time.Millisecond))}
	_, err := s.PutConsumer(s.ctx, s.name, options)
	require.NoError(s.t, err)
	var batch []wire.NewEvent
	for _, event := range events {
		batch = append(batch, wire.NewEvent{Type: event[0], Subject: event[1], Tenant: s.name, PayloadBase64: []byte("[ 1.0 ]")})
	}
	_, err = s.EmitBatch(s.ctx, batch)
	require.NoError(s.t, err)
}

func consumesInOrderPastPoison(s *scene) {
	var events [][2]string
	var want []string
	for i := range 30 {
		events, want = append(events, [2]string{"plain", fmt.Sprint(i)}), append(want, fmt.Sprintf("event %d [ 1.0 ]", i))
	}
	s.createConsumer(slices.Insert(events, 12, [2]string{"permanent", "poison"})...)
	consumer := s.subject("consume", pace{count: 5})
	consumer.await(len(want), "event")
	consumer.stop()

	var got []string
	for _, line := range consumer.lines("event") {
		event, size, _ := strings.Cut(line, " of ")
		require.Regexp(s.t, "^[1-5]$", size)
		got = append(got, event)
	}
	require.Equal(s.t, want, got)
	dead, err := s.ListDeliveries(s.ctx, wire.DeliveryQuery{Queue: s.name, State: "dead"})
	require.NoError(s.t, err)
	require.Len(s.t, dead.Items, 1)
	require.Equal(s.t, "poison", dead.Items[0].EventSubject)
	left, err := s.ClaimEvents(s.ctx, s.name, wire.ClaimOptions{})
	require.NoError(s.t, err)
	require.Empty(s.t, left.Events)
}

func holdsABatchUntilASeekOrShutdown(s *scene) {
	s.createConsumer([2]string{"hold", "held"})
	state := func() wire.Consumer {
		time.Sleep(50 * time.Millisecond) // Many scenarios poll at once.
		consumer, err := s.GetConsumer(s.ctx, s.name)
		require.NoError(s.t, err)
		return consumer
	}
	consumer := s.subject("consume", pace{lease: shortLease, drain: 100 * time.Millisecond})
	consumer.await(1, "start held 1")
	before := state()
	dbtest.Eventually(s.t, "the first lease has passed", func() bool { return state().LeasedUntil.After(before.LeasedUntil.Add(shortLease)) })
	require.Empty(s.t, consumer.lines("lost"))

	_, err := s.Seek(s.ctx, s.name, wire.Seek{Position: &before.Position})
	require.NoError(s.t, err)
	consumer.await(1, "lost held")
	consumer.await(2, "start held")
	consumer.stop()
	require.Len(s.t, consumer.lines("shutdown held"), 1)
	batch, err := s.ClaimEvents(s.ctx, s.name, wire.ClaimOptions{})
	require.NoError(s.t, err)
	require.Len(s.t, batch.Events, 1)
	require.Equal(s.t, 1, batch.Attempt)
}

func callsTheAPI(s *scene) {
	s.createQueue(s.name)
	s.subject("work", pace{})
	caller := s.run("subject", "call", s.name)
	require.Equal(s.t, 1, caller.exitCode())
	require.Equal(s.t, []string{
		"duplicate true",
		`result [9007199254740993,"é"]`,
		fmt.Sprintf(`result "%x"`, sha256.Sum256([]byte{0, 255})),
		"job dead",
		"timeout",
		"states completed completed dead scheduled scheduled",
		"discarded 1",
		"payload 00ff",
		"problem 404 not_found",
	}, caller.lines(""))
}

func TestWorkersRideOutACrashOfTheServer(t *testing.T) {
	t.Parallel()
	for i, l := range languages {
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			l.require(t)
			crashing := serve(t, dbtest.New(t, []database.Dialect{database.MySQL, database.SQLite, database.Postgres}[i]))
			long, short := newScene(t, crashing, l), newScene(t, crashing, l)
			short.name += "-short"
			long.createQueue(long.name)
			short.createQueue(short.name)
			finished, expired := long.enqueue("hold", "finished"), short.enqueue("hold", "expired")
			patient, hasty := long.subject("work", pace{}), short.subject("work", pace{lease: shortLease})
			patient.await(1, "start finished")
			hasty.await(1, "start expired")

			crashing.process.signal(syscall.SIGKILL)
			long.letGo("finished")
			patient.await(1, "end finished")
			hasty.await(1, "lost expired") // No server told it so.
			short.letGo("expired")
			crashing.start(t)

			long.awaitState(finished, "completed", 1)
			short.awaitState(expired, "completed", 2)
			long.awaitState(long.enqueue("echo", "after"), "completed", 1)
			patient.stop()
		})
	}
}
