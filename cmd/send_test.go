package cmd_test

import (
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/internal/testtools/standin"
	"recached/replay"
)

// serverOf starts a server that has run what the real one had at the time of an incident.
func (u *user) serverOf(i incident) *standin.Server {
	server := u.startStandIn(standin.Options{}, i.Online...)
	for _, write := range i.Offline {
		if write.Ran {
			server.Do(append([]string{"DEDUP", write.Client, write.WireID}, write.Command...)...)
		}
	}
	return server
}

// sendReport is the JSON that send prints.
type sendReport struct {
	Writes []struct {
		Result string  `json:"result"`
		Reply  *string `json:"reply"`
	} `json:"writes"`
}

func (r result) results() string {
	var results []string
	for _, write := range decode[sendReport](r).Writes {
		results = append(results, write.Result)
	}
	return strings.Join(results, " ")
}

// send runs send with consent and --json.
func (u *user) send(server *standin.Server, args ...string) result {
	u.Helper()
	return u.try(append([]string{"send", "--server", server.URL, "--yes", "--json"}, args...)...)
}

func (u *user) serverHas(server *standin.Server, want map[string]string) {
	u.Helper()
	if got := server.Values(); !maps.Equal(got, want) {
		u.Errorf("the server has %v, want %v", got, want)
	}
}

func TestEveryWriteOfTheIncidentsReachesTheServerOnce(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"reloaded", "reconnected"} {
		incident := readIncident(name)
		for _, before := range []string{"", "send", "forget", "send forget", "recover", "recover send forget"} {
			t.Run(name+" "+before, func(t *testing.T) {
				u := newUser(t)
				server := u.serverOf(incident)
				source := incident.profile
				defer u.staysUnchanged(source)()
				for step := range strings.FieldsSeq(before) {
					switch step {
					case "recover":
						source = u.dump(u.recovered(source))
					case "send":
						u.send(server, source).exits(0)
					case "forget":
						server.ForgetMarks()
					}
				}
				u.send(server, source, "--lost").exits(0)
				u.serverHas(server, incident.IfNothingWereLost)

				ran := len(server.Ran())
				u.send(server, source, "--lost").exits(0)
				server.ForgetMarks()
				u.send(server, source, "--lost").exits(0)
				if len(server.Ran()) != ran {
					t.Errorf("later runs sent %v", server.Ran()[ran:])
				}
			})
		}
	}
}

// failAt makes the server mishandle its nth command, counting from 1, and returns whether it has got that far.
func failAt(server *standin.Server, n int, counts func(command []string) bool, fault standin.Fault) *atomic.Bool {
	var seen atomic.Int64
	var reached atomic.Bool
	server.Intercept(func(command []string) standin.Fault {
		if !counts(command) || seen.Add(1) != int64(n) {
			return standin.Fault{}
		}
		reached.Store(true)
		return fault
	})
	return &reached
}

func isWrite(command []string) bool { return command[0] == "DEDUP" }

func TestARescueThatIsCutOffAtAnyCommandIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	incident := readIncident("reconnected")
	dump := u.dump(u.recovered(incident.profile))
	for n := 1; ; n++ {
		server := u.serverOf(incident)
		fault := standin.Fault{CutBefore: n%2 == 0, CutAfter: n%2 == 1}
		reached := failAt(server, n, func([]string) bool { return true }, fault)
		r := u.send(server, dump, "--lost")
		if !reached.Load() {
			r.exits(0)
			return
		}
		// A cut while it connects exits 1. One at the very last command, which only looks for a stray reply, exits 0.
		if r.exits(0, 1, 6).code == 1 && len(server.Ran()) > len(incident.Online)+1 {
			t.Errorf("the cut at command %d exited 1, although writes had run", n)
		}
		u.send(server, dump, "--lost").exits(0)
		u.serverHas(server, incident.IfNothingWereLost)
		server.Close()
	}
}

const threeIncrements = "out A,0 A:0 INCRBY n 1\nout A,1 A:1 INCRBY n 20\nout A,2 A:2 INCRBY n 300"

func TestTheSecondWriteMeetsEachKindOfTrouble(t *testing.T) {
	for name, c := range map[string]struct {
		fault         standin.Fault
		code          int
		results, says string
	}{
		"a cut":         {standin.Fault{CutAfter: true}, 6, "ran unknown not-sent", "1 write has run, and 1 may have"},
		"loading":       {standin.Fault{Reply: "-LOADING wait\r\n"}, 3, "ran deferred not-sent", "not taking writes"},
		"a lost token":  {standin.Fault{Reply: "-NOSCOPE send SYNC TOKEN <t>\r\n"}, 3, "ran deferred not-sent", "NOSCOPE"},
		"nonsense":      {standin.Fault{Reply: "<html>"}, 6, "ran unknown not-sent", "safe to run the same command again"},
		"a wrong reply": {standin.Fault{Reply: "*0\r\n"}, 6, "ran unknown not-sent", "no reply to a write"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			server := u.startStandIn(standin.Options{})
			dump := u.dump(sim.Parse(threeIncrements))
			failAt(server, 2, isWrite, c.fault)
			if got := u.send(server, dump).exits(c.code).says(c.says).results(); got != c.results {
				t.Errorf("got %s, want %s", got, c.results)
			}
			u.send(server, dump).exits(0)
			u.serverHas(server, map[string]string{"n": "321"})
		})
	}
}

