package v8

import (
	"strconv"

	"recached/idbdump/internal/clone"
)

const (
	// viewTracksBuffer is the flag of a view that always reaches to the end of its resizable buffer.
	viewTracksBuffer = 1
	// regExpFlags has the flag that each bit stands for, from the lowest.
	regExpFlags = "gimyusldv"
)

// viewTypes names the constructor for each type of view.
var viewTypes = [256]string{
	'b': "Int8Array", 'B': "Uint8Array", 'C': "Uint8ClampedArray", 'w': "Int16Array", 'W': "Uint16Array",
	'd': "Int32Array", 'D': "Uint32Array", 'h': "Float16Array", 'f': "Float32Array", 'F': "Float64Array",
	'q': "BigInt64Array", 'Q': "BigUint64Array", '?': "DataView",
}

// readView reads a typed array or a DataView that shows all or part of buffer.
func (d *Decoder) readView(buffer []byte) (*clone.Node, error) {
	constructor := viewTypes[d.in.Byte()]
	offset := d.in.Varint()
	length := d.in.Varint()
	// Some releases of V8 wrote the flags although their format version is below viewFlagsVersion. The sign of that
	// is exactly one byte left after the length.
	hasFlags := d.version >= viewFlagsVersion || len(d.in.Rest) == 1
	if constructor == "" {
		return nil, clone.Unsupported("an unknown kind of typed array")
	}
	if hasFlags && d.in.Varint()&viewTracksBuffer != 0 {
		view, err := clone.TrackingView(constructor, buffer, offset)
		return d.objects.Add(view), err
	}
	view, err := clone.TypedView(constructor, buffer, offset, length)
	return d.objects.Add(view), err
}

func (d *Decoder) readBigInt() clone.Node {
	sizeAndSign := d.in.Varint() // the lowest bit is the sign
	return clone.NewBigInt(sizeAndSign&1 != 0, d.in.Take(sizeAndSign>>1))
}

// readString reads a string with its tag, where no other value may stand.
func (d *Decoder) readString() (clone.Node, error) {
	for _, tag := range []byte{tagLatin1String, tagUTF16String, tagUTF8String} {
		if d.skipTag(tag) {
			return d.readPrimitive(tag)
		}
	}
	return clone.Node{}, clone.ErrMalformed
}

// readBoxed reads the rest of a Boolean, Number, BigInt or String object.
func (d *Decoder) readBoxed(tag byte) (*clone.Node, error) {
	var primitive clone.Node
	var err error
	switch tag {
	case tagBoxedTrue, tagBoxedFalse:
		primitive = clone.NewLiteral(strconv.FormatBool(tag == tagBoxedTrue))
	case tagBoxedNumber:
		primitive, err = d.readPrimitive(tagDouble)
	case tagBoxedBigInt:
		primitive = d.readBigInt()
	case tagBoxedString:
		primitive, err = d.readString()
	}
	if err != nil {
		return nil, err
	}
	boxed, err := clone.NewBoxed(&primitive)
	return d.objects.Add(boxed), err
}

func (d *Decoder) readRegExp() (*clone.Node, error) {
	source, err := d.readString()
	if err != nil {
		return nil, err
	}
	regExp, err := clone.NewRegExp(string(source.Data), clone.FlagLetters(d.in.Varint(), regExpFlags))
	return d.objects.Add(regExp), err
}
