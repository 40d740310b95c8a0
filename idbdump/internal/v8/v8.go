// Package v8 decodes the JavaScript values that Chromium stores in IndexedDB.
//
// V8, the JavaScript engine, serializes the value. Blink, the rendering engine, puts its own header
// in front and may add a trailer behind. In hexadecimal, with versions as varints:
//
//	FF blink-version [FE trailer-offset(8) trailer-size(4)] FF v8-version value [trailer]
//
// A value is a tag byte followed by data that depends on the tag. V8's value-serializer.cc defines them.
package v8

import (
	"encoding/binary"
	"fmt"
	"unicode/utf8"

	"recached/idbdump/internal/clone"
	"recached/idbdump/internal/cursor"
	"recached/idbdump/internal/jstext"
	"recached/internal/fault"
)

// Versions of V8's format.
const (
	oldestVersion = 13
	newestVersion = 16
	// viewFlagsVersion is the first version in which a typed array is followed by flags.
	viewFlagsVersion = 14
)

// The tags, each with the data that follows it. Counts, sizes and lengths are varints.
const (
	tagVersion = 0xFF // the version
	tagTrailer = 0xFE // the trailer's offset and size, big-endian
	tagPadding = 0x00

	tagUndefined    = '_'
	tagNull         = '0'
	tagTrue         = 'T'
	tagFalse        = 'F'
	tagInt32        = 'I' // a zigzag varint
	tagUint32       = 'U' // a varint
	tagDouble       = 'N' // 8 bytes
	tagDate         = 'D' // milliseconds, as a double
	tagLatin1String = '"' // size, bytes
	tagUTF16String  = 'c' // size, bytes
	tagUTF8String   = 'S' // size, bytes
	tagBigInt       = 'Z' // size and sign, little-endian bytes

	tagBoxedTrue   = 'y'
	tagBoxedFalse  = 'x'
	tagBoxedNumber = 'n' // as after tagDouble
	tagBoxedBigInt = 'z' // as after tagBigInt
	tagBoxedString = 's' // a string with its tag
	tagRegExp      = 'R' // a string with its tag, flags

	tagBuffer          = 'B' // size, bytes
	tagImmutableBuffer = 'C' // size, bytes
	tagResizableBuffer = '~' // size, maximum size, bytes
	tagView            = 'V' // type, offset, length, flags. It describes a typed array on the buffer before it.

	tagObject         = 'o'  // names and values
	tagObjectEnd      = '{'  // the count of properties
	tagDenseArray     = 'A'  // length, the elements, then names and values
	tagDenseArrayEnd  = '$'  // the count of properties, length
	tagSparseArray    = 'a'  // length, then indexes and values
	tagSparseArrayEnd = '@'  // the count of properties, length
	tagMap            = ';'  // keys and values
	tagMapEnd         = ':'  // the count of both
	tagSet            = '\'' // members
	tagSetEnd         = ','  // their count
	tagHole           = '-'  // a missing element of a dense array
	tagReference      = '^'  // the number of an object that was decoded earlier
	tagObjectCount    = '?'  // a count that readers ignore
)

// unsupportedTags names the types that Chromium can store and a dump cannot hold.
var unsupportedTags = map[byte]string{
	'r':  "an Error",
	'\\': "a Blob, File or other browser object",
}

// A Decoder decodes one value at a time, reusing its memory. The zero Decoder is ready to use.
type Decoder struct {
	in      cursor.Cursor
	version uint64
	// The trailer lists the browser interfaces that the value needs. It is usually empty.
	hasTrailer  bool
	trailerSize uint32
	objects     clone.Objects
	parts       clone.Parts
}

// Decode returns the value that data holds. The result points into data, and is valid until the next call.
func (d *Decoder) Decode(data []byte) (*clone.Node, error) {
	d.in = cursor.Cursor{Rest: data}
	d.objects.Reset()
	d.parts = 0
	if err := d.readHeader(); err != nil {
		return nil, err
	}
	node, err := d.readValue(0)
	if d.in.Failed || err == nil && !d.atEnd() {
		return nil, clone.ErrMalformed
	}
	return node, err
}

// atEnd reports whether the value took up all its bytes. If some are left over, a tag or a length is damaged.
func (d *Decoder) atEnd() bool {
	if d.hasTrailer {
		return uint64(len(d.in.Rest)) == uint64(d.trailerSize)
	}
	d.in.Skip(tagPadding) // old browsers padded a value to an even size
	return !d.in.More()
}

func (d *Decoder) readHeader() error {
	if !d.in.Skip(tagVersion) {
		return fmt.Errorf("it has an unknown value format, starting % X", d.in.Rest[:min(len(d.in.Rest), 4)])
	}
	d.version = d.in.Varint()
	d.hasTrailer = d.in.Skip(tagTrailer)
	if d.hasTrailer {
		offsetAndSize := d.in.Take(12)
		if offsetAndSize != nil {
			d.trailerSize = binary.BigEndian.Uint32(offsetAndSize[8:])
		}
	}
	// Old values have no header from Blink. The version that was read above is then already V8's.
	if d.in.Skip(tagVersion) {
		d.version = d.in.Varint()
	}
	if d.in.Failed {
		return clone.ErrMalformed
	}
	if d.version < oldestVersion || d.version > newestVersion {
		return fmt.Errorf("it has V8 value format %d, and this build reads %d to %d; %s",
			d.version, oldestVersion, newestVersion, fault.BrowserCanRead)
	}
	return nil
}

