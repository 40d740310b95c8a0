package jsondoc

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func mustParse(t *testing.T, text string) *Node {
	t.Helper()
	node, err := new(Parser).Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return node
}

func nestedArrays(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestDocumentsArePrintedAsSerdePrintsThem(t *testing.T) {
	for text, want := range map[string]string{
		`{ "b" : [ true , null ] , "a" : { } }`: `{"a":{},"b":[true,null]}`,
		`{"é":1,"z":2,"Z":3}`:                   `{"Z":3,"z":2,"é":1}`,
		`{"a":1,"a":2}`:                         `{"a":2}`,
		`"\u00e9\/<\u001F\b\n\"\ud83d\ude00"`:   `"é/<\u001f\b\n\"😀"`,
		nestedArrays(127):                       nestedArrays(127),
	} {
		if got := mustParse(t, text).String(); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestNumbersAreReadAndPrintedAsSerdeDoes(t *testing.T) {
	for text, want := range map[string]string{
		"18446744073709551615": "18446744073709551615",
		"-9223372036854775808": "-9223372036854775808",
		"18446744073709551616": "1.8446744073709552e+19",
		"-0":                   "-0.0",
		"1E3":                  "1000.0",
		"-2.50":                "-2.5",
		"1e15":                 "1000000000000000.0",
		"1e16":                 "1e+16",
		"1e-5":                 "0.00001",
		"0.000001":             "1e-6",
		"1e-320":               "1e-320",
		"1e-99999999999":       "0.0",
		"0e99999999999":        "0.0",
		"9.097040631431023":    "9.097040631431025", // recorded from the real engine, which does not round correctly
	} {
		if got := mustParse(t, text).String(); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestRoundTripStringKeepsANumberThatWouldDrift(t *testing.T) {
	const drifting = "9.097040631431020035" // its printed form reads back as a slightly different number
	node := mustParse(t, "[-"+drifting+",1.50]")
	if node.String() == mustParse(t, node.String()).String() {
		t.Fatalf("%s does not drift, so it tests nothing", node)
	}
	if got, want := node.RoundTripString(), "[-"+drifting+",1.5]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAParserRefusesInvalidJSONAndCanBeUsedAgain(t *testing.T) {
	var parser Parser
	for _, text := range []string{
		"", " ", "{", "[1,]", `{"a"}`, `{"a":1,}`, "1 2", "{} x", "01", "NaN", "'a'", `"\ud800"`, "\"\n\"",
		"1e309", "[-1e999]", nestedArrays(128),
	} {
		if node, err := parser.Parse(text); !errors.Is(err, errInvalid) {
			t.Errorf("%q: got %v and the error %v", text, node, err)
		}
		if _, err := parser.Parse("[1]"); err != nil {
			t.Errorf("after %q: %v", text, err)
		}
	}
}

// The cases are those of RFC 7386, appendix A.
func TestMergeFollowsRFC7386(t *testing.T) {
	for _, c := range []struct{ doc, patch, want string }{
		{`{"a":"b"}`, `{"a":"c"}`, `{"a":"c"}`},
		{`{"a":"b"}`, `{"b":"c"}`, `{"a":"b","b":"c"}`},
		{`{"a":"b"}`, `{"a":null}`, `{}`},
		{`{"a":"b","b":"c"}`, `{"a":null}`, `{"b":"c"}`},
		{`{"a":["b"]}`, `{"a":"c"}`, `{"a":"c"}`},
		{`{"a":"c"}`, `{"a":["b"]}`, `{"a":["b"]}`},
		{`{"a":{"b":"c"}}`, `{"a":{"b":"d","c":null}}`, `{"a":{"b":"d"}}`},
		{`{"a":[{"b":"c"}]}`, `{"a":[1]}`, `{"a":[1]}`},
		{`["a","b"]`, `["c","d"]`, `["c","d"]`},
		{`{"a":"b"}`, `["c"]`, `["c"]`},
		{`{"a":"foo"}`, `null`, `null`},
		{`{"a":"foo"}`, `"bar"`, `"bar"`},
		{`{"e":null}`, `{"a":1}`, `{"a":1,"e":null}`},
		{`[1,2]`, `{"a":"b","c":null}`, `{"a":"b"}`},
		{`{}`, `{"a":{"bb":{"ccc":null}}}`, `{"a":{"bb":{}}}`},
	} {
		doc := mustParse(t, c.doc)
		doc.Merge(mustParse(t, c.patch))
		if got := doc.String(); got != c.want {
			t.Errorf("%s with %s: got %s, want %s", c.doc, c.patch, got, c.want)
		}
	}
}

func TestPathsAreSplitIntoSteps(t *testing.T) {
	for path, want := range map[string][]Step{
		"":                        nil,
		"$":                       nil,
		"$.a[2].b c":              {{Name: "a"}, {Index: 2}, {Name: "b c"}},
		"a[+01]b":                 {{Name: "a"}, {Index: 1}, {Name: "b"}},
		"$$.*":                    {{Name: "$"}, {Name: "*"}},
		"[4294967295]":            {{Index: 4294967295}},
		strings.Repeat(".a", 128): slices.Repeat([]Step{{Name: "a"}}, 128),
	} {
		got, err := ParsePath(path, 32)
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %v and the error %v", path, got, err)
		}
	}
}

func TestMalformedPathsAreRefused(t *testing.T) {
	for _, path := range []string{
		"$.", "$..a", "a.", ".[0]", "[", "[0", "[]", "[-1]", "['a']", "[4294967296]", strings.Repeat(".a", 129),
	} {
		if steps, err := ParsePath(path, 32); !errors.Is(err, errBadPath) {
			t.Errorf("%q: got %v and the error %v", path, steps, err)
		}
	}
}

func TestSetFollowsAPathAndCheckPathPredictsIt(t *testing.T) {
	for _, c := range []struct {
		doc, path, want string
		wantErr         error
	}{
		{`{"a":1}`, "$", `7`, nil},
		{`null`, "$.a.b", `{"a":{"b":7}}`, nil},
		{`{"a":[0,{}]}`, "$.a[1].b", `{"a":[0,{"b":7}]}`, nil},
		{`[0]`, "$[1]", `[0]`, errPathNotFound},
		{`[0]`, "$.a", `[0]`, errPathNotFound},
		{`{"a":1}`, "$.a.b", `{"a":1}`, errPathNotFound},
		{`null`, "$.a[0]", `{"a":null}`, errPathNotFound},
	} {
		doc := mustParse(t, c.doc)
		steps, _ := ParsePath(c.path, 32)
		err := doc.CheckSettable(steps)
		if !errors.Is(err, c.wantErr) || doc.String() != c.doc {
			t.Errorf("checking %s in %s: got %s and the error %v", c.path, c.doc, doc, err)
		}
		err = doc.Set(steps, mustParse(t, "7"))
		if !errors.Is(err, c.wantErr) || doc.String() != c.want {
			t.Errorf("setting %s in %s: got %s and the error %v", c.path, c.doc, doc, err)
		}
	}
}
