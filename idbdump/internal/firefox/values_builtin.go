package firefox

import (
	"math"
	"strconv"

	"recached/idbdump/internal/clone"
)

const (
	// regExpFlags has the flag that each bit stands for, from the lowest.
	regExpFlags = "igmyusdv"
	// lengthTracksBuffer is the length of a view that always reaches to the end of its resizable buffer.
	lengthTracksBuffer = math.MaxUint64
)

// typedArrays names the typed array for each type of element, as SpiderMonkey's ScalarType.h numbers them.
var typedArrays = []string{
	"Int8Array", "Uint8Array", "Int16Array", "Uint16Array", "Int32Array", "Uint32Array", "Float32Array",
	"Float64Array", "Uint8ClampedArray", "BigInt64Array", "BigUint64Array", "Float16Array",
}

func boolean(data uint64) *clone.Node { return new(clone.NewLiteral(strconv.FormatBool(data != 0))) }

func (d *valueDecoder) addBoxed(primitive *clone.Node) (*clone.Node, error) {
	boxed, err := clone.NewBoxed(primitive)
	return d.objects.Add(boxed), err
}

func (d *valueDecoder) readRegExp(flagBits uint64) (*clone.Node, error) {
	tag, data := d.readPair()
	if tag != tagString {
		return nil, clone.ErrMalformed
	}
	regExp, err := clone.NewRegExp(string(d.readString(data).Data), clone.FlagLetters(flagBits, regExpFlags))
	return d.objects.Add(regExp), err
}

func (d *valueDecoder) readTypedArray(elementType, length uint64) (*clone.Node, error) {
	if elementType >= uint64(len(typedArrays)) {
		return nil, clone.Unsupported("an unknown kind of typed array")
	}
	return d.readView(typedArrays[elementType], length)
}

// readView reads the rest of a typed array or a DataView with that many elements: its buffer, and then its offset
// in that buffer.
func (d *valueDecoder) readView(constructor string, length uint64) (*clone.Node, error) {
	// A later reference to an object gives its index in d.objects. SpiderMonkey numbers a view before its
	// buffer, so reserve the view's index before reading the buffer.
	node := d.objects.Add(clone.Node{Type: clone.Undefined})
	buffer, err := d.readSimpleValue(d.readPair())
	if err != nil || buffer.Type != clone.ArrayBuffer {
		return nil, clone.ErrMalformed
	}
	offset := d.readWord()
	switch {
	case length == lengthTracksBuffer:
		*node, err = clone.TrackingView(constructor, buffer.Data, offset)
	case length > uint64(len(buffer.Data)): // checked here, since the size in bytes could overflow
		err = clone.ErrMalformed
	default:
		*node, err = clone.TypedView(constructor, buffer.Data, offset, length*clone.ElementSize(constructor))
	}
	return node, err
}
