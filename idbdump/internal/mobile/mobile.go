// Package mobile reads and changes the SQLite file of the Kotlin and Swift SDKs.
//
// The file is shown as a database whose version is SQLite's user_version, with one object store for each table:
//
//	table    key column   value column
//	kv       key          entry (bytes)
//	meta     key          value (text)
//	outbox   id           frame (bytes)
package mobile

import (
	"bytes"
	"context"
	"io"
	"path/filepath"

	"recached/idbdump"
	"recached/idbdump/internal/btree"
	"recached/idbdump/internal/driver"
	"recached/internal/files"
)

// Format recognises the file by its tables. In a folder, it looks only at files whose names end in ".db".
var Format = driver.Format{Description: "a mobile SDK's file", OpenFile: openFile, OpenInFolder: openInFolder}

const (
	// usualFileName is what the SDKs call their file.
	usualFileName = "recached.db"
	// firstPageSize is the size of the page in which SQLite lists a small file's tables.
	firstPageSize = 4096
)

// A table says which columns of a table hold its keys and values.
type table struct {
	name, keyColumn, valueColumn string
	kind                         idbdump.Kind
}

var tables = []table{
	{name: "kv", keyColumn: "key", valueColumn: "entry", kind: idbdump.Bytes},
	{name: "meta", keyColumn: "key", valueColumn: "value", kind: idbdump.Text},
	{name: "outbox", keyColumn: "id", valueColumn: "frame", kind: idbdump.Bytes},
}

// A file is the SQLite file together with its -wal file.
type file struct{ *driver.File }

func openFile(ctx context.Context, candidate driver.Candidate) ([]driver.Store, error) {
	if !candidate.IsSQLite() {
		return nil, driver.ErrOtherFormat
	}
	if !isSDKFile(files.Resolve(candidate.Path)) {
		return nil, driver.ErrUnknownSQLite
	}
	store, err := open(ctx, candidate.Path)
	if err != nil {
		return nil, err
	}
	return []driver.Store{store}, nil
}

func openInFolder(ctx context.Context, path string) (driver.Store, error) {
	if filepath.Ext(path) != ".db" || !isSDKFile(path) {
		return nil, driver.ErrOtherFormat
	}
	return open(ctx, path)
}

func open(ctx context.Context, path string) (driver.Store, error) {
	resolved := files.Resolve(path)
	info := driver.Info{Format: "mobile SQLite", Path: path, Files: []string{resolved, resolved + "-wal"}}
	load := func(ctx context.Context) (*idbdump.Database, error) { return readCopy(ctx, path) }
	opened, err := driver.OpenFile(ctx, info, info.Files, load)
	if err != nil {
		return nil, err
	}
	return &file{opened}, nil
}

// isSDKFile reports whether an SDK wrote the file, even if it is damaged.
func isSDKFile(path string) bool {
	return btree.HasTable(path, "kv") && btree.HasTable(path, "outbox") || isDamagedSDKFile(path)
}

// isDamagedSDKFile recognises a file whose tables cannot be listed, by its name or by the SQL at its start.
// Such a file must be reported as damaged, and not be ignored as some other program's.
func isDamagedSDKFile(path string) bool {
	if listsItsTables(path) {
		return false
	}
	content, _, err := files.OpenRegular(path)
	if err != nil {
		return false
	}
	defer content.Close()
	start, err := io.ReadAll(io.LimitReader(content, firstPageSize))
	if err != nil {
		return false
	}
	hasSDKTables := bytes.Contains(start, []byte("CREATE TABLE kv")) && bytes.Contains(start, []byte("outbox"))
	return filepath.Base(path) == usualFileName || hasSDKTables
}

func listsItsTables(path string) bool {
	database, err := btree.OpenDatabase(path)
	if err != nil {
		return false
	}
	database.Close()
	return len(database.DB.Damage) == 0 && len(database.Roots) > 0
}
