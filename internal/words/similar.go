package words

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/dustin/go-humanize/english"
)

// DidYouMean asks whether one of the names is what the user meant to type. The question starts with a space, to follow
// a sentence. It is empty if no name is close.
func DidYouMean(typed string, names []string) string {
	var quoted []string
	for _, name := range closest(typed, names) {
		quoted = append(quoted, Quote(name))
	}
	if quoted == nil {
		return ""
	}
	return " Did you mean " + english.WordSeries(quoted, "or") + "?"
}

// closest returns a few names that differ from typed by a typing mistake. Failing that, it returns some that
// contain it, since a key's prefix is easily forgotten.
func closest(typed string, names []string) []string {
	const lettersPerMistake, maxMistakes, shortestPart = 2, 2, 3
	typed = strings.ToLower(strings.TrimSpace(typed))
	allowed := min(len(typed)/lettersPerMistake, maxMistakes)
	var best, containing []string
	for _, name := range names {
		lower := strings.ToLower(name)
		if len(typed) >= shortestPart && strings.Contains(lower, typed) {
			containing = append(containing, name)
		}
		if max(len(lower)-len(typed), len(typed)-len(lower)) > 2*maxMistakes {
			continue // measuring the distance would take long, and it cannot be small
		}
		switch distance := levenshtein.ComputeDistance(typed, lower); {
		case distance < allowed:
			allowed = distance
			best = []string{name}
		case distance == allowed:
			best = append(best, name)
		}
	}
	if best == nil {
		best = containing
	}
	slices.SortFunc(best, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	return best[:min(len(best), maxNamesListed)]
}
