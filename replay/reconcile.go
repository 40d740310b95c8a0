package replay

import (
	"fmt"
	"maps"
	"slices"

	"recached/internal/words"
)

// The server's default limits on live queries.
const (
	maxQueries   = 64
	maxQueryKeys = 10_000
)

// A Reconciliation is what the snapshots of the live queries do to the local keys.
type Reconciliation struct {
	Keys []Reconciled `json:"keys"`
	// Uncovered counts the local keys that no query covers, and which are never reconciled.
	Uncovered int      `json:"uncovered"`
	Notes     []string `json:"notes"`
}

// Reconciled is what becomes of one key that a live query covers.
type Reconciled struct {
	Key string `json:"key"`
	// Action is "added", "replaced", "removed", "unchanged" or "protected".
	Action string `json:"action"`
	Local  *Value `json:"local"`
	Server *Value `json:"server"`
	// Pending means that a queued write names the key. A snapshot that arrives while that write is
	// still queued leaves the key alone; on an ordinary reconnect the write is answered first.
	Pending bool `json:"pending"`
}

// Reconcile applies the snapshots for patterns, from a server that holds a state before the reconnect.
func (c *Cache) Reconcile(sdk SDK, patterns []string, server State) Reconciliation {
	var r Reconciliation
	forecast, local, isOld := c.Reconnect(server), c.State(), sdk.newest < firstDeferral
	if isOld {
		r.Notes = append(r.Notes, "before SDK 0.4 the queries go ahead of the outbox, and a snapshot removes nothing")
	} else {
		server = forecast.Server
	}
	if forecast.Count(Blocks) > 0 {
		r.Notes = append(r.Notes, "a frame blocks the queue, and the queries are sent behind it: no snapshot arrives until it is gone or the limit is raised")
	}
	patterns = r.accepted(patterns, server)
	pending, stillQueued := map[string]bool{}, map[string]bool{}
	for i := range c.Pending {
		for _, key := range c.Pending[i].Keys {
			pending[key] = true
			stillQueued[key] = stillQueued[key] || forecast.Fates[i] == Blocks || forecast.Fates[i] == Waits
		}
	}
	both := maps.Clone(local)
	maps.Copy(both, server)
	for _, key := range both.Keys() {
		k := Reconciled{Key: key, Action: "replaced", Local: local.Lookup(key), Server: server.Lookup(key), Pending: pending[key]}
		switch {
		case !slices.ContainsFunc(patterns, func(pattern string) bool { return Covers(pattern, key) }):
			if k.Local != nil {
				r.Uncovered++
			}
			continue
		case stillQueued[key] && !isOld:
			k.Action = "protected"
		case k.Local.Agrees(k.Server), k.Server == nil && isOld:
			k.Action = "unchanged"
		case k.Local == nil:
			k.Action = "added"
		case k.Server == nil:
			k.Action = "removed"
		}
		r.Keys = append(r.Keys, k)
	}
	return r
}

// accepted returns the patterns that the server answers with a snapshot.
func (r *Reconciliation) accepted(patterns []string, server State) (accepted []string) {
	for _, pattern := range patterns {
		keys := 0
		for key := range server {
			if Covers(pattern, key) {
				keys++
			}
		}
		switch {
		case len(accepted) == maxQueries:
			r.Notes = append(r.Notes, fmt.Sprintf("the server refuses %s, by default, as the 65th live query", words.Quote(pattern)))
		case keys > maxQueryKeys:
			r.Notes = append(r.Notes, fmt.Sprintf("the server refuses %s, by default, because it matches %s; it reconciles nothing", words.Quote(pattern), words.Count(keys, "key")))
		default:
			accepted = append(accepted, pattern)
		}
	}
	return accepted
}
