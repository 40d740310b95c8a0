package replay

import (
	"math"
	"slices"

	"recached/idbdump"
	"recached/internal/parallel"
	"recached/replay/internal/engine"
)

// maxRebuildGap is the most milliseconds between two log rows that can belong to one [Record.Rebuild].
const maxRebuildGap = 20

// noEntry is the entry of a row that names none of the app's keys.
const noEntry = -1

// A rowSummary is the little that the later steps of a replay need to know about a log row.
// Reading these small values in order is much faster than going back to each row's bytes.
type rowSummary struct {
	// entry is the [engine.Entry.Index] of the key that the row's command names, or noEntry.
	entry int32
	// group is the matcher's group of pending writes that have this row's command, or noGroup.
	group       int32
	namesAppKey bool
	// overwrites is set for a SET that cannot be refused, and so hides whatever its key held.
	overwrites bool
	// overwritten is set if this row and the next row for its key both have overwrites set. This row's value is then
	// never seen, so the row need not be run.
	overwritten bool
	// deletesSeveralKeys is set for a DEL with more than one key.
	deletesSeveralKeys bool
	// canRecreateKey is set for a command that can write a key's whole value. The SDK saves a value from the server as a
	// DEL followed by such a command.
	canRecreateKey bool
}

// A logReplay is the working state of [replayLog].
type logReplay struct {
	cache   *Cache
	matcher *matcher
	// summaries has one element for each row of the log.
	summaries []rowSummary
}

// replayLog fills in a cache's Log, Counts and keys, and tells the matcher which rows may be those of pending writes.
//
// Reaching a key's entry in memory is the slowest part of running a row. So all rows are first decoded in parallel,
// and then only those are run whose effect is not overwritten by the next row for their key.
func replayLog(c *Cache, matcher *matcher) {
	r := logReplay{cache: c, matcher: matcher}
	r.decodeRows()
	parallel.All(r.runLog, func() { matcher.collectCandidates(r.summaries) })
}

func (r *logReplay) runLog() {
	r.findEntries()
	r.markOverwrittenRows()
	r.runRows()
}

func (r *logReplay) decodeRows() {
	rows := r.cache.DB.Rows(WAL)
	log := make([]Record, len(rows))
	r.cache.Log = log
	r.summaries = make([]rowSummary, len(rows))
	parallel.Batches(len(rows), func() func(int) {
		decoder := &rowDecoder{}
		keyBuffer := make([]idbdump.Key, 0, logKeyParts)
		return func(i int) {
			log[i].Row = &rows[i]
			log[i].decodeKey(keyBuffer)
			r.summaries[i] = r.summarise(decoder, &log[i])
		}
	})
}

// decodeKey sets Time and Session, if the row's key has them. The buffer saves an allocation for each row.
func (r *Record) decodeKey(buffer []idbdump.Key) {
	parts := r.Key.AppendElements(buffer[:0])
	if len(parts) != logKeyParts {
		return
	}
	millis, isNumber := parts[0].Number()
	if isNumber && !math.IsInf(millis, 0) {
		r.Time = millis
		r.Session = tabIDOf(parts[1])
	}
}

// summarise decodes a row's value and returns its summary. It is called from several goroutines at once.
func (r *logReplay) summarise(decoder *rowDecoder, record *Record) rowSummary {
	namesAppKey := decoder.decode(record)
	summary := rowSummary{entry: noEntry, group: noGroup, namesAppKey: namesAppKey}
	if record.Problem != nil || !namesAppKey {
		return summary
	}
	command := &decoder.command
	switch command.Name {
	case "SET":
		summary.canRecreateKey = true
		// A SET with EX is refused if its number of seconds is too large, so it has to be run to find out.
		summary.overwrites = command.Unmodelled == "" && command.Expiry != "EX"
	case "DEL":
		summary.deletesSeveralKeys = len(command.Args) > 1
	case "HSET", "RPUSH", "SADD", "ZADD":
		summary.canRecreateKey = true
	case "JSET":
		summary.canRecreateKey = command.Args[1].Raw == "$"
	}
	summary.group = r.matcher.groupFor(record, command)
	return summary
}

// findEntries adds an entry to the simulated store for every key that the log names. It also sets the cache's
// histories, which list each key's log rows.
func (r *logReplay) findEntries() {
	c := r.cache
	uses := make([]keyInRow, 0, len(c.Log))
	for i := range r.summaries {
		summary := &r.summaries[i]
		if !summary.namesAppKey {
			continue
		}
		summary.entry = c.keys.Entry(c.Log[i].Subject).Index
		uses = append(uses, keyInRow{entry: summary.entry, row: int32(i)})
		if summary.deletesSeveralKeys {
			for _, otherKey := range c.Log[i].Command()[2:] {
				uses = append(uses, keyInRow{entry: c.keys.Entry(otherKey).Index, row: int32(i)})
			}
		}
	}
	c.histories = groupRowsByKey(uses, len(c.keys.Entries))
}

func (r *logReplay) markOverwrittenRows() {
	nextRowOverwrites := make([]bool, len(r.cache.keys.Entries))
	for i := range slices.Backward(r.summaries) {
		summary := &r.summaries[i]
		if summary.namesAppKey {
			summary.overwritten = summary.overwrites && nextRowOverwrites[summary.entry]
			nextRowOverwrites[summary.entry] = summary.overwrites
		}
	}
}

func (r *logReplay) runRows() {
	c := r.cache
	var decoder rowDecoder
	var counts [Unread + 1]int
	for i := range c.Log {
		record := &c.Log[i]
		summary := &r.summaries[i]
		if !summary.overwritten && record.Problem == nil {
			var entry *engine.Entry
			if summary.namesAppKey {
				entry = c.keys.Entries[summary.entry]
			}
			decoder.run(c.keys, record, entry)
		}
		counts[record.Outcome]++
		if record.Problem != nil {
			c.noteIfUnmodelled(WAL, record.Row, record.Problem)
		}
		if i > 0 && summary.namesAppKey && summary.entry == r.summaries[i-1].entry {
			r.markIfRebuild(i)
		}
	}
	c.Counts = Counts{Applied: counts[Applied], Refused: counts[Refused], Skipped: counts[Skipped]}
}

// markIfRebuild looks at a row that has the same key as the row before it. If the two look like the SDK saving
// a value from the server, it sets [Record.Rebuild] on both.
func (r *logReplay) markIfRebuild(position int) {
	record := &r.cache.Log[position]
	previous := &r.cache.Log[position-1]
	writtenTogether := record.Time != 0 && record.Time-previous.Time <= maxRebuildGap &&
		record.Session == previous.Session
	if !writtenTogether || record.Outcome != Applied {
		return
	}
	deletesOnlyThisKey := previous.Name == "DEL" && !r.summaries[position-1].deletesSeveralKeys
	recreatesKey := deletesOnlyThisKey && r.summaries[position].canRecreateKey
	addsExpiryTime := previous.Rebuild && record.Name == "PEXPIREAT"
	if recreatesKey || addsExpiryTime {
		previous.Rebuild = true
		record.Rebuild = true
		r.cache.Rebuilds++
	}
}
