// Package replay gives meaning to the rows of a Recached cache: what a reload shows, what the
// SDK does as it starts, and what a server does with the pending writes.
//
// A browser's cache has a log of commands (wal) and the frames that wait for the server (outbox).
// A mobile cache has each key's current value (kv) in place of the log. Everything here is a pure
// function of an [idbdump.Database] and a clock. docs/engine.md says what is modelled.
package replay

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"recached/idbdump"
	"recached/internal/words"
	"recached/replay/internal/engine"
)

// The names that the SDKs use.
const (
	Name   = "recached"
	WAL    = "wal"
	Outbox = "outbox"
	Meta   = "meta"
	KV     = "kv"
)

const (
	// Schema is the newest version of the browser's database.
	Schema = 3
	// MobileSchema is the newest version of the mobile file.
	MobileSchema = 1
	// CompactAbove is the number of log rows above which a load compacts.
	CompactAbove = 1000
	// OutboxCap is the default limit on pending writes.
	OutboxCap = 10_000
)

// A Cache is a database that has been replayed.
type Cache struct {
	DB *idbdump.Database
	// At is the clock.
	At time.Time
	// Mobile is set for the file of the Kotlin and Swift SDKs.
	Mobile bool
	// Log holds the WAL in replay order, and Entries a mobile cache's rows.
	Log     []Record
	Entries []Entry
	// Pending holds the outbox in send order.
	Pending []Write
	Counts  Counts
	// Rebuilds counts the rows that are marked [Record.Rebuild] and are no DEL.
	Rebuilds int
	// Unknown names everything that makes the result incomplete.
	Unknown []string

	engine *engine.Engine
	// histories holds the rows of each of the engine's slots.
	histories [][]int32
	wireOrder []int
}

// Counts says what became of the rows that a load reads. Unreadable rows are in none of them.
type Counts struct {
	Applied int `json:"applied"`
	Refused int `json:"refused"`
	Skipped int `json:"skipped"`
}

// Load replays a database, as a load of the app at that time would.
func Load(db *idbdump.Database, at time.Time) *Cache {
	c := &Cache{DB: db, At: at, Unknown: db.Problems(), engine: engine.New(at.UnixMilli(), false)}
	if c.Mobile = isMobile(db); HasNewerSchema(db) {
		c.Unknown = append(c.Unknown, fmt.Sprintf("schema %d is newer than any that this build knows, so its rows may mean something else", db.Version))
	}
	for _, name := range MisnamedStores(db) {
		c.Unknown = append(c.Unknown, fmt.Sprintf("the store %s holds commands that no SDK reads, and may be a missing store whose name was damaged", words.Quote(name)))
	}
	if c.readOutbox(); c.Mobile {
		c.readEntries()
	} else {
		twins := newTwins(c.Pending)
		c.replayLog(twins)
		twins.match(c)
	}
	return c
}

// HasNewerSchema reports whether the schema is above the newest known. Such a cache is never written.
func HasNewerSchema(db *idbdump.Database) bool {
	return db.Version > Schema || isMobile(db) && db.Version > MobileSchema
}

func isMobile(db *idbdump.Database) bool { return db.Store(KV) != nil && db.Store(WAL) == nil }

// ErrUnmodelled marks a command or an option whose effect is not known here. The real engine may know it.
var ErrUnmodelled = engine.ErrUnmodelled

// ErrAlways marks a refusal that does not depend on what the store holds.
var ErrAlways = engine.ErrAlways

// ErrOverflow is why an INCRBY is refused whose sum does not fit 64 bits.
var ErrOverflow = engine.ErrOverflow

var errNoFrame = fmt.Errorf("a value that is neither text nor bytes %w", ErrUnmodelled)

func (c *Cache) noteUnmodelled(store string, row *idbdump.Row, problem error) {
	if errors.Is(problem, ErrUnmodelled) {
		c.Unknown = append(c.Unknown, fmt.Sprintf("%s row %s: %s", store, row.Key, words.Clip(problem.Error(), 100)))
	}
}

// Identity returns the client id and the epoch in meta. Each is empty or 0 if missing or unreadable.
func (c *Cache) Identity() (client string, epoch uint64) {
	id, _ := c.DB.Get(Meta, idbdump.StringKey("client_id"))
	number, _ := c.DB.Get(Meta, idbdump.StringKey("epoch"))
	if id.Kind == idbdump.Text {
		client = id.Data
	}
	if parsed, err := strconv.ParseUint(number.Data, 10, 32); err == nil {
		epoch = parsed
	}
	return client, epoch
}

// IsExpired reports whether a deadline in Unix ms, which is 0 for none, has come.
func (c *Cache) IsExpired(deadline uint64) bool {
	return deadline != 0 && deadline <= uint64(max(c.At.UnixMilli(), 0))
}
