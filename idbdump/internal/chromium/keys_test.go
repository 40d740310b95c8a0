package chromium

import (
	"reflect"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
)

func keyFromJSON(t *testing.T, text string) idbdump.Key {
	t.Helper()
	var key idbdump.Key
	if err := key.UnmarshalJSON([]byte(text)); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return key
}

func TestEachTypeOfKeyIsDecodedInBothFormats(t *testing.T) {
	const sixZeros = "\x00\x00\x00\x00\x00\x00"
	decoder := newRowDecoder(new(arena.Budget))
	for _, c := range []struct{ want, level, sqlite string }{
		{`1`, "\x03" + sixZeros + "\xf0\x3f", "\x10\xbf\xf0" + sixZeros},
		{`-1`, "\x03" + sixZeros + "\xf0\xbf", "\x10\x40\x0f\xff\xff\xff\xff\xff\xff"},
		{`0`, "\x03" + sixZeros + "\x00\x80", "\x10\x80\x00" + sixZeros}, // in LevelDB as -0, which is the same key
		{`{"date":5}`, "\x02" + sixZeros + "\x14\x40", "\x20\xc0\x14" + sixZeros},
		{`""`, "\x01\x00", "\x30\x00"},
		{`"a\u00e9\ud800"`, "\x01\x03\x00a\x00\xe9\xd8\x00", "\x30b\x80\xe9\xff\xd8\x00\x00"},
		{`{"base64":""}`, "\x06\x00", "\x40\x00"},
		{`{"base64":"AP8="}`, "\x06\x02\x00\xff", "\x40\x09\x00\xff" + sixZeros + "\x02"},
		{`{"base64":"MTIzNDU2Nzg="}`, "\x06\x0812345678", "\x40\x0912345678\x08"},
		{`{"base64":"MTIzNDU2Nzg5"}`, "\x06\x09123456789", "\x40\x0912345678\x099\x00" + sixZeros + "\x01"},
		{`[[],"a"]`, "\x04\x02\x04\x00\x01\x01\x00a", "\x50\x50\x00\x30b\x00\x00"},
	} {
		want := keyFromJSON(t, c.want)
		for stored, decode := range map[string]func([]byte) idbdump.Key{
			c.level:  decoder.levelDBKey,
			c.sqlite: decoder.sqliteKey,
		} {
			got := decode([]byte(stored))
			if got != want {
				t.Errorf("% X: got %q, want %s", stored, string(got), c.want)
			}
			if decode([]byte(stored[:len(stored)-1])) != "" || decode([]byte(stored+"\x00")) != "" {
				t.Errorf("% X is also accepted with a byte fewer or a byte more", stored)
			}
		}
	}
}

func TestWhatCannotBeAKeyIsRejected(t *testing.T) {
	const sixZeros = "\x00\x00\x00\x00\x00\x00"
	decoder := newRowDecoder(new(arena.Budget))
	for name, c := range map[string]struct{ level, sqlite string }{
		"unknown type":    {"\x05", "\x60"},
		"NaN":             {"\x03" + sixZeros + "\xf8\x7f", "\x10\xff\xf8" + sixZeros},
		"infinite date":   {"\x02" + sixZeros + "\xf0\x7f", "\x20\xff\xf0" + sixZeros},
		"impossible size": {"\x01\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01", "\x40\x01"},
		"nested too deeply": {
			strings.Repeat("\x04\x01", 2000) + "\x04\x00",
			strings.Repeat("\x50", 2001) + strings.Repeat("\x00", 2001),
		},
	} {
		if decoder.levelDBKey([]byte(c.level)) != "" || decoder.sqliteKey([]byte(c.sqlite)) != "" {
			t.Errorf("%s was accepted", name)
		}
	}
}

// ASCII is decoded eight units at a time, so this tries each unit at each position of a longer string.
func TestEachUnitAtEachPositionOfAStringKey(t *testing.T) {
	decoder := newRowDecoder(new(arena.Budget))
	for unit := range rune(0x200) {
		for position := range 17 {
			text := []rune("abcdefghijklmnopq")
			text[position] = unit
			sqlite := []byte{0x30}
			level := []byte{0x01, byte(len(text))}
			for _, r := range text {
				level = append(level, byte(r>>8), byte(r))
				if r < 0x7F {
					sqlite = append(sqlite, byte(r+1))
				} else {
					sqlite = append(sqlite, 0x80|byte(r>>8), byte(r))
				}
			}
			want := idbdump.StringKey(string(text))
			for _, got := range []idbdump.Key{decoder.sqliteKey(append(sqlite, 0)), decoder.levelDBKey(level)} {
				if got != want {
					t.Fatalf("got %s, want %s", got, want)
				}
			}
		}
	}
}

func TestAKeyPrefixWithIDsOfSeveralBytes(t *testing.T) {
	prefix, rest := splitKey([]byte("\x28" + "\x01\x02" + "\x03\x04\x05" + "\x01" + "rest")) // sizes 2, 3 and 1
	if prefix != (keyPrefix{database: 0x0201, store: 0x050403, index: 1}) || string(rest) != "rest" {
		t.Errorf("got %+v and %q", prefix, rest)
	}
}

func TestKeyPathsInTheLevelDBFormat(t *testing.T) {
	for stored, want := range map[string]idbdump.KeyPath{
		"\x00\x00\x00":                       {},
		"\x00\x00\x01\x02\x00i\x00d":         {Paths: []string{"id"}},
		"\x00\x00\x02\x02\x01\x00a\x01\x00b": {Paths: []string{"a", "b"}, Array: true},
		"\x00i\x00d":                         {Paths: []string{"id"}},
	} {
		got := levelDBKeyPath([]byte(stored))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("% X: got %+v, want %+v", stored, got, want)
		}
	}
}
