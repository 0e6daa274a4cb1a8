package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
)

// installing keeps two runs of micromamba off its package cache.
var installing sync.Mutex

// findPrograms returns the folder of the server's programs.
func (e *engine) findPrograms(ctx context.Context) (string, error) {
	if e.version == "" {
		if bin, ok := e.local.installed(ctx); ok {
			return bin, nil
		}
	}
	version := cmp.Or(e.version, e.fallback)
	prefix, err := cacheFolder(e.local.condaPackage + "-" + version)
	if err != nil {
		return "", err
	}
	bin, done := filepath.Join(prefix, "bin"), filepath.Join(prefix, "installed")
	if _, err := os.Stat(done); err == nil {
		return bin, nil
	}
	if _, err := exec.LookPath("micromamba"); err != nil {
		return "", errNoServer
	}

	installing.Lock()
	defer installing.Unlock()
	say("installing %s %s from conda-forge into %s", e.name, version, prefix)
	if err := os.RemoveAll(prefix); err != nil { // What an interrupted install left.
		return "", err
	}
	install := exec.CommandContext(ctx, "micromamba", "create", "--quiet", "--yes", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", e.local.condaPackage+"="+version)
	if output, err := install.CombinedOutput(); err != nil {
		return "", fmt.Errorf("micromamba: %w\n%s", err, output)
	}
	return bin, os.WriteFile(done, nil, 0o600)
}

func (l localEngine) installed(ctx context.Context) (bin string, ok bool) {
	candidates, _ := filepath.Glob(l.elsewhere) // It fails only on a malformed pattern.
	if onPath, err := exec.LookPath(l.program); err == nil {
		candidates = append(candidates, onPath)
	}
	for _, candidate := range slices.Backward(candidates) {
		program, err := filepath.EvalSymlinks(candidate) // Its fellow programs are beside the real file.
		if err != nil {
			continue
		}
		if version, err := exec.CommandContext(ctx, program, "--version").Output(); err == nil && l.usable.Match(version) {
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
