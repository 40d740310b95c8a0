// Package chrome starts browsers of the Chromium family, and talks to them over the DevTools protocol.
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

const (
	// commandTimeout is how long one command may take. Long jobs are polled, so no command needs more.
	commandTimeout = 15 * time.Second
	maxMessageSize = 1 << 30
	// eventBuffer is how many events may wait for a listener. Later ones are dropped.
	eventBuffer = 64
)

// A Conn is a DevTools connection. As a [cdp.Session] it addresses the browser itself.
type Conn struct {
	Session
	socket *websocket.Conn
	// closed is closed once no more messages will arrive.
	closed chan struct{}

	mu     sync.Mutex
	lastID int64
	// waiting has a channel for the reply to each command, by its id.
	waiting   map[int64]chan *message
	listeners map[eventFilter]chan jsonv2.Value
}

// A Session addresses one tab or worker.
type Session struct {
	conn *Conn
	id   target.SessionID
}

// An eventFilter selects one kind of event from one tab or worker.
type eventFilter struct {
	session target.SessionID
	method  string
}

// A message is a command, a reply or an event.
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
	socket.SetReadLimit(maxMessageSize)
	c := &Conn{
		socket:    socket,
		closed:    make(chan struct{}),
		waiting:   map[int64]chan *message{},
		listeners: map[eventFilter]chan jsonv2.Value{},
	}
	c.conn = c
	go c.receive()
	return c
}

// Close ends the connection. The user's tabs stay open.
func (c *Conn) Close() {
	_ = c.socket.CloseNow() // it fails only if the connection has already ended
	<-c.closed
}

// Attach returns a session for a tab or worker.
func (c *Conn) Attach(ctx context.Context, id target.ID) (*Session, error) {
	params := target.AttachToTargetParams{TargetID: id, Flatten: new(true)}
	attached, err := cdp.Call(ctx, c, target.AttachToTarget, params)
	return &Session{conn: c, id: attached.SessionID}, err
}

// receive passes each message to whoever waits for it, until the connection ends.
func (c *Conn) receive() {
	defer close(c.closed)
	var data bytes.Buffer
	for {
		_, frames, err := c.socket.Reader(context.Background())
		data.Reset()
		if err == nil {
			_, err = data.ReadFrom(frames)
		}
		received := &message{}
		if err != nil || jsonv2.Unmarshal(data.Bytes(), received, loneSurrogates) != nil {
			return
		}
		c.mu.Lock()
		if reply, ok := c.waiting[received.ID]; ok {
			reply <- received
			delete(c.waiting, received.ID)
		}
		select {
		case c.listeners[eventFilter{received.Session, received.Method}] <- received.Params:
		default:
		}
		c.mu.Unlock()
	}
}

// Call implements [cdp.Session].
func (s *Session) Call(ctx context.Context, method string, params, result any) error {
	c := s.conn
	reply := make(chan *message, 1)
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
		return jsonv2.Unmarshal(answer.Result, result, loneSurrogates)
	case <-c.closed:
		return fmt.Errorf("%w: the connection closed", ErrGone)
	case <-time.After(commandTimeout):
		return fmt.Errorf("%w: no reply for %v", ErrGone, commandTimeout)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *Conn) send(ctx context.Context, request message, params any) (err error) {
	request.Params, err = jsonv2.Marshal(params)
	if err != nil {
		return err
	}
	data, err := jsonv2.Marshal(request)
	if err != nil {
		return err
	}
	// A cancelled write would close the socket, which the caller still needs in order to clean up.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commandTimeout)
	defer cancel()
	if err := c.socket.Write(ctx, websocket.MessageText, data); err != nil {
		return fmt.Errorf("%w: the connection closed", ErrGone)
	}
	return nil
}

// Subscribe implements [cdp.Session]. Each kind of event can have only one listener.
func (s *Session) Subscribe(method string) (<-chan jsonv2.Value, func()) {
	c := s.conn
	key := eventFilter{session: s.id, method: method}
	events := make(chan jsonv2.Value, eventBuffer)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listeners[key] = events
	return events, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.listeners, key)
	}
}
