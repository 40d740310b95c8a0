package playwright

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
)

func TestEachEncodedValueIsDecoded(t *testing.T) {
	for _, c := range []struct {
		encoded string
		kind    idbdump.Kind
		data    string
	}{
		{`"\ud800"`, idbdump.Text, "\xed\xa0\x80"},
		{`["a",1,["a"],true,{"v":"null"}]`, idbdump.JSON, `[1,[],true,null]`},
		{`{"a":[1,{"a":[],"id":2}],"id":1}`, idbdump.JSON, `[1,[]]`},
		{`["o","b",1,"a",["o"]]`, idbdump.JSON, `{"b":1,"a":{}}`},
		{`{"o":[{"k":"v","v":"undefined"}],"id":1}`, idbdump.JSON, `{"v":"undefined"}`},
		{`{"v":"undefined"}`, idbdump.Tagged, `{"$undefined":""}`},
		{`{"v":"-0"}`, idbdump.Tagged, `{"$number":"-0"}`},
		{`{"v":"-Infinity"}`, idbdump.Tagged, `{"$number":"-Infinity"}`},
		{`{"d":"1970-01-01T00:00:01.005Z"}`, idbdump.Tagged, `{"$date":"1005"}`},
		{`{"ab":{"b":"AQI="}}`, idbdump.Tagged, `{"$buffer":"AQI="}`},
		{`{"ta":{"b":"AQI=","k":"ui8"}}`, idbdump.Bytes, "\x01\x02"},
	} {
		node, err := decode(nil, jsontext.Value(c.encoded))
		if err != nil {
			t.Errorf("%s: %v", c.encoded, err)
			continue
		}
		got := node.Value(arena.New(new(arena.Budget)))
		if got.Kind != c.kind || got.Data != c.data {
			t.Errorf("%s: got %+v, want %s", c.encoded, got, c.data)
		}
	}
}

func TestPlainJSONIsNotTakenForTheEncoding(t *testing.T) {
	const plain = `["a",{"v":"undefined"},null]`
	node, err := decode(jsontext.Value(plain), nil)
	if err != nil {
		t.Fatal(err)
	}
	got := node.Value(arena.New(new(arena.Budget)))
	if got.Kind != idbdump.JSON || got.Data != plain {
		t.Errorf("got %+v", got)
	}
}

func TestABadEncodedValueIsAnError(t *testing.T) {
	for encoded, want := range map[string]string{
		`["m"]`:                          "a Map or a Set",
		`{"ref":1}`:                      "a reference",
		`{"ta":{"b":"AQI=","k":"ui16"}}`: "another special value",
		`["o","name"]`:                   "malformed",
		`{"o":[{"k":"name"}]}`:           "malformed",
		`{"ab":{}}`:                      "malformed",
		`{"ab":{"b":"*"}}`:               "base64",
		`{"d":"soon"}`:                   "soon",
		`["a",1`:                         "EOF",
	} {
		_, err := decode(nil, jsontext.Value(encoded))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error that mentions %q", encoded, err, want)
		}
	}
}
