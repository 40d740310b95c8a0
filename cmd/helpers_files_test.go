package cmd_test

import (
	"bytes"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump"
	"recached/internal/files"
	"recached/replay"
)

// The fixtures, and the files inside the recorded profiles that tests damage or move.
const (
	recorded    = "../fixtures/recorded/"
	twoTabs     = recorded + "profiles/two-tabs"
	twoTabsDump = twoTabs + ".dump.json"
	mobileFile  = recorded + "mobile/recached.db"

	lostEditDump = "../fixtures/lost-edit.json"

	appLevelDB       = "Default/IndexedDB/https_app.example.test_0.indexeddb.leveldb"
	appBlobs         = "Default/IndexedDB/https_app.example.test_0.indexeddb.blob"
	appSQLite        = "Default/IndexedDB/https_app.example.test_0/HSOZGR2QWPI3PWZ2IJULX3VB4JI4SQ4JKOCJ7BDXPCXGB7ZGR36A"
	localhostLevelDB = "Default/IndexedDB/http_localhost_5173.indexeddb.leveldb"
	firefoxSQLite    = "storage/default/http+++localhost+45173/idb/3901962132rdeechac.sqlite"
)

// recordedTime is the time at which the recorded *.state.json files are right.
var recordedTime = time.Date(2027, time.January, 15, 8, 0, 0, 0, time.UTC)

// Flags that many tests give.
const (
	// recordedAt gives recordedTime.
	recordedAt = "--at=2027-01-15T08:00:00Z"
	// simAt gives sim.At, the time to check the caches from package sim at.
	simAt     = "--at=2025-03-14T10:00:00Z"
	appOrigin = "--origin=https://app.example.test"
)

// outOfOrder is a cache in sim's notation. Its newest pending write is queued first, so it needs a repair.
const outOfOrder = `
	wal 0,A,0 SET a 1
	wal 1,A,1 SET a 2
	wal 2,A,2 DEL b
	out A,2 A:2 DEL b
	out B,0 A:0 SET a 1
	out B,1 A:1 SET a 2`

// schema2 returns a cache that a real SDK wrote in schema 2. Each of compact, repair, clear and migrate changes it.
func schema2() *idbdump.Database { return readDump(recorded + "profiles/sdk-schema2.dump.json") }

func readDump(path string) *idbdump.Database {
	return must(idbdump.Read(bytes.NewReader(must(os.ReadFile(path)))))
}

func dumpText(db *idbdump.Database) []byte {
	var text bytes.Buffer
	if err := idbdump.Write(&text, db); err != nil {
		panic(err)
	}
	return text.Bytes()
}

// pendingWrites returns the bytes of each row of the outbox, in the order in which they would be sent.
func pendingWrites(db *idbdump.Database) (writes []string) {
	for _, row := range db.Rows(replay.Outbox) {
		writes = append(writes, row.Value.Data)
	}
	return writes
}

// file writes a file in a new folder, and returns its path.
func (u *user) file(name string, content []byte) string {
	u.Helper()
	path := filepath.Join(u.TempDir(), name)
	u.ok(os.WriteFile(path, content, 0o600))
	return path
}

// dump writes a dump in a new folder, and returns its path.
func (u *user) dump(db *idbdump.Database) string {
	u.Helper()
	return u.file("dump.json", dumpText(db))
}

// copyOf copies a file or a folder into a new folder, and returns the copy's path.
func (u *user) copyOf(path string) string {
	u.Helper()
	copied := filepath.Join(u.TempDir(), filepath.Base(path))
	u.ok(files.Copy(path, copied))
	return copied
}

// rewrite replaces a file's content with what edit makes of it.
func (u *user) rewrite(path string, edit func([]byte) []byte) {
	u.Helper()
	u.ok(os.WriteFile(path, edit(must(os.ReadFile(path))), 0o600))
}

// openAndRun runs SQL on a SQLite file, and leaves the file open, as a running app does.
func openAndRun(path, statements string) *sql.DB {
	db := must(sql.Open("sqlite", path))
	must(db.Exec(statements))
	return db
}

func (u *user) waitForFile(path string) {
	u.Helper()
	u.waitUntil(path+" exists", func() bool { return files.Exists(path) })
}

// rowDifference returns an error that names the first row in which two databases differ, if there is one.
func rowDifference(got, want *idbdump.Database) error {
	if got.Digest() == want.Digest() {
		return nil
	}
	for _, store := range want.Stores {
		for gotRow, wantRow := range idbdump.Pairs(got.Rows(store.Name), store.Rows) {
			if gotRow == nil || wantRow == nil || !gotRow.Value.Equal(wantRow.Value) {
				return fmt.Errorf("%s: got the row %.200v, want %.200v", store.Name, gotRow, wantRow)
			}
		}
	}
	return fmt.Errorf("got version %d with %d object stores, want version %d with %d",
		got.Version, len(got.Stores), want.Version, len(want.Stores))
}

func (u *user) sameRows(got, want *idbdump.Database) {
	u.Helper()
	u.ok(rowDifference(got, want))
}

// stateDifference compares the keys in the output of replay --json with those in a recorded *.state.json file.
// It compares the JSON itself, so that it does not depend on how recached parses such a file.
func stateDifference(output, stateFile string) error {
	stateIn := func(text []byte) jsontext.Value {
		var replayed struct {
			State jsontext.Value `json:"state"`
		}
		if json.Unmarshal(text, &replayed) != nil || replayed.State.Canonicalize() != nil {
			panic(fmt.Sprintf("there is no state in %.200s", text))
		}
		return replayed.State
	}
	got := stateIn([]byte(output))
	want := stateIn(must(os.ReadFile(stateFile)))
	if !bytes.Equal(got, want) {
		return fmt.Errorf("the replay gives %.500s, want %.500s", got, want)
	}
	return nil
}

// replaysTo checks that a source replays to the keys in a recorded *.state.json file.
func (u *user) replaysTo(stateFile string, source ...string) {
	u.Helper()
	r := u.run(0, append([]string{"replay", "--json", recordedAt}, source...)...).says(`"complete":true`)
	u.ok(stateDifference(r.out, stateFile))
}

// fingerprint lists every name under a path, with each file's checksum and modification time.
func fingerprint(path string) string {
	var listing strings.Builder
	err := filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		fmt.Fprintln(&listing, name)
		if err == nil && entry.Type().IsRegular() {
			fmt.Fprintln(&listing, sha256.Sum256(must(os.ReadFile(name))), must(entry.Info()).ModTime())
		}
		return err
	})
	return must(listing.String(), err)
}

// staysUnchanged returns a function which checks that no name, byte or time under the path has changed since.
func (u *user) staysUnchanged(path string) (check func()) {
	before := fingerprint(path)
	return func() {
		u.Helper()
		if fingerprint(path) != before {
			u.Errorf("%s was changed", path)
		}
	}
}
