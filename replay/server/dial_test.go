package server_test

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"recached/internal/testtools/standin"
	"recached/replay"
	"recached/replay/server"
)

func startStandIn(t testing.TB, options standin.Options) *standin.Server {
	t.Helper()
	recached := standin.Start(options)
	t.Cleanup(recached.Close)
	return recached
}

func hostOf(url string) string { return url[strings.LastIndex(url, "/")+1:] }

func withUser(url, user string) string { return strings.Replace(url, "://", "://"+user+"@", 1) }

func tryDial(t *testing.T, config server.Config) error {
	t.Helper()
	conn, err := server.Dial(t.Context(), config)
	if err == nil {
		conn.Close()
	}
	return err
}

func TestLoggingIn(t *testing.T) {
	const origin = "https://app.example.test"
	for _, version := range []string{"0.3.2", "0.5.2"} {
		open := startStandIn(t, standin.Options{Version: version})
		locked := startStandIn(t, standin.Options{
			Version: version, Password: password, SyncSecret: "x", AllowedOrigins: []string{origin},
		})
		token := locked.Token("mine:*")
		redisURL := "redis://" + hostOf(locked.RedisURL)
		for config, want := range map[server.Config]error{
			{URL: open.URL, Password: password, Token: token, Origin: origin}:   nil,
			{URL: open.RedisURL, Password: password, Token: token}:              nil,
			{URL: locked.URL, Password: password, Token: token, Origin: origin}: nil,
			{URL: withUser(locked.URL, "me:"+password), Token: token}:           nil,
			{URL: withUser(redisURL, "default:"+password)}:                      nil,
			{URL: withUser(redisURL, "me:"+password)}:                           nil,
			{URL: redisURL}:                                           server.ErrPassword,
			{URL: locked.URL, Token: token}:                           server.ErrPassword,
			{URL: locked.URL, Password: "wrong", Token: token}:        server.ErrPassword,
			{URL: locked.URL, Password: password}:                     server.ErrToken,
			{URL: locked.URL, Password: password, Token: token + "x"}: server.ErrToken,
			{URL: locked.URL, Origin: "https://other.example.test"}:   server.ErrOrigin,
		} {
			if err := tryDial(t, config); !errors.Is(err, want) {
				t.Errorf("%s, %+v: got the error %v, want %v", version, config, err, want)
			}
		}
	}
}

func TestARedisUserDatabaseAndSocketFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "s")
	address := startRedis(t, "--unixsocket", file)
	runCommands(t, address, "SET k zero", "SELECT 2", "SET k two", "ACL SETUSER me on >mine ~k +@read +select")
	for _, url := range []string{"redis://me:mine@" + address + "/2", "unix://me:mine@" + file + "?db=2"} {
		state, err := server.Read(t.Context(), server.Query{URL: url, Keys: []string{"k"}})
		if err != nil {
			t.Fatal(err)
		}
		checkState(t, state, replay.State{"k": {Type: "string", Text: "two"}})
	}
	if err := tryDial(t, server.Config{URL: "me:" + password + "@" + address}); !errors.Is(err, server.ErrPassword) {
		t.Errorf("with another user's password: got the error %v", err)
	}
	checkError(t, tryDial(t, server.Config{URL: address + "/99", Password: password}), "database 99")
	checkError(t, tryDial(t, server.Config{URL: "ws://" + address}), "its Redis port")
}

func TestTheWrongPortIsNamed(t *testing.T) {
	recached := startStandIn(t, standin.Options{})
	// The real WebSocket port says nothing to a client that does not speak HTTP.
	curt := serveTCP(t, func(conn net.Conn) { _, _ = conn.Read(make([]byte, 100)) })
	for url, want := range map[string]string{
		"ws://" + hostOf(recached.RedisURL): "its Redis port",
		"redis://" + hostOf(recached.URL):   "its WebSocket port",
		"redis://" + curt:                   "its WebSocket port",
		"wss://" + hostOf(recached.URL):     "does not seem to use TLS",
		serveHTTP(t, http.NotFound):         "404 Not Found",
	} {
		checkError(t, tryDial(t, server.Config{URL: url, Password: password}), want)
	}
}

func TestAServerThatCannotServeIsAnErrorOfDial(t *testing.T) {
	recached := startStandIn(t, standin.Options{})
	recached.Intercept(func([]string) standin.Fault { return standin.Fault{Reply: "-LOADING not yet\r\n"} })
	full := serveTCP(t, func(conn net.Conn) {
		_, _ = conn.Read(make([]byte, 100))
		put(conn, "-ERR max number of clients reached|")
	})
	for url, want := range map[string]string{
		recached.URL: "LOADING", recached.RedisURL: "LOADING", full: "max number of clients",
	} {
		checkError(t, tryDial(t, server.Config{URL: url}), want)
	}
}

func TestACertificateIsCheckedUnlessTheURLSaysNotTo(t *testing.T) {
	selfSigned := startStandIn(t, standin.Options{TLS: true})
	checkError(t, tryDial(t, server.Config{URL: selfSigned.URL}), "certificate")

	web := httptest.NewTLSServer(nil) // It is started only for its certificate.
	defer web.Close()
	url := "rediss://" + serveTCP(t, func(conn net.Conn) {
		serveFake(tls.Server(conn, web.TLS), map[string]string{"PING": "+PONG|"})
	})
	checkError(t, tryDial(t, server.Config{URL: url}), "certificate")
	if err := tryDial(t, server.Config{URL: url + "?skip_verify=true"}); err != nil {
		t.Error(err)
	}
}

func TestNoSecretIsShownOrSentElsewhere(t *testing.T) {
	elsewhere := serveHTTP(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	redirecting := serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" || r.Header["Origin"] != nil {
			t.Errorf("the handshake has the headers %v", r.Header)
		}
		http.Redirect(w, r, elsewhere+r.URL.RequestURI(), http.StatusTemporaryRedirect)
	})
	url := withUser(redirecting, ":"+password) + "/" + password + "?p=" + password
	checkError(t, tryDial(t, server.Config{URL: url}), "redirects to "+elsewhere)

	echoing := startStandIn(t, standin.Options{Password: "other"})
	echoing.Intercept(func(command []string) standin.Fault {
		if command[0] != "AUTH" {
			return standin.Fault{}
		}
		return standin.Fault{Reply: "-ERR not " + command[1] + "\r\n"}
	})
	checkError(t, tryDial(t, server.Config{URL: echoing.URL, Password: password}), "-ERR not [hidden]")
}

func TestTheVersionIsGivenIfTheServerTells(t *testing.T) {
	open := startStandIn(t, standin.Options{})
	scoped := startStandIn(t, standin.Options{SyncSecret: "x"})
	for config, want := range map[server.Config]string{
		{URL: open.URL}:                             "0.3.2",
		{URL: open.RedisURL, Password: "3"}:         "0.3.2",
		{URL: scoped.URL, Token: scoped.Token("*")}: "0.3.2",
		{URL: startRedis(t), Password: password}:    "",
	} {
		if got, err := dial(t, config).Version(t.Context()); got != want || err != nil {
			t.Errorf("%s: got %q and the error %v, want %q", config.URL, got, err, want)
		}
	}
}
