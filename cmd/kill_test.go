//go:build linux

package cmd_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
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

const renames = "rename,renameat,renameat2"

// traced returns a command in which strace does something to each of some system calls on a path, or on any if that is empty.
func (u *user) traced(calls, path, fault string, args ...string) *exec.Cmd {
	u.Helper()
	_, err := exec.LookPath("strace")
	u.installed(err)
	flags := []string{"--follow-forks", "--detach-on=execve", "--quiet=all", "--output=/dev/null", "--inject=" + calls + ":" + fault}
	if path != "" {
		flags = append(flags, "--trace-path="+path)
	}
	command := exec.Command("strace", slices.Concat(flags, []string{must(os.Executable())}, args)...)
	command.Env = u.environment()
	return command
}

// A point is the moment just before a system call on a path.
type point struct{ name, calls, path string }

func (u *user) killAt(p point, args ...string) {
	u.Helper()
	u.afterKill = true
	command := u.traced(p.calls, p.path, "signal=KILL", args...)
	if output, _ := command.CombinedOutput(); command.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
		u.Fatalf("the change never came to the point %q:\n%s", p.name, output)
	}
}

// withBlobs is a cache with pending writes, and with values so large that LevelDB keeps them in files of their own.
func withBlobs() *idbdump.Database {
	noise := make([]byte, 100_000)
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	db := sim.Large(60, 12)
	db = db.With(replay.WAL, append(db.Rows(replay.WAL), idbdump.Row{Key: sim.WALKey(sim.Start, "A", 0), Value: sim.Frame("SET", "photo", string(noise))}))
	return db.With(replay.Outbox, append(db.Rows(replay.Outbox), idbdump.Row{Key: sim.OutboxKey("A", 0), Value: sim.Envelope("A", 0, "SET", "photo", string(noise))}))
}

// A victim is a browser-written profile whose compaction is about to go wrong.
type victim struct {
	*user
	format           rig.Format
	userData, backup string
	old, compacted   *idbdump.Database
}

// victims has a browser write one profile, and returns a function that gives each test a copy.
func victims(u *user, format rig.Format) func(*testing.T) victim {
	old := withBlobs()
	original, compacted := u.profileWith(format, old), u.dump(old)
	u.change("compact", compacted, simAt)
	return func(t *testing.T) victim {
		u := newUser(t)
		v := victim{u, format, files.Resolve(u.TempDir()), filepath.Join(files.Resolve(u.TempDir()), "backup.json"), old, readDump(compacted)}
		u.ok(files.Copy(filepath.Join(original, "Default/IndexedDB"), v.stores()))
		return v
	}
}

func (v victim) stores() string { return filepath.Join(v.userData, "Default/IndexedDB") }

func (v victim) store() string {
	if v.format == rig.LevelDB {
		return filepath.Join(v.userData, mixedLevel+".leveldb")
	}
	return filepath.Join(v.stores(), "https_app.example.test_0")
}

func (v victim) swapFolder() string { return v.store() + ".recached-swap" }
func (v victim) blobs() string      { return filepath.Join(v.userData, mixedLevel+".blob") }

func (v victim) compact(flags ...string) []string {
	return append([]string{"compact", v.userData, simAt, "--yes"}, flags...)
}

// points are the steps of a change, in order. The first three belong to its backup.
func (v victim) points() []point {
	name := filepath.Base(v.store())
	points := []point{
		{"writing the backup", "write", v.backup + ".recached-tmp"},
		{"naming the backup", renames, v.backup},
		{"keeping the old files", renames, v.backup + ".files"},
		{"staging", "mkdirat", filepath.Join(v.swapFolder(), "new", name)},
		{"writing the journal", renames, filepath.Join(v.swapFolder(), "journal.json")},
		{"moving the store out", renames, v.store()},
	}
	if v.format == rig.LevelDB {
		points = append(points,
			point{"moving the blobs out", renames, v.blobs()},
			point{"moving the blobs in", renames, filepath.Join(v.swapFolder(), "new", filepath.Base(v.blobs()))})
	}
	return append(points, v.commit(), point{"clearing up", "unlinkat", filepath.Join(v.swapFolder(), "journal.json")})
}

