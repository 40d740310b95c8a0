package playwright

import (
	"encoding/base64"
	"fmt"
	"math"

	"recached/idbdump/internal/clone"
	"recached/idbdump/internal/jstext"
)

// An encoder writes one value in Playwright's encoding, which values.go describes.
// It uses the older form of arrays and objects, because every release reads that.
type encoder struct {
	text []byte
	// containers counts the arrays and objects so far. Each needs an id of its own.
	containers int
}

func (e *encoder) write(n *clone.Node) {
	switch n.Type {
	case clone.Literal:
		e.writeLiteral(string(n.Data))
	case clone.Undefined:
		e.writeNamed("undefined")
	case clone.Number:
		e.writeNumber(n.Number)
	case clone.Date:
		e.text = fmt.Appendf(e.text, `{"d":%q}`, formatDate(n.Number))
	case clone.String:
		e.text = jstext.AppendQuoted(e.text, string(n.Data))
	case clone.Uint8Array:
		e.text = fmt.Appendf(e.text, `{"ta":{"b":"%s","k":"ui8"}}`, base64.StdEncoding.EncodeToString(n.Data))
	case clone.ArrayBuffer:
		e.text = fmt.Appendf(e.text, `{"ab":{"b":"%s"}}`, base64.StdEncoding.EncodeToString(n.Data))
	case clone.Array:
		e.writeContainer(encodedArray, n)
	case clone.Object:
		e.writeContainer(encodedObject, n)
	}
}

func (e *encoder) writeLiteral(literal string) {
	if literal == "null" {
		e.writeNamed(literal)
	} else {
		e.text = append(e.text, literal...)
	}
}

func (e *encoder) writeNamed(name string) { e.text = fmt.Appendf(e.text, `{"v":%q}`, name) }

func (e *encoder) writeNumber(number float64) {
	switch {
	case math.IsNaN(number):
		e.writeNamed("NaN")
	case math.IsInf(number, 1):
		e.writeNamed("Infinity")
	case math.IsInf(number, -1):
		e.writeNamed("-Infinity")
	case number == 0 && math.Signbit(number):
		e.writeNamed("-0")
	default:
		e.text = jstext.AppendNumber(e.text, number)
	}
}

func (e *encoder) writeContainer(kind string, n *clone.Node) {
	e.containers++
	id := e.containers
	e.text = fmt.Appendf(e.text, `{%q:[`, kind)
	for i, item := range n.Items {
		if i > 0 {
			e.text = append(e.text, ',')
		}
		if kind == encodedArray {
			e.write(item)
			continue
		}
		e.text = fmt.Appendf(e.text, `{"k":%s,"v":`, jstext.AppendQuoted(nil, n.Names[i]))
		e.write(item)
		e.text = append(e.text, '}')
	}
	e.text = fmt.Appendf(e.text, `],"id":%d}`, id)
}