// skipTag skips any padding, then reads the next byte only if it is tag, and reports whether it was.
// Zeros at the very end of the data are left unread, because they are a sign of damage and not padding.
func (d *Decoder) skipTag(tag byte) bool {
	for i, b := range d.in.Rest {
		if b == tag {
			d.in.Rest = d.in.Rest[i+1:]
			return true
		}
		if b != tagPadding {
			d.in.Rest = d.in.Rest[i:]
			break
		}
	}
	return false
}

// readValue reads a value that is nested in depth others.
func (d *Decoder) readValue(depth int) (*clone.Node, error) {
	if depth > clone.MaxDepth {
		return nil, clone.ErrTooDeep
	}
	if err := d.parts.Add(); err != nil {
		return nil, err
	}
	for d.skipTag(tagObjectCount) {
		d.in.Varint()
	}
	node, err := d.readAfterTag(d.in.Byte(), depth)
	if err == nil && node.Type == clone.ArrayBuffer && d.skipTag(tagView) {
		return d.readView(node.Data)
	}
	return node, err
}

// readAfterTag reads the rest of a value whose tag has been read.
func (d *Decoder) readAfterTag(tag byte, depth int) (*clone.Node, error) {
	switch tag {
	case tagBuffer, tagImmutableBuffer:
		return d.objects.Add(clone.Node{Type: clone.ArrayBuffer, Data: d.in.LengthPrefixed()}), nil
	case tagResizableBuffer:
		size := d.in.Varint()
		d.in.Varint() // the maximum size
		return d.objects.Add(clone.Node{Type: clone.ArrayBuffer, Data: d.in.Take(size)}), nil
	case tagDate:
		return d.objects.Add(clone.Node{Type: clone.Date, Number: d.in.Float()}), nil
	case tagReference:
		index := d.in.Varint()
		if index >= uint64(len(d.objects.All)) {
			return nil, clone.ErrMalformed
		}
		return d.objects.All[index], nil
	case tagObject:
		node := d.objects.Add(clone.Node{Type: clone.Object})
		return node, d.readProperties(node, tagObjectEnd, depth)
	case tagDenseArray, tagSparseArray:
		return d.readArray(tag == tagDenseArray, depth)
	case tagMap:
		return d.readCollection(clone.Map, tagMapEnd, depth)
	case tagSet:
		return d.readCollection(clone.Set, tagSetEnd, depth)
	case tagRegExp:
		return d.readRegExp()
	case tagBoxedTrue, tagBoxedFalse, tagBoxedNumber, tagBoxedBigInt, tagBoxedString:
		return d.readBoxed(tag)
	}
	node, err := d.readPrimitive(tag)
	if depth == 0 { // the whole value is this primitive, so nothing can refer to it, and Add saves an allocation
		return d.objects.Add(node), err
	}
	return new(node), err
}

func (d *Decoder) readPrimitive(tag byte) (clone.Node, error) {
	switch tag {
	case tagUndefined:
		return clone.Node{Type: clone.Undefined}, nil
	case tagNull:
		return clone.NewLiteral("null"), nil
	case tagTrue:
		return clone.NewLiteral("true"), nil
	case tagFalse:
		return clone.NewLiteral("false"), nil
	case tagInt32:
		zigzag := uint32(d.in.Varint()) // the lowest bit is the sign
		return clone.Node{Type: clone.Number, Number: float64(int32(zigzag>>1) ^ -int32(zigzag&1))}, nil
	case tagUint32:
		return clone.Node{Type: clone.Number, Number: float64(uint32(d.in.Varint()))}, nil
	case tagDouble:
		return clone.Node{Type: clone.Number, Number: d.in.Float()}, nil
	case tagBigInt:
		return d.readBigInt(), nil
	case tagLatin1String:
		return clone.Node{Type: clone.String, Data: jstext.FromLatin1(d.in.LengthPrefixed())}, nil
	case tagUTF16String:
		data := d.in.LengthPrefixed()
		if len(data)%2 != 0 {
			return clone.Node{}, clone.ErrMalformed
		}
		return clone.Node{Type: clone.String, Data: jstext.AppendUTF16(nil, data, binary.LittleEndian)}, nil
	case tagUTF8String:
		data := d.in.LengthPrefixed()
		if !utf8.Valid(data) {
			return clone.Node{}, clone.ErrMalformed
		}
		return clone.Node{Type: clone.String, Data: data}, nil
	}
	if what, known := unsupportedTags[tag]; known {
		return clone.Node{}, clone.Unsupported(what)
	}
	return clone.Node{}, fmt.Errorf("it has an unknown value format, with V8 tag 0x%02X", tag)
}
