package report

import "time"

func (*Backups) isReport()        {}
func (*BackupDeletion) isReport() {}

// Backups lists the backups in the user's state folder, newest first.
type Backups struct {
	Folder  string   `json:"folder"`
	Backups []Backup `json:"backups"`
	// Bytes is the size of the listed backups.
	Bytes int64 `json:"bytes"`
	// Others names what else is in the folder. It is never deleted.
	Others []string `json:"others"`
	// Newer counts the backups that are not listed because they are not old enough.
	Newer int `json:"-"`
	// Now is the time from which ages are counted.
	Now time.Time `json:"-"`
	// InFull is set if the user has named the backups, and so wants all that is known about them.
	InFull bool `json:"-"`
}

// Backup is what one change saved.
type Backup struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	// Action is the command that made the change.
	Action   string `json:"action"`
	Origin   string `json:"origin"`
	Database string `json:"database"`
	// Path is the dump, and Kept the folder with the browser's old files. One of them may be missing.
	Path  string `json:"path,omitempty"`
	Kept  string `json:"kept,omitempty"`
	Bytes int64  `json:"bytes"`
	// Pending counts the writes in its outbox. MaybeLost counts those that had left the outbox, delivered or not, and
	// still lie in the backup, also those of the origin's other caches. Each is nil if there is no such cache to count,
	// as for another app's database, and if the backup cannot be read.
	Pending   *int `json:"pending"`
	MaybeLost *int `json:"maybe_lost"`
	// Unknown lists the reasons why the counts may be too low.
	Complete bool     `json:"complete"`
	Unknown  []string `json:"unknown"`
	// Restore is the command that restores it. If TargetKnown is false, that has the word TARGET in place of the cache.
	Restore     string `json:"restore"`
	TargetKnown bool   `json:"target_known"`
	// Protected says why the backup is not deleted, if something prevents that.
	Protected string `json:"protected,omitempty"`
}

// BackupDeletion is the plan to delete some backups and, once that has been carried out, its result.
type BackupDeletion struct {
	Folder string `json:"folder"`
	DryRun bool   `json:"dry_run"`
	// Backups are those to delete, and Bytes is their size. Spared were chosen too, but are protected.
	Backups  []Backup `json:"backups"`
	Bytes    int64    `json:"bytes"`
	Spared   []Backup `json:"spared"`
	Losses   []string `json:"losses"`
	Cautions []string `json:"cautions"`
	// Deleted is true once the backups are gone.
	Deleted bool `json:"deleted"`
	// Now is the time from which ages are counted.
	Now time.Time `json:"-"`
}
