//go:build linux

package cmd_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"recached/internal/files"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
)

// The browser has not opened the store, so only the lock in its user-data directory shows that it is running.
func TestAStoreBehindASymlinkIsInUseWithItsProfile(t *testing.T) {
	u := newUser(t)
	userData := u.profileWith(rig.LevelDB, sim.Large(20, 5))
	profile := filepath.Join(userData, "Default")
	moved := filepath.Join(userData, "Another disk")
	u.ok(os.Rename(indexedDBOf(userData), moved))
	u.ok(os.Symlink(moved, indexedDBOf(userData)))
	undo := u.change("compact", profile).Undo

	u.startBrowser(userData, rig.LevelDB)
	defer u.staysUnchanged(moved)()
	for _, path := range []string{userData, profile, indexedDBOf(userData), filepath.Join(userData, appLevelDB)} {
		u.run(5, "clear", path, "--yes").says("SingletonLock")
	}
	u.shell(undo + " --yes").exits(5)
}

// SingletonLock is a symlink to "HOST-PID". A change exits with 5 if the profile is in use, and else asks for --yes.
func TestSingletonLockIsJudgedAsChromiumJudgesIt(t *testing.T) {
	const inUse, free = 5, 2
	u := newUser(t)
	host := must(os.Hostname())
	ended := exec.Command("true")
	u.ok(ended.Run())
	running := u.startBrowser(u.TempDir(), rig.LevelDB)
	for owner, code := range map[string]int{
		fmt.Sprint(host, "-", running.Pid()):         inUse,
		fmt.Sprint("other-host-", ended.Process.Pid): inUse,
		fmt.Sprint(host, "-two-", ended.Process.Pid): inUse,
		fmt.Sprint(host, "-", ended.Process.Pid):     free,
		fmt.Sprint(host, "-", os.Getpid()):           free, // The id has passed to a program that is no browser.
		"nonsense":                                   free,
	} {
		profile := u.copyOf(twoTabs)
		u.ok(os.Symlink(owner, filepath.Join(profile, "SingletonLock")))
		r := u.try("clear", profile)
		if r.code != code {
			t.Errorf("with the owner %s, the exit code is %d, want %d: %s", owner, r.code, code, r.err)
		}
	}
}

// An Electron app can have any name, so only its socket shows that it is a browser.
func TestAnAppThatListensOnItsSocketIsRunning(t *testing.T) {
	u := newUser(t)
	profile := u.copyOf(twoTabs)
	sockets, remove, err := files.MakeTempDir("") // The path of a test's own folder is too long for a socket.
	u.ok(err)
	defer remove()
	listener := must(net.Listen("unix", filepath.Join(sockets, "SingletonSocket")))
	u.ok(os.Symlink(fmt.Sprint(must(os.Hostname()), "-", os.Getpid()), filepath.Join(profile, "SingletonLock")))
	u.ok(os.Symlink(listener.Addr().String(), filepath.Join(profile, "SingletonSocket")))
	u.ok(os.Symlink("42", filepath.Join(profile, "SingletonCookie")))
	u.ok(os.Symlink("42", filepath.Join(sockets, "SingletonCookie")))
	u.run(5, "clear", profile)
	u.ok(listener.Close())
	u.run(2, "clear", profile).says("--yes")
}
