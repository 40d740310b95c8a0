//go:build unix

package cmd_test

import (
	"testing"

	"recached/internal/testtools/sim"
	"recached/internal/testtools/standin"
)

func TestSendAsksOnATerminal(t *testing.T) {
	u := newUser(t)
	server := u.startStandIn(standin.Options{})
	dump := u.dump(sim.Parse("wal 0,A,0 SET k mine\nout A,0 A:0 SET k mine"))
	answer := func(keys string, meanwhile ...string) result {
		screen := u.onTerminal(80, "send", dump, "--server", server.URL, "--lost")
		screen.waitForPrompt()
		if meanwhile != nil {
			server.Do(meanwhile...)
		}
		screen.press(keys)
		return screen.end()
	}
	answer("n\n").exits(2)
	answer("\x03").exits(130)
	answer("y\n", "SET", "k", "theirs").exits(5).says("has changed on the server")
	u.serverHas(server, map[string]string{"k": "theirs"})
	server.Do("DEL", "k")
	answer("y\n").exits(0).says("1 write ran")
	u.serverHas(server, map[string]string{"k": "mine"})
}

func TestSendShowsProgressAndCtrlCSaysWhatIsKnown(t *testing.T) {
	u := newUser(t)
	server := u.startStandIn(standin.Options{})
	dump := u.dump(sim.Parse(threeIncrements))
	failAt(server, 2, isWrite, standin.Fault{Stall: true})
	screen := u.onTerminal(120, "send", dump, "--server", server.URL, "--yes")
	screen.waitFor("Sending: 1 of 3 answered")
	screen.press("\x03")
	screen.end().exits(6).says("interrupted. 1 write has run, and 1 may have.", "unknown")
	u.send(server, dump).exits(0)
	u.serverHas(server, map[string]string{"n": "321"})
}
