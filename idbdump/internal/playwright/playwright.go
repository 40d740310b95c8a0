// Package playwright reads the IndexedDB part of the storage state that Playwright saves.
package playwright

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/clone"
	"recached/idbdump/internal/driver"
	"recached/internal/fault"
	"recached/internal/textfile"
)

// ErrOther means that the input is not a storage state.
var ErrOther = errors.New("not a Playwright storage state")

var loneSurrogates = jsontext.AllowInvalidUTF8(true)

type state struct {
	Origins []struct {
		Origin    string     `json:"origin"`
		Databases []database `json:"indexedDB"`
	} `json:"origins"`
}

type database struct {
	Name    string  `json:"name"`
	Version uint64  `json:"version"`
	Stores  []store `json:"stores"`
}

type store struct {
	keyed         `json:",inline"`
	AutoIncrement bool `json:"autoIncrement"`
	Indexes       []struct {
		keyed      `json:",inline"`
		MultiEntry bool `json:"multiEntry"`
		Unique     bool `json:"unique"`
	} `json:"indexes"`
	Records []record `json:"records"`
}

type keyed struct {
	Name  string   `json:"name"`
	Path  *string  `json:"keyPath"`
	Paths []string `json:"keyPathArray"`
}

func (k keyed) keyPath() idbdump.KeyPath {
	if k.Path != nil {
		return idbdump.KeyPath{Paths: []string{*k.Path}}
	}
	return idbdump.KeyPath{Paths: k.Paths, Array: k.Paths != nil}
}

// A record has each of its key and value either as plain JSON or encoded.
type record struct {
	Key          jsontext.Value `json:"key"`
	KeyEncoded   jsontext.Value `json:"keyEncoded"`
	Value        jsontext.Value `json:"value"`
	ValueEncoded jsontext.Value `json:"valueEncoded"`
}

// Read returns one place for each origin in the state at path, which r reads.
func Read(path string, r io.Reader) ([]driver.Store, error) {
	var saved state
	if err := json.UnmarshalRead(textfile.Decode(r), &saved, loneSurrogates); err != nil || saved.Origins == nil {
		return nil, ErrOther
	}
	var places []driver.Store
	kept := arena.New(new(arena.Budget))
	for _, origin := range saved.Origins {
		held := &driver.InMemory{Description: driver.Info{Origin: origin.Origin, Format: "Playwright storage state", Path: path}}
		seen := map[string]bool{}
		for _, db := range origin.Databases {
			if seen[db.Name] {
				return nil, fmt.Errorf("%s lists the database %q twice for %s, which no browser can hold; remove or rename one", path, db.Name, origin.Origin)
			}
			seen[db.Name] = true
			held.Databases = append(held.Databases, db.convert(path, origin.Origin, kept))
		}
		if len(held.Databases) > 0 {
			places = append(places, held)
		}
	}
	if len(places) == 0 {
		return nil, fault.Errorf(idbdump.ErrMissing, "%s is a Playwright storage state without IndexedDB; save it with storageState({indexedDB: true})", path)
	}
	return places, kept.Err()
}

func (d database) convert(path, origin string, kept *arena.Arena) *idbdump.Database {
	db := &idbdump.Database{Origin: origin, Name: d.Name, Version: d.Version}
	for _, saved := range d.Stores {
		converted := idbdump.Store{Name: saved.Name, Schema: idbdump.Schema{KeyPath: saved.keyPath(), AutoIncrement: saved.AutoIncrement}}
		for _, index := range saved.Indexes {
			converted.Indexes = append(converted.Indexes, idbdump.Index{Name: index.Name, KeyPath: index.keyPath(), Unique: index.Unique, MultiEntry: index.MultiEntry})
		}
		seen := map[idbdump.Key]bool{}
		for i, record := range saved.Records {
			if record.Key == nil && record.KeyEncoded == nil { // some releases leave out a key that JavaScript takes for false
				if record.Key = jsontext.Value("0"); len(converted.Rows) > 0 && converted.Rows[len(converted.Rows)-1].Key >= idbdump.NumberKey(0) {
					record.Key = jsontext.Value(`""`)
				}
			}
			if row := record.row(converted.KeyPath, kept); row.Key != "" && !seen[row.Key] {
				converted.Rows, seen[row.Key] = append(converted.Rows, row), true
			} else {
				db.Damage = append(db.Damage, idbdump.Damage{File: path, Problem: fmt.Sprintf("record %d of %s has no valid key of its own", i, saved.Name)})
			}
		}
		driver.AddStore(db, converted, path)
	}
	db.Sort()
	return db
}

func (r record) row(path idbdump.KeyPath, kept *arena.Arena) (row idbdump.Row) {
	value, err := decode(r.Value, r.ValueEncoded)
	if err != nil {
		row.Value = idbdump.UnreadableValue(err)
	} else {
		row.Value = value.Value(kept)
	}
	var key *clone.Node
	if path.Paths != nil {
		key = value.At(path)
	} else {
		key, _ = decode(r.Key, r.KeyEncoded) // nil on failure, which is no key
	}
	row.Key = key.Key()
	return row
}