func (v victim) commit() point {
	return point{"moving the store in", renames, filepath.Join(v.swapFolder(), "new", filepath.Base(v.store()))}
}

// What a browser can do after a kill.
const (
	staysClosed = iota
	opensTheDatabase
	opensAnotherDatabase
	runsTheApp
	runsTheAppOnSQLite
	visits
)

func meanwhile() *idbdump.Database { return sim.Parse("out Z,0 Z:0 SET meanwhile 1") }

func (v victim) startTheBrowser(visit int) {
	v.Helper()
	if visit == staysClosed {
		return
	}
	format := v.format
	if visit == runsTheAppOnSQLite {
		format = rig.SQLite
	}
	b := v.startBrowser(v.userData, format)
	switch page := b.open(sim.Origin); visit {
	case opensTheDatabase:
		page.eval(`answer(indexedDB.open("recached"))`)
	case opensAnotherDatabase:
		page.eval(`answer(indexedDB.open("another"))`)
	default:
		page.load(meanwhile())
	}
	v.ok(b.Quit(v.Context()))
}

// recovers does as the warning says, and checks what the browser then reads, and that nothing stays behind.
func (v victim) recovers(visit int) {
	v.Helper()
	v.restores(visit)
	v.afterKill = false
	v.run(0, "repair", v.userData, simAt, "--yes", "--fix=doubled-list", "--backup", v.backup+"2").omits("warning: a change was interrupted while")
	for _, dir := range []string{v.stores(), filepath.Dir(v.backup)} {
		if left := must(filepath.Glob(dir + "/*.recached-*")); len(left) > 0 {
			v.Errorf("the next change left %v", left)
		}
	}
}

// printedRestores returns the commands that the warning gives, and the warning.
func (u *user) printedRestores(source string) (commands []string, warning string) {
	warning = u.try("list", source).err
	for _, match := range regexp.MustCompile(`(?m)^Old rows: (recached restore .*)$`).FindAllStringSubmatch(warning, -1) {
		commands = append(commands, match[1])
	}
	return commands, warning
}

func (v victim) restores(visit int) {
	v.Helper()
	appWrote := visit >= runsTheApp
	withNewWrite := func(db *idbdump.Database) *idbdump.Database {
		if !appWrote {
			return db
		}
		return db.With(replay.Outbox, append(meanwhile().Rows(replay.Outbox), db.Rows(replay.Outbox)...))
	}
	printed, warning := v.printedRestores(v.userData)
	if files.Exists(v.backup) { // a backup is whole, or it has no name
		v.sameRows(readDump(v.backup), v.old)
		if printed != nil && !strings.Contains(warning, "The backup is "+v.backup) {
			v.Errorf("the warning does not name the backup:\n%s", warning)
		}
	}
	want := v.old
	switch {
	case printed == nil:
		want = withNewWrite(v.old)
		if v.export(v.userData).Digest() != want.Digest() {
			want = withNewWrite(v.compacted)
		}
	case appWrote:
		v.shell(printed[0]+" --yes").says("SET meanwhile 1", "--discard-newer")
		replaced := decode[changeReport](v.shell(printed[0] + " --yes --discard-newer --json")).Backup
		v.run(0, "inspect", replaced).says("meanwhile")
	default:
		v.shell(printed[0] + " --yes").says("Done.")
	}
	v.sameRows(v.browserReads(v.userData, rig.SQLite, sim.Origin, replay.Name), want)
}

func TestAKillAtEachStepLosesNoWrite(t *testing.T) {
	t.Parallel()
	eachFormat(t, func(u *user, format rig.Format) {
		fresh := victims(u, format)
		for i, p := range fresh(u.T).points() {
			if !*everyStep && !slices.Contains([]string{"writing the backup", "moving the blobs out", "moving the store in"}, p.name) {
				continue
			}
			u.Run(p.name, func(t *testing.T) {
				v := fresh(t)
				v.killAt(v.points()[i], v.compact("--backup", v.backup)...)
				v.startTheBrowser(runsTheApp)
				v.recovers(runsTheApp)
			})
		}
	})
}

