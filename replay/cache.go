package replay

import (
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"recached/idbdump"
	"recached/internal/words"
	"recached/replay/internal/engine"
)

// The names that the SDKs give to the database and its object stores.
const (
	// Name is the database's name.
	Name = "recached"
	// WAL is the log of a browser's cache.
	WAL = "wal"
	// Outbox holds the pending writes.
	Outbox = "outbox"
	// Meta holds the client id and the epoch.
	Meta = "meta"
	// KV holds the keys of a mobile cache.
	KV = "kv"
)

const (
	// Schema is the newest known version of a browser's database.
	Schema = 3
	// MobileSchema is the newest known version of a mobile cache's file.
	MobileSchema = 1
	// CompactAbove is the longest log, in rows, that a reload leaves as it is. It compacts a longer one.
	CompactAbove = 1000
	// OutboxCap is the SDKs' default limit on the number of pending writes.
	OutboxCap = 10_000
)

// A Cache is a Recached database together with the keys that a reload gets from it.
type Cache struct {
	DB *idbdump.Database
	// At is the time being checked. It decides which keys have expired.
	At time.Time
	// Mobile is set for the file of the Kotlin and Swift SDKs.
	//
	// Deprecated: Use [Cache.Platform], whose methods say how the platforms differ.
	Mobile bool
	// Log holds the log rows of a browser's cache, in the order in which a reload replays them.
	Log []Record
	// Entries holds the rows of a mobile cache's kv table.
	Entries []Entry
	// Pending holds the pending writes, in the order in which they are sent.
	Pending []Write
	Counts  Counts
	// Rebuilds counts the log rows that look like a value from the server ([Record.Rebuild]). The DEL that comes before
	// each such value is not counted.
	Rebuilds int
	// Unknown has a sentence for each thing that makes the result incomplete, such as an unreadable row.
	Unknown []string

	// keys is what the app holds after the reload.
	keys *engine.Store
	// histories lists the positions in Log of each key's rows. It is indexed like keys.Entries,
	// and is empty if there is no log.
	histories [][]int32
	// wireOrder is the result of [Cache.WireOrder].
	wireOrder []int
	// earlierTwins has a likelier log row than its [Write.Twin] for each frame whose Twin comes after that of a later
	// write of its client, as when the server has repeated a DEL.
	earlierTwins map[string]int
	// logOrder returns the result of [Cache.LogOrder], which is worked out when it is first needed.
	logOrder func() []int
}

// Counts says how many of the rows that a reload reads have each [Outcome].
// Unreadable log rows are not counted.
type Counts struct {
	Applied int `json:"applied"`
	Refused int `json:"refused"`
	Skipped int `json:"skipped"`
}

// Load reads a database as the SDK would if the app were reloaded, offline, at the given time.
func Load(db *idbdump.Database, at time.Time) *Cache {
	c := &Cache{DB: db, At: at, Unknown: db.Problems()}
	c.keys = c.newStore(engine.SDKStore)
	if HasNewerSchema(db) {
		c.noteUnknown("the database has schema version %d, which is newer than this tool knows, "+
			"so its rows may be misread", db.Version)
	}
	for _, name := range MisnamedStores(db) {
		c.noteUnknown("the object store %s holds commands, but no SDK reads it; "+
			"it may be the missing log or outbox under a damaged name", words.Quote(name))
	}
	c.earlierTwins = map[string]int{}
	c.logOrder = sync.OnceValue(c.sortByLogRow)
	c.readOutbox()
	c.Platform().rules().loadKeys(c)
	return c
}

// newStore returns an empty key-value store whose clock stands at the time being checked.
func (c *Cache) newStore(kind engine.StoreKind) *engine.Store {
	return engine.New(c.At.UnixMilli(), kind)
}

// ErrUnmodelled is wrapped by the error for a command or an option that this package does not simulate.
// Recached itself may know it, so its effect is unknown.
var ErrUnmodelled = engine.ErrUnmodelled

// ErrAlways matches the error for a command that is refused no matter what its key holds.
var ErrAlways = engine.ErrAlways

// ErrOverflow is the error for an INCRBY whose sum does not fit in a 64-bit integer.
var ErrOverflow = engine.ErrOverflow

var errNotTextOrBytes = fmt.Errorf("a value that is neither text nor bytes %w", ErrUnmodelled)

func (c *Cache) noteUnknown(format string, args ...any) {
	c.Unknown = append(c.Unknown, fmt.Sprintf(format, args...))
}

// noteIfUnmodelled adds a row to [Cache.Unknown] if its problem is that it is not simulated.
func (c *Cache) noteIfUnmodelled(store string, row *idbdump.Row, problem error) {
	const maxLength = 100 // the problem may quote a command's name, which can be of any length
	if errors.Is(problem, ErrUnmodelled) {
		c.noteUnknown("%s row %s: %s", store, row.Key, words.Clip(problem.Error(), maxLength))
	}
}

// The keys of the rows in the object store [Meta].
const (
	metaClientID = "client_id"
	metaEpoch    = "epoch"
)

// Identity returns the client id and the epoch that are saved in the object store [Meta].
// One that is missing or unreadable is returned as "" or 0.
func (c *Cache) Identity() (client string, epoch uint64) {
	savedClient, _ := c.DB.Get(Meta, idbdump.StringKey(metaClientID))
	if savedClient.Kind == idbdump.Text {
		client = savedClient.Data
	}
	savedEpoch, _ := c.DB.Get(Meta, idbdump.StringKey(metaEpoch))
	epoch, err := strconv.ParseUint(savedEpoch.Data, 10, 32)
	if err != nil {
		return client, 0
	}
	return client, epoch
}

// IsExpired reports whether an expiry time, in Unix milliseconds, is at or before the time being checked.
// The expiry time 0 means never.
func (c *Cache) IsExpired(expiresAt uint64) bool {
	return expiresAt != 0 && expiresAt <= uint64(max(c.At.UnixMilli(), 0))
}
