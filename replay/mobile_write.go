package replay

import (
	"crypto/rand"
	"encoding/hex"
	"maps"
	"slices"

	"recached/idbdump"
	"recached/internal/fault"
	"recached/internal/words"
)

// saveEntries gives each written key its row in the kv table, or removes that row. It returns a new client id.
func (w *writer) saveEntries() (client string, _ error) {
	var rows []idbdump.Row
	for _, entry := range w.cache.Entries {
		rowName, _ := entry.Key.Text()
		_, rowIsWritten := w.Values[rowName]
		_, subjectIsWritten := w.Values[entry.Subject]
		if entry.Problem == nil && rowIsWritten != subjectIsWritten {
			return "", fault.Errorf(idbdump.ErrUsage, "the row %s holds the key %s, so a write to either would "+
				"harm the other. Repair the cache first", entry.Key, words.Quote(entry.Subject))
		}
		if !rowIsWritten {
			rows = append(rows, *entry.Row)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(w.Values)) {
		value := w.Values[key]
		if value == nil {
			continue
		}
		rows = append(rows, idbdump.Row{Key: idbdump.StringKey(key), Value: idbdump.Value{Data: EncodeEntry(key, *value)}})
		// A reload parses a JSON document again, which can change the last digit of a number.
		value.putInto(w.cache.keys, key)
		w.Values[key] = w.cache.Lookup(key)
	}
	w.DB = w.DB.With(KV, rows)
	w.RepeatsOldData = false
	var id [16]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:]), nil
}
