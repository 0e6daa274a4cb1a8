//go:build unix

package vitess

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/waybillhq/waybill/internal/testkit/dbserver"
)

const version = "v0.24.4"

// build returns the folder of the programs, which it builds once.
func build(ctx context.Context) (string, error) {
	return dbserver.InstallWith("vitess-"+version, func(prefix string) error {
		fmt.Fprintf(os.Stderr, "building Vitess %s into %s, which takes about ten minutes\n", version, prefix)
		if err := os.MkdirAll(prefix, 0o755); err != nil {
			return err
		}
		// go install refuses Vitess's own go.mod, which excludes a module, so this one requires it.
		module := "module programs\n\ngo 1.26.0\n\nrequire vitess.io/vitess " + version + "\n"
		if err := os.WriteFile(filepath.Join(prefix, "go.mod"), []byte(module), 0o600); err != nil {
			return err
		}
		// To optimise them would take longer than the tests do.
		args := []string{"build", "-mod=mod", "-gcflags=all=-N -l -dwarf=false", "-ldflags=-s", "-o", "bin/"}
		for _, program := range []string{"vtcombo", "vtctld", "vtctldclient", "vtgate", "vttablet"} {
			args = append(args, "vitess.io/vitess/go/cmd/"+program)
		}
		command := exec.CommandContext(ctx, "go", args...)
		command.Dir, command.Env = prefix, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("building Vitess: %w\n%s", err, output)
		}
		return nil
	})
}
