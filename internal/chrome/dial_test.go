package chrome_test

import (
	"errors"
	"net"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"recached/internal/chrome"
)

const versionReply = `{"webSocketDebuggerUrl": "ws://browser.invalid/devtools/browser/7"}`

// dialEach connects to each address, with the port in place of PORT.
func dialEach(t *testing.T, port string, addresses ...string) {
	t.Helper()
	for _, address := range addresses {
		conn, err := chrome.Dial(t.Context(), strings.Replace(address, "PORT", port, 1))
		if err != nil {
			t.Errorf("%q: %v", address, err)
			continue
		}
		conn.Close()
	}
}

func TestDialTakesAnAddressAsPeopleTypeIt(t *testing.T) {
	browser, err := url.Parse(fakeBrowser(t, versionReply, "/devtools/browser/7"))
	check(t, err)
	dialEach(t, browser.Port(),
		"PORT", ":PORT", "PORT/", ":PORT/json/version", " PORT ", "\t:PORT\r\n",
		"localhost:PORT", "127.0.0.1:PORT/", "http://:PORT", "HTTP://LOCALHOST:PORT",
		"http://localhost:PORT/json/version", " http://localhost:PORT/json/list ", "localhost:PORT/json",
		"ws://:PORT", "ws://localhost:PORT/devtools/browser/7", "localhost:PORT/devtools/browser/7")
}

func TestDialTakesAnIPv6Address(t *testing.T) {
	listener, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skip("this computer has no IPv6: ", err)
	}
	browser, err := url.Parse(fakeBrowser(t, versionReply, "/devtools/browser/7"))
	check(t, err)
	forwarder := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(browser))
	check(t, forwarder.Listener.Close())
	forwarder.Listener = listener
	forwarder.Start()
	defer forwarder.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	check(t, err)
	dialEach(t, port, "[::1]:PORT", "http://[::1]:PORT/json/version")
}

func TestDialRefusesAnAddressWithoutAValidPort(t *testing.T) {
	for _, address := range []string{":", " ", ":0", ":70000", ":port", "localhost", "localhost:", "[::1]", "ws://:"} {
		if _, err := chrome.Dial(t.Context(), address); !errors.Is(err, chrome.ErrAddress) {
			t.Errorf("%q: got %v", address, err)
		}
	}
}
