//go:build unix

package cmd_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"recached/internal/testtools/sim"
	"recached/internal/testtools/standin"
)

func TestWatchReportsEachOfAThousandFastWritesAcrossAReload(t *testing.T) {
	u := newUser(t)
	b := u.startSyncingBrowser(standin.Options{})
	page := b.openApp(sim.Origin, "")
	page.eval(`app.ask("QSUB", "*"); app.settled()`) // Each write then also comes back as a push.
	w := b.watch()

	page.eval(`app.writeMany("before:", 500); app.settled()`)
	page.reload()
	page.eval(`app.writeMany("after:", 500); app.settled()`)
	w.waitForCount("reply", 1000)
	w.interrupt().says(`"ending":"interrupted"`, `"results":{"ran":1000}`).omits(`"unpaired"`, `"unanswered"`, `"left"`)

	ran := b.server.Ran()
	replies := w.events("reply")
	if len(replies) != 1000 || len(ran) != 1000 {
		t.Fatalf("the watch has %d replies, and the server ran %d writes", len(replies), len(ran))
	}
	for i, got := range replies {
		want := fmt.Sprintf("reply %s :%s", strings.Join(ran[i].Command, " "), ran[i].Command[2])
		isSame := got.line() == want && got.Client == ran[i].Client && got.WireID == fmt.Sprint(ran[i].WireID)
		if !isSame || !got.Certain || got.Page != "tab 1" || got.Millis <= 0 {
			t.Fatalf("reply %d is %+v, but the server ran %+v", i, got, ran[i])
		}
	}
	for _, name := range []string{"already-open", "drop", "connect"} {
		if got := w.events(name); len(got) != 1 {
			t.Errorf("want one %s, got %+v", name, got)
		}
	}
}

func TestWatchFollowsNewTabsAndWorkersFromTheirFirstWrite(t *testing.T) {
	u := newUser(t)
	b := u.startSyncingBrowser(standin.Options{})
	page := b.open(sim.Origin)
	script := func(prefix string) string { return `"/app.js` + appQuery + `&memory&writes=1&prefix=` + prefix + `"` }
	page.eval(`globalThis.early = new Worker(` + script("early") + `)`)
	u.waitUntil("the first worker has written", func() bool { return len(b.server.Ran()) == 1 })
	w := u.startWatch(b.cdp(), "--json")
	w.waitForText(`"exists":false`)

	b.openApp("https://other.example.test", "&memory&writes=1&prefix=foreign")
	must(b.OpenURL(t.Context(), sim.Origin+"/app"+appQuery+"&memory&writes=1&prefix=private", true))
	b.open("https://other.example.test").eval(registerWorker) // Another site's service worker must still start.
	starts := []struct{ prefix, owner, script string }{
		{"popup", "tab", `open("/app` + appQuery + `&memory&writes=1&prefix=popup")`},
		{"dedicated", "worker", `new Worker(` + script("dedicated") + `)`},
		{"shared", "worker", `new SharedWorker(` + script("shared") + `)`},
		{"service", "worker", `navigator.serviceWorker.register(` + script("service") + `)`},
	}
	for _, start := range starts {
		page.eval(`globalThis.` + start.prefix + ` = ` + start.script + `; ""`)
		got := w.waitFor("reply INCRBY " + start.prefix + "0 1 :1")
		if !got.Certain || !strings.HasPrefix(got.Page, start.owner) {
			t.Errorf("got %+v", got)
		}
	}
	tab := b.openApp(sim.Origin, "&memory&writes=1&prefix=tab")
	w.waitFor("reply INCRBY tab0 1 :1")
	tab.close()
	w.waitForCount("drop", 1)
	page.eval(`dedicated.terminate()`)
	w.waitForCount("drop", 2)

	// A shared worker ends with its last page, and the browser holds it again when the next page starts it.
	u.ok(page.Reload(t.Context()))
	w.waitForCount("drop", 3)
	page.eval(`globalThis.shared = new SharedWorker(` + script("shared") + `); ""`)
	w.waitFor("reply INCRBY shared0 1 :2")

	w.interrupt().omits("foreign", "private")
	if names := page.eval(`indexedDB.databases().then((all) => all.length)`); names != "0" {
		t.Errorf("the origin now has %s databases", names)
	}
}

