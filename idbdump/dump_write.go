package idbdump

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"

	"recached/idbdump/internal/jstext"
	"recached/internal/memory"
)

const (
	dumpFormat = "idbdump/1"
	timeLayout = "2006-01-02T15:04:05.000Z"
)

// valueFields names the field that holds each kind of value in a dump.
var valueFields = [...]string{Bytes: "base64", Text: "text", JSON: "json", Tagged: "tagged", Unreadable: "unreadable"}

// dumpExtras are the optional fields of a dump that hold no rows.
type dumpExtras struct {
	Undoes   string            `json:"undoes,omitempty"`
	Schemas  map[string]Schema `json:"schemas,omitempty"`
	NextKeys map[string]uint64 `json:"next_keys,omitempty"`
	Damage   []Damage          `json:"damage,omitempty"`
	Caveats  []string          `json:"caveats,omitempty"`
	Views    []view            `json:"views,omitempty"`
	Redacted bool              `json:"redacted,omitzero"`
	// An empty list of leftovers is written too, since it says that there was a search.
	Leftovers []leftover `json:"leftovers,omitzero"`
}

// A view records that a row's Uint8Array is only part of a larger buffer.
type view struct {
	Store  string `json:"store"`
	Key    Key    `json:"key"`
	Buffer uint32 `json:"buffer_bytes"`
}

// Write writes db as a dump file: ASCII only, one row a line.
func Write(w io.Writer, db *Database) (err error) {
	defer memory.Recover(&err)
	extras, err := marshalASCII(extrasOf(db))
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 1<<16)
	fmt.Fprintf(out, `{"format": %q, "origin": %s, "database": %s, "version": %d,`+"\n ",
		dumpFormat, jstext.AppendQuoted(nil, db.Origin), jstext.AppendQuoted(nil, db.Name), db.Version)
	if !db.CapturedAt.IsZero() {
		fmt.Fprintf(out, `"captured_at": %q,`+"\n ", db.CapturedAt.UTC().Format(timeLayout))
	}
	fields := extras[1 : len(extras)-1] // without the braces
	if len(fields) > 0 {
		fmt.Fprintf(out, "%s,\n ", fields)
	}
	writeStores(out, "stores", db.Stores)
	if len(db.LeftOut) > 0 {
		out.WriteString(",\n ")
		writeStores(out, "left_out", db.LeftOut)
	}
	out.WriteString("}\n")
	return out.Flush()
}

func extrasOf(db *Database) dumpExtras {
	extras := dumpExtras{
		Undoes: db.Undoes, Damage: db.Damage, Caveats: db.Caveats,
		Redacted: db.Redacted, Leftovers: encodeLeftovers(db.Leftovers),
		Schemas: map[string]Schema{}, NextKeys: map[string]uint64{},
	}
	for _, store := range db.Stores {
		if !store.Equal(Schema{}) {
			extras.Schemas[store.Name] = store.Schema
		}
		if store.NextKey > 0 {
			extras.NextKeys[store.Name] = store.NextKey
		}
		for _, row := range store.Rows {
			if row.Value.Buffer > 0 {
				extras.Views = append(extras.Views, view{Store: store.Name, Key: row.Key, Buffer: row.Value.Buffer})
			}
		}
	}
	return extras
}

func marshalASCII[T any](value T) ([]byte, error) {
	text, err := json.Marshal(value, json.Deterministic(true), loneSurrogates)
	if err != nil {
		return nil, err
	}
	return jstext.AppendCompactJSON(nil, text)
}

func writeStores(out *bufio.Writer, field string, stores []Store) {
	fmt.Fprintf(out, "%q: {", field)
	for i, store := range stores {
		if i > 0 {
			out.WriteByte(',')
		}
		fmt.Fprintf(out, "\n  %s: ", jstext.AppendQuoted(nil, store.Name))
		writeRows(out, store.Rows)
	}
	out.WriteByte('}')
}

func writeRows(out *bufio.Writer, rows []Row) {
	out.WriteByte('[')
	var line []byte
	for i, row := range rows {
		if i > 0 {
			out.WriteByte(',')
		}
		line = row.appendJSON(append(line[:0], "\n   "...))
		out.Write(line)
	}
	out.WriteByte(']')
}

func (r Row) appendJSON(dst []byte) []byte {
	dst = r.Key.appendJSON(append(dst, `{"key": `...))
	dst = append(dst, `, "value": {"`...)
	dst = append(dst, r.Value.field()...)
	dst = append(dst, `": `...)
	switch r.Value.Kind {
	case Bytes:
		dst = memory.Grow(dst, base64.StdEncoding.EncodedLen(len(r.Value.Data))+len(`""}}`))
		dst = append(dst, '"')
		dst = base64.StdEncoding.AppendEncode(dst, []byte(r.Value.Data))
		dst = append(dst, '"')
	case Text, Unreadable:
		dst = jstext.AppendQuoted(dst, r.Value.Data)
	default:
		if text, err := jstext.AppendCompactJSON(dst, []byte(r.Value.Data)); err == nil {
			dst = text
		} else {
			dst = append(dst, r.Value.Data...)
		}
	}
	return append(dst, "}}"...)
}
