// Package chrome finds, starts and talks to browsers of the Chromium family.
package chrome

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
	"github.com/coder/websocket"
)

// ErrGone means that the browser closed the connection or stopped answering.
var ErrGone = errors.New("the browser stopped answering")

// patience is how long one command may take. Long jobs are polled, so no command needs more.
const patience = 15 * time.Second

// A Conn is a DevTools connection. As a [cdp.Session] it addresses the browser itself.
type Conn struct {
	Session
	socket *websocket.Conn
	closed chan struct{}

	mu        sync.Mutex
	lastID    int64
	waiting   map[int64]chan *message
	listeners map[topic]chan jsonv2.Value
}

// A Session addresses one tab or worker.
type Session struct {
	conn *Conn
	id   target.SessionID
}

type topic struct {
	session target.SessionID
	method  string
}

type message struct {
	ID      int64            `json:"id,omitzero"`
	Session target.SessionID `json:"sessionId,omitzero"`
	Method  string           `json:"method,omitzero"`
	Params  jsonv2.Value     `json:"params,omitzero"`
	Result  jsonv2.Value     `json:"result,omitzero"`
	Error   *struct {
		Message string `json:"message"`
	} `json:"error,omitzero"`
}

func newConn(socket *websocket.Conn) *Conn {
	socket.SetReadLimit(1 << 30)
	c := &Conn{socket: socket, closed: make(chan struct{}), waiting: map[int64]chan *message{}, listeners: map[topic]chan jsonv2.Value{}}
	c.conn = c
	go c.receive()
	return c
}

// Close ends the connection, which detaches from every tab and closes none that the user opened.
func (c *Conn) Close() {
	_ = c.socket.CloseNow() // it fails only if the connection has already ended
	<-c.closed
}

// Attach returns a session for a tab or worker.
func (c *Conn) Attach(ctx context.Context, id target.ID) (*Session, error) {
	attached, err := cdp.Call(ctx, c, target.AttachToTarget, target.AttachToTargetParams{TargetID: id, Flatten: new(true)})
	return &Session{c, attached.SessionID}, err
}

func (c *Conn) receive() {
	defer close(c.closed)
	var data bytes.Buffer
	for {
		_, frames, err := c.socket.Reader(context.Background())
		if data.Reset(); err == nil {
			_, err = data.ReadFrom(frames)
		}
		received := &message{}
		if err != nil || jsonv2.Unmarshal(data.Bytes(), received, lenient) != nil {
			return
		}
		c.mu.Lock()
		if reply, ok := c.waiting[received.ID]; ok {
			reply <- received
			delete(c.waiting, received.ID)
		}
		select {
		case c.listeners[topic{received.Session, received.Method}] <- received.Params:
		default:
		}
		c.mu.Unlock()
	}
}

// Call implements [cdp.Session].
func (s *Session) Call(ctx context.Context, method string, params, result any) error {
	c, reply := s.conn, make(chan *message, 1)
	c.mu.Lock()
	c.lastID++
	request := message{ID: c.lastID, Session: s.id, Method: method}
	c.waiting[request.ID] = reply
	c.mu.Unlock()

	if err := c.send(ctx, request, params); err != nil {
		return err
	}
	select {
	case answer := <-reply:
		if answer.Error != nil {
			return fmt.Errorf("%s: %s", method, answer.Error.Message)
		}
		return jsonv2.Unmarshal(answer.Result, result, lenient)
	case <-c.closed:
		return fmt.Errorf("%w: the connection closed", ErrGone)
	case <-time.After(patience):
		return fmt.Errorf("%w: no reply for %v", ErrGone, patience)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *Conn) send(ctx context.Context, request message, params any) (err error) {
	if request.Params, err = jsonv2.Marshal(params); err != nil {
		return err
	}
	data, err := jsonv2.Marshal(request)
	if err != nil {
		return err
	}
	// A cancelled write would close the socket, which the caller still needs in order to clean up.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	if err := c.socket.Write(ctx, websocket.MessageText, data); err != nil {
		return fmt.Errorf("%w: the connection closed", ErrGone)
	}
	return nil
}

// Subscribe implements [cdp.Session], for one listener to each event.
func (s *Session) Subscribe(method string) (<-chan jsonv2.Value, func()) {
	c, key, events := s.conn, topic{s.id, method}, make(chan jsonv2.Value, 64)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listeners[key] = events
	return events, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.listeners, key)
	}
}
