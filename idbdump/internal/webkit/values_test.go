package webkit

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/clone"
	"recached/idbdump/internal/cursor"
)

const (
	version15 = "\x0f\x00\x00\x00"
	end       = "\xff\xff\xff\xff"
)

func latin1(text string) string { return le(4, uint64(len(text))|latin1Flag) + text }

func decodeToValue(stored string) idbdump.Value {
	key := idbdump.NumberKey(1)
	decoder := rowDecoder{kept: arena.New(new(arena.Budget))}
	return decoder.decode(key, []byte(stored), &idbdump.Schema{}).Value
}

func TestRandomValuesOfEveryVersionAreDecoded(t *testing.T) {
	versions := []valueWriter{
		{major: 5}, {major: 7}, {major: 9}, {major: 10}, {major: 12}, {major: 13}, {major: 14},
		{major: 12, twoArrayEnds: true}, {major: 12, minor: 1, twoArrayEnds: true},
		{major: 14, twoArrayEnds: true}, {major: 15, twoArrayEnds: true},
	}
	for seed := range uint64(1100) {
		w := versions[seed%uint64(len(versions))]
		w.Rand = rand.New(rand.NewPCG(seed, 0))
		w.put(le(4, w.minor<<24|w.major))
		want := w.value(0).Value(arena.New(new(arena.Budget)))
		stored := w.String()
		if got := decodeToValue(stored); got != want || got.Kind == idbdump.Unreadable {
			t.Fatalf("seed %d, version %d.%d: got %.200s, want %.200s", seed, w.major, w.minor, got.Data, want.Data)
		}
		// A value in one dialect can be a shorter or longer one in the other, where a version has two.
		if w.major == 12 || w.major == 14 {
			continue
		}
		for _, damaged := range []string{stored[:w.IntN(len(stored))], stored + "\x04"} {
			if got := decodeToValue(damaged); got.Kind != idbdump.Unreadable {
				t.Fatalf("seed %d: %d of %d bytes were read as %.200s", seed, len(damaged), len(stored), got.Data)
			}
		}
	}
}

func TestAViewOnPartOfItsBufferKeepsTheWritesInTheRest(t *testing.T) {
	const memory = "row*6\r\n$5\r\nDEDUP\r\n$1\r\nA\r\n$1\r\n7\r\n$3\r\nSET\r\n$1\r\nk\r\n$1\r\nv\r\n"
	for version, size := range map[uint64]int{7: 4, 15: 8} {
		view := "\x16\x02" + le(size, 0) + le(size, 3) + "\x15" + le(size, uint64(len(memory))) + memory
		got := decodeToValue(le(4, version) + view)
		if got.Kind != idbdump.Bytes || got.Data != "row" || int(got.Buffer) != len(memory) || got.Memory == nil {
			t.Errorf("version %d: got %+v", version, got)
		}
	}
}

func TestAnUnreadableValueSaysWhy(t *testing.T) {
	const huge = 1<<63 + 1
	emptyBuffer := "\x15" + le(8, 0)
	for _, c := range []struct{ name, stored, reason string }{
		{"newer version", "\x10\x00\x00\x00\x04", "format 16.0, and this build reads 1 to 15"},
		{"newer minor version", "\x0f\x00\x00\x01\x04", "format 15.1"},
		{"version 0", "\x00\x00\x00\x00\x04", "malformed"},
		{"nothing", "", "malformed"},
		{"Blob", version15 + "\x0f", "a Blob"},
		{"Blob after an array, in version 14", le(4, 14) + "\x1d\x01" + le(4, 0) + end + end + "\x0f", "a Blob"},
		{"unknown tag", version15 + "\x70", "tag 112"},
		{"unknown view", version15 + "\x16\x0d" + le(8, 0) + le(8, 0) + emptyBuffer, "kind 13"},
		{"cycle", version15 + "\x02" + latin1("self") + "\x13\x00" + end, "contains itself"},
		{"reference to nothing", version15 + "\x13\x00", "malformed"},
		{"reference to no text", version15 + "\x10\xfe\xff\xff\xff\x00", "malformed"},
		{"text longer than the data", version15 + "\x10" + le(4, 1<<30), "malformed"},
		{"buffer longer than the data", version15 + "\x15" + le(8, huge), "malformed"},
		{"BigInt longer than the data", version15 + "\x2f\x00" + end, "malformed"},
		{"view outside its buffer", version15 + "\x16\x02" + le(8, huge) + le(8, huge) + emptyBuffer, "malformed"},
		{"view on a number", version15 + "\x16\x02" + le(8, 0) + le(8, 0) + "\x06", "malformed"},
		{"views on views", version15 + strings.Repeat("\x16\x02"+le(8, 0)+le(8, 0), 5000), "malformed"},
		{"element past the length", version15 + "\x01" + le(4, 1) + le(4, 1) + "\x04" + end + end, "malformed"},
		{"element twice", version15 + "\x01" + le(4, 2) + strings.Repeat(le(4, 1)+"\x04", 2) + end + end, "malformed"},
		{"Map key without a value", version15 + "\x1e\x04\x1f" + end, "malformed"},
		{"unknown RegExp flag", version15 + "\x12" + latin1("a") + latin1("z"), "malformed"},
	} {
		if got := decodeToValue(c.stored); got.Kind != idbdump.Unreadable || !strings.Contains(got.Data, c.reason) {
			t.Errorf("%s: got %.100q, want the reason %q", c.name, got.Data, c.reason)
		}
	}
}

func TestNestingIsReadUpToItsLimit(t *testing.T) {
	nested := func(depth int) idbdump.Value {
		return decodeToValue(version15 + strings.Repeat("\x01"+le(4, 1)+le(4, 0), depth) + "\x04" +
			strings.Repeat(end+end, depth))
	}
	if got := nested(clone.MaxDepth); got.Kind != idbdump.JSON {
		t.Errorf("at the limit: %s", got.Data)
	}
	if got := nested(clone.MaxDepth + 1); got.Data != clone.ErrTooDeep.Error() {
		t.Errorf("past the limit: %.100s", got.Data)
	}
}

func TestAnArrayTakesNoMemoryForItsHoles(t *testing.T) {
	const want = `{"$sparse":[4294967295,{}]}`
	if got := decodeToValue(version15 + "\x01" + le(4, 1<<32-1) + end + end); got.Data != want {
		t.Errorf("got %.100s", got.Data)
	}
}

func TestASmallValueCannotGrowPastTheLimit(t *testing.T) {
	repeated := version15 + "\x1d\x10" + latin1(strings.Repeat("x", 1<<20)) +
		strings.Repeat("\x10\xfe\xff\xff\xff\x00", 300) + "\x20" + end
	if _, err := new(valueDecoder).decodeValue([]byte(repeated)); !errors.Is(err, arena.ErrValueTooLarge) {
		t.Errorf("a text that is referred to many times gave %v", err)
	}
	nulls := cursor.Cursor{Rest: []byte("\x1d" + strings.Repeat("\x04", 100) + "\x20" + end)}
	nearlyFull := valueDecoder{in: nulls, size: arena.MaxValue - 50*nodeCost}
	if _, err := nearlyFull.readValue(0); !errors.Is(err, arena.ErrValueTooLarge) {
		t.Errorf("very many small parts gave %v", err)
	}
}
