//go:build unix

package main

import (
	"os"
	"strings"
	"testing"
	"time"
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
	got, output, err := b.measure("-c", script)
	if err != nil || string(output) != "rows\n" {
		t.Fatalf("got the output %q and the error %v", output, err)
	}
	if got.time < 200*time.Millisecond || got.peakBytes < bufferBytes || got.peakBytes > 2*bufferBytes {
		t.Errorf("got %v, want at least 200ms and about 200 MB", got)
	}
}

func TestMeasureFailsIfTheProcessFails(t *testing.T) {
	b := &bench{program: "sh"}
	_, _, err := b.measure("-c", "printf 'out of %s' cheese >&2; exit 1")
	if err == nil || !strings.Contains(err.Error(), "out of cheese") {
		t.Errorf("got %v", err)
	}
}

func TestAWrongOutputFailsTheMeasurement(t *testing.T) {
	b := &bench{program: "echo"}
	if _, err := b.measureChecked(2, contains("right"), "right"); err != nil {
		t.Error(err)
	}
	if _, err := b.measureChecked(2, contains("right"), "wrong"); err == nil {
		t.Error("a wrong output was accepted")
	}
}

func TestTheMedianCostIsThatOfTheRunWithTheMedianTime(t *testing.T) {
	got := medianCost([]cost{{time: 9, peakBytes: 2}, {time: 1, peakBytes: 3}, {time: 4, peakBytes: 1}})
	if got != (cost{time: 4, peakBytes: 1}) {
		t.Errorf("got %#v", got)
	}
}
