//go:build !linux

package memory

// UseHugePages does nothing, since only Linux takes such a request.
func UseHugePages(int64) {}
