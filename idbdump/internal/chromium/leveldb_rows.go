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

// A rowVersion is one write to a row. A LevelDB holds several versions of a row until it merges its files.
type rowVersion struct {
	idbdump.Row
	// order is twice the write's sequence number, plus 1 if it is a deletion. One field for both saves memory.
	order uint64
}

func (v *rowVersion) deleted() bool { return v.order&1 == 1 }

// compareVersions sorts by key, and the versions of one key newest first.
func compareVersions(a, b rowVersion) int {
	byKey := strings.Compare(string(a.Key), string(b.Key))
	if byKey != 0 {
		return byKey
	}
	return cmp.Compare(b.order, a.order)
}

// A sortedRun is some versions of one object store's rows, sorted by [compareVersions].
// Each file is decoded into sorted runs, which are then merged as in a merge sort.
type sortedRun []rowVersion

// maxRunSize is the largest number of row versions in a [sortedRun]. When one is full, a new one is started,
// because growing the slice would copy it.
const maxRunSize = 4096

// rowPrefixes returns two prefixes for each object store: that of its rows, and then that of their blob lists.
func (db *levelDatabase) rowPrefixes() (prefixes []keyPrefix) {
	for id := range db.stores {
		prefixes = append(prefixes,
			keyPrefix{database: db.id, store: id, index: rowsIndex},
			keyPrefix{database: db.id, store: id, index: blobListsIndex})
	}
	return prefixes
}

// loadRows gives each object store of db its current rows.
func (v *levelDBView) loadRows(db *levelDatabase, budget *arena.Budget) error {
	prefixes := db.rowPrefixes()
	runs := v.decodeFiles(db, prefixes, budget)
	var listsByStore [][]idbdump.Row
	for i := 0; i < len(prefixes); i += 2 {
		listsByStore = append(listsByStore, mergeRuns(runs[i+1]))
	}
	db.blobs = v.locateBlobs(db, listsByStore)
	for i, blobLists := range listsByStore {
		store := db.stores[prefixes[2*i].store]
		store.Rows = mergeRuns(runs[2*i])
		loadBlobs(store.Rows, &store.Schema, budget, func(key idbdump.Key) []blob {
			at, found := slices.BinarySearchFunc(blobLists, key, func(list idbdump.Row, key idbdump.Key) int {
				return cmp.Compare(list.Key, key)
			})
			if !found {
				return nil
			}
			return db.blobs.blobsIn(blobLists[at].Value.Data, db.id)
		})
	}
	return budget.Err()
}

// decodeFiles decodes all files, several at a time. It returns the sorted runs for each of the prefixes.
func (v *levelDBView) decodeFiles(db *levelDatabase, prefixes []keyPrefix, budget *arena.Budget) [][]sortedRun {
	schemas := make([]*idbdump.Schema, len(prefixes))
	for i, prefix := range prefixes {
		schemas[i] = &db.stores[prefix.store].Schema
	}
	results := make([]decodedFile, len(v.Files))
	parallel.Each(len(v.Files), func() func(int) {
		decoder := fileDecoder{
			rowDecoder: newRowDecoder(budget),
			prefixes:   prefixes,
			schemas:    schemas,
			filling:    make([]sortedRun, len(prefixes)),
		}
		return func(job int) {
			file := len(v.Files) - 1 - job // start at the end, where the log files are, because they take longest
			results[file] = decoder.decodeFile(v.Files[file])
		}
	})
	runs := make([][]sortedRun, len(prefixes))
	var damage []idbdump.Damage
	for _, result := range results {
		for i := range runs {
			runs[i] = append(runs[i], result.runs[i]...)
		}
		damage = append(damage, result.damage...)
	}
	v.report(damage...)
	return runs
}

// A fileDecoder decodes the rows in one LevelDB file after another. Each goroutine has its own.
type fileDecoder struct {
	*rowDecoder
	buffers  leveldb.Buffers
	prefixes []keyPrefix
	// schemas and filling have one element for each key prefix: the schema of its object store, and the row
	// versions that have been collected for its next [sortedRun].
	schemas []*idbdump.Schema
	filling []sortedRun
}

