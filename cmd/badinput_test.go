package cmd_test

import (
	"bytes"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/replay"
)

func closedPort() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

func TestBadInputGetsOneMessage(t *testing.T) {
	u, dump := newUser(t), must(os.ReadFile(recorded+"profiles/two-tabs.dump.json"))
	good := u.file("good.json", dump)
	for _, c := range []struct {
		code int
		says string
		args []string
	}{
		{1, "no such file or directory. Check the path", []string{"no/such/path"}},
		{4, "found no database named", []string{u.TempDir()}},
		{4, "It has storage for", []string{good, "--origin=https://other.test"}},
		{1, "no browser answers", []string{"--cdp", closedPort()}},
		{2, "expected a port", []string{"--cdp", "nonsense"}},
		{1, "truncated", []string{u.file("cut.json", dump[:len(dump)/2])}},
		{1, "is empty", []string{u.file("empty.json", nil)}},
		{1, "is not a mobile SDK", []string{u.file("notes.txt", []byte("hello"))}},
		{1, "Use a newer release", []string{u.file("new.json", bytes.Replace(dump, []byte("idbdump/1"), []byte("idbdump/2"), 1))}},
		{1, `its "version" is "3", not a whole number`, []string{u.file("text.json", []byte(`{"format":"idbdump/1","version":"3","stores":{}}`))}},
		{1, "more text follows", []string{u.file("twice.json", slices.Concat(dump, dump))}},
		{1, "exceeded max depth", []string{u.file("deep.json", []byte(`{"x":`+strings.Repeat("[", 1e6)))}},
		{2, "Unix seconds", []string{good, "--at=1800000000"}},
		{2, "RFC 3339", []string{good, "--at=yesterday"}},
		{2, "unknown flag", []string{good, "--wall"}},
		{2, "one source", []string{good, good}},
		{2, "variable unset", []string{"--profile", ""}},
	} {
		r := u.run(c.code, append([]string{"inspect"}, c.args...)...).says(c.says)
		if r.out != "" || strings.Count(r.err, "\n") != 1 {
			t.Errorf("%v printed %q and %q, want one line on standard error", c.args, r.out, r.err)
		}
	}
	u.run(2, "inspect", recorded+"profiles/sqlite-mixed").says("there are 2 caches", "https://app.example.test", "http://localhost:5173")
	u.run(4, "inspect", "--json", u.TempDir()).says(`"exit_code":4`)
	u.run(2, "insect").says("inspect")
}

func TestDumpsAsPeopleSaveThem(t *testing.T) {
	u, original := newUser(t), must(os.ReadFile(recorded+"profiles/two-tabs.dump.json"))
	want := readDump(recorded + "profiles/two-tabs.dump.json")
	report := u.run(0, "inspect", "--json", recordedAt, u.file("dump", original)).out
	pretty := jsontext.Value(slices.Clone(original))
	u.ok(pretty.Indent(jsontext.ReorderRawObjects(true)))
	var reversed bytes.Buffer
	backwards := readDump(recorded + "profiles/two-tabs.dump.json")
	slices.Reverse(backwards.Rows(replay.WAL))
	u.ok(idbdump.Write(&reversed, backwards))
	crlf := bytes.ReplaceAll(pretty, []byte("\n"), []byte("\r\n"))
	for _, content := range [][]byte{
		pretty, crlf, reversed.Bytes(), slices.Concat([]byte("\ufeff"), original),
		must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(crlf)),
		bytes.Replace(original, []byte("{"), []byte(`{"comment": {"stores": 1},`), 1),
	} {
		u.sameRows(u.export(u.file("my dump ü.txt", content)), want)
		if got := u.run(0, "inspect", "--json", recordedAt, u.file("dump", content)).out; got != report {
			t.Errorf("got %s, want %s", got, report)
		}
		u.stdin = bytes.NewReader(content)
		u.sameRows(u.export("-"), want)
	}
}

func TestTheClock(t *testing.T) {
	u, db := newUser(t), sim.Parse("wal 0,A,0 SET k v PXAT @7200000")
	u.run(0, "replay", u.dump(db)).says("0 keys")
	db.CapturedAt = sim.At
	for at, want := range map[string]string{
		"": "1 key at 2025-03-14T10:00:00Z", "+1h": "0 keys at 2025-03-14T11:00:00Z", "-1d2h": "1 key at 2025-03-13T08:00:00Z",
		"1741949999999": "1 key", "1741950000000": "0 keys", "2025-03-14 11:30:00+01:00": "1 key at 2025-03-14T10:30:00Z",
	} {
		if at == "" {
			u.run(0, "replay", u.dump(db)).says(want)
		} else {
			u.run(0, "replay", u.dump(db), "--at", at).says(want)
		}
	}
}

