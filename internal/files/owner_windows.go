package files

import "io/fs"

// OwnLike has nothing to do on Windows, where new files inherit access from their folder.
func OwnLike(string, fs.FileInfo) error { return nil }
