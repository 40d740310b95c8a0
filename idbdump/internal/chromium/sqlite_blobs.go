package chromium

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"

	"recached/idbdump/internal/btree"
)

// referencesIndex repeats each reference's record, blob and rowid.
const referencesIndex = "blob_references_by_record"

type blobReference struct{ blob, record int64 }

// blobsByRecord lists each row's blobs. Only a store that was converted from LevelDB wraps values in them.
func (f *sqliteFile) blobsByRecord() map[int64][]blob {
	blobs := map[int64]blob{}
	f.ScanTable("blobs", nil, func(r *btree.Record) {
		found := blob{size: uint64(r.Int(3)), data: slices.Clone(r.Blob(6))}
		if r.Null(6) {
			found.path = filepath.Join(f.Path+"_", strconv.FormatInt(r.RowID, 16))
		}
		blobs[r.RowID] = found
	})
	f.ScanTable("overflow_blob_chunks", nil, func(r *btree.Record) { // chunks are written in order
		whole := blobs[r.Int(1)]
		whole.data = append(whole.data, r.Blob(3)...)
		blobs[r.Int(1)] = whole
	})
	byRecord := map[int64][]blob{}
	for _, reference := range f.blobReferences() {
		byRecord[reference.record] = append(byRecord[reference.record], blobs[reference.blob])
	}
	return byRecord
}

// blobReferences returns which record uses which blob, in the order of the blobs.
func (f *sqliteFile) blobReferences() (references []blobReference) {
	listed := map[int64]blobReference{}
	f.ScanTable(referencesIndex, nil, func(r *btree.Record) { listed[r.Int(2)] = blobReference{r.Int(1), r.Int(0)} })
	f.ScanTable("blob_references", nil, func(r *btree.Record) {
		reference := blobReference{r.Int(1), r.Int(2)}
		if f.Roots[referencesIndex] != 0 && listed[r.RowID] != reference {
			f.Report(r.Damage("the link from a row to its large value differs from the file's index, so the row may show another's value"))
		}
		references = append(references, reference)
	})
	slices.SortFunc(references, func(a, b blobReference) int { return cmp.Compare(a.blob, b.blob) })
	return references
}
