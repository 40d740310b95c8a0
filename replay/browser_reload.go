package replay

import (
	"cmp"
	"math"
	"slices"

	"recached/idbdump"
	"recached/internal/words"
)

const saveCopyAdvice = "Save a copy of the cache before the app is opened again."

// A browserReload builds the forecast of a reload in a browser. It has one method for each of the SDK's steps.
type browserReload struct {
	StartUp
	cache *Cache
	sdk   SDK
}

func (browserRules) forecastReload(c *Cache, sdk SDK) StartUp {
	r := browserReload{StartUp: StartUp{SDK: sdk.Name}, cache: c, sdk: sdk}
	opened := r.open()
	if opened {
		r.restoreOutbox()
		r.replay()
		r.compact()
		r.persistEarlyWrites()
	}
	return r.StartUp
}

// schemaVersion returns the version at which the SDK opens the database.
func (r *browserReload) schemaVersion() uint64 {
	switch {
	case r.sdk.oldest >= firstWithWireIDs:
		return Schema
	case r.sdk.oldest >= firstWithOutbox:
		return 2
	}
	return 1
}

// open reports whether the SDK can open the database.
func (r *browserReload) open() bool {
	stored := r.cache.DB.Version
	wanted := r.schemaVersion()
	switch {
	case stored > wanted:
		r.addStep(stepOpen, 0, "fails, because this SDK asks for version %d and the database has version %d; "+
			"the app starts without its cache", wanted, stored)
		return false
	case stored < wanted:
		r.addStep(stepOpen, 0, "upgrades the database from version %d to %d, which only adds object stores",
			stored, wanted)
	default:
		r.addStep(stepOpen, 0, "opens the database at version %d", stored)
	}
	return true
}

func (r *browserReload) restoreOutbox() {
	count := len(r.cache.Pending)
	switch {
	case r.sdk.oldest < firstWithOutbox:
		r.addStep(stepRestoreOutbox, 0, "this SDK has no outbox")
	case count == 0:
		r.addStep(stepRestoreOutbox, 0, "there are no pending writes")
	case r.sdk.UsesTabIDs():
		r.moveOutboxToNewTab()
	case r.sdk.oldest >= firstWithSafeRenumbering:
		r.addStep(stepRestoreOutbox, count, "gives %s new row numbers, keeping the same order and content",
			words.Count(count, "pending write"))
	default:
		r.renumberOutboxUnsafely()
	}
}

func (r *browserReload) moveOutboxToNewTab() {
	pending := r.cache.Pending
	emptyRows := 0
	for i := range pending {
		if pending[i].Value.Data == "" {
			emptyRows++
		}
	}
	deletes := ""
	if emptyRows > 0 {
		deletes = "; deletes " + words.Count(emptyRows, "empty row")
	}
	r.addStep(stepRestoreOutbox, len(pending),
		"moves %s to the new tab in one transaction, keeping the same order and content%s",
		words.Count(len(pending), "pending write"), deletes)
}

// renumberOutboxUnsafely forecasts the bug of SDK 0.3.3 and older that [writesLostByRenumbering] describes.
func (r *browserReload) renumberOutboxUnsafely() {
	count := len(r.cache.Pending)
	writes := words.Count(count, "pending write")
	r.Dropped = writesLostByRenumbering(r.cache.Pending)
	r.addStep(stepRestoreOutbox, count,
		"saves %s again under new row numbers, in reverse order; a bug lets these rows overwrite each other, "+
			"and %s would stay on disk",
		writes, words.Number(count-len(r.Dropped)))

	var danger string
	switch {
	case len(r.Dropped) > 0:
		danger = "A reload would delete " + words.Number(len(r.Dropped)) + " of " + writes + " from disk, " +
			"and reverse the order of the rest. The deleted writes would be lost if the tab closed before sending them."
	case count > 1:
		danger = "A reload would reverse the order of the pending writes on disk. After a second reload, " +
			"the server would take the older writes for repeats, and they would be lost."
	default:
		return
	}
	r.addDanger("%s %s", danger, saveCopyAdvice)
	if r.sdk.newest >= firstWithSafeRenumbering {
		r.limitLastDangerTo("up to 0.3.3")
	}
}

// limitLastDangerTo adds a sentence to the last of r.Dangers, which says that only the given SDK versions cause it. Use
// it when the rows leave open whether the app has one of those versions.
func (r *browserReload) limitLastDangerTo(versions string) {
	r.DependsOnSDK = true
	r.Dangers[len(r.Dangers)-1] += " Only SDK versions " + versions + " do this, and the app's version is not known."
}

