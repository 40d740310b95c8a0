package migrate

import (
	"slices"
	"time"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/words"
	"recached/replay"
)

func frameOf(row idbdump.Row) string {
	frame, _ := row.Value.Payload()
	return frame
}

// distinctWrites returns each write among some found rows once, in the order of the files.
// It tells writes apart by their frame, since every reload gives a write another key.
func distinctWrites(found []idbdump.Remnant) (writes []idbdump.Remnant) {
	positions := map[string]int{}
	for _, row := range found {
		frame := frameOf(row.Row)
		if frame == "" || row.Store != replay.Outbox && !row.InBuffer {
			continue
		}
		if i, isRepeat := positions[frame]; isRepeat {
			writes[i].Answered = writes[i].Answered || row.Answered
			continue
		}
		positions[frame] = len(writes)
		writes = append(writes, row)
	}
	return writes
}

// recoverOutbox queues the found writes again, among those that are still pending, in the order of the files.
// It also lists them in the dump's Leftovers, so that they can later be told from the pending ones.
func (r *Recovery) recoverOutbox(found []idbdump.Remnant, at time.Time) {
	pending := r.Dump.Rows(replay.Outbox)
	pendingByFrame := make(map[string][]idbdump.Row, len(pending))
	for _, row := range pending {
		pendingByFrame[frameOf(row)] = append(pendingByFrame[frameOf(row)], row)
	}
	// The cache may be the dump of an earlier recovery, whose outbox already has its leftovers.
	wasLeftover := map[string]bool{}
	for _, write := range r.Dump.Leftovers {
		wasLeftover[frameOf(write.Row)] = true
	}
	var outbox []idbdump.Row
	var putBack []idbdump.Remnant
	leftovers := []idbdump.Remnant{}
	answered := 0
	for _, write := range distinctWrites(slices.Concat(found, r.Dump.Leftovers)) {
		frame := frameOf(write.Row)
		queued := pendingByFrame[frame]
		delete(pendingByFrame, frame)
		if queued == nil || wasLeftover[frame] {
			leftovers = append(leftovers, write)
		}
		switch {
		case queued != nil:
			outbox = append(outbox, queued...)
		case write.Answered:
			answered++
			r.addCommandRow(write, false)
		default:
			outbox = append(outbox, write.Row)
			putBack = append(putBack, write)
			r.addCommandRow(write, true)
		}
	}
	r.Dump = new(*r.Dump)
	r.Dump.Leftovers = leftovers
	if len(putBack) > 0 {
		notFound := slices.DeleteFunc(slices.Clone(pending), func(row idbdump.Row) bool {
			return pendingByFrame[frameOf(row)] == nil
		})
		r.Dump = r.Dump.With(replay.Outbox, inSendOrder(append(outbox, notFound...), at))
		r.cautionAboutWrites(putBack)
	}
	if answered > 0 {
		r.Cautions = append(r.Cautions, words.Counted(answered, "write", "is", "are")+" left out of the outbox, "+
			"because the SDK's memory shows that the server answered. The dump keeps such writes under leftovers.")
	}
}

// mayBeSkipped is what to know about any write that comes back into an outbox.
const mayBeSkipped = "The server skips such a write (+DUP) once it has run a newer one from the same client, " +
	"even if this one never ran. So a write that is back in the outbox may still not arrive."

func (r *Recovery) cautionAboutWrites(putBack []idbdump.Remnant) {
	r.advise(inspect.Note{
		Text: "Each recovered write keeps its wire id. " + mayBeSkipped,
		Next: inspect.ActionSendLost,
	})
	r.Cautions = append(r.Cautions, "The files do not say why a write was deleted. The server may have run it, or "+
		"it may have been cleared on purpose. If the app sends it to a server that has run it and has since "+
		"forgotten the client, it runs twice: an INCRBY counts again, and an old SET overwrites newer data.")
	withoutWireID := 0
	for _, write := range putBack {
		command := replay.Decode(write.Value)
		if len(command) > 0 && command[0] != "DEDUP" {
			withoutWireID++
		}
	}
	if withoutWireID > 0 {
		r.Cautions = append(r.Cautions, words.Counted(withoutWireID, "recovered write", "has", "have")+
			" no wire id, so the server cannot spot a repeat. If several such writes were equal, only one comes back.")
	}
}

// inSendOrder gives pending writes new keys that keep their order, except that each client's are sorted by wire id.
// The keys are numbers, which every SDK reads, unless some write already has an array key.
func inSendOrder(writes []idbdump.Row, at time.Time) []idbdump.Row {
	keyAt := func(i int) idbdump.Key { return idbdump.NumberKey(float64(i)) }
	if slices.ContainsFunc(writes, func(row idbdump.Row) bool { return replay.IsArrayKey(row.Key) }) {
		keyAt = func(i int) idbdump.Key { return replay.OutboxKey(replay.RecoveredTag, i) }
	}
	for i := range writes {
		writes[i].Key = keyAt(i)
	}
	onlyOutbox := new(idbdump.Database).With(replay.Outbox, writes)
	sorted := make([]idbdump.Row, len(writes))
	for to, from := range replay.Load(onlyOutbox, at).WireOrder() {
		sorted[to] = idbdump.Row{Key: keyAt(to), Value: writes[from].Value}
	}
	return sorted
}
