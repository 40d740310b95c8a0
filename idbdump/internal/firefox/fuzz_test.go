package firefox

import (
	"testing"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
)

func FuzzKeyAndValue(f *testing.F) {
	const header, end = "\x03\x00\x00\x00\x00\x00\xf1\xff", "\x00\x00\x00\x00\x13\x00\xff\xff"
	const letter, one = "\x01\x00\x00\x80\x04\x00\xff\xffa\x00\x00\x00\x00\x00\x00\x00", "\x01\x00\x00\x00\x00\x00\x00\x00"
	f.Add([]byte("\x60\xbf\xf0\x00\x00\x00\x00\x00\x00\x30b\x80\x6a"), []byte(header+"\x00\x00\x00\x00\x08\x00\xff\xff"+letter+letter+end))
	f.Add([]byte("\xf0\x40\x02"), []byte(header+"\x01\x00\x00\x00\x20\x00\xff\xff"+one+"\x00\x00\x00\x00\x1f\x00\xff\xff"+one+one+"\x00\x00\x00\x00\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, keyData, valueData []byte) {
		_, _ = unframe(valueData) // it may fail, but not crash
		var again idbdump.Key
		if key := idbdump.Key(decodeKey(keyData)); key != "" && (again.UnmarshalJSON([]byte(key.String())) != nil || again != key) {
			t.Fatalf("%s became %s", key, again)
		}
		node, err := parseValue(valueData)
		if err != nil {
			return
		}
		if value := node.Value(arena.New(new(arena.Budget))); value.Kind == idbdump.JSON && value.Data[0] == '{' && value.Fields() == nil {
			t.Fatalf("%q is not JSON", value.Data)
		}
	})
}
