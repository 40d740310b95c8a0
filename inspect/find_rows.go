package inspect

import (
	"errors"
	"slices"
	"strings"

	"recached/idbdump"
	"recached/internal/words"
	"recached/replay"
)

func unusableRows(k *checker) {
	const id = "wal-row-unusable"
	unmodelled := func(r *replay.Record) bool { return errors.Is(r.Problem, replay.ErrUnmodelled) }
	unusable := func(r *replay.Record) bool { return r.Problem != nil && r.Outcome != replay.Unread && !unmodelled(r) }
	if k.Counts.Refused+k.Counts.Skipped == 0 {
		return
	}
	if first := slices.IndexFunc(k.Log, func(r replay.Record) bool { return unusable(&r) }); first >= 0 {
		rows := k.records(unusable)
		k.report(Finding{
			ID: id, Severity: Warning, Certain: true, Rows: rows, Remedy: ByName,
			Symptom: "a key is stale or missing after a reload",
			Advice:  "removes the rows, which changes no key and keeps them in the backup; a compaction erases them",
		}, "replay passes over %s; %s%v", words.Count(len(rows), "log row"), words.Pick(len(rows), "", "of the first, "), k.Log[first].Problem)
	}
	rows := k.records(unmodelled)
	k.report(Finding{
		ID: id, Severity: Warning, Rows: rows,
		Symptom: "a reload may show something other than replay does", Advice: "look at them with inspect --wal; the real engine may know them",
	}, "%s something that no known SDK writes and this tool does not model", words.Counted(len(rows), "log row", "holds", "hold"))
}

// wideAbove is the least buffer that is worth a rewrite.
const wideAbove = 4 << 10

func wideRows(k *checker) {
	var rows []Evidence
	var waste int64
	for _, store := range k.DB.Stores {
		for i := range store.Rows {
			if v := &store.Rows[i].Value; v.Buffer >= wideAbove && int(v.Buffer) >= 2*len(v.Data) {
				rows, waste = append(rows, Evidence{store.Name, store.Rows[i].Key}), waste+int64(v.Buffer)-int64(len(v.Data))
			}
		}
	}
	k.report(Finding{
		ID: "wide-rows", Severity: Warning, Certain: true, Rows: rows, Remedy: Automatic,
		Symptom: "slow loads and quota errors; the copied memory can also hold secrets", Advice: "rewrites the rows at their exact size",
	}, "%s a copy of the SDK's whole memory, %s in all", words.Counted(len(rows), "row", "stores", "each store"), words.Size(waste))
}

func mangledText(k *checker) {
	const id, advice = "mangled-text", "fetch the data from the server again"
	mangled := func(v *idbdump.Value) bool { return v.Kind == idbdump.Text && strings.Contains(v.Data, "\uFFFD") }
	rows := slices.Concat(k.records(func(r *replay.Record) bool { return mangled(&r.Value) }), k.writes(func(_ int, w *replay.Write) bool { return mangled(&w.Value) }))
	k.report(Finding{ID: id, Severity: Warning, Rows: rows, Symptom: "binary values are garbled", Advice: advice},
		"%s U+FFFD, which SDKs before 0.2.2 put in place of binary data", words.Counted(len(rows), "text row", "holds", "hold"))

	rows = k.writes(func(_ int, w *replay.Write) bool {
		return len(k.Log) == 0 && w.Value.Kind == idbdump.Text && len(w.Keys) > 0
	})
	k.report(Finding{ID: id, Severity: Info, Rows: rows, Symptom: "the cache is empty after a reload", Advice: advice},
		"the log is empty beside %s, as after the failed compaction of SDKs up to 0.2.0", words.Count(len(rows), "pending write"))
}

func legacyRows(k *checker) {
	arrays := idbdump.ArrayKey()
	if (len(k.Log) == 0 || k.Log[0].Key >= arrays) && (len(k.Pending) == 0 || !k.Pending[0].Numbered()) {
		return // numbers sort first
	}
	rows := slices.Concat(k.records(func(r *replay.Record) bool { return r.Key < arrays }), k.writes(func(_ int, w *replay.Write) bool { return w.Numbered() }))
	if len(rows) < len(k.Log)+len(k.Pending) && !k.Mobile {
		k.report(Finding{
			ID: "legacy-rows", Severity: Info, Rows: rows, Run: []string{"migrate"},
			Symptom: "nothing after an upgrade; but if an old SDK still runs, its edits lose to older ones",
			Advice:  "gives them the keys of SDK 0.5, in the same order; first make sure that no old SDK runs",
		}, "%s the numeric keys of an SDK before 0.5, beside newer rows", words.Counted(len(rows), "row", "has", "have"))
	}
}

func unsafeReload(k *checker) {
	if sdk := k.SDK(); !sdk.UsesTabIDs() && !k.Mobile {
		var rows []Evidence
		for _, key := range k.StartUp(sdk).Dropped {
			rows = append(rows, Evidence{replay.Outbox, key})
		}
		k.report(Finding{
			ID: "reload-drops-writes", Severity: Info, Rows: rows,
			Symptom: "edits made offline never reach the server", Advice: "export the cache before the app loads, and upgrade the SDK",
		}, "a load by an SDK before 0.3.4 would drop %s of %s from disk", words.Number(len(rows)), words.Count(len(k.Pending), "pending write"))
	}
}
