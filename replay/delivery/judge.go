package delivery

import (
	"slices"

	"recached/replay/server"
)

// Judge completes a plan from [Lost], given the server's present values. Call it once.
func (p *Plan) Judge(present server.Keys) {
	for _, k := range p.Keys {
		k.Server = present.State.Lookup(k.Name)
		k.Expected = k.Server
		refusal, isUnread := present.Refused[k.Name]
		k.Unread = isUnread
		switch {
		case len(k.history.openWrites()) == 0:
			k.judgeAnswered()
		case isUnread:
			p.holdOrOverrule(k, "the server would not show the key: "+refusal)
		default:
			p.holdOrOverrule(k, k.judge(p.now(), p.options))
		}
		k.noteOnWrites()
	}
	p.notePassedIncrements()
	p.Writes = filter(p.Writes, func(w *Write) bool { return !w.answered || w.Planned })
}

func (p *Plan) now() uint64 { return uint64(max(p.at.UnixMilli(), 0)) }

// judgeAnswered deals with a key that has no open write. A write can be answered and still not have run, as when
// the server skipped it. But that looks just like somebody else undoing it.
func (k *Key) judgeAnswered() {
	k.Status = KeyPresent
	h := k.history
	missing := h.explain(k.Server, func(s step) bool { return s.write != nil })
	writes := writesOf(h.steps[missing.start:missing.end])
	switch {
	case k.Unread || missing.start == missing.end:
	case len(writes) > 0:
		k.Status = KeyAnswered
		k.Missing = writes
	default:
		k.Status = KeyMissing
		k.WithoutFrame = missing.end - missing.start
	}
}

// holdOrOverrule sets a key's status. whyHeld is what [Key.judge] has returned.
func (p *Plan) holdOrOverrule(k *Key, whyHeld string) {
	k.Reason = whyHeld
	if whyHeld == "" {
		k.Status = KeyMissing
		if len(k.wanted)+k.WithoutFrame == 0 {
			k.Status = KeyPresent
		}
		return
	}
	k.Status = KeyHeld
	mayHaveRun := whyHeld == reasonUnexplained || whyHeld == reasonTooManyChanges
	if mayHaveRun && slices.ContainsFunc(k.history.openWrites(), (*Write).isIncrement) {
		k.Reason += ". If you send its increments, any that have already run will count twice"
	}
	if named := k.namedWrites(p.options); len(named) > 0 {
		k.Status = KeyNamed
		k.skipsChecks = true
		k.Expected = afterWrites(k.Server, named)
		k.wanted = named
	}
}

// noteOnWrites gives each of the key's writes its place in the plan.
func (k *Key) noteOnWrites() {
	for _, w := range k.history.writes() {
		w.Reason = "the server's value does not show it to be missing"
	}
	if k.Status == KeyHeld || k.Status == KeyNamed {
		for _, w := range k.history.openWrites() {
			isNamed := w.named || k.isNamed && w.Client != ""
			if !isNamed {
				w.settle(Held, k.Reason)
			}
		}
	}
	for _, w := range k.wanted {
		w.Planned = true
		w.settle(NotSent, "")
	}
}

// notePassedIncrements marks the pending increments that the plan makes the server skip from now on, on no better
// evidence than a counter's total. Sending them is no safer: a server that has forgotten its marks would count twice.
func (p *Plan) notePassedIncrements() {
	// reached holds each client's highest wire id that a value on the server shows it to have got to.
	reached := map[string]int64{}
	for _, k := range p.Keys {
		steps := k.history.steps
		if k.Status != KeyPresent || k.Server == nil || len(steps) == 0 {
			continue
		}
		if last := steps[len(steps)-1]; last.write != nil && !last.isIncrement() {
			reached[last.write.Client] = max(reached[last.write.Client], last.write.WireID)
		}
	}
	sendsLater := map[string]bool{}
	for _, w := range slices.Backward(p.Writes) {
		isLeftOut := w.isIncrement() && !w.Lost && !w.Planned && w.Result == NotSent && w.CopyOf < 0
		if isLeftOut && w.Client != "" && sendsLater[w.Client] && w.WireID > reached[w.Client] {
			w.Unjudged = true
			w.Reason = "the counter seems to include it, but somebody else may have added the same amount"
		}
		sendsLater[w.Client] = sendsLater[w.Client] || w.Planned
	}
}
