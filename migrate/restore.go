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

// Restore plans to give a cache the rows of a dump. If that would lose writes that the dump lacks, it fails with
// [ErrNewerWrites] unless discardNewer is set.
//
// Except to undo the last change, it never lowers the epoch. With a lower epoch, the server would take the
// client's new writes for repeats.
func Restore(db, dump *idbdump.Database, options Options, discardNewer bool) (*Plan, error) {
	d, err := newDraft(db, options)
	if err != nil {
		return nil, err
	}
	if replay.HasNewerSchema(dump) {
		return nil, newerSchemaError("the dump", dump)
	}
	dumped := replay.Load(readablePart(dump), options.At)
	if dumped.Platform() != d.original.Platform() {
		return nil, fault.Errorf(idbdump.ErrUsage, "the dump and the target are different kinds of cache. "+
			"A mobile cache and a browser's cannot hold each other's rows")
	}
	isUndo := undoesLastChange(dump, db)
	client, epoch := d.original.Identity()
	dumpedClient, dumpedEpoch := dumped.Identity()
	keepsEpoch := client != "" && client == dumpedClient && epoch > dumpedEpoch && !isUndo
	if keepsEpoch {
		storedEpoch, _ := db.Get(replay.Meta, idbdump.StringKey("epoch"))
		dump = replay.WithMeta(dump, "epoch", storedEpoch)
	}
	p, err := Replace(db, dump, options, discardNewer, func() []string { return d.newerWrites(dumped) })
	if err != nil || p.Empty() {
		return p, err
	}
	p.requireClosedTabs(d.original)
	d.addRestoreCautions(p, dumped, isUndo)
	if keepsEpoch {
		p.Step("Keep the epoch (the count of the app's starts) at %d. With the dump's lower one, new writes "+
			"would reuse wire ids, and the server would skip them.", epoch)
	}
	if !inspect.Diff(replay.Load(p.After, options.At), dumped).Empty() {
		return nil, fmt.Errorf("%w: the result would differ from the dump", ErrUnverified)
	}
	shown := "the dump's " + words.Count(len(dumped.State()), "key")
	p.Verified = describeVerified(shown, d.original.Reconnect(nil), dumped.Reconnect(nil))
	return p, nil
}

// addRestoreCautions adds cautions to p about the pending writes and keys that the dump brings back.
func (d *draft) addRestoreCautions(p *Plan, dumped *replay.Cache, isUndo bool) {
	difference := inspect.Diff(d.original, dumped)
	returning := len(difference.Appeared)
	if returning > 0 {
		// The draft may caution that pending writes have been lost. That is not copied to p here, because this dump may be
		// the very one that brings them back.
		p.advise(inspect.Note{
			Text: words.Count(returning, "pending write") + " will come back. " + mayBeSkipped +
				" One that the server has already run is run twice if the server has forgotten the client.",
			Next: inspect.ActionSendLost,
		})
	} else {
		p.Cautions = append(d.Cautions, p.Cautions...)
		p.Advice = append(d.Advice, p.Advice...)
	}
	if len(d.original.Log) == 0 && len(difference.Added) > 0 && p.Before.Version > 0 && !isUndo {
		p.Caution("%s will come back. The log is empty, so it cannot show whether the user has deleted %s since "+
			"the dump was made.", words.Count(len(difference.Added), "key"), words.Pick(len(difference.Added), "it", "them"))
	}
}

// newerWrites describes the writes that a restore would lose. Which keys have expired depends on the time, so it
// compares the cache with the dump both at the plan's time and at the real time.
func (d *draft) newerWrites(dumped *replay.Cache) []string {
	lost := writesNotInDump(d.original, dumped)
	if d.isForRealTime() {
		return lost
	}
	isListed := map[string]bool{}
	for _, write := range lost {
		isListed[write] = true
	}
	lostNow := writesNotInDump(d.originalAtRealTime(), replay.Load(dumped.DB, d.Now))
	return append(lost, slices.DeleteFunc(lostNow, func(write string) bool { return isListed[write] })...)
}

// writesNotInDump describes each write of current that a dump lacks. It compares the values of keys and not the
// rows, so that rows which were only compacted or given other row keys do not count.
func writesNotInDump(current, dumped *replay.Cache) (lost []string) {
	difference := inspect.Diff(current, dumped)
	for _, write := range difference.Gone {
		lost = append(lost, "pending write "+words.Command(current.Pending[write.Position-1].Command))
	}
	isInDump := AlreadyInLog(dumped.DB)
	for i := range current.Log {
		row := &current.Log[i]
		if errors.Is(row.Problem, replay.ErrUnmodelled) && !isInDump(replay.WAL, *row.Row) {
			// This tool cannot simulate the row, so comparing the keys' values would miss it.
			lost = append(lost, "log row "+words.Command(row.Command()))
		}
	}
	for _, change := range slices.Concat(difference.Added, difference.Removed, difference.Changed) {
		write := newerWriteTo(current, change, isInDump)
		if write != "" {
			lost = append(lost, write)
		}
	}
	return lost
}

// newerWriteTo describes the write that made a key of current differ from the dump.
// It returns "" if the difference does not come from a newer write.
func newerWriteTo(current *replay.Cache, change inspect.KeyChange, isInDump func(string, idbdump.Row) bool) string {
	history := current.History(change.Key)
	for _, i := range slices.Backward(history) {
		row := &current.Log[i]
		// A row that the dump also has is not a newer write, provided that its row key is used only once. Numeric keys and
		// a snapshot's keys are used again after a compaction, so an equal row may have been written since.
		hasUniqueKey := row.Session != "" && row.Session != replay.SnapshotTag
		if row.Session == replay.RepairTag || hasUniqueKey && isInDump(replay.WAL, *row.Row) {
			continue
		}
		// If only the expiry time differs and the row has no date, the row is from a compaction and not from an edit. A
		// compaction turns a time to live into a fixed expiry time.
		if row.Time <= 0 && change.Before.Same(change.After) {
			return ""
		}
		return "log row " + words.Command(row.Command())
	}
	isEmpty := len(current.DB.Rows(current.Platform().KeyStore())) == 0
	switch {
	case change.Before != nil && !current.Platform().HasLog():
		return "value of " + words.Quote(change.Key)
	case change.Before == nil && len(history) == 0 && !isEmpty:
		return "deletion of " + words.Quote(change.Key)
	}
	return ""
}
