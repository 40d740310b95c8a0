package webkit

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump"
)

// FuzzValue checks that whatever decodes without an error can be written to a dump.
func FuzzValue(f *testing.F) {
	for seed := range uint64(16) {
		w := valueWriter{Rand: rand.New(rand.NewPCG(seed, 0)), major: seed, twoArrayEnds: seed >= 14}
		w.put(le(4, w.major))
		w.value(2)
		f.Add([]byte(w.String()))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		value := decodeToValue(string(data))
		isJSON := value.Kind == idbdump.JSON || value.Kind == idbdump.Tagged
		lenient := []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}
		if isJSON && !jsontext.Value(value.Data).IsValid(lenient...) {
			t.Fatalf("%.200q is not JSON", value.Data)
		}
	})
}

func FuzzKey(f *testing.F) {
	for seed := range uint64(12) {
		_, stored, old := randomKey(rand.New(rand.NewPCG(seed, 0)), 1)
		f.Add([]byte("\x00" + stored))
		if old != nil {
			f.Add([]byte(old.plist()))
			f.Add([]byte(old.gvariant()))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		key := idbdump.Key(decodeKey(nil, data))
		if key == "" {
			return
		}
		var readBack idbdump.Key
		if err := readBack.UnmarshalJSON([]byte(key.String())); err != nil || readBack != key {
			t.Fatalf("the key %s changes when it is written to a dump and read back: %v", key, err)
		}
	})
}

func FuzzKeyPath(f *testing.F) {
	pair := dictionary{"type": 2, "array": []dictionary{{"string": "a"}, {"string": "é"}}}
	for _, stored := range []string{safariKeyPath, pair.plist(), pair.gvariant(), pair.generic()} {
		f.Add([]byte(stored))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		path, ok := decodeKeyPath(data)
		if count := len(path.Paths); !ok && count > 0 || path.Array && count == 0 || !path.Array && count > 1 {
			t.Fatalf("got the impossible key path %+v, and %v", path, ok)
		}
	})
}

// FuzzOrigin checks that an origin has nothing in it that could be taken for a partition, a path or a second line.
func FuzzOrigin(f *testing.F) {
	f.Add(storedOrigin("https", "top.example", 0, false) + storedOrigin("http", "[::1]", 8080, true))
	f.Add("http_[%3A%3A1]_8080")
	f.Fuzz(func(t *testing.T, data string) {
		top, frame, _ := decodeOriginFile([]byte(data))
		for _, origin := range []string{top, frame, originOfFolder(data)} {
			if origin != "" && (strings.Count(origin, "/") != 2 || strings.ContainsAny(origin, "^ \n\x1b")) {
				t.Fatalf("got the origin %q", origin)
			}
		}
	})
}
