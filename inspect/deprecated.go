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

// fillDeprecatedFields derives Run from Next, unless the caller has set it.
func (f *Finding) fillDeprecatedFields() {
	if f.Run != nil || len(f.Next) == 0 {
		return
	}
	switch f.Next[0] {
	case ActionRepair:
		f.Run = []string{"repair"}
		if f.Remedy == ByName {
			f.Run = []string{"repair", "--fix", f.ID}
		}
	case ActionMigrate:
		f.Run = []string{"migrate"}
	case ActionCompact:
		f.Run = []string{"compact"}
	case ActionExport:
		f.Run = []string{"export", "-o", "readable.json"}
	}
}
