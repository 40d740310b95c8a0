package standin

import (
	"context"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/coder/websocket"
)

func start(t *testing.T, options Options) *Server {
	t.Helper()
	server := Start(options)
	t.Cleanup(server.Close)
	return server
}

// A peer is a test's end of a WebSocket connection.
type peer struct {
	t          *testing.T
	ctx        context.Context
	connection *websocket.Conn
}

// tryDial also returns the status line of the handshake. The peer is nil if that failed.
func tryDial(t *testing.T, url string, options *websocket.DialOptions) (*peer, string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	connection, response, err := websocket.Dial(ctx, url, options) //nolint:bodyclose // The library closes it.
	if response == nil {
		return nil, err.Error()
	}
	status := response.Proto + " " + response.Status
	if err != nil {
		return nil, status
	}
	t.Cleanup(func() { _ = connection.CloseNow() })
	connection.SetReadLimit(-1)
	return &peer{t, ctx, connection}, status
}

func dial(t *testing.T, server *Server) *peer {
	t.Helper()
	client, status := tryDial(t, server.URL, nil)
	if client == nil {
		t.Fatal(status)
	}
	return client
}

func (p *peer) send(command ...string) {
	p.t.Helper()
	if err := p.connection.Write(p.ctx, websocket.MessageBinary, []byte(bulks(command...))); err != nil {
		p.t.Fatal(err)
	}
}

func (p *peer) receive() string {
	p.t.Helper()
	messageType, message, err := p.connection.Read(p.ctx)
	if err != nil {
		p.t.Fatal(err)
	}
	if (messageType == websocket.MessageText) != utf8.Valid(message) {
		p.t.Errorf("%q came as %v", message, messageType)
	}
	return string(message)
}

func (p *peer) expect(want string) {
	p.t.Helper()
	if got := p.receive(); got != want {
		p.t.Fatalf("got %q, want %q", got, want)
	}
}

// ask sends a command whose words are separated by spaces, and checks how the reply starts.
func (p *peer) ask(command, wantStart string) {
	p.t.Helper()
	p.send(strings.Split(command, " ")...)
	if got := p.receive(); !strings.HasPrefix(got, wantStart) {
		p.t.Fatalf("%q: got %q, want %q", command, got, wantStart)
	}
}

func (p *peer) expectCut() {
	p.t.Helper()
	_, message, err := p.connection.Read(p.ctx)
	if err == nil || p.ctx.Err() != nil || websocket.CloseStatus(err) != -1 {
		p.t.Fatalf("got %q and %v, want a dropped connection", message, err)
	}
}

// An exchange is a command, with spaces between its words, and how its reply starts.
type exchange struct{ command, wantStart string }

func play(t *testing.T, server *Server, exchanges []exchange) {
	t.Helper()
	for _, e := range exchanges {
		if got := server.Do(strings.Split(e.command, " ")...); !strings.HasPrefix(got, e.wantStart) {
			t.Errorf("%q: got %q, want %q", e.command, got, e.wantStart)
		}
	}
}
