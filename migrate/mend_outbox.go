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

// dropStale points out the writes that only the clock makes stale.
func (m mender) dropStale(f inspect.Finding) {
	staleNow := 0
	for _, now := range inspect.Check(replay.Load(m.After, m.Now), inspect.Options{}) {
		if now.ID == f.ID {
			staleNow += len(now.Rows)
		}
	}
	if fresh := len(f.Rows) - staleNow; fresh > 0 {
		m.Caution("%s stale only at the clock, %s, and not yet now.", words.Counted(fresh, "pending write", "is", "are"), words.Moment(m.Options.At))
	}
	m.dropWrites(f)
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

func (m mender) orderClients(f inspect.Finding) {
	m.reorder(f.Order)
	m.Step("Put each client's pending writes in the order in which they were made.")
}

func (m mender) orderTabs(f inspect.Finding) {
	if m.reorder(f.Order); f.Certain {
		m.Step("Put the pending writes of several tabs in the order of their log rows.")
	} else {
		m.Step("Put the pending writes of several tabs in the order that gives the local values.")
	}
	if f.Remedy != inspect.Automatic {
		m.Caution("The rows do not prove all of this order, and it decides which edit wins on the server.")
	}
}

// reorder keeps numeric keys for an old SDK. Otherwise it takes a tag that sorts before any tab's,
// so that a tab's later writes are still sent after these.
func (m mender) reorder(order []int) {
	rows := make([]idbdump.Row, len(order))
	numbered := !isArray(m.Pending[len(order)-1].Key)
	for i, from := range order {
		if rows[i] = (idbdump.Row{Key: outboxKey(orderedTag, i), Value: m.Pending[from].Value}); numbered {
			rows[i].Key = m.Pending[i].Key
		}
	}
	m.replace(replay.Outbox, rows)
	if numbered && !m.Mobile {
		m.Edit.Alone = "an old tab sends its pending writes from memory, and deletes an acknowledged one by its number, which would then hold another"
	}
}
