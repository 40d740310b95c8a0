package sim

import (
	"fmt"
	"slices"
	"strings"

	"recached/idbdump"
	"recached/replay"
)

// A Hazard is a test case for one finding. Both of its caches are meant to be checked at At.
type Hazard struct {
	Name string
	// Finding is the finding's id and its severity. A question mark follows if the finding is not certain.
	Finding string
	// Has is the smallest cache with that finding. NearMiss is almost the same cache, without the finding.
	Has, NearMiss *idbdump.Database
}

// Hazards returns at least one case for each finding that the rows of a browser's cache can show by themselves.
func Hazards() []Hazard {
	hazards := builtHazards()
	for _, written := range writtenHazards {
		hazards = append(hazards, written.parse())
	}
	return hazards
}

// builtHazards returns the cases that the notation of Parse cannot express.
func builtHazards() []Hazard {
	newerSchema := Empty()
	newerSchema.Version++
	return []Hazard{
		{
			Name:     "no outbox",
			Finding:  "store-missing error",
			Has:      withoutStore(replay.Outbox, 3),
			NearMiss: withoutStore(replay.Outbox, 1),
		},
		{
			Name:     "no log",
			Finding:  "store-missing warning",
			Has:      withoutStore(replay.WAL, 2),
			NearMiss: withoutStore(replay.Meta, 2),
		},
		{
			Name:     "no meta",
			Finding:  "store-missing info",
			Has:      withoutStore(replay.Meta, 3),
			NearMiss: Empty(),
		},
		{
			Name:     "a frame over 8 MiB",
			Finding:  "frame-too-large error?",
			Has:      withPendingWriteOfSize(replay.MaxFrame + 1),
			NearMiss: withPendingWriteOfSize(replay.MaxFrame),
		},
		{
			Name:     "too many keys",
			Finding:  "compacts-every-load warning",
			Has:      withManySets(1001, 1001),
			NearMiss: withManySets(1001, 1000),
		},
		{
			Name:     "a long log",
			Finding:  "wal-over-threshold info?",
			Has:      withManySets(1001, 10),
			NearMiss: withManySets(1000, 10),
		},
		{
			Name:     "garbled bytes",
			Finding:  "mangled-text warning?",
			Has:      withLog(setAsText("a\uFFFD")),
			NearMiss: withLog(Frame("SET", "k", "a\uFFFD")),
		},
		{
			Name:     "views on memory",
			Finding:  "wide-rows warning",
			Has:      Wide(2, 1_300_000),
			NearMiss: Wide(2, 100),
		},
		{
			Name:     "a missing blob",
			Finding:  "row-unreadable error",
			Has:      withLog(idbdump.Value{Kind: idbdump.Unreadable, Data: "gone"}),
			NearMiss: withLog(setAsText("v")),
		},
		{
			Name:     "a newer schema",
			Finding:  "newer-schema warning",
			Has:      newerSchema,
			NearMiss: Empty(),
		},
	}
}

// withoutStore returns a cache of that schema version which lacks one object store.
func withoutStore(name string, version uint64) *idbdump.Database {
	db := Parse("wal 0,A,0 SET k v")
	db.Version = version
	db.Stores = slices.DeleteFunc(db.Stores, func(store idbdump.Store) bool { return store.Name == name })
	return db
}

// withLog returns a cache whose log rows have those values, under the keys 0, 1 and so on.
func withLog(values ...idbdump.Value) *idbdump.Database {
	rows := make([]idbdump.Row, len(values))
	for i, value := range values {
		rows[i] = idbdump.Row{Key: numberKey(i), Value: value}
	}
	return Empty().With(replay.WAL, rows)
}

// withManySets returns a cache whose log sets so many keys in turn, until it has so many rows.
func withManySets(rows, keys int) *idbdump.Database {
	values := make([]idbdump.Value, rows)
	for i := range values {
		values[i] = Frame("SET", fmt.Sprint("k", i%keys), "v")
	}
	return withLog(values...)
}

// withPendingWriteOfSize returns a cache with one pending write, which is exactly that many bytes long.
func withPendingWriteOfSize(size int) *idbdump.Database {
	set := func(length int) idbdump.Value { return Envelope("A", 0, "SET", "k", strings.Repeat("x", length)) }
	overhead := len(set(size).Data) - size
	return Empty().With(replay.Outbox, []idbdump.Row{{Key: OutboxKey("A", 0), Value: set(size - overhead)}})
}

// setAsText returns a SET that is stored as a string and not as bytes, as an old SDK stores it.
func setAsText(value string) idbdump.Value {
	return idbdump.Value{Kind: idbdump.Text, Data: replay.Encode("SET", "k", value)}
}
