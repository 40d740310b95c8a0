package replay

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"
	"strings"

	"recached/replay/internal/engine"
)

// A matcher finds each pending write's log row, and sets [Write.Twin] and [Write.TwinUnsure].
//
// The SDK stores no link between the two rows. All that they share is their content: the log row has the same
// command as the write, and its tab id is the write's client id. The matcher therefore groups the writes by
// command, collects the log rows with those commands while the log is replayed, and then pairs them up.
type matcher struct {
	cache *Cache
	seed  maphash.Seed
	// groups is indexed by the position in [Cache.Pending] of the first write of each group.
	groups []commandGroup
	// groupByHash gives the index in groups for the hash of a command.
	groupByHash map[uint64]int32
	// groupOfWrite gives the group of each pending write. It is nil for a write that has no log row of its own to find,
	// because it changes no key or is a copy of another write.
	groupOfWrite []*commandGroup
	// clients holds the client id of every write that is in a group.
	clients map[string]bool
}

// noGroup is the group index of a log row that cannot belong to any pending write.
const noGroup = -1

// A commandGroup stands for the pending writes that have one and the same command.
type commandGroup struct {
	writeCount int
	// candidates are the log rows with that command. Before matching, they are sorted by tab id and position.
	candidates []candidate
}

// A candidate is a log row that may be the log row of a pending write.
type candidate struct {
	// tabID is empty if the row's key does not say which tab wrote it.
	tabID string
	// row is a position in [Cache.Log].
	row int
	// rebuilds counts the candidates in a row, up to and including this one, that are part of a [Record.Rebuild].
	rebuilds int
}

func compareCandidates(a, b candidate) int {
	return cmp.Or(strings.Compare(a.tabID, b.tabID), cmp.Compare(a.row, b.row))
}

// newMatcher groups the pending writes of a cache by their command.
func newMatcher(c *Cache) *matcher {
	m := &matcher{
		cache:        c,
		seed:         maphash.MakeSeed(),
		groups:       make([]commandGroup, len(c.Pending)),
		groupByHash:  make(map[uint64]int32, len(c.Pending)),
		groupOfWrite: make([]*commandGroup, len(c.Pending)),
		clients:      map[string]bool{},
	}
	for i := range c.Pending {
		write := &c.Pending[i]
		if write.CopyOf >= 0 || len(write.Keys) == 0 {
			continue
		}
		hash := m.hashCommand(&write.parsed)
		group, exists := m.groupByHash[hash]
		if !exists {
			group = int32(i)
			m.groupByHash[hash] = group
		}
		m.groups[group].writeCount++
		m.groupOfWrite[i] = &m.groups[group]
		m.clients[write.Client] = true
	}
	return m
}

// hashCommand gives a pending write and its log row the same hash. It leaves out the options of a SET,
// because the SDK queues a time to live (EX) but logs an expiry time (PXAT).
func (m *matcher) hashCommand(command *engine.Command) uint64 {
	const multiplier = 0x9E3779B97F4A7C15 // any large odd number makes the order of the arguments count
	args := command.Args
	if command.Name == "SET" {
		args = args[:2]
	}
	hash := maphash.String(m.seed, command.Name)
	for _, arg := range args {
		hash = hash*multiplier + maphash.String(m.seed, arg.Raw)
	}
	return hash
}

// groupFor returns the index of the group for which a log row is a candidate, or noGroup.
// It changes nothing, so several goroutines may call it at once.
func (m *matcher) groupFor(record *Record, command *engine.Command) int32 {
	if len(m.clients) == 0 {
		return noGroup
	}
	// The key of a row that an old SDK wrote, or that this tool moved, does not say which tab wrote it. Such a row may
	// belong to any client's write. A row of this tool's snapshot belongs to no write.
	tabUnknown := record.Session == "" || record.ByTool() && record.Session != SnapshotTag
	if !tabUnknown && !m.clients[record.Session] {
		return noGroup
	}
	if group, ok := m.groupByHash[m.hashCommand(command)]; ok {
		return group
	}
	return noGroup
}

// collectCandidates adds each log row to the group that [matcher.groupFor] returned for it.
func (m *matcher) collectCandidates(summaries []rowSummary) {
	counts := make([]int32, len(m.groups))
	for i := range summaries {
		if group := summaries[i].group; group != noGroup {
			counts[group]++
		}
	}
	for group, count := range counts {
		m.groups[group].candidates = make([]candidate, 0, count)
	}
	for i := range summaries {
		group := summaries[i].group
		if group == noGroup {
			continue
		}
		added := candidate{row: i}
		if record := &m.cache.Log[i]; !record.ByTool() {
			added.tabID = record.Session
		}
		m.groups[group].candidates = append(m.groups[group].candidates, added)
	}
	for i := range m.groups {
		slices.SortFunc(m.groups[i].candidates, compareCandidates)
	}
}

// candidatesFor returns the rows that a client's own tab wrote, in log order.
// If there are none, it returns the rows whose tab is unknown.
func (g *commandGroup) candidatesFor(client string) []candidate {
	own := g.candidatesOfTab(client)
	if len(own) > 0 {
		return own
	}
	return g.candidatesOfTab("")
}

func (g *commandGroup) candidatesOfTab(tabID string) []candidate {
	start, _ := slices.BinarySearchFunc(g.candidates, candidate{tabID: tabID, row: -1}, compareCandidates)
	end, _ := slices.BinarySearchFunc(g.candidates, candidate{tabID: tabID, row: math.MaxInt}, compareCandidates)
	return g.candidates[start:end]
}

// match pairs the writes with their log rows. Call it once the log has been replayed.
func (m *matcher) match() {
	for i := range m.groups {
		m.countRebuilds(m.groups[i].candidates)
	}
	m.matchUniqueCommands()
	for _, writes := range m.ambiguousSequences() {
		m.matchSequence(writes)
		m.markDeleteMatchesUnsure(writes)
	}
	m.markUnsureIfOwnRowMayBeGone()
	m.recheckMatchesByWriteOrder()
	m.matchCopies()
}

// countRebuilds sets [candidate.rebuilds]. The count starts again for each tab.
func (m *matcher) countRebuilds(candidates []candidate) {
	for i := range candidates {
		c := &candidates[i]
		if !m.cache.Log[c.row].Rebuild {
			continue
		}
		c.rebuilds = 1
		if i > 0 && candidates[i-1].tabID == c.tabID {
			c.rebuilds += candidates[i-1].rebuilds
		}
	}
}

// isAmbiguous reports whether the writes and rows of a group can be paired in more than one way.
func (g *commandGroup) isAmbiguous() bool {
	return len(g.candidates) > 1 || len(g.candidates) == 1 && g.writeCount > 1
}

// matchUniqueCommands handles the usual case: a command that is in exactly one write and one log row.
func (m *matcher) matchUniqueCommands() {
	for i, group := range m.groupOfWrite {
		if group == nil || len(group.candidates) == 0 || group.isAmbiguous() {
			continue
		}
		write := &m.cache.Pending[i]
		if only := group.candidates[0]; only.tabID == "" || only.tabID == write.Client {
			write.Twin = only.row
		}
	}
}

// matchCopies gives each copy of a write the same log row as the original.
func (m *matcher) matchCopies() {
	pending := m.cache.Pending
	for i := range pending {
		if write := &pending[i]; write.CopyOf >= 0 {
			write.Twin = pending[write.CopyOf].Twin
			write.TwinUnsure = pending[write.CopyOf].TwinUnsure
		}
	}
}
