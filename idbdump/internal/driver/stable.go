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

const (
	// readAttempts limits how often a read starts over because a running browser wrote to the files.
	readAttempts = 20
	// retryDelay is the wait after the first attempt. Each later wait is longer by the same amount.
	retryDelay = 5 * time.Millisecond
)

// ErrConcurrentWrite means that a browser wrote during a read, so that the result may mix two moments.
var ErrConcurrentWrite = errors.New("the browser kept writing while the store was read")

// ReadUntilStable calls read, and calls it again if it failed or found damage while the files at paths were changing.
// Under a running browser, such damage is usually only a write in progress.
func ReadUntilStable[T any](
	ctx context.Context, paths []string, read func() (result T, damaged bool, err error),
) (T, error) {
	for attempt := 1; ; attempt++ {
		before := files.StampOf(paths...)
		result, damaged, err := read()
		sawWrite := errors.Is(err, ErrConcurrentWrite)
		clean := !damaged && err == nil
		if clean || !sawWrite && before == files.StampOf(paths...) {
			return result, err
		}
		if attempt == readAttempts {
			if sawWrite {
				err = fault.Mark(fault.Errorf(idbdump.ErrBusy, "%w. Try again", err), ErrNeedsRunningBrowser)
			}
			return result, err
		}
		select {
		case <-ctx.Done():
			return result, ctx.Err()
		case <-time.After(time.Duration(attempt) * retryDelay):
		}
	}
}

// UnfinishedWriteCaveat is the note for a file whose last write is incomplete. A browser writes in several steps, and
// this file ends exactly between two of them. The page was never told that the write succeeded, so nothing is lost.
// The user is still told, because a file that was cut off at this very byte looks the same.
func UnfinishedWriteCaveat(path string) string {
	return filepath.Base(path) + " ends in a write that had only begun, and that write is not shown. " +
		"This is normal if the browser was killed, or if its files were copied while it ran"
}
