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

// The browser has not opened the store, so only its profile's lock shows that it runs.
func TestALinkedStoreIsInUseWithItsProfile(t *testing.T) {
	u := newUser(t)
	userData := u.profileWith(rig.LevelDB, sim.Large(20, 5))
	stores, moved := filepath.Join(userData, "Default/IndexedDB"), filepath.Join(userData, "A disk")
	u.ok(os.Rename(stores, moved))
	u.ok(os.Symlink(moved, stores))
	undo := u.change("compact", filepath.Join(userData, "Default")).Undo

	u.startBrowser(userData, rig.LevelDB)
	defer u.frozen(moved)()
	for _, path := range []string{userData, filepath.Join(userData, "Default"), stores, filepath.Join(userData, mixedLevel+".leveldb")} {
		u.run(5, "clear", path, "--yes").says("SingletonLock")
	}
	if r := u.shell(undo + " --yes"); r.code != 5 {
		t.Errorf("the undo exited %d", r.code)
	}
}

func TestSingletonLockIsJudgedAsChromiumDoes(t *testing.T) {
	u := newUser(t)
	host := must(os.Hostname())
	ended := exec.Command("true")
	u.ok(ended.Run())
	running := u.startBrowser(u.TempDir(), rig.LevelDB)
	for owner, inUse := range map[string]bool{
		fmt.Sprint(host, "-", running.Pid()):         true,
		fmt.Sprint("other-host-", ended.Process.Pid): true,
		fmt.Sprint(host, "-two-", ended.Process.Pid): true,
		fmt.Sprint(host, "-", ended.Process.Pid):     false,
		fmt.Sprint(host, "-", os.Getpid()):           false, // another program has the id now
		"nonsense":                                   false,
	} {
		profile := u.copyOf(recorded + "profiles/two-tabs")
		u.ok(os.Symlink(owner, filepath.Join(profile, "SingletonLock")))
		if r := u.try("clear", profile); (r.code == 5) != inUse || !inUse && r.code != 2 {
			t.Errorf("with the owner %s, exit code %d: %s", owner, r.code, r.err)
		}
	}
}

// An Electron app can have any name, so only its socket shows that it is a browser.
func TestAnAppThatListensOnItsSocketIsRunning(t *testing.T) {
	u := newUser(t)
	profile := u.copyOf(recorded + "profiles/two-tabs")
	sockets, remove, err := files.MakeTempDir("") // a test's own folder is too long for a socket's path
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
