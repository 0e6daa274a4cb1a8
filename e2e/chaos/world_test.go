package chaos

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/e2e/chaos/checker"
	"github.com/waybillhq/waybill/internal/testkit/dbserver"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

// world is one run: the processes, their clients, and what those have seen.
type world struct {
	*cluster
	*record
	t      *testing.T
	log    *os.File
	mutant mutant

	// random is for the faults alone, so that the load's timing cannot change them.
	random *rand.Rand

	processes, replicas, workers []*process
	client                       *http.Client

	// tenants have subscriptions of their own. The first is "", for the events that have none.
	tenants []string

	fault      string
	patience   time.Duration
	trap       atomic.Pointer[trap]
	afterwards []func()

	// enough, if it is set, ends the faults early. A run that has it goes on even if work does not resume.
	enough func(checker.Report) bool
}

func newWorld(t *testing.T, c *cluster, programs string, seed uint64, m mutant) *world {
	log, err := os.CreateTemp("", "waybill-chaos-*.log") //nolint:usetesting // It is kept after a failure.
	require.NoError(t, err)
	w := &world{cluster: c, record: newRecord(), t: t, log: log, mutant: m, random: rand.New(rand.NewPCG(seed, 0))}
	w.tenants = []string{""}
	replicas, workers := 3, 2
	if c.keyspace != nil {
		replicas, workers = 2, 1 // Each of them polls every partition.
		w.tenants, w.history.Partitions = append(w.tenants, tenantOfEachPartition()...), int(partitions)
	}
	w.client = &http.Client{Timeout: w.slowed(3 * time.Second), Transport: &http.Transport{MaxIdleConnsPerHost: 50}}
	t.Cleanup(func() {
		w.client.CloseIdleConnections()
		if require.NoError(t, log.Close()); t.Failed() {
			t.Logf("the processes' log is %s", log.Name())
		} else {
			require.NoError(t, os.Remove(log.Name()))
		}
	})
	for i := range replicas {
		port, err := dbserver.FreePort(t.Context())
		require.NoError(t, err)
		p := w.add(fmt.Sprint("replica", i), filepath.Join(programs, "waybill"), "serve", fmt.Sprint("--listen=127.0.0.1:", port), "--log-format=json",
			"--sender-allow-networks=127.0.0.1", "--retention-completed=2m", "--retention-events=2m")
		p.url, w.replicas = fmt.Sprint("http://127.0.0.1:", port), append(w.replicas, p)
		p.start()
	}
	w.watch(t)
	w.declare()
	for i := range workers {
		p := w.add(fmt.Sprint("worker", i), filepath.Join(programs, "worker"))
		p.args = append(append(p.args, fmt.Sprint("-lease=", w.lease())), m.workerFlags...)
		insert := c.Bind("INSERT INTO ledger (line) VALUES (?)")
		if c.keyspace != nil { // The row must be on the delivery's shard, which goes by the source's name.
			insert = "INSERT INTO ledger (shard_key, line) VALUES ('" + checker.Ledger + "', ?)"
		}
		p.env = append(p.env, "DRIVER="+c.Driver, "DSN="+c.dsn(p.link.Hosts), "INSERT="+insert)
		w.workers = append(w.workers, p)
		p.start()
	}
	if m.alter != nil { // This comes last, because a process that starts would put a missing index back.
		m.alter(t, c)
	}
	return w
}

// slowed is for the clients' pauses and deadlines. A whole Vitess cluster leaves a small machine far less room for load.
func (w *world) slowed(d time.Duration) time.Duration {
	if w.keyspace != nil {
		return 5 * d
	}
	return d
}

func (w *world) add(name string, args ...string) *process {
	p := &process{world: w, name: name, args: args}
	p.link = newLink(p)
	p.env = []string{"WAYBILL_DB=" + p.link.URL, "WAYBILL_ADMIN_TOKEN=" + fixture.AdminToken, "WAYBILL_SECRET_KEY=" + fixture.SecretKey}
	if w.keyspace != nil {
		p.env = append(p.env, fmt.Sprint("WAYBILL_SCHEMA_PARTITIONS=", partitions))
	}
	w.t.Cleanup(p.kill)
	w.processes = append(w.processes, p)
	return p
}

func (w *world) declare() {
	receiver := httptest.NewServer(http.HandlerFunc(w.receive))
	w.t.Cleanup(receiver.Close)
	api := fixture.NewAPI(w.t, w.replicas[0].url)
	retries := `"retry_schedule": ["100ms"` + strings.Repeat(`, "100ms"`, 99) + "]"
	for _, source := range []string{pulled, pulledInOrder, checker.Ledger} {
		options := retries
		if w.keyspace != nil && source != checker.Ledger {
			options += `, "spread": true`
		}
		api.Call("PUT /v1/sources/"+source, fmt.Sprintf(`{"provider": "github", "secret": %q, "mode": %q, "subject_paths": ["subject"], %s}`,
			fixture.GitHubSecret, modeOf(source), options)).Is(http.StatusOK)
	}
	for _, tenant := range w.tenants {
		for _, queue := range []string{pushed, pushedInOrder} {
			api.Call("POST /v1/subscriptions", fmt.Sprintf(`{"url": "%s/%s", "tenant": %q, "secret": %q, "mode": %q, "timeout": "1s", %s}`,
				receiver.URL, queue, tenant, signingSecret, modeOf(queue), retries)).Is(http.StatusCreated)
		}
	}
	api.Call("PUT /v1/consumers/"+checker.Log, `{"max_attempts": 1000000, "max_backoff": "100ms"}`).Is(http.StatusOK)
}

