package server

import (
	"bufio"
	"cmp"
	"context"
	"time"
)

// A Config says which server to connect to, and how to log in.
type Config struct {
	// URL is ws://host:port or wss://host:port for the WebSocket port. For the Redis port it is redis://host:port,
	// rediss://host:port, unix:///path or host:port.
	URL string
	// Password, if set, is used in place of one in the URL.
	Password string
	// Token is a sync token. Only the WebSocket port uses it.
	Token string
	// Origin is the WebSocket's Origin header. If it is empty, none is sent.
	Origin string
}

// Dial connects, logs in and checks that the server is ready. The context governs only this call.
// A password or token that the server has no use for is no error.
func Dial(ctx context.Context, config Config) (*Conn, error) {
	target, err := parseEndpoint(config.URL)
	if err != nil {
		return nil, err
	}
	hidden := append(secrets{config.Password, config.Token, target.password}, target.querySecrets...)
	c := newConn(hidden.address(config.URL), hidden)
	if err := c.connect(ctx, target, config.Origin); err != nil {
		return nil, c.failedTo("connect to", err)
	}
	go c.receive()
	target.password = cmp.Or(config.Password, target.password)
	if err := c.logIn(ctx, target, config.Token); err != nil {
		c.Close()
		return nil, c.failedTo("connect to", err)
	}
	return c, nil
}

func (c *Conn) connect(ctx context.Context, target endpoint, origin string) (err error) {
	// A timer is used and not a deadline, which the dialer could report before the context does.
	limited, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(c.patience, func() { cancel(c.stalled()) })
	defer timer.Stop()

	c.socket, err = openSocket(limited, target)
	if err == nil && target.syncURL == "" {
		c.transport = &redisTransport{socket: c.socket, input: bufio.NewReaderSize(c.socket, chunkBytes)}
	} else if err == nil {
		c.transport, err = handshake{socket: c.socket, origin: origin, secrets: c.secrets}.open(limited, target.syncURL)
	}
	err = cmp.Or(ctx.Err(), context.Cause(limited), err)
	if err != nil && c.socket != nil {
		c.socket.Close()
	}
	return err
}
