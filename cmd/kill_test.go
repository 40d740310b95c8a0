//go:build linux

package cmd_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"recached/idbdump"
	"recached/internal/files"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/replay"
)

var (
	runs      = flag.Int("runs", 2, "how many seeded kills and races to run on each format")
	everyStep = flag.Bool("every-step", false, "kill a change at each of its steps, and not only at the most dangerous")
)

// interrupted is in every message about a change that was killed.
const interrupted = "interrupted"

// A browserUse is what the browser does with the profile between a kill and the next run of recached.
type browserUse string

const (
	staysClosed          browserUse = "stays closed"
	opensTheDatabase     browserUse = "opens the database"
	opensAnotherDatabase browserUse = "opens another database"
	runsTheApp           browserUse = "runs the app"
	runsTheAppOnSQLite   browserUse = "runs the app on SQLite"
)

var browserUses = []browserUse{staysClosed, opensTheDatabase, opensAnotherDatabase, runsTheApp, runsTheAppOnSQLite}

// writeAfterKill is the pending write that the app makes when it runs after a kill.
func writeAfterKill() *idbdump.Database { return sim.Parse("out Z,0 Z:0 SET meanwhile 1") }

func (c compaction) useBrowser(use browserUse) {
	c.Helper()
	if use == staysClosed {
		return
	}
	format := c.format
	if use == runsTheAppOnSQLite {
		format = rig.SQLite
	}
	b := c.startBrowser(c.userData, format)
	page := b.open(sim.Origin)
	switch use {
	case opensTheDatabase:
		page.eval(`answer(indexedDB.open("recached"))`)
	case opensAnotherDatabase:
		page.eval(`answer(indexedDB.open("another"))`)
	default:
		page.write(writeAfterKill())
	}
	b.quit()
}

// losesNothingWhenTheBrowser uses the browser after a kill, and then does what recached's warning says.
// It checks that the browser reads every write, and that the next change leaves no file of the killed one.
func (c compaction) losesNothingWhenTheBrowser(use browserUse) {
	c.Helper()
	c.useBrowser(use)
	c.followTheWarning(use == runsTheApp || use == runsTheAppOnSQLite)

	c.mayLeaveTempFiles = false
	c.run(0, "repair", c.userData, simAt, "--yes", "--fix=doubled-list", "--backup", c.backup+"2")
	c.run(0, "list", c.userData).omits(interrupted)
	for _, dir := range []string{indexedDBOf(c.userData), filepath.Dir(c.backup)} {
		left := must(filepath.Glob(dir + "/*.recached-*"))
		if len(left) > 0 {
			c.Errorf("the next change left %v", left)
		}
	}
}

// followTheWarning runs the restore that recached suggests after a kill, if any, and checks what the browser reads.
func (c compaction) followTheWarning(appWrote bool) {
	c.Helper()
	restores, warning := c.suggestedRestores(c.userData)
	if files.Exists(c.backup) { // A backup gets its name only once it is whole.
		c.sameRows(readDump(c.backup), c.before)
		if len(restores) > 0 && !strings.Contains(warning, "backup is "+c.backup) {
			c.Errorf("the warning does not name the backup:\n%s", warning)
		}
	}
	want := c.before
	switch {
	case len(restores) == 0:
		want = c.rowsWithoutARestore(appWrote)
	case appWrote:
		// The restore would discard the app's new write. So it needs a flag, and its backup has that write.
		c.shell(restores[0]+" --yes").exits(2).says("SET meanwhile 1", "--discard-newer")
		backup := c.runSuggested(restores[0] + " --discard-newer").Backup
		c.run(0, "inspect", backup).says("meanwhile")
	default:
		c.runRestore(restores[0])
	}
	c.sameRows(c.browserReads(c.userData, rig.SQLite, sim.Origin, replay.Name), want)
}

