package chromium

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"recached/internal/files"
)

// browserNeeds is about what a browser writes into a new profile.
const browserNeeds = 4 << 20

// errNoRoom marks a failure to write in the folder of the scratch profile.
var errNoRoom = errors.New("the temporary folder has no room")

func noRoom(folder string, cause error) error {
	return fmt.Errorf("%w: cannot write in %s: %w; free some space there, or set TMPDIR to another folder", errNoRoom, folder, files.Cause(cause))
}

// checkRoom writes a file of some size. Unlike a count of free space, that also meets a quota.
func (w *scratch) checkRoom(size int) error {
	probe := filepath.Join(w.root, "room")
	defer os.Remove(probe)
	if err := os.WriteFile(probe, make([]byte, size), 0o600); err != nil {
		return noRoom(filepath.Dir(w.root), err)
	}
	return nil
}

// whileRoom does work, and cuts it short if the folder fills up. A browser that cannot write says nothing, and hangs.
func (w *scratch) whileRoom(ctx context.Context, work func(context.Context) error) error {
	if err := w.checkRoom(browserNeeds); err != nil {
		return err
	}
	watched, stop := context.WithCancelCause(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for watched.Err() == nil {
			select {
			case <-watched.Done():
			case <-time.After(100 * time.Millisecond):
				if err := w.checkRoom(1); err != nil {
					stop(err)
				}
			}
		}
	}()
	err := work(watched)
	stop(nil)
	<-stopped
	if err == nil || ctx.Err() != nil {
		return err
	}
	if cause := context.Cause(watched); errors.Is(cause, errNoRoom) {
		return cause
	}
	return cmp.Or(w.checkRoom(browserNeeds), err)
}
