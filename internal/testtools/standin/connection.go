package standin

import (
	"context"
	"io"
	"net"
	"slices"
	"sync"
)

// An ending says how a connection stops being served.
type ending int

const (
	notEnded ending = iota
	endCut
	endStalled
)

func (s *Server) join(isRESPPort bool) *session {
	c := &session{
		server:          s,
		isRESPPort:      isRESPPort,
		protocol:        3,
		isAuthenticated: s.options.Password == "",
		needsToken:      s.options.SyncSecret != "" && !isRESPPort,
		wake:            make(chan struct{}, 1),
	}
	if isRESPPort {
		c.protocol = 2
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.sessions = append(s.sessions, c)
	return c
}

func (s *Server) leave(c *session) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.sessions = slices.DeleteFunc(s.sessions, func(other *session) bool { return other == c })
	close(c.wake)
}

// A connection ties a session to its socket.
type connection struct {
	*session
	transport transport
	// writing keeps replies and pushes in the order in which they were queued.
	writing sync.Mutex
}

func serve(c *session, socket net.Conn, carrier transport) {
	defer socket.Close()
	stopWatching := context.AfterFunc(c.server.ports.closing, func() { socket.Close() })
	defer stopWatching()

	served := &connection{session: c, transport: carrier}
	var pusher sync.WaitGroup
	pusher.Go(func() {
		for range c.wake {
			served.flush()
		}
	})
	how := notEnded
	for how == notEnded {
		how = served.serveOne()
		// The next command waits for this write, so a client that never reads blocks, as on the real server.
		served.flush()
	}
	c.server.leave(c)
	pusher.Wait()

	// Closing a socket with unread bytes resets it, and the client could lose replies that were sent before the cut.
	// So only the sending half is closed until the client has gone.
	if half, canHalve := socket.(interface{ CloseWrite() error }); canHalve && how == endCut {
		_ = half.CloseWrite()
	}
	_, _ = io.Copy(io.Discard, socket)
}

func (c *connection) serveOne() ending {
	command, refusal, err := c.transport.read()
	var fault Fault
	if refusal == "" && err == nil {
		fault = c.server.faultFor(command)
	}
	c.server.mutex.Lock()
	defer c.server.mutex.Unlock()
	if refusal != "" {
		c.send(refusal)
	}
	switch {
	case err != nil:
		return endCut
	case refusal != "":
		return notEnded
	}
	return c.handleWith(fault, command)
}

func (c *connection) flush() {
	c.writing.Lock()
	defer c.writing.Unlock()
	c.server.mutex.Lock()
	frames := c.outgoing
	c.outgoing = nil
	c.server.mutex.Unlock()
	for _, frame := range frames {
		// A broken socket also fails the next read, which ends the connection.
		if c.transport.write(frame) != nil {
			return
		}
	}
}
