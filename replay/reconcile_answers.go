package replay

import (
	"fmt"
	"slices"

	"recached/internal/words"
	"recached/replay/internal/engine"
)

// The server's default limits on live queries.
const (
	maxLiveQueries  = 64
	maxKeysPerQuery = 10_000
)

// sdkRules say how a range of the SDK's releases handles live queries.
type sdkRules struct {
	// name bounds those releases, for a sentence such as "an SDK before 0.4".
	name           string
	oldest, newest release
}

func (r sdkRules) sendsQueriesFirst() bool   { return r.newest < firstToSendOutboxFirst }
func (r sdkRules) removesUnlistedKeys() bool { return r.oldest >= firstToRemoveUnlistedKeys }

// possibleRules returns the rules that the SDK may follow, newest first. There is at least one set.
func (s SDK) possibleRules() []sdkRules {
	all := []sdkRules{
		{oldest: firstToSendOutboxFirst, newest: anyLaterRelease},
		{name: "before 0.4", oldest: firstToRemoveUnlistedKeys, newest: firstToSendOutboxFirst - 1},
		{name: "before 0.3.3", oldest: 0, newest: firstToRemoveUnlistedKeys - 1},
	}
	return slices.DeleteFunc(all, func(rules sdkRules) bool { return rules.newest < s.oldest || s.newest < rules.oldest })
}

// answers are how one release of the server answers the live queries of one release of the SDK.
type answers struct {
	sdk   sdkRules
	rules serverRules
	// with names the releases that are older than the newest possible ones. It is "" for those.
	with   string
	server Server
	// after is what the server holds once it has had the outbox. That is what counts even if the queries go first,
	// because the server then reports each write's result to the live query.
	after State
	// fates holds the fates of the pending writes, by the keys that they name.
	fates map[string][]Fate
	// isBlocked is set if a write makes the server close the connection.
	isBlocked bool
	// whole are the patterns that get all of their keys, and cut those that get only some.
	whole, cut []string
	limitNotes []string
}

func (c *Cache) answerQueries(patterns []string, server Server, rules serverRules) answers {
	forecast, _ := c.simulate(server, rules)
	a := answers{rules: rules, server: server, after: forecast.Server, fates: map[string][]Fate{}}
	a.isBlocked = forecast.Count(Blocks) > 0
	for i, fate := range forecast.Fates {
		for _, key := range c.Pending[i].Keys {
			a.fates[key] = append(a.fates[key], fate)
		}
	}
	for _, pattern := range patterns {
		a.addQuery(pattern)
	}
	return a
}

// addQuery applies the server's default limits to one live query.
func (a *answers) addQuery(pattern string) {
	matches := 0
	for key := range a.after {
		if Covers(pattern, key) {
			matches++
		}
	}
	note := func(format string, args ...any) { a.limitNotes = append(a.limitNotes, fmt.Sprintf(format, args...)) }
	switch {
	case len(a.whole)+len(a.cut) == maxLiveQueries:
		note("the server would refuse the live query %s, because by default it allows only %d",
			words.Quote(pattern), maxLiveQueries)
	case matches <= maxKeysPerQuery:
		a.whole = append(a.whole, pattern)
	case a.rules.isEarly:
		a.cut = append(a.cut, pattern)
		note("the live query %s matches %s, and the server would send any %s of them, with no error",
			words.Quote(pattern), words.Count(matches, "key"), words.Number(maxKeysPerQuery))
	default:
		note("the server would refuse the live query %s, because it matches %s and the default limit is %s; "+
			"it would update no key", words.Quote(pattern), words.Count(matches, "key"), words.Number(maxKeysPerQuery))
	}
}

func (a *answers) notes() (notes []string) {
	switch {
	case a.sdk.sendsQueriesFirst() && len(a.fates) > 0:
		notes = append(notes, "the live queries go before the outbox, "+
			"so the app shows the server's older values until its own writes have run")
	case a.isBlocked:
		notes = append(notes, "a pending write is too large to send, and the live queries are queued behind it; "+
			"none would be answered until that write is removed or the server's limit is raised")
	}
	if a.isBlocked && a.sdk.sendsQueriesFirst() {
		notes = append(notes, "a pending write is too large to send, so the writes behind it never run")
	}
	return append(notes, a.limitNotes...)
}

func (a *answers) covers(key string) bool { return anyCovers(a.whole, key) || anyCovers(a.cut, key) }

func anyCovers(patterns []string, key string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Covers(pattern, key) })
}

// action says what finally happens to a key that a live query covers.
func (a *answers) action(key string, local *Value) (action, reason string) {
	remote := a.after.Lookup(key)
	staysQueued := slices.Contains(a.fates[key], Blocks) || slices.Contains(a.fates[key], Waits)
	ownWriteRuns := slices.Contains(a.fates[key], Runs)
	ownWriteDeletes := ownWriteRuns && remote == nil && a.server.Keys.Lookup(key) != nil
	mayBeLeftOut := !anyCovers(a.whole, key) && !ownWriteRuns && remote != nil
	switch {
	case staysQueued && !a.sdk.sendsQueriesFirst():
		return actionProtected, ""
	case a.server.Unread[key]:
		return actionUnknown, "the server's value could not be read"
	case mayBeLeftOut && (a.sdk.removesUnlistedKeys() || !local.Agrees(remote)):
		return actionUnknown, "the server sends only some of the keys"
	case local.Agrees(remote):
		return actionUnchanged, ""
	case remote == nil && (a.sdk.removesUnlistedKeys() || ownWriteDeletes):
		return actionRemoved, ""
	case remote == nil:
		return actionUnchanged, "an SDK before 0.3.3 keeps a key that the server lacks"
	case remote.Type != engine.String && a.rules.isEarly:
		return actionUnchanged, "this server sends the values of strings only"
	case local == nil:
		return actionAdded, ""
	}
	return actionReplaced, ""
}
