package replay_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/replay"
)

func TestTheSDKIsToldFromTheRows(t *testing.T) {
	for profile, want := range map[string]string{
		"sdk-schema1": "0.1.3 to 0.1.8",
		"sdk-schema2": "between 0.1.8 and 0.2.0",
		"sdk-0.2.1":   "0.2.1",
		"wide-rows":   "0.2.2 to 0.4",
		"two-tabs":    "0.5 or later",
	} {
		checkPrinted(t, profile, replay.Load(readRecorded(t, profile), sim.At).SDK().Name, want)
	}
	for rows, want := range map[string]string{
		"wal 0 SET k v; out A,0 A:0 SET k v": "0.5 or later",
		"meta client_id A":                   "0.2 or later",
		"":                                   "not shown by any row",
	} {
		checkPrinted(t, rows, loadRows(rows).SDK().Name, want)
	}
}

func TestParseSDK(t *testing.T) {
	for version, want := range map[string]string{
		"0.1": "true false", "0.2.1": "true false", "0.2": "false false", "0.4.99": "false false",
		"v0.5": "false true", "1.0.0": "false true",
	} {
		sdk := mustParseSDK(t, version)
		checkPrinted(t, version+" reads only text, uses tab ids", fmt.Sprint(sdk.ReadsOnlyText(), sdk.UsesTabIDs()), want)
	}
	for _, version := range []string{"", "5", "0.5.x", "0.100", "0.5.1.2", "0.1.2", "0.0"} {
		if _, err := replay.ParseSDK(version); err == nil {
			t.Errorf("%q was accepted", version)
		}
	}
}

// textCache returns a database whose rows are stored as text, which every SDK can read.
func textCache(version uint64, logRows, pendingWrites int) *idbdump.Database {
	var log, outbox []idbdump.Row
	textRow := func(number int, value idbdump.Value) idbdump.Row {
		value.Kind = idbdump.Text
		return idbdump.Row{Key: idbdump.NumberKey(float64(number)), Value: value}
	}
	for i := range logRows {
		log = append(log, textRow(i, sim.Frame("INCRBY", "k", "1")))
	}
	for i := range pendingWrites {
		outbox = append(outbox, textRow(i, sim.Envelope("A", i, "INCRBY", "k", "1")))
	}
	db := sim.Empty().With(replay.WAL, log).With(replay.Outbox, outbox)
	db.Version = version
	return db
}

