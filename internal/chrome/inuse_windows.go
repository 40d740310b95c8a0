package chrome

import (
	"path/filepath"

	"recached/internal/files"
)

// InUse returns the sign that a browser runs on a user-data directory, or "" if there is none.
func InUse(userData string) string {
	if lock := filepath.Join(userData, "lockfile"); files.InUse(lock) {
		return lock + " is locked"
	}
	return ""
}
