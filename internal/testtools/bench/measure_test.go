//go:build unix

package main

import (
	"os"
	"strings"
	"testing"
	"time"

	"recached/idbdump"
	"recached/internal/testtools/sim"
)

func TestMain(m *testing.M) {
	if isMeasuringProcess() {
		os.Exit(runAndReportCost(os.Args[2:]))
	}
	os.Exit(m.Run())
}

func TestMeasureReportsTimeMemoryAndOutput(t *testing.T) {
	const bufferBytes = 200_000_000
	b := &bench{program: "sh"}
	script := "dd if=/dev/zero of=/dev/null bs=200000000 count=1; sleep 0.2; echo rows; exit 3"
	got, output, err := b.measure(1, "-c", script)
	if err != nil || string(output) != "rows\n" {
		t.Fatalf("got the output %q and the error %v", output, err)
	}
	if got.time < 200*time.Millisecond || got.peakBytes < bufferBytes || got.peakBytes > 2*bufferBytes {
		t.Errorf("got %v, want at least 200ms and about 200 MB", got)
	}
}

func TestMeasureFailsIfTheProcessFails(t *testing.T) {
	b := &bench{program: "sh"}
	_, _, err := b.measure(1, "-c", "printf 'out of %s' cheese >&2; exit 1")
	if err == nil || !strings.Contains(err.Error(), "out of cheese") {
		t.Errorf("got %v", err)
	}
}

func TestAnExportWithOtherRowsIsAnError(t *testing.T) {
	for pending, wantError := range map[int]bool{2: false, 1: true} {
		var script strings.Builder
		script.WriteString("#!/bin/sh\ncat <<'END'\n")
		if err := idbdump.Write(&script, sim.Large(20, pending)); err != nil {
			t.Fatal(err)
		}
		b := &bench{program: t.TempDir() + "/recached", rows: 20}
		if err := os.WriteFile(b.program, []byte(script.String()+"END\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		_, err := b.measureExport()
		if (err != nil) != wantError {
			t.Errorf("with %d pending writes, got the error %v", pending, err)
		}
	}
}

func TestTheMedianCostIsThatOfTheRunWithTheMedianTime(t *testing.T) {
	got := medianCost([]cost{{time: 9, peakBytes: 2}, {time: 1, peakBytes: 3}, {time: 4, peakBytes: 1}})
	if got != (cost{time: 4, peakBytes: 1}) {
		t.Errorf("got %#v", got)
	}
}
