package cmd_test

import (
	"database/sql"
	"path/filepath"
	"slices"
	"testing"

	"recached/internal/files"
)

const mobileFile = recorded + "mobile/recached.db"

// openMobile runs a statement on a copy of the recorded file, and leaves it open, as an app would.
func (u *user) openMobile(statement string) (string, *sql.DB) {
	u.Helper()
	path := u.copyOf(mobileFile)
	db := must(sql.Open("sqlite", path))
	u.Cleanup(func() { db.Close() })
	must(db.Exec(statement))
	return path, db
}

func (u *user) mobileAfter(statement string) string {
	u.Helper()
	path, db := u.openMobile(statement)
	u.ok(db.Close())
	return path
}

func TestMobileFile(t *testing.T) {
	u := newUser(t)
	defer u.frozen(filepath.Dir(mobileFile))()
	u.replaysTo(recorded+"mobile/recached.state.json", mobileFile)
	u.replaysTo(recorded+"mobile/recached.state.json", u.dump(u.export(mobileFile)))
	u.run(0, "inspect", mobileFile, recordedAt).says("No problems", "17179869185\tINCRBY\tedits\t3")
	u.run(0, "explain", mobileFile, recordedAt).says("from 4 to 5", "3 run")
	u.run(0, "explain", mobileFile, recordedAt, "--key=gone").says("it expired at")
	u.run(0, "diff", mobileFile, u.copyOf(mobileFile)).says("same client id")
	for _, command := range []string{"compact", "migrate"} {
		u.run(2, command, mobileFile, "--yes").says("nothing to " + command)
	}
}

func TestMobileFileWithItsWAL(t *testing.T) {
	u := newUser(t)
	path, _ := u.openMobile("DELETE FROM outbox WHERE id = 0")
	u.run(5, "clear", path, "--yes").says("open in another program")
	copied := u.copyOf(path)
	u.run(0, "check", copied, recordedAt).says("no -wal file")
	u.ok(files.Copy(path+"-wal", copied+"-wal"))
	u.run(0, "inspect", copied, recordedAt).says("2 pending writes")
	u.run(0, "check", copied, recordedAt).omits("no -wal file")

	// The app is caught between a page's header and the page itself.
	u.rewrite(copied+"-wal", func(data []byte) []byte { return append(data, data[32:32+24]...) })
	u.run(0, "check", copied, recordedAt).says("a write that had only begun")
}

func TestMobileFindingsAndRepairs(t *testing.T) {
	u := newUser(t)
	for statement, id := range map[string]string{
		"DELETE FROM meta WHERE key = 'epoch'":                   "mobile-identity",
		"UPDATE meta SET value = 'x' WHERE key = 'epoch'":        "mobile-identity",
		"UPDATE meta SET value = '3' WHERE key = 'epoch'":        "mobile-identity",
		"UPDATE kv SET entry = x'93a1' WHERE key = 'draft'":      "mobile-row-unusable",
		"UPDATE kv SET key = 'misfiled' WHERE key = 'draft'":     "mobile-row-unusable",
		"UPDATE outbox SET id = 9 WHERE id = 0":                  "outbox-id-order",
		"INSERT INTO outbox SELECT 7, frame FROM outbox LIMIT 1": "outbox-duplicate",
	} {
		path := u.mobileAfter(statement)
		before := u.export(path)
		if found := u.findings(path, recordedAt); !slices.Equal(found, []string{id}) {
			t.Errorf("%s: found %v", statement, found)
		}
		report := u.change("repair", path, recordedAt, "--fix", id)
		u.run(0, "check", path, recordedAt)
		u.run(0, "inspect", path, recordedAt).says("3 pending writes")
		u.shell(report.Undo + " --yes")
		u.sameRows(u.export(path), before)
	}
	u.run(0, "check", u.mobileAfter("UPDATE meta SET value = '5' WHERE key = 'epoch'"), recordedAt)

	newer := u.mobileAfter("PRAGMA user_version = 2")
	u.run(3, "check", newer).says("row-unreadable")
	u.run(1, "clear", newer, "--yes").says("never written")

	path := u.copyOf(mobileFile)
	report := u.change("clear", path)
	u.run(0, "inspect", path).says("0, in 0 rows", "0 pending writes")
	u.shell(report.Undo + " --yes")
	u.sameRows(u.export(path), u.export(mobileFile))
}
