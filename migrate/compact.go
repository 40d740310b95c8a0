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

// needLog are the findings whose repair can depend on rows that a compaction erases.
var needLog = []string{"outbox-tab-order", "outbox-id-order", "doubled-list", "expired-base", "snapshot-over-write"}

// Compact replaces the log with a snapshot, and leaves the outbox alone.
// It replays at the earlier of the clock and now, since a later clock would drop live keys as expired.
func Compact(db *idbdump.Database, options Options) (*Plan, error) {
	if now := options.now(); now.Before(options.At) {
		options.At, options.Now = now, now
	}
	d, err := begin(db, options)
	if err != nil {
		return nil, err
	}
	if err := d.browserOnly("compact"); err != nil {
		return nil, err
	}
	for _, r := range d.old.Log {
		if errors.Is(r.Problem, replay.ErrUnmodelled) {
			return nil, fmt.Errorf("wal row %s: %w, so a snapshot could lose what it does; the app's own load can compact it", r.Key, r.Problem)
		}
	}
	frames := d.old.Snapshot()
	d.replaceLog(frames)
	spared := d.harmedNow()
	if len(spared) > 0 {
		d.replaceLog(d.withOwnRows(frames, spared))
	}
	d.Step("Replace %s with a snapshot of %s, as of %s. The outbox stays as it is.",
		words.Count(len(d.old.Log), "log row"), words.Number(len(d.After.Rows(replay.WAL))), words.Moment(d.At))
	if len(spared) > 0 {
		d.Step("Keep the last rows of %s, which a reload shows now and a snapshot from then would lose.", words.Some(spared))
	}
	d.listErased(spared)
	for _, f := range inspect.Check(d.old, inspect.Options{}) {
		if f.Severity != inspect.Info && slices.Contains(needLog, f.ID) {
			d.Caution("Run `recached repair` first, while the log still shows what happened. %s: %s.", f.ID, f.Message)
		}
	}
	return d.finish()
}

func (d *draft) replaceLog(frames []string) {
	sdk := d.old.SDK()
	rows, key := make([]idbdump.Row, len(frames)), d.snapshotKeys(len(frames), sdk)
	for i, frame := range frames {
		rows[i] = idbdump.Row{Key: key(i), Value: frameValue(frame, sdk)}
	}
	d.replace(replay.WAL, rows)
}

// withOwnRows returns a snapshot in which some keys have their own rows instead, from their last SET or DEL on.
func (d *draft) withOwnRows(snapshot, keys []string) []string {
	var own []int32
	spared := map[string]bool{}
	for _, key := range keys {
		spared[key] = true
		for _, i := range slices.Backward(d.old.History(key)) {
			r := &d.old.Log[i]
			replaces := r.Outcome == replay.Applied && (r.Name == "SET" || r.Name == "DEL")
			if !replaces || r.Name == "SET" {
				own = append(own, i)
			}
			if replaces {
				break
			}
		}
	}
	frames := slices.DeleteFunc(snapshot, func(frame string) bool {
		command := replay.Decode(idbdump.Value{Data: frame})
		return len(command) > 1 && spared[command[1]] && !strings.EqualFold(command[0], "DEL")
	})
	slices.Sort(own)
	for _, i := range own {
		frame, _ := d.old.Log[i].Value.Payload()
		frames = append(frames, frame)
	}
	return frames
}

// snapshotKeys chooses keys that sort before every row that can still arrive, and that no tab will reuse.
func (d *draft) snapshotKeys(count int, sdk replay.SDK) func(int) idbdump.Key {
	highest, numbered := 0.0, false
	for _, r := range d.old.Log {
		if n, ok := r.Key.Number(); ok {
			highest, numbered = n, true
		}
	}
	switch {
	// An old tab counts on from the highest number that it has seen, and never from below 0.
	case numbered && d.TabsOpen, !sdk.UsesTabIDs() && d.Shared && float64(count) > highest+1:
		return func(i int) idbdump.Key { return idbdump.NumberKey(float64(i - count)) }
	case !sdk.UsesTabIDs():
		return func(i int) idbdump.Key { return idbdump.NumberKey(float64(i)) }
	}
	return func(i int) idbdump.Key { return walKey(0, replay.SnapshotTag, float64(i)) }
}

func (d *draft) listErased(spared []string) {
	d.Lose("The history of every key: earlier values, times and tabs.")
	if _, expired, _ := d.old.Size(); expired > 0 {
		d.Lose("%s expired.", words.Counted(expired, "key", "that has", "that have"))
	}
	if unusable := d.old.Counts.Refused + d.old.Counts.Skipped; unusable > 0 {
		d.Lose("%s that replay refuses or skips.", words.Count(unusable, "unusable row"))
	}
	relative := 0
	slices.Sort(spared)
	for key, history := range d.old.Histories() {
		_, isSpared := slices.BinarySearch(spared, key)
		if !isSpared && slices.ContainsFunc(history, func(i int32) bool { return d.old.Log[i].Relative }) {
			if value := d.old.Lookup(key); value != nil && value.Deadline != 0 {
				relative++
			}
		}
	}
	if relative > 0 {
		d.Lose("The relative expiry time of %s, which becomes a fixed deadline.", words.Count(relative, "key"))
	}
	clients, twins := map[string]bool{}, 0
	for _, w := range d.old.Pending {
		if w.Twin >= 0 {
			clients[w.Client] = true
			twins++
		}
	}
	if len(clients) > 1 {
		d.Lose("The log rows that show the age of %s, and their order across %s.", words.Count(twins, "pending write"), words.Count(len(clients), "tab"))
	} else if twins > 0 {
		d.Lose("The log rows that show the age and order of %s.", words.Count(twins, "pending write"))
	}
}