func TestWhateverTheBrowserDoesInTheGap(t *testing.T) {
	t.Parallel()
	fresh := victims(newUser(t), rig.LevelDB)
	for visit := range visits {
		if !*everyStep && visit != opensAnotherDatabase && visit != runsTheAppOnSQLite { // other tests have the rest
			continue
		}
		t.Run(fmt.Sprint(visit), func(t *testing.T) {
			v := fresh(t)
			v.killAt(point{"moving the blobs out", renames, v.blobs()}, v.compact("--no-backup")...)
			v.startTheBrowser(visit)
			v.recovers(visit)
		})
	}
}

func TestAKillWhilePuttingTheStoreBack(t *testing.T) {
	t.Parallel()
	v := victims(newUser(t), rig.LevelDB)(t)
	v.killAt(v.commit(), v.compact("--backup", v.backup)...)
	v.killAt(point{"moving the store back", renames, v.store()}, v.compact()...)
	v.startTheBrowser(opensTheDatabase)
	v.recovers(opensTheDatabase)
}

// The first release moved the blobs after the store, and its journal does not name the backup.
func TestTheFirstReleaseKilledBetweenItsMoves(t *testing.T) {
	t.Parallel()
	v := victims(newUser(t), rig.LevelDB)(t)
	name, blobs := filepath.Base(v.store()), filepath.Base(v.blobs())
	v.backup = filepath.Join(v.home, ".local/state/recached/backups/20260101T000000Z-app.example.test-compact-abcd.json")
	v.ok(files.Copy(v.dump(v.old), v.backup))
	v.ok(files.Copy(v.stores(), v.backup+".files"))
	v.ok(files.Copy(v.store(), filepath.Join(v.swapFolder(), "new", name)))
	v.ok(os.Mkdir(filepath.Join(v.swapFolder(), "old"), 0o700))
	v.ok(os.WriteFile(filepath.Join(v.swapFolder(), "journal.json"), fmt.Appendf(nil, `{"format":"recached-swap/1","had":[%q,%q]}`, name, blobs), 0o600))
	v.ok(os.Rename(v.store(), filepath.Join(v.swapFolder(), "old", name)))
	v.startTheBrowser(opensTheDatabase)
	v.restores(opensTheDatabase)
}

func makeDatabase(name, value string) string {
	return fmt.Sprintf(`(async () => {
		const opening = indexedDB.open(%q, 1);
		opening.onupgradeneeded = () => opening.result.createObjectStore("rows").put(%s, "key");
		(await answer(opening)).close();
	})()`, name, value)
}

func TestAKillSparesTheOriginsOtherDatabases(t *testing.T) {
	t.Parallel()
	v := victims(newUser(t), rig.LevelDB)(t)
	inBrowser := func(scripts ...string) {
		b := v.startBrowser(v.userData, v.format)
		page := b.open(sim.Origin)
		for _, script := range scripts {
			page.eval(script)
		}
		v.ok(b.Quit(v.Context()))
	}
	runsEach := func(count int) (warning string) {
		t.Helper()
		commands, warning := v.printedRestores(v.userData)
		if len(commands) != count {
			t.Fatalf("want %d commands:\n%s", count, warning)
		}
		for _, command := range commands {
			v.shell(command + " --yes").says("Done.")
		}
		v.sameRows(v.export(v.userData), v.old)
		v.run(0, "export", v.userData, "--database=notes").says("a note")
		return warning
	}
	inBrowser(makeDatabase("notes", `"a note"`), makeDatabase("media", `new Blob(["a photo"])`))
	v.killAt(v.commit(), v.compact("--no-backup")...)
	runsEach(1)

	v.killAt(v.commit(), v.compact("--no-backup")...)
	inBrowser(makeDatabase("media", `"a default"`))
	if warning := runsEach(2); !strings.Contains(warning, `No command can restore all of "media"`) {
		t.Errorf("the warning is silent on the Blob:\n%s", warning)
	}
	v.run(0, "export", filepath.Join(v.swapFolder(), "old"), "--database=media").says("a Blob")
}

