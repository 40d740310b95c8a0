//go:build !linux

package memory

// RunInChild returns false, since only Linux is asked for its limits.
func RunInChild() (_ Exit, ran bool) { return Exit{}, false }
