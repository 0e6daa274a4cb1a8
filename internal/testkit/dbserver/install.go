//go:build unix

package dbserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
)

// ErrNotInstalled means that this machine has neither the server nor micromamba.
var ErrNotInstalled = errors.New("the server is not installed, and there is no micromamba to install it")

// findPrograms returns the folder of the server's programs.
func (e Engine) findPrograms(ctx context.Context, version string) (string, error) {
	if version == "" {
		if bin, ok := e.installed(ctx); ok {
			return bin, nil
		}
	}
	return Install(ctx, e.condaPackage, cmp.Or(version, e.DefaultVersion))
}

// Install returns the folder of the programs of a package from conda-forge, which it installs once.
func Install(ctx context.Context, condaPackage, version string) (string, error) {
	return InstallWith(condaPackage+"-"+version, func(prefix string) error {
		if _, err := exec.LookPath("micromamba"); err != nil {
			return ErrNotInstalled
		}
		fmt.Fprintf(os.Stderr, "installing %s %s from conda-forge into %s\n", condaPackage, version, prefix)
		install := exec.CommandContext(ctx, "micromamba", "create", "--quiet", "--yes", "--prefix", prefix,
			"--override-channels", "--channel", "conda-forge", condaPackage+"="+version)
		if output, err := install.CombinedOutput(); err != nil {
			return fmt.Errorf("micromamba: %w\n%s", err, output)
		}
		return nil
	})
}

// InstallWith returns the folder bin of a prefix in the cache. Unless that is whole already, install fills the prefix first.
func InstallWith(name string, install func(prefix string) error) (string, error) {
	prefix, err := cacheFolder(name)
	if err != nil {
		return "", err
	}
	lock, err := lockInstalls(filepath.Dir(prefix))
	if err != nil {
		return "", err
	}
	defer lock.Close()
	bin, done := filepath.Join(prefix, "bin"), filepath.Join(prefix, "installed")
	if _, err := os.Stat(done); err == nil {
		return bin, nil
	}
	if err := os.RemoveAll(prefix); err != nil { // An interrupted install may have left some of it.
		return "", err
	}
	if err := install(prefix); err != nil {
		return "", err
	}
	return bin, os.WriteFile(done, nil, 0o600)
}

// lockInstalls keeps two runs of micromamba off one prefix and one package cache, until the file is closed.
func lockInstalls(folder string) (*os.File, error) {
	if err := os.MkdirAll(folder, 0o755); err != nil { // Servers run as another user.
		return nil, err
	}
	lock, err := os.Open(folder)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

func (e Engine) installed(ctx context.Context) (bin string, ok bool) {
	candidates, _ := filepath.Glob(e.elsewhere) // It fails only on a malformed pattern.
	if onPath, err := exec.LookPath(e.program); err == nil {
		candidates = append(candidates, onPath)
	}
	for _, candidate := range slices.Backward(candidates) {
		program, err := filepath.EvalSymlinks(candidate) // Its fellow programs are beside the real file.
		if err != nil {
			continue
		}
		version, err := exec.CommandContext(ctx, program, "--version").Output()
		if err == nil && e.usable.Match(version) {
			return filepath.Dir(program), true
		}
	}
	return "", false
}

// cacheFolder is not under root's home, where the user nobody could not run programs.
func cacheFolder(name string) (string, error) {
	if os.Geteuid() == 0 {
		return filepath.Join("/var/cache/waybill-testdb", name), nil
	}
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "waybill-testdb", name), err
}
