package server

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"
)

// snapshotOfStrings has a key for each size.
func snapshotOfStrings(t *testing.T, sizes ...int) *bytes.Reader {
	t.Helper()
	var entries [][]any
	for i, size := range sizes {
		entries = append(entries, []any{string(rune('a' + i)), map[string][]byte{"Str": make([]byte, size)}, nil})
	}
	packed, err := msgpack.Marshal(entries)
	if err != nil {
		t.Fatal(err)
	}
	return bytes.NewReader(packed)
}

func TestEachKeyOfASnapshotIsHeldToTheLimit(t *testing.T) {
	for largest, want := range map[int]error{60_000: nil, 200_000: errEntryTooLarge} {
		r := newFilesReader([]string{"a"}, nil, time.Time{})
		r.current.maxEntry = 100_000
		if err := r.read(snapshotFile, "x.rdb", snapshotOfStrings(t, 60_000, 60_000, largest)); !errors.Is(err, want) {
			t.Errorf("with a key of %d bytes, got %v", largest, err)
		}
	}
}

func TestOnlyTheWantedKeysOfASnapshotCountTowardsItsLimit(t *testing.T) {
	for key, want := range map[string]error{"a": nil, "b": errTooMuch} {
		r := newFilesReader([]string{key}, nil, time.Time{})
		r.keys.snapshotBytes = maxReadBytes - 1000
		if err := r.read(snapshotFile, "x.rdb", snapshotOfStrings(t, 10, 2000)); !errors.Is(err, want) {
			t.Errorf("for the key %s, got %v", key, err)
		}
	}
}

func TestARecordPastTheLimitNamesIt(t *testing.T) {
	r := newFilesReader(nil, nil, time.Time{})
	err := r.read(appendOnlyFile, "x.aof", strings.NewReader(">1\r\n$4\r\nPING\r\n>1\r\n$70000000\r\n"))
	if err != nil || len(r.Damage) != 1 || !strings.Contains(r.Damage[0], "limit of 64 MiB") {
		t.Errorf("got %v, and the damage %q", err, r.Damage)
	}
}