func TestWhatIsNotKnownIsSaid(t *testing.T) {
	u := newUser(t)
	unknownFormat := u.file("dump.json", []byte(`{"format":"idbdump/1","database":"recached","version":3,"stores":{"wal":[
		{"key":0,"value":{"cbor":"oA=="}},{"key":1,"value":{"text":"*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$4\r\nkept\r\n"}}]}}`))
	u.run(0, "replay", unknownFormat).says("wal row 0 is unreadable", "unknown format", "kept")
	u.run(0, "inspect", unknownFormat, "--json").says(`"complete":false`)
	u.run(2, "clear", unknownFormat, "--yes").says("--drop-unreadable")
	u.change("compact", unknownFormat, "--drop-unreadable")
	u.run(0, "replay", unknownFormat, "--json").says(`"complete":true`, "kept")

	for _, command := range []string{"LPUSH k v", "SET k v NX"} {
		unmodelled := u.dump(sim.Parse("wal 0 " + command))
		u.run(0, "replay", unmodelled, "--json").says(`"complete":false`, `"refused":1`)
		u.run(1, "compact", unmodelled, "--yes").says("not simulated")
	}

	newer := sim.Parse("wal 0 SET k v")
	newer.Version = 4
	u.run(0, "inspect", u.dump(newer)).says("Warning", "schema")
	for _, command := range []string{"compact", "migrate", "repair", "clear"} {
		u.run(1, command, u.dump(newer), "--yes").says("never written")
	}
}

func TestEmptyCachesAreNoFailure(t *testing.T) {
	u := newUser(t)
	for _, stores := range [][]idbdump.Store{nil, {{Name: replay.Outbox}}, sim.Empty().Stores} {
		dump := u.dump(&idbdump.Database{Name: replay.Name, Version: 3, Stores: stores})
		for _, command := range []string{"inspect", "replay", "explain", "compact", "clear"} {
			u.run(0, command, dump)
		}
		if found := u.findings(dump); slices.Equal(found, []string{"store-missing"}) != (len(stores) < 3) {
			t.Errorf("with %d stores, check found %v", len(stores), found)
		}
		u.change("migrate", dump)
		if got := len(readDump(dump).Stores); got != 3 {
			t.Errorf("migrate left %d stores", got)
		}
	}
}

const hostile = "a\x1b[2Jb\u202ec\td\n'`$(touch x)\u2028\x9b"

func TestUsersTextStaysText(t *testing.T) {
	u, w := newUser(t), sim.NewWorld(1)
	key, tab := strings.TrimSuffix(hostile, "\x9b"), w.Load()
	tab.Session = key
	tab.Write("SET", key, hostile, "EX", "5")
	tab.Write("PUBLISH", key, hostile)
	db := w.DB()
	db.Origin = "https://" + key
	dump := filepath.Join(u.TempDir(), key+".json")
	u.ok(os.Rename(u.dump(db), dump))
	for _, command := range [][]string{
		{"list"}, {"inspect"}, {"inspect", "--wal", "--sessions"}, {"replay"}, {"explain"}, {"explain", "--key", key}, {"check"}, {"export"},
		{"diff", u.dump(sim.Empty())}, {"repair", "--fix=relative-ttl", "-n"}, {"repair", "--drop=4294967296", "--script"}, {"inspect", "--database", key},
	} {
		r := u.try(append(command, dump, simAt)...).omits("\x1b", "\u202e", "\u2028", "\x9b", "d\n'")
		if r.out+r.err == "" {
			t.Errorf("%v printed nothing", command)
		}
	}
	_, fix, _ := strings.Cut(u.run(3, "check", dump, simAt).out, "Fix        ")
	fix, _, _ = strings.Cut(fix, "\n")
	u.shell(fix + " --yes --no-backup").says("Done.")
	if left := must(os.ReadDir(u.home)); len(left) > 0 {
		t.Errorf("the suggested command ran the user's text: %v", left)
	}
}
