package replay

import (
	"errors"
	"hash/maphash"
	"math"
	"slices"

	"recached/idbdump"
	"recached/internal/parallel"
	"recached/replay/internal/engine"
	"recached/replay/internal/resp"
)

// rebuildTime is how many ms the clock may move on between the rows that rebuild one key.
const rebuildTime = 20

// A decoder parses rows, and reuses its buffers.
type decoder struct {
	args    []resp.Arg
	command engine.Command
}

// decode fills in what a row says by itself, and reports whether it names a key.
func (d *decoder) decode(r *Record) (keyed bool) {
	frame, isFrame := r.Value.Payload()
	if r.Value.Kind == idbdump.Unreadable {
		r.Outcome, r.Problem = Unread, errors.New(r.Value.Data)
		return false
	} else if !isFrame {
		r.Outcome, r.Problem = Refused, errNoFrame
		return false
	}
	if d.args, r.Problem = resp.Parse(d.args[:0], frame, false); r.Problem == nil {
		d.command, r.Problem = engine.Parse(d.args)
		r.Name = d.command.Name
	}
	if len(d.args) > 1 && r.Name != "DEDUP" { // even if the row is damaged further on
		r.Subject = d.args[1].Text()
	}
	switch c := &d.command; {
	case r.Problem != nil:
		r.Outcome = Skipped
	case c.Unmodelled != "":
	case c.Expiry == "PXAT" || c.Name == "PEXPIREAT":
		r.Deadline = uint64(max(c.Number, 1))
	default:
		r.Relative = c.Expiry != ""
	}
	return r.Subject != "" || r.Name == "PEXPIREAT" && r.Problem == nil
}

// run decodes a row and runs it. slot is that of its key, or nil to look it up.
func (d *decoder) run(store *engine.Engine, r *Record, slot *engine.Slot) {
	if d.decode(r) && slot == nil {
		slot = store.Slot(r.Subject)
	}
	if r.Problem != nil {
		return
	}
	r.Existed = store.Live(slot) && r.Name != "SET"
	if r.Problem = store.Run(&d.command, slot); r.Problem != nil {
		r.Outcome, r.Relative = Refused, false
	}
}

// A digest stands for a key. At 128 bits no two share one, and a table of them stays in the processor's cache.
type digest [2]uint64

// A sketch is what the later passes need of a row, so that they seldom touch the row itself.
type sketch struct {
	key        digest
	slot, twin int32
	keyed      bool
	// replaces marks a SET that cannot fail, and superseded one whose key's next row is another.
	replaces, superseded bool
	severalKeys          bool
	// whole marks a command that could rebuild a key after a DEL.
	whole bool
}

// A pass replays one log. Reaching a key's slot is what costs most, so it decodes all rows in
// parallel first, and then runs only those whose effect is not overwritten at once.
type pass struct {
	*Cache
	twins    *twins
	seeds    [2]maphash.Seed
	sketches []sketch
}

func (c *Cache) replayLog(twins *twins) {
	rows := c.DB.Rows(WAL)
	c.Log = make([]Record, len(rows))
	p := pass{c, twins, [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}, make([]sketch, len(rows))}
	parallel.Batches(len(rows), func() func(int) {
		d, parts := &decoder{}, make([]idbdump.Key, 0, 3)
		return func(i int) {
			c.Log[i].Row = &rows[i]
			p.sketches[i] = p.sketch(d, &c.Log[i], parts)
		}
	})
	p.assignSlots()
	p.execute()
}

func (p *pass) digest(key string) digest {
	return digest{maphash.String(p.seeds[0], key), maphash.String(p.seeds[1], key)}
}

func (p *pass) sketch(d *decoder, r *Record, parts []idbdump.Key) sketch {
	if parts = r.Key.AppendElements(parts[:0]); len(parts) == 3 {
		if t, ok := parts[0].Number(); ok && !math.IsInf(t, 0) {
			r.Time, r.Session = t, tag(parts[1])
		}
	}
	s := sketch{keyed: d.decode(r), twin: -1}
	if s.key = p.digest(r.Subject); r.Problem != nil || !s.keyed {
		return s
	}
	switch c := &d.command; c.Name {
	case "SET":
		s.whole, s.replaces = true, c.Unmodelled == "" && c.Expiry != "EX"
	case "DEL":
		s.severalKeys = len(c.Args) > 1
	case "HSET", "RPUSH", "SADD", "ZADD":
		s.whole = true
	case "JSET":
		s.whole = c.Args[1].Raw == "$"
	}
	s.twin = p.twins.groupOf(r, &d.command)
	return s
}

func (p *pass) assignSlots() {
	numbers, touches := map[digest]int32{}, make([]touch, 0, len(p.Log))
	for i := range p.sketches {
		s := &p.sketches[i]
		if !s.keyed {
			continue
		}
		var known bool
		if s.slot, known = numbers[s.key]; !known {
			s.slot = p.engine.Slot(p.Log[i].Subject).Number
			numbers[s.key] = s.slot
		}
		if touches = append(touches, touch{s.slot, int32(i)}); s.severalKeys {
			for _, key := range p.Log[i].Command()[2:] {
				touches = append(touches, touch{p.engine.Slot(key).Number, int32(i)})
			}
		}
	}
	p.histories = groupByKey(touches, len(p.engine.Slots))
	replacedNext := make([]bool, len(p.engine.Slots))
	for i := range slices.Backward(p.sketches) {
		if s := &p.sketches[i]; s.keyed {
			s.superseded, replacedNext[s.slot] = s.replaces && replacedNext[s.slot], s.replaces
		}
	}
}

func (p *pass) execute() {
	var d decoder
	counts := [...]*int{Applied: &p.Counts.Applied, Refused: &p.Counts.Refused, Skipped: &p.Counts.Skipped, Unread: new(int)}
	for i := range p.Log {
		r, s := &p.Log[i], &p.sketches[i]
		switch {
		case s.superseded || r.Problem != nil:
		case s.keyed:
			d.run(p.engine, r, p.engine.Slots[s.slot])
		default:
			d.run(p.engine, r, nil)
		}
		if *counts[r.Outcome]++; r.Problem != nil {
			p.noteUnmodelled(WAL, r.Row, r.Problem)
		}
		if s.twin >= 0 {
			p.twins.offer(s.twin, i, r)
		}
		if i == 0 || !s.keyed || p.sketches[i-1].key != s.key || r.Outcome != Applied {
			continue
		}
		before := &p.Log[i-1]
		if r.Time != 0 && r.Time-before.Time <= rebuildTime && before.Session == r.Session && (s.whole && before.Name == "DEL" || r.Name == "PEXPIREAT" && before.Rebuild) {
			before.Rebuild, r.Rebuild = true, true
			p.Rebuilds++
		}
	}
}
