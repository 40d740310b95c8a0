package source

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
	"recached/internal/fault"
	"recached/internal/files"
)

// Check fails if [Change.Apply] is certain to refuse the edit, whenever it is called. It writes nothing, so call it
// before asking the user to agree.
func (c *Change) Check(edit idbdump.Edit) error {
	if limited, ok := c.target.(driver.Limited); ok {
		if err := limited.CheckDatabase(c.Before); err != nil {
			return fault.Mark(err, ErrReadOnly)
		}
		if err := limited.CheckEdit(c.Before, edit, c.driverOptions()); err != nil {
			return err
		}
	}
	if err := c.checkStoreFolder(); err != nil {
		return err
	}
	return c.checkBackupFolder()
}

// canWrite reports whether a store can take any edit of a database.
func canWrite(store driver.Store, db *idbdump.Database) bool {
	if limited, ok := store.(driver.Limited); ok {
		return limited.CheckDatabase(db) == nil
	}
	_, writable := store.(driver.Writable)
	return writable
}

// checkStoreFolder fails if the lock could not be made beside the store.
func (c *Change) checkStoreFolder() error {
	if c.lockPath() == "" {
		return nil
	}
	folder := filepath.Dir(c.lockPath())
	err := files.CheckWriteAccess(folder)
	if err == nil || errors.Is(err, fs.ErrNotExist) { // a profile's first store has no folder yet
		return nil
	}
	return folderError(folder, err)
}

func (c *Change) checkBackupFolder() error {
	if c.options.Backup == "" {
		return nil
	}
	err := files.CheckWriteAccess(filepath.Dir(c.options.Backup))
	state := c.cache.found.state
	willBeMade := errors.Is(err, fs.ErrNotExist) && state.err == nil && files.Inside(c.options.Backup, state.path)
	if err == nil || willBeMade {
		return nil
	}
	return c.backupError(err)
}

func folderError(folder string, cause error) error {
	return fmt.Errorf("write in %s: %w", folder, files.Cause(cause))
}

func (c *Change) backupError(cause error) error {
	return fault.Errorf(ErrNeedsOtherBackup, "save the backup %s: %w", c.options.Backup, files.Cause(cause))
}
