package sim

import (
	"strconv"
	"strings"

	"recached/idbdump"
	"recached/replay"
)

// The shapes in this file have very many rows of one fault, or of one of the less usual kinds.

func manyDuplicates(size int) *Sample {
	b := inOneTab(size/2, newKey)
	for i, row := range b.outbox {
		b.outbox = append(b.outbox, idbdump.Row{Key: OutboxKey("zz", i), Value: row.Value})
	}
	return withNewKeys(b.db(), size/2, "outbox-duplicate")
}

// manyClashes gives every write the same wire id.
func manyClashes(size int) *Sample {
	b := inOneTab(size, newKey)
	for i := range b.outbox {
		b.outbox[i].Value = Envelope(tabID(0), 0, newKey(i)...)
	}
	sample := withNewKeys(b.db(), size, "outbox-id-clash")
	sample.Held, sample.HeldIfJudged = size-1, size
	return sample
}

// manyLostWrites has a document whose writes have all left the outbox, apart from the last.
func manyLostWrites(size int) *Sample {
	b := inOneTab(size, newField)
	lost := b.outbox[:size-1]
	b.outbox = b.outbox[size-1:]
	db := b.db()
	for _, row := range lost {
		db.Leftovers = append(db.Leftovers, idbdump.Remnant{Store: replay.Outbox, Row: row})
	}
	return &Sample{DB: db, Keys: 1, Key: "hot", Mark: mark(size - 1), Findings: []string{"write-lost"}}
}

// legacyRows is a cache of schema 2, whose writes have no wire id. A reload has reversed its outbox.
func legacyRows(size int) *Sample {
	b := newBuilder()
	for i := range size {
		frame := idbdump.Value{Kind: idbdump.Text, Data: replay.Encode(newKey(i)...)}
		b.log = append(b.log, idbdump.Row{Key: numberKey(i), Value: frame})
		b.outbox = append(b.outbox, idbdump.Row{Key: numberKey(size - 1 - i), Value: frame})
	}
	deletion := idbdump.Value{Kind: idbdump.Text, Data: replay.Encode("DEL", "other")}
	b.log = append(b.log, idbdump.Row{Key: numberKey(size), Value: deletion})
	db := b.db()
	db.Version = 2
	sample := withNewKeys(db, size, "outbox-id-order")
	sample.Held, sample.HeldIfJudged = size, size
	return sample
}

// manyUnreadableRows has as many log rows that cannot be read, and as many JSETs that fail, as it has good writes.
func manyUnreadableRows(size int) *Sample {
	b := newBuilder()
	for i := range size / 4 {
		b.write(tabID(0), newField(i)...)
		b.addToLog(tabID(0), "JSET", "hot", "$."+mark(i)+".inside", "1")
		b.addToLog(tabID(0))
		b.log[len(b.log)-1].Value = idbdump.Value{Kind: idbdump.Unreadable, Data: "its file is missing"}
	}
	findings := []string{"row-unreadable", "wal-row-unusable"}
	return &Sample{DB: b.db(), Keys: 1, Key: "hot", Mark: mark(size/4 - 1), Findings: findings}
}

// manyExpiringKeys has counters that were changed after they got their expiry time, which is in the year 2100.
func manyExpiringKeys(size int) *Sample {
	b := newBuilder()
	for i := range size / 2 {
		b.write(tabID(0), "SET", keyName(i), "7654320", "PXAT", "4102444800000")
		b.write(tabID(0), "INCRBY", keyName(i), "1")
	}
	return &Sample{DB: b.db(), Keys: size / 2, Key: keyName(0), Mark: "7654321", Findings: []string{"expiring-base"}}
}

// deletionOfManyKeys has one DEL of very many keys, half of which are then written again.
func deletionOfManyKeys(size int) *Sample {
	deletion := []string{"DEL"}
	for i := range size {
		deletion = append(deletion, keyName(i))
	}
	b := newBuilder()
	b.addToLog(tabID(0), deletion...)
	for i := range size / 2 {
		b.write(tabID(0), newKey(i)...)
	}
	return withNewKeys(b.db(), size/2)
}

// revertedDocument has a document with very many edits, the last of which the server's value has undone.
func revertedDocument(size int) *Sample {
	b := newBuilder()
	for i := range size {
		b.addToLog(tabID(0), newField(i)...)
	}
	fields := make([]string, size-1)
	for i := range fields {
		fields[i] = strconv.Quote(mark(i)) + ":1"
	}
	withoutLast := "{" + strings.Join(fields, ",") + "}"
	b.addToLog(tabID(0), "DEL", "hot")
	b.addToLog(tabID(0), "JSET", "hot", "$", withoutLast)
	b.write(tabID(0), newKey(0)...)
	return &Sample{DB: b.db(), Keys: 2, Key: "hot", Mark: mark(size - 2), Findings: []string{"write-reverted"}}
}

// manyServerValues has a key whose old value the server sends again before each of the app's pending writes.
func manyServerValues(size int) *Sample {
	b := newBuilder()
	for i := range size / 2 {
		b.addToLog(tabID(0), "DEL", "hot")
		b.addToLog(tabID(0), "SET", "hot", "old")
		b.write(tabID(0), "SET", "hot", mark(i))
	}
	return &Sample{DB: b.db(), Keys: 1, Key: "hot", Mark: mark(size/2 - 1)}
}

// mobileFile is a mobile cache in which each pending write is from another start of the app.
func mobileFile(size int) *Sample {
	var keys, outbox []idbdump.Row
	for i := range size {
		entry := replay.EncodeEntry(keyName(i), replay.Value{Type: "string", Text: mark(i)})
		keys = append(keys, idbdump.Row{Key: idbdump.StringKey(keyName(i)), Value: idbdump.Value{Data: entry}})
		outbox = append(outbox, idbdump.Row{Key: numberKey(i), Value: Envelope("phone", i<<32, newKey(i)...)})
	}
	db := &idbdump.Database{Name: replay.Name, Version: replay.MobileSchema}
	db = db.With(replay.KV, keys).With(replay.Outbox, outbox)
	db = replay.WithMeta(db, "client_id", idbdump.Value{Kind: idbdump.Text, Data: "phone"})
	db = replay.WithMeta(db, "epoch", idbdump.Value{Kind: idbdump.Text, Data: strconv.Itoa(size)})
	return withNewKeys(db, size)
}