// writesLostByRenumbering returns the keys of the outbox rows whose writes SDK 0.3.3 and older delete from disk.
//
// Those SDKs sort the rows by their number, and count a key that is not a number as 0. Then they go from the last
// row to the first, deleting each row and saving it again under a new number that counts up from 0.
// Old and new numbers overlap, so this deletes and overwrites rows that are still needed.
func writesLostByRenumbering(pending []Write) (lost []idbdump.Key) {
	// onDisk simulates the outbox. It maps each row's key to a position in pending.
	onDisk := map[idbdump.Key]int{}
	var restored []int
	for i := range pending {
		onDisk[pending[i].Key] = i
		if pending[i].Frame != "" {
			restored = append(restored, i)
		}
	}
	oldNumber := func(position int) float64 {
		number, _ := pending[position].Key.Number()
		return max(math.Trunc(number), 0)
	}
	slices.SortStableFunc(restored, func(a, b int) int { return cmp.Compare(oldNumber(a), oldNumber(b)) })
	newNumber := 0.0
	for _, position := range slices.Backward(restored) {
		if newNumber != oldNumber(position) {
			delete(onDisk, idbdump.NumberKey(oldNumber(position)))
			onDisk[idbdump.NumberKey(newNumber)] = position
		}
		newNumber++
	}

	survives := map[string]bool{}
	for _, position := range onDisk {
		survives[pending[position].uniqueID()] = true
	}
	for i := range pending {
		if !survives[pending[i].uniqueID()] {
			lost = append(lost, pending[i].Key)
		}
	}
	return lost
}

// uniqueID returns a string that two outbox rows share only if they are copies of one write.
// Rows that have no wire id are separate writes even if their bytes are equal.
func (w *Write) uniqueID() string {
	if w.Client == "" {
		return string(w.Key)
	}
	return w.Frame
}

// ignoredRows counts the rows of an object store that the SDK ignores because they are stored as bytes.
func (r *browserReload) ignoredRows(store string) (count int) {
	if !r.sdk.ReadsOnlyText() {
		return 0
	}
	for _, row := range r.cache.DB.Rows(store) {
		if isStoredAsBytes(row) {
			count++
		}
	}
	return count
}

func (r *browserReload) replay() {
	seenBySDK := r.cache
	ignoredLogRows := r.ignoredRows(WAL)
	ignoredWrites := r.ignoredRows(Outbox)
	if ignoredLogRows+ignoredWrites > 0 {
		r.addDanger("This SDK reads only rows that are stored as text. It would ignore %s and %s that are stored "+
			"as bytes, and may overwrite them. A compaction would erase such log rows, and the keys in them.",
			words.Count(ignoredLogRows, "log row"), words.Count(ignoredWrites, "pending write"))
		textRows := slices.DeleteFunc(slices.Clone(r.cache.DB.Rows(WAL)), isStoredAsBytes)
		seenBySDK = Load(r.cache.DB.With(WAL, textRows), r.cache.At)
	}
	counts := seenBySDK.Counts
	counts.Skipped += ignoredLogRows
	live, expired, _ := seenBySDK.Size()
	r.addStep(stepReplay, counts.Applied+counts.Refused+counts.Skipped,
		"applies %s, refuses %s and skips %s; that leaves %s, not counting %s that %s expired",
		words.Count(counts.Applied, "log row"), words.Number(counts.Refused), words.Number(counts.Skipped),
		words.Count(live, "key"), words.Number(expired), words.Pick(expired, "has", "have"))
}

func (r *browserReload) compact() {
	count := len(r.cache.Log)
	rows := words.Count(count, "row")
	switch {
	case r.sdk.newest < firstWithCompaction:
		r.addStep(stepCompact, 0, "this SDK never compacts the log")
	case count <= CompactAbove:
		r.addStep(stepCompact, 0, "not needed: the log has %s, and is compacted only above %s",
			rows, words.Number(CompactAbove))
	case r.sdk.oldest < firstWithWorkingClock && r.sdk.newest != anyLaterRelease:
		r.addStep(stepCompact, count, "clears the log, and then crashes before it writes the snapshot")
		r.addDanger("A reload would erase all %s of the log, so the app would lose every key. %s", rows, saveCopyAdvice)
		if r.sdk.oldest < firstWithCompaction || r.sdk.newest >= firstWithWorkingClock {
			r.limitLastDangerTo("0.1.5 to 0.2.0")
		}
	case r.ignoredRows(WAL) > 0:
		r.addStep(stepCompact, count, "replaces %s with a snapshot of only the rows that this SDK can read", rows)
	default:
		_, _, snapshotRows := r.cache.Size()
		r.addStep(stepCompact, count, "replaces %s with a snapshot of %s", rows, words.Count(snapshotRows, "row"))
		r.addDanger("A reload would compact the log. The app would keep its keys, but their history and any unusable " +
			"rows would be erased. So would the evidence of the order in which different tabs made their pending writes.")
	}
}

func (r *browserReload) persistEarlyWrites() {
	if r.sdk.newest < firstWithTabIDs {
		r.addStep(stepPersistEarlyWrites, 0, "only SDK 0.5 and later have this step")
		return
	}
	r.addStep(stepPersistEarlyWrites, 0,
		"saves any writes that the app makes before the cache is open; this tool cannot foresee those")
}
