// Package playwright reads and writes the IndexedDB part of the storage state that Playwright saves and loads.
//
//	{"origins": [{"origin": ..., "indexedDB": [
//	  {"name": ..., "version": ..., "stores": [
//	    {"name": ..., "keyPath": ..., "indexes": [...], "records": [{"key": ..., "value": ...}]}]}]}]}
package playwright

import (
	"context"
	"fmt"
	"io"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/clone"
	"recached/idbdump/internal/driver"
	"recached/internal/fault"
)

// Format recognises a storage state by parsing it.
var Format = driver.Format{
	Description: "a Playwright storage state",
	OpenFile:    openFile,
	Resembles:   func(file driver.Candidate) bool { return startOfState.MatchString(file.Text()) },
	Extension:   ".json",
}

var startOfState = regexp.MustCompile(`^\s*\{\s*"(cookies|origins)"\s*:\s*\[`)

// loneSurrogates lets through half of a surrogate pair, which a JavaScript string may hold.
var loneSurrogates = jsontext.AllowInvalidUTF8(true)

type state struct {
	Origins []struct {
		Origin    string     `json:"origin"`
		Databases []database `json:"indexedDB"`
	} `json:"origins"`
}

type database struct {
	Name       string     `json:"name"`
	Version    uint64     `json:"version"`
	Stores     []store    `json:"stores"`
	Provenance provenance `json:"idbdump"`
}

// A provenance is what [Write] adds to a database, and Playwright ignores. Without it, a state that lacks rows
// would be read back as complete, and a redacted one as real.
type provenance struct {
	Redacted bool             `json:"redacted,omitzero"`
	Damage   []idbdump.Damage `json:"damage,omitempty"`
	Caveats  []string         `json:"caveats,omitempty"`
}

type store struct {
	nameAndKeyPath `json:",inline"`
	AutoIncrement  bool `json:"autoIncrement"`
	Indexes        []struct {
		nameAndKeyPath `json:",inline"`
		MultiEntry     bool `json:"multiEntry"`
		Unique         bool `json:"unique"`
	} `json:"indexes"`
	Records []record `json:"records"`
}

// A nameAndKeyPath holds the fields that an object store and an index have in common.
type nameAndKeyPath struct {
	Name  string   `json:"name"`
	Path  *string  `json:"keyPath"`
	Paths []string `json:"keyPathArray"`
}

func (k nameAndKeyPath) keyPath() idbdump.KeyPath {
	if k.Path != nil {
		return idbdump.KeyPath{Paths: []string{*k.Path}}
	}
	return idbdump.KeyPath{Paths: k.Paths, Array: k.Paths != nil}
}

// A record is one row. A key or value that plain JSON cannot hold is in Playwright's own encoding instead.
type record struct {
	Key          savedText `json:"key"`
	KeyEncoded   savedText `json:"keyEncoded"`
	Value        savedText `json:"value"`
	ValueEncoded savedText `json:"valueEncoded"`
}

func openFile(_ context.Context, file driver.Candidate) ([]driver.Store, error) {
	if file.IsSQLite() {
		return nil, driver.ErrOtherFormat
	}
	if err := file.CheckTextSize(); err != nil {
		return nil, err
	}
	return Read(file.Path, io.NewSectionReader(file.Content, 0, file.Size))
}

// Read returns one store for each origin in a storage state. path is only for messages.
// It fails with [driver.ErrOtherFormat] if r holds something else.
func Read(path string, r io.Reader) ([]driver.Store, error) {
	saved, err := parseState(path, r)
	if err != nil {
		return nil, err
	}
	var stores []driver.Store
	memory := arena.New(new(arena.Budget))
	for _, origin := range saved.Origins {
		info := driver.Info{Origin: origin.Origin, Format: "Playwright storage state", Path: path}
		opened := &driver.InMemory{Description: info}
		seen := map[string]bool{}
		for _, db := range origin.Databases {
			if seen[db.Name] {
				return nil, fmt.Errorf("%s lists the database %q twice for %s, which no browser can hold. "+
					"Remove or rename one", path, db.Name, origin.Origin)
			}
			seen[db.Name] = true
			opened.Databases = append(opened.Databases, db.convert(path, origin.Origin, memory))
		}
		if len(opened.Databases) > 0 {
			stores = append(stores, opened)
		}
	}
	if len(stores) == 0 {
		return nil, fault.Errorf(idbdump.ErrMissing,
			"%s is a Playwright storage state without IndexedDB. Save it with storageState({indexedDB: true})", path)
	}
	return stores, memory.Err()
}

func (d database) convert(path, origin string, memory *arena.Arena) *idbdump.Database {
	db := &idbdump.Database{
		Origin: origin, Name: d.Name, Version: d.Version,
		Redacted: d.Provenance.Redacted, Damage: d.Provenance.Damage, Caveats: d.Provenance.Caveats,
	}
	for _, saved := range d.Stores {
		converted := idbdump.Store{Name: saved.Name, Schema: saved.schema()}
		seen := map[idbdump.Key]bool{}
		for i, record := range saved.Records {
			if memory.Err() != nil {
				break
			}
			saved.Records[i].Value.text = nil // the row takes its place in memory
			saved.Records[i].ValueEncoded.text = nil
			if !record.Key.isSaved && !record.KeyEncoded.isSaved {
				record.Key.text = omittedKey(converted.Rows)
			}
			row := record.row(converted.KeyPath, memory)
			if row.Key == "" || seen[row.Key] {
				problem := fmt.Sprintf("record %d of %s has no valid key of its own", i, saved.Name)
				db.Damage = append(db.Damage, idbdump.Damage{File: path, Problem: problem})
				continue
			}
			seen[row.Key] = true
			converted.Rows = append(converted.Rows, row)
		}
		driver.AddStore(db, converted, path)
	}
	db.Sort()
	return db
}

func (s store) schema() idbdump.Schema {
	schema := idbdump.Schema{KeyPath: s.keyPath(), AutoIncrement: s.AutoIncrement}
	for _, index := range s.Indexes {
		schema.Indexes = append(schema.Indexes, idbdump.Index{
			Name: index.Name, KeyPath: index.keyPath(), Unique: index.Unique, MultiEntry: index.MultiEntry,
		})
	}
	return schema
}

// omittedKey returns the key of a record that was saved without one. Some Playwright releases leave out
// the two falsy keys, 0 and "". Records are in key order, so the rows before this one show which it is.
func omittedKey(earlier []idbdump.Row) jsontext.Value {
	if len(earlier) > 0 && earlier[len(earlier)-1].Key >= idbdump.NumberKey(0) {
		return jsontext.Value(`""`)
	}
	return jsontext.Value("0")
}

func (r record) row(path idbdump.KeyPath, memory *arena.Arena) (row idbdump.Row) {
	value, err := decodeSaved(r.Value, r.ValueEncoded)
	if err != nil {
		row.Value = idbdump.UnreadableValue(err)
	} else {
		row.Value = value.Value(memory)
	}
	var key *clone.Node
	if path.Paths != nil {
		key = value.At(path)
	} else {
		key, _ = decodeSaved(r.Key, r.KeyEncoded) // a failure gives nil, which makes an invalid key
	}
	row.Key = key.Key()
	return row
}
