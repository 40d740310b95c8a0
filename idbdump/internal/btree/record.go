package btree

import (
	"errors"

	"recached/idbdump"
)

// A stored row is a header followed by the data of each column. The header holds its own size, and then
// one varint for each column. SQLite calls that varint the serial type. It gives the column's type and size.
const (
	serialNull = 0
	// The types from 1 to serialInt64 are big-endian integers of the sizes in fixedSizes.
	serialInt64 = 6
	serialFloat = 7
	// Serial type 8 stands for the integer 0, and 9 for the integer 1. Such a column takes no bytes of data.
	serialOne       = 9
	serialReserved1 = 10
	serialReserved2 = 11
	// From serialBytes on, an even type is a blob and an odd one is text, of (type - serialBytes) / 2 bytes.
	serialBytes = 12
)

// fixedSizes holds the size of the data for each serial type below serialBytes.
var fixedSizes = [serialBytes]uint64{0, 1, 2, 3, 4, 6, 8, 8}

var errMalformedRow = errors.New("a row is malformed")

// A Record is one row of a SQLite table or index. It and its bytes are valid only until the visit returns.
type Record struct {
	RowID   int64
	columns []column
	at      position
}

type column struct {
	serialType uint64
	data       []byte
}

// Where returns the file that the row lies in, and its offset there.
func (r *Record) Where() (string, int64) { return r.at.file.Name(), r.at.offset }

// Damage describes a problem with the row, giving the file and the offset at which the row lies.
func (r *Record) Damage(problem string) idbdump.Damage { return r.at.damage(errors.New(problem)) }

// A Type says which of SQLite's types a column may hold. Combine several with |.
type Type uint8

// SQLite's types. Floating-point numbers are left out, because no browser stores one in a column.
const (
	Null Type = 1 << iota
	Integer
	Text
	Blob
)

// valueType returns the type of the column's value, or 0 for a floating-point number.
func (c column) valueType() Type {
	switch {
	case c.serialType >= serialBytes && c.serialType%2 == 0:
		return Blob
	case c.serialType >= serialBytes:
		return Text
	case c.serialType == serialNull:
		return Null
	case c.serialType == serialFloat:
		return 0
	}
	return Integer
}

// hasTypes reports whether the row's first columns have these types.
// Further columns are allowed, because a newer browser may add some.
func (r *Record) hasTypes(types []Type) bool {
	if len(r.columns) < len(types) {
		return false
	}
	for i, allowed := range types {
		if r.columns[i].valueType()&allowed == 0 {
			return false
		}
	}
	return true
}

// Len returns the number of columns.
func (r *Record) Len() int { return len(r.columns) }

// Null reports whether column i is NULL or absent.
func (r *Record) Null(i int) bool {
	return i >= len(r.columns) || r.columns[i].serialType == serialNull
}

// Blob returns the bytes of column i if it is text or a blob, and otherwise nil.
func (r *Record) Blob(i int) []byte {
	if r.Null(i) || r.columns[i].serialType < serialBytes {
		return nil
	}
	return r.columns[i].data
}

// Int returns column i if it is an integer, and otherwise 0.
func (r *Record) Int(i int) int64 {
	if r.Null(i) {
		return 0
	}
	c := r.columns[i]
	if c.serialType == serialOne {
		return 1
	}
	if c.serialType > serialInt64 {
		return 0
	}
	n := int64(int8(c.data[0])) // the first byte carries the sign
	for _, b := range c.data[1:] {
		n = n<<8 | int64(b)
	}
	return n
}

// parse splits a stored row into columns. It fails unless the columns take up exactly the row's bytes.
func (r *Record) parse(row []byte) error {
	headerEnd, at := varint(row, 0)
	if headerEnd > uint64(len(row)) || headerEnd < uint64(at) {
		return errMalformedRow
	}
	header, body := row[:headerEnd], row[headerEnd:]
	r.columns = r.columns[:0]
	for at < len(header) {
		serialType := uint64(header[at])
		if serialType < 0x80 { // a varint of one byte, as most are
			at++
		} else {
			serialType, at = varint(header, at)
		}
		size := columnSize(serialType)
		if size > uint64(len(body)) || serialType == serialReserved1 || serialType == serialReserved2 {
			return errMalformedRow
		}
		r.columns = append(r.columns, column{serialType, body[:size:size]})
		body = body[size:]
	}
	if at > len(header) || len(body) > 0 {
		return errMalformedRow
	}
	return nil
}

func columnSize(serialType uint64) uint64 {
	if serialType >= serialBytes {
		return (serialType - serialBytes) / 2
	}
	return fixedSizes[serialType]
}
