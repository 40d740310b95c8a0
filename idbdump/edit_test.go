package idbdump_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/internal/testtools/sim"
)

func TestKeysSortAsInABrowser(t *testing.T) {
	var keys []idbdump.Key
	const inOrder = `{"infinity":-1} -1.5 0 1 1e+21 {"infinity":1} {"date":-1} {"date":0}
		"" "\u0000" "a" "aa" "\u00e9" "\ud83d\ude00" "\uffff"
		{"base64":""} {"base64":"AA=="} {"base64":"/w=="} [] [0] [0,"a"] [1] ["a"] [[]]`
	for text := range strings.FieldsSeq(inOrder) {
		var key idbdump.Key
		if err := key.UnmarshalJSON([]byte(text)); err != nil || key.String() != text {
			t.Errorf("%s reads as %s: %v", text, key, err)
		}
		keys = append(keys, key)
	}
	if !slices.IsSorted(keys) {
		t.Errorf("got the order %v", slices.Sorted(slices.Values(keys)))
	}
}

func TestAnEditTouchesOnlyWhatItRead(t *testing.T) {
	edit := idbdump.Diff(sim.Parse("wal 1 SET k 1\nwal 3 SET k 3"), sim.Parse("wal 0 SET k 3"))
	for current, want := range map[string]string{
		"wal 1 SET k 1\nwal 2 SET new 1\nwal 3 SET k 3": "wal 0 SET k 3\nwal 2 SET new 1",
		"wal 1 SET k 1\nwal 3 SET k 4":                  "",
		"wal 1 SET k 1":                                 "",
		"wal 0 SET new 1\nwal 1 SET k 1\nwal 3 SET k 3": "",
	} {
		got, err := edit.Apply(sim.Parse(current))
		if errors.Is(err, idbdump.ErrBusy) != (want == "") || err == nil && got.Digest() != sim.Parse(want).Digest() {
			t.Errorf("%q: got %v, %v", current, got, err)
		}
	}
}

// Users' backups hold this format and this digest, so every later release must agree.
func TestTheReleasedDumpFormat(t *testing.T) {
	const dump = `{"format": "idbdump/1", "origin": "https://a.test", "database": "d", "version": 2,
 "captured_at": "2025-03-14T09:00:00.000Z",
 "undoes":"sha256:00","schemas":{"s":{"key_path":"id","auto_increment":true}},` +
		`"damage":[{"file":"f","offset":7,"problem":"p"}],"caveats":["c"],` +
		`"views":[{"store":"s","key":0,"buffer_bytes":9}],
 "stores": {
  "s": [
   {"key": 0, "value": {"base64": "/w=="}},
   {"key": {"date":1}, "value": {"json": {"a":1.5}}},
   {"key": "a", "value": {"tagged": {"$undefined":""}}},
   {"key": {"base64":"AA=="}, "value": {"unreadable": "why"}},
   {"key": [1,"b"], "value": {"text": "\ud800\u00e9"}}]},
 "left_out": {
  "s": [
   {"key": 0, "value": {"text": ""}}]}}
`
	db, err := idbdump.Read(strings.NewReader(dump))
	if err != nil {
		t.Fatal(err)
	}
	var written strings.Builder
	if err := idbdump.Write(&written, db); err != nil || written.String() != dump {
		t.Errorf("%v: wrote\n%s", err, &written)
	}
	if got := db.Digest(); got != "sha256:406902a17944f62a9f08882b5f8894186d26793836fa6b980dd6b8467ed9cb38" {
		t.Errorf("the digest is %s", got)
	}
}
