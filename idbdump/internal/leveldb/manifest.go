package leveldb

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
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

var manifestName = regexp.MustCompile(`^MANIFEST-[0-9]+$`)

// A manifest says which files are live.
type manifest struct {
	comparator       string
	log, previousLog uint64
	// lastSeq is the number of the newest entry when the manifest was last written to.
	lastSeq uint64
	// hasLog is set once a record has named the log. The first one only repeats the manifest before.
	hasLog bool
	// switchSeq is lastSeq as of the record that made log the oldest live one, and flushed the table
	// into which that record moved the log before, or 0.
	switchSeq, flushed uint64
	// tables holds the live tables by number. A move between levels deletes and adds one number.
	tables map[uint64]listedTable
}

type listedTable struct{ level, size uint64 }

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
		name := strings.TrimSpace(string(data))
		if !manifestName.MatchString(name) {
			return nil, idbdump.Damage{File: path, Problem: "it does not name a manifest"}
		}
		path = filepath.Join(dir, name)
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
	m := &manifest{tables: map[uint64]listedTable{}}
	for _, record := range records {
		if !m.apply(record.data) {
			return nil, idbdump.Damage{File: path, Offset: record.offset, Problem: "a manifest record is malformed"}
		}
	}
	if !m.hasLog {
		return nil, idbdump.Damage{File: path, Offset: int64(len(data)), Problem: "the manifest is cut short"}
	}
	return m, idbdump.Damage{}
}

func (m *manifest) apply(record []byte) bool {
	in := cursor.Cursor{Rest: record}
	oldLog, hadLog, added := m.log, m.hasLog, uint64(0)
	for in.More() {
		switch in.Varint() {
		case fieldComparator:
			m.comparator = string(in.LengthPrefixed())
		case fieldLog:
			m.log, m.hasLog = in.Varint(), true
		case fieldPreviousLog:
			m.previousLog = in.Varint()
		case fieldLastSequence:
			m.lastSeq = in.Varint()
		case fieldNextFile:
			in.Varint()
		case fieldCompactFrom:
			in.Varint()
			in.LengthPrefixed()
		case fieldDeletedTable:
			if level, number := in.Varint(), in.Varint(); m.tables[number].level == level {
				delete(m.tables, number)
			}
		case fieldNewTable:
			level, number := in.Varint(), in.Varint()
			m.tables[number] = listedTable{level, in.Varint()}
			added = number
			in.LengthPrefixed() // lowest key
			in.LengthPrefixed() // highest key
		default:
			in.Fail()
		}
	}
	if m.log != oldLog || !hadLog {
		m.switchSeq, m.flushed = m.lastSeq, added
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

// hasItsLog reports whether the oldest live log is among present.
func (m *manifest) hasItsLog(present []numbered) bool {
	return slices.ContainsFunc(present, func(f numbered) bool { return f.isLog && (f.number == m.log || m.log == 0) })
}

// missing names the live files that are not among present.
func (m *manifest) missing(present []numbered) []string {
	absent := maps.Clone(m.tables)
	for _, f := range present {
		if !f.isLog {
			delete(absent, f.number)
		}
	}
	var names []string
	for _, number := range slices.Sorted(maps.Keys(absent)) {
		names = append(names, fmt.Sprintf("%06d.ldb", number))
	}
	if !m.hasItsLog(present) {
		names = append(names, fmt.Sprintf("%06d.log", m.log))
	}
	return names
}
