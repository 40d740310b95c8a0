// Package words formats counts, sizes, times and names, so that every message writes them in the same way.
package words

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// LastMillis is the last millisecond of the year 9999, in Unix time. RFC 3339 cannot write a later time.
const LastMillis = 253402300799999

// How much of a user's data goes into a message.
const (
	maxNameLength    = 60
	maxCommandLength = 100
	maxNamesListed   = 3
)

// Number formats n with commas between the thousands: "1,200".
func Number(n int) string { return humanize.Comma(int64(n)) }

// Count formats n with its noun, in the plural unless n is 1: "1 row", "1,200 rows".
func Count(n int, noun string) string {
	return Number(n) + " " + english.PluralWord(n, noun, "")
}

// Counted is [Count] followed by the form of a verb that suits n: "1 row is", "2 rows are".
func Counted(n int, noun, singularVerb, pluralVerb string) string {
	return Count(n, noun) + " " + Pick(n, singularVerb, pluralVerb)
}

// Pick returns singular if n is 1, and plural otherwise. If plural is empty, it is made from singular.
func Pick(n int, singular, plural string) string { return english.PluralWord(n, singular, plural) }

// Size formats a number of bytes in decimal units: "1.5 MB".
func Size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

// Moment formats a time in UTC, to the second: "2025-03-14T09:00:00Z".
func Moment(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// Millis is [Moment] for a time in Unix milliseconds, which may be too large to write as a date.
func Millis(ms uint64) string {
	if ms > LastMillis {
		return "after the year 9999"
	}
	return Moment(time.UnixMilli(int64(ms)))
}

// spanUnits are the units that [Span] uses for a second or more, largest first.
var spanUnits = []struct {
	size   time.Duration
	suffix string
}{{24 * time.Hour, "d"}, {time.Hour, "h"}, {time.Minute, "m"}, {time.Second, "s"}}

// Span formats a duration in its largest unit and the next smaller one: "3d 4h". It leaves out the
// smaller unit if that would be 0 ("59m"), rounds down, and ignores the sign.
func Span(d time.Duration) string {
	d = d.Abs()
	for i, unit := range spanUnits {
		if d < unit.size {
			continue
		}
		text := fmt.Sprintf("%d%s", d/unit.size, unit.suffix)
		remainder := d % unit.size
		smaller := spanUnits[i+1:]
		if len(smaller) > 0 && remainder >= smaller[0].size {
			text += fmt.Sprintf(" %d%s", remainder/smaller[0].size, smaller[0].suffix)
		}
		return text
	}
	return fmt.Sprintf("%dms", d.Milliseconds())
}

// Clip cuts text that has more than limit characters down to that many, and adds an ellipsis.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := 0
	for range limit {
		_, size := utf8.DecodeRuneInString(text[end:])
		end += size
	}
	if end == len(text) {
		return text
	}
	return text[:end] + "…"
}

// Some lists the first few names in quotes, and counts the rest: `"a", "b", "c" and 2 more`.
func Some(names []string) string {
	var quoted []string
	for _, name := range names[:min(len(names), maxNamesListed)] {
		quoted = append(quoted, Quote(name))
	}
	if len(names) > maxNamesListed {
		quoted = append(quoted, Number(len(names)-maxNamesListed)+" more")
	}
	return english.WordSeries(quoted, "and")
}

// JoinNonEmpty joins those of the texts that are not empty.
func JoinNonEmpty(separator string, texts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" }), separator)
}