func TestThePrintedRestoreHasTheFlagsAndPathThatItNeeds(t *testing.T) {
	t.Parallel()
	v := victims(newUser(t), rig.LevelDB)(t)
	v.ok(os.RemoveAll(v.blobs()))
	v.killAt(v.commit(), v.compact("--drop-unreadable")...)
	profile, moved := filepath.Join(v.userData, "Default"), filepath.Join(v.TempDir(), "real")
	v.ok(os.Rename(profile, moved))
	v.ok(os.Symlink(moved, profile))
	commands, _ := v.printedRestores(v.userData)

	lock := filepath.Join(v.userData, "SingletonLock")
	v.ok(os.Symlink("other-host-123", lock))
	if r := v.shell(commands[0] + " --yes"); r.code != 5 {
		t.Errorf("in a profile that is in use, it exited %d", r.code)
	}
	v.ok(os.Remove(lock))
	v.shell(commands[0] + " --yes").says("Done.")
	v.run(0, "inspect", v.userData).says("12 pending writes").omits("interrupted")
}

func TestAKillInARenamedCopyOfAStore(t *testing.T) {
	t.Parallel()
	v := victims(newUser(t), rig.LevelDB)(t)
	store := filepath.Join(files.Resolve(v.TempDir()), "from the customer")
	v.ok(os.Rename(v.store(), store))
	v.ok(os.Rename(v.blobs(), store+".blob"))
	staged := filepath.Join(store+".recached-swap", "new", filepath.Base(store))
	v.killAt(point{"moving the store in", renames, staged}, "compact", store, simAt, "--yes")
	v.sameRows(v.export(store), v.old)

	commands, warning := v.printedRestores(store)
	if len(commands) != 1 {
		t.Fatalf("want one command:\n%s", warning)
	}
	v.shell(commands[0] + " --yes").says("Done.")
	v.run(0, "inspect", store).omits("interrupted")
	v.sameRows(v.export(store), v.old)
}

func TestNothingIsClearedUpBeforeConsent(t *testing.T) {
	t.Parallel()
	v := victims(newUser(t), rig.LevelDB)(t)
	v.killAt(v.commit(), v.compact()...)
	profile, temp := v.frozen(v.userData), v.frozen(v.temp)
	v.run(2, "compact", v.userData, simAt).says("Clear up after the interrupted change", "--yes")
	v.run(2, "repair", v.userData, simAt, "--fix=doubled-list").says("Clear up after the interrupted change", "--yes")
	v.run(0, "compact", v.userData, simAt, "--dry-run", "--yes")
	profile()
	temp()
	if len(must(os.ReadDir(v.temp))) == 0 {
		t.Error("the kill left no scratch profile, so nothing shows that the next change removes it")
	}
	v.recovers(staysClosed)
}

// TestSeededKills kills at a step or at a random moment, with or without a backup. Give -runs for a long sweep.
func TestSeededKills(t *testing.T) {
	t.Parallel()
	eachFormat(t, func(u *user, format rig.Format) {
		fresh := victims(u, format)
		start := time.Now()
		whole := fresh(u.T)
		whole.run(0, whole.compact()...)
		took := time.Since(start)
		for seed := range uint64(*runs) {
			u.Run(fmt.Sprint(seed), func(t *testing.T) {
				v, random := fresh(t), rand.New(rand.NewPCG(seed, 9))
				args, points := v.compact("--backup", v.backup), v.points()
				if random.IntN(3) == 0 {
					args, points = v.compact("--no-backup"), points[3:]
				}
				if random.IntN(4) > 0 {
					v.killAt(points[random.IntN(len(points))], args...)
				} else {
					v.killAfter(time.Duration(random.Int64N(int64(took))), args...)
				}
				visit := random.IntN(visits)
				v.startTheBrowser(visit)
				v.recovers(visit)
			})
		}
	})
}

func (u *user) killAfter(delay time.Duration, args ...string) {
	u.afterKill = true
	command := u.command(args...)
	u.ok(command.Start())
	time.Sleep(delay)
	_ = command.Process.Kill() // it may have ended
	_ = command.Wait()
}
