package inspect

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"strconv"

	"recached/idbdump"
	"recached/replay"
)

var mobileIdentity = &entry{
	Definition: Definition{
		ID:       "mobile-identity",
		Severity: Error,
		Remedy:   Automatic,
		Title:    "A mobile app will reuse its wire ids",
		Explanation: `A mobile cache keeps one client id for good, and a counter, the epoch, that rises each time
the app opens the file. Wire ids are counted from the epoch, so they too should only rise.

In this file the epoch is missing, unreadable, or lower than that of a pending write. New writes will
get wire ids that the server has already passed, and it will take them for repeats. The app's user sees
new edits vanish with no error.

The same happens when the file is copied to a second device, or replaced with an older copy of itself.
One file alone shows neither. Comparing the files of two devices shows whether they share a client id.`,
		Example: `A cleanup in the app deletes the epoch, which was 12, and keeps the client id. The next
start counts from epoch 1. The server has seen wire ids from epoch 12, so it skips every new edit.`,
		Repair: `The repair is automatic and discards nothing. It writes a new random client id, of which the
server has seen no writes. Pending writes keep their old client id, so the server can still spot one
that it has already run.

If you name the repair, it runs even where the check finds nothing. Use that for a file that was copied
or rolled back.`,
		RepairRunsWhenNamed: true,
	},
	platforms: mobileOnly,
	check:     checkMobileEpoch,
	repair:    renewClientID,
}

func checkMobileEpoch(c *checker) {
	client, epoch := c.Identity()
	if client == "" {
		return // the SDK makes a new client id itself
	}
	f := Finding{
		Certain: true,
		Symptom: "New edits will vanish with no error, because the server takes them for repeats.",
		Advice:  "The repair writes a new random client id. Pending writes keep their old one.",
	}
	stored, _ := c.DB.Get(replay.Meta, idbdump.StringKey("epoch"))
	if epoch == 0 && stored.Data != "0" {
		f.Rows = []Evidence{{replay.Meta, idbdump.StringKey("client_id")}}
		f.Message = "The epoch (the count of the app's starts) is missing or unreadable, " +
			"so new writes will get wire ids that were used before."
	} else {
		f.Rows = c.outboxRowsWhere(func(w *replay.Write) bool { return w.Client == client && epochOf(w) > epoch })
		f.Message = fmt.Sprintf("The epoch (the count of the app's starts) is %d, but a pending write was made "+
			"in a later epoch. The count may have been rolled back.", epoch)
	}
	c.report(f)
}

// clientIDBytes is the length of a mobile client id, which is stored as hex digits.
const clientIDBytes = 16

func renewClientID(r *repairer, _ Finding) {
	id := make([]byte, clientIDBytes)
	rand.Read(id)
	_, epoch := r.Identity()
	setText := func(name, text string) {
		r.After = replay.WithMeta(r.After, name, idbdump.Value{Kind: idbdump.Text, Data: text})
	}
	setText("client_id", hex.EncodeToString(id))
	setText("epoch", strconv.FormatUint(max(epoch, 1), 10))
	r.step("Write a new random client id. Pending writes keep their old one.")
}

// noteOnSharedClientID returns a note if two mobile files have the same client id.
func noteOnSharedClientID(a, b *replay.Cache) (Note, bool) {
	clientA, _ := a.Identity()
	clientB, _ := b.Identity()
	if !mobileIdentity.appliesTo(a) || !mobileIdentity.appliesTo(b) || clientA == "" || clientA != clientB {
		return Note{}, false
	}
	return Note{
		Text: "Both files have the same client id (" + mobileIdentity.ID + "). If they are from two devices, the " +
			"server will take the writes of one for repeats of the other's. Repair one of the files.",
		Next:    ActionRepair,
		Finding: mobileIdentity.ID,
	}, true
}
