package driver

import (
	"context"

	"recached/idbdump"
	"recached/internal/fault"
)

// InMemory is a store whose databases were read whole when it was opened.
type InMemory struct {
	Description Info
	Databases   []*idbdump.Database
}

// Info implements [Store].
func (m *InMemory) Info() Info { return m.Description }

// Catalog implements [Store].
func (m *InMemory) Catalog(context.Context) ([]*idbdump.Database, error) { return m.Databases, nil }

// Read implements [Store].
func (m *InMemory) Read(_ context.Context, database string) (*idbdump.Database, error) {
	for _, db := range m.Databases {
		if db.Name == database {
			return db, nil
		}
	}
	return nil, fault.Errorf(idbdump.ErrMissing, "%s holds no database named %q", m.Description.Path, database)
}
