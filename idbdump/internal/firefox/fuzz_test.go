package firefox

import (
	"testing"

	"recached/idbdump"
	"recached/idbdump/internal/clone/clonetest"
)

// FuzzKeyAndValue checks that whatever decodes without an error can be written to a dump.
func FuzzKeyAndValue(f *testing.F) {
	f.Add([]byte("\x60\xbf\xf0\x00\x00\x00\x00\x00\x00\x30b\x80\x6a"), []byte(header+objectStart+letterA+letterA+end))
	f.Add([]byte("\xf0\x40\x02"), []byte(header+typedArray(1, 1, buffer("a"), 0)))
	bigInt, regExp := tagged(0xFFFF001D, 1)+word(5), tagged(0xFFFF0006, 2)+letterA
	set := tagged(0xFFFF0012, 0) + bigInt + tagged(0xFFFF000A, 1) + end
	f.Add([]byte("\x30b"), []byte(header+tagged(0xFFFF0011, 0)+regExp+set+end))
	f.Fuzz(func(t *testing.T, keyData, valueData []byte) {
		_, _ = decompressStream(valueData) // it may fail, but must not panic

		key := idbdump.Key(decodeKey(nil, keyData))
		if key != "" && keyFromJSON(t, key.String()) != key {
			t.Fatalf("the key %s changes when it is written to a dump and read back", key)
		}
		value := decodeToValue(string(valueData))
		clonetest.CheckSurvivesADump(t, value)
		if value.Kind == idbdump.JSON && value.Data[0] == '{' && value.Fields() == nil {
			t.Fatalf("%q is not JSON", value.Data)
		}
	})
}
