package chrome

import (
	"path/filepath"

	"recached/internal/files"
)

// InUse returns the evidence, as a message, that a browser is running on a user-data folder, or "" if none is.
func InUse(userData string) string {
	lock := filepath.Join(userData, "lockfile")
	if files.InUse(lock) {
		return lock + " is locked"
	}
	return ""
}
