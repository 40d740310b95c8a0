//go:build linux

package cmd_test

import (
	"path/filepath"
	"testing"

	"recached/internal/files"
)

func TestABackupIsNotDeletedUntilItsKilledChangeIsCleanedUp(t *testing.T) {
	t.Parallel()
	c := newLevelDBCompaction(t)
	c.killAt(c.movingTheStoreIn(), c.args()...)
	deleteAll := []string{"backups", "--delete", "--older-than=0d", "--yes"}
	saved := filepath.Join(c.home, ".local/state/recached/backups/*")
	c.run(0, deleteAll...).says("Nothing to delete", interrupted)
	dumpAndOldFiles := must(filepath.Glob(saved))
	if len(dumpAndOldFiles) != 2 {
		t.Fatalf("the folder of backups holds %q", dumpAndOldFiles)
	}
	c.run(5, "backups", "--delete", dumpAndOldFiles[0], "--yes").says(interrupted)

	c.runRestore(c.newestBackupsRestore())
	c.sameRows(c.export(c.userData), c.before)
	c.run(0, deleteAll...).says("13 pending writes", "freed")
	if files.Exists(dumpAndOldFiles[0]) || files.Exists(dumpAndOldFiles[1]) {
		t.Errorf("%q still exist", dumpAndOldFiles)
	}
}
