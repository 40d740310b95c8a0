package replay

import (
	"recached/idbdump"
	"recached/internal/words"
	"recached/replay/internal/engine"
)

// mobileRules are the [platformRules] of the Kotlin and Swift SDKs.
type mobileRules struct{}

func (mobileRules) layout() layout { return layout{keyStore: KV, schema: MobileSchema} }

func (mobileRules) recognises(db *idbdump.Database) bool {
	return db.Store(KV) != nil && db.Store(WAL) == nil
}

// requiredStores returns none. A file is recognised by its kv table, and another table that is missing reads as empty.
func (mobileRules) requiredStores(uint64) []string { return nil }

func (mobileRules) loadKeys(c *Cache) {
	c.Mobile = true
	rows := c.DB.Rows(KV)
	c.Entries = make([]Entry, len(rows))
	for i := range rows {
		entry := &c.Entries[i]
		entry.Row = &rows[i]
		entry.Problem = entry.decode()
		if entry.Problem != nil {
			c.Counts.Skipped++
			c.noteIfUnmodelled(KV, entry.Row, entry.Problem)
			continue
		}
		entry.Expired = c.IsExpired(entry.Content.Deadline)
		if entry.Expired {
			c.Counts.Skipped++
		} else {
			c.Counts.Applied++
		}
		// An expired value is stored too, so that Size can count it. It must not hide an earlier row for the same key.
		hidesLiveValue := entry.Expired && c.Lookup(entry.Subject) != nil
		if !hidesLiveValue && !isEmptyCollection(&entry.Content) {
			entry.Content.putInto(c.keys, entry.Subject)
		}
	}
}

func isEmptyCollection(value *Value) bool {
	return value.Type != engine.String && value.Type != engine.JSON && len(value.Items) == 0
}

// detectSDK returns every mobile release, since they all write the same rows. The first was 0.4.
func (mobileRules) detectSDK(*Cache) SDK {
	return SDK{Name: "Kotlin or Swift", oldest: firstToSendOutboxFirst, newest: anyLaterRelease}
}

func (mobileRules) forecastReload(c *Cache, sdk SDK) StartUp {
	s := StartUp{SDK: sdk.Name}
	if HasNewerSchema(c.DB) {
		s.addStep(stepOpen, 0, "fails, because the file has schema version %d (user_version) and the SDK knows only %d",
			c.DB.Version, MobileSchema)
		return s
	}
	_, epoch := c.Identity()
	s.addStep(stepOpen, 0, "opens the file, and raises the epoch (its count of starts) from %d to %d, "+
		"so that new writes get higher wire ids than all earlier ones", epoch, epoch+1)
	s.addStep(stepRestoreOutbox, len(c.Pending), "gives %s new row numbers from 0, keeping the same order and content",
		words.Count(len(c.Pending), "pending write"))
	s.addStep(stepLoad, len(c.Entries),
		"loads %s and skips %s; skipped rows stay in the file, and there is no log to replay or compact",
		words.Count(c.Counts.Applied, "row"), words.Number(c.Counts.Skipped))
	return s
}

// snapshot keeps the keys in the order of their rows, because no log says when each was written.
func (mobileRules) snapshot(c *Cache) (frames []string) {
	for _, entry := range c.liveEntries() {
		frames = appendSnapshotFrames(frames, entry)
	}
	return frames
}
