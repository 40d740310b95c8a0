//go:build linux

package cmd_test

import (
	"testing"

	"recached/internal/testtools/rig"
)

func TestOnlyAStoreThatExistsHasOldFilesToKeep(t *testing.T) {
	t.Parallel()
	rig.RequireChromium(t)
	u := newUser(t)
	const dump = lostEditDump
	u.run(0, "restore", t.TempDir(), "--from", dump, "--dry-run").says("Backup").omits("Old files")
	u.run(0, "compact", u.copyOf("../fixtures/lost-edit"), "--dry-run").says("Backup", "Old files")
}
