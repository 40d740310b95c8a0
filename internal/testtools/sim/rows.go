// Package sim makes caches for the tests, the fixtures and the benchmark. A cache is either written out
// in a short notation (see Parse), or made by simulated tabs that behave like SDK 0.5 (see World).
package sim

import (
	"strconv"
	"strings"
	"time"

	"recached/idbdump"
	"recached/replay"
)

const (
	// Origin is the origin of every cache that is made here.
	Origin = "https://app.example.test"
	// Start is the time at which every simulated cache begins: 2025-03-14T09:00:00Z, in Unix milliseconds.
	Start = 1_741_942_800_000
	// firstWireID is the wire id that SDK 0.5 gives to a tab's first write.
	firstWireID = 1 << 32
)

// At is the usual time to check a simulated cache at. It is an hour after Start.
var At = time.UnixMilli(Start).Add(time.Hour).UTC()

// Empty returns a cache of schema 3 with no rows.
func Empty() *idbdump.Database {
	return &idbdump.Database{
		Origin:  Origin,
		Name:    replay.Name,
		Version: 3,
		Stores:  []idbdump.Store{{Name: replay.Meta}, {Name: replay.Outbox}, {Name: replay.WAL}},
	}
}

func numberKey[N int | int64](n N) idbdump.Key { return idbdump.NumberKey(float64(n)) }

// WALKey returns the key of a log row: its time in Unix milliseconds, its tab id, and its number within that tab.
func WALKey(millis int64, tabID string, number int) idbdump.Key {
	return idbdump.ArrayKey(numberKey(millis), idbdump.StringKey(tabID), numberKey(number))
}

// OutboxKey returns the key of a pending write: its tab id, and its number within that tab.
func OutboxKey(tabID string, number int) idbdump.Key {
	return idbdump.ArrayKey(idbdump.StringKey(tabID), numberKey(number))
}

// Frame returns a command as the bytes of a log row, or of a pending write that has no wire id.
func Frame(command ...string) idbdump.Value { return idbdump.Value{Data: replay.Encode(command...)} }

// Envelope returns a command as the bytes of a client's pending write. Write 0 gets the first wire id, and so on.
func Envelope(client string, write int, command ...string) idbdump.Value {
	return Frame(append([]string{"DEDUP", client, strconv.Itoa(firstWireID + write)}, command...)...)
}

// Parse makes a cache from text with one row on each line. A time counts in milliseconds from Start, both in a key
// and in an argument that begins with @. An argument of "" is empty.
//
//	wal 500,A,0 SET k v PXAT @900    a log row under the key [Start+500, "A", 0]
//	wal 7 SET k v                    a log row under the key 7, as an old SDK writes it
//	out B,0 A:2 SET k v              a pending write under the key ["B", 0], which is client A's write 2
//	out 3 - PUBLISH news hello       a pending write under the key 3, with no wire id
//	meta epoch 2                     a row of the object store "meta"
func Parse(text string) *idbdump.Database {
	db := Empty()
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		for i, word := range words {
			words[i] = expand(word)
		}
		store, row := parseRow(words[0], words[1], words[2:])
		db = db.With(store, append(db.Rows(store), row))
	}
	return db
}

// expand turns @500 into a time, and "" into an empty argument.
func expand(word string) string {
	if millis, ok := strings.CutPrefix(word, "@"); ok {
		return strconv.Itoa(Start + parseNumber(millis))
	}
	return strings.TrimPrefix(word, `""`)
}

func parseRow(kind, key string, rest []string) (store string, row idbdump.Row) {
	switch kind {
	case "wal":
		return replay.WAL, idbdump.Row{Key: parseKey(key), Value: Frame(rest...)}
	case "out":
		return replay.Outbox, idbdump.Row{Key: parseKey(key), Value: parsePendingWrite(rest[0], rest[1:])}
	case "meta":
		value := idbdump.Value{Kind: idbdump.Text, Data: rest[0]}
		return replay.Meta, idbdump.Row{Key: idbdump.StringKey(key), Value: value}
	}
	panic("sim: a row must start with wal, out or meta, not " + kind)
}

func parseKey(text string) idbdump.Key {
	parts := strings.Split(text, ",")
	switch len(parts) {
	case 3:
		return WALKey(int64(Start+parseNumber(parts[0])), parts[1], parseNumber(parts[2]))
	case 2:
		return OutboxKey(parts[0], parseNumber(parts[1]))
	}
	return numberKey(parseNumber(text))
}

// parsePendingWrite takes a sender such as A:2, or - for a write with no wire id.
func parsePendingWrite(sender string, command []string) idbdump.Value {
	client, write, hasWireID := strings.Cut(sender, ":")
	if !hasWireID {
		return Frame(command...)
	}
	return Envelope(client, parseNumber(write), command...)
}

// parseNumber panics on a typing mistake, which would otherwise make a test check another cache than it shows.
func parseNumber(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		panic("sim: " + err.Error())
	}
	return n
}
