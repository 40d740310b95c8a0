package source

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/devtools"
	"recached/idbdump/internal/driver"
	"recached/idbdump/internal/dumpfile"
	"recached/internal/browsers"
	"recached/internal/files"
)

// A Cache is one database in one place.
type Cache struct {
	// Browser is the installed browser that it belongs to, if that is known.
	Browser string `json:"browser"`
	// Profile is the directory of the profile that it lies in, if any.
	Profile string `json:"profile"`
	Origin  string `json:"origin"`
	// Partition tells apart storage of one origin: another top-level site, a bucket, a private window.
	Partition string `json:"partition"`
	Name      string `json:"database"`
	Format    string `json:"storage"`
	// Path is its store or file. It is empty in a running browser.
	Path string `json:"path"`
	// DiskBytes is the size of the store, with any other databases in it. It is 0 in a running browser and for JSON files.
	DiskBytes int64 `json:"disk_bytes"`
	// Writable is false for a place that is only read, such as a zip or a Firefox profile.
	Writable bool `json:"writable"`
	// Warnings are what a reader must know, beyond the rows.
	Warnings []string `json:"warnings"`

	found  *Found
	store  driver.Store
	absent bool
}

func (f *Found) newCache(p driver.Store, site driver.Info, db *idbdump.Database) *Cache {
	c := &Cache{
		Origin: cmp.Or(site.Origin, db.Origin), Partition: site.Partition, Name: db.Name, Format: site.Format,
		Path: f.shown(site.Path), DiskBytes: files.StampOf(site.Files...).Bytes, Warnings: slices.Concat(site.Warnings, f.skipped), found: f, store: p,
	}
	_, isTarget := p.(driver.Writable)
	c.Writable = isTarget && f.readOnly == ""
	c.Profile = site.Profile
	if profile, _, isFirefox := strings.Cut(site.Path, filepath.FromSlash("/storage/default/")); isFirefox && c.Profile == "" {
		c.Profile = files.Resolve(profile)
	}
	if c.Profile != "" {
		c.Browser, c.Profile = browsers.Owner(f.query.Getenv, c.Profile).Name, f.shown(c.Profile)
	}
	return c
}

// Label is the origin, followed by the partition if there is one.
func (c *Cache) Label() string { return c.Origin + c.Partition }

// LabelInProfile is the label that goes with the cache's Profile in a [Query]. Unlike one that names
// a window, it still means the same cache once the browser has been restarted.
func (c *Cache) LabelInProfile() string {
	label, _, _ := strings.Cut(c.Label(), devtools.WindowMark)
	return label
}

// Read reads the whole database.
func (c *Cache) Read(ctx context.Context) (*idbdump.Database, error) {
	db, err := c.store.Read(ctx, c.Name)
	if c.absent && errors.Is(err, idbdump.ErrMissing) {
		return &idbdump.Database{Origin: c.Origin, Name: c.Name}, nil
	}
	if err != nil {
		return nil, err
	}
	c.dropRepeatedKeys(db)
	fillLeases(db.Page)
	for i := range db.Damage {
		db.Damage[i].File = c.found.shown(db.Damage[i].File)
	}
	return db, nil
}

// dropRepeatedKeys turns a second row under one key, which only damaged pages can give, into damage.
func (c *Cache) dropRepeatedKeys(db *idbdump.Database) {
	for i, store := range db.Stores {
		db.Stores[i].Rows = slices.CompactFunc(store.Rows, func(a, b idbdump.Row) bool {
			if a.Key == b.Key {
				db.Damage = append(db.Damage, idbdump.Damage{File: c.Path, Problem: store.Name + " has two rows under the key " + a.Key.String() + ", of which one is shown"})
			}
			return a.Key == b.Key
		})
	}
}

// CurrentSize returns what DiskBytes would be now.
func (c *Cache) CurrentSize() int64 { return files.StampOf(c.store.Info().Files...).Bytes }

// Captured returns a copy of db for a dump: dated now, unless it came from a dump.
func (c *Cache) Captured(db *idbdump.Database) *idbdump.Database {
	captured := *db
	if c.Format != dumpfile.Format {
		captured.CapturedAt = c.found.query.Now()
	}
	return &captured
}
