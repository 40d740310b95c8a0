package replay_test

import (
	"encoding/base64"
	"errors"
	"io"
	"math"
	"os"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump"
	"recached/replay"
)

// A vector is a recording of the real engine of release 0.3.2: some log rows, and the result of replaying them.
type vector struct {
	Name     string       `json:"name"`
	Now      int64        `json:"now_ms"`
	Rows     [][]byte     `json:"rows"`
	Outcomes []string     `json:"outcomes"`
	State    replay.State `json:"state"`
}

func readVectors(t testing.TB) (all []vector) {
	t.Helper()
	file, err := os.Open("testdata/engine-vectors.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	decoder := jsontext.NewDecoder(file)
	for {
		var v vector
		err := json.UnmarshalDecode(decoder, &v)
		if errors.Is(err, io.EOF) {
			return all
		}
		if err != nil {
			t.Fatal(err)
		}
		for key, value := range v.State {
			v.State[key] = withBytesDecoded(t, value)
		}
		all = append(all, v)
	}
}

// withBytesDecoded decodes the base64 in which a vector gives every string that may be binary.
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

// loadFrames replays a log that has one row for each frame, at a time in Unix milliseconds.
func loadFrames[Frame string | []byte](frames []Frame, now int64) *replay.Cache {
	var rows []idbdump.Row
	for i, frame := range frames {
		rows = append(rows, idbdump.Row{Key: idbdump.NumberKey(float64(i)), Value: idbdump.Value{Data: string(frame)}})
	}
	return replay.Load((&idbdump.Database{Version: 3}).With(replay.WAL, rows), time.UnixMilli(now))
}

func TestEngineAgreesWithTheRealOne(t *testing.T) {
	all := readVectors(t)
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
		checkState(t, v.Name, cache.State(), v.State)
	}
}

func TestSnapshotReplaysToTheSameState(t *testing.T) {
	for _, v := range readVectors(t) {
		snapshot := loadFrames(v.Rows, v.Now).Snapshot()
		checkState(t, v.Name, loadFrames(snapshot, v.Now).State(), withSettableExpiryTimes(v.State))
	}
}

// withSettableExpiryTimes lowers each expiry time to the latest that a command can set.
func withSettableExpiryTimes(state replay.State) replay.State {
	lowered := replay.State{}
	for key, value := range state {
		value.Deadline = min(value.Deadline, math.MaxInt64)
		lowered[key] = value
	}
	return lowered
}
