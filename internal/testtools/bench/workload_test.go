//go:build unix

package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"recached/cmd"
	"recached/idbdump"
	"recached/internal/testtools/sim"
)

func dumpOf(t *testing.T, db *idbdump.Database) string {
	var dump bytes.Buffer
	if err := idbdump.Write(&dump, db); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "dump.json")
	if err := os.WriteFile(path, dump.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEachCheckAcceptsTheWorkloadAndNoOtherCache(t *testing.T) {
	work := newWorkload(600, 200)
	right := dumpOf(t, work.db)
	other := dumpOf(t, sim.Large(600, 199))
	for _, command := range readingCommands {
		if command == "recover" { // It needs a browser's files, and has the check of export.
			continue
		}
		for _, path := range []string{right, other} {
			args := []string{command, path}
			if command == "diff" {
				args = append(args, right)
			}
			var output bytes.Buffer
			env := cmd.Environment{Stdout: &output, Stderr: t.Output(), Getenv: os.Getenv, Now: time.Now}
			cmd.Run(t.Context(), env, args...)
			if err := work.checkerFor(command)(output.Bytes()); (err == nil) != (path == right) {
				t.Errorf("%s on the workload's own cache (%t): got %v", command, path == right, err)
			}
		}
	}
}
