package inspect

import (
	"cmp"
	"slices"

	"recached/idbdump"
	"recached/internal/words"
	"recached/replay"
	"recached/replay/delivery"
)

// Options tell [Check] the facts that are not stored in a cache.
type Options struct {
	// OutboxCap is the app's limit on pending writes, or 0 for the SDK's default.
	OutboxCap int
	// Server is what the server holds, or nil if that is not known.
	Server replay.State
	// UnreadKeys holds the keys whose value on the server is not known although Server is. They may or may not exist.
	UnreadKeys map[string]bool
	// Marks is what the server remembers of each client, or nil if that is not known.
	Marks map[string]replay.Mark
	// ServerVersion is the zero value if the server's version is not known.
	ServerVersion replay.ServerVersion
	// Leftovers, if not nil, are used in place of the database's own. A search of the files can find more.
	Leftovers []idbdump.Remnant
	// Discarded, if set, reports whether the user once removed a frame from the outbox on purpose.
	Discarded func(frame string) bool
	// LiveQueries are the key patterns that the app subscribes to.
	LiveQueries []string
}

func (o Options) knownServer() replay.Server {
	return replay.Server{Version: o.ServerVersion, Keys: o.Server, Unread: o.UnreadKeys, Marks: o.Marks}
}

// Check returns the findings on a cache, gravest first.
func Check(c *replay.Cache, options Options) []Finding {
	checks := newChecker(c, options)
	var findings []Finding
	for _, e := range entries {
		if e.appliesTo(c) {
			checks.reported = nil
			e.check(checks)
			findings = append(findings, e.applyDefinition(checks.reported)...)
		}
	}
	return Ranked(findings)
}

// A checker is what a check works with: the cache, and helpers for reporting its rows.
type checker struct {
	*replay.Cache
	Options
	// complexKeys holds the keys whose value comes from several log rows, or from a SET with a relative expiry time. The
	// checks of values look only at these. Every other key gets its value from one row, which a reload cannot get wrong.
	complexKeys []keyRows
	// judged caches the result of judgedByServer.
	judged *delivery.Plan
	// reported holds the findings of the check that is running.
	reported []Finding
}

// A keyRows holds a key, and the positions in the log of its rows from its last SET or DEL on.
type keyRows struct {
	key  string
	rows []int32
}

func newChecker(cache *replay.Cache, options Options) *checker {
	options.OutboxCap = cmp.Or(options.OutboxCap, replay.OutboxCap)
	c := &checker{Cache: cache, Options: options}
	for key, history := range c.Histories() {
		rows := c.sinceLastReplaced(history)
		if len(rows) > 1 || c.Log[rows[0]].Relative {
			c.complexKeys = append(c.complexKeys, keyRows{key, rows})
		}
	}
	return c
}

// report adds a finding if f.Rows has at least one row, and otherwise does nothing. A check can therefore collect the
// faulty rows and call report without testing whether it found any.
func (c *checker) report(f Finding) {
	if len(f.Rows) > 0 {
		c.reportWithoutRows(f)
	}
}

// reportWithoutRows adds a finding that is about the database as a whole.
func (c *checker) reportWithoutRows(f Finding) { c.reported = append(c.reported, f) }

// outboxRow returns the pending write at a position, as evidence for a finding.
func (c *checker) outboxRow(i int) Evidence { return Evidence{replay.Outbox, c.Pending[i].Key} }

// outboxRows returns the pending writes at some positions, as evidence.
func (c *checker) outboxRows(positions []int) (rows []Evidence) {
	rows = slices.Grow(rows, len(positions))
	for _, i := range positions {
		rows = append(rows, c.outboxRow(i))
	}
	return rows
}

// logRow returns the log row at a position, as evidence for a finding.
func (c *checker) logRow(i int) Evidence { return Evidence{replay.WAL, c.Log[i].Key} }

// outboxRowsWhere returns the pending writes that pass a test, as evidence. It tests them in send order.
func (c *checker) outboxRowsWhere(test func(*replay.Write) bool) []Evidence {
	var positions []int
	for i := range c.Pending {
		if test(&c.Pending[i]) {
			positions = append(positions, i)
		}
	}
	return c.outboxRows(positions)
}

// logRowsWhere returns the log rows that pass a test, as evidence.
func (c *checker) logRowsWhere(test func(*replay.Record) bool) (rows []Evidence) {
	for i := range c.Log {
		if test(&c.Log[i]) {
			rows = append(rows, c.logRow(i))
		}
	}
	return rows
}

// sinceLastReplaced returns the end of a key's history, from its last SET or DEL on.
func (c *checker) sinceLastReplaced(history []int32) []int32 {
	for n, i := range slices.Backward(history) {
		if c.Log[i].ReplacesKey() {
			return history[n:]
		}
	}
	return history
}

// valueAfter returns the value that a key had right after one of its log rows, or nil.
func (c *checker) valueAfter(key string, row int) *replay.Value {
	for i, value := range c.Trace(key) {
		if i == row {
			return value()
		}
	}
	return nil
}

// keysWithVerb returns the start of a sentence about some keys, such as `The keys "a" and "b" have`.
func keysWithVerb(keys []string, verbForOne, verbForSeveral string) string {
	noun := words.Pick(len(keys), "The key ", "The keys ")
	return noun + words.Some(keys) + " " + words.Pick(len(keys), verbForOne, verbForSeveral)
}

// firstReasonSentence returns a sentence that says why something failed. If several things failed, the sentence says
// that the reason is that of the first.
func firstReasonSentence(failures int, reason error) string {
	return words.Pick(failures, "The reason: ", "The reason for the first: ") + reason.Error() + "."
}
