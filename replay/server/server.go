// Package server reads keys from a Recached or Redis server, so that a cache can be compared with them.
// It connects to the server's Redis port, not its WebSocket port, and sends no command that changes a key.
package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"recached/replay"
	"recached/replay/internal/engine"
)

const (
	// keysPerBatch is how many keys are asked for in one round trip.
	keysPerBatch = 500
	// keysPerScan is how many keys the server is asked to look at in one SCAN.
	keysPerScan = 1000
)

// A Query says which server to read, and which of its keys.
type Query struct {
	// URL is redis://host:port, rediss://host:port (with TLS) or host:port.
	URL string
	// Password, if set, is used in place of one in the URL.
	Password string
	// Keys are read, and so is every key that a live query with one of the Patterns would cover.
	Keys, Patterns []string
	// At is the time being checked. A key's expiry time is At plus the time that the server says it has left.
	At time.Time
}

// ErrURL means that [Query.URL] does not have one of the accepted forms.
var ErrURL = errors.New("expected redis://host:port, rediss://host:port or host:port")

// Read returns the keys that a query asks for, leaving out those that the server does not have.
// It takes several round trips, so if other clients are writing, the values may be from different moments.
func Read(ctx context.Context, query Query) (replay.State, error) {
	options, err := clientOptions(query)
	if err != nil {
		return nil, err
	}
	logging.Disable() // otherwise the library prints each error as well as returning it
	client := redis.NewClient(options)
	defer client.Close()

	state, err := readKeys(ctx, client, query)
	if err != nil {
		return nil, fmt.Errorf("read the server at %s: %w", options.Addr, err)
	}
	return state, nil
}

func clientOptions(query Query) (*redis.Options, error) {
	url := query.URL
	if !strings.Contains(url, "://") {
		url = "redis://" + url
	}
	options, err := redis.ParseURL(url)
	if err != nil {
		return nil, ErrURL // the library's error could quote a password in the URL
	}
	if query.Password != "" {
		options.Password = query.Password
	}
	options.Protocol = 2           // in RESP2, every collection comes as a flat array
	options.DisableIdentity = true // do not send CLIENT SETINFO
	options.ContextTimeoutEnabled = true
	options.MaxRetries = -1 // never send a command again
	options.DialerRetries = 1
	return options, nil
}

func readKeys(ctx context.Context, client *redis.Client, query Query) (replay.State, error) {
	// The ping reports a wrong address or password even if there is no key to read.
	if err := client.Ping(ctx).Err(); err != nil {
		return nil, err
	}
	keys, err := listKeys(ctx, client, query)
	if err != nil {
		return nil, err
	}
	state := replay.State{}
	for batch := range slices.Chunk(keys, keysPerBatch) {
		if err := readBatch(ctx, client, batch, query.At, state); err != nil {
			return nil, err
		}
	}
	return state, nil
}

// listKeys returns the query's keys and the server's keys that its patterns cover, sorted and without repeats.
func listKeys(ctx context.Context, client *redis.Client, query Query) ([]string, error) {
	keys := slices.Clone(query.Keys)
	for _, pattern := range query.Patterns {
		// Redis and Recached read patterns differently. So the server is asked only for a prefix, which they
		// read alike, and the whole pattern is applied here.
		scan := client.Scan(ctx, 0, literalPrefix(pattern)+"*", keysPerScan).Iterator()
		for key := range scan.Vals(ctx) {
			if replay.Covers(pattern, key) {
				keys = append(keys, key)
			}
		}
		if err := scan.Err(); err != nil {
			return nil, err
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys), nil
}

// literalPrefix returns a pattern up to the first character that has a special meaning to either kind of server.
func literalPrefix(pattern string) string {
	end := strings.IndexAny(pattern, `*?[\`)
	if end < 0 {
		return pattern
	}
	return pattern[:end]
}

// readBatch adds some keys to state. It takes two round trips, since the command that reads a key depends on its type.
func readBatch(ctx context.Context, client *redis.Client, keys []string, at time.Time, state replay.State) error {
	pipeline := client.Pipeline()
	types := make([]*redis.StatusCmd, len(keys))
	timesToLive := make([]*redis.Cmd, len(keys))
	for i, key := range keys {
		types[i] = pipeline.Type(ctx, key)
		timesToLive[i] = pipeline.Do(ctx, "PTTL", key)
	}
	if _, err := pipeline.Exec(ctx); err != nil {
		return err
	}

	contents := make([]*redis.Cmd, len(keys))
	for i, key := range keys {
		contents[i] = queueRead(ctx, pipeline, types[i].Val(), key)
	}
	_, _ = pipeline.Exec(ctx) // each reply carries its own error, which is checked below

	for i, key := range keys {
		value, err := valueFromReply(types[i].Val(), contents[i])
		if errors.Is(err, redis.Nil) {
			continue
		}
		if err != nil {
			return fmt.Errorf("key %q: %w", key, err)
		}
		millisLeft, err := timesToLive[i].Int64()
		if err == nil && millisLeft >= 0 { // PTTL is negative for a key that does not expire
			value.Deadline = uint64(max(at.UnixMilli(), 0)) + uint64(max(millisLeft, 1))
		}
		state[key] = value.Canonical()
	}
	return nil
}

// queueRead adds the command that reads a key to the pipeline.
// It returns nil for a missing key, and for a type that a cache cannot hold.
func queueRead(ctx context.Context, pipeline redis.Pipeliner, valueType, key string) *redis.Cmd {
	switch valueType {
	case engine.String:
		return pipeline.Do(ctx, "GET", key)
	case engine.JSON:
		return pipeline.Do(ctx, "JGET", key)
	case engine.Hash:
		return pipeline.Do(ctx, "HGETALL", key)
	case engine.List:
		return pipeline.Do(ctx, "LRANGE", key, 0, -1)
	case engine.Set:
		return pipeline.Do(ctx, "SMEMBERS", key)
	case engine.ZSet:
		return pipeline.Do(ctx, "ZRANGE", key, 0, -1, "WITHSCORES")
	}
	return nil
}

// valueFromReply converts the reply to the command from [queueRead]. The error is [redis.Nil] for a missing key.
// A key of a type that a cache cannot hold gets a value that has only its Type.
func valueFromReply(valueType string, reply *redis.Cmd) (value replay.Value, err error) {
	value.Type = valueType
	switch {
	case valueType == "none":
		err = redis.Nil
	case valueType == engine.String || valueType == engine.JSON:
		value.Text, err = reply.Text()
	case reply != nil:
		value.Items, err = reply.StringSlice()
	}
	return value, err
}
