package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The values of [Reconciled.Action].
const (
	actionAdded     = "added"
	actionReplaced  = "replaced"
	actionRemoved   = "removed"
	actionUnchanged = "unchanged"
	actionProtected = "protected"
	actionUnknown   = "unknown"
)

// A Reconciliation is a forecast of how the server's answers to the app's live queries change the local keys.
type Reconciliation struct {
	// Keys holds every key, local or on the server, that a live query covers.
	Keys []Reconciled `json:"keys"`
	// Uncovered counts the local keys that no live query covers. A reconnect never updates them.
	Uncovered int `json:"uncovered"`
	// Notes say what is unusual about this reconnect, such as a query that the server would refuse.
	Notes []string `json:"notes"`
	// Otherwise lists what may happen to a key instead. Keys is for the newest releases that the SDK and the server
	// may be, and these are for the older ones.
	Otherwise []OtherAction `json:"otherwise,omitempty"`
}

// An OtherAction is what would happen to a key with an older SDK or server.
type OtherAction struct {
	Key    string `json:"key"`
	Action string `json:"action"`
	// With names those releases, as in "an SDK before 0.3.3".
	With string `json:"with"`
}

// Reconciled is what happens to one key that a live query covers.
type Reconciled struct {
	Key string `json:"key"`
	// Action is what happens to the local key: "added", "replaced", "removed", "unchanged", "protected" or "unknown".
	// A protected key is left alone because a write to it is still in the outbox when the server's answer arrives.
	Action string `json:"action"`
	// Reason explains an action that is unknown, or that leaves the two values different.
	Reason string `json:"reason,omitempty"`
	// Local and Server are the two values that are compared. Each is nil if that side does not have the key.
	Local  *Value `json:"local"`
	Server *Value `json:"server"`
	// Pending is set if a pending write names the key. That does not usually protect the key, because on an
	// ordinary reconnect the server answers the writes before the live queries.
	Pending bool `json:"pending"`
}

// Reconcile forecasts what live queries with the given patterns do to the local keys at the next reconnect.
// The argument server is what a server of any release holds before that reconnect.
func (c *Cache) Reconcile(sdk SDK, patterns []string, server State) Reconciliation {
	return c.ReconcileWith(sdk, patterns, Server{Keys: server})
}

// ReconcileWith is like [Cache.Reconcile], for a server of which more is known than its keys.
func (c *Cache) ReconcileWith(sdk SDK, patterns []string, server Server) Reconciliation {
	var r Reconciliation
	outcomes := c.possibleAnswers(sdk, patterns, server)
	r.Notes = notesOnAnswers(outcomes)
	newest := outcomes[0]

	local := c.State()
	allKeys := maps.Clone(local)
	for _, outcome := range outcomes {
		maps.Copy(allKeys, outcome.after)
	}
	for _, key := range allKeys.Keys() {
		result := Reconciled{Key: key, Local: local.Lookup(key), Server: newest.after.Lookup(key)}
		_, result.Pending = newest.fates[key]
		if server.Unread[key] {
			result.Server = nil
		}
		if newest.covers(key) {
			result.Action, result.Reason = newest.action(key, result.Local)
			r.Keys = append(r.Keys, result)
		} else if result.Local != nil {
			r.Uncovered++
		}
		r.addOtherActions(result, outcomes)
	}
	return r
}

// addOtherActions records each action that older releases would take on a key, and that no newer one would.
func (r *Reconciliation) addOtherActions(newest Reconciled, outcomes []answers) {
	seen := []string{cmp.Or(newest.Action, actionUnchanged)}
	for _, outcome := range outcomes[1:] {
		action := actionUnchanged
		if outcome.covers(newest.Key) {
			action, _ = outcome.action(newest.Key, newest.Local)
		}
		if !slices.Contains(seen, action) {
			seen = append(seen, action)
			r.Otherwise = append(r.Otherwise, OtherAction{newest.Key, action, outcome.with})
		}
	}
}

// possibleAnswers returns what happens for each pair of releases that the SDK and the server may be. The newest pair
// comes first, and then those in which only one of the two is older, so that a difference is put down to its cause.
func (c *Cache) possibleAnswers(sdk SDK, patterns []string, server Server) []answers {
	var single, double []answers
	for serverAge, rules := range server.Version.possibleRules() {
		onServer := c.answerQueries(patterns, server, rules)
		for sdkAge, sdkRules := range sdk.possibleRules() {
			var older []string
			if sdkAge > 0 {
				older = append(older, "an SDK "+sdkRules.name)
			}
			if serverAge > 0 {
				older = append(older, "a server "+rules.name)
			}
			outcome := onServer
			outcome.sdk = sdkRules
			outcome.with = strings.Join(older, " and ")
			if sdkAge > 0 && serverAge > 0 {
				double = append(double, outcome)
			} else {
				single = append(single, outcome)
			}
		}
	}
	return slices.Concat(single, double)
}

// notesOnAnswers returns the notes of every outcome once. A note that only older releases have says which they are.
func notesOnAnswers(outcomes []answers) (notes []string) {
	seen := map[string]bool{}
	for _, outcome := range outcomes {
		for _, note := range outcome.notes() {
			if seen[note] {
				continue
			}
			seen[note] = true
			if outcome.with != "" {
				note = fmt.Sprintf("possibly, with %s: %s", outcome.with, note)
			}
			notes = append(notes, note)
		}
	}
	return notes
}
