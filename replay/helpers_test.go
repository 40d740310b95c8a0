package replay_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// parseRows builds a browser's database from rows in the notation of [sim.Parse]. A semicolon also ends a row.
func parseRows(rows string) *idbdump.Database { return sim.Parse(strings.ReplaceAll(rows, ";", "\n")) }

func loadRows(rows string) *replay.Cache { return replay.Load(parseRows(rows), sim.At) }

// readRecorded reads the dump of a profile that a real SDK wrote.
func readRecorded(t *testing.T, profile string) *idbdump.Database {
	t.Helper()
	return readDump(t, "../fixtures/recorded/profiles/"+profile+".dump.json")
}

func readDump(t *testing.T, path string) *idbdump.Database {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	db, err := idbdump.Read(file)
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func mustParseSDK(t *testing.T, version string) replay.SDK {
	t.Helper()
	sdk, err := replay.ParseSDK(version)
	if err != nil {
		t.Fatal(err)
	}
	return sdk
}

func stringValue(text string) replay.Value { return replay.Value{Type: "string", Text: text} }

func checkState(t *testing.T, name string, got, want replay.State) {
	t.Helper()
	for _, key := range slices.Concat(got.Keys(), want.Keys()) {
		if !got.Lookup(key).Equal(want.Lookup(key)) {
			t.Errorf("%s: key %q is %+v, want %+v", name, key, got.Lookup(key), want.Lookup(key))
		}
	}
}

// checkPrinted compares a value, as fmt.Sprint gives it, with the expected text.
func checkPrinted(t *testing.T, name string, got any, want string) {
	t.Helper()
	if printed := fmt.Sprint(got); printed != want {
		t.Errorf("%.200s: got %.200s, want %s", name, printed, want)
	}
}
