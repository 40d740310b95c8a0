package btree

import (
	"encoding/binary"
	"errors"

	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/cursor"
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

func (w *walker) readRecord(pageKind byte, cell []byte) error {
	in := cursor.Cursor{Rest: cell}
	if pageKind == interiorIndexPage {
		in.Take(4) // the child's page
	}
	size, most := varint(&in), uint64((w.usable-12)*64/255-23)
	if pageKind == leafPage {
		w.record.RowID, most = int64(varint(&in)), uint64(w.usable-35)
	}
	payload, err := w.readPayload(&in, size, most)
	if err != nil {
		return err
	}
	body := cursor.Cursor{Rest: payload}
	headerEnd := varint(&body)
	header := cursor.Cursor{Rest: body.Take(headerEnd - uint64(len(payload)-len(body.Rest)))}
	w.record.columns = w.record.columns[:0]
	for header.More() && !body.Failed {
		serial := varint(&header)
		w.record.columns = append(w.record.columns, column{serial, body.Take(columnSize(serial))})
	}
	if in.Failed || header.Failed || body.Failed || body.More() {
		return errMalformedRow
	}
	return nil
}

// readPayload gathers a row's bytes. SQLite's file format fixes how many, up to most, stay in the cell.
func (w *walker) readPayload(cell *cursor.Cursor, size, most uint64) ([]byte, error) {
	usable := uint64(w.usable)
	if size <= most {
		return cell.Take(size), nil
	}
	if size > arena.MaxValue {
		return nil, arena.ErrValueTooLarge
	}
	if size/usable > uint64(w.mainPages)+uint64(len(w.frames)) {
		return nil, errMalformedRow
	}
	least := (usable-12)*32/255 - 23
	local := least + (size-least)%(usable-4)
	if local > most {
		local = least
	}
	w.payload = append(w.payload[:0], cell.Take(local)...)
	next := uint32(cell.Big(4))
	for left := size - local; left > 0; {
		if next == 0 {
			return nil, errMalformedRow
		}
		if err := w.find(next).read(w.overflow); err != nil {
			return nil, err
		}
		part := min(left, usable-4)
		next, left = binary.BigEndian.Uint32(w.overflow), left-part
		w.payload = append(w.payload, w.overflow[4:4+part]...)
	}
	if next != 0 {
		return nil, errMalformedRow
	}
	return w.payload, nil
}

func columnSize(serial uint64) uint64 {
	if serial >= 12 {
		return (serial - 12) / 2
	}
	return [12]uint64{0, 1, 2, 3, 4, 6, 8, 8}[serial]
}

// varint reads SQLite's integer: big-endian groups of 7 bits, and all 8 of a ninth byte.
func varint(in *cursor.Cursor) uint64 {
	var n uint64
	for range 8 {
		b := in.Byte()
		if n = n<<7 | uint64(b&0x7F); b < 0x80 {
			return n
		}
	}
	return n<<8 | uint64(in.Byte())
}
