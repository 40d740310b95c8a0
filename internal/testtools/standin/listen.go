package standin

import (
	"context"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/coder/websocket"
)

// ports are the sockets of a server that has been started.
type ports struct {
	web  *httptest.Server
	resp net.Listener
	// closing is done once Close has been called.
	closing context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
}

type socketKey struct{}

// Start returns a server that listens on 127.0.0.1. It panics if it cannot.
func Start(options Options) *Server {
	s := New(options)
	resp, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic("standin: " + err.Error())
	}
	web := httptest.NewUnstartedServer(http.HandlerFunc(s.acceptWebSocket))
	// Tests refuse the certificate on purpose, which is not worth a line in their output.
	web.Config.ErrorLog = log.New(io.Discard, "", 0)
	web.Config.ConnContext = func(ctx context.Context, socket net.Conn) context.Context {
		return context.WithValue(ctx, socketKey{}, socket)
	}
	s.ports = &ports{web: web, resp: resp}
	s.ports.closing, s.ports.stop = context.WithCancel(context.Background())
	// A connection reads the URLs, so they are set before any can be accepted.
	s.URL = "ws://" + web.Listener.Addr().String()
	s.RedisURL = "redis://" + resp.Addr().String()
	if options.TLS {
		s.URL = "wss://" + web.Listener.Addr().String()
		web.StartTLS()
		s.CertificatePEM = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw})
	} else {
		web.Start()
	}
	s.ports.running.Go(s.acceptRESP)
	return s
}

// Close drops every connection and waits for it to end. Do, Values and Ran still work afterwards.
func (s *Server) Close() {
	if s.ports == nil {
		return
	}
	s.ports.stop()
	s.ports.resp.Close()
	s.ports.web.Close()
	s.ports.running.Wait()
}

func (s *Server) acceptRESP() {
	for {
		socket, err := s.ports.resp.Accept()
		if err != nil {
			return
		}
		joined := s.join(true)
		s.ports.running.Go(func() { serve(joined, socket, newRESPTransport(socket)) })
	}
}

func (s *Server) acceptWebSocket(response http.ResponseWriter, request *http.Request) {
	s.ports.running.Add(1)
	defer s.ports.running.Done()
	if !s.allowsOrigin(request.Header.Get("Origin")) {
		http.Error(response, "origin not allowed", http.StatusForbidden)
		return
	}
	// It joins before the handshake ends, so that a write just after a client's dial is always pushed to it.
	joined := s.join(false)
	// The library's own rule for origins is not the real server's, which was applied above.
	connection, err := websocket.Accept(response, request, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		s.leave(joined)
		return
	}
	defer func() { _ = connection.CloseNow() }()
	connection.SetReadLimit(-1)
	socket := request.Context().Value(socketKey{}).(net.Conn)
	serve(joined, socket, webTransport{connection, s.rules.largestMessage})
}
