// Package server talks to a Recached server on either of its ports, or to Redis. It reads keys, so that a cache can
// be compared with them, and delivers a cache's pending writes. Only [Conn.Send] can change a key.
//
// A server that makes no progress for ten seconds, floods the connection or breaks the protocol is an error.
// No error and no [Reply] holds the password or the token.
package server

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"recached/replay"
)

// A Query says which server to read, and which of its keys.
type Query struct {
	// URL has one of the forms that [Config] lists.
	URL string
	// Password, if set, is used in place of one in the URL.
	Password string
	// Keys are read, and so is every key that a live query with one of the Patterns would cover.
	Keys, Patterns []string
	// At is the time being checked. A key's expiry time is At plus the time that the server says it has left.
	At time.Time
	// Token and Origin are for the WebSocket port, as in [Config].
	Token, Origin string
}

// Read returns the keys that a query asks for, leaving out those that the server does not have.
// It takes several round trips, so if other clients are writing, the values may be from different moments.
//
// It fails if the server withholds a key or will not list a pattern's keys, since they would look absent.
// [Conn.Read] returns what can be read, and says what could not.
func Read(ctx context.Context, query Query) (replay.State, error) {
	conn, err := Dial(ctx, Config{URL: query.URL, Password: query.Password, Token: query.Token, Origin: query.Origin})
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	keys, err := conn.Read(ctx, query.Keys, query.Patterns, query.At)
	if err != nil {
		return nil, err
	}
	if len(keys.Refused) > 0 {
		key := slices.Min(slices.Collect(maps.Keys(keys.Refused)))
		return nil, conn.failedTo("read", fmt.Errorf("key %q: it answered %q", conn.secrets.hide(key), keys.Refused[key]))
	}
	if len(keys.Unlisted) > 0 {
		return nil, conn.failedTo("read", fmt.Errorf("pattern %q: %w", conn.secrets.hide(keys.Unlisted[0]), errUnlisted))
	}
	return keys.State, nil
}
