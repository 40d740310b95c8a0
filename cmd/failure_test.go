//go:build unix

package cmd_test

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"recached/internal/browsers"
	"recached/internal/files"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// browserScript returns a --browser that is a shell script, in which $REAL is the real one.
func (u *user) browserScript(body string) string {
	program, _ := browsers.ProgramFor(os.Getenv, "")
	path := u.file("browser", fmt.Appendf(nil, "#!/bin/sh\nREAL='%s'\n%s\n", program, body))
	u.ok(os.Chmod(path, 0o700))
	return "--browser=" + path
}

func TestABadBrowserChangesNothing(t *testing.T) {
	u := newUser(t)
	profile := u.copyOf(recorded + "profiles/two-tabs")
	defer u.frozen(profile)()
	u.env = []string{"PATH=" + u.TempDir()}
	u.run(1, "clear", profile, "--yes").says("none was found", "--browser")
	u.env = nil
	u.run(1, "clear", profile, "--yes", u.browserScript("echo out of cheese >&2")).says("out of cheese", "--browser")
	u.needsChromium()
	u.run(1, "clear", profile, "--yes", u.browserScript(`for arg; do shift; case $arg in --enable-features*) ;; *) set -- "$@" "$arg";; esac; done; exec "$REAL" "$@"`)).says("not in the Chromium SQLite format", "--browser")
	u.run(1, "clear", profile, "--yes", u.browserScript(`"$REAL" "$@" & until [ -s "${1#*=}/DevToolsActivePort" ]; do sleep 0.01; done; sleep 0.05; kill -9 $!`)).says("--browser")
	if left := must(filepath.Glob(u.home + "/.local/state/recached/backups/*")); len(left) > 0 {
		t.Errorf("failed changes left %v", left)
	}
}

func TestAnotherDataVersionChangesNothing(t *testing.T) {
	u := newUser(t)
	u.needsChromium()
	profile := u.copyOf(recorded + "profiles/two-tabs")
	u.rewrite(filepath.Join(profile, mixedSQLite), func(data []byte) []byte {
		return bytes.ReplaceAll(data, fmt.Append(nil, 0x10_00000015), fmt.Append(nil, 0x0F_00000015))
	})
	defer u.frozen(profile)()
	u.run(1, "compact", profile, "--yes").says("data-version stamp", "--browser")
}

func TestAFullDiskChangesNothing(t *testing.T) {
	u := newUser(t)
	dump := u.dump(sim.Large(2000, 10))
	defer u.frozen(filepath.Dir(dump))()
	for _, flags := range []string{"", "--no-backup"} {
		if r := u.shell(`trap '' XFSZ; ulimit -f 64; recached clear --outbox --yes '` + dump + `' ` + flags).says("file too large"); r.code != 1 {
			t.Errorf("exit code %d", r.code)
		}
	}
	if r := u.shell(`recached export '` + dump + `' > /dev/full`); r.code != 1 && files.Exists("/dev/full") {
		t.Errorf("an export to a full disk exited %d", r.code)
	}
}

func TestCtrlCLeavesNothingBehind(t *testing.T) {
	u := newUser(t)
	u.needsChromium()
	profile, pidFile := u.copyOf(recorded+"profiles/two-tabs"), filepath.Join(u.TempDir(), "pid")
	defer u.frozen(profile)()
	command := u.command("clear", profile, "--yes", u.browserScript(`echo $$ > '`+pidFile+`'; exec "$REAL" "$@"`))
	u.ok(command.Start())
	pid := 0
	for deadline := time.Now().Add(20 * time.Second); pid == 0 && time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		text, _ := os.ReadFile(pidFile)
		_, _ = fmt.Sscan(string(text), &pid) // until the script has written it
	}
	time.Sleep(200 * time.Millisecond)
	u.ok(command.Process.Signal(os.Interrupt))
	if _ = command.Wait(); command.ProcessState.ExitCode() != 130 || pid == 0 || syscall.Kill(pid, 0) == nil {
		t.Errorf("exit code %d, or the browser %d still runs", command.ProcessState.ExitCode(), pid)
	}
	u.leftNoScratch()
}

