package view

import "os"

// HasLostReader is always false on Windows, where only a write shows that a pipe's reader has gone.
func HasLostReader(*os.File) bool { return false }
