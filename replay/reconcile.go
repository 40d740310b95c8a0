package replay

import (
	"fmt"
	"maps"
	"slices"

	"recached/internal/words"
)

// The server's default limits on live queries.
const (
	maxLiveQueries  = 64
	maxKeysPerQuery = 10_000
)

// The values of [Reconciled.Action].
const (
	actionAdded     = "added"
	actionReplaced  = "replaced"
	actionRemoved   = "removed"
	actionUnchanged = "unchanged"
	actionProtected = "protected"
)

// A Reconciliation is a forecast of how the server's answers to the app's live queries change the local keys.
type Reconciliation struct {
	// Keys holds every key, local or on the server, that a live query covers.
	Keys []Reconciled `json:"keys"`
	// Uncovered counts the local keys that no live query covers. A reconnect never updates them.
	Uncovered int `json:"uncovered"`
	// Notes say what is unusual about this reconnect, such as a query that the server would refuse.
	Notes []string `json:"notes"`
}

// Reconciled is what happens to one key that a live query covers.
type Reconciled struct {
	Key string `json:"key"`
	// Action is what happens to the local key: "added", "replaced", "removed", "unchanged" or "protected".
	// A protected key is left alone because a write to it is still in the outbox when the server's answer arrives.
	Action string `json:"action"`
	// Local and Server are the two values that are compared. Each is nil if that side does not have the key.
	Local  *Value `json:"local"`
	Server *Value `json:"server"`
	// Pending is set if a pending write names the key. That does not usually protect the key, because on an
	// ordinary reconnect the server answers the writes before the live queries.
	Pending bool `json:"pending"`
}

// Reconcile forecasts what live queries with the given patterns do to the local keys at the next reconnect.
// The argument server is what the server holds before that reconnect.
func (c *Cache) Reconcile(sdk SDK, patterns []string, server State) Reconciliation {
	var r Reconciliation
	forecast := c.Reconnect(server)
	queriesGoFirst := sdk.newest < firstToSendOutboxFirst
	if queriesGoFirst {
		r.addNote("SDKs before 0.4 send their live queries before the outbox, and keep local keys that the server lacks")
	} else {
		server = forecast.Server
	}
	if forecast.Count(Blocks) > 0 {
		r.addNote("a pending write is too large to send, and the live queries are queued behind it; " +
			"none would be answered until that write is removed or the server's limit is raised")
	}
	patterns = r.acceptedPatterns(patterns, server)
	hasPendingWrite, hasUnsentWrite := c.keysOfPendingWrites(forecast)

	local := c.State()
	localAndServer := maps.Clone(local)
	maps.Copy(localAndServer, server)
	for _, key := range localAndServer.Keys() {
		result := Reconciled{Key: key, Local: local.Lookup(key), Server: server.Lookup(key), Pending: hasPendingWrite[key]}
		isCovered := slices.ContainsFunc(patterns, func(pattern string) bool { return Covers(pattern, key) })
		if !isCovered {
			if result.Local != nil {
				r.Uncovered++
			}
			continue
		}
		switch {
		case hasUnsentWrite[key] && !queriesGoFirst:
			result.Action = actionProtected
		case result.Local.Agrees(result.Server), result.Server == nil && queriesGoFirst:
			result.Action = actionUnchanged
		case result.Local == nil:
			result.Action = actionAdded
		case result.Server == nil:
			result.Action = actionRemoved
		default:
			result.Action = actionReplaced
		}
		r.Keys = append(r.Keys, result)
	}
	return r
}

// keysOfPendingWrites returns the keys that any pending write names, and those that are named by a write
// which would stay in the outbox.
func (c *Cache) keysOfPendingWrites(forecast Forecast) (all, unsent map[string]bool) {
	all = map[string]bool{}
	unsent = map[string]bool{}
	for i, fate := range forecast.Fates {
		for _, key := range c.Pending[i].Keys {
			all[key] = true
			if fate == Blocks || fate == Waits {
				unsent[key] = true
			}
		}
	}
	return all, unsent
}

func (r *Reconciliation) addNote(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// acceptedPatterns returns the live queries' patterns that a server with default limits would accept. It adds a note
// for each one that the server would refuse.
func (r *Reconciliation) acceptedPatterns(patterns []string, server State) (accepted []string) {
	for _, pattern := range patterns {
		matches := 0
		for key := range server {
			if Covers(pattern, key) {
				matches++
			}
		}
		switch {
		case len(accepted) == maxLiveQueries:
			r.addNote("the server would refuse the live query %s, because by default it allows only %d",
				words.Quote(pattern), maxLiveQueries)
		case matches > maxKeysPerQuery:
			r.addNote("the server would refuse the live query %s, because it matches %s and the default limit is %s; "+
				"it would update no key", words.Quote(pattern), words.Count(matches, "key"), words.Number(maxKeysPerQuery))
		default:
			accepted = append(accepted, pattern)
		}
	}
	return accepted
}
