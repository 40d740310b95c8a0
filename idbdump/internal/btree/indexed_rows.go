package btree

import (
	"hash/maphash"
	"math/bits"

	"recached/idbdump"
	"recached/internal/parallel"
)

// Columns of the index of an [IndexedTable].
const (
	IndexStoreID = iota
	IndexKey
	IndexRowID
)

// An IndexedTable is a table of rows, with the index through which a browser finds them. The index holds a second copy
// of each row's store id and key. Neither copy has a checksum, so only a comparison of the two can reveal damage.
type IndexedTable struct {
	Name, Index       string
	Types, IndexTypes []Type
	// StoreID and Key are the table's columns that the index repeats.
	StoreID, Key int
}

// IndexedRows is the result of [Database.ScanIndexedRows].
type IndexedRows struct {
	Chunks []*RowChunk
	// MatchIndex is set if the index lists exactly the rows of the table, or if the file has no such index.
	MatchIndex bool
	// IndexIsWhole is set if the file has the index, and every entry in it was read.
	IndexIsWhole bool
}

// ScanIndexedRows is [Database.ScanRows], and scans the index at the same time. It reports the damage to the pages of
// both. It does not say in which rows the two differ, since finding those is much slower.
func (d *Database) ScanIndexedRows(t IndexedTable, newVisitor func() RowVisitor) IndexedRows {
	table := d.Tree(t.Name, t.Types...)
	index := d.Tree(t.Index, t.IndexTypes...)
	hasIndex := d.Roots[t.Index] != 0
	newSummingVisitor := func() RowVisitor {
		visit := newVisitor()
		return func(chunk *RowChunk, r *Record) {
			chunk.checksum.add(r.Int(t.StoreID), r.Blob(t.Key), r.RowID)
			visit(chunk, r)
		}
	}

	var chunks []*RowChunk
	var tableSum, indexSum keyChecksum
	var tableDamage, indexDamage []idbdump.Damage
	jobs := []func(){func() { chunks, tableDamage = d.ScanRows(table, newSummingVisitor) }}
	if hasIndex {
		jobs = append(jobs, func() {
			indexDamage = index.Scan(func(r *Record) {
				indexSum.add(r.Int(IndexStoreID), r.Blob(IndexKey), r.Int(IndexRowID))
			})
		})
	}
	parallel.All(jobs...)

	d.Report(tableDamage...)
	d.Report(indexDamage...)
	for _, chunk := range chunks {
		tableSum += chunk.checksum
	}
	return IndexedRows{
		Chunks:       chunks,
		MatchIndex:   !hasIndex || tableSum == indexSum,
		IndexIsWhole: hasIndex && len(indexDamage) == 0,
	}
}

// A keyChecksum is the sum of a hash of each row's store id, key and rowid. The order of the rows does not
// matter, so the table and its index can be compared without holding either in memory.
type keyChecksum uint64

var keyChecksumSeed = maphash.MakeSeed()

func (c *keyChecksum) add(storeID int64, key []byte, rowID int64) {
	hash := maphash.Bytes(keyChecksumSeed, key)
	hash = mixBits(hash ^ uint64(storeID))
	hash = mixBits(hash ^ uint64(rowID))
	*c += keyChecksum(hash)
}

// mixBits makes each bit of n affect the whole result, so that two small changes cannot cancel out in a sum.
func mixBits(n uint64) uint64 {
	const goldenRatio = 0x9E3779B97F4A7C15
	high, low := bits.Mul64(n, goldenRatio)
	return high ^ low
}
