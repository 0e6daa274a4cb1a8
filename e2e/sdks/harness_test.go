package sdks

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/testkit/dbserver"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/pkg/api/client"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

const adminToken = "the-admin-token-of-these-scenarios"

// process is a program that is killed when its test ends.
type process struct {
	t       *testing.T
	command *exec.Cmd
	output  dbtest.Log
	exited  chan struct{}
}

func start(t *testing.T, dir string, env []string, args ...string) *process {
	t.Helper()
	p := &process{t: t, command: commandIn(t.Context(), dir, env, args), exited: make(chan struct{})}
	p.command.Stdout, p.command.Stderr = &p.output, &p.output
	require.NoError(t, p.command.Start())
	go func() {
		_ = p.command.Wait() // exitCode reports it.
		close(p.exited)
	}()
	t.Cleanup(func() {
		<-p.exited
		if t.Failed() {
			t.Logf("%q wrote:\n%.20000s", args, &p.output)
		}
	})
	return p
}

// lines returns the lines of output that begin with prefix.
func (p *process) lines(prefix string) []string {
	return slices.DeleteFunc(strings.Split(p.output.String(), "\n"), func(line string) bool {
		return line == "" || !strings.HasPrefix(line, prefix)
	})
}

// await waits for so many lines that begin with prefix.
func (p *process) await(n int, prefix string) {
	p.t.Helper()
	dbtest.Eventually(p.t, fmt.Sprintf("%d lines begin with %q", n, prefix), func() bool { return len(p.lines(prefix)) >= n })
}

func (p *process) signal(signal syscall.Signal) {
	p.t.Helper()
	require.NoError(p.t, p.command.Process.Signal(signal))
}

func (p *process) exitCode() int {
	p.t.Helper()
	dbtest.Receive(p.t, p.exited)
	return p.command.ProcessState.ExitCode()
}

// stop requires a clean exit after SIGTERM.
func (p *process) stop() {
	p.t.Helper()
	p.signal(syscall.SIGTERM)
	require.Zero(p.t, p.exitCode())
}

// server is the real binary, which keeps its address when it is started again.
type server struct {
	*client.Client
	db      *dbtest.DB
	url     string
	process *process
}

func serve(t *testing.T, db *dbtest.DB) *server {
	t.Helper()
	golang.require(t)
	port, err := dbserver.FreePort(t.Context())
	require.NoError(t, err)
	s := &server{db: db, url: fmt.Sprint("http://127.0.0.1:", port)}
	s.Client = client.New(s.url, client.Options{Token: adminToken})
	s.start(t)
	return s
}

func (s *server) start(t *testing.T) {
	t.Helper()
	s.process = start(t, t.TempDir(), []string{
		"WAYBILL_DB=" + s.db.URL, "WAYBILL_DB_CONNECTIONS=4", "WAYBILL_LISTEN=" + strings.TrimPrefix(s.url, "http://"),
		"WAYBILL_ADMIN_TOKEN=" + adminToken, "WAYBILL_SECRET_KEY=" + strings.Repeat("A", 43) + "=",
	}, append(golang.command("waybill"), "serve")...)
	s.process.output.Await(t, "msg=ready")
}

// scene is one scenario in one language, with a name of its own for its queue or consumer.
type scene struct {
	*server
	t        *testing.T
	ctx      context.Context //nolint:containedctx // It is the test's.
	language language
	name     string
	folder   string

	// env is the environment of the programs that it starts.
	env []string
}

func newScene(t *testing.T, s *server, l language) *scene {
	t.Helper()
	l.require(t)
	name := strings.ReplaceAll(t.Name(), "/", "-")
	env := []string{"WAYBILL_SERVER=" + s.url, "WAYBILL_TOKEN=" + adminToken}
	return &scene{server: s, t: t, ctx: t.Context(), language: l, name: name, folder: t.TempDir(), env: env}
}

func (s *scene) run(program string, args ...string) *process {
	s.t.Helper()
	return start(s.t, s.folder, s.env, append(s.language.command(program), args...)...)
}

// pace is a worker's or a consumer's options. What is left out is long enough never to matter.
type pace struct {
	count        int
	lease, drain time.Duration
}

func (s *scene) subject(verb string, p pace) *process {
	s.t.Helper()
	ms := func(d time.Duration) string { return fmt.Sprint(cmp.Or(d, 10*time.Minute).Milliseconds()) }
	return s.run("subject", verb, s.name, fmt.Sprint(cmp.Or(p.count, 10)), ms(p.lease), ms(p.drain))
}

// createQueue makes a queue that retries once, without a wait.
func (s *scene) createQueue(name string) {
	s.t.Helper()
	options := wire.QueueOptions{RetrySchedule: &[]wire.Duration{wire.Duration(time.Millisecond)}}
	_, err := s.PutSource(s.ctx, name, wire.SourceOptions{Provider: "none", QueueOptions: options})
	require.NoError(s.t, err)
}

// enqueue returns the id of a new job, which the subject knows by that name.
func (s *scene) enqueue(kind, name string) string {
	s.t.Helper()
	job, err := s.Enqueue(s.ctx, s.name, wire.NewJob{Type: kind, Subject: name})
	require.NoError(s.t, err)
	return job.ID
}

// letGo lets the handlers that hold under these names go on.
func (s *scene) letGo(names ...string) {
	s.t.Helper()
	for _, name := range names {
		require.NoError(s.t, os.WriteFile(filepath.Join(s.folder, name), nil, 0o600))
	}
}

func (s *scene) job(id string) wire.Job {
	s.t.Helper()
	job, err := s.GetJob(s.ctx, wire.JobQuery{ID: id})
	require.NoError(s.t, err)
	return job
}

func (s *scene) awaitJob(id, what string, condition func(wire.Job) bool) (job wire.Job) {
	s.t.Helper()
	dbtest.Eventually(s.t, what, func() bool {
		time.Sleep(50 * time.Millisecond) // Many scenarios poll at once.
		job = s.job(id)
		return condition(job)
	})
	return job
}

// awaitState waits until a job is in a state, and requires that it has used so many attempts.
func (s *scene) awaitState(id, state string, attempts int) wire.Job {
	s.t.Helper()
	job := s.awaitJob(id, "the job is "+state, func(job wire.Job) bool { return job.State == state })
	require.Equal(s.t, attempts, job.Attempts, job.Type)
	return job
}
