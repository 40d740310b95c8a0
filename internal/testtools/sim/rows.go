// Package sim makes caches for the tests, the fixtures and the benchmark: from a short notation,
// or by playing tabs that follow SDK 0.5.
package sim

import (
	"strconv"
	"strings"
	"time"

	"recached/idbdump"
	"recached/replay"
)

const (
	// Origin is that of every cache made here.
	Origin = "https://app.example.test"
	// Start is 2025-03-14T09:00:00Z in Unix ms.
	Start = 1_741_942_800_000
	// firstWireID is that of a 0.5 tab's first write.
	firstWireID = 1 << 32
)

// At is an hour after Start.
var At = time.UnixMilli(Start + 3_600_000).UTC()

// Empty returns a cache of schema 3 with no rows.
func Empty() *idbdump.Database {
	return &idbdump.Database{Origin: Origin, Name: replay.Name, Version: 3, Stores: []idbdump.Store{{Name: replay.Meta}, {Name: replay.Outbox}, {Name: replay.WAL}}}
}

func number[N int | int64](n N) idbdump.Key { return idbdump.NumberKey(float64(n)) }

// WALKey returns [t, session, seq].
func WALKey(t int64, session string, seq int) idbdump.Key {
	return idbdump.ArrayKey(number(t), idbdump.StringKey(session), number(seq))
}

// OutboxKey returns [session, id].
func OutboxKey(session string, id int) idbdump.Key {
	return idbdump.ArrayKey(idbdump.StringKey(session), number(id))
}

// Frame returns a command as bytes.
func Frame(command ...string) idbdump.Value { return idbdump.Value{Data: replay.Encode(command...)} }

// Envelope returns a command as a client's nth write.
func Envelope(client string, n int, command ...string) idbdump.Value {
	return Frame(append([]string{"DEDUP", client, strconv.Itoa(firstWireID + n)}, command...)...)
}

// Parse reads one row a line. Times, also in arguments as @ms, count from Start, and "" is an empty argument.
//
//	wal 500,A,0 SET k v PXAT @900    under [Start+500, "A", 0]
//	wal 7 SET k v                    under 7
//	out B,0 A:2 SET k v              under ["B", 0], as client A's write 2
//	out 3 - PUBLISH news hello       under 3, with no envelope
//	meta epoch 2
func Parse(text string) *idbdump.Database {
	db := Empty()
	whole := func(digits string) int {
		n, _ := strconv.Atoi(digits) // a slip shows in the test that made it
		return n
	}
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		}
		for i, field := range fields {
			if ms, isTime := strings.CutPrefix(field, "@"); isTime {
				field = strconv.Itoa(Start + whole(ms))
			}
			fields[i] = strings.TrimPrefix(field, `""`)
		}
		key, store := strings.Split(fields[1], ","), replay.WAL
		row := idbdump.Row{Key: number(whole(key[0])), Value: Frame(fields[2:]...)}
		switch client, n, enveloped := strings.Cut(fields[2], ":"); {
		case fields[0] == "meta":
			store, row = replay.Meta, idbdump.Row{Key: idbdump.StringKey(key[0]), Value: idbdump.Value{Kind: idbdump.Text, Data: fields[2]}}
		case fields[0] == "out" && enveloped:
			store, row.Value = replay.Outbox, Envelope(client, whole(n), fields[3:]...)
		case fields[0] == "out":
			store, row.Value = replay.Outbox, Frame(fields[3:]...)
		}
		if len(key) == 3 {
			row.Key = WALKey(int64(Start+whole(key[0])), key[1], whole(key[2]))
		} else if len(key) == 2 {
			row.Key = OutboxKey(key[0], whole(key[1]))
		}
		db = db.With(store, append(db.Rows(store), row))
	}
	return db
}
