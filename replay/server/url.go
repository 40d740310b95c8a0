package server

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	neturl "net/url"
	"regexp"
	"strconv"
	"strings"
)

// ErrURL means that a server's URL does not have one of the accepted forms.
var ErrURL = errors.New("expected ws://host:port, wss://host:port, redis://host:port, rediss://host:port or host:port")

// defaultPorts has the schemes that connect over TCP.
var defaultPorts = map[string]string{"redis": "6379", "rediss": "6379", "ws": "80", "wss": "443"}

var secretOption = regexp.MustCompile(`(?i)token|pass|secret|key`)

// An endpoint is what a URL says about how to connect.
type endpoint struct {
	network, address string
	// tls is nil if the connection is not encrypted.
	tls *tls.Config
	// syncURL is the WebSocket's URL without a user or password. It is empty for the Redis port.
	syncURL        string
	user, password string
	database       uint64
	// querySecrets are the options in the URL that look like credentials, such as a proxy may want.
	querySecrets []string
}

// IsSyncURL reports whether a URL is for the server's WebSocket port, by starting with ws:// or wss://.
func IsSyncURL(url string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(url), "://")
	return found && (scheme == "ws" || scheme == "wss")
}

// Address returns a URL for showing, without its user, password or query.
// It returns "(invalid URL)" if it cannot tell which part is the password.
func Address(url string) string {
	parsed, err := splitURL(url)
	if err != nil {
		return "(invalid URL)"
	}
	address := parsed.Host + parsed.EscapedPath()
	if !strings.Contains(url, "://") {
		return address
	}
	return parsed.Scheme + "://" + address
}

// splitURL returns none of the standard library's errors, because they quote the URL with its password.
func splitURL(url string) (*neturl.URL, error) {
	if !strings.Contains(url, "://") {
		url = "redis://" + url
	}
	parsed, err := neturl.Parse(url)
	if err == nil && !hasSpiltPassword(parsed) {
		return parsed, nil
	}
	if strings.Contains(url, "@") {
		return nil, fmt.Errorf("%w, with any special character in the password percent-encoded", ErrURL)
	}
	return nil, ErrURL
}

// hasSpiltPassword finds a password whose unescaped / ? or # has made the rest of it parse as another part.
func hasSpiltPassword(url *neturl.URL) bool {
	if url.Scheme == "unix" {
		return false
	}
	firstOption, _, _ := strings.Cut(url.RawQuery, "=")
	// A WebSocket's path may have a segment such as /@team.
	path := strings.ReplaceAll(url.EscapedPath(), "/@", "/")
	return strings.Contains(path+firstOption+url.Fragment, "@")
}

func parseEndpoint(url string) (endpoint, error) {
	parsed, err := splitURL(url)
	if err != nil {
		return endpoint{}, err
	}
	target := endpoint{user: parsed.User.Username()}
	target.password, _ = parsed.User.Password()
	for name, values := range parsed.Query() {
		if secretOption.MatchString(name) {
			target.querySecrets = append(target.querySecrets, values...)
		}
	}
	host := cmp.Or(parsed.Hostname(), "localhost")
	defaultPort, usesTCP := defaultPorts[parsed.Scheme]
	switch {
	case usesTCP:
		target.network = "tcp"
		target.address = net.JoinHostPort(host, cmp.Or(parsed.Port(), defaultPort))
	case parsed.Scheme == "unix" && strings.TrimSpace(parsed.Path) != "":
		target.network = "unix"
		target.address = parsed.Path
	case parsed.Scheme == "http" || parsed.Scheme == "https":
		return endpoint{}, fmt.Errorf("%w; the server has no HTTP API, so write %s:// in place of %s://",
			ErrURL, strings.Replace(parsed.Scheme, "http", "ws", 1), parsed.Scheme)
	default:
		return endpoint{}, ErrURL
	}
	if parsed.Scheme == "rediss" || parsed.Scheme == "wss" {
		target.tls = &tls.Config{ServerName: host}
	}
	if !IsSyncURL(url) {
		err := target.takeRedisOptions(parsed)
		return target, err
	}
	if parsed.Hostname() == "" {
		return endpoint{}, ErrURL
	}
	parsed.User = nil
	target.syncURL = parsed.String()
	return target, nil
}

// takeRedisOptions ignores the options that only tune a client, such as dial_timeout, so that an app's URL
// can be used as it is.
func (e *endpoint) takeRedisOptions(url *neturl.URL) (err error) {
	options := url.Query()
	if e.tls != nil {
		e.tls.InsecureSkipVerify, _ = strconv.ParseBool(options.Get("skip_verify"))
	}
	database := options.Get("db")
	if database == "" && e.network == "tcp" {
		database = strings.Trim(url.Path, "/")
	}
	e.database, err = strconv.ParseUint(cmp.Or(database, "0"), 10, 32)
	if err != nil {
		return fmt.Errorf("%w; only a database's number may follow the port", ErrURL)
	}
	return nil
}
