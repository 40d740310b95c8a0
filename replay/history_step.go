package replay

import (
	"errors"
	"iter"

	"recached/replay/internal/engine"
)

// A KeyStep is one log row of a key, and what a reload does to the key with it.
type KeyStep struct {
	// Row is a position in [Cache.Log].
	Row int
	// Exists says whether the key holds a value after the row, even one that has expired.
	// Deadline is that value's expiry time in Unix milliseconds, or 0.
	Exists   bool
	Deadline uint64
	// Unknown is set if the row's command is not simulated.
	// Unsure is set if such a row comes before this one, with no SET or DEL between them.
	Unknown, Unsure bool

	effect    engine.Effect
	isExpired bool
	entry     *engine.Entry
}

// KeySteps replays the log rows of one key, like [Cache.Trace], and yields what each has changed.
// That costs about as much as reading the rows, however large the key's value grows.
func (c *Cache) KeySteps(key string) iter.Seq[KeyStep] {
	return func(yield func(KeyStep) bool) {
		store := c.newStore(engine.SDKStore)
		entry := store.Entry(key)
		isUnsure := false
		for position, command := range c.commandsOf(key) {
			row := &c.Log[position]
			step := KeyStep{Row: position, Unknown: errors.Is(row.Problem, ErrUnmodelled), Unsure: isUnsure, entry: entry}
			if command != nil {
				step.effect = store.Observe(command, entry)
			}
			step.Exists = entry.Type != ""
			step.Deadline = entry.ExpiresAt
			step.isExpired = c.IsExpired(entry.ExpiresAt)
			if !yield(step) {
				return
			}
			isUnsure = step.Unknown || isUnsure && !row.ReplacesKey()
		}
	}
}

// Value returns the key's whole value after the row, even if it has expired, or nil if the key is deleted.
// Call it before moving on to the next step.
func (s KeyStep) Value() *Value {
	if !s.Exists {
		return nil
	}
	return new(valueOf(s.entry))
}

// IsSmall reports whether [KeyStep.Value] is cheap: a string, a collection of at most maxLength items, fields or
// members, or a document of at most about maxBytes. Call it before moving on to the next step.
func (s KeyStep) IsSmall(maxLength, maxBytes int) bool { return s.entry.IsSmall(maxLength, maxBytes) }
