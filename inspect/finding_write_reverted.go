package inspect

import (
	"slices"

	"recached/internal/words"
	"recached/replay"
)

var writeReverted = &entry{
	Definition: Definition{
		ID:       "write-reverted",
		Severity: Warning,
		Remedy:   NoRemedy,
		Title:    "The server's older value has replaced an edit",
		Explanation: `From SDK 0.5 on, values that arrive from the server are saved in the log too. The log
shows an edit, and then the server putting back the very value that the key had before it. The edit
is no longer in the outbox, so the server has probably skipped or refused it. The app's user sees
the edit vanish with no error.

A different value from the server is not reported, since that is somebody's newer edit. Nor is a key
that the app has written again since.

The finding is never certain. Somebody may have set the old value again on purpose.`,
		Example: `A user changes a draft on a train. Half an hour later the app reconnects:

    09:01:00   SET draft "Launch moves to Monday"
    09:31:00   DEL draft                          (from the server)
    09:31:00   SET draft "Launch is on Friday"    (as before the edit)`,
		Repair: `There is nothing to repair in the cache. The edit's write may still lie in the browser's
files, so copy those soon, and send the lost writes from there to the server. If it is gone, the key's
history in the log still has the text.`,
	},
	platforms: browserOnly,
	check:     checkRevertedWrites,
}

// A reversal is an edit of a key, and the row in which the server's older value replaced it.
// Both are positions in the log.
type reversal struct {
	key                string
	editRow, serverRow int
	edited             *replay.Value
}

func checkRevertedWrites(c *checker) {
	var rows []Evidence
	var keys []string
	for _, r := range findReversals(c.Cache) {
		serverHasEditNow := c.Server != nil && !c.UnreadKeys[r.key] && r.edited.Agrees(c.Server.Lookup(r.key))
		if !serverHasEditNow {
			rows = append(rows, c.logRow(r.editRow), c.logRow(r.serverRow))
			keys = append(keys, r.key)
		}
	}
	c.report(Finding{
		Rows: rows,
		Message: words.Pick(len(keys), "An edit of ", "Edits of ") + words.Some(keys) + " seem" +
			words.Pick(len(keys), "s ", " ") + "to be lost. The server has put back the value from before.",
		Symptom: "The edit vanishes with no error.",
		Advice:  "Copy the browser's files soon, since the write may still lie in them.",
		Next:    []Action{ActionSendLost, ActionExplainKey},
	})
}

// RevertedKeys returns the keys whose last edit the server's older value seems to have replaced.
func RevertedKeys(c *replay.Cache) (keys []string) {
	for _, r := range findReversals(c) {
		keys = append(keys, r.key)
	}
	return keys
}

func findReversals(c *replay.Cache) (reversals []reversal) {
	if c.Rebuilds == 0 {
		return nil // no row looks like a value from the server
	}
	// A pending write will still be sent, which is the finding pending-write-hidden.
	isPending := map[string]bool{}
	for i := range c.Pending {
		for _, key := range c.Pending[i].Keys {
			isPending[key] = true
		}
	}
	for key, history := range c.Histories() {
		if isPending[key] || !c.Log[history[len(history)-1]].Rebuild {
			continue
		}
		if r, found := reversalOf(c, key, history); found {
			reversals = append(reversals, r)
		}
	}
	return reversals
}

// reversalOf looks at a key whose last rows are values from the server. They have reverted the app's last edit if
// each is a value that the key had during the app's last run of edits, or just before it.
func reversalOf(c *replay.Cache, key string, history []int32) (r reversal, found bool) {
	isFromServer := func(row int32) bool { return c.Log[row].Rebuild }
	firstFromServer := len(history)
	for firstFromServer > 0 && isFromServer(history[firstFromServer-1]) {
		firstFromServer--
	}
	firstEdit := firstFromServer
	for firstEdit > 0 && !isFromServer(history[firstEdit-1]) {
		firstEdit--
	}
	if firstFromServer < 2 { // there is no edit, or no value before it
		return r, false
	}
	r = reversal{key: key, editRow: int(history[firstFromServer-1]), serverRow: int(history[len(history)-1])}
	var current *replay.Value
	var fromServer []*replay.Value
	for row, value := range c.Trace(key) {
		switch {
		case row == r.editRow:
			r.edited = value()
		case row > r.editRow && c.Log[row].Name != "DEL":
			current = value()
			fromServer = append(fromServer, current)
		}
	}
	isOther := func(value *replay.Value) bool { return !value.Agrees(current) }
	if current.Agrees(r.edited) || slices.ContainsFunc(fromServer, isOther) {
		return r, false
	}
	beforeEdits := int(history[max(firstEdit-1, 0)])
	for row := range c.RowsThatGive(key, current) {
		if row >= beforeEdits {
			return r, row < r.editRow
		}
	}
	return r, false
}
