package server

import (
	"bufio"
	"context"
	"errors"
	"io"
	"time"
	"unicode/utf8"

	"github.com/coder/websocket"
)

// A transport carries frames to one of the server's two ports, and brings back what it sends.
type transport interface {
	write(frame string) error
	// read waits for the server's next value, and has parse read it. It may return a push without its items.
	read(parse func(input *bufio.Reader) (answer, error)) (answer, error)
	close()
}

// redisTransport is for the Redis port, where the values follow each other in one stream.
type redisTransport struct {
	socket *socket
	input  *bufio.Reader
}

func (t *redisTransport) write(frame string) error {
	_, err := io.WriteString(t.socket, frame)
	return err
}

func (t *redisTransport) read(parse func(*bufio.Reader) (answer, error)) (answer, error) {
	start, err := t.input.Peek(1)
	if err != nil {
		return answer{}, err
	}
	if start[0] == 'H' {
		start, _ = t.input.Peek(min(len("HTTP/"), t.input.Buffered()))
	}
	if string(start) == "HTTP/" {
		return answer{}, errors.New("it answers in HTTP, so this may be its WebSocket port, " +
			"whose URL starts with ws:// or wss://")
	}
	return parse(t.input)
}

func (t *redisTransport) close() { t.socket.Close() }

// syncTransport is for the WebSocket port, where each value is a message of its own.
// It gives the library no context, which would cost time for each message. Closing the socket ends its calls.
type syncTransport struct {
	socket    *socket
	webSocket *websocket.Conn
	input     *bufio.Reader
}

func (t *syncTransport) write(frame string) error {
	kind := websocket.MessageBinary
	if utf8.ValidString(frame) {
		kind = websocket.MessageText
	}
	return t.webSocket.Write(context.Background(), kind, []byte(frame))
}

func (t *syncTransport) read(parse func(*bufio.Reader) (answer, error)) (answer, error) {
	_, message, err := t.webSocket.Reader(context.Background())
	if err != nil {
		return answer{}, err
	}
	t.input.Reset(message)
	value, err := t.readMessage(parse)
	if errors.Is(err, io.EOF) { // The library does not tell the end of a message from a cut in the middle of one.
		return answer{}, errors.New("its answer is cut short, or is not RESP (the Redis wire format)")
	}
	return value, err
}

func (t *syncTransport) readMessage(parse func(*bufio.Reader) (answer, error)) (answer, error) {
	start, err := t.input.Peek(1)
	if err != nil {
		return answer{}, err
	}
	if start[0] == pushKind {
		_, err := t.input.WriteTo(io.Discard)
		return answer{kind: pushKind}, err
	}
	value, err := parse(t.input)
	if err != nil {
		return answer{}, err
	}
	_, err = t.input.ReadByte()
	if errors.Is(err, io.EOF) {
		return value, nil
	}
	if err == nil {
		err = errSurplus
	}
	return answer{}, err
}

// close says goodbye, because the server logs a warning otherwise, but hardly waits for the answer.
func (t *syncTransport) close() {
	cutOff := time.AfterFunc(200*time.Millisecond, func() { t.socket.Close() })
	defer cutOff.Stop()
	_ = t.webSocket.Close(websocket.StatusNormalClosure, "") // Nothing depends on whether it arrives.
	t.socket.Close()
}
