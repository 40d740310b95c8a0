package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
	"recached/internal/browsers"
	"recached/internal/files"
	"recached/internal/memory"
)

// A Cache is one database that a search found.
type Cache struct {
	// Browser is the installed browser that it belongs to, if that is known.
	Browser string `json:"browser"`
	// Profile is the folder of the profile that it lies in, if any.
	Profile string `json:"profile"`
	Origin  string `json:"origin"`
	// Partition tells apart several stores of one origin, such as that of an iframe under another
	// site, of a storage bucket, or of a private window. It is empty for the origin's usual store.
	Partition string `json:"partition"`
	Name      string `json:"database"`
	Format    string `json:"storage"`
	// Path is the folder or file that holds it. It is empty in a running browser. In an archive it is the
	// archive's path followed by the path inside, which works as a Query.Path too.
	Path string `json:"path"`
	// DiskBytes is the size of its store, including any other databases in it.
	// It is 0 in a running browser and for JSON files.
	DiskBytes int64 `json:"disk_bytes"`
	// Writable is false if it cannot be changed where it is: in an archive, in a format that is only read, or in a
	// closed profile if its origin is not http or https.
	Writable bool `json:"writable"`
	// Warnings are facts about its store that the user should be told.
	Warnings []string `json:"warnings"`

	found *Found
	store driver.Store
	// mayBeMissing is set by [Found.OneOrNew]. A database that does not exist then reads as an empty one.
	mayBeMissing bool
	// isLoose is set if it was found in one of the loose files of a folder.
	isLoose bool
	// passedOver is the result of [Cache.PassedOver].
	passedOver []string
}

func (f *Found) newCache(store driver.Store, info driver.Info, db *idbdump.Database) *Cache {
	cache := &Cache{
		Origin:    cmp.Or(info.Origin, db.Origin),
		Partition: info.Partition,
		Name:      db.Name,
		Format:    info.Format,
		Path:      f.copies.userPaths(info.Path),
		DiskBytes: files.StampOf(info.Files...).Bytes,
		Writable:  f.copies.whyReadOnly(store) == "" && canWrite(store, db),
		Warnings:  slices.Clone(info.Warnings),
		found:     f,
		store:     store,
	}
	if info.Profile != "" {
		cache.Browser = browsers.Owner(f.installs(), info.Profile).Name
		cache.Profile = f.copies.userPaths(info.Profile)
	}
	return cache
}

// Label is the origin, followed by the partition if there is one.
func (c *Cache) Label() string { return c.Origin + c.Partition }

// LabelInProfile is [Cache.Label] without the id of a browser window, which changes when the browser restarts.
// Use it as Query.Origin, with Profile as Query.CDPProfile, to find the same cache later.
func (c *Cache) LabelInProfile() string { return driver.WithoutWindow(c.Label()) }

// Read reads the whole database.
func (c *Cache) Read(ctx context.Context) (db *idbdump.Database, err error) {
	defer memory.Recover(&err)
	db, err = c.store.Read(ctx, c.Name)
	if c.mayBeMissing && errors.Is(err, idbdump.ErrMissing) {
		return &idbdump.Database{Origin: c.Origin, Name: c.Name}, nil
	}
	if err != nil {
		return nil, c.found.copies.withUserPaths(err)
	}
	if damage := c.found.copies.damageTo(c.store); len(damage) > 0 {
		marked := *db // a dump's store returns the same value each time
		marked.Damage = slices.Concat(damage, db.Damage)
		db = &marked
	}
	c.dropRepeatedKeys(db)
	if c.HasRemnants() {
		collectLeftovers(db)
	}
	fillLeases(db.Page)
	for i := range db.Damage {
		db.Damage[i].File = c.found.copies.userPaths(db.Damage[i].File)
		db.Damage[i].Problem = c.found.copies.userPaths(db.Damage[i].Problem)
	}
	for i := range db.Caveats {
		db.Caveats[i] = c.found.copies.userPaths(db.Caveats[i])
	}
	return db, nil
}

// dropRepeatedKeys keeps one row for each key, and reports the others as damage. Only a damaged file has any.
func (c *Cache) dropRepeatedKeys(db *idbdump.Database) {
	for i, store := range db.Stores {
		db.Stores[i].Rows = slices.CompactFunc(store.Rows, func(a, b idbdump.Row) bool {
			if a.Key != b.Key {
				return false
			}
			problem := fmt.Sprintf("%s has two rows under the key %s, of which one is shown", store.Name, a.Key)
			db.Damage = append(db.Damage, idbdump.Damage{File: c.Path, Problem: problem})
			return true
		})
	}
}

// CurrentSize measures the store again. DiskBytes is its size at the time of the search.
func (c *Cache) CurrentSize() int64 { return files.StampOf(c.store.Info().Files...).Bytes }

// Captured returns a copy of db to write as a dump. Its CapturedAt is the present time,
// unless the cache is itself a dump, which keeps the time that it has.
func (c *Cache) Captured(db *idbdump.Database) *idbdump.Database {
	captured := *db
	if !c.IsDump() {
		captured.CapturedAt = c.found.query.Now()
	}
	return &captured
}

// IsLoose reports whether the cache was found in a dump, an archive or a renamed file that lay in the searched folder.
// A search without Query.AllFiles may pass over it, so use its own Path to find it again.
func (c *Cache) IsLoose() bool { return c.isLoose }

// IsDump reports whether the cache is a dump file, and not a device's own storage.
func (c *Cache) IsDump() bool { return c.store.Info().HasCaptureTime }
