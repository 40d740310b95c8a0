package firefox

import (
	"encoding/binary"
	"fmt"
	"math"

	"recached/idbdump/internal/clone"
	"recached/idbdump/internal/cursor"
	"recached/idbdump/internal/jstext"
)

// SpiderMonkey serializes a value as little-endian 64-bit words. A word is either a double, or a tag in
// its high half and 32 bits of data in its low half. Its StructuredClone.cpp defines the tags.
const (
	tagLastDouble      = 0xFFF00000 // a word whose high half is at most this is a double
	tagHeader          = 0xFFF10000
	tagNull            = 0xFFFF0000
	tagUndefined       = 0xFFFF0001
	tagBoolean         = 0xFFFF0002
	tagInt32           = 0xFFFF0003
	tagString          = 0xFFFF0004
	tagDate            = 0xFFFF0005
	tagRegExp          = 0xFFFF0006
	tagArray           = 0xFFFF0007
	tagObject          = 0xFFFF0008
	tagOldBuffer       = 0xFFFF0009
	tagBoxedBoolean    = 0xFFFF000A
	tagBoxedString     = 0xFFFF000B
	tagBoxedNumber     = 0xFFFF000C
	tagReference       = 0xFFFF000D
	tagOldTypedArray   = 0xFFFF0010
	tagMap             = 0xFFFF0011
	tagSet             = 0xFFFF0012
	tagEnd             = 0xFFFF0013
	tagOldDataView     = 0xFFFF0015
	tagBigInt          = 0xFFFF001D
	tagBoxedBigInt     = 0xFFFF001E
	tagBuffer          = 0xFFFF001F
	tagTypedArray      = 0xFFFF0020
	tagDataView        = 0xFFFF0021
	tagResizableBuffer = 0xFFFF0023
	tagImmutableBuffer = 0xFFFF0025
)

const (
	wordSize = 8
	// latin1Flag is set in the length of a string that has one byte for each character, and is not UTF-16.
	latin1Flag = 1 << 31
)

// A valueDecoder decodes one value at a time, reusing its memory.
type valueDecoder struct {
	in      cursor.Cursor
	objects clone.Objects
	bigInts bigIntDigits
	parts   clone.Parts
}

// decodeValue decodes a value that SpiderMonkey serialized. The result points into data, and is valid until the next
// call.
func (d *valueDecoder) decodeValue(data []byte) (*clone.Node, error) {
	d.bigInts = bigIntDigits{size: 8}
	node, err := d.decode(data)
	if d.bigInts.sizeMatters {
		return tryShortDigits(data, node, err)
	}
	return node, err
}

func (d *valueDecoder) decode(data []byte) (*clone.Node, error) {
	d.in = cursor.Cursor{Rest: data}
	d.objects.Reset()
	d.parts = 0
	d.skipTag(tagHeader)
	node, err := d.readValue(0)
	// If bytes are left over after the value, a tag or a length is damaged.
	if d.in.Failed || err == nil && d.in.More() {
		return nil, clone.ErrMalformed
	}
	return node, err
}

func (d *valueDecoder) readWord() uint64 { return d.in.LittleEndian(wordSize) }

// readPair reads a word as its tag and its data.
func (d *valueDecoder) readPair() (tag uint32, data uint64) {
	word := d.readWord()
	return uint32(word >> 32), word & math.MaxUint32
}

// atTag reports whether the next word has that tag.
func (d *valueDecoder) atTag(tag uint32) bool {
	return len(d.in.Rest) >= wordSize && binary.LittleEndian.Uint32(d.in.Rest[4:]) == tag
}

// skipTag reads the next word only if it has that tag, and reports whether it did.
func (d *valueDecoder) skipTag(tag uint32) bool {
	found := d.atTag(tag)
	if found {
		d.readWord()
	}
	return found
}

// readBytes reads size bytes, and the zeros that pad them to a whole number of words.
func (d *valueDecoder) readBytes(size uint64) []byte {
	data := d.in.Take(size)
	padding := d.in.LittleEndian(int(-size % wordSize))
	if padding != 0 { // the size must be damaged, since the data goes on
		d.in.Fail()
	}
	return data
}

// readLeaf reads the rest of a value that is no container.
func (d *valueDecoder) readLeaf(tag uint32, data uint64) (*clone.Node, error) {
	switch {
	case tag <= tagLastDouble:
		return &clone.Node{Type: clone.Number, Number: math.Float64frombits(uint64(tag)<<32 | data)}, nil
	case tag == tagTypedArray:
		return d.readTypedArray(data, d.readWord())
	case tag == tagOldTypedArray:
		return d.readTypedArray(d.readWord(), data)
	case tag == tagDataView:
		return d.readView("DataView", d.readWord())
	case tag == tagOldDataView:
		return d.readView("DataView", data)
	}
	return d.readSimpleValue(tag, data)
}

// readSimpleValue reads the rest of a value that has no other values inside it.
func (d *valueDecoder) readSimpleValue(tag uint32, data uint64) (*clone.Node, error) {
	switch tag {
	case tagNull:
		return new(clone.NewLiteral("null")), nil
	case tagUndefined:
		return &clone.Node{Type: clone.Undefined}, nil
	case tagBoolean:
		return boolean(data), nil
	case tagInt32:
		return &clone.Node{Type: clone.Number, Number: float64(int32(data))}, nil
	case tagString:
		return d.readString(data), nil
	case tagBigInt:
		return d.readBigInt(data), nil
	case tagBoxedBoolean:
		return d.addBoxed(boolean(data))
	case tagBoxedNumber:
		return d.addBoxed(&clone.Node{Type: clone.Number, Number: d.in.Float()})
	case tagBoxedString:
		return d.addBoxed(d.readString(data))
	case tagBoxedBigInt:
		return d.addBoxed(d.readBigInt(data))
	case tagRegExp:
		return d.readRegExp(data)
	case tagDate:
		return d.objects.Add(clone.Node{Type: clone.Date, Number: d.in.Float()}), nil
	case tagOldBuffer:
		return d.objects.Add(clone.Node{Type: clone.ArrayBuffer, Data: d.readBytes(data)}), nil
	case tagBuffer, tagResizableBuffer, tagImmutableBuffer:
		size := d.readWord()
		if tag == tagResizableBuffer {
			d.readWord() // the maximum size
		}
		return d.objects.Add(clone.Node{Type: clone.ArrayBuffer, Data: d.readBytes(size)}), nil
	case tagReference:
		if data < uint64(len(d.objects.All)) {
			return d.objects.All[data], nil
		}
		return nil, clone.ErrMalformed
	}
	return nil, clone.Unsupported(fmt.Sprintf("a value with SpiderMonkey tag %#X, such as a Blob or an Error", tag))
}

func (d *valueDecoder) readString(lengthAndFlag uint64) *clone.Node {
	length := lengthAndFlag &^ latin1Flag
	if lengthAndFlag&latin1Flag != 0 {
		return &clone.Node{Type: clone.String, Data: jstext.FromLatin1(d.readBytes(length))}
	}
	return &clone.Node{Type: clone.String, Data: jstext.AppendUTF16(nil, d.readBytes(2*length), binary.LittleEndian)}
}
