//go:build linux

package cmd_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
)

// withMounts runs recached in a mount namespace of its own, after a shell command that has the arguments $A and $B.
func (u *user) withMounts(mounts, a, b string, args ...string) result {
	u.Helper()
	if output, err := exec.Command("unshare", "--map-root-user", "--mount", "true").CombinedOutput(); err != nil {
		u.installed(fmt.Errorf("a mount namespace %w: %s", rig.ErrNotInstalled, output))
	}
	command := exec.Command("unshare", append([]string{"--map-root-user", "--mount", "sh", "-c", mounts + ` && exec "$0" "$@"`, must(os.Executable())}, args...)...)
	command.Env = append(u.environment(), "A="+a, "B="+b)
	return u.finish(command)
}

func TestAFullTemporaryFolderFailsAtOnce(t *testing.T) {
	u := newUser(t)
	profile := u.profileWith(rig.LevelDB, sim.Large(20, 5))
	defer u.frozen(profile)()
	fails := func(size string, flags ...string) {
		t.Helper()
		start := time.Now()
		r := u.withMounts(`mount -t tmpfs -o "$B" tmpfs "$A"`, u.temp, size, append([]string{"compact", profile, "--yes"}, flags...)...)
		if r.says("no space left", u.temp, "TMPDIR"); r.code != 1 || time.Since(start) > 15*time.Second {
			t.Errorf("with %s: exit code %d after %v", size, r.code, time.Since(start))
		}
	}
	for _, size := range []string{"nr_inodes=1", "nr_inodes=9", "nr_inodes=200", "size=4k", "size=300k"} {
		fails(size)
	}
	// Something else fills the folder while the browser starts.
	fails("size=20m", u.browserScript(`cat /dev/zero > filler; exec "$REAL" "$@"`))
	// The browser fills it and exits, too soon to be seen doing so.
	fails("size=5m", u.browserScript(`exec cat /dev/zero > filler 2>&-`))
	// The browser runs out of files, and removes one as it exits.
	fails("nr_inodes=300", u.browserScript(`i=0; while true > "$i"; do i=$((i+1)); done; exec rm 0`))
}

func TestAUserDataDirPolicyStopsTheBrowserFromStarting(t *testing.T) {
	u := newUser(t)
	profile, started := u.copyOf(recorded+"profiles/two-tabs"), filepath.Join(u.TempDir(), "started")
	defer u.frozen(profile)()
	etc := u.TempDir()
	policy := filepath.Join(etc, "chromium/policies/managed/company.json")
	u.ok(os.MkdirAll(filepath.Dir(policy), 0o700))
	for content, refuses := range map[string]bool{"{ // ours\n\"UserDataDir\": \"/home/${user_name}/chrome\", }": true, `{"HomepageLocation": "x"}`: false} {
		u.ok(os.WriteFile(policy, []byte(content), 0o600))
		u.ok(os.RemoveAll(started))
		r := u.withMounts(`mount --bind "$A" /etc`, etc, "", "clear", profile, "--yes", u.browserScript("touch '"+started+"'"))
		if _, err := os.Stat(started); (err != nil) != refuses || r.code != 1 {
			t.Errorf("with %s: exit code %d, and the browser started: %v", content, r.code, err == nil)
		}
		if refuses {
			r.says("UserDataDir", "/etc/chromium/policies/managed/company.json", "--cdp")
		}
	}
}
