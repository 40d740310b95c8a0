package firefox

import (
	"errors"
	"path/filepath"
	"strings"
	"sync"

	"recached/idbdump"
	"recached/idbdump/internal/btree"
	"recached/idbdump/internal/driver"
	"recached/internal/files"
)

// Tables that describe the database.
const (
	databaseTable = "database"
	storesTable   = "object_store"
	indexesTable  = "object_store_index"
)

// Columns of databaseTable, which has one row.
const (
	databaseName = iota
	databaseOrigin
	databaseVersion
)

// Columns of storesTable. Column 0 is the id.
const (
	storeNextKey = iota + 1 // 0 unless the store is autoIncrement
	storeName
	storeKeyPath
)

// Columns of indexesTable. Column 0 is the id.
const (
	indexStoreID = iota + 1
	indexName
	indexKeyPath
	indexUnique
	indexMultiEntry
)

// The types of those columns. SQLite keeps an id as the rowid, and stores NULL in its column.
var (
	databaseTypes = []btree.Type{btree.Text, btree.Text, btree.Integer}
	storeTypes    = []btree.Type{btree.Null, btree.Integer, btree.Text, btree.Text | btree.Null}
	indexTypes    = []btree.Type{btree.Null, btree.Integer, btree.Text, btree.Text, btree.Integer, btree.Integer}
)

// A file is the open SQLite file of one database.
type file struct {
	*btree.Database
	// partition is the part of the stored origin that names a container or a top-level site, if any.
	partition string
	// valuesFolder returns the folder that holds the large values. It looks for it only once.
	valuesFolder func() string
	// oldRows is reused for each deleted row.
	oldRows rowDecoder
}

// openFile opens a database and reads everything but its rows.
func openFile(path string) (*file, error) {
	opened, err := btree.OpenWithWAL(path, btree.Naming{HashIn: hashIn, HashOf: hashOfStoredName})
	if err != nil {
		return nil, err
	}
	f := &file{Database: opened}
	f.valuesFolder = sync.OnceValue(f.locateValues)
	if err := f.loadSchema(); err != nil {
		return nil, f.CloseWith(err)
	}
	return f, nil
}

// openReader is [openFile] for a [btree.Store].
func openReader(path string) (btree.Reader, error) {
	f, err := openFile(path)
	if err != nil {
		return btree.Reader{}, err
	}
	return btree.Reader{Database: f.Database, LoadRows: f.loadRows, DecodeOldRow: f.decodeOldRow}, nil
}

func (f *file) loadSchema() error {
	if err := f.Require(Table, databaseTable, storesTable, indexesTable); err != nil {
		return err
	}
	var nameErr error
	f.ScanTable(databaseTable, databaseTypes, func(r *btree.Record) {
		f.DB.Version = uint64(max(r.Int(databaseVersion), 0))
		f.loadOrigin(r)
		nameErr = f.loadName(r)
	})
	if nameErr != nil {
		return nameErr
	}
	f.ScanTable(storesTable, storeTypes, f.loadStore)
	f.ScanTable(indexesTable, indexTypes, f.loadIndex)
	f.DB.Sort()
	if err := f.RequireVersion(databaseTable); err != nil {
		return err
	}
	return f.checkCopiedWhole()
}

// checkCopiedWhole fails for a file that was taken out of its profile before the first checkpoint, and without its
// -wal file. It has Firefox's tables, so it would pass for a database that the page never finished creating.
func (f *file) checkCopiedWhole() error {
	hasWAL := f.RenamedWAL != "" || files.Exists(f.Path+"-wal")
	if f.DB.Version > 0 || hasWAL || filepath.Base(filepath.Dir(f.Path)) == storeFolderName {
		return nil
	}
	return errors.New("it holds no rows; they may be in its -wal file, which must be copied along with it, whole")
}

func (f *file) loadStore(r *btree.Record) {
	nextKey := uint64(max(r.Int(storeNextKey), 0))
	store := idbdump.Store{
		Name:    string(r.Blob(storeName)),
		Schema:  idbdump.Schema{KeyPath: decodeKeyPath(r.Blob(storeKeyPath)), AutoIncrement: nextKey != 0},
		NextKey: nextKey,
	}
	f.StoreNames[r.RowID] = driver.AddStore(f.DB, store, f.Path)
}

func (f *file) loadIndex(r *btree.Record) {
	f.AddIndex(r, r.Int(indexStoreID), idbdump.Index{
		Name:       string(r.Blob(indexName)),
		KeyPath:    decodeKeyPath(r.Blob(indexKeyPath)),
		Unique:     r.Int(indexUnique) != 0,
		MultiEntry: r.Int(indexMultiEntry) != 0,
	})
}

// decodeKeyPath decodes a stored key path. Firefox stores ["a", "b"] as ",a,b", and no key path as NULL.
func decodeKeyPath(data []byte) idbdump.KeyPath {
	if data == nil {
		return idbdump.KeyPath{}
	}
	list, isArray := strings.CutPrefix(string(data), ",")
	return idbdump.KeyPath{Paths: strings.Split(list, ","), Array: isArray}
}
