//go:build !unix

package doctor

import (
	"io/fs"
	"os"
)

// mayWrite sees only a file's read-only attribute, and not its access list.
func mayWrite(path string) error {
	info, err := os.Stat(path)
	if err == nil && !info.IsDir() && info.Mode().Perm()&0o200 == 0 {
		return fs.ErrPermission
	}
	return err
}
