package migrate

import (
	"slices"
	"strconv"
	"strings"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/fault"
	"recached/internal/words"
	"recached/replay"
)

// dropCopies keeps the copy under an array key, which is the one that a 0.5 tab deletes when it is acknowledged.
func (m mender) dropCopies(f inspect.Finding) {
	doomed, replaced := slices.Clone(f.Rows), map[int]bool{}
	for i, row := range f.Rows {
		if w := m.Pending[m.position(row)]; !w.Numbered() && m.Pending[w.CopyOf].Numbered() && !replaced[w.CopyOf] {
			doomed[i].Key, replaced[w.CopyOf] = m.Pending[w.CopyOf].Key, true
		}
	}
	m.Step("Remove %s of a frame that stays queued.", words.Count(m.remove(replay.Outbox, doomed), "copy"))
}

func (m mender) dropWrites(f inspect.Finding) {
	for _, row := range f.Rows {
		w := m.Pending[m.position(row)]
		m.dropped[w.Frame]++
		if w.Command == nil {
			w.Command = []string{"in row", w.Key.String()}
		}
		m.Lose("The pending write %s, which will never be sent.", words.Command(w.Command))
	}
	m.Step("Remove %s (%s).", words.Count(m.remove(replay.Outbox, f.Rows), "pending write"), f.ID)
}

// dropChosen takes no positions in the queue, since a second run would then drop another write.
func (m mender) dropChosen(names []string) error {
	chosen := inspect.Finding{ID: "--drop"}
	for _, name := range names {
		var matches []string
		for _, w := range m.Pending {
			if !isNamed(&w, name) {
				continue
			}
			chosen.Rows = append(chosen.Rows, inspect.Evidence{Store: replay.Outbox, Key: w.Key})
			if w.CopyOf < 0 || !isNamed(&m.Pending[w.CopyOf], name) {
				matches = append(matches, w.Key.String()+"  "+words.Command(w.Command))
			}
		}
		if len(matches) == 0 {
			return fault.Errorf(idbdump.ErrUsage, "no pending write is %s; --drop takes a wire id, CLIENT:WIRE_ID or a row's key, as inspect shows them", words.Quote(name))
		}
		if len(matches) > 1 {
			return fault.WithList(fault.Errorf(idbdump.ErrUsage, "%s fits %d pending writes; give CLIENT:WIRE_ID, or the row's key:", words.Quote(name), len(matches)), matches)
		}
	}
	if len(chosen.Rows) > 0 {
		m.dropWrites(chosen)
	}
	return nil
}

func isNamed(w *replay.Write, name string) bool {
	if strings.ReplaceAll(name, " ", "") == w.Key.String() {
		return true
	}
	cut := strings.LastIndexByte(name, ':')
	return w.Client != "" && name[cut+1:] == strconv.FormatInt(w.WireID, 10) && strings.HasPrefix(w.Client, name[:max(cut, 0)])
}

func (m mender) orderClients(inspect.Finding) {
	m.reorder(m.ClientOrder())
	m.Step("Put each client's pending writes in the order in which they were made.")
}

func (m mender) orderTabs(f inspect.Finding) {
	if f.Certain {
		m.reorder(m.LogOrder())
		m.Step("Put the pending writes of all tabs in the order of their log rows.")
		return
	}
	// A write can only move back together with its client's later ones.
	from := map[string]int64{}
	for pair := range slices.Chunk(f.Rows, 2) {
		w := m.Pending[m.position(pair[0])]
		if first, ok := from[w.Client]; !ok || w.WireID < first {
			from[w.Client] = w.WireID
		}
	}
	late := func(i int) bool {
		first, ok := from[m.Pending[i].Client]
		return ok && m.Pending[i].WireID >= first
	}
	early := slices.DeleteFunc(m.ClientOrder(), late)
	m.reorder(append(early, slices.DeleteFunc(m.ClientOrder(), func(i int) bool { return !late(i) })...))
	m.Step("Send last the pending writes that match the local value of %s.", words.Count(len(f.Rows)/2, "key"))
}

// reorder keeps numeric keys for an old SDK. Otherwise it takes a tag that sorts before any tab's,
// so that an open tab's later writes are still sent after these.
func (m mender) reorder(order []int) {
	rows := make([]idbdump.Row, len(order))
	numbered := !isArray(m.Pending[len(order)-1].Key)
	for i, from := range order {
		if rows[i] = (idbdump.Row{Key: outboxKey(orderedTag, i), Value: m.Pending[from].Value}); numbered {
			rows[i].Key = m.Pending[i].Key
		}
	}
	if m.replace(replay.Outbox, rows); numbered && !m.Mobile {
		m.Edit.Alone = "an old tab deletes an acknowledged write by its number, which would then hold another"
	}
}
