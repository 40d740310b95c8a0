package inspect

import (
	"slices"

	"recached/idbdump"
	"recached/replay"
)

var serverDiffers = &entry{
	Definition: Definition{
		ID:       "server-differs",
		Severity: Warning,
		Remedy:   NoRemedy,
		Title:    "The device and the server disagree about a key",
		Explanation: `A key has another value on this device than on the server, or was deleted only here. No
pending write will bring the two together, and no live query covers the key. So the app's user keeps
seeing a value that nobody else has.

One cause is a write that the server refused or skipped. The SDK then deletes the pending write and
keeps the local value. But the finding is never certain, since the device may simply be out of date.

The check runs only when you give it the server's address or a saved copy of the server's state. Live
queries are not stored in the cache, so give it the app's patterns too. A key that only the server has
is not reported, because a device need not hold every key.`,
		Example: `A user who may not edit prices sets price:1042 to 19.90. The server refuses the write and
keeps 24.90. The app has no live query for price:*, so this device shows 19.90 from then on.`,
		Repair: `There is no repair. If the device's value is the right one, write the key again in the app.
If the server's is, cover the key with a live query, which replaces the local value at the next
reconnect.`,
	},
	check: checkAgainstServer,
}

// KnownKeys returns the keys that a reload shows, or that a log row or a pending write names. They are sorted.
func KnownKeys(c *replay.Cache) []string {
	keys := c.State().Keys()
	for key := range c.Histories() {
		keys = append(keys, key)
	}
	for i := range c.Pending {
		keys = append(keys, c.Pending[i].Keys...)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func checkAgainstServer(c *checker) {
	if c.Server == nil {
		return
	}
	afterReconnect := c.Reconnect(c.Server).Server
	var rows []Evidence
	var keys []string
	for _, key := range KnownKeys(c.Cache) {
		if slices.ContainsFunc(c.LiveQueries, func(pattern string) bool { return replay.Covers(pattern, key) }) {
			continue
		}
		local := c.Lookup(key)
		history := c.History(key)
		deletedHere := len(history) > 0 && c.Log[history[len(history)-1]].Name == "DEL"
		if local == nil && !deletedHere {
			continue // a device need not hold every key
		}
		if local.Agrees(c.Server.Lookup(key)) || local.Agrees(afterReconnect.Lookup(key)) {
			continue
		}
		if len(history) > 0 {
			rows = append(rows, c.logRow(int(history[len(history)-1])))
		} else { // a cache with no log has one row for each key
			rows = append(rows, Evidence{c.Platform().KeyStore(), idbdump.StringKey(key)})
		}
		keys = append(keys, key)
	}
	c.report(Finding{
		Rows: rows,
		Message: keysWithVerb(keys, "differs", "differ") +
			" from the server, and no pending write or live query will change that.",
		Symptom: "This device shows a value that the server does not have. It may just be out of date.",
		Advice:  "Write the key again in the app, or cover it with a live query.",
	})
}
