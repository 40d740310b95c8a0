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

const (
	profiles = "../../../fixtures/recorded/profiles/"
	// swappedID names the store that the recorded profiles have in common.
	swappedID = "https_app.example.test_0"
)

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

func swapCases() []swapCase {
	cases := []swapCase{
		{levelDBFormat{}, "leveldb-mixed", "wide-rows"},           // both have blobs
		{levelDBFormat{}, "leveldb-mixed", "leveldb-uncommitted"}, // only the old one has
		{levelDBFormat{}, "leveldb-uncommitted", "leveldb-mixed"}, // only the new one has
		{sqliteFormat{}, "sqlite-migrated", "two-tabs"},
	}
	if testing.Short() {
		return cases[3:]
	}
	return cases
}

func (c swapCase) storeIn(t *testing.T, userData string) *Store {
	path := filepath.Join(userData, defaultProfile, storesFolder, c.format.partNames(swappedID)[0])
	return newStore(t.Context(), path, c.format)
}

// recorded returns the store of a recorded profile, which must only be read.
func (c swapCase) recorded(t *testing.T, name string) *Store { return c.storeIn(t, profiles+name) }

func digest(t *testing.T, s *Store) string {
	t.Helper()
	db, err := s.Read(t.Context(), "recached")
	ok(t, err)
	if problems := db.Problems(); len(problems) > 0 {
		t.Fatal(problems)
	}
	return db.Digest()
}

// stagedCopy returns a copy of the old profile, with the new store ready to be swapped in.
func (c swapCase) stagedCopy(t *testing.T) (userData string, staged swap) {
	userData = filepath.Join(t.TempDir(), "profile")
	ok(t, files.Copy(profiles+c.old, userData))
	store := c.storeIn(t, userData)
	digest(t, store) // a store is swapped only after it has been read
	ok(t, store.stage(t.Context(), c.recorded(t, c.new), ""))
	return userData, store.currentSwap()
}

func takeSteps(t *testing.T, steps []step) {
	for _, take := range steps {
		ok(t, take())
	}
}

// checkHolds checks that a profile has the rows of a recorded one, both as the next run finds it
// and after that run has cleaned up.
func (c swapCase) checkHolds(t *testing.T, userData, recorded string) {
	t.Helper()
	store, want := c.storeIn(t, userData), c.recorded(t, recorded)
	if digest(t, store) != digest(t, want) {
		t.Fatalf("the cache is not that of %s", recorded)
	}
	killed := store.currentSwap()
	warnings := store.Interruptions(t.Context())
	if (len(warnings) > 0) != files.Exists(killed.journalPath()) {
		t.Errorf("warnings: %v", warnings)
	}
	entries, _ := os.ReadDir(killed.folder)
	foundAtSwap := storeAt(t.Context(), driver.Folder{Path: killed.folder, Entries: entries}) != nil
	if foundAtSwap != killed.halfDone() {
		t.Error("a search would miss the store, or find it twice")
	}
	ok(t, store.CleanUp(t.Context()))
	sameSize := files.StampOf(store.paths()...).Bytes == files.StampOf(want.paths()...).Bytes
	if digest(t, store) != digest(t, want) || !sameSize || files.Exists(store.currentSwap().folder) {
		t.Fatalf("after cleaning up, the store is not that of %s", recorded)
	}
}

func TestASwapKilledOrFailedAtAnyStepLosesNothing(t *testing.T) {
	for _, c := range swapCases() {
		_, counted := c.stagedCopy(t)
		count := len(counted.steps(journal{}))
		for done := range count + 1 {
			t.Run(fmt.Sprintf("%s to %s after %d", c.old, c.new, done), func(t *testing.T) {
				want := c.old
				if done == count {
					want = c.new
				}
				userData, killed := c.stagedCopy(t)
				takeSteps(t, killed.steps(journal{})[:done])
				if killed.halfDone() {
					c.checkABrowserLosesNeitherStore(t, userData)
				}
				c.checkHolds(t, userData, want)

				userData, failed := c.stagedCopy(t)
				fail := func() error { return errors.New("no space left") }
				err := failed.run(append(failed.steps(journal{})[:done], fail))
				if (err == nil) != (want == c.new) {
					t.Errorf("the swap returned %v", err)
				}
				if want == c.old && files.Exists(failed.folder) {
					t.Error("the swap did not clean up")
				}
				c.checkHolds(t, userData, want)
			})
		}
	}
}

