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
		slices.SortFunc(m.groups[i].candidates, compareCandidates)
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

// A sequenceID identifies a sequence, which is a list of pending writes that are matched with log rows together,
// because their rows must be in the same order as the writes. One client's writes to one key form a sequence. Writes
// that have no wire id have no known order, so they share a sequence only if their commands are equal.
type sequenceID struct {
	client, key string
	// group is set in place of client and key for writes that have no wire id.
	group *commandGroup
}

func (m *matcher) sequenceOf(position int) sequenceID {
	write := &m.cache.Pending[position]
	if write.Client == "" {
		return sequenceID{group: m.groupOfWrite[position]}
	}
	return sequenceID{client: write.Client, key: write.Keys[0]}
}

// ambiguousSequences returns the sequences in which some write's group is ambiguous.
// Each lists the positions of its writes that have candidates, in order of wire id.
func (m *matcher) ambiguousSequences() map[sequenceID][]int {
	sequences := map[sequenceID][]int{}
	for i, group := range m.groupOfWrite {
		if group != nil && group.isAmbiguous() {
			sequences[m.sequenceOf(i)] = nil
		}
	}
	if len(sequences) == 0 {
		return nil
	}
	for _, i := range m.cache.wireOrder {
		if group := m.groupOfWrite[i]; group == nil || len(group.candidates) == 0 {
			continue
		}
		id := m.sequenceOf(i)
		if writes, ok := sequences[id]; ok {
			sequences[id] = append(writes, i)
		}
	}
	return sequences
}

// matchSequence finds the log rows of the writes in one sequence. It prefers rows that the app clearly wrote. It also
// takes rows that look like the server's ([Record.Rebuild]) if more writes get a row that way.
func (m *matcher) matchSequence(writes []int) {
	localRows, localCount := m.pickLatestRows(writes, false)
	anyRows, anyCount := m.pickLatestRows(writes, true)
	for n, position := range writes {
		write := &m.cache.Pending[position]
		if localCount >= anyCount {
			write.Twin = localRows[n]
			write.TwinUnsure = localRows[n] != anyRows[n]
			continue
		}
		write.Twin = anyRows[n]
		write.TwinUnsure = write.Twin >= 0 && m.cache.Log[write.Twin].Rebuild &&
			len(m.groupOfWrite[position].candidatesFor(write.Client)) > 1
	}
}

// pickLatestRows gives each write of a sequence the latest candidate that keeps the rows in the writes' order.
// The latest are right because the server answers the oldest writes first, so those still pending are the newest.
// It returns a position in the log for each write, or -1, and how many writes got one.
func (m *matcher) pickLatestRows(writes []int, allowRebuilds bool) (rows []int, matched int) {
	log := m.cache.Log
	rows = make([]int, len(writes))
	nextWritesRow := len(log)
	for n, position := range slices.Backward(writes) {
		candidates := m.groupOfWrite[position].candidatesFor(m.cache.Pending[position].Client)
		end, _ := slices.BinarySearchFunc(candidates, nextWritesRow, func(c candidate, row int) int {
			return c.row - row
		})
		for !allowRebuilds && end > 0 && log[candidates[end-1].row].Rebuild {
			end--
		}
		if end == 0 {
			rows[n] = -1
			continue
		}
		rows[n] = candidates[end-1].row
		nextWritesRow = rows[n]
		matched++
	}
	return rows, matched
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
