//go:build unix

package doctor

import "syscall"

// mayWrite does not open the file: closing any descriptor of it drops this process's SQLite locks.
func mayWrite(path string) error {
	const writeOK = 2
	return syscall.Access(path, writeOK)
}
