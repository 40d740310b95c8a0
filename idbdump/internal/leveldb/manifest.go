package leveldb

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/cursor"
	"recached/internal/files"
)

// Fields of a manifest record.
const (
	fieldComparator   = 1
	fieldLog          = 2
	fieldNextFile     = 3
	fieldLastSequence = 4
	fieldCompactFrom  = 5
	fieldDeletedTable = 6
	fieldNewTable     = 7
	fieldPreviousLog  = 9
)

// A manifest says which files are live.
type manifest struct {
	comparator       string
	log, previousLog uint64
	// tables maps a table's number to its level. A move between levels deletes and adds one number.
	tables map[uint64]uint64
}

// Comparator returns the name of the key order that the LevelDB in dir uses, or "" if it has no readable manifest.
func Comparator(dir string) string {
	if m, _ := readManifest(dir); m != nil {
		return m.comparator
	}
	return ""
}

// readManifest returns the manifest, or else the damage that hides it.
func readManifest(dir string) (*manifest, idbdump.Damage) {
	path := filepath.Join(dir, "CURRENT")
	data, err := files.ReadLimited(path, 1<<20, nil)
	if err == nil {
		path = filepath.Join(dir, filepath.Base(strings.TrimSpace(string(data))))
		data, err = files.ReadLimited(path, arena.MaxValue, nil)
	}
	if err != nil {
		return nil, idbdump.Damage{File: path, Problem: files.Cause(err).Error()}
	}
	records, damage := readRecords(path, data)
	// LevelDB takes a torn last record for an edit that never happened.
	if len(damage) > 0 && damage[0].Problem != problemTorn {
		return nil, damage[0]
	}
	if len(records) == 0 {
		return nil, idbdump.Damage{File: path, Problem: "the manifest is empty"}
	}
	m := &manifest{tables: map[uint64]uint64{}}
	for _, record := range records {
		if !m.apply(record.data) {
			return nil, idbdump.Damage{File: path, Offset: record.offset, Problem: "a manifest record is malformed"}
		}
	}
	return m, idbdump.Damage{}
}

func (m *manifest) apply(record []byte) bool {
	in := cursor.Cursor{Rest: record}
	for in.More() {
		switch in.Varint() {
		case fieldComparator:
			m.comparator = string(in.Sized())
		case fieldLog:
			m.log = in.Varint()
		case fieldPreviousLog:
			m.previousLog = in.Varint()
		case fieldNextFile, fieldLastSequence:
			in.Varint()
		case fieldCompactFrom:
			in.Varint()
			in.Sized()
		case fieldDeletedTable:
			if level, number := in.Varint(), in.Varint(); m.tables[number] == level {
				delete(m.tables, number)
			}
		case fieldNewTable:
			level, number := in.Varint(), in.Varint()
			m.tables[number] = level
			in.Varint() // size
			in.Sized()  // lowest key
			in.Sized()  // highest key
		default:
			in.Fail()
		}
	}
	return !in.Failed
}

func (m *manifest) holds(f numbered) bool {
	if f.isLog {
		return f.number >= m.log || f.number == m.previousLog
	}
	_, live := m.tables[f.number]
	return live
}

// missing names the live files that are not among present.
func (m *manifest) missing(present []numbered) []string {
	absent, hasLog := maps.Clone(m.tables), false
	for _, f := range present {
		if f.isLog {
			hasLog = hasLog || f.number == m.log || m.log == 0
		} else {
			delete(absent, f.number)
		}
	}
	var names []string
	for _, number := range slices.Sorted(maps.Keys(absent)) {
		names = append(names, fmt.Sprintf("%06d.ldb", number))
	}
	if !hasLog {
		names = append(names, fmt.Sprintf("%06d.log", m.log))
	}
	return names
}
