//go:build linux

package cmd_test

import (
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"testing"

	"recached/idbdump"
	"recached/internal/files"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// cacheWithBlobs returns a cache with pending writes, and with values so large that they get blob files of their own.
func cacheWithBlobs() *idbdump.Database {
	photo := make([]byte, 100_000)
	must(rand.NewChaCha8([32]byte{}).Read(photo))
	command := []string{"SET", "photo", string(photo)}
	logRow := idbdump.Row{Key: sim.WALKey(sim.Start, "A", 0), Value: sim.Frame(command...)}
	pendingWrite := idbdump.Row{Key: sim.OutboxKey("A", 0), Value: sim.Envelope("A", 0, command...)}
	db := sim.Large(60, 12)
	db = db.With(replay.WAL, append(db.Rows(replay.WAL), logRow))
	return db.With(replay.Outbox, append(db.Rows(replay.Outbox), pendingWrite))
}

// A compaction is a closed profile that a test compacts, in order to kill or disturb that change.
type compaction struct {
	*user
	format   rig.Format
	userData string
	// backup is a path to give to --backup.
	backup string
	// before and after are the rows that the cache has before and after a compaction that succeeds.
	before, after *idbdump.Database
}

// prepareCompactions has a browser write one profile, and returns a function that gives each test a copy of it.
func prepareCompactions(u *user, format rig.Format) func(*testing.T) compaction {
	before := cacheWithBlobs()
	original := u.profileWith(format, before)
	compacted := u.dump(before)
	u.change("compact", compacted, simAt)
	return func(t *testing.T) compaction {
		c := compaction{
			user:     newUser(t),
			format:   format,
			userData: files.Resolve(t.TempDir()),
			backup:   filepath.Join(files.Resolve(t.TempDir()), "backup.json"),
			before:   before,
			after:    readDump(compacted),
		}
		c.ok(files.Copy(indexedDBOf(original), indexedDBOf(c.userData)))
		return c
	}
}

func newLevelDBCompaction(t *testing.T) compaction {
	return prepareCompactions(newUser(t), rig.LevelDB)(t)
}

// args returns the command line of the compaction.
func (c compaction) args(flags ...string) []string {
	return append([]string{"compact", c.userData, simAt, "--yes"}, flags...)
}

func (c compaction) store() string {
	if c.format == rig.LevelDB {
		return filepath.Join(c.userData, appLevelDB)
	}
	return filepath.Join(c.userData, filepath.Dir(appSQLite))
}

func (c compaction) blobs() string { return filepath.Join(c.userData, appBlobs) }

// A change prepares the new store in the swap folder's "new", and moves the old store to its "old".
func (c compaction) swapFolder() string { return c.store() + ".recached-swap" }
func (c compaction) journal() string    { return filepath.Join(c.swapFolder(), "journal.json") }

func (c compaction) inNew(path string) string {
	return filepath.Join(c.swapFolder(), "new", filepath.Base(path))
}

func (c compaction) inOld(path string) string {
	return filepath.Join(c.swapFolder(), "old", filepath.Base(path))
}

// backupSteps returns the steps in which a change saves its backup, in order.
func (c compaction) backupSteps() []step {
	return []step{
		{name: "writing the backup", calls: "write", path: c.backup + ".recached-tmp"},
		{name: "naming the backup", calls: renameCalls, path: c.backup},
		{name: "keeping the old files", calls: renameCalls, path: c.backup + ".files"},
	}
}

// swapSteps returns the steps in which a change then replaces the store, in order.
func (c compaction) swapSteps() []step {
	steps := []step{
		{name: "preparing the new store", calls: "mkdirat", path: c.inNew(c.store())},
		{name: "writing the journal", calls: renameCalls, path: c.journal()},
		{name: "moving the store out", calls: renameCalls, path: c.store()},
	}
	if c.format == rig.LevelDB {
		steps = append(steps,
			c.movingTheBlobsOut(),
			step{name: "moving the blobs in", calls: renameCalls, path: c.inNew(c.blobs())})
	}
	return append(steps, c.movingTheStoreIn(), step{name: "cleaning up", calls: "unlinkat", path: c.journal()})
}

func (c compaction) allSteps() []step { return append(c.backupSteps(), c.swapSteps()...) }

func (c compaction) movingTheBlobsOut() step {
	return step{name: "moving the blobs out", calls: renameCalls, path: c.blobs()}
}

// movingTheStoreIn is the step that commits the change.
func (c compaction) movingTheStoreIn() step {
	return step{name: "moving the store in", calls: renameCalls, path: c.inNew(c.store())}
}

// suggestedRestores returns the commands that the warning about an interrupted change gives, and the whole warning.
func (u *user) suggestedRestores(source string) (commands []string, warning string) {
	warning = u.try("list", source).err
	return regexp.MustCompile(`(?m)recached restore .*$`).FindAllString(warning, -1), warning
}

// runRestore runs one of those commands. It may only put the old store back, which its JSON does not call a change.
func (u *user) runRestore(line string) {
	u.Helper()
	u.shell(line + " --yes").exits(0).says(doneMessage)
}
