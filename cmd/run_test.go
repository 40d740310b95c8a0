package cmd

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"recached/idbdump"
	"recached/internal/files"
	"recached/internal/testtools/sim"
)

// runWith runs a command line in this process, and fails the test unless it exits with that code.
func runWith(t *testing.T, env Environment, wantCode int, args ...string) string {
	t.Helper()
	var output strings.Builder
	env.Stdout, env.Stderr = &output, &output
	if code := Run(t.Context(), env, args...); code != wantCode {
		t.Fatalf("%q exited %d, want %d:\n%s", args, code, wantCode, &output)
	}
	return output.String()
}

func TestRunJudgesExpiryByTheClockThatItIsGiven(t *testing.T) {
	t.Parallel()
	expiry := time.Date(2031, time.May, 6, 7, 8, 9, 0, time.UTC)
	db := sim.Parse("wal 0,A,0 SET token t PXAT 1935817689000")
	db.CapturedAt = time.Time{}
	var dump bytes.Buffer
	if err := idbdump.Write(&dump, db); err != nil {
		t.Fatal(err)
	}
	for now, wantKey := range map[time.Time]bool{expiry.Add(-time.Second): true, expiry: false} {
		env := Environment{Stdin: bytes.NewReader(dump.Bytes()), Now: func() time.Time { return now }}
		output := runWith(t, env, exitDone, "replay", "-", "--json")
		if strings.Contains(output, `"token"`) != wantKey || !strings.Contains(output, now.Format(time.RFC3339)) {
			t.Errorf("at %v, replay printed %s", now, output)
		}
	}
}

func TestRunSavesTheBackupWhereItsEnvironmentSays(t *testing.T) {
	t.Parallel()
	state, dump := t.TempDir(), filepath.Join(t.TempDir(), "dump.json")
	if err := files.Copy("../fixtures/lost-edit.json", dump); err != nil {
		t.Fatal(err)
	}
	env := Environment{
		Getenv: func(name string) string { return map[string]string{"XDG_STATE_HOME": state}[name] },
		Now:    func() time.Time { return time.Date(2031, time.May, 6, 7, 8, 9, 0, time.UTC) },
	}
	runWith(t, env, exitDone, "repair", dump, "--yes")
	backups, _ := filepath.Glob(filepath.Join(state, "recached", "backups", "20310506T070809Z-*-repair-*.json"))
	if len(backups) != 1 {
		t.Errorf("the state folder has the backups %q, want one that is dated by the given clock", backups)
	}
}

func TestRunWithAnEmptyEnvironmentSeesNoBrowsersAndNoInput(t *testing.T) {
	t.Parallel()
	runWith(t, Environment{}, exitNoCache, "list")
	runWith(t, Environment{}, exitFailed, "inspect", "-")
	if output := runWith(t, Environment{}, exitDone); !strings.Contains(output, "Look at a cache:") {
		t.Errorf("with no arguments, it printed %s", output)
	}
}
