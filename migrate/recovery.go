package migrate

import (
	"recached/idbdump"
	"recached/inspect"
	"recached/internal/words"
	"recached/replay"
)

// A Recovery is a database of any kind, together with the deleted rows that were found in its files.
type Recovery struct {
	// Dump is the database with those rows put back. It can be restored.
	Dump *idbdump.Database `json:"-"`
	Rows []Recovered       `json:"rows"`
	// Cautions say what is not known about the rows.
	Cautions []string `json:"cautions"`
	// Advice holds those of the Cautions that have a next step.
	Advice []inspect.Note `json:"-"`
}

// Recovered is one deleted row, and where it was found.
type Recovered struct {
	Store string `json:"store"`
	// Key is the key that the row had.
	Key    idbdump.Key `json:"key"`
	File   string      `json:"file"`
	Offset int64       `json:"offset"`
	// Content says in short what the row holds.
	Content replay.Bytes `json:"content"`
	// Shown is Content for a person, with the quotes and escapes that keep two different rows from looking alike.
	Shown string `json:"-"`
	// PutBack is false for a row that is only for reading. The dump then holds it in [idbdump.Database.LeftOut] or,
	// if it is a write, in [idbdump.Database.Leftovers].
	PutBack bool `json:"put_back"`
	// InBuffer is set for a write that lay in the buffer of a wide row. Store and Key then name that row.
	InBuffer bool `json:"in_buffer,omitzero"`
}

// AddRow adds a deleted row to r.Rows. It does not change r.Dump.
func (r *Recovery) AddRow(deleted idbdump.Remnant, content string, putBack bool) {
	r.Rows = append(r.Rows, Recovered{
		Store:    deleted.Store,
		Key:      deleted.Key,
		File:     deleted.File,
		Offset:   deleted.Offset,
		Content:  replay.Bytes(content),
		Shown:    words.Literal(content),
		PutBack:  putBack,
		InBuffer: deleted.InBuffer,
	})
}

// advise adds a caution that has a next step.
func (r *Recovery) advise(note inspect.Note) {
	r.Cautions = append(r.Cautions, note.Text)
	r.Advice = append(r.Advice, note)
}
