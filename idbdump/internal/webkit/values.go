package webkit

import (
	"errors"
	"math"

	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/clone"
	"recached/idbdump/internal/cursor"
)

const (
	// latin1Flag is set in the length of a text that has one byte for each character, and is not UTF-16.
	latin1Flag = 1 << 31
	// lengthTracksBuffer is the length of a view that always reaches to the end of its resizable buffer.
	lengthTracksBuffer = math.MaxUint64
	// nodeCost is what each part of a value counts towards the limit on its size. A part can be stored in one byte,
	// and takes far more memory than that.
	nodeCost = 16
)

// A valueDecoder decodes one value at a time, reusing its memory.
type valueDecoder struct {
	in cursor.Cursor
	dialect
	// texts and objects hold those that were decoded so far. A later reference to one gives its index here.
	// A Date and a RegExp do not count as objects.
	texts   [][]byte
	objects clone.Objects
	// size counts the parts and the texts that were decoded, with each text as often as it is referred to.
	size  int
	parts clone.Parts
}

// decodeValue decodes a value that WebKit serialized: a version, and then a tag and its data, without padding.
// The result points into data, and is valid until the next call.
func (d *valueDecoder) decodeValue(data []byte) (*clone.Node, error) {
	in := cursor.Cursor{Rest: data}
	dialects, failure := dialectsOf(uint32(in.LittleEndian(4)))
	for _, dialect := range dialects {
		d.start(in, dialect)
		node, err := d.readValue(0)
		// If bytes are left over after the value, a tag or a length is damaged.
		if d.in.Failed || err == nil && d.in.More() {
			err = clone.ErrMalformed
		}
		if err == nil {
			return node, nil
		}
		if failure == nil || errors.Is(failure, clone.ErrMalformed) {
			failure = err
		}
	}
	return nil, failure
}

func (d *valueDecoder) start(in cursor.Cursor, dialect dialect) {
	d.in = in
	d.dialect = dialect
	d.texts = d.texts[:0]
	d.objects.Reset()
	d.parts = 0
	d.size = 0
}

// addObject adds a node to d.objects, unless making it failed.
func (d *valueDecoder) addObject(node clone.Node, err error) (*clone.Node, error) {
	if err != nil {
		return nil, err
	}
	return d.objects.Add(node), nil
}

// readValue reads a value that is nested in depth others.
func (d *valueDecoder) readValue(depth int) (*clone.Node, error) {
	if err := d.parts.Add(); err != nil {
		return nil, err
	}
	tag := d.in.Byte()
	d.size += nodeCost
	switch {
	case d.in.Failed:
		return nil, clone.ErrMalformed
	case depth > clone.MaxDepth:
		return nil, clone.ErrTooDeep
	case d.size > arena.MaxValue:
		return nil, arena.ErrValueTooLarge
	}
	switch tag {
	case tagArray:
		return d.readArray(depth)
	case tagObject:
		object, _ := d.addObject(clone.Node{Type: clone.Object}, nil)
		return object, d.readProperties(object, depth)
	case tagMap:
		return d.readCollection(clone.Map, tagMapEnd, depth)
	case tagSet:
		return d.readCollection(clone.Set, tagSetEnd, depth)
	case tagView:
		return d.readView(depth)
	case tagBuffer, tagResizableBuffer:
		return d.readBuffer(tag == tagResizableBuffer)
	case tagReference:
		if object := readEarlier(&d.in, d.objects.All); object != nil {
			return object, nil
		}
		return nil, clone.ErrMalformed
	case tagDate:
		return &clone.Node{Type: clone.Date, Number: d.in.Float()}, nil
	case tagRegExp:
		source := d.readText()
		regExp, err := clone.NewRegExp(string(source), string(d.readText()))
		return &regExp, err
	}
	if unboxed, isBoxed := unboxedTags[tag]; isBoxed {
		primitive, _ := d.readPrimitive(unboxed) // that fails only for an unknown tag
		return d.addObject(clone.NewBoxed(&primitive))
	}
	primitive, err := d.readPrimitive(tag)
	return &primitive, err
}

func (d *valueDecoder) readPrimitive(tag byte) (clone.Node, error) {
	switch tag {
	case tagUndefined:
		return clone.Node{Type: clone.Undefined}, nil
	case tagNull:
		return clone.NewLiteral("null"), nil
	case tagFalse:
		return clone.NewLiteral("false"), nil
	case tagTrue:
		return clone.NewLiteral("true"), nil
	case tagZero:
		return clone.Node{Type: clone.Number, Number: 0}, nil
	case tagOne:
		return clone.Node{Type: clone.Number, Number: 1}, nil
	case tagInt32:
		return clone.Node{Type: clone.Number, Number: float64(int32(d.in.LittleEndian(4)))}, nil
	case tagDouble:
		return clone.Node{Type: clone.Number, Number: d.in.Float()}, nil
	case tagEmptyString:
		return clone.Node{Type: clone.String}, nil
	case tagString:
		return clone.Node{Type: clone.String, Data: d.readText()}, nil
	case tagBigInt:
		negative := readFlag(&d.in)
		words := d.in.LittleEndian(4)
		return clone.NewBigInt(negative, d.in.Take(8*words)), nil
	}
	return clone.Node{}, unknownTagError(tag)
}

// readText reads a string or a property's name. Each distinct text is stored only once in a value.
func (d *valueDecoder) readText() (text []byte) {
	if d.skipMark(markEarlierText) {
		text = readEarlier(&d.in, d.texts)
	} else {
		length := d.in.LittleEndian(4)
		text = readCharacters(&d.in, length&^latin1Flag, length&latin1Flag != 0)
		d.texts = append(d.texts, text)
	}
	d.size += len(text)
	return text
}

// readEarlier reads an index into a pool, and returns that entry. An index has as few bytes as the pool's size allows.
func readEarlier[T []byte | *clone.Node](in *cursor.Cursor, pool []T) (entry T) {
	size := 4
	switch {
	case len(pool) <= math.MaxUint8:
		size = 1
	case len(pool) <= math.MaxUint16:
		size = 2
	}
	index := in.LittleEndian(size)
	if index >= uint64(len(pool)) {
		in.Fail()
		return entry
	}
	return pool[index]
}

// skipMark reads the next 4 bytes only if they are that mark, and reports whether they were.
func (d *valueDecoder) skipMark(mark uint64) bool {
	ahead := d.in
	found := ahead.LittleEndian(4) == mark
	if found {
		d.in = ahead
	}
	return found
}
