package replay_test

import (
	"encoding/base64"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"recached/replay"
)

func FuzzFrames(f *testing.F) {
	const maxSeedBytes = 400
	for _, v := range readVectors(f) {
		if len(v.Rows) > 1 && len(v.Rows[0])+len(v.Rows[1]) < maxSeedBytes {
			f.Add(v.Rows[0], v.Rows[1])
		}
	}
	f.Fuzz(func(t *testing.T, first, second []byte) { checkSnapshotLosesNothing(t, string(first), string(second)) })
}

func FuzzJSON(f *testing.F) {
	f.Add(`{"a":[1,9.097040631431023,"\u00e9"]}`, "$.a[1]", `{"b":-0,"a":null}`)
	f.Add(`1e-320`, "x.y", `18446744073709551616.5e3`)
	f.Fuzz(func(t *testing.T, doc, path, patch string) {
		checkSnapshotLosesNothing(t,
			replay.Encode("JSET", "k", "$", doc),
			replay.Encode("JSET", "k", path, patch),
			replay.Encode("JMERGE", "k", patch))
	})
}

func checkSnapshotLosesNothing(t *testing.T, frames ...string) {
	t.Helper()
	cache := loadFrames(frames, 1000)
	after := loadFrames(cache.Snapshot(), 1000).State()
	checkState(t, "after the snapshot", withSettableExpiryTimes(after), withSettableExpiryTimes(cache.State()))
}

func FuzzMobileEntry(f *testing.F) {
	for _, entry := range slices.Sorted(maps.Keys(sdkEntries)) {
		f.Add(entry)
	}
	f.Fuzz(func(t *testing.T, data string) {
		entry := loadEntries(data).Entries[0]
		if entry.Problem != nil {
			return
		}
		again := loadEntries(replay.EncodeEntry(entry.Subject, entry.Content)).Entries[0]
		if again.Problem != nil || again.Subject != entry.Subject || !again.Content.Equal(&entry.Content) {
			t.Fatalf("%+v became %+v", entry, again)
		}
	})
}

// FuzzState compares ReadState with a second, simpler reading of the same JSON.
// It also checks that each value is the same after it is written and read again.
func FuzzState(f *testing.F) {
	f.Add(`{"state":{"h":{"type":"hash","value":{"b":"2","a":{"base64":"/w=="}},"expires_at_ms":5}}}`)
	f.Add(`{"state":{"z":{"type":"zset","value":[["n","-0"],["m","1"],["m","1e3"]]}}}`)
	f.Add(`{"state":{"l":{"type":"list","value":["b","a","b"]},"s":{"type":"set","value":["b","a","b"]}}}`)
	f.Add(`{"state":{"t":{"type":"string","value":"é","expires_at_ms":0},"j":{"type":"json","value":"[1.50]"}}}`)
	f.Add(`{"state":{"k":{"type":"blob","value":""}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		state, err := replay.ReadState(strings.NewReader(text))
		want, isPlain := readPlainState(text)
		if isPlain {
			if err != nil {
				t.Fatal(err)
			}
			checkState(t, "as read", state, want)
		}
		for _, value := range state {
			written, err := value.MarshalJSON()
			if err != nil {
				t.Fatal(err)
			}
			var again replay.Value
			if err := again.UnmarshalJSON(written); err != nil || !again.Equal(&value) {
				t.Fatalf("%+v became %+v, with the error %v", value, again, err)
			}
		}
	})
}

// readPlainState reads a state without any code from the package under test.
// It returns false for text that is invalid, or that is too unusual for it.
func readPlainState(text string) (replay.State, bool) {
	var file struct {
		State map[string]struct {
			Type      string  `json:"type"`
			Content   any     `json:"value"`
			ExpiresAt *uint64 `json:"expires_at_ms"`
		} `json:"state"`
	}
	if json.Unmarshal([]byte(text), &file) != nil || file.State == nil {
		return nil, false
	}
	state := replay.State{}
	var reader plainReader
	for key, plain := range file.State {
		value := reader.value(plain.Type, plain.Content)
		if plain.ExpiresAt != nil {
			value.Deadline = max(*plain.ExpiresAt, 1)
		}
		state[key] = value
	}
	return state, !reader.gaveUp
}

// A plainReader converts decoded JSON to values.
type plainReader struct{ gaveUp bool }

// expect asserts the type of some decoded JSON, and gives up if it has another.
func expect[T any](r *plainReader, decoded any) T {
	result, ok := decoded.(T)
	r.gaveUp = r.gaveUp || !ok
	return result
}

func (r *plainReader) value(valueType string, content any) replay.Value {
	value := replay.Value{Type: valueType}
	pairs := map[string]string{}
	switch valueType {
	case "string", "json":
		value.Text = r.bytes(content)
	case "list", "set":
		for _, item := range expect[[]any](r, content) {
			value.Items = append(value.Items, r.bytes(item))
		}
		if valueType == "set" {
			value.Items = slices.Compact(slices.Sorted(slices.Values(value.Items)))
		}
	case "hash":
		for field, item := range expect[map[string]any](r, content) {
			pairs[field] = r.bytes(item)
		}
	case "zset":
		for _, item := range expect[[]any](r, content) {
			pair := expect[[]any](r, item)
			if len(pair) != 2 {
				r.gaveUp = true
				break
			}
			pairs[expect[string](r, pair[0])] = r.score(pair[1])
		}
	default:
		r.gaveUp = true
	}
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		value.Items = append(value.Items, name, pairs[name])
	}
	return value
}

func (r *plainReader) bytes(decoded any) string {
	if text, ok := decoded.(string); ok {
		return text
	}
	object := expect[map[string]any](r, decoded)
	encoded := expect[string](r, object["base64"])
	data, _ := base64.StdEncoding.DecodeString(encoded)
	r.gaveUp = r.gaveUp || len(object) != 1 || base64.StdEncoding.EncodeToString(data) != encoded
	return string(data)
}

// score handles only scores that are JSON numbers.
func (r *plainReader) score(decoded any) string {
	text := expect[string](r, decoded)
	var score float64
	err := json.Unmarshal([]byte(text), &score)
	r.gaveUp = r.gaveUp || err != nil || strings.Trim(text, "0123456789+-.eE") != ""
	return strconv.FormatFloat(score+0, 'f', -1, 64) // adding 0 turns -0 into 0
}
