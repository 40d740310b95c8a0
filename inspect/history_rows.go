package inspect

import (
	"iter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"recached/replay"
)

// KeyRows are the log rows that name one key. They are replayed each time that they are read, and are never all in
// memory: the values after each row of a growing list add up to the square of its length.
// In JSON they are an array of [Touch].
type KeyRows struct {
	log *tracedLog
	key string
}

// A tracedLog is what the [KeyRows] of one cache share.
type tracedLog struct {
	*replay.Cache
	// isPending has the positions of the pending writes' log rows.
	isPending map[int]bool
	// deletions holds the decoded DEL rows, one of which may be in the history of very many keys.
	deletions map[int]Logged
}

func (l *tracedLog) decodeDeletions(key string) {
	for _, position := range l.History(key) {
		if l.Log[position].Name == "DEL" {
			l.deletions[int(position)] = l.decode(int(position))
		}
	}
}

func (l *tracedLog) decode(position int) Logged {
	if logged, isDecoded := l.deletions[position]; isDecoded {
		return logged
	}
	return LogRow(&l.Log[position])
}

// A ChangedRow is a log row, with what it did to one key.
type ChangedRow struct {
	Logged
	// Change is [replay.KeyStep.Change]. Unknown is set if the row's command is not simulated.
	Change  string
	Unknown bool
	// Pending is set if the write that was saved with this row is still in the outbox.
	Pending bool
}

// Len counts the rows.
func (r KeyRows) Len() int { return len(r.log.History(r.key)) }

// Changes returns the last count rows, with what each has changed.
func (r KeyRows) Changes(count int) []ChangedRow {
	rows := make([]ChangedRow, 0, count)
	toSkip := r.Len() - count
	for step := range r.log.KeySteps(r.key) {
		if toSkip > 0 {
			toSkip--
			continue
		}
		rows = append(rows, ChangedRow{
			Logged:  r.log.decode(step.Row),
			Change:  step.Change(),
			Unknown: step.Unknown,
			Pending: r.log.isPending[step.Row],
		})
	}
	return rows
}

// Touches yields each row with the key's whole value after it.
func (r KeyRows) Touches() iter.Seq[Touch] {
	return func(yield func(Touch) bool) {
		for position, value := range r.log.Trace(r.key) {
			after := value()
			if after != nil && r.log.IsExpired(after.Deadline) {
				after = nil
			}
			if !yield(Touch{Logged: r.log.decode(position), After: after, Pending: r.log.isPending[position]}) {
				return
			}
		}
	}
}

// MarshalJSONTo implements [json.MarshalerTo]. It writes one row at a time.
func (r KeyRows) MarshalJSONTo(out *jsontext.Encoder) error {
	if err := out.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	for touch := range r.Touches() {
		if err := json.MarshalEncode(out, &touch); err != nil {
			return err
		}
	}
	return out.WriteToken(jsontext.EndArray)
}
