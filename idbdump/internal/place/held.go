package place

import (
	"context"

	"recached/idbdump"
	"recached/internal/fault"
)

// Held is a place whose databases were read whole when it was opened.
type Held struct {
	Where     Site
	Databases []*idbdump.Database
}

// Site describes the place.
func (h *Held) Site() Site { return h.Where }

// Catalog returns the databases.
func (h *Held) Catalog(context.Context) ([]*idbdump.Database, error) { return h.Databases, nil }

// Read returns one database.
func (h *Held) Read(_ context.Context, database string) (*idbdump.Database, error) {
	for _, db := range h.Databases {
		if db.Name == database {
			return db, nil
		}
	}
	return nil, fault.Errorf(idbdump.ErrMissing, "%s holds no database named %q", h.Where.Path, database)
}
