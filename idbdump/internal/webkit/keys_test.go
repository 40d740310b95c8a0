package webkit

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/idbdump/internal/jstext"
	"recached/idbdump/internal/keycode"
)

// randomKey returns a key, its stored form without the version, and the dictionary that old releases stored instead.
// The dictionary is nil if they could not store the key.
func randomKey(random *rand.Rand, depth int) (idbdump.Key, string, dictionary) {
	number := math.Round(random.NormFloat64() * 1e6)
	text := randomText(random)
	switch kind := random.IntN(6); {
	case kind == 0:
		return idbdump.NumberKey(number / 8), "\x20" + double(number/8), dictionary{"type": 4, "number": number / 8}
	case kind == 1:
		date := idbdump.Key(keycode.AppendFloat(nil, keycode.Date, number))
		return date, "\x40" + double(number), dictionary{"m_type": 3, "number": number}
	case kind == 2:
		return idbdump.Key(keycode.AppendBinary(nil, []byte(text))), "\x80" + le(8, uint64(len(text))) + text, nil
	case kind == 3 || depth == 3:
		stored := "\x60" + le(4, uint64(len(utf16LE(text))/2)) + utf16LE(text)
		if jstext.WellFormed(text) != text {
			return idbdump.StringKey(text), stored, nil
		}
		return idbdump.StringKey(text), stored, dictionary{"null": false, "type": 2, "string": text}
	}
	keys := make([]idbdump.Key, random.IntN(4))
	stored := "\xa0" + le(8, uint64(len(keys)))
	elements := []dictionary{}
	for i := range keys {
		key, storedElement, old := randomKey(random, depth+1)
		keys[i] = key
		stored += storedElement
		if old != nil {
			elements = append(elements, old)
		}
	}
	if len(elements) < len(keys) {
		return idbdump.ArrayKey(keys...), stored, nil
	}
	return idbdump.ArrayKey(keys...), stored, dictionary{"type": 1, "array": elements}
}

func TestRandomKeysAreDecodedInEachEncoding(t *testing.T) {
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		want, stored, old := randomKey(random, 0)
		encodings := []string{"\x00" + stored}
		if old != nil {
			encodings = append(encodings, old.plist(), old.gvariant())
		}
		for _, encoded := range encodings {
			if got := idbdump.Key(decodeKey(nil, []byte(encoded))); got != want {
				t.Fatalf("seed %d: %q gave %q, want %s", seed, encoded, string(got), want)
			}
		}
		if cut := encodings[0][:random.IntN(len(encodings[0]))]; decodeKey(nil, []byte(cut)) != nil {
			t.Fatalf("seed %d: %q was read although it is cut short", seed, cut)
		}
	}
}

func TestAMalformedKeyIsRejected(t *testing.T) {
	nested := func(depth int) string { return "\x00" + strings.Repeat("\xa0"+le(8, 1), depth) + "\x20" + double(1) }
	if decodeKey(nil, []byte(nested(keycode.MaxDepth))) == nil {
		t.Error("a key at the limit of nesting was rejected")
	}
	for name, stored := range map[string]string{
		"empty":                       "",
		"newer version":               "\x01\x20" + double(1),
		"WebKit's lowest key":         "\x00\x00",
		"NaN":                         "\x00\x20" + double(math.NaN()),
		"infinite date":               "\x00\x40" + double(math.Inf(1)),
		"bytes left over":             "\x00\x20" + double(1) + "\x00",
		"string longer than the data": "\x00\x60" + end + "a\x00",
		"binary longer than the data": "\x00\x80" + end + end + "a",
		"array longer than the data":  "\x00\xa0" + end + end + "\x20" + double(1),
		"nested too deeply":           nested(keycode.MaxDepth + 1),
		"old key without its value":   dictionary{"type": 4}.plist(),
		"old key of an unknown type":  dictionary{"type": 5, "number": 1.5}.plist(),
	} {
		if got := decodeKey(nil, []byte(stored)); got != nil {
			t.Errorf("%s: got %.100q", name, got)
		}
	}
}