// rowsWithoutARestore returns the rows that a store must have if the kill came before or after it was replaced.
func (c compaction) rowsWithoutARestore(appWrote bool) *idbdump.Database {
	withNewWrite := func(db *idbdump.Database) *idbdump.Database {
		if !appWrote {
			return db
		}
		return db.With(replay.Outbox, append(writeAfterKill().Rows(replay.Outbox), db.Rows(replay.Outbox)...))
	}
	if c.export(c.userData).Digest() == withNewWrite(c.before).Digest() {
		return withNewWrite(c.before)
	}
	return withNewWrite(c.after)
}

func TestAKillAtEachStepLosesNoWrite(t *testing.T) {
	t.Parallel()
	mostDangerous := []string{"writing the backup", "moving the blobs out", "moving the store in"}
	eachFormat(t, func(u *user, format rig.Format) {
		newCompaction := prepareCompactions(u, format)
		for i, at := range newCompaction(u.T).allSteps() {
			if !*everyStep && !slices.Contains(mostDangerous, at.name) {
				continue
			}
			u.Run(at.name, func(t *testing.T) {
				c := newCompaction(t)
				c.killAt(c.allSteps()[i], c.args("--backup", c.backup)...)
				c.losesNothingWhenTheBrowser(runsTheApp)
			})
		}
	})
}

func TestAKillWithTheStoreMovedOutLosesNoWriteWhateverTheBrowserDoes(t *testing.T) {
	t.Parallel()
	uses := []browserUse{opensAnotherDatabase, runsTheAppOnSQLite} // Other tests cover the other uses.
	if *everyStep {
		uses = browserUses
	}
	newCompaction := prepareCompactions(newUser(t), rig.LevelDB)
	for _, use := range uses {
		t.Run(string(use), func(t *testing.T) {
			c := newCompaction(t)
			c.killAt(c.movingTheBlobsOut(), c.args("--no-backup")...)
			c.losesNothingWhenTheBrowser(use)
		})
	}
}

func TestASecondKillWhileTheStoreIsPutBackLosesNoWrite(t *testing.T) {
	t.Parallel()
	c := newLevelDBCompaction(t)
	c.killAt(c.movingTheStoreIn(), c.args("--backup", c.backup)...)
	c.killAt(renameOf(c.store()), c.args()...)
	c.losesNothingWhenTheBrowser(opensTheDatabase)
}

// addDatabase has a browser write another database of the same origin, with one value given as JavaScript.
func (c compaction) addDatabase(name, value string) {
	b := c.startBrowser(c.userData, c.format)
	b.open(sim.Origin).eval(fmt.Sprintf(`(async () => {
		const opening = indexedDB.open(%q, 1);
		opening.onupgradeneeded = () => opening.result.createObjectStore("rows").put(%s, "key");
		(await answer(opening)).close();
	})()`, name, value))
	b.quit()
}

// runSuggestedRestores runs the restores that the warning gives, checks how many there are, and returns the warning.
func (u *user) runSuggestedRestores(source string, want int) string {
	u.Helper()
	restores, warning := u.suggestedRestores(source)
	if len(restores) != want {
		u.Fatalf("the warning has %d commands, want %d:\n%s", len(restores), want, warning)
	}
	for _, restore := range restores {
		u.runRestore(restore)
	}
	return warning
}

func TestAKillLosesNoOtherDatabaseOfTheOrigin(t *testing.T) {
	t.Parallel()
	c := newLevelDBCompaction(t)
	c.addDatabase("notes", `"a note"`)
	c.addDatabase("media", `new Blob(["a photo"])`)
	checkRestored := func() {
		t.Helper()
		c.sameRows(c.export(c.userData), c.before)
		c.run(0, "export", c.userData, "--database=notes").says("a note")
	}
	c.killAt(c.movingTheStoreIn(), c.args("--no-backup")...)
	c.runSuggestedRestores(c.userData, 1)
	checkRestored()

	// This time the browser makes a new store, so each database has to be restored into that. A Blob cannot be.
	c.killAt(c.movingTheStoreIn(), c.args("--no-backup")...)
	c.addDatabase("media", `"a default"`)
	warning := c.runSuggestedRestores(c.userData, 2)
	checkRestored()
	if !strings.Contains(warning, `restore all of "media"`) {
		t.Errorf("the warning does not mention the Blob:\n%s", warning)
	}
	c.run(0, "export", filepath.Join(c.swapFolder(), "old"), "--database=media").says("a Blob")
}

