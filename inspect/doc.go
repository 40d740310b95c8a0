// Package inspect reports on a replayed cache: what it holds, what is wrong with it, why a key has its
// value, and how it differs from another cache. It also makes a copy that is safe to share.
//
// [Check] returns the findings on a cache, and [Definitions] explains each kind of finding.
// Nothing here changes a database. [ProposeRepair] only describes a change, and package migrate
// turns such proposals into a verified plan.
//
// Each kind of finding has one file, finding_ID.go, that holds its explanation, its check and its repair.
// The list of them all is in entries.go.
package inspect
