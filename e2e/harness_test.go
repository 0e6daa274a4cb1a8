package e2e

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/testkit/dbtest"
)

const (
	checkout       = ".."
	releaseVersion = "v0.0.0-e2e"
)

// releaseFolder outlives the test that fills it.
var releaseFolder string

func TestMain(m *testing.M) {
	var err error
	if releaseFolder, err = os.MkdirTemp("", "waybill-release"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(releaseFolder)
	m.Run()
}

// binary returns the program from this machine's archive. A test that builds anything else calls it first, and so finds
// Waybill in the build cache instead of compiling it at the same time.
func binary(t *testing.T) string {
	t.Helper()
	program, err := release()
	require.NoError(t, err)
	return program
}

var release = sync.OnceValues(func() (string, error) {
	ctx := context.Background()
	name := fmt.Sprintf("waybill_%s_%s_%s", releaseVersion, runtime.GOOS, runtime.GOARCH)
	dist := commandIn(ctx, checkout, nil, "make", "dist", "DIST="+releaseFolder, "VERSION="+releaseVersion, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	if output, err := dist.CombinedOutput(); err != nil {
		return "", fmt.Errorf("make dist: %w\n%s", err, output)
	}
	archive, err := os.ReadFile(filepath.Join(releaseFolder, name+".tar.gz"))
	if err != nil {
		return "", err
	}
	sums, err := os.ReadFile(filepath.Join(releaseFolder, "SHA256SUMS"))
	if err != nil {
		return "", err
	}
	if want := fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(archive), name); string(sums) != want {
		return "", fmt.Errorf("SHA256SUMS is %q, and should be %q", sums, want)
	}
	if output, err := commandIn(ctx, releaseFolder, nil, "tar", "-xzf", name+".tar.gz").CombinedOutput(); err != nil {
		return "", fmt.Errorf("unpack the archive: %w\n%s", err, output)
	}
	return filepath.Join(releaseFolder, name, "waybill"), nil
})

// foreignVariable matches the developer's own settings, and those of the make or the git hook that runs the tests.
var foreignVariable = regexp.MustCompile(`^(WAYBILL_|OTEL_|GIT_|(MAKEFLAGS|MFLAGS|MAKELEVEL|MAKEOVERRIDES)=)`)

// commandIn passes on GOFLAGS, on which the build cache depends. env has more variables, as NAME=VALUE.
func commandIn(ctx context.Context, dir string, env []string, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, program, args...)
	command.Dir = dir
	command.Env = slices.Concat(slices.DeleteFunc(command.Environ(), foreignVariable.MatchString), env)
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = dbtest.Patience
	return command
}

// outputOf runs a program that must succeed.
func outputOf(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	output, err := commandIn(t.Context(), dir, env, program, args...).CombinedOutput()
	require.NoError(t, err, "%s %q:\n%s", program, args, output)
	return string(output)
}

// process is a Waybill that is ready.
type process struct {
	URL string
	pid int

	// Output has its standard output and its log.
	Output *dbtest.Log
}

var readyLine = regexp.MustCompile(`msg=ready url="?([^\s"]+)["\s]`)

// launch runs the released binary in a folder, on a free port unless env or args name one, and waits until it is ready.
// When the test ends it gets SIGTERM, and must exit with status 0.
func launch(t *testing.T, dir string, env []string, args ...string) *process {
	t.Helper()
	return launchProgram(t, binary(t), dir, env, args...)
}

func launchProgram(t *testing.T, program, dir string, env []string, args ...string) *process {
	t.Helper()
	p := &process{Output: new(dbtest.Log)}
	command := commandIn(t.Context(), dir, append([]string{"WAYBILL_LISTEN=127.0.0.1:0"}, env...), program, args...)
	command.Stdout, command.Stderr = p.Output, p.Output
	require.NoError(t, command.Start())
	p.pid = command.Process.Pid
	exited := dbtest.Go(command.Wait)
	t.Cleanup(func() {
		<-exited // The test's context has ended it.
		if !command.ProcessState.Success() || t.Failed() {
			t.Errorf("waybill %q ended with %s, and wrote:\n%s", args, command.ProcessState, p.Output)
		}
	})
	dbtest.Eventually(t, "Waybill is ready", func() bool {
		require.Empty(t, exited, "Waybill has stopped")
		return readyLine.MatchString(p.Output.String())
	})
	p.URL = readyLine.FindStringSubmatch(p.Output.String())[1]
	return p
}

// copyOfCheckout has the files as they are now, without .git and without what building and running leave behind.
func copyOfCheckout(t *testing.T) string {
	t.Helper()
	target := t.TempDir()
	err := fs.WalkDir(os.DirFS(checkout), ".", func(path string, entry fs.DirEntry, err error) error {
		unwanted := slices.Contains([]string{".git", "bin", "dist", "waybill-data", "go.work", "sdk/typescript/node_modules"}, path)
		switch {
		case err != nil:
			return err
		case entry.IsDir() && unwanted:
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(target, path), 0o700)
		case unwanted || !entry.Type().IsRegular():
			return nil
		}
		content, err := os.ReadFile(filepath.Join(checkout, path))
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(target, path), content, 0o700) // Some are scripts.
	})
	require.NoError(t, err)
	return target
}

// readmeBlocks returns the README's blocks of code in one language.
func readmeBlocks(t *testing.T, language string) (blocks []string) {
	t.Helper()
	readme, err := os.ReadFile(filepath.Join(checkout, "README.md"))
	require.NoError(t, err)
	for _, match := range regexp.MustCompile("(?ms)^( *)```"+language+"\n(.*?)^ *```$").FindAllStringSubmatch(string(readme), -1) {
		blocks = append(blocks, strings.ReplaceAll("\n"+match[2], "\n"+match[1], "\n")[1:]) // A block in a list is indented.
	}
	require.NotEmpty(t, blocks, "the README has no block of %s", language)
	return blocks
}
