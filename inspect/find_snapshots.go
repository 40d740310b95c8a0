package inspect

import (
	"slices"

	"recached/internal/words"
	"recached/replay"
)

// doubledLists relies on the SDK pushing only to rebuild a key. Each key's rows are its pushes.
func doubledLists(k *checker) {
	const id, symptom = "doubled-list", "the list shows its items twice"
	repeated := Finding{ID: id, Severity: Error, Certain: true, Remedy: Automatic, Symptom: symptom,
		Advice: "keeps one copy; do it before a compaction makes the doubling permanent"}
	differing := Finding{ID: id, Severity: Error, Certain: true, Remedy: ByName, Symptom: symptom,
		Advice: "keeps the last copy; items that only an earlier one has stay in the backup"}
	var repeatedKeys, differingKeys []string
	for _, t := range k.tails {
		key := t.key
		var rows []Evidence
		var copies [][]string
		for _, i := range t.rows {
			if r := &k.Log[i]; r.Name == "RPUSH" && r.Outcome == replay.Applied {
				if !r.Existed {
					rows, copies = nil, nil
				}
				rows, copies = append(rows, k.record(int(i))), append(copies, r.Command()[2:])
			}
		}
		if len(rows) < 2 || k.Lookup(key) == nil {
			continue
		}
		longest := slices.MaxFunc(copies, func(a, b []string) int { return len(a) - len(b) })
		if slices.ContainsFunc(copies, func(items []string) bool { return !slices.Equal(items, longest[:len(items)]) }) {
			differing.Rows, differingKeys = append(differing.Rows, rows...), append(differingKeys, key)
		} else {
			repeated.Rows, repeatedKeys = append(repeated.Rows, rows...), append(repeatedKeys, key)
		}
	}
	k.report(repeated, "%s built twice, as when two tabs compact at once", subject(repeatedKeys, "is", "are"))
	k.report(differing, "%s built twice, from copies that differ", subject(differingKeys, "is", "are"))
}

// Few rows can miss a snapshot, and they are keyed shortly before it. These are in rows and in ms.
const (
	mostStragglers = 1000
	closeRace      = 2000
	longestRace    = 60_000
)

// snapshotOverWrite's rows come in pairs: the write, and the snapshot's last row for its key.
func snapshotOverWrite(k *checker) {
	start, end, proven := k.firstSnapshot()
	f := Finding{
		ID: "snapshot-over-write", Severity: Info, Remedy: ByName,
		Symptom: "an edit made while another tab compacted is reverted on the next load",
		Advice:  "replays the write after the snapshot; confirm first, since snapshots carry no marker",
	}
	var keys []string
	for i := range start {
		r := &k.Log[i]
		history := k.History(r.Subject)
		inRun, _ := slices.BinarySearch(history, int32(end))
		if r.Session == "" || r.ByTool() || r.Session == k.Log[start].Session || r.Outcome != replay.Applied || r.Rebuild ||
			inRun == 0 || int(history[inRun-1]) < start || len(k.sinceReplaced(history)) <= len(history)-inRun {
			continue
		}
		over := int(history[inRun-1])
		if k.Log[over].Value.Data != r.Value.Data && (r.Name == "INCRBY" || !k.valueAfter(r.Subject, i).Same(k.valueAfter(r.Subject, over))) {
			f.Rows, keys = append(f.Rows, k.record(i), k.record(over)), append(keys, r.Subject)
		}
	}
	if proven {
		f.Severity = Warning
	}
	k.report(f, "what looks like a snapshot replays over another tab's write to %s", words.Some(slices.Compact(keys)))
}

// firstSnapshot finds the first run of rows that has a snapshot's shape. A burst of SETs has that shape
// too, so it needs only recent rows before it, and is proven only if something shows a compaction.
func (k *checker) firstSnapshot() (start, end int, proven bool) {
	queued := make([]bool, len(k.Log))
	for i := range k.Pending {
		if k.Pending[i].Twin >= 0 {
			queued[k.Pending[i].Twin] = true
		}
	}
	for ; start < min(len(k.Log), mostStragglers) && k.Log[start].Time > 0; start = end {
		first := &k.Log[start]
		for end < len(k.Log) && k.Log[end].Time == first.Time && k.Log[end].Session == first.Session {
			end++
		}
		shaped, onlySnapshots := snapshotShape(k.Log[start:end])
		if !shaped || slices.Contains(queued[start:end], true) {
			continue
		}
		age := first.Time - k.Log[0].Time
		if seq, _ := first.Seq(); onlySnapshots || seq == 0 && end-start > 1 && age <= longestRace {
			oldest, _ := k.Log[0].Seq()
			return start, end, onlySnapshots || oldest > 0 && age <= closeRace // a tab's earlier rows are gone
		}
	}
	return 0, 0, false
}

// snapshotShape reports whether a run builds each key once, and whether it uses a command that only a snapshot would.
func snapshotShape(run []replay.Record) (shaped, onlySnapshots bool) {
	built := map[string]bool{}
	for i := range run {
		r := &run[i]
		if r.Rebuild || built[r.Subject] != (r.Name == "PEXPIREAT") {
			return false, false
		}
		switch r.Name {
		case "SET", "JSET":
		case "HSET", "RPUSH", "SADD", "ZADD", "PEXPIREAT":
			onlySnapshots = true
		default:
			return false, false
		}
		built[r.Subject] = true
	}
	return true, onlySnapshots
}

func logSize(k *checker) {
	if k.Mobile || len(k.Log) <= replay.CompactAbove {
		return
	}
	ends := []Evidence{k.record(0), k.record(len(k.Log) - 1)}
	live, _, snapshot := k.Size()
	if snapshot > replay.CompactAbove {
		k.report(Finding{
			ID: "compacts-every-load", Severity: Warning, Certain: true, Rows: ends,
			Symptom: "every start is slow, and tabs that start together can double a list or revert an edit",
			Advice:  "narrow the live queries, or turn off persistSyncedState",
		}, "%s need %s even when compacted, so every load compacts again", words.Count(live, "key"), words.Count(snapshot, "log row"))
	}
	if snapshot <= max(replay.CompactAbove, len(k.Log)/2) {
		k.report(Finding{
			ID: "wal-over-threshold", Severity: Info, Rows: ends, Run: []string{"compact"},
			Symptom: "nothing if the next load compacts; on a full quota under SDK 0.5.0, every start fails",
			Advice:  "compacts from outside",
		}, "the log has %s, and would compact to %s", words.Count(len(k.Log), "row"), words.Number(snapshot))
	}
}
