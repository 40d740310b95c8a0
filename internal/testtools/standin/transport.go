package standin

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"unicode/utf8"

	"github.com/coder/websocket"
)

// A transport carries the frames of one connection.
type transport interface {
	// read returns a command, or the refusal for bytes that are none. An error ends the connection.
	read() (command []string, refusal string, err error)
	write(frame string) error
}

// A webTransport carries one frame in each WebSocket message.
type webTransport struct {
	connection     *websocket.Conn
	largestMessage int64
}

func (t webTransport) read() (command []string, refusal string, err error) {
	_, reader, err := t.connection.Reader(context.Background())
	if err != nil {
		return nil, "", err
	}
	// The library's own limit would send a close frame, and the real server sends nothing.
	message, err := io.ReadAll(io.LimitReader(reader, t.largestMessage+1))
	if err != nil {
		return nil, "", err
	}
	if int64(len(message)) > t.largestMessage {
		return nil, "", errors.New("the message is too large")
	}
	command, err = decodeFrame(string(message))
	if err != nil {
		return nil, protocolError(err), nil
	}
	return command, "", nil
}

func (t webTransport) write(frame string) error {
	messageType := websocket.MessageBinary
	if utf8.ValidString(frame) {
		messageType = websocket.MessageText
	}
	return t.connection.Write(context.Background(), messageType, []byte(frame))
}

// A respTransport carries frames back to back, so nothing can be read after one that is malformed.
type respTransport struct {
	socket net.Conn
	reader *bufio.Reader
}

func newRESPTransport(socket net.Conn) respTransport {
	return respTransport{socket, bufio.NewReader(socket)}
}

func (t respTransport) read() (command []string, refusal string, err error) {
	command, err = readCommand(t.reader)
	if errors.Is(err, errNotACommand) {
		return nil, protocolError(err), err
	}
	return command, "", err
}

func (t respTransport) write(frame string) error {
	_, err := io.WriteString(t.socket, frame)
	return err
}
