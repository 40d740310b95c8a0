package btree

import (
	"encoding/binary"
	"errors"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
)

var errMalformedRow = errors.New("a row is malformed")

// A Record is one row of a table. It is valid only during the visit.
type Record struct {
	RowID   int64
	columns []column
	at      spot
}

type column struct {
	serial uint64
	data   []byte
}

// Where returns the file and the offset of the row.
func (r *Record) Where() (string, int64) { return r.at.file.Name(), r.at.offset }

// Damage returns a problem with the row, named by where the row lies.
func (r *Record) Damage(problem string) idbdump.Damage { return r.at.damage(errors.New(problem)) }

// A Type is the set of storage classes that a column may hold.
type Type uint8

// SQLite's storage classes. No browser stores a floating-point number.
const (
	Null Type = 1 << iota
	Integer
	Text
	Blob
)

func (c column) class() Type {
	switch {
	case c.serial >= 12 && c.serial&1 == 0:
		return Blob
	case c.serial >= 12:
		return Text
	case c.serial == 0:
		return Null
	case c.serial == 7:
		return 0
	}
	return Integer
}

// fits reports whether the row starts with columns of those types. A later version may add more.
func (r *Record) fits(types []Type) bool {
	if len(r.columns) < len(types) {
		return false
	}
	for i, allowed := range types {
		if r.columns[i].class()&allowed == 0 {
			return false
		}
	}
	return true
}

// Len returns the number of columns.
func (r *Record) Len() int { return len(r.columns) }

// Null reports whether a column is NULL or absent.
func (r *Record) Null(i int) bool { return i >= len(r.columns) || r.columns[i].serial == 0 }

// Blob returns the bytes of a text or blob column, and nil for any other.
func (r *Record) Blob(i int) []byte {
	if r.Null(i) || r.columns[i].serial < 12 {
		return nil
	}
	return r.columns[i].data
}

// Int returns an integer column, and 0 for any other.
func (r *Record) Int(i int) int64 {
	if r.Null(i) {
		return 0
	}
	c := r.columns[i]
	if c.serial == 9 {
		return 1
	}
	if c.serial > 6 {
		return 0
	}
	n := int64(int8(c.data[0]))
	for _, b := range c.data[1:] {
		n = n<<8 | int64(b)
	}
	return n
}

// parse splits a row's bytes into columns, which must use them up.
func (r *Record) parse(payload []byte) error {
	headerEnd, at := varint(payload, 0)
	if headerEnd > uint64(len(payload)) || headerEnd < uint64(at) {
		return errMalformedRow
	}
	header, body := payload[:headerEnd], payload[headerEnd:]
	r.columns = r.columns[:0]
	for at < len(header) {
		serial := uint64(header[at])
		if serial < 0x80 {
			at++
		} else {
			serial, at = varint(header, at)
		}
		size := columnSize(serial)
		if size > uint64(len(body)) || serial == 10 || serial == 11 { // those two are reserved
			return errMalformedRow
		}
		r.columns = append(r.columns, column{serial, body[:size:size]})
		body = body[size:]
	}
	if at > len(header) || len(body) > 0 {
		return errMalformedRow
	}
	return nil
}

var fixedSizes = [12]uint64{0, 1, 2, 3, 4, 6, 8, 8}

func columnSize(serial uint64) uint64 {
	if serial >= 12 {
		return (serial - 12) / 2
	}
	return fixedSizes[serial]
}

// readRecord makes a cell's row the walker's record.
func (w *walker) readRecord(c *cell, at spot) error {
	payload := c.local
	if uint64(len(payload)) < c.size {
		if c.size > arena.MaxValue {
			// The pages still belong to the row, which is then the only thing wrong.
			_ = w.followOverflow(c, func([]byte) {})
			return arena.ErrValueTooLarge
		}
		w.payload = append(w.payload[:0], c.local...)
		if err := w.followOverflow(c, func(part []byte) { w.payload = append(w.payload, part...) }); err != nil {
			return err
		}
		payload = w.payload
	}
	w.record.RowID, w.record.at = c.rowID, at
	return w.record.parse(payload)
}

// followOverflow visits the parts of a long row that lie on pages of their own.
func (w *walker) followOverflow(c *cell, visit func(part []byte)) error {
	room, left, next := uint64(w.usable-4), c.size-uint64(len(c.local)), c.overflow
	if left/room > uint64(w.mainPages)+uint64(len(w.frames)) {
		return errMalformedRow
	}
	for left > 0 {
		if next == 0 {
			return errMalformedRow
		}
		if err := w.claim(next); err != nil {
			return err
		}
		// A chain's pages mostly follow one another.
		page, err := w.overflow.read(w.find(next), w.pageSize, int(min(left/room+1, readAhead)))
		if err != nil {
			return err
		}
		size := min(left, room)
		visit(page[4 : 4+size])
		left -= size
		next = binary.BigEndian.Uint32(page)
	}
	if next != 0 {
		return errMalformedRow
	}
	return nil
}
