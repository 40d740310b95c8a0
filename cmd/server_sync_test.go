package cmd_test

import (
	"slices"
	"testing"

	"recached/internal/testtools/sim"
	"recached/internal/testtools/standin"
)

func (u *user) startStandIn(options standin.Options, commands ...[]string) *standin.Server {
	server := standin.Start(options)
	u.Cleanup(server.Close)
	for _, command := range commands {
		server.Do(command...)
	}
	return server
}

// serverReport is what the JSON of inspect says about the server.
type serverReport struct {
	Complete bool `json:"complete"`
	Server   struct {
		Version     string   `json:"version"`
		VersionFrom string   `json:"version_from"`
		UnreadKeys  []string `json:"unread_keys"`
		Unlisted    []string `json:"unlisted"`
	} `json:"server"`
	Problems []string `json:"problems"`
}

func TestTheVersionComesFromTheServerBeforeTheFlag(t *testing.T) {
	u := newUser(t)
	server := u.startStandIn(standin.Options{Version: "0.3.2"}, []string{"SET", "n", "text"})
	args := []string{recorded + "server/refused-mark.json", "--server", server.URL, "--server-version", "0.5"}
	u.run(0, append([]string{"explain"}, args...)...).
		says("version 0.3.2, so that is used in place of 0.5", "2 will be skipped as a repeat, 1 will be refused")
	report := decode[serverReport](u.run(0, append([]string{"inspect", "--json"}, args...)...))
	if report.Server.Version != "0.3.2" || report.Server.VersionFrom != "server" || len(server.Ran()) != 1 {
		t.Errorf("got %+v, and the server ran %v", report, server.Ran())
	}
}

func TestAKeyOutsideTheTokensScopeIsNotTakenForAMissingOne(t *testing.T) {
	u := newUser(t)
	server := u.startStandIn(standin.Options{SyncSecret: "secret"},
		[]string{"SET", "mine:1", "new"}, []string{"SET", "mine:2", "unseen"}, []string{"SET", "theirs", "1"})
	dump := u.dump(sim.Parse("wal 0,A,0 SET mine:1 old\nwal 0,A,1 SET theirs 1"))
	u.run(1, "check", dump, "--server", server.URL).says("RECACHED_TOKEN")

	token := server.Token("mine:*")
	u.env = []string{"RECACHED_TOKEN=" + token}
	u.run(0, "explain", dump, "--server", server.URL, "--live-query=*").
		says("mine:1\treplaced", "theirs\tunknown", "(not read)", "would not list its keys").omits("removed", token)
	u.run(3, "check", dump, "--server", server.URL).says(`The key "mine:1" differs`, `value of "theirs" is not known`)

	report := decode[serverReport](u.run(0, "inspect", "--json", dump, "--server", server.URL, "--live-query=mine:*"))
	sawLess := slices.Equal(report.Server.UnreadKeys, []string{"theirs"}) && len(report.Server.Unlisted) == 1
	if report.Complete || !sawLess || report.Server.Version != "0.3.2" || len(report.Problems) > 0 {
		t.Errorf("got %+v", report)
	}
}

func TestTheSuggestedCheckHasTheServerButNoPassword(t *testing.T) {
	u := newUser(t)
	const password = "s3cret-word"
	server := u.startStandIn(standin.Options{Password: password})
	dump := u.dump(sim.Parse("wal 0,A,0 SET k 1"))
	u.run(1, "inspect", dump, "--server", server.URL).says("RECACHED_PASSWORD")
	u.run(0, "inspect", dump, "--server", "redis://:"+password+"@"+server.RedisURL[len("redis://"):]).omits(password)

	u.env = []string{"RECACHED_PASSWORD=" + password}
	line := u.run(0, "inspect", dump, "--server", server.URL).omits(password).suggested("recached check")
	u.shell(line).exits(3).says("server-differs")
}

func TestTheOriginIsTheCachesUnlessAnotherIsGiven(t *testing.T) {
	u := newUser(t)
	const allowed = "https://allowed.example.test"
	server := u.startStandIn(standin.Options{AllowedOrigins: []string{allowed}})
	db := sim.Empty()
	db.Origin = "https://other.example.test"
	other := u.dump(db)
	u.run(1, "check", other, "--server", server.URL).says(db.Origin, "--server-origin none")
	u.run(0, "check", other, "--server", server.URL, "--server-origin", allowed)
	u.run(0, "check", other, "--server", server.URL, "--server-origin", "none")
	u.run(2, "check", other, "--server", server.URL, "--server-origin", "allowed.example.test").says("such as https://")
	u.run(2, "check", other, "--server", "http://127.0.0.1").says("ws://host:port")
	for _, db.Origin = range []string{allowed, "chrome-extension://abc"} {
		u.run(0, "check", u.dump(db), "--server", server.URL)
	}
}

func TestMarksFromTheFilesGoWithKeysFromTheRunningServer(t *testing.T) {
	u := newUser(t)
	server := u.startStandIn(standin.Options{}, []string{"SET", "a1", "1"})
	u.run(3, "check", recorded+"server/older-epoch.json", "--server-files", recorded+"server", "--server", server.URL).
		says("error outbox-behind-mark", "will skip 1 pending write").omits("keys are not known")
}
