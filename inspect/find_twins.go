package inspect

import (
	"maps"
	"slices"
	"time"

	"recached/internal/words"
	"recached/replay"
)

// staleAfter is the age from which a queued write is pointed out.
const staleAfter = 7 * 24 * time.Hour

func staleWrites(k *checker) {
	rows := k.writes(func(_ int, w *replay.Write) bool {
		if w.Twin < 0 || w.TwinUnsure {
			return false
		}
		twin := &k.Log[w.Twin]
		made, dated := twin.When()
		return dated && k.At.Sub(made) > staleAfter || k.IsExpired(twin.Deadline)
	})
	k.report(Finding{
		ID: "stale-write", Severity: Info, Certain: true, Rows: rows, Remedy: ByName,
		Symptom: "an old edit overwrites newer data on the server, or an expired key lives again there",
		Advice:  "removes these writes, which stay in the backup; repair --drop removes just one",
	}, "%s over 7 days old, or for a key that has since expired", words.Counted(len(rows), "pending write", "is", "are"))
}

// withoutTwins is never an alarm, because every compaction leaves writes without their rows.
func withoutTwins(k *checker) {
	rows := k.writes(func(_ int, w *replay.Write) bool {
		return !k.Mobile && w.Twin < 0 && len(w.Keys) > 0 && w.Problem == nil
	})
	f := Finding{
		ID: "outbox-without-wal", Severity: Info, Rows: rows,
		Symptom: "nothing after a compaction; otherwise a reload hides an edit that will still sync",
		Advice:  "let the app reconnect; a write that is added again could count twice",
	}
	k.report(f, "%s no row in the log, as is normal after a compaction", words.Counted(len(rows), "pending write", "has", "have"))

	f.Rows, f.Symptom, f.Advice = nil, "an edit is missing after a reload, or shows and is never sent", "look for the rows with recover"
	for i := 1; i < len(k.Log); i++ {
		before, _ := k.Log[i-1].Key.Number()
		if number, numbered := k.Log[i].Key.Number(); !numbered {
			break
		} else if before >= 0 && number-before > 1 {
			f.Rows = append(f.Rows, k.record(i))
		}
	}
	k.report(f, "the log's numbering has %s, where a row may have been lost or removed", words.Count(len(f.Rows), "hole"))
}

func hiddenWrites(k *checker) {
	f := Finding{
		ID: "pending-write-hidden", Severity: Warning,
		Symptom: "an offline reload shows the old value, though the edit is still queued",
		Advice:  "a reconnect with a live query that covers the key heals it",
	}
	var keys []string
	newest, unsure := map[string]int{}, map[string]bool{} // of each key's pending writes, the one with the last twin
	for i := range k.Pending {
		if w := &k.Pending[i]; w.Twin >= 0 && k.Rebuilds > 0 {
			unsure[w.Keys[0]] = unsure[w.Keys[0]] || w.TwinUnsure
			if known, ok := newest[w.Keys[0]]; !ok || k.Pending[known].Twin < w.Twin {
				newest[w.Keys[0]] = i
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(newest)) {
		i, history := newest[key], k.History(key)
		twin := k.Pending[i].Twin
		at, _ := slices.BinarySearch(history, int32(twin))
		later := history[min(at+1, len(history)):]
		over := slices.IndexFunc(later, func(row int32) bool { return k.Log[row].Rebuild && k.Log[row].Name == "DEL" })
		if over >= 0 && !unsure[key] && k.Lookup(key) != nil && !k.valueAfter(key, twin).Same(k.Lookup(key)) && !k.Result(key, []int{i}).Same(k.Lookup(key)) {
			f.Rows, keys = append(f.Rows, k.write(i), k.record(int(later[over]))), append(keys, key)
		}
	}
	k.report(f, "the server's value of %s seems to have been saved over a write that is still queued", words.Some(keys))
}

func (k *checker) valueAfter(key string, row int) *replay.Value {
	for i, value := range k.Trace(key) {
		if i == row {
			return value()
		}
	}
	return nil
}
