// Package server reads keys from a Recached or Redis server over RESP, with read commands only.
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
)

const batchSize = 500

// A Query says where to read and what.
type Query struct {
	// URL is redis://host:port, rediss://host:port or host:port.
	URL      string
	Password string
	// Keys are read, and so is every key that one of the Patterns covers.
	Keys, Patterns []string
	// At is the time from which the keys' time to live is counted.
	At time.Time
}

// ErrURL means that the URL is not one of a RESP server.
var ErrURL = errors.New("expected redis://host:port, rediss://host:port or host:port")

// Read returns what the server holds. It is not one moment's view if others are writing.
func Read(ctx context.Context, query Query) (replay.State, error) {
	if !strings.Contains(query.URL, "://") {
		query.URL = "redis://" + query.URL
	}
	options, err := redis.ParseURL(query.URL)
	if err != nil {
		return nil, ErrURL
	}
	if query.Password != "" {
		options.Password = query.Password
	}
	options.Protocol, options.DisableIdentity, options.ContextTimeoutEnabled = 2, true, true
	options.MaxRetries, options.DialerRetries = -1, 1
	logging.Disable() // the library would print each failure that it also returns
	client := redis.NewClient(options)
	defer client.Close()

	state := replay.State{}
	keys, err := list(ctx, client, query)
	for batch := range slices.Chunk(keys, batchSize) {
		if err == nil {
			err = readBatch(ctx, client, batch, query.At, state)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("read the server at %s: %w", options.Addr, err)
	}
	return state, nil
}

func list(ctx context.Context, client *redis.Client, query Query) ([]string, error) {
	keys := slices.Clone(query.Keys)
	if err := client.Ping(ctx).Err(); err != nil {
		return nil, err
	}
	for _, pattern := range query.Patterns {
		// Servers differ in their globs, but all agree on a plain prefix.
		prefix := pattern[:strings.IndexAny(pattern+"*", `*?[\`)]
		scan := client.Scan(ctx, 0, prefix+"*", 1000).Iterator()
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

func readBatch(ctx context.Context, client *redis.Client, keys []string, at time.Time, state replay.State) error {
	pipe := client.Pipeline()
	types, lives := make([]*redis.StatusCmd, len(keys)), make([]*redis.Cmd, len(keys))
	for i, key := range keys {
		types[i], lives[i] = pipe.Type(ctx, key), pipe.Do(ctx, "PTTL", key)
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	contents := make([]*redis.Cmd, len(keys))
	for i, key := range keys {
		contents[i] = ask(ctx, pipe, types[i].Val(), key)
	}
	_, _ = pipe.Exec(ctx) // each reply carries its own error
	for i, key := range keys {
		value, err := content(types[i].Val(), contents[i])
		if errors.Is(err, redis.Nil) {
			continue
		} else if err != nil {
			return fmt.Errorf("key %q: %w", key, err)
		}
		if left, err := lives[i].Int64(); err == nil && left >= 0 {
			value.Deadline = uint64(max(at.UnixMilli(), 0)) + uint64(max(left, 1))
		}
		state[key] = value.Normal()
	}
	return nil
}

// ask queues the command that reads a key, and returns nil for a type that a cache cannot hold.
func ask(ctx context.Context, pipe redis.Pipeliner, kind, key string) *redis.Cmd {
	switch kind {
	case "string":
		return pipe.Do(ctx, "GET", key)
	case "json":
		return pipe.Do(ctx, "JGET", key)
	case "hash":
		return pipe.Do(ctx, "HGETALL", key)
	case "list":
		return pipe.Do(ctx, "LRANGE", key, 0, -1)
	case "set":
		return pipe.Do(ctx, "SMEMBERS", key)
	case "zset":
		return pipe.Do(ctx, "ZRANGE", key, 0, -1, "WITHSCORES")
	}
	return nil
}

func content(kind string, reply *redis.Cmd) (value replay.Value, err error) {
	switch value.Type = kind; {
	case kind == "none":
		err = redis.Nil
	case kind == "string" || kind == "json":
		value.Text, err = reply.Text()
	case reply != nil:
		value.Items, err = reply.StringSlice()
	}
	return value, err
}
