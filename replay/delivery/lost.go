package delivery

import (
	"maps"
	"slices"
	"time"

	"recached/idbdump"
	"recached/internal/fault"
	"recached/internal/words"
	"recached/replay"
)

// Lost begins a plan to send the writes that a server lacks. db is a cache whose lost writes are in its Leftovers.
// at decides which of them have expired. Read [Plan.KeyNames] from the server, and then call [Plan.Judge].
//
// It fails with [idbdump.ErrUsage] if the options name a key or a write that the cache does not have.
func Lost(db *idbdump.Database, at time.Time, options Options) (*Plan, error) {
	c := replay.Load(withLeftoversQueued(db), at)
	p := &Plan{Writes: newWrites(c), judgesKeys: true, at: at, options: options}
	if err := p.markNamedWrites(); err != nil {
		return nil, err
	}
	writesByKey := map[string][]*Write{}
	for _, w := range p.Writes {
		w.discarded = w.Lost && options.Discarded != nil && options.Discarded(w.Frame)
		if !w.settleIfNotJudged(options) {
			writesByKey[w.key()] = append(writesByKey[w.key()], w)
		}
	}
	for _, name := range options.Keys {
		if writesByKey[name] == nil {
			return nil, fault.Errorf(idbdump.ErrUsage, "no pending or lost write has the key %s.%s",
				words.Quote(name), words.DidYouMean(name, slices.Collect(maps.Keys(writesByKey))))
		}
	}
	clashing := clashingIDs(p.Writes)
	for _, name := range slices.Sorted(maps.Keys(writesByKey)) {
		h := historyOf(c, name, writesByKey[name])
		if slices.ContainsFunc(h.writes(), func(w *Write) bool { return clashing[idOf(w)] }) {
			h.doubt = reasonClash
		}
		p.Keys = append(p.Keys, &Key{Name: name, Device: h.final, history: h, isNamed: slices.Contains(options.Keys, name)})
	}
	return p, nil
}

// withLeftoversQueued returns db with all its leftovers in the outbox, so that each is matched with its log row.
func withLeftoversQueued(db *idbdump.Database) *idbdump.Database {
	outbox := slices.Clone(db.Rows(replay.Outbox))
	isQueued := map[string]bool{}
	for _, row := range outbox {
		frame, _ := row.Value.Payload()
		isQueued[frame] = true
	}
	for i, leftover := range db.Leftovers {
		if frame, _ := leftover.Value.Payload(); !isQueued[frame] {
			outbox = append(outbox, idbdump.Row{Key: replay.OutboxKey(replay.ToolTag+"leftover", i), Value: leftover.Value})
		}
	}
	return db.With(replay.Outbox, outbox)
}

// settleIfNotJudged deals with a write that no key's value can show, and reports whether this is one.
func (w *Write) settleIfNotJudged(options Options) bool {
	isUseless := w.Refused() || w.Name == "PUBLISH" || w.Command == nil
	switch {
	case w.Lost && isUseless:
		w.settle(NotSent, "it changes no key")
	case w.settleIfNeverSent():
	case isUseless:
		w.planUnlessUnprotected(options)
	default:
		return false
	}
	return true
}

type writeID struct {
	client string
	wireID int64
}

func idOf(w *Write) writeID { return writeID{w.Client, w.WireID} }

// clashingIDs returns the ids that several different writes have.
func clashingIDs(writes []*Write) map[writeID]bool {
	clashing := map[writeID]bool{}
	for _, w := range writes {
		if w.Clashes {
			clashing[idOf(w)] = true
		}
	}
	return clashing
}

func (p *Plan) markNamedWrites() error {
	for _, name := range p.options.Writes {
		matches := filter(p.Writes, func(w *Write) bool { return w.CopyOf < 0 && w.HasName(name) })
		if len(matches) != 1 {
			return fault.Errorf(idbdump.ErrUsage, "%s matches %s. Name one by its wire id, or by CLIENT:WIRE_ID",
				words.Quote(name), words.Count(len(matches), "write"))
		}
		matches[0].named = true
		matches[0].answered = false
	}
	return nil
}

// KeyNames returns the keys that [Plan.Judge] needs the server's values of.
func (p *Plan) KeyNames() []string { return namesOf(p.Keys) }

func namesOf(keys []*Key) []string {
	names := make([]string, len(keys))
	for i, k := range keys {
		names[i] = k.Name
	}
	return names
}
