//go:build unix

package cmd_test

import (
	"os"
	"testing"

	"recached/internal/testtools/sim"
	"recached/internal/testtools/standin"
)

func TestWatchFollowsTheProfileOfARunningBrowser(t *testing.T) {
	u := newUser(t)
	b := u.startSyncingBrowser(standin.Options{})
	page := b.openApp(sim.Origin, "")
	w := u.startWatch(b.userData, "--json")

	page.eval(`app.goOffline(); app.write("SET", "draft", "offline")`)
	w.waitFor("queued SET draft offline")
	page.eval(`app.connect(); app.settled()`)
	w.waitFor("left SET draft offline")
	w.interrupt().says("do not show replies").omits(`"event":"reply"`)
}

func TestWatchFollowsAMobileFileAndADump(t *testing.T) {
	for fixture, localEvent := range map[string]string{
		recorded + "/mobile/recached.db": "changed",
		lostEditDump:                     "logged SET local 1",
	} {
		u := newUser(t)
		file := u.copyOf(fixture)
		w := u.startWatch(file, "--json")
		u.run(0, "write", file, "--yes", "--", "SET", "queued", "1")
		w.waitFor("queued SET queued 1")
		u.run(0, "write", file, "--yes", "--local", "--", "SET", "local", "1")
		w.waitFor(localEvent)

		content := must(os.ReadFile(file))
		u.ok(os.WriteFile(file, []byte("half written"), 0o600))
		w.waitForText("cannot be read at present")
		u.ok(os.WriteFile(file, content, 0o600))
		w.waitForText("can be read again")
		w.interrupt().omits(`"left"`)
	}
}
