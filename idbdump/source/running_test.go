package source_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"recached/idbdump"
	"recached/idbdump/source"
	"recached/internal/files"
)

var (
	runningFor = flag.Duration("running", 2*time.Second, "how long to read each running browser between kills")
	kills      = flag.Int("kills", 1, "how often to start and kill each browser on one profile")
)

// keepWriting creates and deletes an object store, and then writes until the browser ends.
// After each transaction, "recent" holds the 50 rows up to the number in "last". Some transactions abort,
// some are larger than the browser's page cache, and some values are large enough for files of their own.
const keepWriting = `(async () => {
  const upgrade = async (change) => {
    const version = (await indexedDB.databases())[0]?.version ?? 0;
    const opening = indexedDB.open("recached", version + 1);
    opening.onupgradeneeded = () => change(opening.result, version);
    (await answer(opening)).close();
  };
  await upgrade((db, version) => {
    if (version === 0) {
      for (const name of ["recent", "last"]) db.createObjectStore(name);
      db.createObjectStore("bulk", { keyPath: "id", autoIncrement: true }).createIndex("by", "n");
    }
    const dropped = db.createObjectStore("dropped");
    dropped.createIndex("by", "n");
    for (let n = 0; n < 200; n++) dropped.put({ n, data: n % 50 ? "x".repeat(n) : new Blob(["x"]) }, n);
  });
  await upgrade((db) => db.deleteObjectStore("dropped"));
  globalThis.held = await answer(indexedDB.open("recached"));
  const noise = (size) => {
    const bytes = new Uint8Array(size);
    for (let at = 0; at < size; at += 65536) crypto.getRandomValues(bytes.subarray(at, at + 65536));
    return bytes;
  };
  const step = (turn) => within("recached", "readwrite", async (store) => {
    const n = (await answer(store("last").get(0)) ?? 0) + 1;
    store("recent").put(noise(n % 61 ? 100 + n % 7 * 900 : 1200000), n);
    store("recent").delete(n - 50);
    if (turn % 40 === 39) store("bulk").clear();
    if (turn % 20 === 19 || turn % 70 === 69) {
      for (let i = 0; i < 300; i++) store("bulk").add({ n: i, data: noise(10000) });
    }
    await answer(store("last").put(n, 0));
    if (turn % 7 === 6) store("last").transaction.abort();
  }).catch(() => {});
  await step(0);
  (async () => { for (let turn = 1; ; turn++) await step(turn); })();
})()`

// checkWholeTransactions fails unless db is what keepWriting leaves after some transaction.
func checkWholeTransactions(db *idbdump.Database) error {
	if problems := db.Problems(); len(problems) > 0 {
		return errors.New(problems[0])
	}
	value, _ := db.Get("last", idbdump.NumberKey(0))
	var last int
	if _, err := fmt.Sscan(value.Data, &last); err != nil {
		return fmt.Errorf("the last number is %q", value.Data)
	}
	rows := db.Rows("recent")
	recentIsWhole := len(rows) == min(last, 50) && rows[len(rows)-1].Key == idbdump.NumberKey(float64(last))
	if !recentIsWhole || len(db.Rows("bulk"))%300 != 0 {
		return fmt.Errorf("after write %d there are %d recent rows and %d in bulk", last, len(rows), len(db.Rows("bulk")))
	}
	return nil
}

// endsInsideAWrite reports whether the only damage is a file that ends mid-record at a multiple of 4 KiB.
// The system makes a write visible in such steps, and a file that lost its end looks the same.
func endsInsideAWrite(db *idbdump.Database) bool {
	if len(db.Damage) != 1 || !strings.Contains(db.Damage[0].Problem, "copy the files again") {
		return false
	}
	return files.StampOf(db.Damage[0].File).Bytes%4096 == 0
}

// describeFiles describes the files under dir, except for the records in a log file. If the result
// changes during a copy, the copy has files from different moments, and may really be damaged.
func describeFiles(dir string) string {
	var text strings.Builder
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		fmt.Fprintln(&text, path)
		switch {
		case err != nil:
			return err
		case entry.IsDir() || strings.HasSuffix(path, ".log") || strings.HasSuffix(path, "-shm"):
		case strings.HasSuffix(path, "-wal"):
			if file, err := os.Open(path); err == nil {
				_, _ = io.CopyN(&text, file, 32) // the header changes when the file restarts
				file.Close()
			}
		default:
			fmt.Fprintln(&text, files.StampOf(path))
		}
		return nil
	})
	return fmt.Sprintln(text.String(), err)
}

// walWasOverwritten reports whether a copied -wal file is no longer the start of its original. SQLite writes over
// rolled-back and leftover frames, so a copy can have the old frames at one place and their newer commit further on.
func walWasOverwritten(original, copied string) bool {
	err := fs.WalkDir(os.DirFS(copied), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, "-wal") {
			return err
		}
		then, thenErr := os.ReadFile(filepath.Join(copied, name))
		now, nowErr := os.ReadFile(filepath.Join(original, name))
		if !bytes.HasPrefix(now, then) {
			return errors.New("overwritten")
		}
		return errors.Join(thenErr, nowErr)
	})
	return err != nil
}

// copyAtOneMoment copies a running browser's files, and reports whether the copy is as they were at some moment.
func copyAtOneMoment(original, copied string) bool {
	before := describeFiles(original)
	if files.Copy(original, copied) != nil {
		return false
	}
	return describeFiles(original) == before && !walWasOverwritten(original, copied)
}

func TestARunningOrKilledBrowserIsNeverReportedAsDamaged(t *testing.T) {
	eachBrowser(t, func(t *testing.T, b browser) {
		profile := t.TempDir()
		copied := filepath.Join(t.TempDir(), "copy")
		counts := map[string]int{}
		storage := filepath.Join(profile, b.storage)
		readAndCount := func(how, path string) {
			db, err := readOne(t.Context(), source.Query{Path: path, Name: "recached"})
			if errors.Is(err, idbdump.ErrBusy) {
				counts[how+", busy"]++
				return
			}
			if err == nil && how != "in place" && endsInsideAWrite(db) {
				how += ", cut in a write"
				db.Damage = nil
			}
			if err == nil {
				err = checkWholeTransactions(db)
			}
			switch {
			case err != nil:
				counts[how+", alarm"]++
				t.Errorf("%s: %v", how, err)
			case len(db.Caveats) > 0:
				counts[how+", mid-write"]++
			default:
				counts[how]++
			}
		}
		for range *kills {
			page, kill := b.start(t, profile)
			eval(t, page, keepWriting)
			for end := time.Now().Add(*runningFor); time.Now().Before(end); {
				readAndCount("in place", storage)
				for range 3 {
					check(t, os.RemoveAll(copied))
					if copyAtOneMoment(storage, copied) {
						readAndCount("copied", copied)
					}
				}
			}
			kill()
			readAndCount("killed", storage)
		}
		t.Log(counts)
		if counts["in place"] == 0 {
			t.Error("no read of the running browser succeeded")
		}
	})
}
