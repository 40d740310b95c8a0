package report

import (
	"time"

	"recached/idbdump/source"
	"recached/inspect"
	"recached/migrate"
	"recached/replay"
)

// List is the caches that a search found.
type List struct {
	Caches   []ListedCache `json:"caches"`
	Complete bool          `json:"complete"`
	// Unknown lists what could not be searched or read.
	Unknown []string `json:"unknown"`
	// WorkingFolder lets a path be shown as a short, relative one.
	WorkingFolder string `json:"-"`
	// AllDatabases is set if Caches also has the databases that are not caches.
	AllDatabases bool `json:"-"`
}

// A ListedCache is one cache in a [List].
type ListedCache struct {
	*source.Cache `json:",inline"`
	Kind          string `json:"kind"`
	// Bytes is the size of the values in its rows.
	Bytes int64 `json:"bytes"`
	// Pending counts the writes that wait for the server. It is nil if the cache could not be read,
	// or is another app's database.
	Pending  *int `json:"pending"`
	Complete bool `json:"complete"`
}

// Inspect is an overview of a Recached cache.
type Inspect struct {
	Header          `json:",inline"`
	Verdict         `json:",inline"`
	inspect.Summary `json:",inline"`
	Durability      *Durability       `json:"durability,omitzero"`
	Pending         []inspect.Pending `json:"pending"`
	// Log and Sessions are nil unless the user asked for them.
	Log      []inspect.Logged   `json:"wal,omitzero"`
	Sessions []*inspect.Session `json:"sessions,omitzero"`
	// Timeline goes with Sessions. It has an entry for each log row that has a time.
	Timeline []TabWrite `json:"-"`
	// KeyRows counts the rows of a cache that stores each key's value in place of a log. It is nil for any other.
	KeyRows *int `json:"-"`
}

// A TabWrite says that a tab wrote a log row at a time.
type TabWrite struct {
	Tab  string
	Time time.Time
	// Pending means that the write still waits for the server.
	Pending bool
}

// Replay is what the app would show after a reload with no network.
type Replay struct {
	Header `json:",inline"`
	Rows   replay.Counts `json:"rows"`
	State  replay.State  `json:"state"`
	// IsFiltered is set if State has only the keys whose names match the user's patterns.
	IsFiltered bool `json:"-"`
	// Search is the text that every value in State contains, if the user gave one.
	Search string `json:"search,omitempty"`
	// Largest lists the keys of State by falling size. It is nil unless the user asked for it.
	Largest []KeySize `json:"largest,omitzero"`
}

// A KeySize says how large a key's value is.
type KeySize struct {
	Key   replay.Bytes `json:"key"`
	Bytes int          `json:"bytes"`
}

// Explain is what a reload and a reconnect would do with a Recached cache.
type Explain struct {
	Header  `json:",inline"`
	StartUp replay.StartUp `json:"startup"`
	// Key is the key that the user asked about. Of several, it is the last one named, and nil if that was a pattern.
	Key *inspect.Trail `json:"key,omitzero"`
	// OnServer goes with Key. It is nil unless the server's value of that key is known.
	OnServer *ServerValue `json:"key_on_server,omitzero"`
	// Keys is nil unless the user named several keys, or a pattern that matches some.
	Keys      []ExplainedKey    `json:"keys,omitzero"`
	Reconnect inspect.Reconnect `json:"reconnect"`
	// Reconcile is nil unless the user gave the app's live queries.
	Reconcile *replay.Reconciliation `json:"reconcile,omitzero"`
	// SDKGiven is true if the user named the SDK's version, and false if it was inferred from the rows.
	SDKGiven bool `json:"sdk_given"`
}

// An ExplainedKey says why one key has its value.
type ExplainedKey struct {
	inspect.Trail `json:",inline"`
	// OnServer is nil unless the server's value of the key is known.
	OnServer *ServerValue `json:"on_server,omitzero"`
}

// ExplainedKeys returns every key that the user asked about.
func (r *Explain) ExplainedKeys() []ExplainedKey {
	if r.Keys == nil && r.Key != nil {
		return []ExplainedKey{{Trail: *r.Key, OnServer: r.OnServer}}
	}
	return r.Keys
}

// Check is the findings on a cache.
type Check struct {
	Header   `json:",inline"`
	Findings []Finding `json:"findings"`
	// Pending counts the writes that wait for the server.
	Pending int `json:"pending"`
	// Drained is nil unless the user asked. It is false if a write is pending, or may lie in a part that cannot be read.
	Drained *bool `json:"drained,omitzero"`
	// NotChecked says what the checks could not see.
	NotChecked string `json:"not_checked"`
}

// A Finding is one finding in a [Check].
type Finding struct {
	inspect.Finding `json:",inline"`
	// Fix is the command that deals with the finding. It is empty if there is none.
	Fix string `json:"fix"`
	// Ignored is set if the user has accepted the finding.
	Ignored bool `json:"ignored,omitzero"`
	// RowContents says in a few words what each of the finding's Rows holds.
	RowContents []string `json:"-"`
}

// Diff is how a second cache differs from a first.
type Diff struct {
	At time.Time `json:"at"`
	// Until has an entry for each of the two caches, if the user asked for them as they were at an earlier time.
	Until              []*inspect.Past `json:"until,omitzero"`
	Same               bool            `json:"same"`
	Complete           bool            `json:"complete"`
	Unknown            []string        `json:"unknown"`
	Caveats            []string        `json:"caveats,omitempty"`
	inspect.Difference `json:",inline"`
}

// Export describes a dump that was written.
type Export struct {
	// Output is the dump's file. It is empty if the dump went to standard output.
	Output   string   `json:"output"`
	Rows     int      `json:"rows"`
	Complete bool     `json:"complete"`
	Unknown  []string `json:"unknown"`
	// Until is set if the rows written after a time were left out.
	Until *inspect.Past `json:"until,omitzero"`
	// Omitted says what the cache has, and the chosen format cannot hold.
	Omitted []string `json:"omitted,omitempty"`
}

// Recover lists the deleted rows that were found in a cache's files.
type Recover struct {
	// Output is the dump's file, and Restore the command that loads it.
	// Both are empty if the dump went to standard output.
	Output            string   `json:"output,omitempty"`
	Complete          bool     `json:"complete"`
	Unknown           []string `json:"unknown"`
	*migrate.Recovery `json:",inline"`
	Restore           string `json:"restore,omitempty"`
	// Send is the command that delivers the writes that were found. The user must fill in the server's address.
	Send string `json:"send,omitempty"`
}

// Script is a script for a browser's console, or the name of the file that it was written to.
type Script struct {
	Text string `json:"script,omitempty"`
	File string `json:"script_file,omitempty"`
}
