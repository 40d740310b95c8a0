package cmd

import (
	"context"
	"slices"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/fault"
	"recached/internal/words"
	"recached/migrate"
	"recached/replay"
	"recached/replay/delivery"
)

const onlyPendingWrites = "this source cannot hold writes that have left the outbox. " +
	"`recached recover` finds those in a browser's profile, and --lost takes its dump."

// planSend reads the source and makes the plan. With --lost, it also reads the server.
func (a *app) planSend(ctx context.Context, s *sending, args []string) error {
	where, err := s.location(args)
	if err != nil {
		return err
	}
	if !where.isNamed() && !s.dryRun && !a.canAsk() {
		return usageError("name the cache to send with a path, --profile DIR or --cdp. " +
			"`recached list` shows the caches in the installed browsers.")
	}
	in, err := a.read(ctx, s.sourceFlags, where, func(in *input) (err error) {
		if s.lost && (in.cache.HasRemnants() || len(s.kept) > 0) {
			in.deleted, err = a.searchFiles(ctx, in, s.kept)
		}
		return err
	})
	if err != nil {
		return err
	}
	a.progress.Step("Planning")
	// A write arrives now, and not at the time when the dump was made.
	s.cache, err = in.load(s.at.resolve(a.now(), &idbdump.Database{}))
	if err != nil {
		return err
	}
	s.plan, err = s.cache.planSend(s.sendFlags)
	if err != nil || !s.lost {
		return err
	}
	if !in.canHoldLostWrites() && len(s.kept) == 0 {
		if len(s.plan.Writes) == 0 {
			return usageError("the outbox is empty, and %s", onlyPendingWrites)
		}
		s.noteIncomplete("only the pending writes are judged, since " + onlyPendingWrites)
	}
	s.noteRevertedWithoutWrite()
	a.progress.Step("Reading the server")
	if err := s.dial(ctx); err != nil {
		return err
	}
	present, err := s.conn.Read(ctx, s.plan.KeyNames(), nil, s.cache.header.At)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return lostContactBeforeSending(err)
	}
	s.plan.Judge(present)
	return nil
}

func (s *sending) noteIncomplete(reason string) {
	header := &s.cache.header
	header.Unknown = append(header.Unknown, reason)
	header.Complete = false
}

// noteRevertedWithoutWrite names the edits that the log shows to be lost, and whose writes were not found.
func (s *sending) noteRevertedWithoutWrite() {
	judged := s.plan.KeyNames()
	keys := slices.DeleteFunc(s.cache.revertedKeys(), func(key string) bool {
		_, isJudged := slices.BinarySearch(judged, key)
		return isJudged
	})
	if len(keys) > 0 {
		s.lacksWrites = true
		s.noteIncomplete("the log shows that the last edit of " + words.Some(keys) + " was lost, but its write is not in " +
			"this source, so it cannot be sent. `recached explain --key KEY` shows the edit, to make it again in the app.")
	}
}

func (c *recachedContents) planSend(flags *sendFlags) (plan *delivery.Plan, err error) {
	if inspect.IsRedacted(c.cache) {
		return nil, usageError("this dump is redacted, so its keys and values are placeholders. " +
			"Send the dump that it was made from.")
	}
	if problems := problemsForSending(c.cache.DB, flags.lost); len(problems) > 0 && !flags.dropUnreadable {
		heading := fault.Errorf(migrate.ErrUnreadable, "part of the cache cannot be read. If a pending write is in it, "+
			"sending the later ones would make the server skip it:")
		return nil, fault.WithList(heading, problems)
	}
	if !flags.lost {
		return delivery.Pending(c.cache, flags.options), nil
	}
	options := flags.options
	options.Discarded, err = c.from.cache.Discarded()
	if err != nil {
		return nil, err
	}
	return delivery.Lost(c.recover(c.from.deleted).Dump, c.cache.At, options)
}

// problemsForSending lists the unreadable parts that a plan depends on. Only --lost needs the log.
func problemsForSending(db *idbdump.Database, needsLog bool) []string {
	needed := *db
	needed.Stores = slices.DeleteFunc(slices.Clone(db.Stores), func(store idbdump.Store) bool {
		isNeeded := store.Name == replay.Outbox || needsLog && store.Name == replay.PlatformOf(db).KeyStore()
		return !isNeeded
	})
	return needed.Problems()
}
