// Package words phrases counts, sizes and times the same way in every message.
package words

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Number groups the digits of n.
func Number(n int) string { return humanize.Comma(int64(n)) }

// Count gives n with its noun: "1 row", "1,200 rows".
func Count(n int, noun string) string {
	return Number(n) + " " + english.PluralWord(n, noun, "")
}

// Counted is [Count] with a verb that agrees: "1 row is", "2 rows are".
func Counted(n int, noun, one, several string) string {
	return Count(n, noun) + " " + Pick(n, one, several)
}

// Pick chooses the wording that agrees with n.
func Pick(n int, one, several string) string { return english.PluralWord(n, one, several) }

// Size gives a number of bytes in decimal units.
func Size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

// Moment gives a time in UTC, to the second.
func Moment(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// Millis is [Moment] for Unix ms, which may lie past any date.
func Millis(ms uint64) string {
	if ms > LastMillis {
		return "after the year 9999"
	}
	return Moment(time.UnixMilli(int64(ms)))
}

// LastMillis is the end of the year 9999, the last time that RFC 3339 can give.
const LastMillis = 253402300799999

// Span gives a duration in its largest unit and, unless that is 0, the next: "3d 4h", "59m".
func Span(d time.Duration) string {
	units := []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second}
	for i, unit := range units {
		if whole := d.Abs() / unit; whole > 0 {
			text := fmt.Sprintf("%d%c", whole, "dhms"[i])
			if unit > time.Second && d.Abs()%unit >= units[i+1] {
				text += fmt.Sprintf(" %d%c", d.Abs()%unit/units[i+1], "dhms"[i+1])
			}
			return text
		}
	}
	return fmt.Sprintf("%dms", d.Abs().Milliseconds())
}

// Clip shortens text to at most limit characters and an ellipsis.
func Clip(text string, limit int) string {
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

// Quote sets a user's key or name apart within a sentence.
func Quote(name string) string { return `"` + Clip(name, 60) + `"` }

// Some quotes the first few names and counts the rest.
func Some(names []string) string {
	const shown = 3
	var quoted []string
	for _, name := range names[:min(len(names), shown)] {
		quoted = append(quoted, Quote(name))
	}
	if len(names) > shown {
		quoted = append(quoted, Number(len(names)-shown)+" more")
	}
	return english.WordSeries(quoted, "and")
}

// Command gives a command and its arguments as one short line.
func Command(args []string) string { return Clip(strings.Join(args, " "), 100) }
