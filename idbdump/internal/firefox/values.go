package firefox

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"

	"recached/idbdump/internal/clone"
	"recached/idbdump/internal/cursor"
	"recached/idbdump/internal/jstext"
)

// SpiderMonkey serializes a value as 64-bit words, each a double or else a tag above 32 bits of data.
// The tags are those of its StructuredClone.cpp.
const (
	tagLastDouble      = 0xFFF00000
	tagHeader          = 0xFFF10000
	tagNull            = 0xFFFF0000
	tagUndefined       = 0xFFFF0001
	tagBoolean         = 0xFFFF0002
	tagInt32           = 0xFFFF0003
	tagString          = 0xFFFF0004
	tagDate            = 0xFFFF0005
	tagArray           = 0xFFFF0007
	tagObject          = 0xFFFF0008
	tagOldBuffer       = 0xFFFF0009
	tagReference       = 0xFFFF000D
	tagOldTypedArray   = 0xFFFF0010
	tagEnd             = 0xFFFF0013
	tagBuffer          = 0xFFFF001F
	tagTypedArray      = 0xFFFF0020
	tagResizableBuffer = 0xFFFF0023
	tagImmutableBuffer = 0xFFFF0025

	latin1Flag     = 1 << 31
	uint8Elements  = 1
	trackingLength = math.MaxUint64
)

type decoder struct {
	in cursor.Cursor
	// objects are what a reference can point to, by number.
	objects []*clone.Node
}

func parseValue(data []byte) (*clone.Node, error) {
	d := decoder{in: cursor.Cursor{Rest: data}}
	d.skip(tagHeader)
	node, err := d.value(0)
	// A value that ends before its bytes do has a damaged tag or length.
	if d.in.Failed || err == nil && d.in.More() {
		return nil, clone.ErrMalformed
	}
	return node, err
}

func (d *decoder) word() uint64 { return d.in.LittleEndian(8) }

func (d *decoder) skip(tag uint32) bool {
	found := len(d.in.Rest) >= 8 && binary.LittleEndian.Uint32(d.in.Rest[4:]) == tag
	if found {
		d.word()
	}
	return found
}

func (d *decoder) padded(size uint64) []byte {
	data := d.in.Take(size)
	if d.in.LittleEndian(int(-size%8)) != 0 { // a length that has shrunk leaves data in the padding
		d.in.Fail()
	}
	return data
}

func (d *decoder) object(node clone.Node) *clone.Node {
	d.objects = append(d.objects, &node)
	return &node
}

func (d *decoder) value(depth int) (*clone.Node, error) {
	word := d.word()
	switch tag, data := word>>32, uint64(uint32(word)); {
	case d.in.Failed:
		return nil, clone.ErrMalformed
	case depth > clone.MaxDepth:
		return nil, clone.ErrTooDeep
	case tag <= tagLastDouble:
		return &clone.Node{Type: clone.Number, Number: math.Float64frombits(word)}, nil
	case tag == tagArray || tag == tagObject:
		return d.container(tag == tagArray, data, depth)
	case tag == tagTypedArray:
		return d.view(data, d.word(), depth)
	case tag == tagOldTypedArray:
		return d.view(d.word(), data, depth)
	default:
		return d.leaf(uint32(tag), data)
	}
}

func (d *decoder) leaf(tag uint32, data uint64) (*clone.Node, error) {
	switch tag {
	case tagNull:
		return new(clone.NewLiteral("null")), nil
	case tagUndefined:
		return &clone.Node{Type: clone.Undefined}, nil
	case tagBoolean:
		return new(clone.NewLiteral(strconv.FormatBool(data != 0))), nil
	case tagInt32:
		return &clone.Node{Type: clone.Number, Number: float64(int32(data))}, nil
	case tagString:
		if data&latin1Flag != 0 {
			return &clone.Node{Type: clone.String, Data: jstext.FromLatin1(d.padded(data - latin1Flag))}, nil
		}
		return &clone.Node{Type: clone.String, Data: jstext.AppendUTF16(nil, d.padded(2*data), binary.LittleEndian)}, nil
	case tagDate:
		return d.object(clone.Node{Type: clone.Date, Number: d.in.Float()}), nil
	case tagOldBuffer:
		return d.object(clone.Node{Type: clone.ArrayBuffer, Data: d.padded(data)}), nil
	case tagBuffer, tagResizableBuffer, tagImmutableBuffer:
		size := d.word()
		if tag == tagResizableBuffer {
			d.word() // its greatest size
		}
		return d.object(clone.Node{Type: clone.ArrayBuffer, Data: d.padded(size)}), nil
	case tagReference:
		if data < uint64(len(d.objects)) {
			return d.objects[data], nil
		}
		return nil, clone.ErrMalformed
	}
	return nil, clone.Unsupported(fmt.Sprintf("a value with SpiderMonkey tag %#X, such as a Map or a Blob", tag))
}

func (d *decoder) container(isArray bool, length uint64, depth int) (*clone.Node, error) {
	node := d.object(clone.Node{Type: clone.Object})
	if isArray {
		node.Type = clone.Array
	}
	for !d.skip(tagEnd) {
		if err := node.ReadProperty(func() (*clone.Node, error) { return d.value(depth + 1) }); err != nil {
			return nil, err
		}
	}
	if isArray && length != uint64(len(node.Items)) {
		return nil, clone.ErrSparse
	}
	return node, nil
}

func (d *decoder) view(elements, length uint64, depth int) (*clone.Node, error) {
	node := d.object(clone.Node{Type: clone.Undefined}) // a view is numbered before its buffer
	buffer, err := d.value(depth + 1)
	switch {
	case err != nil:
		return nil, err
	case elements != uint8Elements:
		return nil, clone.Unsupported("a view other than a Uint8Array")
	case buffer.Type != clone.ArrayBuffer:
		return nil, clone.ErrMalformed
	}
	offset := d.word()
	if length == trackingLength {
		length = uint64(len(buffer.Data)) - offset
	}
	*node, err = clone.View(buffer.Data, offset, length)
	return node, err
}
