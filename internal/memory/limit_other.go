//go:build !linux

package memory

// systemLimit returns nil, since only Linux is asked for its limits.
func systemLimit() *limit { return nil }
