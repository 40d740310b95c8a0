package cmd

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"recached/idbdump"
	"recached/internal/words"
)

// A durationFlag is a [time.Duration] that also takes whole days, as in 30d or 1d12h.
type durationFlag time.Duration

func (d *durationFlag) Set(text string) error {
	duration, err := parseDuration(text)
	*d = durationFlag(duration)
	return err
}

func (d *durationFlag) String() string {
	return strings.ReplaceAll(words.Span(time.Duration(*d)), " ", "")
}

func (*durationFlag) Type() string { return "duration" }

func parseDuration(text string) (time.Duration, error) {
	const day = 24 * time.Hour
	days, rest := "0", text
	if before, after, hasDays := strings.Cut(text, "d"); hasDays {
		days = before
		rest = "0s" + after // so that it is valid when nothing follows the days
	}
	dayCount, daysErr := strconv.ParseUint(days, 10, 16)
	duration, restErr := time.ParseDuration(rest)
	if daysErr != nil || restErr != nil || duration < 0 {
		return 0, errors.New("expected a duration such as 90s, 2h or 30d")
	}
	return time.Duration(dayCount)*day + duration, nil
}

// A timeFlag is --at or --until: either a fixed time, or an offset from the time that would be used without the flag.
type timeFlag struct {
	text   string
	fixed  time.Time
	offset time.Duration
}

func (t *timeFlag) Set(text string) (err error) {
	*t = timeFlag{text: text}
	switch {
	case strings.HasPrefix(text, "+"):
		t.offset, err = parseDuration(text[1:])
	case strings.HasPrefix(text, "-"):
		t.offset, err = parseDuration(text[1:])
		t.offset = -t.offset
	default:
		t.fixed, err = parseTime(text)
	}
	return err
}

func (t *timeFlag) String() string { return t.text }
func (*timeFlag) Type() string     { return "time" }

func parseTime(text string) (time.Time, error) {
	if millis, err := strconv.ParseUint(text, 10, 64); err == nil && millis <= words.LastMillis {
		if len(text) == len("1800000000") {
			return time.Time{}, errors.New("that looks like Unix seconds; add 000 for milliseconds")
		}
		return time.UnixMilli(int64(millis)), nil
	}
	// RFC 3339 also allows a space in place of the T, and lower case. Go's parser takes neither.
	parsed, err := time.Parse(time.RFC3339, strings.ToUpper(strings.Replace(text, " ", "T", 1)))
	if err != nil || parsed.Unix() < 0 {
		return time.Time{}, errors.New(
			"expected RFC 3339 with a zone (2027-01-15T08:00:00Z), Unix ms, or an offset such as +1h")
	}
	return parsed, nil
}

func (t *timeFlag) isGiven() bool { return t.text != "" }

// resolve returns the time being checked. That is the flag's fixed time, or else the latest time at which one of the
// databases was captured, plus the flag's offset. A database that is not from a dump counts as captured now.
func (t *timeFlag) resolve(now time.Time, databases ...*idbdump.Database) time.Time {
	at := t.fixed
	if at.IsZero() {
		at = latestCapture(now, databases...)
	}
	return at.Add(t.offset).UTC().Truncate(time.Millisecond)
}

func latestCapture(now time.Time, databases ...*idbdump.Database) (latest time.Time) {
	for _, db := range databases {
		captured := db.CapturedAt
		if captured.IsZero() {
			captured = now
		}
		if captured.After(latest) {
			latest = captured
		}
	}
	return latest
}

// args repeats --at for a suggested command. It is empty if the flag was not given.
func (t *timeFlag) args() []string {
	if !t.isGiven() {
		return nil
	}
	return []string{"--at", t.text}
}
