package replay

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"recached/idbdump"
	"recached/internal/words"
)

// A StartUp is what the next load of the app does to the cache.
type StartUp struct {
	SDK string `json:"sdk"`
	// Dangers say what the load would destroy.
	Dangers []string `json:"dangers"`
	Steps   []Step   `json:"steps"`
	// Dropped are the keys of the outbox rows whose frames the load would take off the disk.
	Dropped []idbdump.Key `json:"dropped"`
	// DependsOnSDK is set if a danger holds for only some of the releases that may have written the rows.
	// The app's exact SDK version would settle it.
	DependsOnSDK bool `json:"-"`
}

// A Step is one stage of a load.
type Step struct {
	Name string `json:"name"`
	// Rows counts the rows that it works on.
	Rows   int    `json:"rows"`
	Detail string `json:"detail"`
}

// StartUp returns the steps that an SDK takes on this cache.
func (c *Cache) StartUp(sdk SDK) StartUp {
	s := StartUp{SDK: sdk.Name}
	if c.Mobile {
		s.mobile(c)
	} else if s.open(c, sdk) {
		s.restore(c, sdk)
		s.replay(c, sdk)
		s.compact(c, sdk)
		if sdk.newest < firstSessions {
			s.add("persist early writes", 0, "this SDK has no such step")
		} else {
			s.add("persist early writes", 0, "saves what the app wrote before persistence was on, which no stored row can show")
		}
	}
	return s
}

func (s *StartUp) add(name string, rows int, format string, args ...any) {
	s.Steps = append(s.Steps, Step{name, rows, fmt.Sprintf(format, args...)})
}

func (s *StartUp) danger(format string, args ...any) {
	s.Dangers = append(s.Dangers, fmt.Sprintf(format, args...))
}

func (s *StartUp) open(c *Cache, sdk SDK) bool {
	switch have, want := c.DB.Version, sdk.schema(); {
	case have > want:
		s.add("open", 0, "fails: the SDK asks for version %d and the database has %d, so the app starts without its cache", want, have)
		return false
	case have < want:
		s.add("open", 0, "upgrades the database from version %d to %d, which only adds stores", have, want)
	default:
		s.add("open", 0, "opens the database at version %d", have)
	}
	return true
}

func (s *StartUp) restore(c *Cache, sdk SDK) {
	const name = "restore the outbox"
	writes := words.Count(len(c.Pending), "pending write")
	switch {
	case sdk.schema() == 1:
		s.add(name, 0, "this SDK has no outbox")
	case len(c.Pending) == 0:
		s.add(name, 0, "there are no pending writes")
	case sdk.UsesTabIDs():
		empty, dropped := 0, ""
		for i := range c.Pending {
			if c.Pending[i].Value.Data == "" {
				empty++
				dropped = "; drops " + words.Count(empty, "empty row")
			}
		}
		s.add(name, len(c.Pending), "moves %s under the new tab's keys in one transaction, in key order and unchanged%s", writes, dropped)
	case sdk.oldest >= firstSafeLoad:
		s.add(name, len(c.Pending), "renumbers %s, in key order and unchanged", writes)
	default:
		s.Dropped = c.droppedByRenumbering()
		s.add(name, len(c.Pending), "renumbers %s newest first, in place; the moves collide, and %s stay on disk", writes, words.Number(len(c.Pending)-len(s.Dropped)))
		s.warnOfRenumbering(c, sdk)
	}
}

func (s *StartUp) warnOfRenumbering(c *Cache, sdk SDK) {
	proviso := ""
	if sdk.newest >= firstSafeLoad {
		proviso = " Only SDK 0.3.3 and older do this, and the rows do not show whether the app's SDK is that old."
		s.DependsOnSDK = len(s.Dropped) > 0 || len(c.Pending) > 1
	}
	switch {
	case len(s.Dropped) > 0:
		s.danger("A reload drops %s of %s from disk and reverses the rest. Only the open page keeps them, until it closes. Export the cache before the app loads.%s",
			words.Number(len(s.Dropped)), words.Count(len(c.Pending), "pending write"), proviso)
	case len(c.Pending) > 1:
		s.danger("A reload reverses the pending writes on disk, so after one more the server would skip the older ones. Export the cache before the app loads.%s", proviso)
	}
}

