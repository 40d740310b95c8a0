package chromium

import (
	"cmp"
	"slices"
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/cursor"
	"recached/idbdump/internal/leveldb"
	"recached/internal/parallel"
)

// A version is one state of a row.
type version struct {
	idbdump.Row
	// age is twice the sequence number, plus 1 for a deletion.
	age uint64
}

func (v *version) deleted() bool { return v.age&1 == 1 }

// compareVersions orders by key, and then newest first.
func compareVersions(a, b version) int {
	if order := strings.Compare(string(a.Key), string(b.Key)); order != 0 {
		return order
	}
	return cmp.Compare(b.age, a.age)
}

// rowPrefixes are the key ranges that hold rows and their blob lists. The rest is bookkeeping.
func (db *levelDatabase) rowPrefixes() (prefixes []prefix) {
	for id := range db.stores {
		prefixes = append(prefixes, prefix{db.id, id, rowsIndex}, prefix{db.id, id, blobsIndex})
	}
	return prefixes
}

// loadRows gives each store of db its live rows. Files are decoded in parallel into sorted runs.
func (v *levelView) loadRows(db *levelDatabase, blobDir string) error {
	prefixes, budget := db.rowPrefixes(), new(arena.Budget)
	schemas := make([]*idbdump.Schema, len(prefixes))
	for i, p := range prefixes {
		schemas[i] = &db.stores[p.store].Schema
	}
	found, damage := make([][][][]version, len(v.Files)), make([][]idbdump.Damage, len(v.Files))
	parallel.Each(len(v.Files), func() func(int) {
		scanner := fileScanner{rowDecoder: newRowDecoder(budget), prefixes: prefixes, schemas: schemas, open: make([][]version, len(prefixes))}
		return func(job int) {
			file := len(v.Files) - 1 - job // logs come last and take longest
			found[file], damage[file] = scanner.scan(v.Files[file])
		}
	})
	runs := make([][][]version, len(prefixes))
	for _, byPrefix := range found {
		for i := range runs {
			runs[i] = append(runs[i], byPrefix[i]...)
		}
	}
	v.report(slices.Concat(damage...)...)
	for i := 0; i < len(prefixes); i += 2 {
		rows, lists := mergeRuns(runs[i]), &idbdump.Database{Stores: []idbdump.Store{{Rows: mergeRuns(runs[i+1])}}}
		loadBlobs(rows, schemas[i], budget, func(key idbdump.Key) []blob {
			list, _ := lists.Get("", key)
			return blobsIn([]byte(list.Data), blobDir, db.id)
		})
		db.stores[prefixes[i].store].Rows = rows
	}
	return budget.Err()
}

// longestRun bounds a run, so that no slice has to grow by copying.
const longestRun = 4096

type fileScanner struct {
	*rowDecoder
	buffers  leveldb.Buffers
	prefixes []prefix
	// schemas holds the schema of each prefix's store.
	schemas []*idbdump.Schema
	// open holds the run that is being filled for each prefix.
	open [][]version
}

// scan returns a file's sorted runs for each prefix.
func (s *fileScanner) scan(file leveldb.File) (runs [][][]version, damage []idbdump.Damage) {
	runs = make([][][]version, len(s.prefixes))
	finish := func(i int) {
		run := s.open[i]
		if !slices.IsSortedFunc(run, compareVersions) { // as a table's are
			slices.SortFunc(run, compareVersions)
		}
		runs[i], s.open[i] = append(runs[i], run), run[len(run):]
	}
	unread := file.Scan(within(s.prefixes...), &s.buffers, func(entry leveldb.Entry) {
		p, userKey := splitKey(entry.Key)
		i := slices.Index(s.prefixes, p)
		if i < 0 || s.kept.Err() != nil {
			return
		}
		if size := len(s.open[i]); size == cap(s.open[i]) {
			finish(i)
			s.open[i] = make([]version, 0, min(max(4*size, 256), longestRun))
		}
		if found := s.version(p, userKey, entry, s.schemas[i]); found.Key != "" {
			s.open[i] = append(s.open[i], found)
		} else {
			damage = append(damage, idbdump.Damage{File: file.Path(), Offset: entry.Offset, Problem: "a row's key is malformed"})
		}
	})
	for i := range runs {
		finish(i)
	}
	return runs, append(damage, unread...)
}

// version decodes a row, or keeps a blob list as it is.
func (d *rowDecoder) version(p prefix, userKey []byte, entry leveldb.Entry, store *idbdump.Schema) version {
	found := version{Row: idbdump.Row{Key: d.levelKey(userKey)}, age: entry.Seq << 1}
	switch {
	case entry.Deleted:
		found.age++
	case p.index == blobsIndex:
		found.Value.Data = d.kept.Keep(entry.Value)
	default:
		in := cursor.Cursor{Rest: entry.Value}
		in.Varint() // the row's own version, which only indexes use
		found.Value = d.value(in.Rest, found.Key, store)
	}
	return found
}

// mergeRuns returns the newest version of each key that is not a deletion.
// Tables seldom overlap, so it takes from one run for as long as that run is ahead.
func mergeRuns(runs [][]version) []idbdump.Row {
	total := 0
	for _, run := range runs {
		total += len(run)
	}
	runs = slices.DeleteFunc(runs, func(run []version) bool { return len(run) == 0 })
	byHead := func(a, b []version) int { return compareVersions(a[0], b[0]) }
	slices.SortFunc(runs, byHead)
	rows := make([]idbdump.Row, 0, total)
	var last idbdump.Key
	for len(runs) > 0 {
		run := runs[0]
		whole := len(runs) == 1 || compareVersions(run[len(run)-1], runs[1][0]) <= 0
		for len(run) > 0 && (whole || compareVersions(run[0], runs[1][0]) <= 0) {
			if run[0].Key != last && !run[0].deleted() {
				rows = append(rows, run[0].Row)
			}
			last, run = run[0].Key, run[1:]
		}
		if len(run) == 0 {
			runs = runs[1:]
			continue
		}
		behind, _ := slices.BinarySearchFunc(runs[1:], run, byHead)
		copy(runs, runs[1:behind+1])
		runs[behind] = run
	}
	return rows
}
