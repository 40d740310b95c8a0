package inspect

import (
	"slices"

	"recached/internal/words"
	"recached/replay"
)

const idOrderID = "outbox-id-order"

// idOrder goes by wire ids alone, so that it also sees disorder behind a frame that blocks the queue.
func idOrder(k *checker) {
	marks, order := map[string]int64{}, k.ClientOrder()
	skipped := k.writes(func(_ int, w *replay.Write) bool {
		if w.Client == "" || w.CopyOf >= 0 || w.Refused() {
			return false
		}
		mark, marked := marks[w.Client]
		marks[w.Client] = max(mark, w.WireID)
		return marked && w.WireID < mark
	})
	first := ""
	if LooksLost(k.Cache) {
		first = ". Run recover first: the reload that scrambled the queue may also have dropped writes"
	}
	k.report(Finding{
		ID: idOrderID, Severity: Error, Certain: true, Rows: skipped, Remedy: Automatic, Order: order,
		Symptom: "edits vanish with no error: the server answers +DUP, and the SDK deletes them",
		Advice:  "puts each client's writes in wire-id order; do it before the app reconnects" + first,
	}, "the server would skip %s, queued behind a later write of the same client", words.Count(len(skipped), "pending write"))

	misplaced := k.writes(func(i int, w *replay.Write) bool { return w.Client == "" && order[i] != i })
	k.report(Finding{
		ID: idOrderID, Severity: Error, Certain: true, Rows: misplaced, Remedy: Automatic, Order: order,
		Symptom: "an older edit can win on the server", Advice: "puts them in the order of their log rows" + first,
	}, "%s queued in another order than they were made", words.Counted(len(misplaced), "pending write", "is", "are"))
}

// LooksLost reports whether a load by an SDK before 0.3.4 has scrambled the outbox, which also
// drops up to half of it. The lost frames may still lie in the store's files.
func LooksLost(c *replay.Cache) bool {
	if c.Mobile {
		return false
	}
	numbered := slices.IndexFunc(c.Pending, func(w replay.Write) bool { return !w.Numbered() })
	if numbered < 0 {
		numbered = len(c.Pending)
	}
	return !slices.IsSorted(slices.DeleteFunc(c.ClientOrder(), func(i int) bool { return i >= numbered }))
}

func idClash(k *checker) {
	rows := k.writes(func(_ int, w *replay.Write) bool { return w.Clashes })
	k.report(Finding{
		ID: "outbox-id-clash", Severity: Error, Certain: true, Rows: rows,
		Symptom: "the edit vanishes with no error, in whatever order the two are sent",
		Advice:  "no order saves both; make the edit again in the app",
	}, "%s the wire id of a different write of the same client, so the server would skip it", words.Counted(len(rows), "pending write", "has", "have"))
}

func olderEpochs(k *checker) {
	client, epoch := k.Identity()
	rows := k.writes(func(_ int, w *replay.Write) bool {
		return !k.Mobile && client != "" && w.Client == client && uint64(w.WireID>>32) < epoch
	})
	k.report(Finding{
		ID: "outbox-older-epoch", Severity: Info, Rows: rows,
		Symptom: "nothing after a plain reload; but if a later tab with the same client id has synced, the server skips them",
		Advice:  "compare with the server after the reconnect, and make missing edits again",
	}, "%s from an earlier load than the latest, under the client id that all tabs share", words.Counted(len(rows), "pending write", "is", "are"))
}
