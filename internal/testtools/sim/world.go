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

// A World is one origin's database, and a clock.
type World struct {
	*rand.Rand
	// Now is in Unix ms.
	Now int64
	// CompactAbove is the number of log rows above which a load compacts.
	CompactAbove int
	// Made holds every frame that was queued, in the order of writing.
	Made        []string
	wal, outbox map[idbdump.Key]idbdump.Value
}

// NewWorld returns an empty world at Start.
func NewWorld(seed uint64) *World {
	return &World{rand.New(rand.NewPCG(seed, 0)), Start, replay.CompactAbove, nil, map[idbdump.Key]idbdump.Value{}, map[idbdump.Key]idbdump.Value{}}
}

// Wait moves the clock on.
func (w *World) Wait(d time.Duration) { w.Now += d.Milliseconds() }

// DB returns the database as it stands.
func (w *World) DB() *idbdump.Database {
	db := Empty()
	for store, values := range map[string]map[idbdump.Key]idbdump.Value{replay.WAL: w.wal, replay.Outbox: w.outbox} {
		for key, value := range values {
			db.Store(store).Rows = append(db.Store(store).Rows, idbdump.Row{Key: key, Value: value})
		}
	}
	db.Sort()
	return db
}

// Cache replays the database now.
func (w *World) Cache() *replay.Cache { return replay.Load(w.DB(), time.UnixMilli(w.Now)) }

// A Tab is one page load.
type Tab struct {
	*World
	Session     string
	seq, nextID int
	// queue holds the keys of the outbox rows that the tab believes it has.
	queue []idbdump.Key
}

// Load starts a tab: it takes the outbox over under its own keys, and compacts a long log.
func (w *World) Load() *Tab {
	t := &Tab{World: w, Session: fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x", w.Uint32(), w.IntN(1<<16), w.IntN(1<<12), w.IntN(1<<12), w.Int64N(1<<48))}
	for _, key := range slices.Sorted(maps.Keys(w.outbox)) {
		frame := w.outbox[key]
		delete(w.outbox, key)
		t.enqueue(frame)
	}
	if len(w.wal) > w.CompactAbove {
		snapshot := w.Cache().Snapshot()
		clear(w.wal)
		for _, frame := range snapshot {
			t.log(idbdump.Value{Data: frame})
		}
	}
	return t
}

func (t *Tab) log(frame idbdump.Value) {
	t.wal[WALKey(t.Now, t.Session, t.seq)] = frame
	t.seq++
}

func (t *Tab) enqueue(frame idbdump.Value) {
	key := OutboxKey(t.Session, t.nextID)
	t.outbox[key], t.queue = frame, append(t.queue, key)
	t.nextID++
}

// Write makes a local write.
func (t *Tab) Write(command ...string) {
	t.log(Frame(command...))
	t.send(command...)
}

func (t *Tab) send(command ...string) {
	frame := Envelope(t.Session, t.nextID, command...)
	t.Made = append(t.Made, frame.Data)
	t.enqueue(frame)
}

// SetEx makes a local write with a time to live.
func (t *Tab) SetEx(key, value string, seconds int64) {
	t.log(Frame("SET", key, value, "PXAT", strconv.FormatInt(t.Now+1000*seconds, 10)))
	t.send("SET", key, value, "EX", strconv.FormatInt(seconds, 10))
}

// Receive saves a key as the server sent it, or with DEL as the server removed it.
func (t *Tab) Receive(rebuild ...string) {
	if t.log(Frame("DEL", rebuild[1])); rebuild[0] != "DEL" {
		t.log(Frame(rebuild...))
	}
}

// Queued returns how many writes the tab has yet to send.
func (t *Tab) Queued() int { return len(t.queue) }

// Sync has the server acknowledge the tab's n oldest writes.
func (t *Tab) Sync(n int) {
	for _, key := range t.queue[:n] {
		delete(t.outbox, key)
	}
	t.queue = t.queue[n:]
}

// WriteSomething makes a random write that suits its key's type, on one of a few keys.
func (t *Tab) WriteSomething() {
	key, value := strconv.Itoa(t.IntN(3)), strconv.Itoa(t.IntN(5))
	switch t.IntN(8) {
	case 0, 1:
		t.Write("SET", "note:"+key, "wording "+value)
	case 2:
		t.Write("INCRBY", "count:"+key, strconv.Itoa(70_000+t.IntN(9999)))
	case 3:
		t.Write("JSET", "sheet:"+key, "$.field"+value, `{"amount":7`+value+`5.25,"flag":true}`)
	case 4:
		t.Write("JMERGE", "sheet:"+key, `{"field`+value+`":`+[]string{"null", `"prose"`, "[7001]"}[t.IntN(3)]+`}`)
	case 5:
		t.Write("DEL", []string{"note:", "count:", "sheet:"}[t.IntN(3)]+key)
	case 6:
		t.SetEx("token:"+key, "wording "+value, 1+t.Int64N(20))
	case 7:
		t.Write("SET", "blob:"+key, "\x00\xff"+value)
	}
}

// Play runs a random history. Unless tabs overlap, each closes before the next loads, which is sound.
func Play(seed uint64, overlap bool) *World {
	w := NewWorld(seed)
	w.CompactAbove = 10 + w.IntN(60)
	tabs := []*Tab{w.Load()}
	for range 5 + w.IntN(120) {
		w.Now += 1 + w.Int64N(2000)
		switch t, roll := tabs[w.IntN(len(tabs))], w.IntN(20); {
		case roll < 2 && overlap && len(tabs) < 3:
			tabs = append(tabs, w.Load())
		case roll < 3:
			tabs[slices.Index(tabs, t)] = w.Load()
		case roll < 4:
			t.Sync(w.IntN(t.Queued() + 1))
		case roll < 6:
			t.Receive([][]string{{"RPUSH", "recent", "apple", "berry"}, {"HSET", "person", "surname", "Lovelace"}, {"SADD", "labels", "urgent"}, {"ZADD", "ranking", "71.5", "winner"}}[w.IntN(4)]...)
		default:
			t.WriteSomething()
		}
	}
	return w
}

// Large returns a log of rows of about 120 bytes over a twentieth as many keys, from four tabs in
// turn, of whose writes the last ones are pending.
func Large(rows, pending int) *idbdump.Database {
	w := NewWorld(1)
	w.CompactAbove = rows
	var t *Tab
	for i := range rows {
		if i%max(rows/4, 1) == 0 {
			t = w.Load()
		}
		w.Now += 1 + w.Int64N(20)
		key := w.IntN(max(rows/20, 1))
		if i < rows/20 {
			key = i
		}
		t.Write("SET", fmt.Sprintf("todo:%05d", key), fmt.Sprintf(`{"title":"Task number %06d of the list","done":%5t,"revision":"%016x"}`, i, i%3 == 0, w.Uint64()))
		if i < rows-pending {
			t.Sync(t.Queued())
		}
	}
	return w.DB()
}

// Wide returns a cache of an SDK before 0.5, each of whose rows is a view on a buffer of that size.
func Wide(rows int, buffer uint32) *idbdump.Database {
	log := make([]idbdump.Row, rows)
	for i := range log {
		log[i] = idbdump.Row{Key: number(i), Value: Frame("SET", "todo:"+strconv.Itoa(i%50), "value "+strconv.Itoa(i))}
		log[i].Value.Buffer = buffer
	}
	return Empty().With(replay.WAL, log)
}
