package files

import "io/fs"

// CopyOwner has nothing to do on Windows, where new files inherit access from their folder.
func CopyOwner(string, fs.FileInfo) error { return nil }
