package standin

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/coder/websocket"
)

func TestTheRESPPortNeedsNoTokenAndRefusesAnEnvelope(t *testing.T) {
	server := start(t, Options{Password: "p", SyncSecret: "s"})
	server.Do("SET", "a", "1")
	socket, err := net.Dial("tcp", strings.TrimPrefix(server.RedisURL, "redis://"))
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	commands := bulks("AUTH", "p") + bulks("DEDUP", "c", "1", "SET", "a", "2") + bulks("GET", "a") + "junk\r\n"
	if _, err := io.WriteString(socket, commands); err != nil {
		t.Fatal(err)
	}
	want := replyOK + "-ERR DEDUP is only available on the WebSocket port\r\n" + bulk("1") + "-ERR Protocol error"
	if got, err := io.ReadAll(socket); !strings.HasPrefix(string(got), want) {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestTLSNeedsTheCertificate(t *testing.T) {
	server := start(t, Options{TLS: true})
	if stranger, status := tryDial(t, server.URL, nil); stranger != nil {
		t.Errorf("got %s", status)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(server.CertificatePEM)
	trusting := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	client, status := tryDial(t, server.URL, &websocket.DialOptions{HTTPClient: trusting})
	if client == nil {
		t.Fatal(status)
	}
	client.ask("PING", "+PONG")
	server.Intercept(func([]string) Fault { return Fault{CutBefore: true} })
	client.send("PING")
	client.expectCut()
}

func TestATokenGrantsItsPatterns(t *testing.T) {
	server := start(t, Options{SyncSecret: "s"})
	client := dial(t, server)
	server.Do("SET", "a:1", "unseen")
	client.ask("PING", "+PONG")
	client.ask("SYNC TOKEN "+server.Token("a:*", "b"), bulks("a:*", "b"))
	client.ask("TYPE a:1", "+string")
	client.ask("DEL b c", "-NOSCOPE key 'c'")
	client.ask("QSUB *", "-NOSCOPE pattern")
	client.ask("SYNC a:1", "-ERR this server requires signed scopes")
}

func TestTheFifthBadPasswordEndsTheConnection(t *testing.T) {
	client := dial(t, start(t, Options{Password: "p"}))
	for range 4 {
		client.ask("AUTH wrong", "-ERR invalid password")
	}
	client.ask("AUTH wrong", "-ERR too many")
	client.expectCut()
}

func TestAnIdleConnectionGetsChangesAndMessages(t *testing.T) {
	server := start(t, Options{})
	client := dial(t, server)
	client.ask("SYNC none", "*1")
	client.ask("QSUB a*", bulks("qstate", "a*"))
	client.ask("SUBSCRIBE news", "*3")
	play(t, server, []exchange{{"SET b 1", "+OK"}, {"SET a 1", "+OK"}, {"PUBLISH news hi", ":1"}})
	client.expect(bulks("keychange", "a", "1"))
	client.expect(asPush(bulks("message", "news", "hi")))
	client.ask("UNSUBSCRIBE", array(bulk("unsubscribe"), bulk("news"), integer(0)))
	client.ask("GET a", bulk("1"))
	server.Close()
	client.expectCut()
}

func TestAScoreIsAnnouncedAsItIsPrinted(t *testing.T) {
	server := start(t, Options{})
	client := dial(t, server)
	server.Do("ZADD", "z", "1.50", "m")
	client.expect(asPush(bulks("ZADD", "z", "1.5", "m")))
}

func TestTenThousandPipedWritesAreAnsweredInOrder(t *testing.T) {
	const count = 10_000
	client := dial(t, start(t, Options{}))
	go func() {
		for id := range count {
			frame := bulks("DEDUP", "c", strconv.Itoa(id), "INCRBY", "n", "1")
			// A write that fails shows as a missing reply.
			_ = client.connection.Write(client.ctx, websocket.MessageText, []byte(frame))
		}
	}()
	for id := range count {
		client.expect(integer(id + 1))
	}
}
