package deploy

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

var testImage = flag.Bool("image", false, "build the image with buildah and run it, which needs root on Linux")

// images is a store of buildah's in a temporary folder.
type images string

func (i images) buildah(t *testing.T, args ...string) string {
	t.Helper()
	return must(t, "buildah", append([]string{"--root", string(i) + "/root", "--runroot", string(i) + "/run", "--storage-driver=vfs"}, args...)...)
}

// standInForBase makes the builder stage's base from this machine's programs and certificates, so that no registry is
// needed. It returns the flags that mount this machine's Go with its caches, so that nothing is fetched or compiled again.
func (i images) standInForBase(t *testing.T) (mounts []string) {
	t.Helper()
	dockerfile, err := os.ReadFile(checkout + "/Dockerfile")
	require.NoError(t, err)
	base := regexp.MustCompile(`(\S+) AS build`).FindSubmatch(dockerfile)[1]

	container := i.buildah(t, "from", "scratch")
	root := i.buildah(t, "mount", container)
	files := []string{"/bin/sh", "/usr/bin/make", "/usr/bin/mkdir"}
	libraries := regexp.MustCompile(`(/\S+) \(0x`).FindAllStringSubmatch(must(t, "ldd", files...), -1)
	for _, library := range libraries {
		files = append(files, library[1])
	}
	slices.Sort(files)
	must(t, "cp", slices.Concat([]string{"--parents", "--dereference", "/etc/ssl/certs/ca-certificates.crt"}, slices.Compact(files), []string{root})...)
	require.NoError(t, os.Mkdir(root+"/tmp", 0o777))
	i.buildah(t, "config", "--env=PATH=/usr/local/go/bin:/usr/bin:/bin", "--env=GOPROXY=off", "--env=GOCACHE=/cache", "--env=GOMODCACHE=/modules", container)
	i.buildah(t, "commit", "--rm", container, string(base))

	must(t, "go", "-C", checkout, "mod", "download")
	for variable, at := range map[string]string{"GOROOT": "/usr/local/go:ro", "GOMODCACHE": "/modules", "GOCACHE": "/cache"} {
		mounts = append(mounts, "--volume="+must(t, "go", "env", variable)+":"+at)
	}
	return mounts
}

// imageConfig is what an image asks of a runtime.
type imageConfig struct {
	User, WorkingDir     string
	Env, Entrypoint, Cmd []string
	Volumes              map[string]struct{}
}

// confine is a script that makes $1 a read-only root in which only $2 can be written, and runs the rest there.
const confine = `root=$1 volume=$1$2; shift 2
mount --bind "$root" "$root"
mount --bind "$volume" "$volume"
mount -o remount,bind,ro "$root"
exec unshare --root="$root" "$@"`

// run runs the image's command as its user, with a read-only root, as the chart does and buildah run cannot. The mounts
// are in a namespace of their own. The volume is the image's own folder, since a new volume begins as a copy of that.
func (c imageConfig) run(t *testing.T, root string, env ...string) process {
	t.Helper()
	uid, gid, _ := strings.Cut(c.User, ":")
	require.Equal(t, map[string]struct{}{c.WorkingDir: {}}, c.Volumes)
	return start(t, slices.Concat(c.Env, env), "unshare", slices.Concat([]string{
		"--mount", "--propagation=private", "sh", "-ec", confine, "sh", root, c.WorkingDir,
		"--wd=" + c.WorkingDir, "--setuid=" + uid, "--setgid=" + gid,
	}, c.Entrypoint, c.Cmd)...)
}

func TestImageKeepsAWebhookWithoutRootOrAWritableRoot(t *testing.T) {
	if !*testImage {
		t.Skip("make test-image runs this")
	}
	store := images(t.TempDir())
	build := []string{"build", "--isolation=chroot", "--pull-never", "--build-arg=VERSION=v0.0.0-image", "--tag=waybill"}
	store.buildah(t, slices.Concat(build, store.standInForBase(t), []string{checkout})...)

	var image struct{ OCIv1 struct{ Config imageConfig } }
	require.NoError(t, json.Unmarshal([]byte(store.buildah(t, "inspect", "--type=image", "waybill")), &image))
	container := store.buildah(t, "from", "--pull-never", "waybill")
	root := store.buildah(t, "mount", container)
	require.ElementsMatch(t, []string{"LICENSE", "etc/ssl/certs/ca-certificates.crt", "usr/local/bin/waybill"},
		strings.Fields(must(t, "find", root, "-type", "f", "-printf", `%P\n`)))
	t.Logf("the image has %s", must(t, "du", "--summarize", "--apparent-size", "--si", root))

	serve := func() (process, *fixture.API) {
		p := image.OCIv1.Config.run(t, root, "WAYBILL_LISTEN=127.0.0.1:0", "WAYBILL_ADMIN_TOKEN="+fixture.AdminToken)
		api := fixture.NewAPI(t, "http://"+p.address(t))
		dbtest.Eventually(t, "it is ready", func() bool { return api.Call("GET /readyz", "").Status == http.StatusOK })
		return p, api
	}
	first, api := serve()
	proc := fmt.Sprint("/proc/", first.Pid)
	require.Regexp(t, `(?s)Uid:\s65532\s.*CapEff:\s0+\n`, must(t, "cat", proc+"/status"))
	require.ErrorIs(t, os.WriteFile(proc+"/root/tmp/file", nil, 0o600), syscall.EROFS)
	api.PutGitHub("").Is(http.StatusOK)
	api.Webhook("push", "1", []byte(`{"ref":"main"}`)).Is(http.StatusOK)
	require.NoError(t, first.Signal(syscall.SIGTERM))
	require.NoError(t, first.wait())

	_, api = serve()
	require.Equal(t, `{"ref":"main"}`, string(api.Claim(`{}`)[0].Event.Payload))
	require.Contains(t, store.buildah(t, "run", "--isolation=chroot", container, "waybill", "version"), "waybill v0.0.0-image")
}
