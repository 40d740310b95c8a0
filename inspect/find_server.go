package inspect

import (
	"slices"

	"recached/idbdump"
	"recached/replay"
)

// KnownKeys returns the keys that a cache shows, or has a row or a pending write for.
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

// serverDiffers finds the keys that no live query covers, and that agree with the server neither
// as it is nor after the pending writes.
func serverDiffers(k *checker) {
	if k.Server == nil {
		return
	}
	afterwards := k.Reconnect(k.Server).Server
	f := Finding{
		ID: "server-differs", Severity: Warning,
		Symptom: "this device shows a value that no other does; it may also just be out of date",
		Advice:  "write the key again in the app, or cover it with a live query",
	}
	var keys []string
	for _, key := range KnownKeys(k.Cache) {
		local, history := k.Lookup(key), k.History(key)
		covered := slices.ContainsFunc(k.LiveQueries, func(pattern string) bool { return replay.Covers(pattern, key) })
		unseen := local == nil && (len(history) == 0 || k.Log[history[len(history)-1]].Name != "DEL") // a device need not hold every key
		if covered || unseen || local.Agrees(k.Server.Lookup(key)) || local.Agrees(afterwards.Lookup(key)) {
			continue
		}
		row := Evidence{replay.KV, idbdump.StringKey(key)}
		if len(history) > 0 {
			row = k.record(int(history[len(history)-1]))
		}
		f.Rows, keys = append(f.Rows, row), append(keys, key)
	}
	k.report(f, "%s from the server, and no pending write or live query will change that", subject(keys, "differs", "differ"))
}