func TestTheRestoreSuggestedAfterAKillHasTheFlagsAndPathThatItNeeds(t *testing.T) {
	t.Parallel()
	c := newLevelDBCompaction(t)
	// Without its blobs, the store can be restored only with --drop-unreadable.
	c.ok(os.RemoveAll(c.blobs()))
	c.killAt(c.movingTheStoreIn(), c.args("--drop-unreadable")...)
	// Behind a symlink, only the path that the user typed leads to the browser's lock.
	profile := filepath.Join(c.userData, "Default")
	moved := filepath.Join(c.TempDir(), "real")
	c.ok(os.Rename(profile, moved))
	c.ok(os.Symlink(moved, profile))
	restores, _ := c.suggestedRestores(c.userData)

	lock := filepath.Join(c.userData, "SingletonLock")
	c.ok(os.Symlink("other-host-123", lock))
	c.shell(restores[0] + " --yes").exits(5)
	c.ok(os.Remove(lock))
	c.runRestore(restores[0])
	c.run(0, "inspect", c.userData).says("12 pending writes").omits(interrupted)
}

func TestAKillInARenamedCopyOfAStoreLosesNoWrite(t *testing.T) {
	t.Parallel()
	c := newLevelDBCompaction(t)
	store := filepath.Join(files.Resolve(c.TempDir()), "from the customer")
	c.ok(os.Rename(c.store(), store))
	c.ok(os.Rename(c.blobs(), store+".blob"))
	newStore := filepath.Join(store+".recached-swap", "new", filepath.Base(store))
	c.killAt(renameOf(newStore), "compact", store, simAt, "--yes")
	c.sameRows(c.export(store), c.before)

	c.run(0, "inspect", store).says(interrupted)
	c.runSuggestedRestores(store, 1)
	c.run(0, "inspect", store).omits(interrupted)
	c.sameRows(c.export(store), c.before)
}

func TestNothingIsCleanedUpAfterAKillWithoutConsent(t *testing.T) {
	t.Parallel()
	c := newLevelDBCompaction(t)
	c.killAt(c.movingTheStoreIn(), c.args()...)
	if len(must(os.ReadDir(c.temp))) == 0 {
		t.Error("the kill left no temporary files, so nothing shows that the next change removes them")
	}
	checkProfile := c.staysUnchanged(c.userData)
	checkTemp := c.staysUnchanged(c.temp)
	c.run(2, "compact", c.userData, simAt).says("Clean up", "--yes")
	c.run(2, "repair", c.userData, simAt, "--fix=doubled-list").says("Clean up", "--yes")
	c.run(0, "compact", c.userData, simAt, "--dry-run", "--yes")
	checkProfile()
	checkTemp()
	c.losesNothingWhenTheBrowser(staysClosed)
}

// TestSeededKills kills at a random step or a random moment, with or without a backup. Give -runs for more of them.
func TestSeededKills(t *testing.T) {
	t.Parallel()
	eachFormat(t, func(u *user, format rig.Format) {
		newCompaction := prepareCompactions(u, format)
		start := time.Now()
		undisturbed := newCompaction(u.T)
		undisturbed.run(0, undisturbed.args()...)
		wholeChange := time.Since(start)

		for seed := range uint64(*runs) {
			u.Run(fmt.Sprint(seed), func(t *testing.T) {
				c := newCompaction(t)
				random := rand.New(rand.NewPCG(seed, 9))
				args := c.args("--backup", c.backup)
				steps := c.allSteps()
				if random.IntN(3) == 0 {
					args = c.args("--no-backup")
					steps = c.swapSteps()
				}
				if random.IntN(4) > 0 {
					c.killAt(steps[random.IntN(len(steps))], args...)
				} else {
					c.killAfter(time.Duration(random.Int64N(int64(wholeChange))), args...)
				}
				c.losesNothingWhenTheBrowser(browserUses[random.IntN(len(browserUses))])
			})
		}
	})
}
