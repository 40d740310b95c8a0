package migrate

import (
	"errors"
	"slices"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/words"
	"recached/replay"
)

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
	rows := newerRows{cache: current, isInDump: isInDump, descriptions: map[int32]string{}}
	for _, change := range slices.Concat(difference.Added, difference.Removed, difference.Changed) {
		write := rows.writeTo(change)
		if write != "" {
			lost = append(lost, write)
		}
	}
	return lost
}

// newerRows tells which of a cache's log rows are newer than a dump.
type newerRows struct {
	cache    *replay.Cache
	isInDump func(store string, row idbdump.Row) bool
	// descriptions keeps each result, since one DEL can be in the history of very many keys.
	descriptions map[int32]string
}

// describe returns "" unless the log row at a position is a newer write.
func (n newerRows) describe(position int32) string {
	description, isKnown := n.descriptions[position]
	if isKnown {
		return description
	}
	row := &n.cache.Log[position]
	// A row that the dump also has is not a newer write, provided that its row key is used only once. Numeric keys and
	// a snapshot's keys are used again after a compaction, so an equal row may have been written since.
	hasUniqueKey := row.Session != "" && row.Session != replay.SnapshotTag
	isOld := row.Session == replay.RepairTag || hasUniqueKey && n.isInDump(replay.WAL, *row.Row)
	if !isOld {
		description = "log row " + words.Command(row.Command())
	}
	n.descriptions[position] = description
	return description
}

// writeTo describes the write that made a key of the cache differ from the dump.
// It returns "" if the difference does not come from a newer write.
func (n newerRows) writeTo(change inspect.KeyChange) string {
	current := n.cache
	history := current.History(change.Key)
	for _, i := range slices.Backward(history) {
		row := &current.Log[i]
		description := n.describe(i)
		if description == "" {
			continue
		}
		// If only the expiry time differs and the row has no date, the row is from a compaction and not from an edit. A
		// compaction turns a time to live into a fixed expiry time.
		if row.Time <= 0 && change.Before.Same(change.After) {
			return ""
		}
		return description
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
