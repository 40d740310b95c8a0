package chromium

import (
	"testing"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
)

func FuzzValue(f *testing.F) {
	const header = "\xff\x15\xfe\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\xff\x10"
	for _, value := range []string{
		header + "B\x03abcVB\x01\x01\x00", header + "~\x02\x04abVB\x00\x00\x03", header + "\x00c\x02\x00\xd8", "\xff\x11\x01\x05\x00", "\xff\x11\x02\x04\x0c\xff\x0dI\x02",
		header + "o\"\x01aA\x02_N\x00\x00\x00\x00\x00\x00\xf8\x7f$\x00\x02\"\x02$b^\x01{\x02", header + "a\x01I\x00D\x00\x00\x00\x00\x00\x00\x14\x40@\x01\x01",
	} {
		f.Add([]byte(value))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		value := newRowDecoder(new(arena.Budget)).value(data, idbdump.NumberKey(1), &idbdump.Schema{KeyPath: idbdump.KeyPath{Paths: []string{"a.id"}}, AutoIncrement: true})
		if (value.Kind == idbdump.JSON || value.Kind == idbdump.Tagged) && value.Data[0] == '{' && value.Fields() == nil {
			t.Fatalf("%q is not JSON", value.Data)
		}
	})
}

func FuzzKeys(f *testing.F) {
	f.Add([]byte("\x04\x02\x03\x00\x00\x00\x00\x00\x00\xf0\x3f\x01\x01\x00a"))
	f.Add([]byte("\x50\x10\xbf\xf0\x00\x00\x00\x00\x00\x00\x30b\x80\xe9\x00\x40\x09abcdefgh\x03\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		decoder := newRowDecoder(new(arena.Budget))
		for _, key := range []idbdump.Key{decoder.levelKey(data), decoder.sqliteKey(data)} {
			var again idbdump.Key
			if key != "" && (again.UnmarshalJSON([]byte(key.String())) != nil || again != key) {
				t.Fatalf("%s became %s", key, again)
			}
		}
		levelKeyPath(data)
		blobsIn(data, "", 1)
		undoEntry(data)
		databaseName(data)
	})
}
