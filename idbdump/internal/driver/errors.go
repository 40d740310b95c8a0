package driver

import (
	"errors"

	"recached/idbdump"
	"recached/internal/fault"
)

// These errors say what a caller can do about a failure. Package source exports and explains them.
// A driver gives one as the kind in fault.Errorf, fault.Mark or [UsageError].
var (
	ErrNeedsOrigin         = errors.New("a more exact origin is needed")
	ErrNeedsRunningBrowser = errors.New("the cache must be reached through a running browser")
	ErrNeedsOtherBrowser   = errors.New("another browser program is needed")
	ErrNeedsOtherBackup    = errors.New("the backup needs another path")
	ErrNeedsFreshStore     = errors.New("the store is too damaged to write to")
	ErrTabsOpen            = errors.New("the origin's tabs must be closed first")
)

// UsageError returns an error that matches both [idbdump.ErrUsage] and kind.
func UsageError(kind error, format string, args ...any) error {
	return fault.Mark(fault.Errorf(idbdump.ErrUsage, format, args...), kind)
}

// ChangedError is the error for a store that someone else wrote to after the change was planned.
func ChangedError(path string) error {
	return fault.Errorf(idbdump.ErrBusy, "%s changed after it was read. Try again", path)
}
