package chromium

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"maps"
	"math/bits"
	"slices"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/btree"
)

// keyIndex repeats each record's store, key and rowid. Chromium finds every row through it.
const keyIndex = "records_by_key"

var keyIndexTypes = []btree.Type{btree.Integer, btree.Blob, btree.Integer}

// A fingerprint sums up records in any order, so that the table and its index compare without memory for each row.
type fingerprint uint64

var fingerprintSeed = maphash.MakeSeed()

func (f *fingerprint) add(store int64, key []byte, rowID int64) {
	*f += fingerprint(mix(mix(maphash.Bytes(fingerprintSeed, key)^uint64(store)) ^ uint64(rowID)))
}

// mix spreads each bit of n over the result, so that two changes do not cancel out in a sum.
func mix(n uint64) uint64 {
	high, low := bits.Mul64(n, 0x9E3779B97F4A7C15)
	return high ^ low
}

// A listing is what the index says of one record.
type listing struct {
	store int64
	key   []byte
	// missing is the damage to report if the table has no such record.
	missing idbdump.Damage
	// inOrder is false if the entry does not sort between its neighbours, as a damaged one seldom does.
	inOrder bool
}

func (f *sqliteFile) listings() map[int64]*listing {
	byRowID, last := map[int64]*listing{}, &listing{}
	// The first scan of the index has reported its damage.
	f.Tree(keyIndex).Scan(func(r *btree.Record) {
		next := &listing{store: r.Int(0), key: slices.Clone(r.Blob(1)), missing: r.Damage(""), inOrder: true}
		if next.store < last.store || next.store == last.store && bytes.Compare(next.key, last.key) <= 0 {
			next.inOrder, last.inOrder = false, false
		}
		byRowID[r.Int(2)], last = next, next
	})
	return byRowID
}

// reconcile reads the records again after the table and its index were found to differ, and names
// each row in which they do. A row goes where the index has it, as in Chromium, unless that entry is unsound.
func (f *sqliteFile) reconcile(budget *arena.Budget) *recordRun {
	run, decoder, listed := newRecordRun(0), newRowDecoder(budget), f.listings()
	// With pages lost, rows that only one side has are no news, and can be thousands.
	pagesSound := len(f.DB.Damage) == 0
	f.Tree(recordsTable).Scan(func(r *btree.Record) {
		store, key, entry := r.Int(recordStore), r.Blob(recordKey), listed[r.RowID]
		delete(listed, r.RowID)
		switch {
		case entry == nil && pagesSound:
			f.Report(r.Damage(f.describe(decoder, store, key) + " is not in the file's index, so a page cannot read it"))
		case entry != nil && (entry.store != store || !bytes.Equal(entry.key, key)):
			stored, indexed, shown := f.describe(decoder, store, key), f.describe(decoder, entry.store, entry.key), "first"
			if entry.inOrder && f.schemas[entry.store] != nil && decoder.sqliteKey(entry.key) != "" {
				store, key, shown = entry.store, entry.key, "second"
			}
			f.Report(r.Damage(fmt.Sprintf("one row is stored as %s and listed in the file's index as %s; it is shown as the %s", stored, indexed, shown)))
		}
		f.add(run, decoder, r, store, key)
	})
	if !pagesSound {
		return run
	}
	for _, rowID := range slices.Sorted(maps.Keys(listed)) {
		entry := listed[rowID]
		entry.missing.Problem = "the file's index lists " + f.describe(decoder, entry.store, entry.key) + ", which is not where it says"
		f.Report(entry.missing)
	}
	if len(f.DB.Damage) == 0 {
		f.Report(f.PageDamage(f.Roots[keyIndex], "the file's index lists a row twice"))
	}
	return run
}

// describe names a row as well as its damaged store and key allow.
func (f *sqliteFile) describe(decoder *rowDecoder, store int64, key []byte) string {
	row := "a row with a malformed key"
	if decoded := decoder.sqliteKey(key); decoded != "" {
		row = "row " + decoded.String()
	}
	if name, known := f.StoreNames[store]; known {
		return fmt.Sprintf("%s of %q", row, name)
	}
	return fmt.Sprintf("%s of the unknown store %d", row, store)
}
