package replay_test

import (
	"strings"
	"testing"
	"time"

	"recached/idbdump"
	"recached/replay"
)

func FuzzFrames(f *testing.F) {
	for _, v := range vectors(f) {
		if len(v.Rows) > 1 && len(v.Rows[0])+len(v.Rows[1]) < 400 {
			f.Add(v.Rows[0], v.Rows[1])
		}
	}
	f.Fuzz(func(t *testing.T, first, second []byte) { snapshotHolds(t, string(first), string(second)) })
}

func FuzzJSON(f *testing.F) {
	f.Add(`{"a":[1,9.097040631431023,"\u00e9"]}`, "$.a[1]", `{"b":-0,"a":null}`)
	f.Add(`1e-320`, "x.y", `18446744073709551616.5e3`)
	f.Fuzz(func(t *testing.T, doc, path, patch string) {
		snapshotHolds(t, replay.Encode("JSET", "k", "$", doc), replay.Encode("JSET", "k", path, patch), replay.Encode("JMERGE", "k", patch))
	})
}

func snapshotHolds(t *testing.T, frames ...string) {
	cache := loadFrames(frames, 1000)
	before, after := cache.State(), loadFrames(cache.Snapshot(), 1000).State()
	for key := range before {
		if !before.Lookup(key).Same(after.Lookup(key)) || len(before) != len(after) {
			t.Fatalf("%v became %v", before, after)
		}
	}
}

func FuzzMobileEntry(f *testing.F) {
	for _, entry := range []string{
		"\x93\xa1k\x81\xa3Str\xc4\x02hi\xcf\x00\x00\x01\xa3\x18\x5c\x50\x00", "\x93\xa1k\x81\xa4Hash\x81\xa1f\xc4\x01v\xc0", "\x93\xa1k\x81\xa4List\x92\xc4\x01a\xc4\x01b\xc0",
		"\x93\xa1k\x81\xa3Set\x92\xa1a\xa1b\xc0", "\x93\xa1k\x81\xa4ZSet\x91\x92\xa1m\xcb\x3f\xf8\x00\x00\x00\x00\x00\x00\xc0", "\x93\xa1k\x81\xa4Json\xa7{\"a\":1}\xc0",
	} {
		if e := decodeEntry(entry); e.Problem != nil || replay.EncodeEntry(e.Subject, e.Content) != entry {
			f.Errorf("%q decodes to %+v", entry, e)
		}
		f.Add(entry)
	}
	f.Fuzz(func(t *testing.T, entry string) {
		if e := decodeEntry(entry); e.Problem == nil {
			if again := decodeEntry(replay.EncodeEntry(e.Subject, e.Content)); !again.Content.Equal(&e.Content) {
				t.Fatalf("%+v became %+v", e, again)
			}
		}
	})
}

func decodeEntry(entry string) replay.Entry {
	db := new(idbdump.Database).With(replay.KV, []idbdump.Row{{Key: idbdump.StringKey("k"), Value: idbdump.Value{Data: entry}}})
	return replay.Load(db, time.UnixMilli(1000)).Entries[0]
}

func FuzzState(f *testing.F) {
	f.Add(`{"state":{"h":{"type":"hash","value":{"a":{"base64":"/w=="}},"expires_at_ms":5},"z":{"type":"zset","value":[["m","1e3"]]}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		state, _ := replay.ReadState(strings.NewReader(text))
		for _, value := range state {
			var again replay.Value
			if written, err := value.MarshalJSON(); err != nil || again.UnmarshalJSON(written) != nil || !again.Equal(&value) {
				t.Fatalf("%+v became %+v: %v", value, again, err)
			}
		}
	})
}
