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

// A diskSpace is an amount of space. A file system can run out of bytes, or of entries for files.
type diskSpace struct{ bytes, files int }

var (
	// spaceForBrowser is about what a browser writes into a new profile.
	spaceForBrowser = diskSpace{bytes: 4 << 20, files: 256}
	anySpace        = diskSpace{bytes: 1, files: 1}
)

const spaceCheckInterval = 100 * time.Millisecond

// errNoSpace marks a failure to write in the folder of the temporary profile.
var errNoSpace = errors.New("the temporary folder has no room")

func noSpaceError(folder string, cause error) error {
	return fmt.Errorf("%w: cannot write in %s: %w. Free some space there, or set TMPDIR to another folder",
		errNoSpace, folder, files.Cause(cause))
}

// checkSpace tests for free space by writing files of the needed size and deleting them again. Asking the system
// for the free space would miss a quota.
func (p *tempProfile) checkSpace(needed diskSpace) error {
	content := make([]byte, needed.bytes/needed.files)
	for i := range needed.files {
		probe := filepath.Join(p.userData, "room-"+strconv.Itoa(i))
		defer os.Remove(probe)
		if err := os.WriteFile(probe, content, 0o600); err != nil {
			return noSpaceError(filepath.Dir(p.userData), err)
		}
	}
	return nil
}

// watchSpace calls work, and cancels it if the disk fills up. A browser that cannot write just hangs, with no error.
// If work fails and the disk is full, the full disk is reported as the cause.
func (p *tempProfile) watchSpace(ctx context.Context, work func(context.Context) error) error {
	if err := p.checkSpace(spaceForBrowser); err != nil {
		return err
	}
	watched, stop := context.WithCancelCause(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for watched.Err() == nil {
			select {
			case <-watched.Done():
			case <-time.After(spaceCheckInterval):
				if err := p.checkSpace(anySpace); err != nil {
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
	if cause := context.Cause(watched); errors.Is(cause, errNoSpace) {
		return cause
	}
	return cmp.Or(p.checkSpace(spaceForBrowser), err)
}
