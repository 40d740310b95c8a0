package migrate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/words"
	"recached/replay"
)

// Compact plans to replace the log with a snapshot. It leaves the outbox alone.
//
// The snapshot is as of options.At or the real time, whichever is earlier, since at a later time keys that are
// still live would be dropped as expired.
func Compact(db *idbdump.Database, options Options) (*Plan, error) {
	now := options.realTime()
	if now.Before(options.At) {
		options.At = now
		options.Now = now
	}
	d, err := beginOnCache(db, options)
	if err != nil {
		return nil, err
	}
	if err := d.requireLog("compact"); err != nil {
		return nil, err
	}
	for i := range d.original.Log {
		row := &d.original.Log[i]
		if errors.Is(row.Problem, replay.ErrUnmodelled) {
			return nil, fmt.Errorf("log row %s: %w. A snapshot could lose what that row does, "+
				"so leave it to the app to compact the log", row.Key, row.Problem)
		}
	}
	snapshot := d.original.Snapshot()
	d.replaceLog(snapshot)
	uncompacted := d.liveKeysHarmed()
	if len(uncompacted) > 0 {
		d.replaceLog(d.withOriginalRows(snapshot, uncompacted))
	}
	d.Step("Replace %s with a snapshot of %s, as of %s. The outbox stays as it is.",
		words.Count(len(d.original.Log), "log row"), words.Number(len(d.After.Rows(replay.WAL))), words.Moment(d.At))
	if len(uncompacted) > 0 {
		d.Step("Keep the latest log rows of %s as they are. A snapshot as of that time would lose "+
			"what a reload shows there now.",
			words.Some(uncompacted))
	}
	d.listCompactionLosses(uncompacted)
	d.adviseRepairsFirst()
	return d.finish()
}

func (d *draft) replaceLog(frames []string) {
	sdk := d.original.SDK()
	keyAt := d.snapshotKeys(len(frames), sdk)
	rows := make([]idbdump.Row, len(frames))
	for i, frame := range frames {
		rows[i] = idbdump.Row{Key: keyAt(i), Value: sdk.FrameValue(frame)}
	}
	d.setRows(replay.WAL, rows)
}

// withOriginalRows returns the snapshot with the given keys left uncompacted. In place of its snapshot rows, each of
// those keys keeps the original log rows that make up its value: its last SET and the rows after it, or the rows after
// its last DEL.
func (d *draft) withOriginalRows(snapshot, keys []string) []string {
	var keptRows []int32
	isKept := map[string]bool{}
	for _, key := range keys {
		isKept[key] = true
		for _, i := range slices.Backward(d.original.History(key)) {
			row := &d.original.Log[i]
			replacesKey := row.ReplacesKey()
			if !replacesKey || row.Name == "SET" {
				keptRows = append(keptRows, i)
			}
			if replacesKey {
				break
			}
		}
	}
	frames := slices.DeleteFunc(snapshot, func(frame string) bool {
		command := replay.Decode(idbdump.Value{Data: frame})
		return len(command) > 1 && isKept[command[1]] && !strings.EqualFold(command[0], "DEL")
	})
	slices.Sort(keptRows)
	for _, i := range keptRows {
		frame, _ := d.original.Log[i].Value.Payload()
		frames = append(frames, frame)
	}
	return frames
}

// snapshotKeys returns a function that gives the key for each of a snapshot's rows. The keys sort before every
// row that the app can still write, and no tab will use them again.
func (d *draft) snapshotKeys(rows int, sdk replay.SDK) func(position int) idbdump.Key {
	highestNumber := 0.0
	hasNumberedRows := false
	for i := range d.original.Log {
		if number, ok := d.original.Log[i].Key.Number(); ok {
			highestNumber = number
			hasNumberedRows = true
		}
	}
	// An open tab on an SDK before 0.5 numbers its next rows upwards from the highest number that it has seen, and could
	// overwrite the snapshot's rows. It never uses a negative number, so those are safe.
	oldTabMayBeOpen := hasNumberedRows && d.TabsOpen
	oldTabCouldCollide := !sdk.UsesTabIDs() && d.Shared && float64(rows) > highestNumber+1
	switch {
	case oldTabMayBeOpen || oldTabCouldCollide:
		return func(i int) idbdump.Key { return idbdump.NumberKey(float64(i - rows)) }
	case !sdk.UsesTabIDs():
		return func(i int) idbdump.Key { return idbdump.NumberKey(float64(i)) }
	}
	return func(i int) idbdump.Key { return replay.LogKey(0, replay.SnapshotTag, float64(i)) }
}

// listCompactionLosses says what the compaction erases. The uncompacted keys keep their rows.
func (d *draft) listCompactionLosses(uncompacted []string) {
	d.Lose("Every key's history will be gone: its earlier values, and when and in which tab they were written.")
	_, expired, _ := d.original.Size()
	if expired > 0 {
		d.Lose("%s will be gone.", words.Count(expired, "expired key"))
	}
	ignored := d.original.Counts.Refused + d.original.Counts.Skipped
	if ignored > 0 {
		d.Lose("%s that a reload ignores will be gone.", words.Count(ignored, "log row"))
	}
	relative := d.countRelativeTTLs(uncompacted)
	if relative > 0 {
		d.Lose("The time to live of %s will become a fixed expiry time.", words.Count(relative, "key"))
	}
	tabs := map[string]bool{}
	logged := 0
	for i := range d.original.Pending {
		w := &d.original.Pending[i]
		if w.Twin >= 0 {
			tabs[w.Client] = true
			logged++
		}
	}
	writes := words.Count(logged, "pending write")
	switch {
	case len(tabs) > 1:
		d.Lose("The log will no longer show when %s were made, or in which order the %s made them.",
			writes, words.Count(len(tabs), "tab"))
	case logged > 0:
		d.Lose("The log will no longer show the age and order of %s.", writes)
	}
}

// countRelativeTTLs counts the keys whose time to live (EX or PX) the compaction turns into a fixed expiry time.
func (d *draft) countRelativeTTLs(uncompacted []string) int {
	uncompacted = slices.Sorted(slices.Values(uncompacted))
	isRelative := func(i int32) bool { return d.original.Log[i].Relative }
	count := 0
	for key, history := range d.original.Histories() {
		_, isUncompacted := slices.BinarySearch(uncompacted, key)
		if isUncompacted || !slices.ContainsFunc(history, isRelative) {
			continue
		}
		value := d.original.Lookup(key)
		if value != nil && value.Deadline != 0 {
			count++
		}
	}
	return count
}

// adviseRepairsFirst adds a caution for each problem whose repair needs the log rows that a compaction erases.
func (d *draft) adviseRepairsFirst() {
	needsLog := map[string]bool{}
	for _, definition := range inspect.Repairable() {
		needsLog[definition.ID] = definition.RepairNeedsLog
	}
	for _, f := range inspect.Check(d.original, inspect.Options{}) {
		if f.Severity == inspect.Info || !needsLog[f.ID] {
			continue
		}
		text := fmt.Sprintf("Deal with the finding %s first, while the log still shows what happened. %s", f.ID, f.Message)
		switch f.Remedy {
		case inspect.Automatic:
			d.advise(inspect.Note{Text: text, Next: inspect.ActionRepair})
		case inspect.ByName:
			d.advise(inspect.Note{Text: text, Next: inspect.ActionRepair, Finding: f.ID})
		default:
			d.Caution("%s", text)
		}
	}
}
