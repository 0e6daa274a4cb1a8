// Package archive has places for what the reaper removes. Give one to waybill.Options.Archive. Package s3 below it has
// another, which is apart so that only a program that imports it links its client.
package archive

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Folder is an archive in a folder, which is made if it is missing. Every process that runs the reaper needs the same one.
type Folder string

// Put makes the file appear whole, and syncs it and the folders that lead to it.
func (f Folder) Put(_ context.Context, name string, content []byte) error {
	path := f.Location(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return err
	}
	for range strings.Count(name, "/") + 1 {
		path = filepath.Dir(path)
		if err := syncFolder(path); err != nil {
			return err
		}
	}
	return nil
}

// Location returns the file's path.
func (f Folder) Location(name string) string {
	return filepath.Join(string(f), filepath.FromSlash(name))
}

func syncFolder(path string) error {
	if runtime.GOOS == "windows" { // It cannot sync a folder.
		return nil
	}
	folder, err := os.Open(path) //nolint:gosec // The operator chose the path.
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
