package source

import (
	"context"
	"slices"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
	"recached/internal/fault"
	"recached/internal/files"
	"recached/internal/memory"
)

// Remnants searches the cache's files for rows, including those that were deleted or overwritten.
// It returns every version of every row, oldest first, except those that skip accepts. skip may be nil.
// After those come the writes that lie in the rows' buffers (see [idbdump.Remnant.InBuffer]).
//
// It first searches the copies of the store that earlier changes kept (see [Change.KeptIn] and [Cache.PassedOver]),
// and then the folders in kept, which is for copies that have been moved.
func (c *Cache) Remnants(
	ctx context.Context, skip func(store string, row idbdump.Row) bool, kept ...string,
) (_ []idbdump.Remnant, err error) {
	defer memory.Recover(&err)
	if skip == nil {
		skip = func(string, idbdump.Row) bool { return false }
	}
	own, recoverable := c.store.(driver.Recoverable)
	if !recoverable && len(kept) == 0 {
		return nil, driver.UsageError(ErrNeedsKeptFolder, "deleted rows lie only in a browser's own files, "+
			"and this source is a %s. Name the profile's folder, or the copy of its files that was saved "+
			"before an earlier change", c.Format)
	}
	folders := append(c.ownKeptFolders(ctx, kept), kept...)
	stores, err := c.storesInKeptFolders(ctx, folders)
	if err != nil {
		return nil, err
	}
	if recoverable {
		stores = append(stores, own)
	}
	skipUnlessItHasWrites := func(store string, row idbdump.Row) bool {
		return row.Value.Memory == nil && skip(store, row)
	}
	var rows []idbdump.Remnant
	for _, store := range stores {
		more, err := store.DeletedRows(c.Name, skipUnlessItHasWrites)
		if err != nil {
			return nil, err
		}
		rows = append(rows, more...)
	}
	for i := range rows {
		rows[i].File = c.found.copies.userPaths(rows[i].File)
	}
	writes := writesBeside(rows)
	rows = slices.DeleteFunc(rows, func(row idbdump.Remnant) bool {
		return row.Value.Buffer > 0 && skip(row.Store, row.Row)
	})
	return append(rows, writes...), ctx.Err()
}

// storesInKeptFolders returns the stores in the folders, except those that are known to be another origin's.
func (c *Cache) storesInKeptFolders(ctx context.Context, folders []string) (stores []driver.Recoverable, _ error) {
	for _, folder := range folders {
		if !files.Exists(folder) {
			return nil, fault.Errorf(ErrNeedsKeptFolder, "%s does not exist", folder)
		}
		found := &Found{query: c.found.query}
		found.searchFolder(ctx, folder)
		if len(found.Problems) > 0 {
			return nil, found.Problems[0]
		}
		for _, store := range found.stores {
			recoverable, ok := store.(driver.Recoverable)
			origin := store.Info().Origin
			if ok && (origin == "" || origin == c.Origin) {
				stores = append(stores, recoverable)
			}
		}
	}
	return stores, nil
}

// HasRemnants reports whether the cache is in a browser's own files, so that [Cache.Remnants] can search those.
func (c *Cache) HasRemnants() bool {
	_, recoverable := c.store.(driver.Recoverable)
	return recoverable
}
