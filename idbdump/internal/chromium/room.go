package chromium

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"recached/internal/files"
)

// A room is an amount of space. A file system can run out of bytes or of files.
type room struct{ bytes, files int }

var (
	// browserNeeds is about what a browser writes into a new profile.
	browserNeeds = room{bytes: 4 << 20, files: 256}
	anyRoom      = room{bytes: 1, files: 1}
)

// errNoRoom marks a failure to write in the folder of the scratch profile.
var errNoRoom = errors.New("the temporary folder has no room")

func noRoom(folder string, cause error) error {
	return fmt.Errorf("%w: cannot write in %s: %w; free some space there, or set TMPDIR to another folder", errNoRoom, folder, files.Cause(cause))
}

// checkRoom writes that much, and removes it again. Unlike a count of free space, that also meets a quota.
func (w *scratch) checkRoom(needed room) error {
	content := make([]byte, needed.bytes/needed.files)
	for i := range needed.files {
		probe := filepath.Join(w.root, "room-"+strconv.Itoa(i))
		defer os.Remove(probe)
		if err := os.WriteFile(probe, content, 0o600); err != nil {
			return noRoom(filepath.Dir(w.root), err)
		}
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
				if err := w.checkRoom(anyRoom); err != nil {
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
