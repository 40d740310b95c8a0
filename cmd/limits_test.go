//go:build unix

package cmd_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"recached/internal/files"
	"recached/internal/testtools/rig"
)

// zstdText is a V8 string of that many MiB, as a Zstandard frame of a few kilobytes that does not state its size.
func zstdText(mebibytes int) []byte {
	const header, repeatedBlock, lastBlock = "\x28\xb5\x2f\xfd\x00\x38", "\x02\x00\x10a", "\x01\x00\x00"
	start := binary.AppendUvarint([]byte("\xff\x0f\""), uint64(mebibytes)<<20)
	plainBlock := append([]byte{byte(len(start) << 3), 0, 0}, start...)
	return slices.Concat([]byte(header), plainBlock, bytes.Repeat([]byte(repeatedBlock), 8*mebibytes), []byte(lastBlock))
}

// storeWithCopies returns a profile to whose log that many rows with a compressed value have been added.
func (u *user) storeWithCopies(count int, value []byte) string {
	u.Helper()
	profile := u.copyOf(recorded + sqliteMixed.folder)
	db := openAndRun(filepath.Join(profile, appSQLite), "SELECT 1")
	const insert = `INSERT INTO records SELECT NULL, id, 1, ?, ? FROM object_stores WHERE name = x'770061006c00'`
	for i := range count {
		must(db.ExecContext(u.Context(), insert, []byte{0x30, byte('B' + i), 0}, value))
	}
	u.ok(db.Close())
	return "'" + profile + "' " + appOrigin
}

// underCap starts a line that runs the program with a limit on its memory.
func underCap(t *testing.T, bytes string) string {
	t.Helper()
	rig.RequireProgram(t, "prlimit")
	rig.SkipUnderRaceDetector(t)
	return "prlimit --data=" + bytes + ` "$PROGRAM" `
}

func TestValuesThatAddUpPastTheLimitAreRefusedUnderACap(t *testing.T) {
	inspect := underCap(t, "1000000000") + "inspect "
	u := newUser(t)
	u.shell(inspect+u.storeWithCopies(1, zstdText(300))).exits(0).says("unreadable", "limit of 256 MiB")
	u.shell(inspect+u.storeWithCopies(40, zstdText(300))).exits(1).says("limit of 2 GiB", "limit of 256 MiB")
	u.shell(inspect + u.storeWithCopies(40, zstdText(60))).exits(1).says("limit of 2 GiB")
}

func TestALackOfMemoryIsNotTakenForAnUnreadableRow(t *testing.T) {
	program := underCap(t, "300000000")
	u := newUser(t)
	store := u.storeWithCopies(1, zstdText(200))
	u.shell(program + "inspect " + store).exits(1).says("limit of 286 MiB")
	u.shell(program + "compact --drop-unreadable --yes " + store).exits(1).says("limit of 286 MiB")
}

func TestATextPastTheLimitIsUnreadableUnderACap(t *testing.T) {
	export := underCap(t, "300000000") + "export -"
	u := newUser(t)
	for _, form := range []string{
		`{"format": "idbdump/1", "origin": "https://a.test", "database": "recached", "version": 3, "stores": {"wal": [
			{"key": 1, "value": {"text": "LONG"}}, {"key": 2, "value": {"text": "the next row"}}]}}`,
		`{"origins": [{"origin": "https://a.test", "indexedDB": [{"name": "recached", "version": 3, "stores": [
			{"name": "wal", "records": [{"key": 1, "value": "LONG"}, {"key": 2, "value": "the next row"}]}]}]}]}`,
	} {
		before, after, _ := strings.Cut(form, "LONG")
		text := "printf %s '" + before + "'; head -c 257M /dev/zero | tr '\\0' a; printf %s '" + after + "'"
		u.shell("{ "+text+"; } | "+export).exits(0).says("limit of 256 MiB", "the next row")
	}
}

// A change reads a mobile file more than once, so a cap that lets the first read pass can stop a later one.
func TestALackOfMemoryInAChangeLeavesNothingBehind(t *testing.T) {
	for megabytes := 210; megabytes <= 300; megabytes += 45 {
		u := newUser(t)
		folder := u.copyOf(recorded + "mobile")
		db := openAndRun(filepath.Join(folder, "recached.db"),
			"INSERT INTO meta VALUES ('large', hex(zeroblob(10000000)))")
		u.ok(db.Close())
		write := underCap(t, fmt.Sprint(megabytes<<20)) + "write recached.db --yes --backup backup.json -- SET a b"
		cache := filepath.Join(folder, "recached.db")
		before := pendingWrites(u.export(cache))
		r := u.inBackground(u.shellCommand("cd '"+folder+"'; "+write))().exits(0, 1, 6)
		// Only a process that ran out of memory with no warning may leave its files, as after a kill.
		wasCutOff := r.code == 6 && strings.Contains(r.err, "not known how far it got")
		u.mayLeaveTempFiles = wasCutOff
		if r.code != 0 && !wasCutOff && files.Exists(cache+"-wal") {
			t.Errorf("under %d MiB, a journal was left: %s", megabytes, r.err)
		}
		if r.code == 1 && files.Exists(filepath.Join(folder, "backup.json")) {
			t.Errorf("under %d MiB, a backup was left: %s", megabytes, r.err)
		}
		after := pendingWrites(u.export(cache))
		if len(after) < len(before) || !slices.Equal(after[:len(before)], before) {
			t.Errorf("under %d MiB, the pending writes went from %q to %q", megabytes, before, after)
		}
	}
}
