//go:build linux

package cmd_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"recached/internal/files"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// Faults for strace to inject.
const (
	pauseThreeSeconds = "delay_enter=3s"
	// pretendSuccess makes a system call report success without doing anything.
	pretendSuccess  = "retval=0"
	failWithIOError = "error=EIO"
)

// hasFiles checks how many entries a folder has, to show that no lock or temporary file was left in it.
func (u *user) hasFiles(folder string, want int) {
	u.Helper()
	entries := must(os.ReadDir(folder))
	if len(entries) != want {
		u.Errorf("the folder holds %v, want %d files", entries, want)
	}
}

func TestASecondChangeWhileAStoreIsReplacedIsRefused(t *testing.T) {
	eachFormat(t, func(u *user, format rig.Format) {
		c := prepareCompactions(u, format)(u.T)
		waitForFirst := c.inBackground(c.withFault(c.movingTheStoreIn(), pauseThreeSeconds, c.args("--json")...))
		c.waitForFile(c.inOld(c.store()))
		other := newUser(u.T)
		other.run(5, "compact", c.userData, simAt).says("recached process")
		other.run(5, "clear", c.store(), "--yes")
		other.run(0, "inspect", c.userData).says("is changing this store").omits(interrupted)

		first := decode[changeReport](waitForFirst().exits(0))
		c.sameRows(c.browserReads(c.userData, format, sim.Origin, replay.Name), c.after)
		c.runSuggested(first.Undo)
		c.sameRows(c.export(c.userData), c.before)
	})
}

func TestASecondChangeOfAFileIsRefused(t *testing.T) {
	u := newUser(t)
	other := newUser(t)
	// -o never replaces a SQLite file, locked or not.
	for path, exitOfExport := range map[string]int{u.dump(sim.Large(20, 5)): 5, u.copyOf(mobileFile): 2} {
		backup := filepath.Join(files.Resolve(u.TempDir()), "backup.json")
		link := filepath.Join(u.TempDir(), "link")
		u.ok(os.Symlink(path, link))
		first := u.withFault(renameOf(backup), pauseThreeSeconds, "clear", "--outbox", path, "--yes", "--backup", backup)
		waitForFirst := u.inBackground(first)
		u.waitForFile(backup + ".recached-tmp")
		other.run(5, "clear", link, "--yes").says("recached process")
		other.run(exitOfExport, "export", twoTabsDump, "-o", path)

		waitForFirst().exits(0)
		u.samePendingWrites(u.export(path), sim.Empty())
		u.hasFiles(filepath.Dir(path), 1)
	}
}

// waitForTheSwap returns as soon as a running change starts to replace the store, or after 15 seconds.
// The swap folder exists only for a moment, so it is no failure to miss it.
func (c compaction) waitForTheSwap() {
	giveUpAt := time.Now().Add(15 * time.Second)
	for !files.Exists(c.swapFolder()) && time.Now().Before(giveUpAt) {
		time.Sleep(100 * time.Microsecond)
	}
}

// TestSeededRaces starts two changes of one profile a random time apart. Give -runs for more of them.
func TestSeededRaces(t *testing.T) {
	t.Parallel()
	eachFormat(t, func(u *user, format rig.Format) {
		newCompaction := prepareCompactions(u, format)
		for seed := range uint64(*runs) {
			u.Run(fmt.Sprint(seed), func(t *testing.T) {
				c := newCompaction(t)
				random := rand.New(rand.NewPCG(seed, 5))
				secondArgs := c.args("--json")
				if random.IntN(2) == 0 {
					secondArgs = append(secondArgs, "--yes=false")
				}
				waitForFirst := c.inBackground(c.command(c.args("--json")...))
				if random.IntN(2) == 0 {
					time.Sleep(time.Duration(random.IntN(100)) * time.Millisecond)
				} else {
					c.waitForTheSwap()
				}
				second := newUser(t).try(secondArgs...)
				first := waitForFirst()
				first.exits(0, 5)
				second.exits(0, 2, 5)
				if strings.Count(first.out+second.out, changedJSON) != 1 {
					t.Errorf("exactly one must change the cache:\n%s%s%s%s", first.out, first.err, second.out, second.err)
				}
				c.sameRows(c.browserReads(c.userData, format, sim.Origin, replay.Name), c.after)
			})
		}
	})
}

// doneMessage is what a change prints once it has succeeded.
const doneMessage = "Done."

func TestAChangeIsReadBackBeforeItIsCalledDone(t *testing.T) {
	u := newUser(t)
	db := sim.Large(20, 5)
	u.run(0, "clear", u.dump(db), "--yes").says(doneMessage)

	dump := files.Resolve(u.dump(db))
	r := u.runWithFault(renameOf(dump), pretendSuccess, "clear", dump, "--yes")
	r.exits(6).omits(doneMessage).says("not known whether")
	// The suggested command compares the cache with the backup, which shows that the change was not applied.
	u.shell(r.suggested("recached restore") + " --json").exits(0).says(`"needed":false`)

	output := files.Resolve(u.dump(db))
	u.runWithFault(renameOf(output), pretendSuccess, "clear", dump, "--yes", "-o", output).exits(1).omits(doneMessage)
}

func TestAFailureAfterTheCommitKeepsTheBackup(t *testing.T) {
	u := newUser(t)
	db := sim.Large(20, 5)
	dump := files.Resolve(u.dump(db))
	backup := filepath.Join(u.TempDir(), "backup.json")
	syncingTheFolder := step{calls: "fsync", path: filepath.Dir(dump)}
	u.runWithFault(syncingTheFolder, failWithIOError, "clear", dump, "--yes", "--backup", backup).
		exits(6).says("input/output error")
	u.sameRows(readDump(dump), sim.Empty())
	u.sameRows(readDump(backup), db)
}

func TestAMobileFileThatFailsToCloseIsNotChanged(t *testing.T) {
	u := newUser(t)
	path := files.Resolve(u.copyOf(mobileFile))
	u.runWithFault(step{calls: "close", path: path}, failWithIOError, "clear", path, "--yes").
		exits(1).omits(doneMessage).says("input/output error")
	u.sameRows(u.export(path), u.export(mobileFile))
}

func TestAFileSystemWithoutLocksIsReadAndNotChanged(t *testing.T) {
	u := newUser(t)
	db := sim.Large(20, 5)
	dump := u.dump(db)
	withoutLocks := func(args ...string) result {
		t.Helper()
		return u.runWithFault(step{calls: "flock"}, "error=ENOLCK", args...)
	}
	withoutLocks("inspect", mobileFile).exits(0)
	withoutLocks("clear", dump, "--yes", "-o", filepath.Join(filepath.Dir(dump), "out.json")).exits(0)
	withoutLocks("clear", dump, "--yes").exits(1).says("no locks", "-o FILE")
	u.sameRows(readDump(dump), db)
	u.hasFiles(filepath.Dir(dump), 2)
}
