package chrome

import (
	"path/filepath"

	"recached/internal/files"
)

// InUse says what shows that a browser is running on a user-data folder, or returns "" if none is.
func InUse(userData string) string {
	lock := filepath.Join(userData, "lockfile")
	if files.InUse(lock) {
		return lock + " is locked"
	}
	return ""
}
