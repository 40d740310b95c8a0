package idbdump

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/jsonstream"
	"recached/internal/fault"
	"recached/internal/memory"
	"recached/internal/textfile"
)

// Read reads a dump file, whose fields and rows may be in any order.
// It fails with [ErrNotDump] if the input is some other kind of file, as opposed to a damaged dump.
func Read(r io.Reader) (_ *Database, err error) {
	defer memory.Recover(&err)
	stream := jsonstream.NewDecoder(textfile.Decode(r), loneSurrogates, repeatedNames)
	d := dumpReader{in: stream.Decoder, stream: stream, memory: arena.New(new(arena.Budget))}
	if d.in.PeekKind() != '{' {
		return nil, d.errNotAnObject()
	}
	err = eachField(d.in, d.readField)
	if d.format != "" && d.format != dumpFormat {
		return nil, d.errOtherFormat()
	}
	if err == nil {
		_, err = d.in.ReadToken()
		if errors.Is(err, io.EOF) {
			return d.finish()
		}
		return nil, errors.New("more text follows the JSON document. A file must hold one dump and nothing else")
	}
	offset := d.stream.InputOffset()
	for _, limit := range []error{arena.ErrTooLarge, jsonstream.ErrTokenTooLong} {
		if errors.Is(err, limit) {
			return nil, limit
		}
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("the file is truncated: its JSON breaks off after byte %d. Copy or save it again", offset)
	}
	return nil, fmt.Errorf("malformed dump near byte %d: %w. Save it again", offset, err)
}

type dumpReader struct {
	in *jsontext.Decoder
	// stream is the same decoder, with the methods for values that may be very long.
	stream *jsonstream.Decoder
	// memory holds the keys and values that have been read.
	memory *arena.Arena
	// buffer is reused for each key and value while it is decoded.
	buffer []byte

	db         Database
	extras     dumpExtras
	format     string
	hasVersion bool
	hasStores  bool
}

// errNotAnObject is the error for input that does not start with a JSON object. It is [ErrNotDump], unless reading the
// input failed.
func (d *dumpReader) errNotAnObject() error {
	var syntax *jsontext.SyntacticError
	_, err := d.in.ReadToken()
	if err != nil && !errors.Is(err, io.EOF) && !errors.As(err, &syntax) {
		return err
	}
	return fault.Errorf(ErrNotDump, "it does not start with {")
}

func (d *dumpReader) errOtherFormat() error {
	if strings.HasPrefix(d.format, "idbdump/") {
		return fmt.Errorf("the dump has format %s and this build reads %s; use a newer recached", d.format, dumpFormat)
	}
	return fault.Errorf(ErrNotDump, "its format is %q, not %q", d.format, dumpFormat)
}

func (d *dumpReader) readField(name []byte) (err error) {
	switch string(name) {
	case "format":
		return json.UnmarshalDecode(d.in, &d.format)
	case "origin":
		return json.UnmarshalDecode(d.in, &d.db.Origin)
	case "database":
		return json.UnmarshalDecode(d.in, &d.db.Name)
	case "version":
		d.hasVersion = true
		return d.readScalar(`"version"`, "a whole number", func(raw string) bool {
			n, err := strconv.ParseFloat(raw, 64)
			d.db.Version = uint64(n)
			return err == nil && n >= 0 && float64(d.db.Version) == n
		})
	case "captured_at":
		return d.readScalar(`"captured_at"`, "a time such as 2025-03-14T09:10:00Z", func(raw string) bool {
			return json.Unmarshal([]byte(strings.Replace(raw, " ", "T", 1)), &d.db.CapturedAt) == nil
		})
	case "undoes":
		return json.UnmarshalDecode(d.in, &d.db.Undoes)
	case "schemas":
		return json.UnmarshalDecode(d.in, &d.extras.Schemas)
	case "next_keys":
		return json.UnmarshalDecode(d.in, &d.extras.NextKeys)
	case "damage":
		return json.UnmarshalDecode(d.in, &d.extras.Damage)
	case "caveats":
		return json.UnmarshalDecode(d.in, &d.db.Caveats)
	case "views":
		return json.UnmarshalDecode(d.in, &d.extras.Views)
	case "redacted":
		return json.UnmarshalDecode(d.in, &d.db.Redacted)
	case "leftovers":
		return json.UnmarshalDecode(d.in, &d.extras.Leftovers)
	case "stores":
		d.hasStores = true
		d.db.Stores, err = d.readStores()
	case "left_out":
		d.db.LeftOut, err = d.readStores()
	default:
		err = d.stream.SkipValue()
	}
	return err
}

// readScalar passes the next value to parse. If that rejects it, the error names the field and what was wanted.
func (d *dumpReader) readScalar(field, wanted string, parse func(raw string) bool) error {
	raw, err := d.in.ReadValue()
	if err == nil && !parse(string(raw)) {
		return fmt.Errorf("its %s is %.40s, not %s", field, raw, wanted)
	}
	return err
}

func (d *dumpReader) readStores() (stores []Store, err error) {
	err = eachField(d.in, func(name []byte) error {
		store := Store{Name: string(name)}
		err := eachElement(d.in, func() error {
			if d.in.PeekKind() == '[' {
				return d.readPack(&store)
			}
			return d.readRow(&store)
		})
		stores = append(stores, store)
		return err
	})
	return stores, err
}

// finish checks the dump as a whole, and attaches the schemas and other extras to their object stores and rows. That
// must wait until the end, since a dump's fields may come in any order.
func (d *dumpReader) finish() (*Database, error) {
	switch {
	case d.format == "":
		return nil, fault.Errorf(ErrNotDump, `it has no "format" field`)
	case !d.hasVersion || !d.hasStores:
		return nil, errors.New(`the dump lacks its "version" or its "stores". Save it again`)
	}
	db := new(d.db) // a pointer into d would keep its buffers in memory too
	db.Damage = append(d.extras.Damage, db.Damage...)
	db.Leftovers = decodeLeftovers(d.extras.Leftovers)
	for i := range db.Stores {
		db.Stores[i].Schema = d.extras.Schemas[db.Stores[i].Name]
		db.Stores[i].NextKey = d.extras.NextKeys[db.Stores[i].Name]
	}
	db.Sort()
	for _, store := range db.Stores {
		for i := 1; i < len(store.Rows); i++ {
			key := store.Rows[i].Key
			if key == store.Rows[i-1].Key {
				return nil, fmt.Errorf("%s has two rows with the key %s, which no database can. "+
					"Remove one, or give it another key", store.Name, key)
			}
		}
	}
	for _, view := range d.extras.Views {
		rows := db.Rows(view.Store)
		if i, found := slices.BinarySearchFunc(rows, view.Key, compareRowKey); found {
			rows[i].Value.Buffer = view.Buffer
		}
	}
	return db, nil
}
