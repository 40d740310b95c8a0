package replay

import (
	"slices"

	"recached/idbdump"
)

// IsCache reports whether a database is a Recached cache.
//
// Many apps have an object store named wal or outbox. So a database that does not have the name [Name] counts
// only if its rows hold commands, or if it has exactly the SDK's object stores and they are empty.
func IsCache(db *idbdump.Database) bool {
	for _, name := range []string{WAL, Outbox} {
		store := db.Store(name)
		if store != nil && (store.KeyPath.Paths != nil || store.AutoIncrement) { // no SDK creates such a store
			return false
		}
	}
	if db.Name == Name {
		return len(db.Stores) == 0 || slices.ContainsFunc(db.Stores, hasSDKStoreName)
	}
	commands, others := countCommandRows(db)
	if commands+others > 0 {
		return commands >= others
	}
	return looksCleared(db)
}

func hasSDKStoreName(store idbdump.Store) bool {
	return slices.Contains([]string{WAL, Outbox, Meta, KV}, store.Name)
}

func holdsCommand(row idbdump.Row) bool { return len(Decode(row.Value)) > 0 }

// countCommandRows looks at the first rows of the log and of the outbox. It counts those that hold a command,
// and the readable ones that do not.
func countCommandRows(db *idbdump.Database) (commands, others int) {
	const sampleSize = 100
	for _, store := range []string{WAL, Outbox} {
		rows := db.Rows(store)
		for _, row := range rows[:min(len(rows), sampleSize)] {
			if holdsCommand(row) {
				commands++
			} else if row.Value.Kind != idbdump.Unreadable {
				others++
			}
		}
	}
	return commands, others
}

// looksCleared reports whether a database is what the browser SDK's clearPersistence() leaves of a cache:
// the SDK's object stores and no others, with no rows but the client id and the epoch.
func looksCleared(db *idbdump.Database) bool {
	expected := browserStores(db.Version)
	if len(expected) == 0 || len(db.Stores) != len(expected) {
		return false
	}
	for _, store := range db.Stores {
		if !slices.Contains(expected, store.Name) || !store.Equal(idbdump.Schema{}) {
			return false
		}
		for _, row := range store.Rows {
			key, _ := row.Key.Text()
			if store.Name != Meta || key != metaClientID && key != metaEpoch {
				return false
			}
		}
	}
	return true
}

// HasNewerSchema reports whether the database's version is above the newest that this package knows.
// Its rows may then mean something else, so such a cache is never changed.
func HasNewerSchema(db *idbdump.Database) bool { return db.Version > PlatformOf(db).Schema() }

// MissingStores returns the object stores that a cache of this version should have, and does not.
func MissingStores(db *idbdump.Database) []string {
	if HasNewerSchema(db) {
		return nil
	}
	required := PlatformOf(db).rules().requiredStores(db.Version)
	return slices.DeleteFunc(required, func(name string) bool { return db.Store(name) != nil })
}

// MisnamedStores returns the object stores that may be a missing log or outbox under a damaged name.
// The browser keeps no checksum of a name, so such damage can go unnoticed. An object store is suspected
// if no SDK uses its name and its first row holds a command.
func MisnamedStores(db *idbdump.Database) (names []string) {
	missing := MissingStores(db)
	if !slices.Contains(missing, WAL) && !slices.Contains(missing, Outbox) {
		return nil
	}
	platform := PlatformOf(db)
	known := platform.rules().requiredStores(platform.Schema())
	for _, store := range db.Stores {
		if !slices.Contains(known, store.Name) && len(store.Rows) > 0 && holdsCommand(store.Rows[0]) {
			names = append(names, store.Name)
		}
	}
	return names
}
