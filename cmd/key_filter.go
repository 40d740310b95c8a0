package cmd

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"recached/internal/words"
	"recached/replay"
)

// A keyFilter is the --key flag of the commands that list rows.
type keyFilter struct{ patterns []string }

func (f *keyFilter) register(command *cobra.Command) {
	command.Flags().StringArrayVar(&f.patterns, "key", nil,
		"show only the keys that match `GLOB`, in which * is any text and ? is one byte; may be repeated")
}

// given returns the patterns. An empty one, as from an unset variable, counts as none.
func (f *keyFilter) given() []string {
	return slices.DeleteFunc(slices.Clone(f.patterns), func(pattern string) bool { return pattern == "" })
}

// acceptsAll reports whether no pattern was given.
func (f *keyFilter) acceptsAll() bool {
	return !slices.ContainsFunc(f.patterns, func(pattern string) bool { return pattern != "" })
}

func (f *keyFilter) matches(key string) bool {
	matchesKey := func(pattern string) bool { return replay.Match(pattern, key) }
	return f.acceptsAll() || slices.ContainsFunc(f.patterns, matchesKey)
}

// expand returns the keys that the patterns stand for, each once. A pattern stands for itself if it is one of the
// known keys, or if it matches none of them.
func (f *keyFilter) expand(known []string) (keys []string) {
	seen := map[string]bool{}
	for _, pattern := range f.given() {
		matching := keysMatching(pattern, known)
		if matching == nil || slices.Contains(matching, pattern) {
			matching = []string{pattern}
		}
		for _, key := range matching {
			if !seen[key] {
				keys = append(keys, key)
			}
			seen[key] = true
		}
	}
	return keys
}

// keysMatching returns the keys that a pattern matches.
func keysMatching(pattern string, keys []string) (matching []string) {
	for _, key := range keys {
		if replay.Match(pattern, key) {
			matching = append(matching, key)
		}
	}
	return matching
}

// suggestKeys warns of each pattern that matches no key, if it looks like a mistyped one or has a wildcard.
func (a *app) suggestKeys(cache contents, filter *keyFilter) {
	if filter.acceptsAll() {
		return
	}
	keys := cache.knownKeys()
	for _, pattern := range filter.given() {
		if keysMatching(pattern, keys) != nil {
			continue
		}
		if question := words.DidYouMean(pattern, keys); question != "" || strings.ContainsAny(pattern, "*?") {
			a.warn("no key matches %s.%s", words.Quote(pattern), question)
		}
	}
}
