package delivery

import (
	"errors"
	"slices"

	"recached/replay"
	"recached/replay/internal/engine"
)

// An event is a write, a log row, or a write together with its log row.
type event struct {
	write *Write
	row   *replay.Record
}

// isFromServer reports whether the event is a log row in which the SDK may have saved the server's value. From 0.5 on
// it does so with a DEL, which is followed by the new value if there is one.
func (e event) isFromServer() bool {
	if e.write != nil || e.row.Session == "" || e.row.Session == replay.MigratedTag {
		return false
	}
	return e.row.Rebuild || e.row.Name == "DEL"
}

// looksLikeSnapshot reports whether the event is a log row that no write belongs to, and that holds a whole value.
func (e event) looksLikeSnapshot() bool {
	if e.write != nil || e.isFromServer() {
		return false
	}
	isWholeDocument := e.row.Name == "JSET" && e.row.Command()[2] == "$"
	return isWholeDocument || slices.Contains([]string{"SET", "HSET", "RPUSH", "SADD", "ZADD"}, e.row.Name)
}

// eventsOf merges a key's log rows with its writes, which are in the order of sending. A write that has no log row
// follows the write before it. Those with none before them are returned as leading, since compaction removes the
// oldest rows.
func eventsOf(c *replay.Cache, key string, writes []*Write) (leading []*Write, events []event) {
	rows := c.History(key)
	// withRow has, for a log row, its own write and then those that follow it without a row.
	withRow := map[int][]*Write{}
	hasWrite := map[int]bool{}
	for _, w := range writes {
		hasWrite[w.Twin] = true
	}
	previous := -1
	for _, w := range writes {
		_, isKeysRow := slices.BinarySearch(rows, int32(w.Twin))
		// A DEL whose own row is gone gets matched with the DEL that starts a value from the server.
		isServersDelete := isKeysRow && w.Name == "DEL" && c.Log[w.Twin].Rebuild && !hasWrite[w.Twin+1]
		if isKeysRow && !isServersDelete && withRow[w.Twin] == nil {
			previous = w.Twin
		}
		if previous < 0 {
			leading = append(leading, w)
		} else {
			withRow[previous] = append(withRow[previous], w)
		}
	}
	for _, position := range rows {
		row := &c.Log[position]
		own := withRow[int(position)]
		if own == nil {
			isDevicesChange := row.Outcome != replay.Skipped && row.Session != replay.RepairTag
			if isDevicesChange {
				events = append(events, event{row: row})
			}
			continue
		}
		events = append(events, event{write: own[0], row: row})
		for _, w := range own[1:] {
			events = append(events, event{write: w})
		}
	}
	return leading, events
}

// historyOf works out the history of a key from the cache's log and the key's writes.
func historyOf(c *replay.Cache, key string, writes []*Write) *history {
	h := &history{}
	leading, events := eventsOf(c, key, writes)
	for _, w := range leading {
		h.add(event{write: w})
	}
	switch {
	case len(leading) == 0:
	case len(events) == 0:
		h.seeSnapshot(c.Lookup(key))
	case events[0].looksLikeSnapshot():
		h.seeSnapshot(valueSetBy(events[:1]))
		events = events[1:]
	}
	lastOwn := len(events) - 1
	for lastOwn >= 0 && events[lastOwn].isFromServer() {
		lastOwn--
	}
	for i := 0; i < len(events); i++ {
		if !events[i].isFromServer() {
			h.add(events[i])
			continue
		}
		start := i
		for i+1 < len(events) && events[i+1].isFromServer() && events[i+1].row.Name != "DEL" {
			i++
		}
		h.seeServerValue(valueSetBy(events[start:i+1]), start > lastOwn)
	}
	h.final = afterSteps(h.base, h.steps)
	h.unsimulated = filter(writes, func(w *Write) bool { return !w.isSimulated() })
	return h
}

// valueSetBy returns the value that some log rows give a key that does not exist.
func valueSetBy(events []event) *replay.Value {
	var h history
	for _, e := range events {
		h.add(e)
	}
	return afterSteps(nil, h.steps)
}

func (h *history) add(e event) {
	added := step{write: e.write}
	var err error
	switch {
	case e.write != nil:
		added.command, err = engine.ParseStrings(e.write.Command)
	case e.row.Name == "DEL" && e.row.Outcome == replay.Applied:
		added.command = engine.Command{Name: "DEL"} // It may name very many keys, and is not decoded again for each.
	case errors.Is(e.row.Problem, replay.ErrUnmodelled) || e.row.Command() == nil:
		err = replay.ErrUnmodelled
	default:
		added.command, err = engine.ParseStrings(e.row.Command())
	}
	if err != nil || e.write != nil && !e.write.isSimulated() {
		h.doubt = reasonNotSimulated
	}
	if err != nil {
		return
	}
	if e.row != nil {
		added.expiresAt = e.row.Deadline
		if when, isDated := e.row.When(); isDated && e.row.Relative && added.command.Expiry == "EX" {
			added.expiresAt = uint64(when.UnixMilli() + added.command.Number*millisPerSecond)
		}
	}
	h.steps = append(h.steps, added)
}
