//go:build unix

package brokerserver

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

const natsVersion = "v2.15.3"

// building lets one test build NATS while the others wait.
var building sync.Mutex

// buildNATS returns the folder of nats-server, which it builds once from its Go module. conda-forge does not have it.
func buildNATS(ctx context.Context) (string, error) {
	building.Lock()
	defer building.Unlock()
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, "waybill-tools", "nats-server-"+natsVersion)
	program := filepath.Join(folder, "nats-server")
	if _, err := os.Stat(program); err == nil {
		return folder, nil
	}
	fmt.Fprintf(os.Stderr, "building nats-server %s into %s\n", natsVersion, folder)
	// It gets its name only when it is whole, so neither an interrupt nor another process's build can spoil it.
	stage := filepath.Join(folder, fmt.Sprint("stage-", os.Getpid()))
	defer os.RemoveAll(stage)
	install := exec.CommandContext(ctx, "go", "install", "github.com/nats-io/nats-server/v2@"+natsVersion)
	install.Env = append(os.Environ(), "GOBIN="+stage, "CGO_ENABLED=0")
	if output, err := install.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building nats-server: %w\n%s", err, output)
	}
	return folder, os.Rename(filepath.Join(stage, "nats-server"), program)
}
