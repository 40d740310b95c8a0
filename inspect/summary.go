package inspect

import (
	"slices"
	"time"

	"recached/idbdump"
	"recached/replay"
)

// A Summary gives the size and age of a cache.
type Summary struct {
	Version uint64 `json:"version"`
	// SDK is the range of SDK releases that the rows suggest.
	SDK         string `json:"sdk"`
	Keys        int    `json:"keys"`
	WALRows     int    `json:"wal_rows"`
	WALBytes    int64  `json:"wal_bytes"`
	OutboxRows  int    `json:"outbox_rows"`
	OutboxBytes int64  `json:"outbox_bytes"`
	// FirstWrite and LastWrite are nil if no log row has a time.
	FirstWrite *time.Time `json:"first_write"`
	LastWrite  *time.Time `json:"last_write"`
	// Tabs counts the tabs whose id is in a row's key.
	Tabs int `json:"tabs"`
}

// Summarize counts what a cache holds.
func Summarize(c *replay.Cache) Summary {
	liveKeys, _, _ := c.Size()
	s := Summary{
		Version:     c.DB.Version,
		SDK:         c.SDK().Name,
		Keys:        liveKeys,
		WALRows:     len(c.Log),
		WALBytes:    storedBytes(c.DB, replay.WAL),
		OutboxRows:  len(c.Pending),
		OutboxBytes: storedBytes(c.DB, replay.Outbox),
		Tabs:        len(Sessions(c)),
	}
	firstDated := slices.IndexFunc(c.Log, func(row replay.Record) bool { return row.Time > 0 })
	if firstDated < 0 {
		return s
	}
	lastDated := len(c.Log) - 1
	for c.Log[lastDated].Time <= 0 {
		lastDated--
	}
	s.FirstWrite = timeOf(&c.Log[firstDated])
	s.LastWrite = timeOf(&c.Log[lastDated])
	return s
}

func storedBytes(db *idbdump.Database, store string) int64 {
	onlyThatStore := idbdump.Database{Stores: []idbdump.Store{{Rows: db.Rows(store)}}}
	_, bytes := onlyThatStore.Size()
	return bytes
}
