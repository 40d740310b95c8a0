package firefox

import (
	"encoding/binary"
	"math"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/clone/clonetest"
)

// Pieces of serialized values. The tags are written out, so that the tests do not depend on the decoder's constants.
const (
	header      = "\x03\x00\x00\x00\x00\x00\xf1\xff"
	objectStart = "\x00\x00\x00\x00\x08\x00\xff\xff"
	end         = "\x00\x00\x00\x00\x13\x00\xff\xff"
	letterA     = "\x01\x00\x00\x80\x04\x00\xff\xffa\x00\x00\x00\x00\x00\x00\x00"
)

func word(n uint64) string           { return string(binary.LittleEndian.AppendUint64(nil, n)) }
func tagged(tag, data uint64) string { return word(tag<<32 | data) }
func padded(data string) string      { return data + strings.Repeat("\x00", (8-len(data)%8)%8) }
func int32Word(n int32) string       { return tagged(0xFFFF0003, uint64(uint32(n))) }
func buffer(data string) string {
	return tagged(0xFFFF001F, 0) + word(uint64(len(data))) + padded(data)
}
func reference(index uint64) string { return tagged(0xFFFF000D, index) }

func typedArray(elementType, length uint64, buffer string, offset uint64) string {
	return tagged(0xFFFF0020, elementType) + word(length) + buffer + word(offset)
}

func array(elements ...string) string {
	serialized := tagged(0xFFFF0007, uint64(len(elements)))
	for i, element := range elements {
		serialized += int32Word(int32(i)) + element
	}
	return serialized + end
}

func decodeToValue(serialized string) idbdump.Value {
	node, err := new(valueDecoder).decodeValue([]byte(serialized))
	if err != nil {
		return idbdump.UnreadableValue(err)
	}
	return node.Value(arena.New(new(arena.Budget)))
}

func TestEachTypeOfValueIsDecoded(t *testing.T) {
	resizableBuffer := tagged(0xFFFF0023, 0) + word(3) + word(9) + padded("abc")
	for _, c := range []struct {
		serialized string
		kind       idbdump.Kind
		data       string
	}{
		{tagged(0xFFFF0000, 0), idbdump.JSON, `null`},
		{tagged(0xFFFF0001, 0), idbdump.Tagged, `{"$undefined":""}`},
		{array(tagged(0xFFFF0002, 1), tagged(0xFFFF0002, 0)), idbdump.JSON, `[true,false]`},
		{int32Word(-7), idbdump.JSON, `-7`},
		{word(math.Float64bits(-1.5)), idbdump.JSON, `-1.5`},
		{word(math.Float64bits(math.Inf(-1))), idbdump.Tagged, `{"$number":"-Infinity"}`},
		{tagged(0xFFFF0005, 0) + word(math.Float64bits(5)), idbdump.Tagged, `{"$date":"5"}`},
		{tagged(0xFFFF0004, 1<<31|4) + padded("caf\xe9"), idbdump.Text, "café"},
		{tagged(0xFFFF0004, 3) + padded("\xac\x20\x3d\xd8\x00\xde"), idbdump.Text, "€😀"},
		{objectStart + int32Word(7) + array() + letterA + letterA + end, idbdump.JSON, `{"7":[],"a":"a"}`},
		{array(objectStart+end, reference(1)), idbdump.JSON, `[{},{}]`},
		{buffer("a"), idbdump.Tagged, `{"$buffer":"YQ=="}`},
		{typedArray(1, 8, buffer("12345678"), 0), idbdump.Bytes, "12345678"},
		{typedArray(1, 2, buffer("abcd"), 1), idbdump.Bytes, "bc"},
		{typedArray(1, math.MaxUint64, resizableBuffer, 1), idbdump.Bytes, "bc"},
		{typedArray(2, math.MaxUint64, resizableBuffer, 0), idbdump.Tagged, `{"$Int16Array":"YWI="}`},
		{tagged(0xFFFF0015, 1) + buffer("ab") + word(1), idbdump.Tagged, `{"$DataView":"Yg=="}`},
		{tagged(0xFFFF001E, 1<<31|1) + word(5), idbdump.Tagged, `{"$boxed":{"$bigint":"-5"}}`},
		{tagged(0xFFFF0006, 1|1<<6) + letterA, idbdump.Tagged, `{"$regexp":"/a/di"}`},
		{tagged(0xFFFF0007, 4e9) + letterA + letterA + end, idbdump.Tagged, `{"$sparse":[4000000000,{"a":"a"}]}`},
		// The items of a Map's key follow the whole of its value.
		{
			tagged(0xFFFF0011, 0) + objectStart + array(reference(1)) + letterA + int32Word(1) + end + end,
			idbdump.Tagged, `{"$map":[[{"a":1},[{"a":1}]]]}`,
		},
		// The older form has the length and the element type the other way round.
		{tagged(0xFFFF0010, 2) + word(1) + tagged(0xFFFF0009, 2) + padded("ab") + word(0), idbdump.Bytes, "ab"},
		// The array is object 0, the first Uint8Array is 1, and its buffer is 2.
		{
			array(typedArray(1, 1, buffer("ab"), 0), typedArray(1, 1, reference(2), 1)),
			idbdump.Tagged, `[{"$bytes":"YQ=="},{"$bytes":"Yg=="}]`,
		},
	} {
		serialized := header + c.serialized
		got := decodeToValue(serialized)
		if got.Kind != c.kind || got.Data != c.data {
			t.Errorf("got %+v, want %s", got, c.data)
		}
		for damaged := range clonetest.Damaged(c.serialized) {
			clonetest.CheckSurvivesADump(t, decodeToValue(header+damaged))
		}
		for size := range len(serialized) {
			cut := decodeToValue(serialized[:size])
			if cut.Kind != idbdump.Unreadable {
				t.Errorf("%s, cut to %d bytes: got %+v", c.data, size, cut)
			}
		}
	}
}

func TestSaysWhyAValueIsUnreadable(t *testing.T) {
	for name, c := range map[string]struct{ serialized, want string }{
		"Blob":               {tagged(0xFFFF8001, 0), "such as a Blob"},
		"unknown elements":   {typedArray(12, 1, buffer("ab"), 0), "unknown kind of typed array"},
		"length overflows":   {typedArray(7, 1<<61, buffer("ab"), 0), "malformed"},
		"key with no value":  {tagged(0xFFFF0011, 0) + letterA + end, "tag"},
		"member twice":       {tagged(0xFFFF0012, 0) + letterA + letterA + end, "malformed"},
		"contains itself":    {array(reference(0)), "contains itself"},
		"dangling reference": {array(reference(1)), "malformed"},
		"shortened string":   {tagged(0xFFFF0004, 1<<31|2) + padded("abc"), "malformed"},
		"view past the end":  {typedArray(1, 2, buffer("ab"), 1), "malformed"},
		"view on a string":   {typedArray(1, 1, letterA, 0), "malformed"},
		"words left over":    {letterA + letterA, "malformed"},
	} {
		got := decodeToValue(header + c.serialized)
		if got.Kind != idbdump.Unreadable || !strings.Contains(got.Data, c.want) {
			t.Errorf("%s: got %+v, want an unreadable value that mentions %q", name, got, c.want)
		}
	}
}
