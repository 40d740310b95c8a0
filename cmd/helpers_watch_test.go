//go:build unix

package cmd_test

import (
	"bytes"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/internal/testtools/standin"
	"recached/replay"
)

// A watchEvent is one line of the JSON that watch prints.
type watchEvent struct {
	Event   string         `json:"event"`
	Page    string         `json:"page"`
	Server  string         `json:"server"`
	Client  string         `json:"client"`
	WireID  string         `json:"wire_id"`
	Command []replay.Bytes `json:"command"`
	Reply   string         `json:"reply"`
	Result  string         `json:"result"`
	Millis  float64        `json:"ms"`
	Certain bool           `json:"certain"`
	Pending int            `json:"pending"`
	Message string         `json:"message"`
	Ending  string         `json:"ending"`
}

// line gives the event's name, command and reply, as in "reply SET k v +OK".
func (e watchEvent) line() string {
	parts := []string{e.Event}
	for _, word := range e.Command {
		parts = append(parts, string(word))
	}
	return strings.TrimSpace(strings.Join(append(parts, e.Reply), " "))
}

// A runningWatch is a watch whose output can be read while it runs.
type runningWatch struct {
	*user
	process *exec.Cmd
	mu      sync.Mutex
	output  bytes.Buffer
}

func (w *runningWatch) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.output.Write(data)
}

// startWatch returns once the watch has printed its first line.
func (u *user) startWatch(args ...string) *runningWatch {
	u.Helper()
	// A watch copies files at any moment. In a shared folder, a copy would look like another command's leftover.
	watcher := *u
	watcher.temp = u.TempDir()
	w := &runningWatch{user: &watcher, process: watcher.command(append([]string{"watch"}, args...)...)}
	w.process.Stdout = w
	w.process.Stderr = w
	u.ok(w.process.Start())
	u.Cleanup(func() {
		_ = w.process.Process.Kill() // It has usually ended.
		if u.Failed() {
			u.Logf("the watch printed:\n%.6000s", w.printed())
		}
	})
	w.waitForText("\n")
	return w
}

// printed returns the whole lines so far.
func (w *runningWatch) printed() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.output.String()[:bytes.LastIndexByte(w.output.Bytes(), '\n')+1]
}

func (w *runningWatch) waitForText(text string) {
	w.Helper()
	w.waitUntil("the watch prints "+text, func() bool { return strings.Contains(w.printed(), text) })
}

// events returns those so far that have a name.
func (w *runningWatch) events(name string) (events []watchEvent) {
	w.Helper()
	for line := range strings.Lines(w.printed()) {
		if strings.HasPrefix(line, `{"event":"`+name+`"`) {
			var event watchEvent
			w.ok(json.Unmarshal([]byte(line), &event))
			events = append(events, event)
		}
	}
	return events
}

// waitFor returns the first event that has a [watchEvent.line].
func (w *runningWatch) waitFor(line string) (found watchEvent) {
	w.Helper()
	name, _, _ := strings.Cut(line, " ")
	w.waitUntil("the watch reports "+line, func() bool {
		events := w.events(name)
		i := slices.IndexFunc(events, func(e watchEvent) bool { return e.line() == line })
		if i >= 0 {
			found = events[i]
		}
		return i >= 0
	})
	return found
}

func (w *runningWatch) waitForCount(name string, count int) {
	w.Helper()
	w.waitUntil("the watch has enough of "+name, func() bool {
		return strings.Count(w.printed(), `{"event":"`+name+`"`) >= count
	})
}

// interrupt presses Ctrl-C.
func (w *runningWatch) interrupt() result {
	w.Helper()
	w.ok(w.process.Process.Signal(os.Interrupt))
	return w.end()
}

// end waits for the watch to exit, and checks that it did so cleanly.
func (w *runningWatch) end() result {
	w.Helper()
	_ = w.process.Wait() // The exit code says how it ended.
	w.ok(crashIn(w.printed()))
	w.leftNoTempFiles()
	r := result{user: w.user, args: w.process.Args[1:], code: w.process.ProcessState.ExitCode(), out: w.printed()}
	return r.exits(0)
}

// A syncingBrowser can open the rig's app, which syncs with a stand-in server.
type syncingBrowser struct {
	*browser
	server *standin.Server
}

// appQuery starts the query of the app's URL.
const appQuery = "?server=wss://sync.example.test/sync/"

func (u *user) startSyncingBrowser(options standin.Options) syncingBrowser {
	u.Helper()
	rig.RequireChromium(u.T)
	server := standin.Start(options)
	u.Cleanup(server.Close)
	b := u.startBrowser(u.TempDir(), rig.LevelDB)
	b.site.ServeApp(server.URL)
	return syncingBrowser{browser: b, server: server}
}

// openApp opens a tab, and waits until the app has connected. settings are added to the query of its URL.
func (b syncingBrowser) openApp(origin, settings string) tab {
	b.user.Helper()
	page := tab{Page: must(b.OpenURL(b.user.Context(), origin+"/app"+appQuery+settings, false)), user: b.user}
	page.eval("app.settled()")
	return page
}

// watch starts a watch of the usual origin that prints JSON.
func (b syncingBrowser) watch(args ...string) *runningWatch {
	b.user.Helper()
	return b.user.startWatch(append([]string{b.cdp(), "--origin", sim.Origin, "--json"}, args...)...)
}

// holdReplies makes the server wait before it runs the command that has a word, until release is called.
func (b syncingBrowser) holdReplies(word string) (release func()) {
	released := make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	b.user.Cleanup(release)
	b.server.Intercept(func(command []string) standin.Fault {
		if slices.Contains(command, word) {
			<-released
		}
		return standin.Fault{}
	})
	return release
}

func (t tab) reload() {
	t.user.Helper()
	t.user.ok(t.Reload(t.user.Context()))
	t.eval("app.settled()")
}