func TestARollBackKilledAtAnyStepLosesNothing(t *testing.T) {
	for _, c := range swapCases() {
		for done := 0; ; done++ {
			userData, killed := c.stagedCopy(t)
			steps := killed.steps(journal{})
			takeSteps(t, steps[:len(steps)-1])
			rollBack := killed.rollBackSteps()
			takeSteps(t, rollBack[:done])
			if killed.halfDone() {
				c.checkABrowserLosesNeitherStore(t, userData)
			}
			c.checkHolds(t, userData, c.old)
			if done == len(rollBack) {
				break
			}
		}
	}
}

// checkABrowserLosesNeitherStore does to a copy of a profile what a browser does when it starts during a
// half-done swap: it deletes the blobs, and makes a store of its own, in either format.
// Both stores must then stay whole, even if a second swap is killed too.
func (c swapCase) checkABrowserLosesNeitherStore(t *testing.T, original string) {
	t.Helper()
	for _, browsers := range []swapCase{
		{levelDBFormat{}, "leveldb-committed-scope", "wide-rows"},
		{sqliteFormat{}, "sqlite-livewal", "two-tabs"},
	} {
		userData := filepath.Join(t.TempDir(), "profile")
		ok(t, files.Copy(original, userData))
		store, madeByBrowser := browsers.storeIn(t, userData), browsers.recorded(t, browsers.old)
		ok(t, os.RemoveAll(filepath.Join(store.dir, swappedID+".indexeddb.blob")))
		ok(t, files.Copy(madeByBrowser.paths()[0], store.mainPath()))
		checkBoth := func() {
			t.Helper()
			ok(t, store.CleanUp(t.Context()))
			left := store.Interruptions(t.Context())
			if len(left) != 1 || left[0].LacksBlobs || !slices.Contains(left[0].Databases, "recached") {
				t.Fatalf("got the interruptions %+v", left)
			}
			old := newStore(t.Context(), left[0].OldStore, c.format)
			if digest(t, store) != digest(t, madeByBrowser) || digest(t, old) != digest(t, c.recorded(t, c.old)) {
				t.Fatal("one of the two caches is lost")
			}
		}
		checkBoth()
		ok(t, store.stage(t.Context(), browsers.recorded(t, browsers.new), ""))
		steps := store.currentSwap().steps(journal{})
		takeSteps(t, steps[:len(steps)-1])
		checkBoth()
	}
}

// Users' profiles may hold what the first release left, so every later one must read it.
func TestASwapOfTheFirstReleaseIsRolledBack(t *testing.T) {
	const released = `{"format":"recached-swap/1","had":` +
		`["https_app.example.test_0.indexeddb.leveldb","https_app.example.test_0.indexeddb.blob"]}`
	c := swapCase{levelDBFormat{}, "leveldb-mixed", "wide-rows"}
	for moved := range 4 {
		userData, killed := c.stagedCopy(t)
		ok(t, os.Mkdir(killed.oldFolder(), 0o700))
		ok(t, os.WriteFile(killed.journalPath(), []byte(released), 0o600))
		level, blobs := killed.parts[0], killed.parts[1]
		moves := []struct{ from, to string }{
			{killed.livePath(level), killed.oldPath(level)},
			{killed.livePath(blobs), killed.oldPath(blobs)},
			{killed.newPath(blobs), killed.livePath(blobs)},
		}
		for _, move := range moves[:moved] {
			ok(t, os.Rename(move.from, move.to))
		}
		c.checkHolds(t, userData, c.old)
	}
}
