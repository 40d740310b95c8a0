package replay

import (
	"slices"

	"recached/idbdump"
)

// browserRules are the [platformRules] of the JavaScript SDK.
type browserRules struct{}

func (browserRules) layout() layout {
	return layout{keyStore: WAL, schema: Schema, hasLog: true, hasTabs: true}
}

func (browserRules) recognises(db *idbdump.Database) bool { return db.Store(WAL) != nil }

func (browserRules) requiredStores(version uint64) []string { return browserStores(version) }

// browserStores returns the object stores that the SDK creates for a schema version. Each version added one.
func browserStores(version uint64) []string {
	return []string{WAL, Outbox, Meta}[:min(version, Schema)]
}

func (browserRules) loadKeys(c *Cache) {
	matcher := newMatcher(c)
	replayLog(c, matcher)
	matcher.match()
}

func (browserRules) detectSDK(c *Cache) SDK {
	log := c.DB.Rows(WAL)
	outbox := c.DB.Rows(Outbox)
	client, _ := c.Identity()
	switch {
	case hasArrayKey(log) || hasArrayKey(outbox):
		return SDK{Name: "0.5 or later", oldest: firstWithTabIDs, newest: anyLaterRelease}
	case c.DB.Version == 1:
		return SDK{Name: "0.1.3 to 0.1.8", oldest: firstWithDatabase, newest: firstWithOutbox - 1}
	case c.DB.Version == 2:
		return SDK{Name: "between 0.1.8 and 0.2.0", oldest: firstWithOutbox, newest: firstWithOutbox}
	case slices.ContainsFunc(log, isStoredAsBytes) || slices.ContainsFunc(outbox, isStoredAsBytes):
		return SDK{Name: "0.2.2 to 0.4", oldest: firstWithByteValues, newest: firstWithTabIDs - 1}
	case len(log)+len(outbox) > 0:
		// 0.2.0 uses text at this schema version too, but it crashes before it can save a row.
		return SDK{Name: "0.2.1", oldest: firstWithWorkingClock, newest: firstWithWorkingClock}
	case client != "":
		return SDK{Name: "0.2 or later", oldest: firstWithWireIDs, newest: anyLaterRelease}
	}
	return SDK{Name: "not shown by any row", oldest: firstWithTabIDs, newest: anyLaterRelease}
}

// hasArrayKey reports whether any row's key is an array. Arrays sort after all other keys, so the last row tells.
func hasArrayKey(rows []idbdump.Row) bool {
	return len(rows) > 0 && rows[len(rows)-1].Key >= idbdump.ArrayKey()
}

func isStoredAsBytes(row idbdump.Row) bool { return row.Value.Kind == idbdump.Bytes }
