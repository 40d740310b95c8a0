package chromium

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"recached/idbdump/internal/place"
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
	return newStore(t.Context(), filepath.Join(userData, "Default", storesFolder, c.format.layout("https_app.example.test_0")[0]), c.format)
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
	return userData, s.swap()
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
	if warned := len(s.Site().Warnings) > 0; warned != files.Exists(s.swap().journal()) {
		t.Errorf("warnings: %v", s.Site().Warnings)
	}
	if entries, _ := os.ReadDir(s.swap().folder()); (Recognise(t.Context(), s.swap().folder(), entries) != nil) != s.swap().halfDone() {
		t.Error("a search would miss the store, or find it twice")
	}
	_, err := s.Prepare(t.Context(), place.Options{})
	ok(t, err)
	if digest(t, s) != digest(t, c.in(t, profiles+want)) || files.Exists(s.swap().folder()) ||
		files.StampOf(s.paths()...).Bytes != files.StampOf(c.in(t, profiles+want).paths()...).Bytes {
		t.Fatalf("after clearing up, the store is not that of %s", want)
	}
}

func TestASwapKilledOrFailedAtAnyStep(t *testing.T) {
	for _, c := range swapCases {
		_, w := c.staged(t)
		count := len(w.steps())
		for done := range count + 1 {
			t.Run(fmt.Sprintf("%s to %s after %d", c.old, c.new, done), func(t *testing.T) {
				want := c.old
				if done == count {
					want = c.new
				}
				killed, w := c.staged(t)
				take(t, w.steps()[:done])
				c.survives(t, killed, want)

				failed, w := c.staged(t)
				if err := w.run(append(w.steps()[:done], func() error { return errors.New("no space left") })); (err == nil) != (want == c.new) {
					t.Errorf("the swap returned %v", err)
				}
				if files.Exists(w.folder()) {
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
			steps := w.steps()
			take(t, steps[:len(steps)-1])
			j, err := w.readJournal()
			ok(t, err)
			back := w.rollBackSteps(j)
			take(t, back[:done])
			c.survives(t, userData, c.old)
			last = done == len(back)
		}
	}
}

func TestABrowsersNewStoreIsNeverReplaced(t *testing.T) {
	c := swapCases[0]
	userData, w := c.staged(t)
	take(t, w.steps()[:4])
	ok(t, files.Copy(c.in(t, profiles+"leveldb-uncommitted").paths()[0], w.live(w.parts[0])))
	s := c.in(t, userData)
	if _, err := s.Prepare(t.Context(), place.Options{}); err == nil || !strings.Contains(err.Error(), w.old(w.parts[0])) {
		t.Fatalf("got %v", err)
	}
	if digest(t, s) != digest(t, c.in(t, profiles+"leveldb-uncommitted")) || digest(t, newStore(t.Context(), w.old(w.parts[0]), c.format)) != digest(t, c.in(t, profiles+c.old)) {
		t.Error("one of the two caches is lost")
	}
}

// Users' profiles may hold this journal, so every later release must read it.
func TestTheReleasedJournalFormat(t *testing.T) {
	c := swapCases[0]
	userData, w := c.staged(t)
	take(t, w.steps()[:5])
	ok(t, os.WriteFile(w.journal(), []byte(`{"format":"recached-swap/1","had":["https_app.example.test_0.indexeddb.leveldb","https_app.example.test_0.indexeddb.blob"]}`), 0o600))
	c.survives(t, userData, c.old)
}
