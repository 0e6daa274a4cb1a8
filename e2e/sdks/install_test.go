package sdks

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	checkout, _ = filepath.Abs("../..")

	// scratch has what is built and installed. It is outside the checkout, and outlives the test that fills it.
	scratch string
)

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "waybill-sdks"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

// language is an SDK as a user has it.
type language struct {
	name string

	// install makes the programs, once: the subject, and the examples of docs/sdks.md.
	install func() error

	// command gives the command line of one of those programs.
	command func(program string) []string
}

var (
	golang = language{"go", sync.OnceValue(buildGo), func(program string) []string {
		return []string{filepath.Join(scratch, "bin", program)}
	}}
	typescript = language{"typescript", sync.OnceValue(installTypeScript), func(program string) []string {
		return []string{"node", filepath.Join(scratch, "typescript", "app", program+".js")}
	}}
	python = language{"python", sync.OnceValue(installPython), func(program string) []string {
		return []string{filepath.Join(scratch, "python", "venv", "bin", "python"), "-u", filepath.Join(scratch, "python", program+".py")}
	}}
	languages = []language{golang, typescript, python}
)

// require installs the SDK, or skips the test if make has not provided the tools.
func (l language) require(t *testing.T) {
	t.Helper()
	if os.Getenv("WAYBILL_TEST_PYTHON") == "" {
		require.NotEqual(t, "true", os.Getenv("CI"), "run make test-sdks")
		t.Skip("run make test-sdks")
	}
	require.NoError(t, l.install())
}

// buildGo builds the server too.
func buildGo() error {
	// Go builds only what is in a module, so an overlay puts the example there without touching the checkout.
	example, overlay := filepath.Join(scratch, "worker.go"), filepath.Join(scratch, "overlay.json")
	replace := fmt.Sprintf(`{"Replace": {%q: %q}}`, filepath.Join(checkout, "examples", "worker", "main.go"), example)
	return inOrder(
		func() error { return writeExamples("go", scratch) },
		func() error { return os.WriteFile(overlay, []byte(replace), 0o600) },
		step(checkout, "go", "build", "-ldflags=-s -w", "-overlay", overlay, "-o", filepath.Join(scratch, "bin")+"/",
			"./cmd/waybill", "./examples/worker"),
		step(".", "go", "build", "-ldflags=-s -w", "-o", filepath.Join(scratch, "bin")+"/", "./testdata/subject"),
	)
}

// installTypeScript compiles the programs against the installed package, so its declarations are checked too.
func installTypeScript() error {
	source, folder := filepath.Join(checkout, "sdk", "typescript"), filepath.Join(scratch, "typescript")
	app, tools := filepath.Join(folder, "app"), filepath.Join(source, "node_modules")
	const config = `{"compilerOptions": {"strict": true, "target": "ES2022", "lib": ["ES2023"], "module": "NodeNext", "skipLibCheck": true}}`
	return inOrder(
		func() error { return os.CopyFS(app, os.DirFS(filepath.Join(source, "test"))) },
		func() error { return writeExamples("ts", app) },
		func() error {
			return os.WriteFile(filepath.Join(app, "package.json"), []byte(`{"type": "module"}`), 0o600)
		},
		func() error { return os.WriteFile(filepath.Join(app, "tsconfig.json"), []byte(config), 0o600) },
		step(source, "npm", "pack", "--pack-destination", folder),
		step(app, "sh", "-c", "npm install --offline --no-audit ../*.tgz"),
		func() error { return os.Symlink(tools, filepath.Join(folder, "node_modules")) }, // For the drivers.
		step(app, filepath.Join(tools, ".bin", "tsc")),
	)
}

// installPython takes httpx and the drivers from the tools' own environment.
func installPython() error {
	source, folder, tools := filepath.Join(checkout, "sdk", "python"), filepath.Join(scratch, "python"), os.Getenv("WAYBILL_TEST_PYTHON")
	return inOrder(
		func() error { return os.CopyFS(folder, os.DirFS(filepath.Join(source, "tests"))) },
		func() error { return writeExamples("python", folder) },
		step(folder, tools, "-m", "pip", "wheel", "--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", source),
		step(folder, tools, "-m", "venv", "--system-site-packages", "--without-pip", "venv"),
		step(folder, "sh", "-c", "venv/bin/python -m pip install --no-index *.whl"),
	)
}

func inOrder(steps ...func() error) error {
	for _, next := range steps {
		if err := next(); err != nil {
			return err
		}
	}
	return nil
}

// step returns a function that runs a command, which must succeed.
func step(dir string, args ...string) func() error {
	return func() error {
		if output, err := commandIn(context.Background(), dir, nil, args).CombinedOutput(); err != nil {
			return fmt.Errorf("%q: %w\n%s", args, err, output)
		}
		return nil
	}
}

// commandIn leaves out the developer's own settings of Waybill.
func commandIn(ctx context.Context, dir string, env, args []string) *exec.Cmd {
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Dir = dir
	inherited := slices.DeleteFunc(command.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "WAYBILL_") })
	command.Env = slices.Concat(inherited, []string{"npm_config_update_notifier=false", "PYTHONUTF8=1"}, env)
	return command
}

func TestEachSDKPassesItsOwnTestsOnceInstalled(t *testing.T) {
	t.Parallel()
	t.Run("typescript", func(t *testing.T) {
		t.Parallel()
		typescript.require(t)
		require.NoError(t, step(scratch, typescript.command("sdk.test")...)())
	})
	t.Run("python", func(t *testing.T) {
		t.Parallel()
		python.require(t)
		require.NoError(t, step(filepath.Join(scratch, "python"), python.command("")[0], "-m", "unittest", "test_sdk")())
		typed, err := filepath.Glob(filepath.Join(scratch, "python/venv/lib/*/site-packages/waybill/py.typed"))
		require.NoError(t, err)
		require.NotEmpty(t, typed)
	})
}
