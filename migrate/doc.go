// Package migrate plans changes to a cache, and verifies each plan before anything is written.
//
// [Repair], [Compact], [Upgrade], [Clear] and [Restore] each take a database and return a [Plan]. They write
// nothing themselves. A plan holds one [idbdump.Edit], which package source applies, and says what that edit
// does and erases.
//
// A plan is returned only if replaying its result shows that no other key has changed, and that no other
// pending write would be lost.
package migrate
