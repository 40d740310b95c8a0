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
		Title:    "The device and the server have different values",
		Explanation: `A key has another value on this device than on the server, or was deleted only here. No
pending write will bring the two together, and no live query covers the key. So the app's user keeps
seeing a value that nobody else has.

One cause is a write that the server refused or skipped. The SDK then deletes the pending write and
keeps the local value. But the finding is never certain, since the device may simply be out of date.

A live query does not always help. An SDK before 0.3.3 keeps a key that the server has deleted, and a
0.3.2 server sends the values of strings only. Where the versions leave that open, it is only a note.

The check runs only when you give it the server's address, its files or a saved copy of its state. Live
queries are not stored in the cache, so give it the app's patterns too. A key that only the server has
is not reported, because a device need not hold every key. Nor is one that could not be read.`,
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
	server := c.knownServer()
	afterReconnect := c.ReconnectTo(server).Server
	updated, updatedOnlyByNewer := keysThatLiveQueriesUpdate(c)
	var differing, maybeDiffering []string
	for _, key := range KnownKeys(c.Cache) {
		local := c.Lookup(key)
		history := c.History(key)
		deletedHere := len(history) > 0 && c.Log[history[len(history)-1]].Name == "DEL"
		if local == nil && !deletedHere {
			continue // a device need not hold every key
		}
		if c.UnreadKeys[key] || local.Agrees(c.Server.Lookup(key)) || local.Agrees(afterReconnect.Lookup(key)) {
			continue
		}
		if !updated[key] {
			differing = append(differing, key)
		} else if updatedOnlyByNewer[key] {
			maybeDiffering = append(maybeDiffering, key)
		}
	}
	advice := "Write the key again in the app, or cover it with a live query."
	if countUnanswered(c.withLeftovers()) > 0 {
		advice = "If write-lost names the key, send the lost writes. Otherwise write the key again in the app, " +
			"or cover it with a live query."
	}
	c.report(Finding{
		Rows: lastRowsOf(c, differing),
		Message: keysWithVerb(differing, "differs", "differ") +
			" from the server, and no pending write or live query will change that.",
		Symptom: "This device shows a value that the server does not have. It may just be out of date.",
		Advice:  advice,
	})
	c.report(Finding{
		Severity: Info,
		Rows:     lastRowsOf(c, maybeDiffering),
		Message: keysWithVerb(maybeDiffering, "differs", "differ") +
			" from the server. A live query will change that, but not with every version of the SDK and the server.",
		Symptom: "With an old SDK or server, this device keeps showing a value that the server does not have.",
		Advice:  "Upgrade the SDK and the server to 0.5.",
		Next:    []Action{ActionNameServerVersion},
	})
}

// keysThatLiveQueriesUpdate returns the keys that the live queries may change with the newest possible SDK and
// server, and those that older ones would leave as they are.
func keysThatLiveQueriesUpdate(c *checker) (updated, onlyByNewer map[string]bool) {
	if len(c.LiveQueries) == 0 {
		return nil, nil
	}
	const unchanged = "unchanged"
	updated, onlyByNewer = map[string]bool{}, map[string]bool{}
	result := c.ReconcileWith(c.SDK(), c.LiveQueries, c.knownServer())
	for _, key := range result.Keys {
		updated[key.Key] = key.Action != unchanged
	}
	for _, other := range result.Otherwise {
		if other.Action == unchanged {
			onlyByNewer[other.Key] = true
		}
	}
	return updated, onlyByNewer
}

// lastRowsOf returns, for each key, the row that last changed it.
func lastRowsOf(c *checker, keys []string) (rows []Evidence) {
	for _, key := range keys {
		if history := c.History(key); len(history) > 0 {
			rows = append(rows, c.logRow(int(history[len(history)-1])))
		} else { // a cache with no log has one row for each key
			rows = append(rows, Evidence{c.Platform().KeyStore(), idbdump.StringKey(key)})
		}
	}
	return rows
}
