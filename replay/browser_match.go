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
	// byCommand gives the position in groups for the hash of a command.
	byCommand map[uint64]int32
	groups    []twinGroup
	// of gives each write's group, or nil.
	of      []*twinGroup
	clients map[string]bool
}

// A twinGroup is the writes and the rows that have one command.
type twinGroup struct {
	writes int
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

func newTwins(pending []Write) *twins {
	t := &twins{maphash.MakeSeed(), make(map[uint64]int32, len(pending)), make([]twinGroup, len(pending)), make([]*twinGroup, len(pending)), map[string]bool{}}
	for i := range pending {
		w := &pending[i]
		if w.CopyOf >= 0 || len(w.Keys) == 0 {
			continue
		}
		sum := t.hash(&w.parsed)
		group, known := t.byCommand[sum]
		if !known {
			group, t.byCommand[sum] = int32(i), int32(i)
		}
		t.of[i], t.clients[w.Client] = &t.groups[group], true
		t.of[i].writes++
	}
	return t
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

// groupOf returns the position of the group that seeks a row, or -1. It changes nothing.
func (t *twins) groupOf(r *Record, c *engine.Command) int32 {
	if len(t.clients) > 0 && (r.Session == "" || r.ByTool() && r.Session != SnapshotTag || t.clients[r.Session]) {
		if group, sought := t.byCommand[t.hash(c)]; sought {
			return group
		}
	}
	return -1
}

func (t *twins) offer(group int32, i int, r *Record) {
	found := sessionRow{r.Session, i}
	if r.ByTool() {
		found.session = ""
	}
	t.groups[group].rows = append(t.groups[group].rows, found)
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

func (t *twins) chainOf(c *Cache, i int) chain {
	if w := &c.Pending[i]; w.Client != "" {
		return chain{client: w.Client, key: w.Keys[0]}
	}
	return chain{bare: t.of[i]}
}

// chains pairs the writes whose command occurs once, as most do, and returns the chains of the others.
func (t *twins) chains(c *Cache) map[chain][]int {
	chains := map[chain][]int{}
	for i, group := range t.of {
		if group == nil || len(group.rows) == 0 {
			continue
		}
		if group == &t.groups[i] {
			slices.SortFunc(group.rows, compareSessionRows)
		}
		if len(group.rows) > 1 || group.writes > 1 {
			chains[t.chainOf(c, i)] = []int{}
		} else if only := group.rows[0]; only.session == "" || only.session == c.Pending[i].Client {
			c.Pending[i].Twin = only.row
		}
	}
	for _, i := range c.wireOrder {
		if len(chains) > 0 && t.of[i] != nil && len(t.of[i].rows) > 0 {
			if id := t.chainOf(c, i); chains[id] != nil {
				chains[id] = append(chains[id], i)
			}
		}
	}
	return chains
}

func (t *twins) match(c *Cache) {
	for _, writes := range t.chains(c) {
		// Rows that look like a server's are taken only if the writes cannot be explained without them.
		plain, matched := t.assign(c, writes, false)
		latest, matchedWithAll := t.assign(c, writes, true)
		for n, i := range writes {
			if w := &c.Pending[i]; matched >= matchedWithAll {
				w.Twin, w.TwinUnsure = plain[n], plain[n] != latest[n]
			} else {
				w.Twin, w.TwinUnsure = latest[n], latest[n] >= 0 && c.Log[latest[n]].Rebuild && len(t.of[i].rowsFor(w.Client)) > 1
			}
		}
		t.doubtDeletes(c, writes)
	}
	doubtAfterCompaction(c)
	doubtDisorder(c)
	for i := range c.Pending {
		if w := &c.Pending[i]; w.CopyOf >= 0 {
			w.Twin, w.TwinUnsure = c.Pending[w.CopyOf].Twin, c.Pending[w.CopyOf].TwinUnsure
		}
	}
}

// assign matches from the end, because a server acknowledges the oldest writes first.
func (t *twins) assign(c *Cache, writes []int, rebuilds bool) (twins []int, matched int) {
	twins, limit := make([]int, len(writes)), len(c.Log)
	for n, i := range slices.Backward(writes) {
		rows := t.of[i].rowsFor(c.Pending[i].Client)
		end, _ := slices.BinarySearchFunc(rows, limit, func(r sessionRow, limit int) int { return r.row - limit })
		for !rebuilds && end > 0 && c.Log[rows[end-1].row].Rebuild {
			end--
		}
		if twins[n] = -1; end > 0 {
			twins[n], limit = rows[end-1].row, rows[end-1].row
			matched++
		}
	}
	return twins, matched
}
