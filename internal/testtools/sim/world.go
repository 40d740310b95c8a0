package sim

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"recached/idbdump"
	"recached/replay"
)

// A World is one origin's cache, which simulated tabs write to, with its own time and its own random numbers.
type World struct {
	*rand.Rand
	// Now is the simulated time, in Unix milliseconds.
	Now int64
	// CompactAbove is the number of log rows above which a reload compacts the log.
	CompactAbove int
	// Made holds the bytes of every write that was ever put in the outbox, in the order in which they were made.
	Made []string

	log, outbox map[idbdump.Key]idbdump.Value
}

// NewWorld returns a world with an empty cache, at the time Start.
func NewWorld(seed uint64) *World {
	return &World{
		Rand:         rand.New(rand.NewPCG(seed, 0)),
		Now:          Start,
		CompactAbove: replay.CompactAbove,
		log:          map[idbdump.Key]idbdump.Value{},
		outbox:       map[idbdump.Key]idbdump.Value{},
	}
}

// Wait moves the simulated time forward.
func (w *World) Wait(d time.Duration) { w.Now += d.Milliseconds() }

// DB returns the rows that the cache has at this moment.
func (w *World) DB() *idbdump.Database {
	db := Empty()
	db.Store(replay.WAL).Rows = rowsOf(w.log)
	db.Store(replay.Outbox).Rows = rowsOf(w.outbox)
	db.Sort()
	return db
}

func rowsOf(values map[idbdump.Key]idbdump.Value) (rows []idbdump.Row) {
	for key, value := range values {
		rows = append(rows, idbdump.Row{Key: key, Value: value})
	}
	return rows
}

// Cache replays the rows at the simulated time.
func (w *World) Cache() *replay.Cache { return replay.Load(w.DB(), time.UnixMilli(w.Now)) }

// A Tab is one page load of the app.
type Tab struct {
	*World
	// Session is the tab id, which is also the client id of the tab's own writes.
	Session string
	// nextLogRow and nextWrite are the numbers in the keys of the tab's next rows.
	nextLogRow, nextWrite int
	// queue holds the keys of the pending writes that the tab has in memory. Another tab may have moved those rows.
	queue []idbdump.Key
}

// Load opens a tab. As in the SDK, the tab moves every pending write to a key of its own, and compacts a long log.
func (w *World) Load() *Tab {
	tab := &Tab{World: w, Session: w.randomUUID()}
	for _, key := range slices.Sorted(maps.Keys(w.outbox)) {
		write := w.outbox[key]
		delete(w.outbox, key)
		tab.addToOutbox(write)
	}
	if len(w.log) > w.CompactAbove {
		snapshot := w.Cache().Snapshot()
		clear(w.log)
		for _, command := range snapshot {
			tab.addToLog(idbdump.Value{Data: command})
		}
	}
	return tab
}

func (w *World) randomUUID() string {
	return fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x",
		w.Uint32(), w.IntN(1<<16), w.IntN(1<<12), w.IntN(1<<12), w.Int64N(1<<48))
}

func (t *Tab) addToLog(command idbdump.Value) {
	t.log[WALKey(t.Now, t.Session, t.nextLogRow)] = command
	t.nextLogRow++
}

func (t *Tab) addToOutbox(write idbdump.Value) {
	key := OutboxKey(t.Session, t.nextWrite)
	t.outbox[key] = write
	t.queue = append(t.queue, key)
	t.nextWrite++
}

// addPendingWrite gives a command the tab's next wire id, and puts it in the outbox.
func (t *Tab) addPendingWrite(command ...string) {
	write := Envelope(t.Session, t.nextWrite, command...)
	t.Made = append(t.Made, write.Data)
	t.addToOutbox(write)
}

// Write makes a write in the app, which adds a log row and a pending write.
func (t *Tab) Write(command ...string) {
	t.addToLog(Frame(command...))
	t.addPendingWrite(command...)
}

// SetEx sets a key that expires after some seconds. The log gets the expiry time, and the outbox gets the seconds.
func (t *Tab) SetEx(key, value string, seconds int64) {
	t.addToLog(Frame("SET", key, value, "PXAT", strconv.FormatInt(t.Now+1000*seconds, 10)))
	t.addPendingWrite("SET", key, value, "EX", strconv.FormatInt(seconds, 10))
}

// Receive saves a key that the server has sent. The log gets a DEL of the key, and then the command that builds it.
// If the command is a DEL itself, the server has removed the key.
func (t *Tab) Receive(command ...string) {
	t.addToLog(Frame("DEL", command[1]))
	if command[0] != "DEL" {
		t.addToLog(Frame(command...))
	}
}

// Queued returns how many writes the tab has yet to send.
func (t *Tab) Queued() int { return len(t.queue) }

// Sync has the server acknowledge the tab's n oldest writes, which takes them out of the outbox.
func (t *Tab) Sync(n int) {
	for _, key := range t.queue[:n] {
		delete(t.outbox, key)
	}
	t.queue = t.queue[n:]
}
