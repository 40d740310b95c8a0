package rig

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// StartFirefox starts a browser on a new profile, with the rig's page at the returned origin.
// Its proxy is the site, so it reaches nothing else. Closing the page ends the browser.
func StartFirefox(site *Site, profile, downloads string) (_ *Page, origin string, _ error) {
	program, err := exec.LookPath("firefox-esr")
	if err != nil {
		return nil, "", fmt.Errorf("firefox-esr %w", ErrNotInstalled)
	}
	if err := os.WriteFile(filepath.Join(profile, "user.js"), firefoxPrefs(site, downloads), 0o600); err != nil {
		return nil, "", err
	}
	eval := site.obeying()
	command := exec.Command(program, "--headless", "--no-remote", "--profile", profile, site.plain.URL+"/#obey")
	command.Env = append(os.Environ(), "HOME="+downloads, "TMPDIR="+profile, "MOZ_CRASHREPORTER_DISABLE=1")
	if err := command.Start(); err != nil {
		return nil, "", err
	}
	quit := func(context.Context) error {
		_ = command.Process.Kill() // its helpers follow it
		_ = command.Wait()
		time.Sleep(200 * time.Millisecond)
		return nil
	}
	return &Page{site: site, Eval: eval, Close: quit}, site.plain.URL, nil
}

func firefoxPrefs(site *Site, downloads string) (prefs []byte) {
	host, port, _ := net.SplitHostPort(site.plain.Listener.Addr().String())
	settings := fmt.Sprintf(`network.proxy.type=1 network.proxy.http=%[1]q network.proxy.http_port=%[2]s network.proxy.ssl=%[1]q network.proxy.ssl_port=%[2]s
		network.proxy.failover_direct=false network.proxy.allow_bypass=false network.dns.disabled=true network.trr.mode=5
		network.captive-portal-service.enabled=false network.connectivity-service.enabled=false app.normandy.enabled=false
		datareporting.policy.dataSubmissionEnabled=false toolkit.telemetry.enabled=false extensions.update.enabled=false
		browser.safebrowsing.downloads.enabled=false browser.aboutwelcome.enabled=false termsofuse.bypassNotification=true
		browser.download.folderList=2 browser.download.alwaysOpenPanel=false browser.download.always_ask_before_handling_new_types=false`, host, port)
	for _, setting := range append(strings.Fields(settings), fmt.Sprintf("browser.download.dir=%q", downloads)) {
		name, value, _ := strings.Cut(setting, "=")
		prefs = fmt.Appendf(prefs, "user_pref(%q, %s);\n", name, value)
	}
	return prefs
}

// obeying serves a page that asks for code, and returns the function that gives it some.
func (s *Site) obeying() func(context.Context, string) (string, error) {
	scripts, outcomes := make(chan string, 1), make(chan string, 1)
	s.mux.HandleFunc("/next", func(w http.ResponseWriter, r *http.Request) {
		select {
		case script := <-scripts:
			_, _ = io.WriteString(w, script) // a failure shows as no outcome
		case <-r.Context().Done():
		}
	})
	s.mux.HandleFunc("/done", func(_ http.ResponseWriter, r *http.Request) {
		outcome, _ := io.ReadAll(r.Body)
		outcomes <- string(outcome)
	})
	return func(ctx context.Context, script string) (string, error) {
		scripts <- script
		select {
		case outcome := <-outcomes:
			return signed(outcome)
		case <-time.After(90 * time.Second):
			return "", fmt.Errorf("firefox did not run %.40q", script)
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}
