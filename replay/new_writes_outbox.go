package replay

import (
	"math"
	"slices"
	"strconv"

	"recached/idbdump"
	"recached/internal/fault"
)

// firstWireID is the wire id of a new client's first write: number 0 in epoch 1.
const firstWireID = 1 << 32

// saveOutbox queues the commands as a client's first writes, behind all that are pending.
func (w *writer) saveOutbox(client string) error {
	for i, command := range w.sent {
		if w.sdk.newest >= firstWithWireIDs {
			wireID := strconv.FormatInt(firstWireID+int64(i), 10)
			command = append([]string{"DEDUP", client, wireID}, command...)
		}
		w.Queued = append(w.Queued, Encode(command...))
	}
	return w.appendRows(Outbox, w.Queued, w.outboxKeys(client))
}

// outboxKeys returns a function that gives the key of each new pending write.
func (w *writer) outboxKeys(client string) func(i int) idbdump.Key {
	pending := w.cache.Pending
	if !w.sdk.UsesTabIDs() {
		return numberedAfter(w.DB.Rows(Outbox))
	}
	if len(pending) == 0 || pending[len(pending)-1].Tag == "" {
		return func(i int) idbdump.Key { return OutboxKey(client, i) }
	}
	// The new id may sort before that of the last row, so the new rows go on with that row's tab id and numbers.
	last := pending[len(pending)-1].Key.AppendElements(nil)
	return func(i int) idbdump.Key { return idbdump.ArrayKey(last[0], numberAfter(last[1], i)) }
}

// numberedAfter returns a function that gives the numeric key of each row to be added to some rows.
func numberedAfter(rows []idbdump.Row) func(i int) idbdump.Key {
	last := idbdump.NumberKey(-1)
	if len(rows) > 0 {
		last = rows[len(rows)-1].Key
	}
	return func(i int) idbdump.Key { return numberAfter(last, i) }
}

// numberAfter returns the whole number that follows last and skipped others. It is never negative.
func numberAfter(last idbdump.Key, skipped int) idbdump.Key {
	number, _ := last.Number()
	return idbdump.NumberKey(max(math.Floor(number)+1, 0) + float64(skipped))
}

// appendRows adds frames to an object store. It fails unless each new key sorts after every row before it.
func (w *writer) appendRows(store string, frames []string, keyAt func(i int) idbdump.Key) error {
	rows := slices.Clone(w.DB.Rows(store))
	for i, frame := range frames {
		key := keyAt(i)
		if len(rows) > 0 && key <= rows[len(rows)-1].Key {
			return fault.Errorf(idbdump.ErrUsage, "the last row of %s has the key %s, which no SDK writes, "+
				"so a new row cannot be put after it", store, rows[len(rows)-1].Key)
		}
		rows = append(rows, idbdump.Row{Key: key, Value: w.sdk.FrameValue(frame)})
	}
	w.DB = w.DB.With(store, rows)
	return nil
}
