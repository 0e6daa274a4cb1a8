//go:build unix

package vitess

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/waybillhq/waybill/internal/testkit/dbserver"
)

const version = "v0.24.4"

// buildAll returns the folders of some programs, in the form of PATH.
func buildAll(ctx context.Context, programs []string) (_ string, err error) {
	folders := make([]string, len(programs))
	for i, program := range programs {
		if folders[i], err = build(ctx, program); err != nil {
			return "", err
		}
	}
	return strings.Join(folders, ":"), nil
}

// build returns the folder of a program, which it builds once.
func build(ctx context.Context, program string) (string, error) {
	return dbserver.InstallWith(program+"-"+version, func(prefix string) error {
		fmt.Fprintf(os.Stderr, "building Vitess's %s into %s, which can take minutes\n", program, prefix)
		if err := os.MkdirAll(prefix, 0o755); err != nil {
			return err
		}
		// go install refuses Vitess's own go.mod, which excludes a module, so this one requires it.
		module := "module programs\n\ngo 1.26.0\n\nrequire vitess.io/vitess " + version + "\n"
		if err := os.WriteFile(filepath.Join(prefix, "go.mod"), []byte(module), 0o600); err != nil {
			return err
		}
		// To optimise them would take longer than the tests do. The standard library is in Go's cache already, optimised.
		command := exec.CommandContext(ctx, "go", "build", "-mod=mod", "-gcflags=all=-N -l -dwarf=false", "-gcflags=std=",
			"-ldflags=-s", "-o", "bin/", "vitess.io/vitess/go/cmd/"+program)
		command.Dir, command.Env = prefix, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off", "GOGC=400")
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("building %s: %w\n%s", program, err, output)
		}
		return nil
	})
}
