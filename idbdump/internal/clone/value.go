package clone

import (
	"errors"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/internal/memory"
)

// Value converts n to the form in which a dump holds it. If a dump cannot hold n, the value is marked unreadable.
// The result's bytes are copied into kept.
func (n *Node) Value(kept *arena.Arena) idbdump.Value {
	if len(n.Data) > arena.MaxValue { // text can grow when it is converted to UTF-8
		return Unreadable(arena.ErrValueTooLarge, n.Data, kept.Budget)
	}
	switch n.Type {
	case String:
		return idbdump.Value{Kind: idbdump.Text, Data: kept.Keep(n.Data)}
	case Uint8Array:
		value := idbdump.Value{Kind: idbdump.Bytes, Data: kept.Keep(n.Data)}
		if len(n.Buffer) > len(n.Data) {
			value.Buffer = uint32(len(n.Buffer))
			value.Memory = kept.KeepFrames(n.Buffer)
		}
		return value
	}
	w := jsonWriter{kind: idbdump.JSON, limit: shortText}
	err := w.writeWhole(n)
	if errors.Is(err, arena.ErrValueTooLarge) {
		return n.longValue(kept)
	}
	return w.result(err, kept)
}

// shortText is the length up to which a text is written without measuring it first.
const shortText = 256 << 10

// longValue is [Node.Value] for a value whose text may be past the limit.
func (n *Node) longValue(kept *arena.Arena) idbdump.Value {
	sizes := newSizer()
	size, err := sizes.size(n, 0)
	if err != nil {
		kept.Waste(sizes.scanned)
		return idbdump.UnreadableValue(err)
	}
	if kept.SpendIfUnwanted(size) {
		return idbdump.Value{Kind: idbdump.JSON}
	}
	w := jsonWriter{kind: idbdump.JSON, limit: arena.MaxValue, text: memory.Resize(nil, size)[:0]}
	w.written = map[*Node]writtenPart{}
	err = w.writeWhole(n)
	if err != nil {
		kept.Waste(len(w.text))
	}
	return w.result(err, kept)
}