// droppedByRenumbering follows an old SDK. It sorts the rows by number, taking an array key for 0,
// and from the last one back deletes a row's number and puts its frame under the next one from 0.
func (c *Cache) droppedByRenumbering() (dropped []idbdump.Key) {
	disk := map[idbdump.Key]int{}
	var restored []int
	for i := range c.Pending {
		if disk[c.Pending[i].Key] = i; c.Pending[i].Frame != "" {
			restored = append(restored, i)
		}
	}
	number := func(i int) float64 {
		n, _ := c.Pending[i].Key.Number()
		return max(math.Trunc(n), 0)
	}
	slices.SortStableFunc(restored, func(a, b int) int { return cmp.Compare(number(a), number(b)) })
	for place, i := range slices.Backward(restored) {
		if fresh := float64(len(restored) - 1 - place); fresh != number(i) {
			delete(disk, idbdump.NumberKey(number(i)))
			disk[idbdump.NumberKey(fresh)] = i
		}
	}
	stays := map[string]bool{}
	for _, i := range disk {
		stays[c.Pending[i].identity()] = true
	}
	for i := range c.Pending {
		if w := &c.Pending[i]; !stays[w.identity()] {
			dropped = append(dropped, w.Key)
		}
	}
	return dropped
}

// identity is the same for copies of one write. Equal bare frames are separate writes.
func (w *Write) identity() string {
	if w.Client == "" {
		return string(w.Key)
	}
	return w.Frame
}

// unseen counts the rows of a store that an SDK which reads only text passes over.
func (c *Cache) unseen(store string, sdk SDK) (n int) {
	for _, row := range c.DB.Rows(store) {
		if sdk.ReadsOnlyText() && row.Value.Kind == idbdump.Bytes {
			n++
		}
	}
	return n
}

func (s *StartUp) replay(c *Cache, sdk SDK) {
	if rows, writes := c.unseen(WAL, sdk), c.unseen(Outbox, sdk); rows+writes > 0 {
		s.danger("This SDK reads only text. It passes over %s and %s that are stored as bytes, and may overwrite them; a compaction erases such log rows, and their keys.",
			words.Count(rows, "log row"), words.Count(writes, "pending write"))
		c = Load(c.DB.With(WAL, slices.DeleteFunc(slices.Clone(c.DB.Rows(WAL)), func(r idbdump.Row) bool { return r.Value.Kind == idbdump.Bytes })), c.At)
		c.Counts.Skipped += rows
	}
	live, expired, _ := c.Size()
	s.add("replay", c.Counts.Applied+c.Counts.Refused+c.Counts.Skipped, "%s applied, %s refused and %s skipped, which leaves %s; %s expired",
		words.Count(c.Counts.Applied, "row"), words.Number(c.Counts.Refused), words.Number(c.Counts.Skipped), words.Count(live, "key"), words.Number(expired))
}

func (s *StartUp) compact(c *Cache, sdk SDK) {
	_, _, snapshot := c.Size()
	rows := words.Count(len(c.Log), "row")
	switch {
	case sdk.newest < firstDatabase+2:
		s.add("compact", 0, "this SDK never compacts")
	case len(c.Log) <= CompactAbove:
		s.add("compact", 0, "not needed: the log has %s, and the threshold is 1,000", rows)
	case sdk.oldest < firstCompacts && sdk.newest != newest:
		s.add("compact", len(c.Log), "clears the log, and then crashes before it writes the snapshot")
		s.danger("A reload erases all %s of the log, and with them every key. Export the cache before the app loads.", rows)
	case c.unseen(WAL, sdk) > 0:
		s.add("compact", len(c.Log), "replaces %s with a snapshot of only what it could read", rows)
	default:
		s.add("compact", len(c.Log), "replaces %s with a snapshot of %s", rows, words.Number(snapshot))
		s.danger("A reload compacts the log. The keys stay, but their history, any unusable rows and the order of pending writes across tabs are erased.")
	}
}

func (s *StartUp) mobile(c *Cache) {
	if HasNewerSchema(c.DB) {
		s.add("open", 0, "fails: user_version is %d, and the SDK knows %d", c.DB.Version, MobileSchema)
		return
	}
	_, epoch := c.Identity()
	s.add("open", 0, "opens the file, and raises the epoch from %d to %d", epoch, epoch+1)
	s.add("restore the outbox", len(c.Pending), "renumbers %s from 0, in order and unchanged", words.Count(len(c.Pending), "pending write"))
	s.add("load", len(c.Entries), "loads %s and skips %s, which stay in the file; there is no log to replay or compact",
		words.Count(c.Counts.Applied, "row"), words.Number(c.Counts.Skipped))
}
