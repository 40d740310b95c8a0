package delivery

import (
	"context"
	"slices"

	"recached/internal/fault"
	"recached/internal/words"
	"recached/replay"
)

// deliverLost sends in rounds, and reads the keys again after each. A write goes under a derived id only when none is
// left to try under its own. Each round tries something new, so the rounds end.
func (d *delivery) deliverLost(ctx context.Context) error {
	keys := slices.DeleteFunc(slices.Clone(d.Keys), func(k *Key) bool { return len(k.wanted) == 0 })
	if err := d.checkUnchanged(ctx, keys); err != nil {
		return err
	}
	defer noteUnfinished(keys)
	// The first round also has the planned writes that belong to no key, such as published messages.
	writes := d.Planned()
	for len(writes) > 0 {
		ran, err := d.send(ctx, attemptsFor(writes, keys))
		if err != nil {
			return err
		}
		if err := d.judgeAgain(ctx, keys, ran); err != nil {
			return err
		}
		writes = nextWrites(keys)
	}
	return nil
}

// checkUnchanged reads the keys again, since the user may have taken minutes to agree to the plan.
func (d *delivery) checkUnchanged(ctx context.Context, keys []*Key) error {
	present, err := d.server.Read(ctx, namesOf(keys), nil, d.at)
	if err != nil {
		return err
	}
	for _, k := range keys {
		overwritesNothing := k.skipsChecks && k.onlyIncrements()
		if !overwritesNothing && !k.Server.Agrees(present.State.Lookup(k.Name)) {
			return fault.Errorf(ErrChanged, "the key %s has changed on the server since the plan was made, "+
				"so nothing was sent. Try again", words.Quote(k.Name))
		}
	}
	return nil
}

// nextWrites returns the writes of the next round, in order.
func nextWrites(keys []*Key) []*Write {
	var wanted []*Write
	for _, k := range keys {
		wanted = append(wanted, k.wanted...)
	}
	if untried := filter(wanted, func(w *Write) bool { return !w.sentOwn }); len(untried) > 0 {
		return inSendOrder(untried)
	}
	return inSendOrder(wanted)
}

func attemptsFor(writes []*Write, keys []*Key) (attempts []attempt) {
	// The value of a counter that others have changed cannot show whether an increment has run. If it ran under its own
	// id, the next rescue would get +DUP, and add it again under the derived one. So its own id is used up by adding 0.
	hasNoEvidence := map[*Write]bool{}
	for _, k := range keys {
		if k.skipsChecks && k.onlyIncrements() {
			for _, w := range k.wanted {
				hasNoEvidence[w] = w.Client != ""
			}
		}
	}
	for _, w := range writes {
		w.Planned = true
		if w.sentOwn {
			attempts = append(attempts, attempt{write: w, frame: w.frameAs(w.derivedClient(), w.Command...), isDerived: true})
			continue
		}
		if hasNoEvidence[w] {
			attempts = append(attempts, attempt{write: w, frame: w.frameAs(w.Client, "INCRBY", w.key(), "0"), isEmpty: true})
		}
		attempts = append(attempts, attempt{write: w, frame: w.Frame})
	}
	return attempts
}

// judgeAgain reads the keys that a round has sent writes to, and works out what each still needs.
// ran has an entry for each write of the round, which says whether the server ran it.
func (d *delivery) judgeAgain(ctx context.Context, keys []*Key, ran map[*Write]bool) error {
	wasSent := func(w *Write) bool {
		_, inRound := ran[w]
		return inRound
	}
	keys = slices.DeleteFunc(slices.Clone(keys), func(k *Key) bool { return !slices.ContainsFunc(k.wanted, wasSent) })
	present, err := d.server.Read(ctx, namesOf(keys), nil, d.at)
	if err != nil {
		return err
	}
	for _, k := range keys {
		for _, w := range k.history.writes() {
			mark, isKnown := d.marks[w.Client]
			w.isPassed = w.sentOwn || isKnown && w.WireID <= mark
		}
		sent := k.wanted
		skipped := filter(sent, func(w *Write) bool { return !ran[w] })
		predicted := afterWrites(k.Server, filter(sent, func(w *Write) bool { return ran[w] }))
		k.Server = present.State.Lookup(k.Name)
		switch {
		case slices.ContainsFunc(sent, func(w *Write) bool { return w.Result == Refused }):
			k.giveUp("the server has refused one of its writes")
		case k.skipsChecks:
			k.continueNamed(skipped, d.now())
		default:
			d.continueJudged(k, skipped, predicted)
		}
		k.finishIfDone()
	}
	return nil
}

// continueJudged works out what a key still needs. predicted is the value that the server's replies lead to.
func (d *delivery) continueJudged(k *Key, skipped []*Write, predicted *replay.Value) {
	goal, withoutFrame := k.Expected, k.WithoutFrame
	switch k.judge(d.now(), d.options) {
	case "":
		return
	case reasonOtherExpiry:
		k.wanted = skipped
		k.giveUp(reasonOtherExpiry)
		return
	}
	// The skipped writes need not be one unbroken run, but the replies have shown which they are.
	wanted, reaches := k.history.writesToReach(goal, k.Server, skipped)
	k.wanted, k.Expected, k.WithoutFrame = wanted, goal, withoutFrame
	switch whyHeld := k.whyNotSend(wanted, d.now(), d.options); {
	case !k.Server.Agrees(predicted):
		k.giveUp("somebody else has changed the key during the delivery")
	case !reaches:
		k.giveUp("sending the skipped writes now would not give the device's value")
	case whyHeld != "":
		k.giveUp(whyHeld)
	}
}

// continueNamed keeps what is left of the writes that the user has named, whatever the server holds.
func (k *Key) continueNamed(skipped []*Write, now uint64) {
	isAsExpected := k.Server.Agrees(k.Expected) && !k.history.lacksLastExpiry(k.Server, now)
	switch {
	case k.onlyIncrements():
		k.wanted = filter(skipped, func(w *Write) bool { return !w.sentDerived })
	case len(skipped) == 0, !k.Unread && k.history.doubt == "" && isAsExpected:
		k.wanted = nil
	case slices.ContainsFunc(k.wanted[slices.Index(k.wanted, skipped[0]):], (*Write).mayAddUp):
		k.giveUp("the server has skipped a write, and sending its writes again could run one of them twice")
	default:
		k.wanted = k.wanted[slices.Index(k.wanted, skipped[0]):]
	}
}

func (k *Key) finishIfDone() {
	cannotGoAgain := func(w *Write) bool { return w.sentDerived || w.sentOwn && w.Client == "" }
	switch {
	case k.Status == KeyDiffers:
	case len(k.wanted) == 0:
		k.Status = KeyDelivered
	case slices.ContainsFunc(k.wanted, cannotGoAgain):
		k.giveUp("an earlier rescue has used up its derived id. The server may have refused the write then, " +
			"or somebody may have undone it since. Make the edit again in the app")
	}
}

// giveUp stops sending to a key, and holds its writes that the server has skipped or has not been sent.
func (k *Key) giveUp(reason string) {
	for _, w := range k.wanted {
		if w.Result == Duplicate || w.Result == NotSent {
			w.settle(Held, reason)
		}
	}
	k.Status, k.Reason, k.wanted = KeyDiffers, reason, nil
}

// noteUnfinished corrects the results after a delivery that ended early. A skipped write may still be missing then.
func noteUnfinished(keys []*Key) {
	for _, k := range keys {
		for _, w := range k.wanted {
			if w.Result == Duplicate && !w.sentDerived {
				w.settle(NotSent, "the server skipped it under its own id, and it has not been sent again yet")
			}
		}
	}
}
