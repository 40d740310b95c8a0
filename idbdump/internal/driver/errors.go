package driver

import "errors"

// These errors say what a caller can do about a failure. Package source exports and explains them.
// A driver adds one to an error with fault.Mark.
var (
	ErrNeedsRunningBrowser = errors.New("a running browser could do this")
	ErrNeedsOtherBrowser   = errors.New("another browser program is needed")
	ErrNeedsOtherBackup    = errors.New("the backup needs another path")
	ErrNeedsFreshStore     = errors.New("the store is too damaged to write to")
	ErrTabsOpen            = errors.New("the origin's tabs must be closed first")
)
