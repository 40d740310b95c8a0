package replay

import "recached/idbdump"

// Holds reports whether a database is a Recached cache.
//
// Deprecated: Use [IsCache].
func Holds(db *idbdump.Database) bool { return IsCache(db) }

// Newer reports whether the database's version is above the newest that this build knows.
//
// Deprecated: Use [HasNewerSchema].
func Newer(db *idbdump.Database) bool { return HasNewerSchema(db) }

// Passed reports whether an expiry time has been reached.
//
// Deprecated: Use [Cache.IsExpired].
func (c *Cache) Passed(deadline uint64) bool { return c.IsExpired(deadline) }

// Sessions reports whether the SDK puts a tab id into the key of each row.
//
// Deprecated: Use [SDK.UsesTabIDs].
func (s SDK) Sessions() bool { return s.UsesTabIDs() }

// Text reports whether the SDK reads only the rows that are stored as text.
//
// Deprecated: Use [SDK.ReadsOnlyText].
func (s SDK) Text() bool { return s.ReadsOnlyText() }

// Arrange returns an order for the pending writes that keeps the order of each given list of positions.
//
// Deprecated: Use [Cache.SendOrderKeeping].
func (c *Cache) Arrange(chains [][]int) []int { return c.SendOrderKeeping(chains) }

// Normal returns v with its members sorted, and its scores written as Recached writes them.
//
// Deprecated: Use [Value.Canonical].
func (v Value) Normal() Value { return v.Canonical() }