func TestWhatEachSDKDoesAtAReload(t *testing.T) {
	for _, c := range []struct {
		sdk string
		db  *idbdump.Database
		// step is text in the list of steps, and dangers has text from each danger.
		step         string
		dangers      []string
		dependsOnSDK bool
	}{
		{sdk: "0.1.4", db: textCache(1, 1001, 0), step: "compact (0): this SDK never compacts"},
		{sdk: "0.1.8", db: textCache(1, 5, 0), step: "restore the outbox (0): this SDK has no outbox"},
		{sdk: "0.1.8", db: textCache(3, 1001, 4), step: "open (0): fails"},
		{sdk: "0.1.5", db: textCache(1, 1001, 0), step: "compact (1001): clears the log", dangers: []string{"erase all"}},
		{sdk: "0.2.0", db: textCache(3, 1001, 0), step: "then crashes", dangers: []string{"erase all 1,001 rows"}},
		{sdk: "0.2", db: textCache(3, 1001, 0), dangers: []string{"0.1.5 to 0.2.0"}, dependsOnSDK: true},
		{sdk: "0.2.1", db: textCache(1, 5, 0), step: "upgrades the database from version 1 to 3"},
		{sdk: "0.2.1", db: textCache(3, 1000, 0), step: "compact (0): not needed"},
		{sdk: "0.2.1", db: textCache(3, 1001, 0), step: "with a snapshot of 1 row", dangers: []string{"would compact"}},
		{
			sdk: "0.2.1", db: parseRows("wal 0 SET k v; out 0 A:0 SET k v"),
			step:    "replay (1): applies 0 log rows, refuses 0 and skips 1",
			dangers: []string{"ignore 1 log row and 1 pending write"},
		},
		{sdk: "0.3.3", db: textCache(3, 0, 4), step: "2 would stay on disk", dangers: []string{"delete 2 of 4"}},
		{sdk: "0.3", db: textCache(3, 0, 4), dangers: []string{"up to 0.3.3"}, dependsOnSDK: true},
		{sdk: "0.3", db: textCache(3, 0, 1), step: "1 would stay on disk"},
		{sdk: "0.3.2", db: parseRows("out 7 A:0 DEL a; out 8 A:1 DEL b"), dangers: []string{"would reverse the order"}},
		{sdk: "0.3.2", db: parseRows("out 0 A:0 DEL a; out 1 A:1 DEL b; out B,0 B:0 DEL c"), dangers: []string{"1 of 3"}},
		{sdk: "0.3.4", db: textCache(3, 0, 4), step: "restore the outbox (4): gives 4 pending writes new row numbers,"},
		{sdk: "0.4", db: textCache(3, 0, 0), step: "persist early writes (0): only SDK 0.5 and later have this step"},
		{sdk: "0.5", db: textCache(3, 0, 4), step: "restore the outbox (4): moves 4 pending writes"},
		{sdk: "0.5", db: sim.Empty().With(replay.Outbox, []idbdump.Row{{Key: "k"}}), step: "deletes 1 empty row"},
		{sdk: "0.5", db: textCache(4, 1001, 4), step: "open (0): fails"},
	} {
		reload := replay.Load(c.db, sim.At).StartUp(mustParseSDK(t, c.sdk))
		if steps := describeSteps(reload); !strings.Contains(steps, c.step) {
			t.Errorf("SDK %s: the steps lack %q:\n%s", c.sdk, c.step, steps)
		}
		if !slices.EqualFunc(reload.Dangers, c.dangers, strings.Contains) || reload.DependsOnSDK != c.dependsOnSDK {
			t.Errorf("SDK %s: got %q (depends on the SDK: %t), want %q", c.sdk, reload.Dangers, reload.DependsOnSDK, c.dangers)
		}
	}
}

func describeSteps(reload replay.StartUp) string {
	var text strings.Builder
	for _, step := range reload.Steps {
		fmt.Fprintf(&text, "%s (%d): %s\n", step.Name, step.Rows, step.Detail)
	}
	return text.String()
}

func stepNames(reload replay.StartUp) string {
	var names []string
	for _, step := range reload.Steps {
		names = append(names, step.Name)
	}
	return strings.Join(names, ", ")
}

func TestTheStepNamesThatProgramsMatch(t *testing.T) {
	cache := loadRows("")
	checkPrinted(t, "a reload", stepNames(cache.StartUp(cache.SDK())),
		"open, restore the outbox, replay, compact, persist early writes")
	checkPrinted(t, "a failed reload", stepNames(cache.StartUp(mustParseSDK(t, "0.1.8"))), "open")
}

func TestTheDroppedWritesAreThoseThatARealReloadLost(t *testing.T) {
	survived := map[string]bool{}
	for _, row := range readRecorded(t, "sdk-0.2.1-after-reload").Rows(replay.Outbox) {
		survived[row.Value.Data] = true
	}
	cache := replay.Load(readRecorded(t, "sdk-0.2.1-before-reload"), sim.At)
	var lost []idbdump.Key
	for _, write := range cache.Pending {
		if !survived[write.Value.Data] {
			lost = append(lost, write.Key)
		}
	}
	dropped := cache.StartUp(cache.SDK()).Dropped
	if len(lost) != 505 || !slices.Equal(dropped, lost) {
		t.Errorf("the forecast drops %d writes, and the real reload lost %d, or other ones", len(dropped), len(lost))
	}
}
