package chrome_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/coder/websocket"

	"recached/internal/chrome"
	"recached/internal/testtools/rig"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestDialRefusesWhatIsNoAddress(t *testing.T) {
	for _, address := range []string{"nonsense", "70000", "ws://", "http://[", ""} {
		if _, err := chrome.Dial(t.Context(), address); !errors.Is(err, chrome.ErrAddress) {
			t.Errorf("%q: got %v", address, err)
		}
	}
}

// fakeBrowser serves version at /json/version, or 404 if that is empty. Its WebSocket at socketPath
// answers the first command with an error, and closes at the second.
func fakeBrowser(t *testing.T, version, socketPath string) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/json/version" && version != "":
			fmt.Fprint(w, version)
		case r.URL.Path == socketPath:
			socket, err := websocket.Accept(w, r, nil)
			if err != nil {
				return
			}
			ctx := context.WithoutCancel(r.Context())
			_, _, _ = socket.Read(ctx)
			_ = socket.Write(ctx, websocket.MessageText, []byte(`{"id":1,"error":{"message":"not allowed"}}`))
			_, _, _ = socket.Read(ctx)
			_ = socket.CloseNow()
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestDialFindsTheSocketAndCallsReportFailures(t *testing.T) {
	for version, socketPath := range map[string]string{
		// The browser's idea of its host is ignored.
		`{"webSocketDebuggerUrl": "ws://browser.invalid/devtools/browser/7"}`: "/devtools/browser/7",
		"": "/devtools/browser",
	} {
		conn, err := chrome.Dial(t.Context(), fakeBrowser(t, version, socketPath))
		check(t, err)
		_, err = cdp.Call(t.Context(), conn, browser.GetVersion, cdp.Empty{})
		if err == nil || !strings.Contains(err.Error(), "Browser.getVersion: not allowed") {
			t.Errorf("a refused command: got %v", err)
		}
		if _, err := cdp.Call(t.Context(), conn, browser.GetVersion, cdp.Empty{}); !errors.Is(err, chrome.ErrGone) {
			t.Errorf("a closed connection: got %v", err)
		}
		conn.Close()
	}
}

func TestDialTellsAWebServerFromABrowser(t *testing.T) {
	_, err := chrome.Dial(t.Context(), fakeBrowser(t, "<html>", ""))
	if err == nil || !strings.Contains(err.Error(), "not as a browser does") {
		t.Errorf("got %v", err)
	}
}

func TestLaunchQuotesWhyABrowserExited(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for the browser is a shell script")
	}
	for script, want := range map[string]string{
		"echo noise; echo FATAL: no sandbox; echo bye": "it exited at once: FATAL: no sandbox",
		"echo noise; echo bye":                         "it exited at once: bye",
		"":                                             "it exited at once",
	} {
		program := filepath.Join(t.TempDir(), "browser")
		check(t, os.WriteFile(program, []byte("#!/bin/sh\nexec >&2\n"+script), 0o700))
		_, err := chrome.Launch(t.Context(), program, t.TempDir(), t.TempDir())
		if err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%q: got %v", script, err)
		}
	}
}

func TestAProfileIsInUseOnlyWhileItsBrowserRuns(t *testing.T) {
	rig.RequireChromium(t)
	site := rig.NewSite()
	t.Cleanup(site.Close)
	userData := t.TempDir()
	started, err := rig.StartChromium(t.Context(), site, userData, rig.LevelDB)
	check(t, err)
	t.Cleanup(started.Kill)
	conn, err := chrome.Dial(t.Context(), started.Port)
	check(t, err)
	defer conn.Close()
	if version, err := cdp.Call(t.Context(), conn, browser.GetVersion, cdp.Empty{}); err != nil || version.Product == "" {
		t.Errorf("got %+v, %v", version, err)
	}
	if chrome.InUse(userData) == "" {
		t.Error("the running browser was not noticed")
	}
	started.Kill() // which leaves its lock behind
	if evidence := chrome.InUse(userData); evidence != "" {
		t.Errorf("after the kill: %s", evidence)
	}
}
