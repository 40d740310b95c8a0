package sim

import (
	"encoding/base64"
	"fmt"
	"strconv"

	"recached/idbdump"
)

// Busy returns the benchmark's usual cache, and the value that each of its keys ends with. Three tabs are open at once
// and write the same keys. Of their writes, 75% set a small JSON document, 20% add to one of 50 counters, and 5% delete
// a document. There is one document for every 20 rows, and the last writes are still pending.
func Busy(rows, pending int) (db *idbdump.Database, values map[string]string) {
	const counters = 50
	documents := max(rows/20, 1)
	w := NewWorld(1)
	tabs := []*Tab{w.Load(), w.Load(), w.Load()}
	values = map[string]string{}
	for i := range rows {
		w.Now += 1 + w.Int64N(20)
		tab := oneOf(w, tabs...)
		key := "doc:" + strconv.Itoa(w.IntN(documents))
		switch percent := w.IntN(100); {
		case percent < 75:
			values[key] = fmt.Sprintf(`{"id":%d,"done":%t,"body":%q}`, i, w.IntN(2) == 0, w.randomBase64(48))
			tab.Write("SET", key, values[key])
		case percent < 95:
			key = "count:" + strconv.Itoa(w.IntN(counters))
			step := 1 + w.IntN(9)
			count, _ := strconv.Atoi(values[key]) // A new counter starts at 0.
			values[key] = strconv.Itoa(count + step)
			tab.Write("INCRBY", key, strconv.Itoa(step))
		default:
			delete(values, key)
			tab.Write("DEL", key)
		}
		if i < rows-pending {
			tab.Sync(tab.Queued())
		}
	}
	return w.DB(), values
}

// randomBase64 returns text that does not compress well. Its length must be a multiple of 4.
func (w *World) randomBase64(length int) string {
	random := make([]byte, base64.StdEncoding.DecodedLen(length))
	for i := range random {
		random[i] = byte(w.Uint32())
	}
	return base64.StdEncoding.EncodeToString(random)
}
