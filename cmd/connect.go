package cmd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"recached/replay/server"
)

// The secrets come from the environment, so that they are in no shell history, process list or suggested command.
const (
	passwordVariable = "RECACHED_PASSWORD"
	tokenVariable    = "RECACHED_TOKEN"
)

// noOrigin is the value of --server-origin that leaves the header out.
const noOrigin = "none"

// connectFlags say which running server to connect to, and how.
type connectFlags struct {
	url, origin string
	getenv      func(string) string
}

// register adds the flags. serverHelp says what the command does with the server, and names the value as `URL`.
func (f *connectFlags) register(command *cobra.Command, serverHelp string) {
	command.Flags().StringVar(&f.url, "server", "", serverHelp)
	command.Flags().StringVar(&f.origin, "server-origin", "",
		"the `ORIGIN` to present to a ws:// or wss:// server in place of the cache's own, or "+noOrigin)
}

// args repeats the flags that were given, for a suggested command. It leaves out any secret in the URL.
func (f *connectFlags) args() (args []string) {
	if f.url != "" {
		args = append(args, "--server", server.Address(f.url))
	}
	if f.origin != "" {
		args = append(args, "--server-origin", f.origin)
	}
	return args
}

// dial connects and logs in. Its errors say which variable or flag to set.
func (f *connectFlags) dial(ctx context.Context, cacheOrigin string) (*server.Conn, error) {
	origin, err := f.originHeader(cacheOrigin)
	if err != nil {
		return nil, err
	}
	conn, err := server.Dial(ctx, server.Config{
		URL:      f.url,
		Password: f.getenv(passwordVariable),
		Token:    f.getenv(tokenVariable),
		Origin:   origin,
	})
	switch {
	case err == nil:
		return conn, nil
	case errors.Is(err, server.ErrURL):
		return nil, usageError("--server: %w", err)
	case errors.Is(err, server.ErrPassword):
		return nil, fmt.Errorf("%w. Put the server's password in $%s", err, passwordVariable)
	case errors.Is(err, server.ErrToken):
		return nil, fmt.Errorf("%w. Put a sync token that covers this user's keys in $%s", err, tokenVariable)
	case errors.Is(err, server.ErrOrigin) && origin != "":
		return nil, fmt.Errorf("%w. Give one that it allows with --server-origin, or send none with --server-origin %s",
			err, noOrigin)
	case errors.Is(err, server.ErrOrigin):
		return nil, fmt.Errorf("%w. If a proxy wants the app's, give it with --server-origin", err)
	}
	return nil, fmt.Errorf("%w. Check the address: by default, ws:// is port 6380 and redis:// is port 6379", err)
}

// originHeader returns the Origin header to send, or "" for none. By default it is what the app's page would send.
func (f *connectFlags) originHeader(cacheOrigin string) (string, error) {
	switch {
	case f.origin == "" && (strings.HasPrefix(cacheOrigin, "http://") || strings.HasPrefix(cacheOrigin, "https://")):
		return cacheOrigin, nil
	case f.origin == "" || f.origin == noOrigin:
		return "", nil
	case !strings.Contains(f.origin, "://"):
		return "", usageError("--server-origin must be an origin such as https://app.example.com, or %s", noOrigin)
	}
	return strings.TrimSuffix(f.origin, "/"), nil
}