func TestSendOverTLSWithAPasswordATokenAndAnOrigin(t *testing.T) {
	u := newUser(t)
	const password = "hunter2-password"
	server := u.startStandIn(standin.Options{
		TLS: true, Password: password, SyncSecret: "secret", AllowedOrigins: []string{sim.Origin},
	})
	token := server.Token("mine:*")
	dump := u.dump(sim.Parse("out A,0 A:0 SET theirs 1\nout A,1 A:1 SET mine:1 1"))
	u.send(server, dump).exits(1).says("certificate")

	if runtime.GOOS != "linux" {
		t.Skip("only on Linux does SSL_CERT_FILE make Go trust a certificate")
	}
	u.env = []string{"SSL_CERT_FILE=" + u.file("server.pem", server.CertificatePEM)}
	u.send(server, dump).exits(1).says("RECACHED_PASSWORD")
	u.env = append(u.env, "RECACHED_PASSWORD="+password)
	u.send(server, dump).exits(1).says("RECACHED_TOKEN").omits(password)
	u.env = append(u.env, "RECACHED_TOKEN="+token)
	u.send(server, dump, "--server-origin=https://other.test").exits(1).says("403", "--server-origin")
	u.serverHas(server, map[string]string{})

	lost := u.send(server, dump, "--lost").exits(3).says("would not show the key").omits(password, token)
	plain := u.send(server, dump).exits(3).omits(password, token)
	if lost.results() != "held ran" || plain.results() != "refused duplicate" {
		t.Errorf("got %s with --lost, and then %s", lost.results(), plain.results())
	}
}

func TestSendTakesAMobileFile(t *testing.T) {
	u := newUser(t)
	file := recorded + "mobile/recached.db"
	defer u.staysUnchanged(file)()
	server := u.startStandIn(standin.Options{})
	u.send(server, file).exits(0)
	pending := replay.Load(u.export(file), recordedTime).Pending
	isSame := func(ran standin.Ran, w replay.Write) bool {
		return ran.Client == w.Client && ran.WireID == w.WireID && slices.Equal(ran.Command, w.Command)
	}
	if len(pending) == 0 || !slices.EqualFunc(server.Ran(), pending, isSame) {
		t.Errorf("the server ran %v", server.Ran())
	}
}

func TestARedactedDumpOfTheFirstReleaseIsRefused(t *testing.T) {
	u := newUser(t)
	server := u.startStandIn(standin.Options{})
	for _, source := range []string{lostEditDump, recorded + "mobile/recached.db"} {
		redacted := must(idbdump.Read(strings.NewReader(u.run(0, "export", "--redact", source).out)))
		redacted.Redacted = false // that release did not write the field
		u.send(server, u.dump(redacted)).exits(2).says("redacted")
	}
	u.serverHas(server, map[string]string{})
}

func TestTheWritesThatAnOldSDKsReloadDroppedAllArrive(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	ideal := standin.New(standin.Options{})
	for _, row := range beforeOldReload().Rows(replay.Outbox) {
		ideal.DoFrame(row.Value.Data)
	}
	server := u.startStandIn(standin.Options{})
	// Its outbox also has a published message, which is held.
	u.run(3, "send", afterOldReload, "--server", server.URL, "--yes").says("may have been lost", "Add --lost")
	if maps.Equal(server.Values(), ideal.Values()) {
		t.Fatal("the plain send has lost nothing, so there is nothing to rescue")
	}
	u.send(server, afterOldReload, "--lost").exits(3)
	u.serverHas(server, ideal.Values())
}

func TestIncrementsThatACounterMayLackAreHeldWithTheReason(t *testing.T) {
	u := newUser(t)
	db := sim.Parse(`wal 0,A,0 INCRBY n 1
		wal 1,B,0 INCRBY n 20
		wal 2,A,1 INCRBY n 300
		wal 100,B,1 DEL n
		wal 100,B,2 SET n 20
		wal 200,B,3 INCRBY n 4000`)
	lost := sim.Parse("out 0 A:0 INCRBY n 1\nout 1 B:0 INCRBY n 20\nout 2 A:1 INCRBY n 300\nout 3 B:1 INCRBY n 4000")
	for _, row := range lost.Rows(replay.Outbox) {
		db.Leftovers = append(db.Leftovers, idbdump.Remnant{Store: replay.Outbox, Row: row})
	}
	dump := u.dump(db)
	server := u.startStandIn(standin.Options{}, []string{"SET", "n", "4020"})

	u.run(0, "check", dump, "--server", server.URL).says("info write-lost", "3 increments may not have reached")
	u.run(3, "send", dump, "--lost", "--server", server.URL, "--yes").
		says("held (the server's counter fell short", "--write")
	u.serverHas(server, map[string]string{"n": "4020"})
	u.send(server, dump, "--lost", "--write=A:4294967296", "--write=A:4294967297").exits(3)
	u.serverHas(server, map[string]string{"n": "4321"})
}
