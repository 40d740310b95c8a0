package inspect

import "recached/replay"

// Alarms counts the findings that are errors or warnings.
//
// Deprecated: Use [CountProblems].
func Alarms(findings []Finding) (n int) { return CountProblems(findings) }

// Known returns the keys that a cache shows, or has a row or a pending write for.
//
// Deprecated: Use [KnownKeys].
func Known(c *replay.Cache) []string { return KnownKeys(c) }
