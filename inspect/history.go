package inspect

import (
	"fmt"
	"slices"
	"strings"

	"recached/internal/words"
	"recached/replay"
)

// A History says why a key has its value.
type History struct {
	Key replay.Bytes `json:"key"`
	// Value is what a reload shows, or nil if the key is absent.
	Value  *replay.Value `json:"value"`
	Reason string        `json:"reason"`
	// ExpiredAt is when the key expired, in Unix ms, or nil. Later rows may have created the key again.
	ExpiredAt *uint64   `json:"expired_at_ms"`
	Rows      []Touch   `json:"rows"`
	Pending   []Pending `json:"pending"`
}

// A Touch is a log row that names the key of a [History].
type Touch struct {
	Logged `json:",inline"`
	// After is the key's value after the row, or nil if the key is then absent or expired.
	After *replay.Value `json:"after"`
	// Pending is set if the write that was saved with this row is still in the outbox.
	Pending bool `json:"pending"`
}

// A Trail is a [History] whose rows are worked out only when they are read. Both have the same JSON.
type Trail struct {
	Key       replay.Bytes  `json:"key"`
	Value     *replay.Value `json:"value"`
	Reason    string        `json:"reason"`
	ExpiredAt *uint64       `json:"expired_at_ms"`
	Rows      KeyRows       `json:"rows"`
	Pending   []Pending     `json:"pending"`
}

// Explain traces a key through the log and the outbox. If forecast is the zero value, it uses c.Reconnect(nil).
// Each row has its own copy of the key's value, so [Trails] suits a large value with many rows better.
func Explain(c *replay.Cache, forecast replay.Forecast, key string) History {
	return ExplainEach(c, forecast, []string{key})[0]
}

// ExplainEach is [Explain] for several keys. It goes through the outbox only once.
func ExplainEach(c *replay.Cache, forecast replay.Forecast, keys []string) []History {
	histories := make([]History, len(keys))
	for i, trail := range Trails(c, forecast, keys) {
		histories[i] = History{
			Key:       trail.Key,
			Value:     trail.Value,
			Reason:    trail.Reason,
			ExpiredAt: trail.ExpiredAt,
			Rows:      slices.Collect(trail.Rows.Touches()),
			Pending:   trail.Pending,
		}
	}
	return histories
}

// Trails is [ExplainEach] at a cost that grows only with the size of the keys' rows.
func Trails(c *replay.Cache, forecast replay.Forecast, keys []string) []Trail {
	pendingByKey := map[string][]Pending{}
	for _, key := range keys {
		pendingByKey[key] = []Pending{}
	}
	log := &tracedLog{Cache: c, isPending: make(map[int]bool, len(c.Pending)), deletions: map[int]Logged{}}
	for i, pending := range PendingWrites(c, forecast, nil) {
		log.isPending[c.Pending[i].Twin] = true
		for _, key := range keysNamedBy(&c.Pending[i]) {
			if earlier, isWanted := pendingByKey[key]; isWanted {
				pendingByKey[key] = append(earlier, pending)
			}
		}
	}
	expiries := mobileExpiries(c)
	trails := make([]Trail, len(keys))
	for i, key := range keys {
		log.decodeDeletions(key)
		rows := KeyRows{log: log, key: key}
		trails[i] = Trail{Key: replay.Bytes(key), Value: c.Lookup(key), Rows: rows, Pending: pendingByKey[key]}
		trails[i].findReason(c, expiries)
	}
	return trails
}

// keysNamedBy returns each key of a write once. The first argument of an invalid write counts as its key.
func keysNamedBy(w *replay.Write) []string {
	keys := slices.Clone(w.Keys)
	if w.Problem != nil && len(w.Command) > 1 {
		keys = append(keys, w.Command[1])
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// findReason fills in why the key has its value. expiries is the result of [mobileExpiries].
func (h *Trail) findReason(c *replay.Cache, expiries map[string]*uint64) {
	var lastApplied *replay.Record
	if c.Platform().HasLog() {
		lastApplied = h.traceLog(c)
		h.Reason = h.reasonFromLog(c, lastApplied)
	} else {
		h.explainMobileRow(expiries)
	}
	if h.Value == nil && len(h.Pending) > 0 && lastApplied == nil {
		h.Reason += ". The outbox has a pending write to this key, but a reload replays only the log"
	}
	if len(c.Unknown) > 0 {
		h.Reason += ". This may be wrong, because some rows could not be read, or hold commands that this tool does not know"
	}
}

// traceLog fills in h.ExpiredAt. It returns the key's last row that a reload applies, or nil.
func (h *Trail) traceLog(c *replay.Cache) (lastApplied *replay.Record) {
	for step := range c.KeySteps(string(h.Key)) {
		row := &c.Log[step.Row]
		switch {
		case step.Exists && c.IsExpired(step.Deadline):
			h.ExpiredAt = new(step.Deadline)
		case row.Outcome == replay.Applied && (row.Name == "SET" || !step.Exists):
			// This row replaces or deletes the key, so the earlier expiry no longer explains its value.
			h.ExpiredAt = nil
		}
		if row.Outcome == replay.Applied {
			lastApplied = row
		}
	}
	return lastApplied
}

func (h *Trail) reasonFromLog(c *replay.Cache, lastApplied *replay.Record) string {
	rows := c.History(string(h.Key))
	if len(rows) == 0 {
		return "no log row names it. It was never written here, or it was deleted or had expired " +
			"before a compaction, or the log was cleared"
	}
	last := &c.Log[rows[len(rows)-1]]
	switch {
	case h.ExpiredAt != nil && h.Value != nil && lastApplied != nil:
		return expiryReason(*h.ExpiredAt) + ", and later rows then created it again without its old value. " +
			"The last of them is " + describeRow(lastApplied)
	case h.ExpiredAt != nil:
		return expiryReason(*h.ExpiredAt)
	case lastApplied == nil && h.Value == nil:
		return fmt.Sprintf("a reload applies none of its %s. The last is %s because %s",
			words.Count(len(rows), "log row"), last.Outcome, last.Problem)
	case lastApplied == nil:
		return "a JSET failed part-way, and left the objects that it had already created"
	case h.Value == nil && lastApplied.Name == "PEXPIREAT":
		return "its last log row only sets an expiry time, and the key does not exist when that row is replayed"
	case h.Value == nil:
		return "it was deleted by " + describeRow(lastApplied)
	case last.Problem != nil:
		return fmt.Sprintf("it was last written by %s. A later row is %s because %s",
			describeRow(lastApplied), last.Outcome, last.Problem)
	}
	return "it was last written by " + describeRow(lastApplied)
}

func expiryReason(millis uint64) string { return "it expired at " + words.Millis(millis) }

// shownTabIDLength is how much of a tab id is enough to tell tabs apart.
const shownTabIDLength = 8

func describeRow(row *replay.Record) string {
	if row.Session == replay.SnapshotTag {
		return "a compaction's snapshot, which erased its history"
	}
	when, isDated := row.When()
	if !isDated || row.ByTool() {
		return fmt.Sprintf("the %s in row %s", row.Name, row.Key)
	}
	tab := strings.TrimSuffix(words.Clip(row.Session, shownTabIDLength), "…")
	text := fmt.Sprintf("the %s in tab %s at %s", row.Name, tab, words.Moment(when))
	if row.Rebuild {
		text += ", which looks like the SDK saving a value from the server"
	}
	return text
}
