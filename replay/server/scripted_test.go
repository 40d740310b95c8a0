package server_test

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"recached/replay/internal/resp"
)

// A peer is a scripted server's end of a connection. In what it writes, a | stands for CR LF.
type peer struct {
	// message starts the next WebSocket message. On the Redis port it only goes on with the stream.
	message func() io.WriteCloser
	// webSocket is nil on the Redis port.
	webSocket *websocket.Conn
}

// say sends one whole value, and reports whether the client is still there.
func (p peer) say(text string) bool {
	message := p.message()
	return put(message, text) && message.Close() == nil
}

// sayForever sends a value that has a start and no end.
func (p peer) sayForever(start, repeated string) {
	message := p.message()
	repeated = strings.Repeat(repeated, 1+(64<<10)/len(repeated))
	for isOpen := put(message, start); isOpen; {
		isOpen = put(message, repeated)
	}
}

func put(to io.Writer, text string) bool {
	_, err := io.WriteString(to, strings.ReplaceAll(text, "|", "\r\n"))
	return err == nil
}

// A script answers a command, which is in upper case. It does not see those with which Dial greets a server.
type script func(p peer, command string)

func (s script) answer(p peer, command string) {
	switch command {
	case "PING":
		p.say("+PONG|")
	case "TYPE RECACHED:PROBE":
		p.say("+none|")
	case "CLIENT DEDUPBARRIER ON":
		p.say("+OK|")
	default:
		s(p, command)
	}
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// serveTCP gives each connection to serve, and returns the address.
func serveTCP(t *testing.T, serve func(conn net.Conn)) string {
	t.Helper()
	listener := listen(t)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

func (s script) onRedisPort(t *testing.T) string {
	t.Helper()
	return "redis://" + serveTCP(t, func(conn net.Conn) {
		p := peer{message: func() io.WriteCloser { return unclosed{conn} }}
		input := bufio.NewReader(conn)
		for command, err := readCommand(input); err == nil; command, err = readCommand(input) {
			s.answer(p, command)
		}
	})
}

func (s script) onSyncPort(t *testing.T) string {
	t.Helper()
	return serveWebSocket(t, func(webSocket *websocket.Conn) {
		p := peer{webSocket: webSocket, message: func() io.WriteCloser {
			message, err := webSocket.Writer(context.Background(), websocket.MessageBinary)
			if err != nil {
				_, broken := io.Pipe()
				broken.Close()
				return broken
			}
			return message
		}}
		for {
			_, frame, err := webSocket.Read(context.Background())
			if err != nil {
				return
			}
			s.answer(p, commandIn(string(frame)))
		}
	})
}

func commandIn(frame string) string {
	args, _ := resp.Parse(nil, frame, resp.Strict)
	var words []string
	for _, arg := range args {
		words = append(words, arg.Raw)
	}
	return strings.ToUpper(strings.Join(words, " "))
}

func serveWebSocket(t testing.TB, serve func(webSocket *websocket.Conn)) string {
	t.Helper()
	return serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		if webSocket, err := websocket.Accept(w, r, nil); err == nil {
			defer func() { _ = webSocket.CloseNow() }()
			webSocket.SetReadLimit(-1)
			serve(webSocket)
		}
	})
}

// serveHTTP returns a ws:// URL.
func serveHTTP(t testing.TB, handle http.HandlerFunc) string {
	t.Helper()
	web := httptest.NewServer(handle)
	t.Cleanup(web.Close)
	return strings.Replace(web.URL, "http", "ws", 1)
}

// onBothPorts runs a test twice, with the URL of a server that follows the script.
func onBothPorts(t *testing.T, name string, s script, test func(t *testing.T, url string)) {
	t.Helper()
	t.Run(name+" on the Redis port", func(t *testing.T) { test(t, s.onRedisPort(t)) })
	t.Run(name+" on the sync port", func(t *testing.T) { test(t, s.onSyncPort(t)) })
}

func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), password) {
		t.Errorf("got the error %v, want one with %q and without the password", err, want)
	}
}