func modeOf(queue string) string {
	if ordered[queue] {
		return "ordered"
	}
	return "parallel"
}

// endure does n faults, each kind as often as the others.
func (w *world) endure(kinds []fault, n int, patience time.Duration) checker.Report {
	return w.endureInOrder(func(yield func(int, fault) bool) {
		var deck []fault
		for i := range n {
			if len(deck) == 0 {
				deck = slices.Clone(kinds)
				w.random.Shuffle(len(deck), func(a, b int) { deck[a], deck[b] = deck[b], deck[a] })
			}
			if !yield(i, deck[0]) {
				return
			}
			deck = deck[1:]
		}
	}, patience)
}

// endureInOrder does faults one after another under load, and judges what came of them.
func (w *world) endureInOrder(faults iter.Seq2[int, fault], patience time.Duration) checker.Report {
	w.patience = patience
	taking, stopTaking := context.WithCancel(w.t.Context())
	submitting, stopSubmitting := context.WithCancel(taking)
	var takers, submitters sync.WaitGroup
	defer takers.Wait()
	defer submitters.Wait()
	defer stopTaking()
	defer stopSubmitting()
	w.startTaking(taking, &takers)
	w.startSubmitting(submitting, &submitters)

	interrupted, stop := signal.NotifyContext(w.t.Context(), os.Interrupt) // So that no server or frozen process is left behind.
	defer stop()
	for i, next := range faults {
		w.pause(time.Second)
		require.NoError(w.t, interrupted.Err())
		w.fault = fmt.Sprintf("fault %d, %s", i+1, next.name)
		fmt.Fprintln(w.log, time.Now().Format(time.RFC3339Nano), w.fault)
		next.do(w)
		goOn := w.resume("after it", w.replicas)
		for _, undo := range w.afterwards {
			undo()
		}
		if w.afterwards = nil; w.enough != nil {
			goOn = !w.enough(w.judge())
		}
		if !goOn {
			break
		}
	}

	stopSubmitting()
	submitters.Wait()
	w.settle()
	stopTaking()
	takers.Wait()
	return w.judge()
}

// judge reads what the database has noted, and checks the history so far.
func (w *world) judge() (report checker.Report) {
	changed, err := w.changes(w.t)
	require.NoError(w.t, err)
	effects, err := w.lines(w.t, "SELECT line FROM ledger")
	require.NoError(w.t, err)
	w.update(func(h *checker.History) {
		h.Changed, h.Effects = changed, map[string]int{}
		for _, key := range effects {
			h.Effects[key]++
		}
		report = checker.Check(*h, w.patience)
	})
	return report
}

// resume waits until each replica has taken an event of each kind, and all that has been accepted so far has been done.
func (w *world) resume(when string, replicas []*process) (resumed bool) {
	began := time.Now()
	ctx, cancel := context.WithTimeout(w.t.Context(), 2*w.patience)
	defer cancel()
	var probes sync.WaitGroup
	for _, p := range replicas {
		for _, route := range routes {
			probes.Go(func() { w.submit(ctx, route, "", []*process{p}, true) })
		}
	}
	probes.Wait()
	accepted := time.Now()
	return w.await(ctx, when, began, func() []string { return w.owed(accepted) })
}

// await waits until nothing is owed, and notes how long that took.
func (w *world) await(ctx context.Context, when string, began time.Time, stillOwed func() []string) (resumed bool) {
	owed, last := []string{"the probes"}, ""
	for ; len(owed) > 0 && ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		last, owed = owed[0], stillOwed()
	}
	recovery := checker.Recovery{Fault: w.fault, Took: time.Since(began)}
	if len(owed) > 0 {
		recovery.Fault += fmt.Sprintf(", with %d still owed such as %s,", len(owed), owed[0])
	}
	w.update(func(h *checker.History) { h.Recoveries = append(h.Recoveries, recovery) })
	w.t.Logf("%s: work resumed %s in %.1f s, with %s last", w.fault, when, recovery.Took.Seconds(), last)
	return len(owed) == 0
}

// settle waits until nothing is left to do, even of the events that got no answer, and notes what is left if that takes too long.
func (w *world) settle() {
	unfinished, err := w.unfinished(w.t)
	for giveUp := time.Now().Add(2 * w.patience); (err != nil || len(unfinished) > 0) && time.Now().Before(giveUp); {
		time.Sleep(100 * time.Millisecond)
		unfinished, err = w.unfinished(w.t)
	}
	require.NoError(w.t, err)
	w.update(func(h *checker.History) { h.Unfinished = unfinished })
}
