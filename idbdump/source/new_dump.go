package source

import (
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
)

// NewDump returns a cache for a dump file that does not exist yet at query.Path. It reads as empty and at version 0,
// with the query's Name and Origin. The origin may be empty. To save a change of it, use Options.Redirect.
func NewDump(query Query) (*Cache, error) {
	found, err := newFound(query)
	if err != nil {
		return nil, err
	}
	origin := found.query.Origin
	if origin != "" && (!strings.Contains(origin, "://") || strings.Contains(origin, "^")) {
		return nil, driver.UsageError(idbdump.ErrUsage,
			"%q is not a whole origin. Write it as https://app.example.com", query.Origin)
	}
	info := driver.Info{Origin: origin, Format: "new dump file", Path: query.Path, Single: true, HasCaptureTime: true}
	cache := found.newCache(&driver.InMemory{Description: info}, info, &idbdump.Database{Name: query.Name})
	cache.mayBeMissing = true
	return cache, nil
}
