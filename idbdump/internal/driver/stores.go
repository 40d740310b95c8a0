package driver

import (
	"fmt"

	"recached/idbdump"
)

// AddStore adds a store that file lists, and returns its name in db. A second store of one name,
// which only a damaged catalog can give, gets another so that its rows are not hidden.
func AddStore(db *idbdump.Database, store idbdump.Store, file string) string {
	listed := store.Name
	for n := len(db.Stores); db.Store(store.Name) != nil; n++ {
		store.Name = fmt.Sprintf("%s (%d)", listed, n)
	}
	if store.Name != listed {
		db.Damage = append(db.Damage, idbdump.Damage{File: file, Problem: fmt.Sprintf("two stores are named %q; one is shown as %q", listed, store.Name)})
	}
	db.Stores = append(db.Stores, store)
	return store.Name
}
