package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/cli/workload"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbserver"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

// fleet is real waybill serve processes on one table.
type fleet struct {
	*table

	// log gets the replicas' errors, unless it is nil.
	log io.Writer

	// env has more variables for the replicas, and openFiles is their limit on those, unless it is 0.
	env       []string
	openFiles int

	mu        sync.Mutex
	processes []*exec.Cmd
}

// newFleet builds the binary as a release is built. It starts no replica yet.
func newFleet(ctx context.Context, dialect database.Dialect) *fleet {
	build := exec.CommandContext(ctx, "make", "--silent", "-C", "..", "build")
	build.Stderr = os.Stderr
	check(build.Run())
	return &fleet{table: newTable(ctx, dialect), log: os.Stderr}
}

// start returns a new replica's URL once it is ready.
func (f *fleet) start(ctx context.Context, flags ...string) (string, error) {
	port, err := dbserver.FreePort(ctx)
	if err != nil {
		return "", err
	}
	address := fmt.Sprint("127.0.0.1:", port)
	args := append([]string{"../bin/waybill", "serve", "--listen", address}, flags...)
	if f.openFiles > 0 {
		args = append([]string{"sh", "-c", fmt.Sprintf(`ulimit -n %d && exec "$@"`, f.openFiles), "sh"}, args...)
	}
	command := exec.CommandContext(context.WithoutCancel(ctx), args[0], args[1:]...)
	command.Stderr = f.log
	command.Env = []string{
		"WAYBILL_DB=" + f.url(), "WAYBILL_ADMIN_TOKEN=" + fixture.AdminToken, "WAYBILL_LOG_LEVEL=error",
		"WAYBILL_SECRET_KEY=" + options.SecretKey, "WAYBILL_SENDER_ALLOW_NETWORKS=" + workload.Network.String(),
	}
	command.Env = append(command.Env, f.env...)
	if err := command.Start(); err != nil {
		return "", err
	}
	f.mu.Lock()
	f.processes = append(f.processes, command)
	f.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for pause.For(ctx, 20*time.Millisecond) {
		if _, err := call(ctx, transport, http.MethodGet, "http://"+address+"/readyz", http.Header{}, nil); err == nil {
			return "http://" + address, nil
		}
	}
	return "", fmt.Errorf("a replica did not become ready: %w", ctx.Err())
}

// drop stops the replicas, and then drops their table.
func (f *fleet) drop(ctx context.Context) {
	transport.CloseIdleConnections()
	for _, command := range f.processes {
		_ = command.Process.Signal(syscall.SIGTERM) // It may be gone already.
		_ = command.Wait()
	}
	f.table.drop(ctx)
}

func (f *fleet) putGitHubSource(ctx context.Context) {
	must(f.client.PutSource(ctx, "github", waybill.SourceOptions{Provider: "github", Secret: fixture.GitHubSecret}))
}

// transport closes an idle connection before the server would, which could be just as a request sets out.
var transport = &http.Transport{MaxIdleConnsPerHost: 1000, ResponseHeaderTimeout: time.Minute, IdleConnTimeout: 5 * time.Second}

func bearer(token string) http.Header {
	return http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
}

func post(ctx context.Context, url string, header http.Header, body []byte) ([]byte, error) {
	return call(ctx, transport, http.MethodPost, url, header, body)
}

// call returns the body of an answer. A status other than 2xx is an error.
func call(
	ctx context.Context, via *http.Transport, method, url string, header http.Header, body []byte,
) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	response, err := via.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode/100 != 2 {
		err = fmt.Errorf("%s: %s: %s", url, response.Status, answer)
	}
	return answer, err
}
