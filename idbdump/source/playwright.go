package source

import (
	"cmp"
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/devtools"
	"recached/idbdump/internal/driver"
	"recached/idbdump/internal/playwright"
	"recached/internal/fault"
)

// A StorageState is a database in the form that Playwright's storageState option loads. [Find] reads it too.
type StorageState struct {
	JSON []byte
	// Rows counts the rows that it holds.
	Rows int
	// Omitted says, in whole sentences, what the database has and a page that loads the state will lack.
	Omitted []string
}

// NewStorageState makes a storage state of a database and of the localStorage items that were read with it.
// It is for the given origin, or for the database's own if that is empty. It fails with [ErrNeedsOrigin] unless
// that is a whole http or https origin.
func NewStorageState(db *idbdump.Database, origin string) (StorageState, error) {
	origin, err := normaliseOrigin(cmp.Or(origin, db.Origin))
	if err != nil {
		return StorageState{}, err
	}
	_, host, _ := strings.Cut(origin, "://")
	if !devtools.CanOpenBlank(origin) || host == "" || strings.Contains(host, "^") {
		return StorageState{}, driver.UsageError(ErrNeedsOrigin,
			"Playwright loads a storage state only for a whole http or https origin, not for %q", origin)
	}
	if db.Version == 0 {
		return StorageState{}, fault.Errorf(idbdump.ErrMissing,
			"the database %q has version 0, which means that it did not exist, so there is nothing to load", db.Name)
	}
	export, err := playwright.Write(db, origin)
	return StorageState(export), err
}
