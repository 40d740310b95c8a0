package source

import (
	"context"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
	"recached/internal/fault"
	"recached/internal/files"
)

// Remnants returns every version of every row that lies in the cache's files, oldest first, except
// those that skip accepts, if it is not nil. It starts with the directories that earlier changes of this store kept, and those in kept.
func (c *Cache) Remnants(ctx context.Context, skip func(store string, row idbdump.Row) bool, kept ...string) ([]idbdump.Remnant, error) {
	if skip == nil {
		skip = func(string, idbdump.Row) bool { return false }
	}
	own, isQuarry := c.store.(driver.Recoverable)
	if !isQuarry && len(kept) == 0 {
		return nil, usageError(ErrNeedsKeptFolder, "deleted rows lie only in a browser's own files, and this source is a %s. "+
			"Name the profile's folder, or the files that an earlier change kept", c.Format)
	}
	var quarries []driver.Recoverable
	for _, dir := range append(c.found.state.keptFolders(c.store.Info().Path), kept...) {
		found := &Found{query: c.found.query, shown: c.found.shown}
		if !files.Exists(dir) {
			return nil, fault.Errorf(ErrNeedsKeptFolder, "%s does not exist", dir)
		}
		if found.searchFolder(ctx, dir); len(found.Problems) > 0 {
			return nil, found.Problems[0]
		}
		for _, p := range found.places {
			if quarry, ok := p.(driver.Recoverable); ok && (p.Info().Origin == "" || p.Info().Origin == c.Origin) {
				quarries = append(quarries, quarry)
			}
		}
	}
	if isQuarry {
		quarries = append(quarries, own)
	}
	var remnants []idbdump.Remnant
	for _, quarry := range quarries {
		more, err := quarry.DeletedRows(c.Name, skip)
		if err != nil {
			return nil, err
		}
		remnants = append(remnants, more...)
	}
	for i := range remnants {
		remnants[i].File = c.found.shown(remnants[i].File)
	}
	return remnants, ctx.Err()
}
