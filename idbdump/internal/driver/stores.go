package driver

import (
	"fmt"

	"recached/idbdump"
)

// AddStore adds an object store that was found in file to db, and returns the name that it has there.
// Only a damaged file lists one name twice. The second object store is then renamed, so that its rows stay visible.
func AddStore(db *idbdump.Database, store idbdump.Store, file string) string {
	listed := store.Name
	for n := len(db.Stores); db.Store(store.Name) != nil; n++ {
		store.Name = fmt.Sprintf("%s (%d)", listed, n)
	}
	if store.Name != listed {
		problem := fmt.Sprintf("two stores are named %q; one is shown as %q", listed, store.Name)
		db.Damage = append(db.Damage, idbdump.Damage{File: file, Problem: problem})
	}
	db.Stores = append(db.Stores, store)
	return store.Name
}
