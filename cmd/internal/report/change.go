package report

import (
	"recached/idbdump"
	"recached/migrate"
)

// Change is the plan for a change and, once that has been applied, its result.
type Change struct {
	// Action is the name of the command.
	Action   string `json:"action"`
	Origin   string `json:"origin"`
	Profile  string `json:"profile,omitempty"`
	Database string `json:"database"`
	// Target names the cache for a person.
	Target string `json:"target"`
	DryRun bool   `json:"dry_run"`
	// Needed is false if the plan changes nothing.
	Needed bool `json:"needed"`
	// Changed is true once the plan has been applied and the result read back.
	Changed bool `json:"changed"`
	// Interrupted is true if an earlier change was killed, and what it left must be cleaned up first.
	Interrupted   bool `json:"interrupted,omitzero"`
	*migrate.Plan `json:",inline"`
	SizeBefore    Size `json:"before"`
	SizeAfter     Size `json:"after"`
	// Backup is the dump of the old rows, and Kept the folder with the browser's old files.
	Backup string `json:"backup,omitempty"`
	Kept   string `json:"kept,omitempty"`
	// Output is the file that got the result, if the cache itself was left as it is.
	Output string `json:"output,omitempty"`
	// Undo is the command that restores the backup.
	Undo   string `json:"undo,omitempty"`
	Script Script `json:",inline"`
}

// Size is the size of a cache before or after a change.
type Size struct {
	Version uint64 `json:"version"`
	Rows    int    `json:"rows"`
	Bytes   int64  `json:"bytes"`
	// DiskBytes is 0 if it is not known.
	DiskBytes int64 `json:"disk_bytes,omitzero"`
}

// NewSize measures a database.
func NewSize(db *idbdump.Database, diskBytes int64) Size {
	rows, bytes := db.Size()
	return Size{Version: db.Version, Rows: rows, Bytes: bytes, DiskBytes: diskBytes}
}
