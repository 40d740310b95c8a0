//go:build unix

package cmd_test

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"recached/internal/files"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// backupFolder is where a backup goes by default, inside the home folder.
const backupFolder = ".local/state/recached/backups"

// failsToClear checks that a change of a closed profile fails with advice, and leaves no change and no backup.
func (u *user) failsToClear(flags ...string) result {
	u.Helper()
	profile := u.copyOf(twoTabs)
	defer u.staysUnchanged(profile)()
	r := u.run(1, append([]string{"clear", profile, "--yes"}, flags...)...).says("--browser")
	left := must(filepath.Glob(filepath.Join(u.home, backupFolder, "*")))
	if len(left) > 0 {
		u.Errorf("the failed change left %v", left)
	}
	return r
}

func TestAMissingOrBrokenBrowserChangesNothing(t *testing.T) {
	u := newUser(t)
	u.failsToClear(u.fakeBrowser("echo out of cheese >&2")).says("out of cheese")
	u.env = []string{"PATH=" + u.TempDir()}
	u.failsToClear().says("none was found")
}

func TestABrowserThatWritesAnotherFormatOrDiesChangesNothing(t *testing.T) {
	rig.RequireChromium(t)
	const ignoresFeatureFlags = `
		for arg; do
			shift
			case $arg in --enable-features*) ;; *) set -- "$@" "$arg";; esac
		done
		exec "$REAL" "$@"`
	// The first argument is --user-data-dir.
	const diesOnceStarted = `
		"$REAL" "$@" &
		until [ -s "${1#*=}/DevToolsActivePort" ]; do sleep 0.01; done
		sleep 0.05
		kill -9 $!`
	u := newUser(t)
	u.failsToClear(u.fakeBrowser(ignoresFeatureFlags)).says("Chromium SQLite format")
	u.failsToClear(u.fakeBrowser(diesOnceStarted))
}

func TestAStoreFromAnOlderBrowserIsNotChangedByANewerOne(t *testing.T) {
	rig.RequireChromium(t)
	// The high half of a store's data version is V8's value format, and the low half is Blink's.
	const recordedVersion, olderVersion = 0x10_00000015, 0x0F_00000015
	u := newUser(t)
	profile := u.damagedCopy(sqliteTwoTabs.folder, appSQLite, func(data []byte) []byte {
		return bytes.ReplaceAll(data, fmt.Append(nil, recordedVersion), fmt.Append(nil, olderVersion))
	})
	defer u.staysUnchanged(profile)()
	u.run(1, "compact", profile, "--yes").says("version", "--browser")
}

func TestAFullDiskChangesNothing(t *testing.T) {
	const limitFileSize = `trap '' XFSZ; ulimit -f 64; `
	u := newUser(t)
	dump := u.dump(sim.Large(2000, 10))
	u.env = []string{"DUMP=" + dump}
	defer u.staysUnchanged(filepath.Dir(dump))()
	for _, flags := range []string{"", "--no-backup"} {
		u.shell(limitFileSize + `recached clear --outbox --yes "$DUMP" ` + flags).exits(1).says("file too large")
	}
	if files.Exists("/dev/full") {
		u.shell(`recached export "$DUMP" > /dev/full`).exits(1).says("no space left")
	}
}

func TestCtrlCEndsTheBrowserAndLeavesNothingBehind(t *testing.T) {
	rig.RequireChromium(t)
	u := newUser(t)
	profile := u.copyOf(twoTabs)
	defer u.staysUnchanged(profile)()
	pidFile := filepath.Join(u.TempDir(), "pid")
	command := u.command("clear", profile, "--yes", u.fakeBrowser(`echo $$ > '`+pidFile+`'; exec "$REAL" "$@"`))
	wait := u.inBackground(command)
	browserPID := 0
	u.waitUntil("the browser has started", func() bool {
		text, _ := os.ReadFile(pidFile) // The file may be missing or empty so far.
		browserPID, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return browserPID != 0
	})
	time.Sleep(200 * time.Millisecond)
	u.ok(command.Process.Signal(os.Interrupt))
	wait().exits(130)
	if syscall.Kill(browserPID, 0) == nil { // Signal 0 only asks whether the process exists.
		t.Error("the browser is still running")
	}
	u.leftNoTempFiles()
}

func TestAClosedPipeIsNoError(t *testing.T) {
	u := newUser(t)
	dump := u.dump(sim.Large(5000, 5000))
	for _, name := range []string{"inspect", "export"} {
		var stderr bytes.Buffer
		command := u.command(name, dump)
		command.Stderr = &stderr
		pipe := must(command.StdoutPipe())
		u.ok(command.Start())
		must(bufio.NewReader(pipe).ReadString('\n'))
		pipe.Close()
		err := command.Wait()
		if err != nil || stderr.Len() > 0 {
			t.Errorf("%s: %v: %s", name, err, &stderr)
		}
	}
}

