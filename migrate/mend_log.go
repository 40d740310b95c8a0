package migrate

import (
	"math"
	"slices"
	"strconv"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/words"
	"recached/replay"
)

// byKey groups a finding's log rows by the key that they write.
func (m mender) byKey(f inspect.Finding) (groups [][]*replay.Record) {
	for _, row := range f.Rows {
		r := &m.Log[m.position(row)]
		if last := len(groups) - 1; last >= 0 && groups[last][0].Subject == r.Subject {
			groups[last] = append(groups[last], r)
		} else {
			groups = append(groups, []*replay.Record{r})
		}
		m.mayChange[r.Subject] = true
	}
	return groups
}

func (m mender) undouble(f inspect.Finding) {
	var doomed []inspect.Evidence
	groups := m.byKey(f)
	for _, pushes := range groups {
		kept := pushes[len(pushes)-1]
		if f.Remedy == inspect.Automatic { // every other copy is then a prefix of the longest
			kept = slices.MaxFunc(pushes, func(a, b *replay.Record) int { return len(a.Command()) - len(b.Command()) })
		} else {
			m.Lose("The items that only an earlier copy of %s has.", words.Quote(kept.Subject))
		}
		for _, r := range pushes {
			if r != kept {
				doomed = append(doomed, inspect.Evidence{Key: r.Key})
			}
		}
	}
	m.remove(replay.WAL, doomed)
	m.Step("Keep one copy of %s.", words.Count(len(groups), "doubled list"))
}

func (m mender) repeatDeadlines(f inspect.Finding) {
	var added []idbdump.Row
	for _, rows := range m.byKey(f) {
		added = append(added, m.expiryAfter(rows[len(rows)-1], rows[0].Deadline, added))
		if m.present().IsExpired(rows[0].Deadline) { // the key has really expired, and only the fault brings it back
			m.mayDiscard[rows[0].Subject] = true
		}
	}
	m.replace(replay.WAL, slices.Concat(m.After.Rows(replay.WAL), added))
	m.Step("Repeat the deadline of %s after the changes made before it.", words.Count(len(added), "key"))
}

// pinDeadlines counts from now where a deadline counted from the clock has passed, which would discard the key.
func (m mender) pinDeadlines(f inspect.Finding) {
	var added []idbdump.Row
	fromNow := 0
	for _, rows := range m.byKey(f) {
		key := rows[0].Subject
		deadline, history := m.Lookup(key).Deadline, m.History(key)
		if live := m.present().Lookup(key); live != nil && m.present().IsExpired(deadline) {
			deadline = live.Deadline
			fromNow++
		}
		added = append(added, m.expiryAfter(&m.Log[history[len(history)-1]], deadline, added))
	}
	m.replace(replay.WAL, slices.Concat(m.After.Rows(replay.WAL), added))
	if fromNow < len(added) {
		m.Step("Pin the deadline of %s, counted from %s.", words.Count(len(added)-fromNow, "key"), words.Moment(m.Options.At))
	}
	if fromNow > 0 {
		m.Step("Pin the deadline of %s, counted from now; counted from the clock, it would have passed.", words.Count(fromNow, "key"))
	}
}

// expiryAfter returns a PEXPIREAT that replays after r, and before any write that comes later.
func (m mender) expiryAfter(r *replay.Record, deadline uint64, added []idbdump.Row) idbdump.Row {
	frame := replay.Encode("PEXPIREAT", r.Subject, strconv.FormatUint(min(deadline, math.MaxInt64), 10))
	row := idbdump.Row{Value: frameValue(frame, m.SDK())}
	number, numbered := r.Key.Number()
	switch highest, allNumbered := m.Log[len(m.Log)-1].Key.Number(); {
	case numbered && allNumbered && !m.Shared:
		row.Key = idbdump.NumberKey(max(math.Floor(highest), -1) + 1 + float64(len(added)))
	case numbered: // an old tab will use the next whole number itself
		row.Key = m.freeKey(number, idbdump.NumberKey)
	case r.Session == "" && isArray(r.Key): // of a shape that no SDK writes
		row.Key = m.freeKey(0, func(n float64) idbdump.Key {
			return idbdump.ArrayKey(append(r.Key.AppendElements(nil), idbdump.NumberKey(n))...)
		})
	default:
		row.Key = walKey(r.Time+1, repairTag, m.freeSeq(r.Time+1, added))
	}
	return row
}

