package inspect

import (
	"slices"

	"recached/idbdump"
	"recached/replay"
)

// serverDiffers looks at the keys that nothing will bring into line: no pending write that runs, and no live query.
func serverDiffers(k *checker) {
	if k.Server == nil {
		return
	}
	forecast, healed := k.Reconnect(k.Server), map[string]bool{}
	for i := range k.Pending {
		for _, key := range k.Pending[i].Keys {
			healed[key] = healed[key] || forecast.Fates[i] != replay.Rejected
		}
	}
	f := Finding{
		ID: "server-differs", Severity: Warning,
		Symptom: "this device shows a value that no other does; it may also just be out of date",
		Advice:  "write the key again in the app, or cover it with a live query",
	}
	var keys []string
	local := k.State()
	for _, key := range local.Keys() {
		covered := slices.ContainsFunc(k.LiveQueries, func(pattern string) bool { return replay.Covers(pattern, key) })
		if healed[key] || covered || local.Lookup(key).Agrees(k.Server.Lookup(key)) {
			continue
		}
		row := Evidence{replay.KV, idbdump.StringKey(key)}
		if history := k.History(key); len(history) > 0 {
			row = k.record(int(history[len(history)-1]))
		}
		f.Rows, keys = append(f.Rows, row), append(keys, key)
	}
	k.report(f, "%s from the server, with no pending write or live query to change that", subject(keys, "differs", "differ"))
}
