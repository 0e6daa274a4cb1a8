package e2e

import (
	"debug/buildinfo"
	"debug/elf"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func requireServesFromAnEmptyFolder(t *testing.T, program string) {
	t.Helper()
	folder := t.TempDir()
	p := launchProgram(t, program, folder, nil, "serve")
	token, err := os.ReadFile(filepath.Join(folder, "waybill-data", "waybill.db.admin-token"))
	require.NoError(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, p.URL+"/v1/queues", nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, http.StatusOK, response.StatusCode)
}

func TestArchiveHasAStaticBinaryThatWorksAnywhere(t *testing.T) {
	t.Parallel()
	program := binary(t)
	for _, name := range []string{"LICENSE", "README.md", "docs/install.md", "deploy/alerts.yaml", "deploy/compose.sqlite.yaml", "deploy/dashboard.json", "deploy/helm/waybill/templates/_pod.tpl"} {
		require.FileExists(t, filepath.Join(filepath.Dir(program), name))
	}
	require.NoFileExists(t, filepath.Join(filepath.Dir(program), "deploy", ".env"), "it has the credentials of whoever made the archive")
	info, err := buildinfo.ReadFile(program)
	require.NoError(t, err)
	require.Subset(t, info.Settings, []debug.BuildSetting{{Key: "CGO_ENABLED", Value: "0"}, {Key: "-trimpath", Value: "true"}})
	if runtime.GOOS == "linux" { // On macOS every program loads the system's library.
		file, err := elf.Open(program)
		require.NoError(t, err)
		defer file.Close()
		for _, segment := range file.Progs {
			require.NotContains(t, []elf.ProgType{elf.PT_INTERP, elf.PT_DYNAMIC}, segment.Type)
		}
	}
	require.Contains(t, outputOf(t, t.TempDir(), nil, program, "version"), "waybill "+releaseVersion+" (")
	requireServesFromAnEmptyFolder(t, program)
}

func TestBinaryInstalledFromACloneOutlivesIt(t *testing.T) {
	t.Parallel()
	binary(t)
	clone, version := t.TempDir(), "v0.0.0-clone"
	if _, err := os.Stat(filepath.Join(checkout, ".git")); err == nil {
		outputOf(t, checkout, nil, "git", "clone", "--quiet", "--no-tags", ".", clone)
		outputOf(t, clone, nil, "git", "-c", "tag.gpgSign=false", "tag", version)
	} else {
		clone, version = copyOfCheckout(t), "dev"
	}
	bin := t.TempDir()
	outputOf(t, clone, []string{"GOBIN=" + bin}, "make", "install")
	require.NoError(t, os.RemoveAll(clone))

	program := filepath.Join(bin, "waybill")
	require.Contains(t, outputOf(t, bin, nil, program, "version"), "waybill "+version+" (")
	requireServesFromAnEmptyFolder(t, program)
}

func TestAnotherModuleRunsTheREADMEsGoCode(t *testing.T) {
	t.Parallel()
	binary(t)
	root, err := filepath.Abs(checkout)
	require.NoError(t, err)
	frame, err := os.ReadFile("testdata/importer.go")
	require.NoError(t, err)
	sums, err := os.ReadFile(filepath.Join(checkout, "go.sum"))
	require.NoError(t, err)
	requirements, err := os.ReadFile(filepath.Join(checkout, "go.mod"))
	require.NoError(t, err)

	// With Waybill's requirements listed, as go mod tidy would leave them, the build needs no network. The version is the one
	// in this module's go.mod, since the build cache goes by it.
	const module = "github.com/waybillhq/waybill"
	folder := t.TempDir()
	for name, text := range map[string]string{
		"go.mod":  strings.Replace(string(requirements), module, "example.com/shop", 1) + "\nrequire " + module + " v0.0.0\n\nreplace " + module + ` => "` + root + "\"\n",
		"go.sum":  string(sums),
		"main.go": strings.Replace(string(frame), "\t// The README's code goes here.\n", readmeBlocks(t, "go")[0], 1),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	offline := []string{"GOPROXY=off", "GOWORK=off"}
	require.Contains(t, outputOf(t, folder, offline, "go", "run", "."), `deploying push {"ref": "main"}`)
}
