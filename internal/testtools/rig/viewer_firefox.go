package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/coder/websocket"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A firefoxViewer drives Firefox through WebDriver BiDi, which can press keys and needs no help from the page.
type firefoxViewer struct {
	process *exec.Cmd
	conn    *websocket.Conn
	// tab is the id of the browsing context, and lastID that of the last command.
	tab    string
	lastID int
}

const (
	// viewerPrefs keep the remote agent from changing the preferences that shut the browser off from the network.
	viewerPrefs = `user_pref("remote.prefs.recommended", false);` + "\n"
	darkPrefs   = `user_pref("layout.css.prefers-color-scheme.content-override", 0);` + "\n"
)

// ViewInFirefox starts a browser on an empty profile. The site is its proxy, so it can reach nothing else.
func ViewInFirefox(ctx context.Context, site *Site, profile string, dark bool) (Viewer, error) {
	program, err := exec.LookPath("firefox-esr")
	if err != nil {
		return nil, fmt.Errorf("firefox-esr %w", ErrNotInstalled)
	}
	prefs := append(firefoxPrefs(site, profile), viewerPrefs...)
	if dark {
		prefs = append(prefs, darkPrefs...)
	}
	if err := os.WriteFile(filepath.Join(profile, "user.js"), prefs, 0o600); err != nil {
		return nil, err
	}
	process := exec.Command(program, "--headless", "--no-remote", "--profile", profile,
		"--remote-debugging-port", "0", "about:blank")
	process.Env = append(os.Environ(), "HOME="+profile, "TMPDIR="+profile, "MOZ_CRASHREPORTER_DISABLE=1")
	if err := process.Start(); err != nil {
		return nil, err
	}
	viewer := &firefoxViewer{process: process}
	if err := viewer.connect(ctx, profile); err != nil {
		viewer.Close()
		return nil, err
	}
	return viewer, nil
}

func (v *firefoxViewer) connect(ctx context.Context, profile string) error {
	url, err := waitForBiDi(profile)
	if err != nil {
		return err
	}
	v.conn, _, err = websocket.Dial(ctx, url, nil) //nolint:bodyclose // the connection owns the body
	if err != nil {
		return err
	}
	v.conn.SetReadLimit(-1)
	if err := v.call(ctx, "session.new", params{"capabilities": params{}}, &struct{}{}); err != nil {
		return err
	}
	var created struct {
		Context string `json:"context"`
	}
	err = v.call(ctx, "browsingContext.create", params{"type": "tab"}, &created)
	v.tab = created.Context
	return err
}

// waitForBiDi returns the address that the browser writes into its profile once it listens.
func waitForBiDi(profile string) (url string, _ error) {
	for giveUpAt := time.Now().Add(firefoxScriptTimeout); time.Now().Before(giveUpAt); time.Sleep(pollInterval) {
		var address struct {
			Host string `json:"ws_host"`
			Port int    `json:"ws_port"`
		}
		text, _ := os.ReadFile(filepath.Join(profile, "WebDriverBiDiServer.json")) // It is missing until then.
		if json.Unmarshal(text, &address) == nil {
			return fmt.Sprintf("ws://%s:%d/session", address.Host, address.Port), nil
		}
	}
	return "", errors.New("firefox did not start")
}

// call sends a command and reads its reply, which is the next message, since no event is subscribed to.
func (v *firefoxViewer) call(ctx context.Context, method string, p params, result any) error {
	ctx, cancel := context.WithTimeout(ctx, firefoxScriptTimeout)
	defer cancel()
	v.lastID++
	command, err := json.Marshal(params{"id": v.lastID, "method": method, "params": p})
	if err != nil {
		return err
	}
	if err := v.conn.Write(ctx, websocket.MessageText, command); err != nil {
		return err
	}
	_, message, err := v.conn.Read(ctx)
	if err != nil {
		return err
	}
	var reply struct {
		Result jsontext.Value `json:"result"`
	}
	if json.Unmarshal(message, &reply) != nil || reply.Result == nil {
		return fmt.Errorf("%s: %.300s", method, message)
	}
	return json.Unmarshal(reply.Result, result)
}

func (v *firefoxViewer) Visit(ctx context.Context, url string) error {
	return v.call(ctx, "browsingContext.navigate", params{"context": v.tab, "url": url, "wait": "complete"}, &struct{}{})
}

func (v *firefoxViewer) Eval(ctx context.Context, expression string) (string, error) {
	var reply struct {
		Result struct {
			Value string `json:"value"`
		} `json:"result"`
	}
	p := params{"expression": asOutcome(expression), "target": params{"context": v.tab}, "awaitPromise": true}
	if err := v.call(ctx, "script.evaluate", p, &reply); err != nil {
		return "", err
	}
	return parseOutcome(cmp.Or(reply.Result.Value, "-the expression is not valid"))
}

func (v *firefoxViewer) Resize(ctx context.Context, width, height int) error {
	p := params{"context": v.tab, "viewport": params{"width": width, "height": height}}
	return v.call(ctx, "browsingContext.setViewport", p, &struct{}{})
}

// webDriverKeys are WebDriver's codes for the keys that type no character.
var webDriverKeys = map[rune]rune{'\t': '\uE004', '\n': '\uE006'}

func (v *firefoxViewer) Type(ctx context.Context, text string) error {
	var presses []params
	for _, char := range text {
		key := string(cmp.Or(webDriverKeys[char], char))
		presses = append(presses, params{"type": "keyDown", "value": key}, params{"type": "keyUp", "value": key})
	}
	keyboard := params{"type": "key", "id": "keyboard", "actions": presses}
	return v.call(ctx, "input.performActions", params{"context": v.tab, "actions": []params{keyboard}}, &struct{}{})
}

func (v *firefoxViewer) Screenshot(ctx context.Context) ([]byte, error) {
	return v.fetch(ctx, "browsingContext.captureScreenshot")
}

func (v *firefoxViewer) Print(ctx context.Context) ([]byte, error) {
	return v.fetch(ctx, "browsingContext.print")
}

func (v *firefoxViewer) fetch(ctx context.Context, method string) ([]byte, error) {
	var reply fileReply
	if err := v.call(ctx, method, params{"context": v.tab}, &reply); err != nil {
		return nil, err
	}
	return reply.bytes()
}

func (v *firefoxViewer) Close() {
	if v.conn != nil {
		_ = v.conn.CloseNow() // The browser is about to be killed.
	}
	_ = v.process.Process.Kill() // It may have ended already.
	_ = v.process.Wait()
	time.Sleep(firefoxExitTime)
}
