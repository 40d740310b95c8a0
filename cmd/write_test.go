package cmd_test

import (
	"slices"
	"testing"

	"recached/idbdump"
	"recached/internal/files"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/replay"
)

const oneQueuedSet = "wal 0,z,0 SET n 1\nout z,0 z:0 SET n 1"

// endsWithIncrement checks that the last row of each of some object stores is the command "INCRBY n 2".
func (u *user) endsWithIncrement(db *idbdump.Database, stores ...string) {
	u.Helper()
	for _, store := range stores {
		rows := db.Rows(store)
		command := replay.Decode(rows[len(rows)-1].Value)
		if len(rows) != 2 || !slices.Equal(command[len(command)-3:], []string{"INCRBY", "n", "2"}) {
			u.Errorf("%s has %d rows, and the last is %q", store, len(rows), command)
		}
	}
}

// writeIncrement returns the arguments that write "INCRBY n 2" to a target, with no question.
func writeIncrement(target ...string) []string {
	return slices.Concat([]string{"write", "--yes", "--json"}, target, []string{"--", "INCRBY", "n", "2"})
}

// newestBackupsRestore returns the command that the list of backups gives for restoring the newest.
func (u *user) newestBackupsRestore() string {
	type list struct {
		Backups []struct {
			Restore string `json:"restore"`
		} `json:"backups"`
	}
	return decode[list](u.run(0, "backups", "--json")).Backups[0].Restore
}

func TestABrowserReadsAWriteToAClosedProfile(t *testing.T) {
	eachFormat(t, func(u *user, format rig.Format) {
		db := sim.Parse(oneQueuedSet)
		profile := u.profileWith(format, db)
		change := decode[changeReport](u.run(0, writeIncrement(profile)...))
		u.endsWithIncrement(u.browserReads(profile, format, sim.Origin, replay.Name), replay.WAL, replay.Outbox)
		u.run(0, "check", profile)

		if restore := u.newestBackupsRestore(); restore != change.Undo {
			u.Errorf("the list gives %s, and the change gave %s", restore, change.Undo)
		}
		u.run(0, "backups", "--delete", "--older-than=0d", "--yes").says("1 pending write")
		if change.Kept == "" || files.Exists(change.Kept) || files.Exists(change.Backup) {
			u.Errorf("the backup is not gone: %+v", change)
		}
	})
}

func TestARunningBrowserQueuesAWriteOnlyWhileNoTabIsOpen(t *testing.T) {
	u := newUser(t)
	db := sim.Parse(oneQueuedSet)
	b, page := u.browserWith(db, rig.LevelDB)
	u.run(5, writeIncrement(b.cdp())...).says("1 tab", "memory")
	u.sameRows(page.rows(replay.Name), db)

	u.run(0, writeIncrement(b.cdp(), "--local")...).says("until it is reloaded")
	u.endsWithIncrement(page.rows(replay.Name), replay.WAL)
	u.runSuggested(u.newestBackupsRestore())
	u.sameRows(page.rows(replay.Name), db)

	page.close()
	u.run(0, writeIncrement(b.cdp(), appOrigin)...)
	u.endsWithIncrement(b.open(sim.Origin).rows(replay.Name), replay.WAL, replay.Outbox)
	u.run(0, "check", b.cdp())
}

func TestAWriteGivesAnEmptyProfileItsFirstCache(t *testing.T) {
	u := newUser(t)
	rig.RequireChromium(t)
	profile := u.TempDir()
	u.run(4, writeIncrement(profile)...)
	u.run(0, writeIncrement(profile, appOrigin)...)
	u.run(0, writeIncrement(profile)...)
	u.endsWithIncrement(u.browserReads(profile, rig.LevelDB, sim.Origin, replay.Name), replay.WAL, replay.Outbox)
}
