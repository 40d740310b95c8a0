package driver

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"recached/idbdump"
	"recached/internal/fault"
	"recached/internal/files"
)

// readAttempts bounds how often a read starts over because a running browser wrote meanwhile.
const readAttempts = 20

// ErrConcurrentWrite is from a read that a browser's write may have made inconsistent.
var ErrConcurrentWrite = errors.New("the browser kept writing while the store was read")

// ReadUntilStable repeats a read that met trouble while the files changed, as they do under a running browser.
func ReadUntilStable[T any](ctx context.Context, paths []string, read func() (result T, damaged bool, err error)) (T, error) {
	for attempt := 1; ; attempt++ {
		before := files.StampOf(paths...)
		result, damaged, err := read()
		raced := errors.Is(err, ErrConcurrentWrite)
		if !raced && (!damaged && err == nil || before == files.StampOf(paths...)) {
			return result, err
		}
		if attempt == readAttempts {
			if raced {
				err = fault.Mark(fault.Errorf(idbdump.ErrBusy, "%w. Try again", err), ErrNeedsRunningBrowser)
			}
			return result, err
		}
		select {
		case <-ctx.Done():
			return result, ctx.Err()
		case <-time.After(time.Duration(attempt) * 5 * time.Millisecond):
		}
	}
}

// UnfinishedWriteCaveat is the caveat for a file that ends exactly where its writer pauses within a write. That
// write was never confirmed to the page, but a file that was cut at this very byte looks the same.
func UnfinishedWriteCaveat(path string) string {
	return filepath.Base(path) + " ends in a write that had only begun, as when a running browser's files are copied or the browser is killed; that write is not shown"
}
