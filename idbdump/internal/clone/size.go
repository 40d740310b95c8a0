package clone

import (
	"encoding/base64"

	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/jstext"
)

// worthRemembering is the length of text from which a part is looked up, and not gone through again.
const worthRemembering = 256

// A sizer finds out how long a value's text will be, without writing it. A value of a hundred bytes can have a text of
// terabytes, since an object is stored once and written each time that it is referred to.
type sizer struct {
	// known holds the sizes of the larger parts so far.
	known map[*Node]int
	leaf  jsonWriter
	// scanned is the length of the text of the strings that it has gone through.
	scanned int
}

func newSizer() *sizer { return &sizer{known: map[*Node]int{}, leaf: jsonWriter{limit: shortText}} }

// size returns the length of n's text, or a little less. It fails once that is past [arena.MaxValue].
func (s *sizer) size(n *Node, depth int) (int, error) {
	if depth > MaxDepth {
		return 0, ErrTooDeep
	}
	if size, isKnown := s.known[n]; isKnown {
		return size, nil
	}
	size := s.ownSize(n)
	if n.Type != Boxed {
		depth++
	}
	for _, item := range n.Items {
		itemSize, err := s.size(item, depth)
		if err != nil {
			return 0, err
		}
		size += itemSize
		if size > arena.MaxValue {
			return 0, arena.ErrValueTooLarge
		}
	}
	if size >= worthRemembering {
		s.known[n] = size
	}
	return size, nil
}

// ownSize is the length of n's text without that of its items.
func (s *sizer) ownSize(n *Node) int {
	switch n.Type {
	case String, RegExp:
		size := jstext.QuotedSize(n.Data)
		s.scanned += size
		return size
	case Uint8Array, ArrayBuffer, TypedArray:
		return len(`{"$bytes":""}`) + base64.StdEncoding.EncodedLen(len(n.Data))
	case Literal, BigInt:
		return len(n.Data)
	case Undefined, Number, Date:
		s.leaf.text = s.leaf.text[:0]
		_ = s.leaf.write(*n, 0) // these cannot fail
		return len(s.leaf.text)
	}
	size := len(n.Items) + 1 // brackets and commas
	for _, name := range n.Names {
		size += len(name) + len(`"":`)
	}
	return size
}
