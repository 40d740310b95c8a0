//go:build unix

package files

import "golang.org/x/sys/unix"

// CheckWriteAccess fails if this process may not make files in a folder. It makes none itself.
func CheckWriteAccess(dir string) error { return unix.Access(dir, unix.W_OK) }
