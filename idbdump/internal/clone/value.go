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
)

// Value returns n as a row's value.
func (n *Node) Value(kept *arena.Arena) idbdump.Value {
	switch n.Type {
	case String:
		return idbdump.Value{Kind: idbdump.Text, Data: kept.Keep(n.Data)}
	case Uint8Array:
		value := idbdump.Value{Kind: idbdump.Bytes, Data: kept.Keep(n.Data)}
		if n.Buffer > len(n.Data) {
			value.Buffer = uint32(n.Buffer)
		}
		return value
	}
	w := writer{kind: idbdump.JSON}
	err := w.write(*n, 0)
	if err == nil && w.kind == idbdump.Tagged {
		// Names are escaped only in a tagged value, which the first pass could not know.
		w.text, w.escapeNames = w.text[:0], true
		err = w.write(*n, 0)
	}
	if err != nil {
		return idbdump.UnreadableValue(err)
	}
	return idbdump.Value{Kind: w.kind, Data: kept.Keep(w.text)}
}

type writer struct {
	text        []byte
	kind        idbdump.Kind
	escapeNames bool
}

func (w *writer) write(n Node, depth int) error {
	switch {
	case depth > MaxDepth:
		return ErrTooDeep
	case len(w.text) > arena.MaxValue: // shared objects are written out each time they occur
		return arena.ErrValueTooLarge
	}
	switch n.Type {
	case Literal:
		w.text = append(w.text, n.Data...)
	case Undefined:
		w.tag("undefined", "")
	case Number:
		if spelling := spell(n.Number); spelling == "-0" || math.IsNaN(n.Number) || math.IsInf(n.Number, 0) {
			w.tag("number", spelling)
		} else {
			w.text = append(w.text, spelling...)
		}
	case Date:
		w.tag("date", spell(n.Number))
	case String:
		w.text = jstext.AppendQuoted(w.text, string(n.Data))
	case Uint8Array:
		w.tag("bytes", base64.StdEncoding.EncodeToString(n.Data))
	case ArrayBuffer:
		w.tag("buffer", base64.StdEncoding.EncodeToString(n.Data))
	case Array:
		return w.writeItems(n, '[', ']', depth)
	case Object:
		return w.writeItems(n, '{', '}', depth)
	}
	return nil
}

func (w *writer) writeItems(n Node, opening, closing byte, depth int) error {
	if len(slices.Compact(slices.Sorted(slices.Values(n.Names)))) < len(n.Names) { // no object has one name twice
		return ErrMalformed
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
		if err := w.write(*item, depth+1); err != nil {
			return err
		}
	}
	w.text = append(w.text, closing)
	return nil
}

func (w *writer) tag(name, text string) {
	w.kind = idbdump.Tagged
	w.text = fmt.Appendf(w.text, `{"$%s":"%s"}`, name, text)
}

func spell(n float64) string {
	switch {
	case math.IsNaN(n):
		return "NaN"
	case math.IsInf(n, 1):
		return "Infinity"
	case math.IsInf(n, -1):
		return "-Infinity"
	case n == 0 && math.Signbit(n):
		return "-0"
	}
	return string(jstext.AppendNumber(nil, n))
}