func TestAClosedPipeIsQuiet(t *testing.T) {
	u := newUser(t)
	dump := u.dump(sim.Large(5000, 5000))
	for _, name := range []string{"inspect", "export"} {
		var complaints bytes.Buffer
		command := u.command(name, dump)
		command.Stderr = &complaints
		pipe := must(command.StdoutPipe())
		u.ok(command.Start())
		must(bufio.NewReader(pipe).ReadString('\n'))
		pipe.Close()
		if err := command.Wait(); err != nil || complaints.Len() > 0 {
			t.Errorf("%s: %v: %s", name, err, &complaints)
		}
	}
}

func TestABrowserThatStopsAnswering(t *testing.T) {
	u := newUser(t)
	b, _ := u.browserWith(sim.Empty(), rig.LevelDB)
	socket := strings.Fields(string(must(os.ReadFile(filepath.Join(b.userData, "DevToolsActivePort")))))[1]
	u.run(0, "inspect", "--cdp", "ws://127.0.0.1:"+b.Port+socket)
	u.ok(syscall.Kill(b.Pid(), syscall.SIGSTOP))
	u.run(1, "inspect", b.cdp()).says("no browser answers")
}

// A prompt is where a change waits longest, so it is where the cache most likely changes meanwhile.
func TestAChangeMeanwhileIsExit5(t *testing.T) {
	u, db := newUser(t), sim.Parse("wal 0,A,0 SET k 1\nwal 1,A,1 SET k 2")
	other := sim.Parse("wal 1,A,1 SET k 3")
	meanwhile := func(change func(), args ...string) {
		t.Helper()
		session := u.onTerminal(80, append([]string{"compact"}, args...)...)
		session.await("[y/N]")
		change()
		session.send("y\n")
		if code, screen := session.end(); code != 5 {
			t.Errorf("exit code %d:\n%s", code, screen)
		}
	}
	dump := u.dump(db)
	meanwhile(func() { u.ok(os.Rename(u.dump(other), dump)) }, dump)
	u.sameRows(readDump(dump), other)

	b, tab := u.browserWith(db, rig.LevelDB)
	meanwhile(func() { tab.load(other) }, b.cdp())
	u.sameRows(tab.rows(replay.Name), sim.Parse("wal 0,A,0 SET k 1\nwal 1,A,1 SET k 3"))

	u.ok(b.Quit(u.Context()))
	meanwhile(func() { u.ok(rig.MakeProfile(u.Context(), b.site, b.userData, rig.LevelDB, db)) }, b.userData)
	u.sameRows(u.export(b.userData), db)
}

func TestLimitsHoldUnderAMemoryCap(t *testing.T) {
	u := newUser(t)
	if _, err := exec.LookPath("prlimit"); err != nil {
		u.installed(err)
	}
	profile := u.copyOf(recorded + "profiles/leveldb-mixed")
	u.rewrite(filepath.Join(profile, mixedLevel+".blob/2/00/2"), func(data []byte) []byte {
		copy(data, "\xff\x11\x02\xff\xff\xff\xff\x0f") // snappy that claims 4 GiB
		return data
	})
	sparse := u.file("huge.json", []byte("{"))
	u.ok(os.Truncate(sparse, 5<<30))
	for source, want := range map[string]string{"'" + profile + "' " + appOrigin: "limit of 256 MiB", "'" + sparse + "'": "limit of 4 GiB"} {
		u.shell(`prlimit --data=400000000 --cpu=5 "$PROGRAM" inspect ` + source).says(want)
	}
}

// The tab holds a transaction open, so the change is waiting for its turn when the browser is killed.
func TestALiveChangeWithAnUnknownOutcomeIsExit6(t *testing.T) {
	u := newUser(t)
	b, tab := u.browserWith(sim.Parse("wal 0,A,0 SET k 1\nwal 1,A,1 SET k 2"), rig.LevelDB)
	backup := filepath.Join(u.TempDir(), "backup.json")
	session := u.onTerminal(200, "compact", b.cdp(), "--backup", backup)
	session.await("[y/N]")
	tab.eval(`new Promise((holding) => within("recached", "readwrite", async (store) => { for (;;) holding(await answer(store("wal").count())); }))`)
	session.send("y\n")
	u.awaitFile(backup)
	time.Sleep(2 * time.Second)
	b.Kill()
	if code, screen := session.end(); code != 6 || !strings.Contains(screen, "--from "+backup) || !files.Exists(backup) {
		t.Errorf("exit code %d:\n%s", code, screen)
	}
	u.run(0, "--help").says("6    a change may have been applied")
}