func TestWatchShowsTroubleAndNoSecret(t *testing.T) {
	const password, inPath, inQuery = "correct-horse", "0123456789abcdef0123", "battery-staple"
	u := newUser(t)
	b := u.startSyncingBrowser(standin.Options{Password: password, SyncSecret: "s"})
	token := b.server.Token("*")
	b.open(sim.Origin)
	w := b.watch()
	onTerminal := u.onTerminal(80, "watch", b.cdp())
	onTerminal.waitFor("WHAT")

	page := b.openApp(sim.Origin, inPath+"?key="+inQuery+"&password="+password+"&token="+token)
	if got := w.waitFor("connect"); got.Server != "wss://sync.example.test" {
		t.Errorf("got %+v", got)
	}
	page.eval(`const chat = new WebSocket("/echo");
		chat.onopen = () => ["+DUP\r\n", '{"chat":1}'].forEach((text) => chat.send(text));
		new Promise((resolve) => { chat.onmessage = () => resolve(chat.close()); })`)
	page.eval(`app.write("SET", "title", "\u001b[2Jmilk"); app.write("INCRBY", "title", "1");
		app.ask("SET", "bytes", new Uint8Array([255])); app.write("SET", "session", "Bearer ` + token + `");
		app.nextNumber = 0; app.write("DEL", "title"); app.settled()`)
	w.waitFor("reply SET title \x1b[2Jmilk +OK")
	w.waitFor("reply INCRBY title 1 -ERR value is not an integer or out of range")
	w.waitFor("reply SET bytes \xff +OK")
	w.waitFor("reply SET session Bearer [hidden] +OK")
	if got := w.waitFor("reply DEL title +DUP"); got.Result != "duplicate" || !strings.Contains(got.Message, "lost") {
		t.Errorf("got %+v", got)
	}

	b.server.Intercept(func(command []string) standin.Fault {
		return standin.Fault{Reply: fmt.Sprintln("-ERR", command, password, token, inPath, inQuery+"\r")}
	})
	page.eval(`app.ask("HELLO", "3", "AUTH", "default", "another-secret"); app.write("SET", "last", "1"); app.settled()`)
	w.waitFor("error HELLO 3 AUTH [hidden] [hidden] " +
		"-ERR [HELLO 3 AUTH [hidden] [hidden]] [hidden] [hidden] [hidden] [hidden]")
	w.waitForText(`"last"`)
	onTerminal.waitFor("SET last")
	onTerminal.press("\x03")

	secrets := []string{password, token, inPath, inQuery, "another-secret", "chat"}
	w.interrupt().omits(secrets...).says(`"connect":1`)
	onTerminal.end().exits(0).omits(secrets...).omits("\x1b[2J").
		says("SKIPPED", "REFUSED", `\x1b[2Jmilk`, "3 ran, 1 skipped, 2 refused")
}

func TestWatchFollowsAWriteThroughADropAndOffline(t *testing.T) {
	u := newUser(t)
	b := u.startSyncingBrowser(standin.Options{})
	b.open(sim.Origin)
	w := b.watch("--key", "todo:*")
	page := b.openApp(sim.Origin, "")

	var wasCut atomic.Bool
	b.server.Intercept(func(command []string) standin.Fault {
		return standin.Fault{CutAfter: slices.Contains(command, "todo:1") && !wasCut.Swap(true)}
	})
	page.eval(`app.write("SET", "unwanted", "a"); app.write("SET", "todo:1", "a")`)
	w.waitFor("unanswered SET todo:1 a")
	if got := w.waitFor("reply SET todo:1 a +DUP"); !strings.Contains(got.Message, "may have run") {
		t.Errorf("got %+v", got)
	}

	page.eval(`app.settled().then(() => { app.goOffline(); app.write("DEL", "todo:1"); app.write("DEL", "todo:2"); })`)
	w.waitFor("queued DEL todo:2")
	w.waitForText(`"pending":2`)
	page.reload()
	w.waitFor("reply DEL todo:1 :1")
	w.waitFor("reply DEL todo:2 :0")

	b.server.Close()
	w.waitForCount("connect-failed", 1)
	b.Kill()
	w.end().says(`"ending":"browser-closed"`).omits("unwanted", `"left"`)
}

func TestWatchDoesNotGiveAWriteTheReplyToAnEarlierOne(t *testing.T) {
	u := newUser(t)
	b := u.startSyncingBrowser(standin.Options{})
	page := b.openApp(sim.Origin, "")
	release := b.holdReplies("early")
	page.eval(`app.write("INCRBY", "early", "7")`)
	w := b.watch()

	page.eval(`app.write("INCRBY", "late", "1")`)
	w.waitFor("waiting INCRBY late 1")
	release()
	w.waitFor("unpaired :7")
	w.waitFor("reply INCRBY late 1 :1")
	w.waitForText(`"pending":0`)
	page.eval(`app.write("INCRBY", "late", "1")`)
	if got := w.waitFor("reply INCRBY late 1 :2"); !got.Certain {
		t.Errorf("the outbox was empty, and yet got %+v", got)
	}
	w.interrupt()
}

func TestAKilledWatchLeavesNothingPaused(t *testing.T) {
	u := newUser(t)
	b := u.startSyncingBrowser(standin.Options{})
	page := b.open(sim.Origin)
	w := b.watch()

	// While the watch is stopped, the browser holds whatever starts.
	u.ok(w.process.Process.Signal(syscall.SIGSTOP))
	settings := appQuery + "&memory&writes=1"
	page.eval(`globalThis.kept = [new Worker("/app.js` + settings + `"), new SharedWorker("/app.js` + settings + `"),
		navigator.serviceWorker.register("/app.js` + settings + `"), open("/app` + settings + `", "", "noopener")];
		new Promise((resolve) => setTimeout(resolve, 500))`)
	u.ok(w.process.Process.Kill())
	u.waitUntil("the tab and each worker have written", func() bool { return len(b.server.Ran()) == 4 })
}

func TestWatchGuessesNoOrigin(t *testing.T) {
	u := newUser(t)
	b := u.startSyncingBrowser(standin.Options{})
	u.run(4, "watch", b.cdp()).says("Open the app")

	w := b.watch()
	b.openApp(sim.Origin, "&memory&writes=1")
	w.waitFor("reply INCRBY 0 1 :1")
	w.interrupt()

	other := b.open("https://other.example.test")
	u.run(2, "watch", b.cdp()).says("--origin", sim.Origin, "https://other.example.test")

	outbox := sim.HoldSend()
	other.write(outbox)
	w = u.startWatch(b.cdp())
	other.write(sim.Outbox(sim.Item("comment-0010", 0, `"state":"stuck","stuckReason":"refused"`)))
	w.waitForText("comment-0010 (comment): stuck, refused")
	w.interrupt().says("Watching https://other.example.test", "HoldSend sends over HTTP")
}
