package inspect

import (
	"errors"

	"recached/idbdump"
	"recached/internal/words"
	"recached/replay"
)

func mobileIdentity(k *checker) {
	client, epoch := k.Identity()
	if !k.Mobile || client == "" { // the SDK makes a new identity itself
		return
	}
	f := Finding{
		ID: "mobile-identity", Severity: Error, Certain: true, Remedy: Automatic,
		Symptom: "new edits vanish with no error: the server takes them for repeats",
		Advice:  "writes a new random client id; queued writes keep theirs",
	}
	if stored, _ := k.DB.Get(replay.Meta, idbdump.StringKey("epoch")); epoch == 0 && stored.Data != "0" {
		f.Rows = []Evidence{{replay.Meta, idbdump.StringKey("client_id")}}
		k.report(f, "the epoch is missing or unreadable, so wire ids start again from the lowest")
		return
	}
	f.Rows = k.writes(func(_ int, w *replay.Write) bool { return w.Client == client && uint64(w.WireID>>32) > epoch })
	k.report(f, "the epoch, %d, is below that of a queued write, as after a rollback of the file", epoch)
}

func unusableEntries(k *checker) {
	const id = "mobile-row-unusable"
	var broken, dead, misfiled []Evidence
	for i := range k.Entries {
		e := &k.Entries[i]
		switch row := (Evidence{replay.KV, e.Key}); {
		case errors.Is(e.Problem, replay.ErrUnmodelled) || e.Value.Kind == idbdump.Unreadable:
		case e.Problem != nil:
			broken = append(broken, row)
		case e.Expired:
			dead = append(dead, row)
		case e.Key != idbdump.StringKey(e.Subject):
			misfiled = append(misfiled, row)
		}
	}
	k.report(Finding{ID: id, Severity: Warning, Certain: true, Rows: broken, Remedy: ByName,
		Symptom: "a key is missing", Advice: "deletes the rows, which stay in the backup",
	}, "%s not decode, so a load skips it", words.Counted(len(broken), "row", "does", "do"))
	k.report(Finding{ID: id, Severity: Warning, Certain: true, Rows: misfiled, Remedy: ByName,
		Symptom: "a key cannot be deleted, and comes back with an old value", Advice: "deletes the rows, and with them the keys that they hold",
	}, "%s filed under another key than it holds", words.Counted(len(misfiled), "row", "is", "are"))
	k.report(Finding{ID: id, Severity: Info, Certain: true, Rows: dead, Remedy: ByName,
		Symptom: "the file grows", Advice: "deletes the rows",
	}, "%s expired, and a load never deletes such rows", words.Counted(len(dead), "row", "has", "have"))
}
