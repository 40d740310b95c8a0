package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"recached/replay"
)

const (
	// keysPerScan is how many keys the server is asked to look at in one SCAN.
	keysPerScan = "1000"
	// maxScans is enough for a server with ten million keys.
	maxScans = 10_000
	// maxListedKeys is a hundred times what a live query can hold.
	maxListedKeys = 1_000_000
)

var (
	errUnlisted    = errors.New("it does not let this connection list keys")
	errEndlessList = errors.New("its list of keys does not come to an end")
)

// redisEscapes makes Redis take literally the characters that are special only to it.
var redisEscapes = strings.NewReplacer(`[`, `\[`, `\`, `\\`)

// list adds the keys that a live query with this pattern covers to those that will be read.
//
// Recached's SCAN matches just as its live queries do, with the quirk that [replay.Covers] describes. Under that
// quirk no simpler pattern is sure to find more: "a*" misses "a*b", and "*" misses "*b". So the pattern goes as it is.
// Redis needs it escaped, and is not told apart from Recached: if the two forms differ, both are tried.
func (r *reading) list(ctx context.Context, pattern string) error {
	for _, form := range slices.Compact([]string{pattern, redisEscapes.Replace(pattern)}) {
		if err := r.scan(ctx, form, pattern); err != nil {
			return err
		}
	}
	return nil
}

func (r *reading) scan(ctx context.Context, form, pattern string) error {
	cursor := "0"
	seen := map[string]bool{}
	listed := 0
	for !seen[cursor] && len(seen) < maxScans {
		seen[cursor] = true
		next, keys, err := r.scanPage(ctx, form, cursor)
		if err != nil {
			return err
		}
		listed += len(keys)
		for _, key := range keys {
			r.bytes += len(key) // Repeats count too, or a server could go on with them for long.
			if replay.Covers(pattern, key) {
				r.wanted[key] = true
			}
		}
		switch {
		case listed > maxListedKeys:
			return fmt.Errorf("it lists over %d keys for the pattern %q", maxListedKeys, r.conn.secrets.hide(pattern))
		case r.bytes > maxReadBytes:
			return errTooMuch
		case next == "0":
			return nil
		}
		cursor = next
	}
	return errEndlessList
}

func (r *reading) scanPage(ctx context.Context, form, cursor string) (next string, keys []string, err error) {
	const maxCursorDigits = 20
	page, err := r.conn.askOne(ctx, longReply, "SCAN", cursor, "MATCH", form, "COUNT", keysPerScan)
	if err != nil {
		return "", nil, err
	}
	if page.kind == errorKind && page.raw().isForbidden() {
		return "", nil, errUnlisted
	}
	if len(page.items) == 2 && page.items[0].kind == stringKind && len(page.items[0].text) <= maxCursorDigits {
		if keys, ok := page.items[1].strings(); ok {
			return page.items[0].text, keys, nil
		}
	}
	return "", nil, r.conn.unexpected(page)
}
