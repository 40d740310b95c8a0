// Package v8 decodes the values that Chromium stores: Blink's envelope around V8's serialization.
//
//	FF blink-format [FE trailer(12)] FF v8-format value
//
// The tags are those of V8's value-serializer.cc.
package v8

import (
	"encoding/binary"
	"fmt"
	"unicode/utf8"

	"recached/idbdump/internal/clone"
	"recached/idbdump/internal/cursor"
	"recached/idbdump/internal/jstext"
)

const (
	oldestFormat = 13
	newestFormat = 16
	// flagsFormat is the first in which a view has flags.
	flagsFormat = 14

	viewTracksBuffer = 1
)

var unsupported = map[byte]string{
	'Z': "a BigInt", 'z': "a BigInt", 'R': "a RegExp", ';': "a Map", '\'': "a Set", 'r': "an Error",
	'x': "a Boolean object", 'y': "a Boolean object", 'n': "a Number object", 's': "a String object",
	'\\': "a Blob, File or other browser object",
}

// A Decoder decodes one value at a time.
type Decoder struct {
	in     cursor.Cursor
	format uint64
	// A trailer follows the value, and lists the browser interfaces that it needs. Most are empty.
	hasTrailer  bool
	trailerSize uint32
	// objects are what a reference can point to, by number.
	objects []*clone.Node
	// buffer and view stand in for the first two objects, which spares most rows any allocation.
	buffer, view clone.Node
}

// Decode returns the value that data holds. It is valid until the next call, and as long as data is.
func (d *Decoder) Decode(data []byte) (*clone.Node, error) {
	d.in, d.objects = cursor.Cursor{Rest: data}, d.objects[:0]
	if err := d.header(); err != nil {
		return nil, err
	}
	node, err := d.value(0)
	if d.in.Failed || err == nil && !d.atEnd() {
		return nil, clone.ErrMalformed
	}
	return node, err
}

// atEnd reports whether the value has used up its bytes. One that ends early has a damaged tag or length.
func (d *Decoder) atEnd() bool {
	if d.hasTrailer {
		return uint64(len(d.in.Rest)) == uint64(d.trailerSize)
	}
	d.in.Skip(0) // old browsers padded a value to an even size
	return !d.in.More()
}

func (d *Decoder) header() error {
	if !d.in.Skip(0xFF) {
		return fmt.Errorf("it has an unknown value format, starting % X", d.in.Rest[:min(len(d.in.Rest), 4)])
	}
	d.format = d.in.Varint()
	d.hasTrailer = d.in.Skip(0xFE)
	if d.hasTrailer {
		if place := d.in.Take(12); place != nil { // its offset, and its size
			d.trailerSize = binary.BigEndian.Uint32(place[8:])
		}
	}
	if d.in.Skip(0xFF) { // else the value is older than Blink's own envelope
		d.format = d.in.Varint()
	}
	if d.in.Failed {
		return clone.ErrMalformed
	}
	if d.format < oldestFormat || d.format > newestFormat {
		return fmt.Errorf("it has V8 value format %d, and this build reads %d to %d; read it through the browser with --cdp",
			d.format, oldestFormat, newestFormat)
	}
	return nil
}

// next consumes any padding, and tag if it comes next. Zeros that no tag follows are not padding.
func (d *Decoder) next(tag byte) bool {
	for i, b := range d.in.Rest {
		if b == tag {
			d.in.Rest = d.in.Rest[i+1:]
			return true
		}
		if b != 0 {
			d.in.Rest = d.in.Rest[i:]
			break
		}
	}
	return false
}

func (d *Decoder) value(depth int) (*clone.Node, error) {
	if depth > clone.MaxDepth {
		return nil, clone.ErrTooDeep
	}
	for d.next('?') { // an object count, which readers ignore
		d.in.Varint()
	}
	node, err := d.tagged(d.in.Byte(), depth)
	if err == nil && node.Type == clone.ArrayBuffer && d.next('V') {
		return d.viewOn(node.Data)
	}
	return node, err
}

