package cmd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"recached/idbdump"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// An incident is a recorded loss of writes, with the right answers from its truth.json.
type incident struct {
	profile string
	Online  [][]string `json:"written_online"`
	Offline []struct {
		Client  string   `json:"client"`
		WireID  string   `json:"wire_id"`
		Command []string `json:"command"`
		Ran     bool     `json:"ran_on_server"`
	} `json:"written_offline"`
	IfNothingWereLost map[string]string `json:"server_if_nothing_were_lost"`
}

func readIncident(name string) incident {
	folder := recorded + "incidents/" + name
	read := incident{profile: folder + "/profile"}
	return must(read, json.Unmarshal(must(os.ReadFile(folder+"/truth.json")), &read))
}

// offlineWrites returns a cache whose outbox has every write that was made offline.
func (i incident) offlineWrites() *idbdump.Database {
	var rows []idbdump.Row
	for n, write := range i.Offline {
		frame := sim.Frame(append([]string{"DEDUP", write.Client, write.WireID}, write.Command...)...)
		rows = append(rows, idbdump.Row{Key: idbdump.NumberKey(float64(n)), Value: frame})
	}
	return sim.Empty().With(replay.Outbox, rows)
}

// recovered runs recover, and returns its dump.
func (u *user) recovered(source ...string) *idbdump.Database {
	u.Helper()
	return must(idbdump.Read(strings.NewReader(u.run(0, append([]string{"recover"}, source...)...).out)))
}

func TestRecoverFindsEveryWriteOfTheIncidents(t *testing.T) {
	u := newUser(t)
	for _, name := range []string{"reloaded", "reconnected"} {
		incident := readIncident(name)
		recovered := u.recovered(incident.profile)
		u.samePendingWrites(recovered, incident.offlineWrites())
		u.samePendingWrites(u.recovered(u.dump(recovered)), recovered)
		if exported := u.export(incident.profile); exported.Leftovers != nil {
			t.Errorf("%s: a plain export has %d leftovers", name, len(exported.Leftovers))
		}
	}
}

func TestEveryChangeOfAClosedProfileKeepsTheWritesInItsBackup(t *testing.T) {
	t.Parallel()
	rig.RequireChromium(t)
	incident := readIncident("reloaded")
	for _, command := range [][]string{{"repair"}, {"repair", "--drop=4294967312"}, {"compact"}, {"migrate"}, {"clear"}} {
		u := newUser(t)
		profile := u.copyOf(incident.profile)
		args := slices.Concat(command, []string{profile})
		u.run(0, append(args, "--dry-run")...).says("8 writes that are no longer in the outbox", "The backup keeps")
		u.samePendingWrites(u.recovered(u.change(args...).Backup), incident.offlineWrites())
		// The plan for --drop says that the wide rows are not repaired, so they must still be there.
		if len(command) > 1 && !slices.Contains(u.findings(profile), "wide-rows") {
			t.Error("--drop has erased the buffers of other rows")
		}
	}
}

// writeAsAnOldSDK stores rows as views on a memory that holds the queue. Write 0 is answered before write 1 is made.
// Writes 1 to 3 stay queued, and only write 3 is in the outbox. The memory also holds what must never be taken.
const writeAsAnOldSDK = `within("recached", "readwrite", (store) => {
  const bulk = (text) => "$" + text.length + "\r\n" + text + "\r\n";
  const frame = (...parts) => "*" + parts.length + "\r\n" + parts.map(bulk).join("");
  const command = (n) => ["SET", "k" + n, "\xff\x80" + n];
  const write = (n) => frame("DEDUP", "A", String(2 ** 32 + n), ...command(n));
  const secrets = frame("AUTH", "OUTSIDE-THE-VIEW") + frame("DEDUP", "B", "1", "SET", "k", "OUTSIDE-THE-VIEW") +
    frame("DEDUP", "A", "2", "SET", "k", "OUTSIDE-THE-VIEW").slice(0, -1);
  const view = (row, queue) => {
    const memory = (row + secrets + "\0" + queue.map(write).join("\0")).padEnd(200000, "\0");
    return Uint8Array.from(memory, (char) => char.charCodeAt(0)).subarray(0, row.length);
  };
  [[0], [1], [1, 2], [1, 2, 3]].forEach((queue, n) => store("wal").put(view(frame(...command(n)), queue), n));
  store("outbox").put(view(write(3), [1, 2, 3]), 3);
  store("meta").put("A", "client_id");
})`

// findsWhatTheOldSDKLost checks what recover makes of a source that holds the rows of writeAsAnOldSDK.
func (u *user) findsWhatTheOldSDKLost(source ...string) {
	u.Helper()
	write := func(n int) string {
		return sim.Envelope("A", n, "SET", fmt.Sprint("k", n), fmt.Sprint("\xff\x80", n)).Data
	}
	recovered := u.recovered(source...)
	var got []string
	for _, row := range recovered.Rows(replay.Outbox) {
		got = append(got, row.Value.Data)
	}
	for _, leftover := range recovered.Leftovers {
		got = append(got, fmt.Sprint(leftover.Value.Data, leftover.Answered))
	}
	want := []string{write(1), write(2), write(3), write(0) + "true", write(1) + "false", write(2) + "false"}
	if !slices.Equal(got, want) {
		u.Errorf("%q: got %q, want %q", source, got, want)
	}
}

// findsThemByScript checks the dump of the capture script, and the backup that a patch downloads.
func (u *user) findsThemByScript(page tab, downloads string) {
	u.Helper()
	captured := u.downloaded(downloads, page.eval(u.script("export")))
	u.findsWhatTheOldSDKLost(captured)
	if leftovers := readDump(captured).Leftovers; len(leftovers) != 3 {
		u.Errorf("the capture has the leftovers %+v", leftovers)
	}
	patch := u.run(0, "compact", captured, "--script").says("3 writes that are no longer in the outbox").out
	u.findsWhatTheOldSDKLost(u.downloaded(downloads, page.eval(patch)))
}

func TestLostWritesAreFoundInChromiumByEveryPath(t *testing.T) {
	eachFormat(t, func(u *user, format rig.Format) {
		b, page := u.browserWith(sim.Empty(), format)
		page.eval(writeAsAnOldSDK)
		u.findsWhatTheOldSDKLost(b.userData)
		u.findsWhatTheOldSDKLost(b.cdp())
		downloads := u.TempDir()
		u.ok(b.Download(u.Context(), downloads))
		u.findsThemByScript(page, downloads)

		page.eval(`within("recached", "readwrite", (store) => { store("wal").clear(); })`)
		page.eval(writeAsAnOldSDK)
		backup := filepath.Join(u.TempDir(), "backup.json")
		u.run(0, "repair", b.cdp(), "--yes", "--backup", backup).says("3 writes that are no longer in the outbox")
		u.findsWhatTheOldSDKLost(backup)
	})
}

func TestLostWritesAreFoundInFirefoxByEveryPath(t *testing.T) {
	u := newUser(t)
	browser := u.startFirefox()
	empty := sim.Empty()
	empty.Origin = browser.origin
	browser.write(empty)
	browser.eval(writeAsAnOldSDK)
	u.findsWhatTheOldSDKLost(browser.profile)
	u.findsThemByScript(browser.tab, browser.downloads)
}
