package chromium

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"recached/idbdump/internal/driver"
	"recached/internal/files"
)

const profiles = "../../../fixtures/recorded/profiles/"

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A swapCase replaces the store of one recorded profile with that of another.
type swapCase struct {
	format   format
	old, new string
}

var swapCases = []swapCase{
	{levelFormat{}, "leveldb-mixed", "wide-rows"},           // both have blobs
	{levelFormat{}, "leveldb-mixed", "leveldb-uncommitted"}, // only the old one
	{levelFormat{}, "leveldb-uncommitted", "leveldb-mixed"}, // only the new one
	{sqliteFormat{}, "sqlite-migrated", "two-tabs"},
}

func (c swapCase) in(t *testing.T, userData string) *Store {
	return newStore(t.Context(), filepath.Join(userData, "Default", storesFolder, c.format.partNames("https_app.example.test_0")[0]), c.format)
}

func digest(t *testing.T, s *Store) string {
	t.Helper()
	db, err := s.Read(t.Context(), "recached")
	ok(t, err)
	if problems := db.Problems(); len(problems) > 0 {
		t.Fatal(problems)
	}
	return db.Digest()
}

func (c swapCase) staged(t *testing.T) (userData string, w swap) {
	userData = filepath.Join(t.TempDir(), "profile")
	ok(t, files.Copy(profiles+c.old, userData))
	s := c.in(t, userData)
	digest(t, s)
	ok(t, s.stage(t.Context(), c.in(t, profiles+c.new), ""))
	return userData, s.currentSwap()
}

func take(t *testing.T, steps []func() error) {
	for _, step := range steps {
		ok(t, step())
	}
}

// survives checks a profile as the next run finds it, and again after that run has cleared up.
func (c swapCase) survives(t *testing.T, userData, want string) {
	t.Helper()
	s := c.in(t, userData)
	if got := digest(t, s); got != digest(t, c.in(t, profiles+want)) {
		t.Fatalf("the cache is not that of %s", want)
	}
	if warned := len(s.Interruptions(t.Context())) > 0; warned != files.Exists(s.currentSwap().journalPath()) {
		t.Errorf("warnings: %v", s.Interruptions(t.Context()))
	}
	if entries, _ := os.ReadDir(s.currentSwap().folder); (storeAt(t.Context(), driver.Folder{Path: s.currentSwap().folder, Entries: entries}) != nil) != s.currentSwap().halfDone() {
		t.Error("a search would miss the store, or find it twice")
	}
	ok(t, s.CleanUp(t.Context()))
	if digest(t, s) != digest(t, c.in(t, profiles+want)) || files.Exists(s.currentSwap().folder) ||
		files.StampOf(s.paths()...).Bytes != files.StampOf(c.in(t, profiles+want).paths()...).Bytes {
		t.Fatalf("after clearing up, the store is not that of %s", want)
	}
}

func TestASwapKilledOrFailedAtAnyStep(t *testing.T) {
	for _, c := range swapCases {
		_, w := c.staged(t)
		count := len(w.steps(journal{}))
		for done := range count + 1 {
			t.Run(fmt.Sprintf("%s to %s after %d", c.old, c.new, done), func(t *testing.T) {
				want := c.old
				if done == count {
					want = c.new
				}
				killed, w := c.staged(t)
				take(t, w.steps(journal{})[:done])
				if w.halfDone() {
					c.outlastsABrowser(t, killed)
				}
				c.survives(t, killed, want)

				failed, w := c.staged(t)
				if err := w.run(append(w.steps(journal{})[:done], func() error { return errors.New("no space left") })); (err == nil) != (want == c.new) {
					t.Errorf("the swap returned %v", err)
				}
				if want == c.old && files.Exists(w.folder) {
					t.Error("the swap did not clear up")
				}
				c.survives(t, failed, want)
			})
		}
	}
}

func TestARollBackKilledAtAnyStep(t *testing.T) {
	for _, c := range swapCases {
		for done, last := 0, false; !last; done++ {
			userData, w := c.staged(t)
			steps := w.steps(journal{})
			take(t, steps[:len(steps)-1])
			back := w.rollBackSteps()
			take(t, back[:done])
			if w.halfDone() {
				c.outlastsABrowser(t, userData)
			}
			c.survives(t, userData, c.old)
			last = done == len(back)
		}
	}
}

// outlastsABrowser does to a copy of a profile what a browser does in a swap's gap, in either format:
// it deletes the blobs, and makes a store of its own. Both stores must then stay whole, through a further swap too.
func (c swapCase) outlastsABrowser(t *testing.T, original string) {
	t.Helper()
	for _, made := range []swapCase{{levelFormat{}, "leveldb-committed-scope", "wide-rows"}, {sqliteFormat{}, "sqlite-livewal", "two-tabs"}} {
		userData := filepath.Join(t.TempDir(), "profile")
		ok(t, files.Copy(original, userData))
		s := made.in(t, userData)
		ok(t, os.RemoveAll(filepath.Join(s.dir, "https_app.example.test_0.indexeddb.blob")))
		ok(t, files.Copy(made.in(t, profiles+made.old).paths()[0], s.mainPath()))
		holdsBoth := func(live string) {
			t.Helper()
			ok(t, s.CleanUp(t.Context()))
			left := s.Interruptions(t.Context())
			if len(left) != 1 || left[0].LacksBlobs || !slices.Contains(left[0].Databases, "recached") {
				t.Fatalf("got the interruptions %+v", left)
			}
			if digest(t, s) != digest(t, made.in(t, profiles+live)) || digest(t, newStore(t.Context(), left[0].OldStore, c.format)) != digest(t, c.in(t, profiles+c.old)) {
				t.Fatal("one of the two caches is lost")
			}
		}
		holdsBoth(made.old)
		ok(t, s.stage(t.Context(), made.in(t, profiles+made.new), ""))
		steps := s.currentSwap().steps(journal{})
		take(t, steps[:len(steps)-1])
		holdsBoth(made.old)
	}
}

// Users' profiles may hold what the first release left, so every later one must read it.
func TestTheReleasedJournalFormat(t *testing.T) {
	c := swapCases[0]
	for moved := range 4 {
		userData, w := c.staged(t)
		ok(t, os.Mkdir(w.oldFolder(), 0o700))
		ok(t, os.WriteFile(w.journalPath(), []byte(`{"format":"recached-swap/1","had":["https_app.example.test_0.indexeddb.leveldb","https_app.example.test_0.indexeddb.blob"]}`), 0o600))
		level, blobs := w.parts[0], w.parts[1]
		for _, move := range [][2]string{{w.livePath(level), w.oldPath(level)}, {w.livePath(blobs), w.oldPath(blobs)}, {w.newPath(blobs), w.livePath(blobs)}}[:moved] {
			ok(t, os.Rename(move[0], move[1]))
		}
		c.survives(t, userData, c.old)
	}
}
