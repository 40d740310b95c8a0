package chrome

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// consentTime is how long a browser may wait for its user to allow the connection.
const consentTime = time.Minute

// lenient accepts the half surrogate pairs that a page's title can hold.
var lenient = jsontext.AllowInvalidUTF8(true)

// direct ignores proxy settings, so that a cache's rows never pass through one.
var direct = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// ErrAddress means that the text names no DevTools endpoint.
var ErrAddress = errors.New("expected a port, host:port, or an http:// or ws:// URL")

// Dial connects to a browser at a port, a host and port, or a URL.
func Dial(ctx context.Context, address string) (*Conn, error) {
	if _, err := strconv.ParseUint(address, 10, 16); err == nil {
		address = "127.0.0.1:" + address
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	endpoint, err := url.Parse(address)
	if err != nil || endpoint.Port() == "" && endpoint.Scheme == "http" || endpoint.Host == "" {
		return nil, ErrAddress
	}
	if !strings.HasPrefix(endpoint.Path, "/devtools/browser") && (endpoint.Path == "" || strings.HasPrefix(endpoint.Scheme, "http")) {
		if err := discover(ctx, endpoint); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, consentTime)
	defer cancel()
	socket, _, err := websocket.Dial(ctx, endpoint.String(), &websocket.DialOptions{HTTPClient: direct}) //nolint:bodyclose // the socket owns it
	if err != nil {
		return nil, err
	}
	return newConn(socket), nil
}

// discover asks the browser for its socket's path, and keeps the host that the user gave.
func discover(ctx context.Context, endpoint *url.URL) error {
	ctx, cancel := context.WithTimeout(ctx, patience/3)
	defer cancel()
	endpoint.Scheme, endpoint.Path = strings.Replace(endpoint.Scheme, "ws", "http", 1), "/json/version"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint.String(), nil)
	if err != nil {
		return err
	}
	response, err := direct.Do(request)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound { // as when debugging was turned on in chrome://inspect
		endpoint.Path = "/devtools/browser"
		return nil
	}
	var version struct {
		Socket string `json:"webSocketDebuggerUrl"`
	}
	err = json.UnmarshalRead(io.LimitReader(response.Body, 1<<20), &version)
	socket, _ := url.Parse(version.Socket)
	if err != nil || socket == nil || socket.Path == "" {
		return fmt.Errorf("%s answers, but not as a browser does", endpoint.Host)
	}
	endpoint.Path = socket.Path
	return nil
}
