package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"recached/replay"
)

const (
	// keysPerBatch is how many keys are asked for in one round trip.
	keysPerBatch = 2000
	// maxReadBytes limits the memory for the keys and values of one Read.
	maxReadBytes = 512 << 20
)

var errTooMuch = fmt.Errorf("the keys that were asked for hold over %d MiB, which is the limit", maxReadBytes>>20)

// Keys is what a server told of the keys that it was asked for.
type Keys struct {
	// State has the keys that were read. It leaves out those that the server does not have.
	State replay.State
	// Refused has the server's reply for each key that it would not let us read, as outside a token's scope.
	// These keys are not known to be absent.
	Refused map[string]string
	// Unlisted are the patterns for which the server would not list its keys, as when it uses tokens.
	// Of the keys that they cover, only those given by name were read.
	Unlisted []string
}

// A reading is a call of [Conn.Read] in progress.
type reading struct {
	Keys
	conn *Conn
	at   time.Time
	// wanted has the keys to read.
	wanted map[string]bool
	// bytes is roughly the memory taken so far.
	bytes int
}

// A typedKey is a key that exists, with its type.
type typedKey struct{ name, valueType string }

// Read reads keys, and every key that a live query with one of the patterns would cover. It changes nothing.
// A key's expiry time is at plus the time that the server says it has left.
// It takes several round trips, so if other clients are writing, the values may be from different moments.
func (c *Conn) Read(ctx context.Context, keys, patterns []string, at time.Time) (Keys, error) {
	r := reading{conn: c, at: at, wanted: map[string]bool{}}
	r.State = replay.State{}
	for _, key := range keys {
		r.wanted[key] = true
	}
	if err := r.run(ctx, patterns); err != nil {
		return Keys{}, c.failedTo("read", err)
	}
	return r.Keys, nil
}

func (r *reading) run(ctx context.Context, patterns []string) error {
	if err := cmp.Or(ctx.Err(), context.Cause(r.conn.alive)); err != nil {
		return err
	}
	for _, pattern := range patterns {
		err := r.list(ctx, pattern)
		if errors.Is(err, errUnlisted) {
			r.Unlisted = append(r.Unlisted, pattern)
		} else if err != nil {
			return err
		}
	}
	// Each batch takes two round trips, since the command that reads a key depends on its type.
	for batch := range slices.Chunk(slices.Sorted(maps.Keys(r.wanted)), keysPerBatch) {
		existing, err := r.readTypes(ctx, batch)
		if err != nil {
			return err
		}
		if err := r.readValues(ctx, existing); err != nil {
			return err
		}
	}
	return r.conn.checkInStep(ctx)
}

func (r *reading) readTypes(ctx context.Context, keys []string) (existing []typedKey, err error) {
	frames := make([]string, len(keys))
	for i, key := range keys {
		frames[i] = command("TYPE", key)
	}
	err = r.conn.askEach(ctx, shortReply, frames, func(i int, given answer) error {
		if given.kind != statusKind {
			return r.noteRefusal(keys[i], given)
		}
		if given.text != "none" {
			existing = append(existing, typedKey{name: keys[i], valueType: given.text})
		}
		return r.count(given)
	})
	return existing, err
}

func (r *reading) readValues(ctx context.Context, keys []typedKey) error {
	var frames []string
	for _, key := range keys {
		frames = append(frames, readCommand(key), command("PTTL", key.name))
	}
	var contents answer
	return r.conn.askEach(ctx, longReply, frames, func(i int, given answer) error {
		if i%2 == 0 {
			contents = given
			return r.count(given)
		}
		return r.add(keys[i/2], contents, given)
	})
}

// add puts a key into the state, given the answers to its [readCommand] and to PTTL.
func (r *reading) add(key typedKey, contents, timeToLive answer) error {
	const noSuchKey = -2
	if contents.kind == errorKind {
		return r.noteRefusal(key.name, contents)
	}
	if timeToLive.kind != integerKind {
		return r.noteRefusal(key.name, timeToLive)
	}
	millisLeft, _ := strconv.ParseInt(timeToLive.text, 10, 64) // The parser has checked it.
	if contents.kind == nullKind || millisLeft == noSuchKey {
		return nil // It was deleted, or it expired, while it was being read.
	}
	value, fits := r.valueFrom(key.valueType, contents)
	if !fits {
		return r.noteRefusal(key.name, contents)
	}
	if millisLeft >= 0 { // PTTL is negative for a key that does not expire.
		value.Deadline = uint64(max(r.at.UnixMilli(), 0)) + uint64(max(millisLeft, 1))
	}
	r.State[key.name] = value.Canonical()
	return nil
}

// noteRefusal takes an answer that says nothing of a key's value. Unless the key is out of bounds, that is an error.
func (r *reading) noteRefusal(key string, given answer) error {
	if !given.raw().isForbidden() {
		return fmt.Errorf("key %q: %w", r.conn.secrets.hide(key), r.conn.unexpected(given))
	}
	if r.Refused == nil {
		r.Refused = map[string]string{}
	}
	r.Refused[key] = r.conn.secrets.reply(given).Text
	return r.count(given)
}

func (r *reading) count(given answer) error {
	r.bytes += given.size()
	if r.bytes > maxReadBytes {
		return errTooMuch
	}
	return nil
}
