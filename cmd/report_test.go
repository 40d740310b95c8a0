package cmd_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/internal/testtools/standin"
	"recached/replay"
)

// reportPage runs report, and returns a result whose standard output has the page after what was printed.
func (u *user) reportPage(args ...string) result {
	u.Helper()
	path := filepath.Join(u.TempDir(), "page.html")
	r := u.run(0, append([]string{"report", "-o", path}, args...)...)
	r.out += string(must(os.ReadFile(path)))
	return r
}

// customersCache has the word "secret" in each place where a cache can hold the customer's text.
func customersCache() *idbdump.Database {
	db := sim.Parse(`
		wal 0,A,0 SET secret-lost secret-value
		wal 1,A,1 HSET secret-hash secret-field secret-value
		wal 2,A,2 SECRET secret-argument
		wal 3,A,3 SET config:theme dark
		wal 4,A,4 INCRBY secret-text 1
		wal 5,A,5 SET secret-differs secret-here
		out A,0 A:4 INCRBY secret-text 1
		out A,1 A:1 HSET secret-hash secret-field secret-value
		out A,2 - PUBLISH secret-channel secret-message
		meta secret-name secret-value`)
	db = db.With(replay.WAL, append(db.Rows(replay.WAL), idbdump.Row{
		Key:   idbdump.StringKey("secret-row"),
		Value: idbdump.Value{Kind: idbdump.Unreadable, Data: "secret-reason"},
	}))
	db.Sort()
	db.Origin = "https://secret.example.test"
	db.Name = "secret-database"
	db.Damage = []idbdump.Damage{{File: "secret-file", Problem: "secret-problem"}}
	for _, frame := range []idbdump.Value{
		sim.Envelope("A", 0, "SET", "secret-lost", "secret-value"),
		sim.Envelope("A", 9, "SET", "secret-unlogged", "secret-value"),
	} {
		row := idbdump.Row{Key: sim.OutboxKey("A", 0), Value: frame}
		db.Leftovers = append(db.Leftovers, idbdump.Remnant{Store: replay.Outbox, Row: row, File: "secret-file"})
	}
	return db
}

func TestARedactedPageHoldsNothingOfTheCustomers(t *testing.T) {
	u := newUser(t)
	server := u.startStandIn(standin.Options{},
		[]string{"SET", "secret-differs", "secret-there"}, []string{"SET", "secret-text", "secret-there"})
	source := []string{u.file("secret-path.json", dumpText(customersCache())), "--database=secret-database", simAt}
	withServer := append([]string{"--server", server.URL, "--live-query", "secret-h*"}, source...)
	verdicts := []string{"write-lost", "server-differs", "probably lost", "would be refused", "report is incomplete"}

	u.reportPage(withServer...).says(verdicts...).says("secret-there", "secret-path", "holds the customer's data")
	u.reportPage(append(withServer, "--redact")...).says(verdicts...).omits("secret", "SECRET", server.URL, "config:")
	u.reportPage(append(source, "--redact", "--json")...).says("not known to have arrived").omits("secret", "SECRET")
	u.reportPage(append(withServer, "--redact", "--keep", "config:*")...).
		says("config:theme", "holds the customer's data under the keys").omits("secret")
}

func TestNoKindOfCacheLeaksThroughARedactedPage(t *testing.T) {
	u := newUser(t)
	incident := recorded + "incidents/reloaded/"
	u.reportPage(incident+"profile", "--server-files", incident+"server", "--redact").
		says("probably lost", "would be skipped").omits("note:1", "count:0", "offline 1", "incidents", "example.test", ".rdb")
	u.reportPage(mobileFile, "--redact").says("would run").omits("settings", "café", "recached.db")
	stuck := sim.Item("secret-key", 0, `"kind":"secret-kind","owner":"secret-owner","state":"stuck",`+
		`"stuckReason":"attempts_exhausted","lastError":{"message":"secret-error"}`)
	u.reportPage(u.dump(sim.Outbox(stuck)), simAt, "--redact").
		says("would stay stuck").omits("secret", "comments-outbox", "See you at noon")
}

func TestAPageHasNoPasswordOrToken(t *testing.T) {
	u := newUser(t)
	const password = "s3cret-word"
	server := u.startStandIn(standin.Options{Password: password})
	withPassword := strings.Replace(server.URL, "://", "://:"+password+"@", 1) + "/?token=t0ken"
	u.reportPage(recorded+"incidents/reconnected/profile", "--server", withPassword).
		says("probably lost", server.URL).omits(password, "t0ken")

	request := sim.Item("a", 0, `"payload":{"headers":{"Authorization":"t0ken"}}`)
	u.reportPage(u.dump(sim.Outbox(request)), simAt).says("would be sent").omits("t0ken")
}

func TestAPageOfARunningBrowserHasOnlyItsAddress(t *testing.T) {
	u := newUser(t)
	b, _ := u.browserWith(sim.Parse(outOfOrder), rig.LevelDB)
	address := "127.0.0.1:" + b.Port
	u.reportPage("--cdp", "http://"+address+"/?token=t0ken", appOrigin, simAt).
		says("2 edits will be lost", "<span>"+address+"</span>").omits("t0ken")
}

func TestEveryFindingHasAPageWhetherRedactedOrNot(t *testing.T) {
	rig.SkipIfShort(t)
	u := newUser(t)
	for _, hazard := range sim.Hazards() {
		if _, size := hazard.Has.Size(); size > replay.MaxFrame && rig.RaceDetectorOn {
			continue
		}
		id, _, _ := strings.Cut(hazard.Finding, " ")
		dump := u.dump(hazard.Has)
		u.reportPage(dump, simAt).says(">" + id + "<")
		u.reportPage(dump, simAt, "--redact").says(">"+id+"<").omits(dump, sim.Origin)
	}
}
