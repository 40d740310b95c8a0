package replay

import "recached/replay/internal/engine"

// SnapshotTag is the tab id in the keys of the log rows that this tool writes when it compacts a log.
const SnapshotTag = ToolTag + "snapshot"

// Size returns three counts: the keys that the app has after a reload, the keys that have expired, and the rows that a
// snapshot would have. A snapshot leaves expired keys out.
func (c *Cache) Size() (live, expired, snapshot int) {
	for _, entry := range c.keys.Entries {
		switch {
		case c.keys.IsLive(entry):
			live++
			snapshot++
			if entry.Type != engine.String && entry.ExpiresAt != 0 {
				snapshot++ // only a SET can give a value and an expiry time in one command
			}
		case entry.Type != "":
			expired++
		}
	}
	return live, expired, snapshot
}

// Snapshot returns encoded commands that give the same keys as the cache when they are replayed.
//
// If the cache has a log, the keys are in the order in which they were last written. A key that no command can
// recreate, such as JSON that is nested too deeply to parse, is given as its original log rows.
func (c *Cache) Snapshot() []string { return c.Platform().rules().snapshot(c) }

// liveEntries returns the keys that are neither deleted nor expired, in the order of their first rows.
func (c *Cache) liveEntries() []*engine.Entry {
	var live []*engine.Entry
	for _, entry := range c.keys.Entries {
		if c.keys.IsLive(entry) {
			live = append(live, entry)
		}
	}
	return live
}

// appendSnapshotFrames appends the encoded commands that recreate one key.
func appendSnapshotFrames(frames []string, entry *engine.Entry) []string {
	for _, command := range entry.SnapshotCommands() {
		frames = append(frames, Encode(command...))
	}
	return frames
}
