package server

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	neturl "net/url"

	"github.com/coder/websocket"
)

// maxHeaderBytes limits the server's answer to the WebSocket handshake.
const maxHeaderBytes = 256 << 10

// ErrOrigin means that the server answered the WebSocket handshake with HTTP 403, as it does to an Origin header
// that it does not allow.
var ErrOrigin = errors.New("it refused the connection with HTTP 403")

// A handshake is the one HTTP request that opens a WebSocket. It is made on a socket that is already open,
// so no redirect or proxy can lead anywhere else.
type handshake struct {
	socket  *socket
	origin  string
	secrets secrets
}

func (h handshake) open(ctx context.Context, url string) (transport, error) {
	stopWatching := context.AfterFunc(ctx, func() { h.socket.Close() })
	defer stopWatching()
	options := &websocket.DialOptions{HTTPClient: &http.Client{Transport: h}, HTTPHeader: http.Header{}}
	if h.origin != "" {
		options.HTTPHeader.Set("Origin", h.origin)
	}
	webSocket, _, err := websocket.Dial(ctx, url, options) //nolint:bodyclose // The library owns the body.
	if failure, isOurs := errors.AsType[*neturl.Error](err); isOurs {
		return nil, failure.Err // The wrapper quotes the URL's query.
	}
	if err != nil {
		return nil, errors.New(h.secrets.hide(err.Error()))
	}
	webSocket.SetReadLimit(-1) // The parser has its own limits.
	return &syncTransport{socket: h.socket, webSocket: webSocket, input: bufio.NewReaderSize(nil, chunkBytes)}, nil
}

// RoundTrip makes a handshake an [http.RoundTripper]. Any answer but an upgrade is an error.
func (h handshake) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := request.Write(h.socket); err != nil {
		return nil, err
	}
	limited := &io.LimitedReader{R: h.socket, N: maxHeaderBytes}
	input := bufio.NewReader(limited)
	start, err := input.Peek(1)
	switch {
	case isHangUp(err):
		return nil, errors.New("it closed the connection without an answer. This may be its Redis port and not " +
			"its WebSocket port (6380 by default), or it may need wss://")
	case err != nil:
		return nil, err
	case start[0] == errorKind:
		return nil, errors.New("this is its Redis port, not its WebSocket port (6380 by default)")
	}
	response, err := http.ReadResponse(input, request)
	if err != nil {
		return nil, errors.New("its answer is not HTTP, so this is not its WebSocket port, or it needs wss://")
	}
	if response.StatusCode != http.StatusSwitchingProtocols {
		return nil, h.explainRefusal(response)
	}
	limited.N = math.MaxInt64
	response.Body = upgraded{Reader: input, WriteCloser: h.socket}
	return response, nil
}

// upgraded is the socket, with any bytes that were read along with the HTTP header.
type upgraded struct {
	io.Reader
	io.WriteCloser
}

func (h handshake) explainRefusal(response *http.Response) error {
	if response.StatusCode == http.StatusForbidden && h.origin == "" {
		return fmt.Errorf("%w; no Origin header was sent", ErrOrigin)
	}
	if response.StatusCode == http.StatusForbidden {
		return fmt.Errorf("%w; it may not allow the origin %q", ErrOrigin, h.origin)
	}
	location, err := response.Location()
	if err == nil && response.StatusCode/100 == 3 {
		return fmt.Errorf("it redirects to %s, which was not followed, to keep any password and token safe",
			h.secrets.hide(Address(location.String())))
	}
	return fmt.Errorf("it answered HTTP %s and opened no WebSocket; check the port and the path, "+
		"and whether it needs wss://", h.secrets.hide(response.Status))
}
