package replay_test

import (
	"encoding/base64"
	"errors"
	"io"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump"
	"recached/replay"
)

// A vector is WAL rows and what the real 0.3.2 engine made of them.
type vector struct {
	Name     string       `json:"name"`
	Now      int64        `json:"now_ms"`
	Rows     [][]byte     `json:"rows"`
	Outcomes []string     `json:"outcomes"`
	State    replay.State `json:"state"`
}

func vectors(t testing.TB) (all []vector) {
	t.Helper()
	file, err := os.Open("testdata/engine-vectors.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for in := jsontext.NewDecoder(file); ; {
		var v vector
		if err := json.UnmarshalDecode(in, &v); errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatal(err)
		}
		for key, value := range v.State {
			v.State[key] = withBytesDecoded(t, value)
		}
		all = append(all, v)
	}
}

// withBytesDecoded undoes the base64 that vectors use for every value that may be binary.
func withBytesDecoded(t testing.TB, v replay.Value) replay.Value {
	decode := func(text *string) {
		data, err := base64.StdEncoding.DecodeString(*text)
		if err != nil {
			t.Fatal(err)
		}
		*text = string(data)
	}
	if v.Type == "string" {
		decode(&v.Text)
	}
	for i := range v.Items {
		if v.Type == "list" || v.Type == "hash" && i%2 == 1 {
			decode(&v.Items[i])
		}
	}
	return v
}

func loadFrames[Frame string | []byte](frames []Frame, now int64) *replay.Cache {
	var rows []idbdump.Row
	for i, frame := range frames {
		rows = append(rows, idbdump.Row{Key: idbdump.NumberKey(float64(i)), Value: idbdump.Value{Data: string(frame)}})
	}
	return replay.Load((&idbdump.Database{Version: 3}).With(replay.WAL, rows), time.UnixMilli(now))
}

func TestEngineAgreesWithTheRealOne(t *testing.T) {
	all := vectors(t)
	if len(all) != 356 {
		t.Fatalf("read %d vectors, want 356", len(all))
	}
	for _, v := range all {
		cache := loadFrames(v.Rows, v.Now)
		for i, record := range cache.Log {
			if record.Outcome.String() != v.Outcomes[i] {
				t.Errorf("%s: %q is %s (%v), want %s", v.Name, v.Rows[i], record.Outcome, record.Problem, v.Outcomes[i])
			}
		}
		state := cache.State()
		for _, key := range slices.Concat(state.Keys(), v.State.Keys()) {
			if got, want := state.Lookup(key), v.State.Lookup(key); !got.Equal(want) {
				t.Errorf("%s: key %q is %+v, want %+v", v.Name, key, got, want)
			}
		}
	}
}

func TestSnapshotReplaysToTheSameState(t *testing.T) {
	for _, v := range vectors(t) {
		state := loadFrames(loadFrames(v.Rows, v.Now).Snapshot(), v.Now).State()
		for _, key := range slices.Concat(state.Keys(), v.State.Keys()) {
			got, want := state.Lookup(key), v.State.Lookup(key)
			if !got.Same(want) || min(got.Deadline, 1<<63-1) != min(want.Deadline, 1<<63-1) {
				t.Errorf("%s: key %q is %+v, want %+v", v.Name, key, got, want)
			}
		}
	}
}
