package sim

import (
	"fmt"
	"strconv"
	"strings"

	"recached/idbdump"
	"recached/replay"
)

// A Shape is a kind of cache that is extreme in one way. The benchmark runs every command on each shape at two sizes.
type Shape struct {
	Name string
	// Make returns a cache of about that many writes. The size must be a multiple of 100.
	Make func(size int) *Sample
}

// A Sample is a cache, and what it is known to hold.
type Sample struct {
	DB *idbdump.Database
	// Keys counts the keys that a reload shows.
	Keys int
	// Key is one of the keys or items, and Mark is a text in its value. Mark is empty if the key has no value.
	Key, Mark string
	// Findings are the ids of some findings that the cache has.
	Findings []string
	// Held counts the different pending writes that are not sent without the user's word.
	// HeldIfJudged is that number when the writes are first compared with the server's values.
	Held, HeldIfJudged int
	// HasHugeRows is set if the rows grow with the size, and their number does not.
	HasHugeRows bool
}

// Shapes lists every shape.
var Shapes = []Shape{
	{"hot-string", hotKey(func(i int) []string { return []string{"SET", "hot", mark(i)} })},
	{"hot-counter", hotCounter},
	{"hot-list", hotKey(func(i int) []string { return []string{"RPUSH", "hot", mark(i)} })},
	{"hot-hash", hotKey(func(i int) []string { return []string{"HSET", "hot", mark(i), "value"} })},
	{"hot-set", hotKey(func(i int) []string { return []string{"SADD", "hot", mark(i)} })},
	{"hot-zset", hotKey(func(i int) []string { return []string{"ZADD", "hot", strconv.Itoa(i), mark(i)} })},
	{"hot-json", hotKey(newField)},
	{"tabs", manyTabs},
	{"no-log", outboxWithoutLog},
	{"keys", manyKeys},
	{"huge", hugeValues},
	{"holdsend", manyItems},
	{"duplicates", manyDuplicates},
	{"clashes", manyClashes},
	{"lost", manyLostWrites},
	{"legacy", legacyRows},
	{"unreadable", manyUnreadableRows},
	{"expiring", manyExpiringKeys},
	{"wide-del", deletionOfManyKeys},
	{"reverted", revertedDocument},
	{"echoes", manyServerValues},
	{"mobile", mobileFile},
}

// mark returns a text that is different for each write, and is no part of another's.
func mark(i int) string { return fmt.Sprintf("mark%07d", i) }

func newField(i int) []string { return []string{"JSET", "hot", "$." + mark(i), "1"} }

// tabID returns ids that sort in the opposite order of their numbers.
func tabID(number int) string { return fmt.Sprintf("tab%07d", 9_999_999-number) }

// A builder collects the rows of a cache. Its log rows are a millisecond apart.
type builder struct {
	log, outbox []idbdump.Row
	// logged and queued count each tab's rows.
	logged, queued map[string]int
}

func newBuilder() *builder { return &builder{logged: map[string]int{}, queued: map[string]int{}} }

func (b *builder) addToLog(tab string, command ...string) {
	key := WALKey(Start+int64(len(b.log)), tab, b.logged[tab])
	b.log = append(b.log, idbdump.Row{Key: key, Value: Frame(command...)})
	b.logged[tab]++
}

func (b *builder) addToOutbox(tab string, command ...string) {
	number := b.queued[tab]
	b.outbox = append(b.outbox, idbdump.Row{Key: OutboxKey(tab, number), Value: Envelope(tab, number, command...)})
	b.queued[tab]++
}

// write adds a pending write and its log row.
func (b *builder) write(tab string, command ...string) {
	b.addToLog(tab, command...)
	b.addToOutbox(tab, command...)
}

// db returns the cache as a dump that was made at At.
func (b *builder) db() *idbdump.Database {
	db := Empty().With(replay.WAL, b.log).With(replay.Outbox, b.outbox)
	db.CapturedAt = At
	return db
}

// inOneTab returns a builder in which one tab has made some writes.
func inOneTab(size int, command func(i int) []string) *builder {
	b := newBuilder()
	for i := range size {
		b.write(tabID(0), command(i)...)
	}
	return b
}

func hotKey(command func(i int) []string) func(size int) *Sample {
	return func(size int) *Sample {
		return &Sample{DB: inOneTab(size, command).db(), Keys: 1, Key: "hot", Mark: mark(size - 1)}
	}
}

func hotCounter(size int) *Sample {
	const amount = 123_457
	sample := hotKey(func(int) []string { return []string{"INCRBY", "hot", strconv.Itoa(amount)} })(size)
	sample.Mark = strconv.Itoa(size * amount)
	return sample
}

// manyTabs has tabs that make two writes each, to the same few fields. The newest tab's are sent first.
func manyTabs(size int) *Sample {
	b := newBuilder()
	for i := range size {
		b.write(tabID(i/2), "JSET", "hot", fmt.Sprint("$.field", i%50), strconv.Quote(mark(i)))
	}
	return &Sample{DB: b.db(), Keys: 1, Key: "hot", Mark: mark(size - 1), Findings: []string{"outbox-tab-order"}}
}

// outboxWithoutLog also has very many tabs. Their order does not matter, which shows only once each has been tried.
func outboxWithoutLog(size int) *Sample {
	b := newBuilder()
	for i := range size {
		b.addToOutbox(tabID(i/2), newField(i)...)
	}
	return &Sample{DB: b.db(), Key: "hot", Findings: []string{"outbox-without-wal"}}
}

func keyName(i int) string { return "key:" + strconv.Itoa(i) }

func newKey(i int) []string { return []string{"SET", keyName(i), mark(i)} }

// withNewKeys returns the sample for a cache in which newKey has been written for every number below size.
func withNewKeys(db *idbdump.Database, size int, findings ...string) *Sample {
	return &Sample{DB: db, Keys: size, Key: keyName(size - 1), Mark: mark(size - 1), Findings: findings}
}

func manyKeys(size int) *Sample { return withNewKeys(inOneTab(size, newKey).db(), size) }

// hugeValues has a string, a document and a list, each of about 100 bytes for every unit of size.
func hugeValues(size int) *Sample {
	items := make([]string, size)
	fields := make([]string, size)
	for i := range size {
		items[i] = mark(i) + strings.Repeat(" and so on", 8)
		fields[i] = fmt.Sprintf("%q:%q", mark(i), items[i])
	}
	b := newBuilder()
	b.write(tabID(0), "SET", "text", strings.Join(items, ","))
	b.write(tabID(0), "JSET", "document", "$", "{"+strings.Join(fields, ",")+"}")
	b.write(tabID(0), append([]string{"RPUSH", "list"}, items...)...)
	return &Sample{DB: b.db(), Keys: 3, Key: "document", Mark: mark(size - 1), HasHugeRows: true}
}

// manyItems is a HoldSend outbox in which every other item was on its last attempt in a tab that has gone.
func manyItems(size int) *Sample {
	items := make([]idbdump.Row, size)
	for i := range items {
		fields := fmt.Sprintf(`"payload":{"text":%q}`, mark(i))
		if i%2 == 0 {
			fields += fmt.Sprintf(`,"state":"sending","attempts":5,"touched":true,"claimedAt":%d`, Start)
		}
		items[i] = Item(keyName(i), int64(i), fields)
	}
	db := Outbox(items...)
	db.CapturedAt = At
	return &Sample{DB: db, Key: keyName(size - 1), Mark: mark(size - 1), Findings: []string{"item-claim-exhausted"}}
}
