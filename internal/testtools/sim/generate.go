package sim

import (
	"fmt"
	"slices"
	"strconv"

	"recached/idbdump"
	"recached/replay"
)

// oneOf returns a random one of the choices.
func oneOf[T any](w *World, choices ...T) T { return choices[w.IntN(len(choices))] }

// WriteSomething makes a random write on one of a few keys. Each key only gets commands that suit its type.
func (t *Tab) WriteSomething() {
	key := strconv.Itoa(t.IntN(3))
	value := strconv.Itoa(t.IntN(5))
	switch t.IntN(8) {
	case 0, 1:
		t.Write("SET", "note:"+key, "wording "+value)
	case 2:
		t.Write("INCRBY", "count:"+key, strconv.Itoa(70_000+t.IntN(9999)))
	case 3:
		t.Write("JSET", "sheet:"+key, "$.field"+value, `{"amount":7`+value+`5.25,"flag":true}`)
	case 4:
		t.Write("JMERGE", "sheet:"+key, `{"field`+value+`":`+oneOf(t.World, "null", `"prose"`, "[7001]")+`}`)
	case 5:
		t.Write("DEL", oneOf(t.World, "note:", "count:", "sheet:")+key)
	case 6:
		t.SetEx("token:"+key, "wording "+value, 1+t.Int64N(20))
	case 7:
		t.Write("SET", "blob:"+key, "\x00\xff"+value)
	}
}

// receiveSomething has the server send a list, a hash, a set or a sorted set.
func (t *Tab) receiveSomething() {
	t.Receive(oneOf(t.World,
		[]string{"RPUSH", "recent", "apple", "berry"},
		[]string{"HSET", "person", "surname", "Lovelace"},
		[]string{"SADD", "labels", "urgent"},
		[]string{"ZADD", "ranking", "71.5", "winner"},
	)...)
}

// Play simulates a random history of writes, reloads and syncs. With overlap, up to three tabs are open at once.
// Without it, each tab closes before the next one loads, and the SDK then makes no mistake.
func Play(seed uint64, overlap bool) *World {
	const maxTabs = 3
	w := NewWorld(seed)
	w.CompactAbove = 10 + w.IntN(60)
	tabs := []*Tab{w.Load()}
	for range 5 + w.IntN(120) {
		w.Now += 1 + w.Int64N(2000)
		tab := oneOf(w, tabs...)
		roll := w.IntN(20)
		switch {
		case roll < 2 && overlap && len(tabs) < maxTabs:
			tabs = append(tabs, w.Load())
		case roll < 3:
			tabs[slices.Index(tabs, tab)] = w.Load()
		case roll < 4:
			tab.Sync(w.IntN(tab.Queued() + 1))
		case roll < 6:
			tab.receiveSomething()
		default:
			tab.WriteSomething()
		}
	}
	return w
}

// Large returns a cache with that many log rows, each of about 120 bytes. There is one key for every 20 rows.
// Four tabs write them, one after another, and the last writes are still pending.
func Large(rows, pending int) *idbdump.Database {
	const todo = `{"title":"Task number %06d of the list","done":%5t,"revision":"%016x"}`
	keys := max(rows/20, 1)
	rowsPerTab := max(rows/4, 1)
	w := NewWorld(1)
	w.CompactAbove = rows
	var tab *Tab
	for i := range rows {
		if i%rowsPerTab == 0 {
			tab = w.Load()
		}
		w.Now += 1 + w.Int64N(20)
		key := w.IntN(keys)
		if i < keys {
			key = i // Every key is written at least once.
		}
		tab.Write("SET", fmt.Sprintf("todo:%05d", key), fmt.Sprintf(todo, i, i%3 == 0, w.Uint64()))
		if i < rows-pending {
			tab.Sync(tab.Queued())
		}
	}
	return w.DB()
}

// Wide returns a cache of an SDK before 0.5. Each of its log rows is a small view on a buffer of that many bytes.
func Wide(rows int, buffer uint32) *idbdump.Database {
	log := make([]idbdump.Row, rows)
	for i := range log {
		value := Frame("SET", "todo:"+strconv.Itoa(i%50), "value "+strconv.Itoa(i))
		value.Buffer = buffer
		log[i] = idbdump.Row{Key: numberKey(i), Value: value}
	}
	return Empty().With(replay.WAL, log)
}