func (d *Decoder) tagged(tag byte, depth int) (*clone.Node, error) {
	switch tag {
	case 'B', 'C': // a buffer, or an immutable one
		return d.object(clone.Node{Type: clone.ArrayBuffer, Data: d.in.Sized()}), nil
	case '~': // a resizable buffer
		size, _ := d.in.Varint(), d.in.Varint()
		return d.object(clone.Node{Type: clone.ArrayBuffer, Data: d.in.Take(size)}), nil
	case 'D':
		return d.object(clone.Node{Type: clone.Date, Number: d.in.Float()}), nil
	case '^':
		if id := d.in.Varint(); id < uint64(len(d.objects)) {
			return d.objects[id], nil
		}
		return nil, clone.ErrMalformed
	case 'o':
		node := d.object(clone.Node{Type: clone.Object})
		return node, d.properties(node, '{', depth)
	case 'A', 'a':
		return d.array(tag == 'A', depth)
	}
	node, err := d.primitive(tag)
	if depth == 0 {
		d.view = node
		return &d.view, err
	}
	return new(node), err
}

func (d *Decoder) primitive(tag byte) (clone.Node, error) {
	switch tag {
	case '_':
		return clone.Node{Type: clone.Undefined}, nil
	case '0':
		return clone.Word("null"), nil
	case 'T':
		return clone.Word("true"), nil
	case 'F':
		return clone.Word("false"), nil
	case 'I':
		zigzag := uint32(d.in.Varint())
		return clone.Node{Type: clone.Number, Number: float64(int32(zigzag>>1) ^ -int32(zigzag&1))}, nil
	case 'U':
		return clone.Node{Type: clone.Number, Number: float64(uint32(d.in.Varint()))}, nil
	case 'N':
		return clone.Node{Type: clone.Number, Number: d.in.Float()}, nil
	case '"':
		return clone.Node{Type: clone.String, Data: jstext.FromLatin1(d.in.Sized())}, nil
	case 'c':
		if data := d.in.Sized(); len(data)%2 == 0 {
			return clone.Node{Type: clone.String, Data: jstext.AppendUTF16(nil, data, binary.LittleEndian)}, nil
		}
		return clone.Node{}, clone.ErrMalformed
	case 'S':
		if data := d.in.Sized(); utf8.Valid(data) {
			return clone.Node{Type: clone.String, Data: data}, nil
		}
		return clone.Node{}, clone.ErrMalformed
	case '-':
		return clone.Node{}, clone.ErrSparse
	}
	if what, known := unsupported[tag]; known {
		return clone.Node{}, clone.Unsupported(what)
	}
	return clone.Node{}, fmt.Errorf("it has an unknown value format, with V8 tag 0x%02X", tag)
}

// object gives a node the next number.
func (d *Decoder) object(node clone.Node) *clone.Node {
	var slot *clone.Node
	switch len(d.objects) {
	case 0:
		slot = &d.buffer
	case 1:
		slot = &d.view
	default:
		slot = new(clone.Node)
	}
	*slot = node
	d.objects = append(d.objects, slot)
	return slot
}

func (d *Decoder) viewOn(buffer []byte) (*clone.Node, error) {
	kind, offset, length := d.in.Byte(), d.in.Varint(), d.in.Varint()
	// Some releases wrote the flags before they raised the format.
	hasFlags := d.format >= flagsFormat || len(d.in.Rest) == 1
	if hasFlags && d.in.Varint()&viewTracksBuffer != 0 {
		length = uint64(len(buffer)) - offset
	}
	if kind != 'B' {
		return nil, clone.Unsupported("a view other than a Uint8Array")
	}
	view, err := clone.View(buffer, offset, length)
	return d.object(view), err
}

func (d *Decoder) array(dense bool, depth int) (*clone.Node, error) {
	node, length, end := d.object(clone.Node{Type: clone.Array}), d.in.Varint(), byte('@')
	if dense {
		end = '$'
		for range length {
			item, err := d.value(depth + 1)
			if err != nil {
				return nil, err
			}
			node.Items = append(node.Items, item)
		}
	}
	if err := d.properties(node, end, depth); err != nil {
		return nil, err
	}
	if d.in.Varint() != length {
		return nil, clone.ErrMalformed
	}
	if length != uint64(len(node.Items)) {
		return nil, clone.ErrSparse
	}
	return node, nil
}

func (d *Decoder) properties(node *clone.Node, end byte, depth int) error {
	count := uint64(0)
	for ; !d.next(end); count++ {
		if err := node.ReadProperty(func() (*clone.Node, error) { return d.value(depth + 1) }); err != nil {
			return err
		}
	}
	if d.in.Varint() != count {
		return clone.ErrMalformed
	}
	return nil
}