type decodedFile struct {
	// runs holds the file's row versions, as a list of [sortedRun] for each key prefix.
	runs   [][]sortedRun
	damage []idbdump.Damage
}

func (d *fileDecoder) decodeFile(file leveldb.File) decodedFile {
	result := decodedFile{runs: make([][]sortedRun, len(d.prefixes))}
	fileDamage := file.Scan(blocksWith(d.prefixes...), &d.buffers, func(entry leveldb.Entry) {
		prefix, rowKey := splitKey(entry.Key)
		i := slices.Index(d.prefixes, prefix)
		if i < 0 || d.kept.Err() != nil {
			return
		}
		size := len(d.filling[i])
		if size == cap(d.filling[i]) {
			result.runs[i] = append(result.runs[i], d.finishRun(i))
			// Start with small runs, so that an object store with few rows takes little memory.
			d.filling[i] = make(sortedRun, 0, min(max(4*size, 256), maxRunSize))
		}
		version := d.decodeVersion(prefix, rowKey, entry, d.schemas[i])
		if version.Key == "" {
			damage := idbdump.Damage{File: file.Path(), Offset: entry.Offset, Problem: problemMalformedKey}
			result.damage = append(result.damage, damage)
			return
		}
		d.filling[i] = append(d.filling[i], version)
	})
	for i := range result.runs {
		result.runs[i] = append(result.runs[i], d.finishRun(i))
	}
	result.damage = append(result.damage, fileDamage...)
	return result
}

// finishRun sorts and returns the row versions collected for key prefix number i. The unused capacity of their
// slice is kept for the next [sortedRun].
func (d *fileDecoder) finishRun(i int) sortedRun {
	run := d.filling[i]
	if !slices.IsSortedFunc(run, compareVersions) { // a run from a table file is already sorted
		slices.SortFunc(run, compareVersions)
	}
	d.filling[i] = run[len(run):]
	return run
}

// decodeVersion decodes an entry that holds a row. For an entry that holds a row's blob list, it keeps
// the list undecoded in Value.Data. The key is "" if it is malformed.
func (d *rowDecoder) decodeVersion(
	prefix keyPrefix, rowKey []byte, entry leveldb.Entry, schema *idbdump.Schema,
) rowVersion {
	version := rowVersion{Row: idbdump.Row{Key: d.levelDBKey(rowKey)}, order: 2 * entry.Seq}
	switch {
	case entry.Deleted:
		version.order++
	case prefix.index == blobListsIndex:
		version.Value.Data = d.kept.Keep(entry.Value)
	default:
		in := cursor.Cursor{Rest: entry.Value}
		in.Varint() // a counter by which Chromium recognises outdated index entries
		version.Value = d.decodeValue(in.Rest, version.Key, schema)
	}
	return version
}

// mergeRuns returns the newest version of each row in key order, leaving out the rows that are deleted.
// The runs seldom overlap, so it copies from one run for as long as it can before it picks the next.
func mergeRuns(runs []sortedRun) []idbdump.Row {
	total := 0
	for _, run := range runs {
		total += len(run)
	}
	// From here on, no run is empty and the runs are sorted by their first version.
	runs = slices.DeleteFunc(runs, func(run sortedRun) bool { return len(run) == 0 })
	byFirst := func(a, b sortedRun) int { return compareVersions(a[0], b[0]) }
	slices.SortFunc(runs, byFirst)

	rows := make([]idbdump.Row, 0, total)
	var previousKey idbdump.Key
	for len(runs) > 0 {
		run := runs[0]
		takeAll := len(runs) == 1 || compareVersions(run[len(run)-1], runs[1][0]) <= 0
		for len(run) > 0 && (takeAll || compareVersions(run[0], runs[1][0]) <= 0) {
			isNewest := run[0].Key != previousKey
			if isNewest && !run[0].deleted() {
				rows = append(rows, run[0].Row)
			}
			previousKey = run[0].Key
			run = run[1:]
		}
		if len(run) == 0 {
			runs = runs[1:]
			continue
		}
		// Move what is left of the run to its new position among the others.
		position, _ := slices.BinarySearchFunc(runs[1:], run, byFirst)
		copy(runs, runs[1:position+1])
		runs[position] = run
	}
	return rows
}
