package server

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
)

// patience is how long a server may make no progress. Tests shorten it.
var patience = 10 * time.Second

// maxWaitingAnswers is how far the goroutine that reads may get ahead of a call.
const maxWaitingAnswers = 4

// manyAnswers is more than a server gives in a millisecond.
const manyAnswers = 500

var (
	errHungUp  = errors.New("it closed the connection")
	errSurplus = errors.New("it sent more replies than it was sent commands, so its replies cannot be trusted")
	errClosed  = errors.New("the connection has been closed")
)

// A Conn is a connection to either port of a server. It serves one call at a time, but may be closed at any time.
// Once a call is cancelled, or the server stalls, hangs up or breaks the protocol, every later call fails.
type Conn struct {
	address   string
	secrets   secrets
	patience  time.Duration
	socket    *socket
	transport transport

	// alive is cancelled, with the reason, when this side gives up the connection.
	alive  context.Context
	giveUp context.CancelCauseFunc
	// answers is closed when nothing more can be read, and readErr then says why.
	answers chan answer
	readErr error

	// owed counts the frames whose answers have not been read.
	owed atomic.Int64
	// answerLimit is the most bytes that an answer to the current call may have.
	answerLimit atomic.Int64
	// isSending is set from a Send until the next command of this package's own.
	isSending atomic.Bool
	// lastProgress is when part of a large frame or answer last got through.
	lastProgress atomic.Pointer[time.Time]
}

func newConn(address string, hidden secrets) *Conn {
	c := &Conn{address: address, secrets: hidden, patience: patience, answers: make(chan answer, maxWaitingAnswers)}
	c.alive, c.giveUp = context.WithCancelCause(context.Background())
	c.answerLimit.Store(shortReply)
	c.noteProgress()
	return c
}

// Close ends the connection, and any call that is using it.
func (c *Conn) Close() {
	c.giveUp(errClosed)
	c.transport.close()
}

// abandon ends a connection on which replies can no longer be matched with commands.
func (c *Conn) abandon(reason error) {
	c.giveUp(reason)
	c.socket.Close()
}

func (c *Conn) noteProgress() { c.lastProgress.Store(new(time.Now())) }

// receive runs for as long as the connection does. It reads between calls too, because a server drops a client
// that falls behind with its pushes, as one would while a person reads a plan.
func (c *Conn) receive() {
	defer close(c.answers)
	parse := c.parseAnswer
	var last answer
	for {
		next, err := c.transport.read(parse)
		if err == nil && c.isPush(next) {
			continue
		}
		if err == nil && c.owed.Add(-1) < 0 {
			err = c.explainUnasked(next)
		}
		c.socket.expectsMany.Store(c.owed.Load() > manyAnswers)
		if err != nil {
			c.readErr = c.explainReadError(err, last)
			c.socket.Close()
			return
		}
		last = answer{kind: next.kind, text: next.text}
		select {
		case c.answers <- next:
		case <-c.alive.Done():
			c.readErr = context.Cause(c.alive)
			return
		}
	}
}

// parseAnswer is called once an answer's first byte is there, and so after its command has set the limit.
func (c *Conn) parseAnswer(input *bufio.Reader) (answer, error) {
	parser := answerParser{input: input, limit: int(c.answerLimit.Load()), onProgress: c.noteProgress}
	if start, _ := input.Peek(1); start[0] == pushKind {
		parser.limit = longReply
		parser.onProgress = func() {}
	}
	return parser.parse(0)
}

// isPush also knows the plain arrays in which 0.3.2 reports a change to a watched key. Only a frame given to Send
// can ask for those, and at any other time such an array is the contents of a list.
func (c *Conn) isPush(given answer) bool {
	isKeyChange := len(given.items) == 3 && given.items[0].text == "keychange"
	return given.kind == pushKind || isKeyChange && c.isSending.Load()
}

// explainUnasked keeps the words of an error, which is how a server that is full turns a client away.
func (c *Conn) explainUnasked(given answer) error {
	if given.kind == errorKind {
		return fmt.Errorf("it sent %q without being asked", c.secrets.reply(given).Text)
	}
	return errSurplus
}

func (c *Conn) explainReadError(err error, last answer) error {
	closing, hasCode := errors.AsType[websocket.CloseError](err)
	switch {
	case hasCode && closing.Reason != "":
		return fmt.Errorf("%w with code %d (%s)", errHungUp, int(closing.Code), c.secrets.hide(closing.Reason))
	case hasCode:
		return fmt.Errorf("%w with code %d", errHungUp, int(closing.Code))
	case isHangUp(err) && last.kind == errorKind:
		return fmt.Errorf("%w after answering %q", errHungUp, c.secrets.reply(last).Text)
	case isHangUp(err):
		return errHungUp
	}
	return err
}

// isHangUp counts any failed read, because each system has its own error for a connection that was reset.
func isHangUp(err error) bool {
	failure, isNetwork := errors.AsType[*net.OpError](err)
	return isNetwork && failure.Op == "read" || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// await returns the next answer. Only the time spent in here counts towards a stall.
func (c *Conn) await() (answer, error) {
	var timeout <-chan time.Time
	if len(c.answers) == 0 {
		timeout = time.After(c.patience)
	}
	for c.alive.Err() == nil {
		select {
		case <-c.alive.Done():
		case next, isOpen := <-c.answers:
			if isOpen {
				return next, nil
			}
			c.abandon(c.readErr)
		case <-timeout:
			left := c.patience - time.Since(*c.lastProgress.Load())
			if left <= 0 {
				c.abandon(c.stalled())
			}
			timeout = time.After(left)
		}
	}
	return answer{}, context.Cause(c.alive)
}

func (c *Conn) stalled() error { return fmt.Errorf("it did not answer for %v", c.patience) }

func (c *Conn) unexpected(given answer) error {
	if given.kind == errorKind {
		return fmt.Errorf("it answered %q", c.secrets.reply(given).Text)
	}
	return fmt.Errorf("it answered %q, which does not fit what it was sent", c.secrets.reply(given).Text)
}

func (c *Conn) failedTo(action string, err error) error {
	return fmt.Errorf("%s the server at %s: %w", action, c.address, err)
}
