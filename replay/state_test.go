package replay_test

import (
	"strings"
	"testing"

	"recached/replay"
)

func TestValuesHaveTheDocumentedJSON(t *testing.T) {
	for text, value := range map[string]replay.Value{
		`{"type":"string","value":{"base64":"/w=="},"expires_at_ms":5}`: {Type: "string", Text: "\xff", Deadline: 5},
		`{"type":"json","value":"{\"a\":1}","expires_at_ms":null}`:      {Type: "json", Text: `{"a":1}`},
		`{"type":"list","value":["b","a"],"expires_at_ms":null}`:        {Type: "list", Items: []string{"b", "a"}},
		`{"type":"set","value":[],"expires_at_ms":null}`:                {Type: "set"},
		`{"type":"hash","value":{"f":"v"},"expires_at_ms":null}`:        {Type: "hash", Items: []string{"f", "v"}},
		`{"type":"zset","value":[["m","1.5"]],"expires_at_ms":null}`:    {Type: "zset", Items: []string{"m", "1.5"}},
	} {
		written, err := value.MarshalJSON()
		if err != nil || string(written) != text {
			t.Errorf("got %s and the error %v, want %s", written, err, text)
		}
		var read replay.Value
		if err := read.UnmarshalJSON([]byte(text)); err != nil || !read.Equal(&value) {
			t.Errorf("%s: got %+v and the error %v", text, read, err)
		}
	}
}

func TestReadStateRefusesWhatIsNoState(t *testing.T) {
	for _, text := range []string{
		"", "[]", `{"keys":{}}`, `{"state":{"k":{"type":"blob","value":""}}}`, `{"state":{"k":{"type":"string"}}}`,
		`{"state":{"k":{"type":"list","value":"a"}}}`, `{"state":{"k":{"type":"string","value":{"hex":"ff"}}}}`,
	} {
		if state, err := replay.ReadState(strings.NewReader(text)); err == nil {
			t.Errorf("%s: got %v", text, state)
		}
	}
}

func TestTheThreeWaysToCompareValues(t *testing.T) {
	doc := func(text string) *replay.Value { return &replay.Value{Type: "json", Text: text} }
	for _, c := range []struct {
		a, b                *replay.Value
		equal, same, agrees bool
	}{
		{nil, nil, true, true, true},
		{doc("1"), nil, false, false, false},
		{doc("1"), &replay.Value{Type: "json", Text: "1", Deadline: 5}, false, true, true},
		{doc("1"), &replay.Value{Type: "string", Text: "1"}, false, false, false},
		{doc(`{"a":1e+16,"b":2}`), doc(`{"b":2.0,"a":1e16}`), false, false, true},
		{doc("9007199254740993"), doc("9007199254740992"), false, false, false},
		{doc("{"), doc("["), false, false, false},
	} {
		if c.a.Equal(c.b) != c.equal || c.a.Same(c.b) != c.same || c.a.Agrees(c.b) != c.agrees {
			t.Errorf("%+v and %+v: want equal %t, same %t, agrees %t", c.a, c.b, c.equal, c.same, c.agrees)
		}
	}
}
