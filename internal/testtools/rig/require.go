package rig

import (
	"errors"
	"os"
	"os/exec"
	"testing"
)

// noSkipsVariable turns a missing program into a failure, so that CI cannot pass by skipping.
const noSkipsVariable = "RECACHED_TEST_NO_SKIPS"

// SkipIfShort skips a test that starts a browser, or is slow for another reason, under go test -short.
func SkipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("skipped by -short: it starts a browser or a server, or is slow")
	}
}

// Require takes the error from starting a program. It skips the test if the program is not
// installed, and fails the test on any other error.
func Require(t testing.TB, err error) {
	t.Helper()
	missing := errors.Is(err, ErrNotInstalled) || errors.Is(err, exec.ErrNotFound)
	if missing && os.Getenv(noSkipsVariable) == "" {
		t.Skip("skipped: ", err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// RequireChromium skips the test under -short, and where no browser of Chromium's family is installed.
func RequireChromium(t testing.TB) {
	t.Helper()
	SkipIfShort(t)
	Require(t, ChromiumInstalled())
}

// RequireProgram skips the test under -short, and where the program is not installed.
func RequireProgram(t testing.TB, name string) {
	t.Helper()
	SkipIfShort(t)
	_, err := exec.LookPath(name)
	Require(t, err)
}

// SkipUnderRaceDetector skips a test whose values are so large that the race detector would make it take many minutes.
func SkipUnderRaceDetector(t testing.TB) {
	t.Helper()
	if RaceDetectorOn {
		t.Skip("skipped by -race: its values are too large")
	}
}