// freeSeq returns a number that no row of an earlier repair, or of this one, has at that time.
func (m mender) freeSeq(t float64, added []idbdump.Row) float64 {
	seq := float64(len(added))
	if end := m.position(inspect.Evidence{Store: replay.WAL, Key: walKey(t, repairTag, math.Inf(1))}); end > 0 && m.Log[end-1].Session == repairTag {
		last, _ := m.Log[end-1].Seq()
		seq += last + 1
	}
	return seq
}

// freeKey returns an unused key for a fraction just above a number.
func (m mender) freeKey(number float64, key func(float64) idbdump.Key) idbdump.Key {
	for step := 0.5; ; step /= 2 {
		if _, taken := m.After.Get(replay.WAL, key(number+step)); !taken || number+step == number {
			return key(number + step)
		}
	}
}

func (m mender) moveAfterSnapshot(f inspect.Finding) {
	rows := slices.Clone(m.After.Rows(replay.WAL))
	for i := 0; i < len(f.Rows); i += 2 {
		over := &m.Log[m.position(f.Rows[i+1])]
		seq, _ := over.Seq()
		rows[m.position(f.Rows[i])].Key = walKey(over.Time, over.Session, seq+float64(i+1)/float64(len(f.Rows)+1))
		m.mayChange[over.Subject] = true
		m.mayDiscard[over.Subject] = true // the row that moves may be a DEL
	}
	m.replace(replay.WAL, rows)
	m.Step("Replay %s after the snapshot.", words.Count(len(f.Rows)/2, "log row"))
}

// dropUnusable spares a refused JSET that leaves something behind, since removing it would change the key.
// It also spares a row that is refused only at the clock, and applied now.
func (m mender) dropUnusable(f inspect.Finding) {
	before, now := m.After, replay.Load(m.After, m.Now)
	m.remove(replay.WAL, f.Rows)
	without := replay.Load(m.After, m.Options.At)
	doomed := slices.DeleteFunc(slices.Clone(f.Rows), func(row inspect.Evidence) bool {
		r := &m.Log[m.position(row)]
		if now.Log[m.position(row)].Outcome == replay.Applied {
			return true
		}
		return r.Name == "JSET" && r.Outcome == replay.Refused && !m.Lookup(r.Subject).Equal(without.Lookup(r.Subject))
	})
	if m.After = before; len(doomed) > 0 {
		m.Step("Remove %s that replay passes over.", words.Count(m.remove(replay.WAL, doomed), "log row"))
		m.Lose("Whatever those rows were meant to write.")
	}
}

// lowerTimes gives each distinct time a new one just below the clock, in the same order.
func (m mender) lowerTimes(f inspect.Finding) {
	first := m.position(f.Rows[0])
	times := 0.0
	for i := first; i < len(m.Log); i++ {
		if i == first || m.Log[i].Time != m.Log[i-1].Time {
			times++
		}
	}
	at := float64(m.Options.At.UnixMilli())
	t, step := at-times, 1.0
	if first > 0 && m.Log[first-1].Time > t {
		t = m.Log[first-1].Time
		step = max(at-t, 1) / times
	}
	rows := slices.Clone(m.After.Rows(replay.WAL))
	for _, row := range f.Rows {
		i := m.position(row)
		if i == first || m.Log[i].Time != m.Log[i-1].Time {
			t += step
		}
		parts := row.Key.AppendElements(nil)
		rows[i].Key = idbdump.ArrayKey(idbdump.NumberKey(t), parts[1], parts[2])
	}
	m.replace(replay.WAL, rows)
	m.Step("Date %s just before %s, in the same order.", words.Count(len(f.Rows), "log row"), words.Moment(m.Options.At))
	m.Lose("The times that those rows had.")
}

func (m mender) narrow(f inspect.Finding) {
	for _, store := range m.After.Stores {
		rows := slices.Clone(store.Rows)
		for i := range rows {
			rows[i].Value.Buffer = 0
		}
		m.replace(store.Name, rows)
	}
	m.Step("Rewrite %s at the exact size.", words.Count(len(f.Rows), "wide row"))
}
