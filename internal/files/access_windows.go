package files

import "os"

// CheckWriteAccess fails if the folder does not exist. On Windows, only a write shows whether one is allowed.
func CheckWriteAccess(dir string) error {
	_, err := os.Stat(dir)
	return err
}
