package cmd

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"recached/idbdump"
	"recached/internal/words"
)

const day = 24 * time.Hour

// A duration is a flag that also takes whole days, as in 30d or 1d12h.
type duration time.Duration

func (d *duration) Set(text string) error {
	var days uint64
	if count, rest, hasDays := strings.Cut(text, "d"); hasDays {
		var err error
		if days, err = strconv.ParseUint(count, 10, 16); err != nil {
			return errors.New("expected a duration such as 90s, 2h or 30d")
		}
		text = "0s" + rest
	}
	within, err := time.ParseDuration(text)
	if err != nil || within < 0 {
		return errors.New("expected a duration such as 90s, 2h or 30d")
	}
	*d = duration(time.Duration(days)*day + within)
	return nil
}

func (d *duration) String() string { return strings.ReplaceAll(words.Span(time.Duration(*d)), " ", "") }
func (*duration) Type() string     { return "duration" }

// A clock is the --at flag.
type clock struct {
	typed  string
	fixed  time.Time
	offset time.Duration
}

func (c *clock) Set(text string) (err error) {
	*c = clock{typed: text}
	var offset duration
	ms, notNumber := strconv.ParseUint(text, 10, 64)
	switch {
	case notNumber == nil && ms <= words.LastMillis:
		if c.fixed = time.UnixMilli(int64(ms)); len(text) == len("1800000000") {
			return errors.New("that looks like Unix seconds; add 000 for milliseconds")
		}
	case strings.HasPrefix(text, "+"):
		err = offset.Set(text[1:])
		c.offset = time.Duration(offset)
	case strings.HasPrefix(text, "-"):
		err = offset.Set(text[1:])
		c.offset = -time.Duration(offset)
	default:
		if c.fixed, err = time.Parse(time.RFC3339, strings.ToUpper(strings.Replace(text, " ", "T", 1))); err != nil || c.fixed.Unix() < 0 {
			return errors.New("expected RFC 3339 with a zone (2027-01-15T08:00:00Z), Unix ms, or an offset such as +1h")
		}
	}
	return err
}

func (c *clock) String() string { return c.typed }
func (*clock) Type() string     { return "time" }

// at returns the time to replay at: the flag, else when the newest of the dumps was captured, else now.
func (c *clock) at(databases ...*idbdump.Database) time.Time {
	at := c.fixed
	for _, db := range databases {
		captured := db.CapturedAt
		if captured.IsZero() {
			captured = time.Now()
		}
		if c.fixed.IsZero() && captured.After(at) {
			at = captured
		}
	}
	return at.Add(c.offset).UTC().Truncate(time.Millisecond)
}
