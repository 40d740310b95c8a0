package replay

import (
	"math"
	"strconv"

	"github.com/google/uuid"

	"recached/idbdump"
	"recached/replay/internal/engine"
)

// A keyBefore is what a key was like before a command ran.
type keyBefore struct {
	existed   bool
	expiresAt uint64
}

// log adds the log rows for a command that has just changed entry.
func (w *writer) log(command []string, entry *engine.Entry, before keyBefore) {
	expiry := strconv.FormatUint(min(entry.ExpiresAt, math.MaxInt64), 10)
	switch command[0] {
	case "SET":
		// From 0.5 on, the SDK logs the expiry time, so that a reload does not start the time to live again.
		if entry.ExpiresAt != 0 && w.sdk.UsesTabIDs() {
			command = []string{"SET", entry.Key, command[2], "PXAT", expiry}
		}
		w.logged = append(w.logged, command)
		return
	case "DEL":
		w.logged = append(w.logged, command)
		return
	case "PEXPIREAT":
		w.logged = append(w.logged, command)
		// A reload after the old expiry time finds no key for this row to extend, so the value must follow it.
		if before.existed && before.expiresAt != 0 && entry.ExpiresAt > before.expiresAt {
			w.logWholeAtEnd(entry.Key)
		}
		return
	case "HSET", "RPUSH", "SADD", "ZADD":
		// The SDK gets collections only from the server, and logs them whole. So a second RPUSH for one list means
		// that the list was logged twice. A queued write keeps its own row if it can, since that shows its age.
		if !w.queue || command[0] == "RPUSH" && before.existed {
			w.logWholeAtEnd(entry.Key)
			return
		}
	}
	w.logged = append(w.logged, command)
	// Without this row, a reload after the expiry time would run the command on a missing key, and bring it back.
	if entry.ExpiresAt != 0 && w.sdk.UsesTabIDs() {
		w.logged = append(w.logged, []string{"PEXPIREAT", entry.Key, expiry})
		w.RepeatsOldData = true
	}
}

func (w *writer) logWholeAtEnd(key string) {
	if w.isLoggedWhole[key] {
		return
	}
	w.isLoggedWhole[key] = true
	w.loggedWhole = append(w.loggedWhole, key)
	w.RepeatsOldData = w.RepeatsOldData || w.original.Lookup(key) != nil
}

// logWholeValue adds the log rows that replace a key with its final value.
func (w *writer) logWholeValue(key string) {
	if w.Values[key] == nil {
		return // a later command has removed it
	}
	removal := []string{"DEL", key}
	if w.queue || len(w.original.History(key)) > 0 {
		removal = removalByExpiry(key)
	}
	w.logged = append(w.logged, removal)
	w.logged = append(w.logged, w.cache.keys.Find(key).SnapshotCommands()...)
}

// removalByExpiry stands in for a DEL that is followed by the key's new value. Those two rows would look like a value
// from the server that has overwritten an edit.
func removalByExpiry(key string) []string { return []string{"PEXPIREAT", key, "1"} }

// disguiseLocalRemovals replaces each such DEL that the user gave. A queued one can stay, since its pending write shows
// that it is not from the server.
func (w *writer) disguiseLocalRemovals() {
	for i := 0; i+1 < len(w.logged) && !w.queue; i++ {
		command, next := w.logged[i], w.logged[i+1]
		if len(command) == 2 && command[0] == "DEL" && next[1] == command[1] {
			w.logged[i] = removalByExpiry(command[1])
		}
	}
}

// saveLog puts the new log rows after all others, as a new tab would. It returns that tab's id.
func (w *writer) saveLog() (tabID string, _ error) {
	w.disguiseLocalRemovals()
	for _, key := range w.loggedWhole {
		w.logWholeValue(key)
	}
	frames := make([]string, len(w.logged))
	for i, command := range w.logged {
		frames[i] = Encode(command...)
	}
	tabID = uuid.NewString()
	keyAt := numberedAfter(w.DB.Rows(WAL))
	if w.sdk.UsesTabIDs() {
		millis := w.nextLogTime()
		keyAt = func(i int) idbdump.Key { return LogKey(millis, tabID, float64(i)) }
	}
	return tabID, w.appendRows(WAL, frames, keyAt)
}

// nextLogTime returns the time being checked or, if the log has reached that, a millisecond after its last row.
func (w *writer) nextLogTime() float64 {
	millis := float64(w.cache.At.UnixMilli())
	log := w.cache.Log
	if len(log) == 0 {
		return millis
	}
	last := log[len(log)-1].Time
	return max(millis, math.Floor(last)+1, math.Nextafter(last, math.Inf(1))) // adding 1 leaves a huge number as it is
}
