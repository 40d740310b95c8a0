package clone

import (
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/jstext"
	"recached/idbdump/internal/tags"
	"recached/internal/memory"
)

// A jsonWriter writes a value as JSON. What JSON lacks is written as a tag, such as {"$date":"5"}.
type jsonWriter struct {
	text []byte
	// limit is the length past which it fails.
	limit int
	// kind changes from JSON to Tagged when the first tag is written.
	kind idbdump.Kind
	// escapeNames doubles the "$" at the start of a property name, so that it is not taken for a tag.
	escapeNames bool
	// written, if it is not nil, says where the larger parts lie in text. A part that comes again is then copied.
	written map[*Node]writtenPart
}

type writtenPart struct{ start, end, depth int }

func (w *jsonWriter) result(err error, kept *arena.Arena) idbdump.Value {
	if err != nil {
		return idbdump.UnreadableValue(err)
	}
	return idbdump.Value{Kind: w.kind, Data: kept.Keep(w.text)}
}

func (w *jsonWriter) writeWhole(n *Node) error {
	err := w.write(*n, 0)
	if err == nil && w.kind == idbdump.Tagged {
		// In a value with tags such as {"$date":"5"}, a property name that starts with "$" must be escaped. Only
		// the first pass could show that there are tags, so write the value again.
		w.text = w.text[:0]
		clear(w.written)
		w.escapeNames = true
		err = w.write(*n, 0)
		if err == nil && tags.Check(w.text) != nil { // such as a Set that has a member twice
			err = ErrMalformed
		}
	}
	if err == nil && len(w.text) > w.limit {
		err = arena.ErrValueTooLarge
	}
	return err
}

func (w *jsonWriter) write(n Node, depth int) error {
	switch {
	case depth > MaxDepth:
		return ErrTooDeep
	case len(w.text)+len(n.Data) > w.limit:
		return arena.ErrValueTooLarge
	case len(w.text) > shortText: // its measured size may have been too small
		w.text = memory.Grow(w.text, len(n.Data)+len(n.Items))
	}
	switch n.Type {
	case Literal:
		w.text = append(w.text, n.Data...)
	case Undefined:
		w.writeTag("undefined", "")
	case Number:
		text := tags.FormatNumber(n.Number)
		if text == "-0" || math.IsNaN(n.Number) || math.IsInf(n.Number, 0) {
			w.writeTag("number", text)
		} else {
			w.text = append(w.text, text...)
		}
	case Date:
		w.writeTag("date", tags.FormatNumber(n.Number))
	case String:
		w.text = jstext.AppendQuoted(w.text, memory.String(n.Data))
	case Uint8Array:
		w.writeBytes("bytes", n.Data)
	case ArrayBuffer:
		w.writeBytes("buffer", n.Data)
	case Array:
		return w.writeArray(n.inOrder(), depth)
	case Object:
		return w.writeItems(n, '{', '}', depth)
	case BigInt:
		w.writeTag("bigint", string(n.Data))
	case TypedArray:
		w.writeBytes(n.Constructor, n.Data)
	case RegExp:
		w.openTag("regexp")
		w.text = append(jstext.AppendQuoted(w.text, string(n.Data)), '}')
	case Boxed:
		w.openTag("boxed")
		return w.closeWith("}", w.write(*n.Items[0], depth))
	case Set:
		w.openTag("set")
		return w.closeWith("}", w.writeItems(n, '[', ']', depth))
	case Map:
		return w.writeMap(n, depth)
	}
	return nil
}

// writeArray writes a plain array as JSON does, and any other as its length and an object with its properties.
func (w *jsonWriter) writeArray(n *Node, depth int) error {
	if n.isPlainArray() {
		return w.writeItems(*n, '[', ']', depth)
	}
	w.openTag("sparse")
	w.text = fmt.Appendf(w.text, "[%d,", n.arrayLength())
	return w.closeWith("]}", w.writeItems(*n.asObject(), '{', '}', depth))
}

// writeMap writes a Map as a list of entries, each of which is a key and a value.
func (w *jsonWriter) writeMap(n Node, depth int) error {
	if len(n.Items)%2 != 0 {
		return ErrMalformed
	}
	w.openTag("map")
	w.text = append(w.text, '[')
	for i := 0; i < len(n.Items); i += 2 {
		if i > 0 {
			w.text = append(w.text, ',')
		}
		entry := Node{Type: Array, Items: n.Items[i : i+2]}
		if err := w.writeItems(entry, '[', ']', depth); err != nil {
			return err
		}
	}
	return w.closeWith("]}", nil)
}

// writeItems writes an array or an object between its two brackets.
func (w *jsonWriter) writeItems(n Node, opening, closing byte, depth int) error {
	distinctNames := slices.Compact(slices.Sorted(slices.Values(n.Names)))
	if len(distinctNames) < len(n.Names) {
		return ErrMalformed // a real object cannot have the same property twice
	}
	w.text = append(w.text, opening)
	for i, item := range n.Items {
		if i > 0 {
			w.text = append(w.text, ',')
		}
		if n.Type == Object {
			name := n.Names[i]
			if w.escapeNames && strings.HasPrefix(name, "$") {
				name = "$" + name
			}
			w.text = append(jstext.AppendQuoted(w.text, name), ':')
		}
		if err := w.writeItem(item, depth+1); err != nil {
			return err
		}
	}
	w.text = append(w.text, closing)
	return nil
}

func (w *jsonWriter) writeItem(item *Node, depth int) error {
	if w.written == nil {
		return w.write(*item, depth)
	}
	// Deeper down, the same part may pass the limit on nesting.
	if earlier, isWritten := w.written[item]; isWritten && depth <= earlier.depth {
		if len(w.text)+earlier.end-earlier.start > w.limit {
			return arena.ErrValueTooLarge
		}
		w.text = append(memory.Grow(w.text, earlier.end-earlier.start), w.text[earlier.start:earlier.end]...)
		return nil
	}
	start := len(w.text)
	err := w.write(*item, depth)
	if len(w.text)-start >= worthRemembering {
		w.written[item] = writtenPart{start, len(w.text), depth}
	}
	return err
}

// writeTag writes a tag whose text needs no escapes.
func (w *jsonWriter) writeTag(name, text string) {
	w.openTag(name)
	w.text = fmt.Appendf(w.text, `"%s"}`, text)
}

// writeBytes writes a tag whose text is base64.
func (w *jsonWriter) writeBytes(name string, data []byte) {
	w.openTag(name)
	w.text = base64.StdEncoding.AppendEncode(append(w.text, '"'), data)
	w.text = append(w.text, `"}`...)
}

func (w *jsonWriter) openTag(name string) {
	w.kind = idbdump.Tagged
	w.text = fmt.Appendf(w.text, `{"$%s":`, name)
}

// closeWith writes the closing brackets of a tag, and passes on the error from writing its content.
func (w *jsonWriter) closeWith(brackets string, err error) error {
	w.text = append(w.text, brackets...)
	return err
}
