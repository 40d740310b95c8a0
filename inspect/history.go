package inspect

import (
	"fmt"
	"slices"
	"strings"

	"recached/internal/words"
	"recached/replay"
)

// A History is why a key has its value.
type History struct {
	Key replay.Bytes `json:"key"`
	// Value is what a reload shows, or nil.
	Value  *replay.Value `json:"value"`
	Reason string        `json:"reason"`
	// ExpiredAt is the deadline that took the key away, in Unix ms, or nil. Later rows may have made it anew.
	ExpiredAt *uint64   `json:"expired_at_ms"`
	Rows      []Touch   `json:"rows"`
	Pending   []Pending `json:"pending"`
}

// A Touch is a log row that names the key.
type Touch struct {
	Logged `json:",inline"`
	// After is the key's value after the row, or nil if it is then absent or expired.
	After *replay.Value `json:"after"`
	// Pending means that the row's write still waits for the server.
	Pending bool `json:"pending"`
}

// Explain traces a key through the log and the outbox.
func Explain(c *replay.Cache, forecast replay.Forecast, key string) History {
	h := History{Key: replay.Bytes(key), Value: c.Lookup(key)}
	queued := map[int]bool{}
	h.Pending = PendingWrites(c, forecast, func(w *replay.Write) bool {
		queued[w.Twin] = true
		return slices.Contains(w.Keys, key) || w.Problem != nil && len(w.Command) > 1 && w.Command[1] == key
	})
	var lastApplied *replay.Record
	for i, value := range c.Trace(key) {
		touch := Touch{Logged: LogRow(&c.Log[i]), After: value(), Pending: queued[i]}
		if r := &c.Log[i]; touch.After != nil && c.IsExpired(touch.After.Deadline) {
			h.ExpiredAt, touch.After = &touch.After.Deadline, nil
		} else if r.Outcome == replay.Applied && (r.Name == "SET" || touch.After == nil) {
			h.ExpiredAt = nil
		}
		if h.Rows = append(h.Rows, touch); c.Log[i].Outcome == replay.Applied {
			lastApplied = &c.Log[i]
		}
	}
	for i := range c.Entries {
		if e := &c.Entries[i]; e.Subject == key && e.Expired && h.Value == nil {
			h.ExpiredAt = &e.Content.Deadline
		}
	}
	h.Reason = h.reason(c, lastApplied)
	if h.Value == nil && len(h.Pending) > 0 && lastApplied == nil {
		h.Reason += ". A pending write names it, which a reload does not show"
	}
	if len(c.Unknown) > 0 {
		h.Reason += ". Some rows could not be read or are not modelled, and may say otherwise"
	}
	return h
}

func (h *History) reason(c *replay.Cache, last *replay.Record) string {
	switch {
	case h.ExpiredAt != nil && h.Value != nil && last != nil:
		return "it expired at " + words.Millis(*h.ExpiredAt) + ", so the later rows replay onto nothing, up to " + describe(last)
	case h.ExpiredAt != nil:
		return "it expired at " + words.Millis(*h.ExpiredAt)
	case c.Mobile && h.Value != nil:
		return "it is stored with this value; a mobile cache keeps no history"
	case c.Mobile:
		return "no row that loads holds it; a mobile cache keeps no history"
	case len(h.Rows) == 0:
		return "no row of the log names it: it was never written here, or it was deleted or had expired before a compaction, or the log was cleared"
	case last == nil && h.Value == nil:
		return fmt.Sprintf("none of its %s is applied; the last is %s because %s", words.Count(len(h.Rows), "row"), h.Rows[len(h.Rows)-1].Outcome, h.Rows[len(h.Rows)-1].Problem)
	case last == nil:
		return "a refused JSET left what it had created on the way"
	case h.Value == nil && last.Name == "PEXPIREAT":
		return "its last row only sets a deadline, on a key that is absent by then"
	case h.Value == nil:
		return "it was deleted by " + describe(last)
	case h.Rows[len(h.Rows)-1].Problem != "":
		return "it was last written by " + describe(last) + "; a later row is " + h.Rows[len(h.Rows)-1].Outcome.String() + " because " + h.Rows[len(h.Rows)-1].Problem
	}
	return "it was last written by " + describe(last)
}

func describe(r *replay.Record) string {
	when, dated := r.When()
	switch {
	case r.Session == replay.SnapshotTag:
		return "a compaction's snapshot, which erased its history"
	case !dated || r.ByTool():
		return fmt.Sprintf("the %s in row %s", r.Name, r.Key)
	}
	text := fmt.Sprintf("the %s in tab %s at %s", r.Name, strings.TrimSuffix(words.Clip(r.Session, 8), "…"), words.Moment(when))
	if r.Rebuild {
		text += ", in rows that look like a value from the server"
	}
	return text
}
