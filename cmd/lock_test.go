//go:build linux

package cmd_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"recached/internal/files"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// inBackground starts a command, and returns the function that waits for its exit code and output.
func (u *user) inBackground(command *exec.Cmd) func() (int, string) {
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, &output
	u.ok(command.Start())
	return func() (int, string) {
		_ = command.Wait() // the exit code says how it ended
		return command.ProcessState.ExitCode(), output.String()
	}
}

const pause = "delay_enter=3s"

func TestASecondChangeDuringASwapExits5(t *testing.T) {
	eachFormat(t, func(u *user, format rig.Format) {
		v, other := victims(u, format)(u.T), newUser(u.T)
		first := v.inBackground(v.traced(renames, v.commit().path, pause, v.compact()...))
		v.awaitFile(filepath.Join(v.swapFolder(), "old", filepath.Base(v.store())))
		other.run(5, "compact", v.userData, simAt).says("another recached process")
		other.run(5, "clear", v.store(), "--yes")
		other.run(0, "inspect", v.userData).says("is changing this store now").omits("interrupted")
		code, output := first()
		if code != 0 {
			u.Fatalf("the first change exited %d:\n%s", code, output)
		}
		v.sameRows(v.browserReads(v.userData, format, sim.Origin, replay.Name), v.compacted)
		_, undo, _ := strings.Cut(output, "\nUndo")
		v.shell(strings.TrimSpace(undo) + " --yes")
		v.sameRows(v.export(v.userData), v.old)
	})
}

func TestASecondChangeOfAFileExits5(t *testing.T) {
	u, other := newUser(t), newUser(t)
	for _, path := range []string{u.dump(sim.Large(20, 5)), u.copyOf(mobileFile)} {
		backup, link := filepath.Join(files.Resolve(u.TempDir()), "backup.json"), filepath.Join(u.TempDir(), "link")
		u.ok(os.Symlink(path, link))
		first := u.inBackground(u.traced(renames, backup, pause, "clear", "--outbox", path, "--yes", "--backup", backup))
		u.awaitFile(backup + ".recached-tmp")
		other.run(5, "clear", link, "--yes").says("another recached process")
		other.run(5, "export", recorded+"profiles/two-tabs.dump.json", "-o", path)
		if code, output := first(); code != 0 || len(frames(u.export(path))) > 0 {
			t.Errorf("the first change exited %d:\n%s", code, output)
		}
		if left := must(os.ReadDir(filepath.Dir(path))); len(left) != 1 {
			t.Errorf("the change left %v", left)
		}
	}
}

// TestSeededRaces starts two changes of one profile a random time apart. Give -runs for a long sweep.
func TestSeededRaces(t *testing.T) {
	t.Parallel()
	eachFormat(t, func(u *user, format rig.Format) {
		fresh := victims(u, format)
		for seed := range uint64(*runs) {
			u.Run(fmt.Sprint(seed), func(t *testing.T) {
				v, random := fresh(t), rand.New(rand.NewPCG(seed, 5))
				second := v.compact()
				if random.IntN(2) == 0 {
					second = slices.DeleteFunc(second, func(arg string) bool { return arg == "--yes" })
				}
				first := v.inBackground(v.command(v.compact()...))
				if random.IntN(2) == 0 {
					time.Sleep(time.Duration(random.IntN(100)) * time.Millisecond)
				} else {
					for deadline := time.Now().Add(15 * time.Second); !files.Exists(v.swapFolder()) && time.Now().Before(deadline); {
						time.Sleep(100 * time.Microsecond)
					}
				}
				late := newUser(t).try(second...)
				code, output := first()
				done := strings.Count(output+late.out, "Done.")
				if done != 1 || !slices.Contains([]int{0, 5}, code) || !slices.Contains([]int{0, 2, 5}, late.code) {
					t.Errorf("the changes exited %d and %d:\n%s\n%s%s", code, late.code, output, late.out, late.err)
				}
				v.sameRows(v.browserReads(v.userData, format, sim.Origin, replay.Name), v.compacted)
			})
		}
	})
}

// Here the system reports success for a rename that it does not make.
func TestDoneFollowsAReadOfTheTarget(t *testing.T) {
	u := newUser(t)
	dump := files.Resolve(u.dump(sim.Large(20, 5)))
	r := u.finish(u.traced(renames, dump, "retval=0", "clear", dump, "--yes")).omits("Done.").says("not known whether the change was applied")
	_, next, _ := strings.Cut(r.err, "\nRun")
	if u.shell(next).says("Nothing to change"); r.code != 6 {
		t.Errorf("exit code %d", r.code)
	}

	output := files.Resolve(u.dump(sim.Large(20, 5)))
	if r := u.finish(u.traced(renames, output, "retval=0", "clear", dump, "--yes", "-o", output)).omits("Done."); r.code != 1 {
		t.Errorf("with -o, exit code %d", r.code)
	}
}

func TestAFailureAfterTheCommitKeepsTheBackup(t *testing.T) {
	u := newUser(t)
	dump, backup := files.Resolve(u.dump(sim.Large(20, 5))), filepath.Join(u.TempDir(), "backup.json")
	r := u.finish(u.traced("fsync", filepath.Dir(dump), "error=EIO", "clear", dump, "--yes", "--backup", backup)).says("input/output error")
	if r.code != 6 || len(frames(readDump(dump))) > 0 || len(frames(readDump(backup))) != 5 {
		t.Errorf("exit code %d:\n%s", r.code, r.err)
	}
}

func TestAMobileFileThatFailsToClose(t *testing.T) {
	u := newUser(t)
	path := files.Resolve(u.copyOf(mobileFile))
	r := u.finish(u.traced("close", path, "error=EIO", "clear", path, "--yes")).omits("Done.").says("input/output error")
	if u.sameRows(u.export(path), u.export(mobileFile)); r.code != 1 {
		t.Errorf("exit code %d", r.code)
	}
}

func TestAnOutputThatIsTheTargetOverwritesNoOtherChange(t *testing.T) {
	u := newUser(t)
	dump := u.dump(sim.Parse(outOfOrder))
	session := u.onTerminal(80, "compact", dump, "-o", dump)
	session.await("[y/N]")
	u.change("repair", dump)
	defer u.frozen(dump)()
	session.send("y\n")
	if code, screen := session.end(); code != 5 {
		t.Errorf("exit code %d:\n%s", code, screen)
	}
}

func TestAFileSystemWithoutLocksIsReadAndNotChanged(t *testing.T) {
	u := newUser(t)
	dump := u.dump(sim.Large(20, 5))
	output := filepath.Join(filepath.Dir(dump), "out.json")
	withoutLocks := func(code int, args ...string) result {
		t.Helper()
		r := u.finish(u.traced("flock", "", "error=ENOLCK", args...))
		if r.code != code {
			t.Errorf("%v exited %d: %s", args, r.code, r.err)
		}
		return r
	}
	withoutLocks(0, "inspect", mobileFile)
	withoutLocks(0, "clear", dump, "--yes", "-o", output)
	withoutLocks(1, "clear", dump, "--yes").says("no locks", "-o FILE")
	if left := must(os.ReadDir(filepath.Dir(dump))); len(left) != 2 || len(frames(readDump(dump))) != 5 {
		t.Errorf("the folder holds %v", left)
	}
}
