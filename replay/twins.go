package replay

import (
	"cmp"
	"hash/maphash"
	"slices"

	"recached/replay/internal/engine"
)

// twins pairs each pending write with the log row that was written with it. Nothing links the
// two but their content: the same command, in the session that is the write's client.
type twins struct {
	seed maphash.Seed
	// groups holds, by the hash of a command, the writes that seek it and the rows that have it.
	groups map[uint64]*twinGroup
	// of gives each write's group.
	of []*twinGroup
}

type twinGroup struct {
	// rows are by session, or under "" if they have none of a tab.
	rows []sessionRow
}

type sessionRow struct {
	session string
	row     int
}

func compareSessionRows(a, b sessionRow) int {
	return cmp.Or(cmp.Compare(a.session, b.session), cmp.Compare(a.row, b.row))
}

func newTwins(writes int) *twins {
	return &twins{maphash.MakeSeed(), make(map[uint64]*twinGroup, writes), make([]*twinGroup, writes)}
}

// hash leaves out SET's expiry, which is relative in the outbox and absolute in the log.
func (t *twins) hash(c *engine.Command) uint64 {
	args := c.Args
	if c.Name == "SET" {
		args = args[:2]
	}
	sum := maphash.String(t.seed, c.Name)
	for _, arg := range args {
		sum = sum*0x9E3779B97F4A7C15 + maphash.String(t.seed, arg.Raw)
	}
	return sum
}

func (t *twins) seek(i int, w *Write) {
	sum := t.hash(&w.parsed)
	if t.groups[sum] == nil {
		t.groups[sum] = &twinGroup{}
	}
	t.of[i] = t.groups[sum]
}

func (t *twins) offer(i int, r *Record, c *engine.Command) {
	if len(t.groups) == 0 || r.Session == SnapshotTag {
		return
	}
	if group := t.groups[t.hash(c)]; group != nil {
		found := sessionRow{r.Session, i}
		if r.ByTool() {
			found.session = ""
		}
		group.rows = append(group.rows, found)
	}
}

// rowsFor returns a client's own rows or, if it has none, those that name no tab.
func (g *twinGroup) rowsFor(client string) []sessionRow {
	if own := g.candidates(client); len(own) > 0 {
		return own
	}
	return g.candidates("")
}

// candidates returns the rows of a session, in log order.
func (g *twinGroup) candidates(session string) []sessionRow {
	start, _ := slices.BinarySearchFunc(g.rows, sessionRow{session, -1}, compareSessionRows)
	end, _ := slices.BinarySearchFunc(g.rows, sessionRow{session, 1 << 31}, compareSessionRows)
	return g.rows[start:end]
}

// A chain is pending writes whose twins are in the same order as they are: one client's writes
// to one key or, since bare frames have no known order, those with one and the same command.
type chain struct {
	client, key string
	bare        *twinGroup
}

func (t *twins) match(c *Cache) {
	for _, group := range t.groups {
		slices.SortFunc(group.rows, compareSessionRows)
	}
	chains := map[chain][]int{}
	for _, i := range c.WireOrder() {
		if w := &c.Pending[i]; t.of[i] != nil && len(t.of[i].rows) > 0 {
			id := chain{client: w.Client, key: w.Keys[0]}
			if w.Client == "" {
				id.bare = t.of[i]
			}
			chains[id] = append(chains[id], i)
		}
	}
	for _, writes := range chains {
		// Rows that look like a server's are taken only if the writes cannot be explained without them.
		if plain := t.assign(c, writes, false); plain < len(writes) && t.assign(c, writes, true) <= plain {
			t.assign(c, writes, false)
		}
		t.doubtDeletes(c, writes)
	}
	for i := range c.Pending {
		if w := &c.Pending[i]; w.CopyOf >= 0 {
			w.Twin, w.TwinUnsure = c.Pending[w.CopyOf].Twin, c.Pending[w.CopyOf].TwinUnsure
		}
	}
}

// assign matches from the end, because a server acknowledges the oldest writes first.
func (t *twins) assign(c *Cache, writes []int, rebuilds bool) (matched int) {
	limit := len(c.Log)
	for _, i := range slices.Backward(writes) {
		w := &c.Pending[i]
		rows := t.of[i].rowsFor(w.Client)
		end, _ := slices.BinarySearchFunc(rows, limit, func(r sessionRow, limit int) int { return r.row - limit })
		for !rebuilds && end > 0 && c.Log[rows[end-1].row].Rebuild {
			end--
		}
		if w.Twin = -1; end > 0 {
			w.Twin, limit = rows[end-1].row, rows[end-1].row
			matched++
		}
	}
	return matched
}

// doubtDeletes marks a chain's DELs if the log has more than they explain: a server's deletion is logged the same way.
func (t *twins) doubtDeletes(c *Cache, writes []int) {
	var deletes []*Write
	var group *twinGroup
	for _, i := range writes {
		if w := &c.Pending[i]; w.Name == "DEL" && w.Twin >= 0 {
			deletes, group = append(deletes, w), t.of[i]
		}
	}
	if deletes == nil {
		return
	}
	anyRebuild, rivals := slices.ContainsFunc(deletes, func(w *Write) bool { return c.Log[w.Twin].Rebuild }), -len(deletes)
	for _, candidate := range group.rowsFor(deletes[0].Client) {
		if anyRebuild || !c.Log[candidate.row].Rebuild {
			rivals++
		}
	}
	for _, w := range deletes {
		w.TwinUnsure = rivals > 0
	}
}
