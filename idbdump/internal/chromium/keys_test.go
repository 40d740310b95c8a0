package chromium

import (
	"testing"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
)

// ASCII is decoded eight units at a time, so each unit is tried at each place.
func TestEachUnitOfAStringKey(t *testing.T) {
	decoder := newRowDecoder(new(arena.Budget))
	for unit := range rune(0x200) {
		for at := range 17 {
			text := []rune("abcdefghijklmnopq")
			text[at] = unit
			stored, level := []byte{sortedString}, []byte{keyString, byte(len(text))}
			for _, r := range text {
				level = append(level, byte(r>>8), byte(r))
				if r < 0x7F {
					stored = append(stored, byte(r+1))
				} else {
					stored = append(stored, 0x80|byte(r>>8), byte(r))
				}
			}
			for _, got := range []idbdump.Key{decoder.sqliteKey(append(stored, 0)), decoder.levelKey(level)} {
				if want := idbdump.StringKey(string(text)); got != want {
					t.Fatalf("got %s, want %s", got, want)
				}
			}
		}
	}
}
