package clone

import (
	"errors"
	"runtime"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
)

// doubled returns [leaf, leaf] nested in itself, in which each array is there once and is referred to twice.
func doubled(leaf Node, times int) *Node {
	node := &leaf
	for range times {
		node = &Node{Type: Array, Items: []*Node{node, node}}
	}
	return node
}

func TestReferencesThatWouldPassTheLimitAreRefusedUnwritten(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	value := doubled(NewLiteral("null"), 60).Value(arena.New(new(arena.Budget)))
	runtime.ReadMemStats(&after)
	if value != idbdump.UnreadableValue(arena.ErrValueTooLarge) {
		t.Errorf("got %.80v", value.Data)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 32<<20 {
		t.Errorf("it allocated %d bytes", allocated)
	}
}

func TestALongTextIsTheSameAsItsShortParts(t *testing.T) {
	kept := arena.New(new(arena.Budget))
	for _, leaf := range []Node{
		NewLiteral("null"),
		{Type: String, Data: []byte("\"é\n😀<")},
		{Type: Uint8Array, Data: []byte("bytes")},
		{Type: Object, Names: []string{"$name"}, Items: []*Node{{Type: Date, Number: 5}}},
	} {
		want := doubled(leaf, 1).Value(kept)
		for range 15 {
			want.Data = "[" + want.Data + "," + want.Data + "]"
		}
		node := doubled(leaf, 16)
		if got := node.Value(kept); got != want {
			t.Errorf("got %.80s, want %.80s", got.Data, want.Data)
		}
		if size, err := newSizer().size(node, 0); err != nil || size > len(want.Data) || size < len(want.Data)*9/10 {
			t.Errorf("%.80s has %d bytes, and was measured as %d, %v", want.Data, len(want.Data), size, err)
		}
	}
}

func TestAPartThatComesAgainDeeperDownIsHeldToTheLimitOnNesting(t *testing.T) {
	nest := func(node *Node, levels int) *Node {
		for range levels {
			node = &Node{Type: Array, Items: []*Node{node}}
		}
		return node
	}
	part := nest(&Node{Type: String, Data: []byte(strings.Repeat("x", 2*shortText))}, 600)
	whole := Node{Type: Array, Items: []*Node{part, nest(part, 600)}}
	if got := whole.Value(arena.New(new(arena.Budget))); got != idbdump.UnreadableValue(ErrTooDeep) {
		t.Errorf("got %.80s", got.Data)
	}
}

func TestPartsAreCountedUpToTheLimit(t *testing.T) {
	parts := Parts(MaxParts - 1)
	if first, second := parts.Add(), parts.Add(); first != nil || !errors.Is(second, ErrTooManyParts) {
		t.Errorf("got %v and %v", first, second)
	}
}
