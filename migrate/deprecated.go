package migrate

import "recached/idbdump"

// Logged returns a test for the rows that db's log still has.
//
// Deprecated: Use [AlreadyInLog].
func Logged(db *idbdump.Database) func(store string, row idbdump.Row) bool { return AlreadyInLog(db) }
