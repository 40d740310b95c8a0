package replay

import (
	"slices"

	"recached/idbdump"
)

// storesOf returns the stores that the browser SDK creates for a schema version.
func storesOf(version uint64) []string { return []string{WAL, Outbox, Meta}[:min(version, Schema)] }

// MissingStores returns the stores that a browser's cache should have at its version, and lacks.
func MissingStores(db *idbdump.Database) []string {
	if isMobile(db) || HasNewerSchema(db) {
		return nil
	}
	return slices.DeleteFunc(storesOf(db.Version), func(name string) bool { return db.Store(name) != nil })
}

// MisnamedStores returns the stores that no SDK creates and that start with a command, if the log or the
// outbox is missing. A store's name has no checksum, so one of them may be the missing store.
func MisnamedStores(db *idbdump.Database) (names []string) {
	missing := MissingStores(db)
	if !slices.Contains(missing, WAL) && !slices.Contains(missing, Outbox) {
		return nil
	}
	for _, store := range db.Stores {
		if !slices.Contains(storesOf(Schema), store.Name) && len(store.Rows) > 0 && len(Decode(store.Rows[0].Value)) > 0 {
			names = append(names, store.Name)
		}
	}
	return names
}

// IsCache reports whether a database is a Recached cache. Many apps have a store named wal or outbox,
// so under any other name than the SDK's own it must have the SDK's rows, or else just its empty stores.
func IsCache(db *idbdump.Database) bool {
	for _, name := range []string{WAL, Outbox} {
		if store := db.Store(name); store != nil && (store.KeyPath.Paths != nil || store.AutoIncrement) {
			return false
		}
	}
	if db.Name == Name {
		return len(db.Stores) == 0 || slices.ContainsFunc(db.Stores, func(s idbdump.Store) bool {
			return slices.Contains([]string{WAL, Outbox, Meta, KV}, s.Name)
		})
	}
	frames, others := countFrames(db)
	if frames+others > 0 {
		return frames >= others
	}
	return hasOnlyEmptyStores(db)
}

// countFrames counts the first readable rows of the log and the outbox that are commands, and those that are not.
func countFrames(db *idbdump.Database) (frames, others int) {
	const enough = 100
	for _, store := range []string{WAL, Outbox} {
		rows := db.Rows(store)
		for _, row := range rows[:min(len(rows), enough)] {
			switch {
			case row.Value.Kind == idbdump.Unreadable:
			case len(Decode(row.Value)) > 0:
				frames++
			default:
				others++
			}
		}
	}
	return frames, others
}

// hasOnlyEmptyStores reports whether a database is what clearPersistence() leaves of a cache.
func hasOnlyEmptyStores(db *idbdump.Database) bool {
	expected := storesOf(db.Version)
	if len(expected) == 0 || len(db.Stores) != len(expected) {
		return false
	}
	isOwn := func(store string, row idbdump.Row) bool {
		name, _ := row.Key.Text()
		return store == Meta && (name == "client_id" || name == "epoch")
	}
	for _, store := range db.Stores {
		hasOtherRows := slices.ContainsFunc(store.Rows, func(row idbdump.Row) bool { return !isOwn(store.Name, row) })
		if hasOtherRows || !slices.Contains(expected, store.Name) || !store.Equal(idbdump.Schema{}) {
			return false
		}
	}
	return true
}
