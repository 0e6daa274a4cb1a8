package deploy

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	core "k8s.io/api/core/v1"

	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

// secrets are a namespace's Secrets, by name and key.
type secrets map[string]map[string]string

// secretsFor has those that the default values and testdata/roles.yaml name. A value ends in a line break, as one does
// that was made with echo.
func secretsFor(databaseURL string) secrets {
	return secrets{
		"waybill":   {"db": databaseURL + "\n", "admin-token": fixture.AdminToken, "secret-key": fixture.SecretKey + "\n"},
		"providers": {"github": fixture.GitHubSecret + "\n"},
	}
}

// process is a program that has been started, and is killed when the test ends.
type process struct {
	*os.Process
	log  *dbtest.Log
	wait func() error
}

func start(t *testing.T, env []string, name string, args ...string) process {
	t.Helper()
	command, log := exec.CommandContext(t.Context(), program(t, name), args...), new(dbtest.Log)
	command.Dir, command.Env, command.Stdout, command.Stderr = t.TempDir(), env, log, log
	require.NoError(t, command.Start())
	p := process{Process: command.Process, log: log, wait: sync.OnceValue(command.Wait)}
	t.Cleanup(func() {
		_ = p.wait()
		if t.Failed() {
			t.Logf("%s %q wrote:\n%s", name, args, log)
		}
	})
	return p
}

// address waits until the process has logged where it listens.
func (p process) address(t *testing.T) (address string) {
	t.Helper()
	logged := regexp.MustCompile(`(?i)listening.*?(127\.0\.0\.1:[1-9]\d*)\D`)
	dbtest.Eventually(t, "it listens", func() bool { return logged.MatchString(p.log.String()) })
	return logged.FindStringSubmatch(p.log.String())[1]
}

// run stands in for a kubelet: it runs the binary with a pod's own arguments, variables and files, and no others. It
// changes two things. The volumes are mounted below a temporary folder, and the port is a free one on loopback.
func (r release) run(t *testing.T, name string, s secrets) process {
	t.Helper()
	require.Contains(t, r.templates(), name)
	spec, root := r.templates()[name].Spec, t.TempDir()
	container := spec.Containers[0]
	require.Empty(t, container.Command, "the image has only the binary")
	require.Nil(t, container.Lifecycle, "a hook would need a shell")

	var changes []string
	for _, port := range container.Ports {
		changes = append(changes, fmt.Sprintf("--listen=:%d", port.ContainerPort), "--listen=127.0.0.1:0")
	}
	for _, mount := range container.VolumeMounts {
		if mount.ReadOnly {
			changes = append(changes, mount.MountPath+"/", root+mount.MountPath+"/")
		}
	}
	local := strings.NewReplacer(changes...).Replace

	for _, mount := range container.VolumeMounts {
		folder := filepath.Join(root, mount.MountPath)
		require.NoError(t, os.MkdirAll(folder, 0o700))
		for file, content := range r.filesOf(t, spec.Volumes, mount.Name, s) {
			require.NoError(t, os.WriteFile(filepath.Join(folder, file), []byte(local(content)), 0o400))
		}
	}
	env, args := []string{}, []string{}
	for _, variable := range container.Env {
		env = append(env, variable.Name+"="+local(variable.Value))
	}
	for _, arg := range container.Args {
		args = append(args, local(arg))
	}
	return start(t, env, "waybill", args...)
}

func (r release) filesOf(t *testing.T, volumes []core.Volume, name string, s secrets) map[string]string {
	t.Helper()
	at := slices.IndexFunc(volumes, func(v core.Volume) bool { return v.Name == name })
	require.GreaterOrEqual(t, at, 0, "there is no volume %s", name)
	files := map[string]string{}
	switch volume := volumes[at]; {
	case volume.ConfigMap != nil:
		return r.configMaps[volume.ConfigMap.Name].Data
	case volume.Secret != nil:
		return s[volume.Secret.SecretName]
	case volume.Projected != nil:
		for _, source := range volume.Projected.Sources {
			for _, item := range source.Secret.Items {
				files[item.Path] = s[source.Secret.Name][item.Key]
			}
		}
	}
	return files
}

// pod is a Deployment's pod that has been ready.
type pod struct {
	process
	*fixture.API
	container core.Container
}

func (r release) serve(t *testing.T, name string, s secrets) pod {
	t.Helper()
	p := pod{process: r.run(t, name, s), container: r.templates()[name].Spec.Containers[0]}
	p.API = fixture.NewAPI(t, strings.ToLower(string(p.container.ReadinessProbe.HTTPGet.Scheme))+"://"+p.address(t))
	p.Client.Transport.(*http.Transport).TLSClientConfig = &tls.Config{InsecureSkipVerify: true} // As a kubelet does.
	dbtest.Eventually(t, name+" is ready", func() bool { return p.passes(p.container.ReadinessProbe) })
	require.NotContains(t, p.log.String(), "not a setting")
	return p
}

func (p pod) passes(probe *core.Probe) bool {
	return p.Send("GET "+probe.HTTPGet.Path, nil, nil).Status == http.StatusOK
}