func TestABrowserThatStopsAnsweringIsAFailure(t *testing.T) {
	u := newUser(t)
	b, _ := u.browserWith(sim.Empty(), rig.LevelDB)
	portAndPath := strings.Fields(string(must(os.ReadFile(filepath.Join(b.userData, "DevToolsActivePort")))))
	u.run(0, "inspect", "--cdp", "ws://127.0.0.1:"+b.Port+portAndPath[1])
	u.ok(syscall.Kill(b.Pid(), syscall.SIGSTOP))
	u.run(1, "inspect", b.cdp()).says("no browser answers")
}

// compactIsOvertaken starts a compaction, calls otherChange while the prompt waits, and checks for exit code 5.
func (u *user) compactIsOvertaken(otherChange func(), args ...string) {
	u.Helper()
	prompt := u.onTerminal(80, append([]string{"compact"}, args...)...)
	prompt.waitForPrompt()
	otherChange()
	prompt.press("y\n")
	prompt.end().exits(5)
}

const twoSets = "wal 0,A,0 SET k 1\nwal 1,A,1 SET k 2"

func TestADumpThatChangesDuringThePromptIsNotOverwritten(t *testing.T) {
	u := newUser(t)
	dump := u.dump(sim.Parse(twoSets))
	newer := sim.Parse("wal 1,A,1 SET k 3")
	u.compactIsOvertaken(func() { u.ok(os.Rename(u.dump(newer), dump)) }, dump)
	u.sameRows(readDump(dump), newer)

	// The same holds when -o names the dump itself.
	dump = u.dump(sim.Parse(outOfOrder))
	var checkUnchanged func()
	u.compactIsOvertaken(func() {
		u.change("repair", dump)
		checkUnchanged = u.staysUnchanged(dump)
	}, dump, "-o", dump)
	checkUnchanged()
}

func TestABrowsersCacheThatChangesDuringThePromptIsNotOverwritten(t *testing.T) {
	u := newUser(t)
	db := sim.Parse(twoSets)
	b, page := u.browserWith(db, rig.LevelDB)
	u.compactIsOvertaken(func() { page.write(sim.Parse("wal 1,A,1 SET k 3")) }, b.cdp())
	u.sameRows(page.rows(replay.Name), sim.Parse("wal 0,A,0 SET k 1\nwal 1,A,1 SET k 3"))

	b.quit()
	u.compactIsOvertaken(func() { u.ok(rig.MakeProfile(u.Context(), b.site, b.userData, rig.LevelDB, db)) }, b.userData)
	u.sameRows(u.export(b.userData), db)
}

func TestAHugeSizeIsRefusedBeforeItsMemoryIsTaken(t *testing.T) {
	rig.RequireProgram(t, "prlimit")
	limits := "--cpu=5 --data=400000000"
	if rig.RaceDetectorOn {
		limits = "--cpu=30" // The race detector alone reserves more memory than that, and is slow.
	}
	inspect := "prlimit " + limits + ` "$PROGRAM" inspect `
	u := newUser(t)
	profile := u.damagedCopy(levelDBMixed.folder, appBlobs+"/2/00/2", func(data []byte) []byte {
		copy(data, "\xff\x11\x02\xff\xff\xff\xff\x0f") // This starts a compressed value that claims to be 4 GiB.
		return data
	})
	u.shell(inspect + "'" + profile + "' " + appOrigin).exits(0).says("256 MiB")

	sparse := u.file("huge.json", []byte("{"))
	u.ok(os.Truncate(sparse, 5<<30))
	u.shell(inspect + "'" + sparse + "'").exits(1).says("4 GiB")
}

func TestABrowserThatDiesDuringAChangeGivesExitCode6(t *testing.T) {
	u := newUser(t)
	b, page := u.browserWith(sim.Parse(twoSets), rig.LevelDB)
	backup := filepath.Join(u.TempDir(), "backup.json")
	prompt := u.onTerminal(200, "compact", b.cdp(), "--backup", backup)
	prompt.waitForPrompt()
	// The tab never ends this transaction, so the change is still waiting for its turn when the browser is killed.
	page.eval(`new Promise((started) => within("recached", "readwrite", async (store) => {
		for (;;) started(await answer(store("wal").count()));
	}))`)
	prompt.press("y\n")
	u.waitForFile(backup)
	time.Sleep(2 * time.Second)
	b.Kill()
	prompt.end().exits(6).says("--from " + backup)
	u.sameRows(readDump(backup), sim.Parse(twoSets))
	u.run(0, "--help").says("\n    6 ")
}
