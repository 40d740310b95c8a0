package migrate

import (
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
	if inspect.IsRedacted(dumped) { // a dump of the first release does not say so itself
		dump = new(*dump)
		dump.Redacted = true
	}

	p, err := Replace(db, dump, options, discardNewer, func() []string {
		return append(d.newerWrites(dumped), rowsNotInDump(otherStoresOf(db), dump)...)
	})
	if err != nil || p.Empty() {
		return p, err
	}
	p.requireClosedTabs(d.original)
	difference := inspect.Diff(d.original, dumped)
	p.Discarded = undoneWrites(d.original, dumped, difference.Gone)
	d.addRestoreCautions(p, difference, isUndo)
	if dumpedClient != "" && dumpedClient != client && !isUndo {
		p.Caution("The cache gets the dump's client id. If another device still has that id, keep this copy away from " +
			"the real server: once the app writes there, the server can skip that device's writes.")
	}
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

// otherStoresOf returns a cache with only the object stores that no SDK makes, such as those that the app has added.
func otherStoresOf(db *idbdump.Database) *idbdump.Database {
	ofSDK := []string{replay.PlatformOf(db).KeyStore(), replay.Outbox, replay.Meta}
	isOfSDK := func(store idbdump.Store) bool { return slices.Contains(ofSDK, store.Name) }
	return &idbdump.Database{Stores: slices.DeleteFunc(slices.Clone(db.Stores), isOfSDK)}
}

// undoneWrites returns the frames of the pending writes that a restore takes out of both the outbox and the log.
// A write whose log row stays may be a recovered one, which the server still needs.
func undoneWrites(current, dumped *replay.Cache, gone []inspect.Pending) (frames []string) {
	isInDump := AlreadyInLog(dumped.DB)
	for _, listed := range gone {
		write := &current.Pending[listed.Position-1]
		if write.Twin >= 0 && !isInDump(replay.WAL, *current.Log[write.Twin].Row) {
			frames = append(frames, write.Frame)
		}
	}
	return frames
}

// addRestoreCautions adds cautions to p about the pending writes and keys that the dump brings back.
func (d *draft) addRestoreCautions(p *Plan, difference inspect.Difference, isUndo bool) {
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
