package cmd_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"recached/replay"
)

// outsideTheView is the text that rig.js puts in the unused part of a wide row's buffer. It stands for a secret.
const outsideTheView = "OUTSIDE-THE-VIEW"

func TestRecordedProfilesReadAsTheBrowserReadThem(t *testing.T) {
	dumps := must(filepath.Glob(recorded + "profiles/*.dump.json"))
	if len(dumps) != 14 {
		t.Fatalf("found %d recorded profiles, want 14", len(dumps))
	}
	for _, dump := range dumps {
		profile := strings.TrimSuffix(dump, ".dump.json")
		t.Run(filepath.Base(profile), func(t *testing.T) {
			u := newUser(t)
			defer u.staysUnchanged(profile)()
			want := readDump(dump)
			origin := "--origin=" + want.Origin
			u.sameRows(u.export("--profile", profile, origin), want)
			u.replaysTo(profile+".state.json", "--profile="+profile, origin)
			u.replaysTo(profile+".state.json", dump)
			commands := [][]string{{"list"}, {"inspect", "--wal", "--sessions"}, {"explain"}, {"recover"}, {"diff", dump}}
			for _, command := range commands {
				u.run(0, append(command, profile, origin, recordedAt)...).omits(outsideTheView)
			}
		})
	}
}

func TestTheSuggestedCommandRepairsEachRecordedFinding(t *testing.T) {
	dumps := must(filepath.Glob(recorded + "findings/*.json"))
	if len(dumps) != 10 {
		t.Fatalf("found %d recorded findings, want 10", len(dumps))
	}
	for _, original := range dumps {
		id := strings.TrimSuffix(filepath.Base(original), ".json")
		t.Run(id, func(t *testing.T) {
			u := newUser(t)
			dump := u.copyOf(original)
			report := decode[checkReport](u.run(3, "check", "--json", dump))
			found, _ := report.problems()
			if !slices.Equal(found, []string{id}) {
				t.Fatalf("check found %v", found)
			}
			repair := report.Findings[0].Fix
			u.runSuggested(repair)
			u.run(0, "check", dump)

			defer u.staysUnchanged(dump)()
			u.shell(repair + " --yes --json").exits(0).omits(changedJSON)
		})
	}
}

// Two recorded profiles show a cache before and after a real reload by SDK 0.2.1, so they can judge the forecast.
func TestExplainForecastsWhichWritesAnOldSDKsReloadDrops(t *testing.T) {
	u := newUser(t)
	const before = recorded + "profiles/sdk-0.2.1-before-reload"
	const danger = "505 of 1,010 pending writes"
	firstLine, _, _ := strings.Cut(u.run(0, "explain", before).out, "\n")
	if !strings.Contains(firstLine, danger) {
		t.Errorf("the danger does not come first: %s", firstLine)
	}
	u.run(0, "explain", before, "--sdk=0.5").omits(danger)

	type explained struct {
		StartUp replay.StartUp `json:"startup"`
	}
	dropped := decode[explained](u.run(0, "explain", before, "--json")).StartUp.Dropped
	survivors := pendingWrites(readDump(recorded + "profiles/sdk-0.2.1-after-reload.dump.json"))
	for _, row := range readDump(before + ".dump.json").Rows(replay.Outbox) {
		if slices.Contains(dropped, row.Key) == slices.Contains(survivors, row.Value.Data) {
			t.Fatalf("row %s: the forecast and the real reload disagree", row.Key)
		}
	}
}
