package migrate

import (
	"errors"
	"fmt"
	"slices"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/fault"
	"recached/internal/words"
	"recached/replay"
)

// Restore plans to give a cache the rows of a dump. It never lowers the epoch of a client id,
// since the server would then skip that client's new writes.
func Restore(db, dump *idbdump.Database, options Options, discardNewer bool) (*Plan, error) {
	d, err := newDraft(db, options)
	if err != nil {
		return nil, err
	}
	if replay.HasNewerSchema(dump) {
		return nil, errNewer("the dump", dump)
	}
	wanted := replay.Load(readable(dump), options.At)
	if wanted.Mobile != d.old.Mobile {
		return nil, fault.Errorf(idbdump.ErrUsage, "one of the dump and the target is a mobile cache and the other a browser's; neither can hold the other's rows")
	}
	client, epoch := d.old.Identity()
	wantedClient, wantedEpoch := wanted.Identity()
	keepsEpoch := client != "" && client == wantedClient && epoch > wantedEpoch && dump.Undoes != db.Digest()
	if keepsEpoch {
		current, _ := db.Get(replay.Meta, idbdump.StringKey("epoch"))
		dump = withMeta(dump, "epoch", current)
	}
	p, err := Replace(db, dump, options, discardNewer, func() []string { return d.newerWrites(wanted) })
	if err != nil || p.Empty() {
		return p, err
	}
	p.requireClosedTabs(d.old)
	difference := inspect.Diff(d.old, wanted)
	if len(difference.Appeared) == 0 { // otherwise this may be the very dump that recover made
		p.Cautions = append(d.Cautions, p.Cautions...)
	} else {
		p.Caution("%s back. The server skips one that it has applied only while it remembers the client; otherwise it runs twice.",
			words.Counted(len(difference.Appeared), "pending write", "comes", "come"))
	}
	if len(d.old.Log) == 0 && len(difference.Added) > 0 && db.Version > 0 && dump.Undoes != db.Digest() {
		p.Caution("%s back. The empty log cannot show whether it was cleared, or they were deleted since the dump.", words.Counted(len(difference.Added), "key", "comes", "come"))
	}
	if keepsEpoch {
		p.Step("Keep the epoch at %d, or the server would skip new writes.", epoch)
	}
	if left := inspect.Diff(replay.Load(p.After, options.At), wanted); !left.Empty() {
		return nil, errors.New("the change could not be verified: the result would differ from the dump")
	}
	p.Verified = fmt.Sprintf("a reload shows the dump's %s; a server would run %s (%s before)", words.Count(len(wanted.State()), "key"),
		words.Count(wanted.Reconnect(nil).Count(replay.Runs), "write"), words.Number(d.old.Reconnect(nil).Count(replay.Runs)))
	return p, nil
}

func withMeta(db *idbdump.Database, name string, value idbdump.Value) *idbdump.Database {
	row := idbdump.Row{Key: idbdump.StringKey(name), Value: value}
	others := slices.DeleteFunc(slices.Clone(db.Rows(replay.Meta)), func(r idbdump.Row) bool { return r.Key == row.Key })
	return db.With(replay.Meta, append(others, row))
}

// newerWrites lists what a restore would lose, at the clock or now.
func (d *draft) newerWrites(dump *replay.Cache) []string {
	lost := newerWrites(d.old, dump)
	if d.atPresent() {
		return lost
	}
	listed := map[string]bool{}
	for _, write := range lost {
		listed[write] = true
	}
	lostNow := newerWrites(d.present(), replay.Load(dump.DB, d.Now))
	return append(lost, slices.DeleteFunc(lostNow, func(write string) bool { return listed[write] })...)
}

// newerWrites goes by the values of keys, so that rows which were only re-keyed or compacted do not count.
func newerWrites(current, dump *replay.Cache) (lost []string) {
	difference := inspect.Diff(current, dump)
	for _, write := range difference.Gone {
		lost = append(lost, "pending write "+words.Command(current.Pending[write.Position-1].Command))
	}
	logged := AlreadyInLog(dump.DB)
	for _, r := range current.Log {
		if errors.Is(r.Problem, replay.ErrUnmodelled) && !logged(replay.WAL, *r.Row) {
			lost = append(lost, "log row "+words.Command(r.Command()))
		}
	}
	// A compaction reuses numeric keys, so a numbered row that the dump has too may still be newer.
	isOld := func(i int32) bool {
		r := &current.Log[i]
		return r.Session == repairTag || r.Session != "" && r.Session != replay.SnapshotTag && logged(replay.WAL, *r.Row)
	}
	for _, change := range slices.Concat(difference.Added, difference.Removed, difference.Changed) {
		switch rows := slices.DeleteFunc(slices.Clone(current.History(change.Key)), isOld); {
		case len(rows) > 0:
			// A deadline alone also differs where a compaction has fixed a relative one.
			if r := &current.Log[rows[len(rows)-1]]; r.Time > 0 || !change.Before.Same(change.After) {
				lost = append(lost, "log row "+words.Command(r.Command()))
			}
		case current.Mobile && change.Before != nil:
			lost = append(lost, "value of "+words.Quote(change.Key))
		case change.Before == nil && len(current.Log)+len(current.Entries) > 0 && len(current.History(change.Key)) == 0:
			lost = append(lost, "deletion of "+words.Quote(change.Key))
		}
	}
	return lost
}
