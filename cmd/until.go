package cmd

import (
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"recached/cmd/internal/report"
	"recached/inspect"
	"recached/internal/words"
)

// registerUntil adds --until. Only commands that change and send nothing have it, since it leaves out writes.
func (s *sourceFlags) registerUntil(command *cobra.Command) {
	command.Flags().Var(&s.until, "until",
		"leave out the rows written after this time; RFC 3339, Unix ms, or an offset such as -10m")
}

// timeArgs repeats --at and --until, for a suggested command that only reads.
func (s *sourceFlags) timeArgs() []string {
	if !s.until.isGiven() {
		return s.at.args()
	}
	return append(s.at.args(), "--until", s.until.text)
}

// goBack leaves out the rows that were written after --until, if that was given.
func (in *input) goBack(now time.Time) error {
	if !in.until.isGiven() {
		return nil
	}
	k, err := in.kind()
	if err != nil {
		return err
	}
	until := in.until.resolve(now, in.db)
	in.past, err = k.load(in, until).past(until)
	if errors.Is(err, inspect.ErrNoTimes) {
		return usageError("--until cannot be used on this cache: %w", err)
	}
	if err != nil {
		return err
	}
	in.db = in.past.DB
	return nil
}

func (c browserContents) past(until time.Time) (*inspect.Past, error) {
	return inspect.Until(c.cache, until)
}

func (c mobileContents) past(time.Time) (*inspect.Past, error) { return nil, c.kind.refuse("--until") }

func (c *holdSendContents) past(time.Time) (*inspect.Past, error) {
	return nil, c.kind.refuse("--until")
}

// pastCaveat goes into a dump of the past, which would otherwise look like a capture made at that time.
func pastCaveat(past *inspect.Past) string {
	return "this is the cache as it was at " + words.Moment(past.Time) + ", worked out from a later copy. " +
		"It lacks the later writes, and any that were pending then and have been answered since"
}

// warnOfLaterRows points to --until if --at lies before some log rows, since --at alone leaves them in.
func (a *app) warnOfLaterRows(c *loadedCache) {
	if !c.from.at.isGiven() || c.from.until.isGiven() {
		return
	}
	browser, hasLog := c.contents.(browserContents)
	if !hasLog {
		return
	}
	later, last := inspect.RowsAfter(browser.cache, c.header.At)
	if later == 0 {
		return
	}
	c.atIsInThePast = !last.After(latestCapture(a.now(), c.from.db))
	a.warn("--at only sets the clock, so %s written later still %s. To see the cache as it was then, give %s.",
		words.Count(later, "log row"), words.Pick(later, "counts", "count"),
		flagText("--until", c.from.at.text))
}

// pointToUntil withdraws the repair of rows that are in the future only because --at is in the past.
func (c *loadedCache) pointToUntil(finding *report.Finding) {
	if !c.atIsInThePast || !slices.Contains(finding.Next, inspect.ActionSetClock) {
		return
	}
	finding.Certain = false
	finding.Fix = ""
	finding.Advice = "These rows are only later than --at, and need no repair. " +
		"To check the cache as it was at that time, give " + flagText("--until", c.from.at.text) + " in its place."
}
