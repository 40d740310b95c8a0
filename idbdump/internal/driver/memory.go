package driver

import (
	"context"

	"recached/idbdump"
	"recached/internal/fault"
)

// InMemory is a place whose databases were read whole when it was opened.
type InMemory struct {
	Description Info
	Databases   []*idbdump.Database
}

// Info describes the place.
func (h *InMemory) Info() Info { return h.Description }

// Catalog returns the databases.
func (h *InMemory) Catalog(context.Context) ([]*idbdump.Database, error) { return h.Databases, nil }

// Read returns one database.
func (h *InMemory) Read(_ context.Context, database string) (*idbdump.Database, error) {
	for _, db := range h.Databases {
		if db.Name == database {
			return db, nil
		}
	}
	return nil, fault.Errorf(idbdump.ErrMissing, "%s holds no database named %q", h.Description.Path, database)
}
