package replay

import (
	"slices"

	"recached/replay/internal/engine"
)

// KeyResult is [Cache.Result] for writes that all name the key, and that have no [Write.Problem].
// It is faster, because it runs only the writes from the last SET or DEL on.
func (c *Cache) KeyResult(key string, writes []int) *Value {
	server, entry := c.runOnServer(key, writes)
	if !server.IsLive(entry) {
		return nil
	}
	return new(valueOf(entry))
}

func (c *Cache) runOnServer(key string, writes []int) (*engine.Store, *engine.Entry) {
	server := c.newStore(engine.ServerStore)
	var entry *engine.Entry
	for n, position := range slices.Backward(writes) {
		if c.Pending[position].parsed.ReplacesKey() {
			entry, writes = &engine.Entry{}, writes[n:]
			break
		}
	}
	if entry == nil {
		entry = c.copyKeyTo(server, key)
	}
	for _, position := range writes {
		server.RunOnKey(&c.Pending[position].parsed, entry)
	}
	return server, entry
}

// copyKeyTo gives a key in a store the value that it has in the cache, and returns its entry there.
func (c *Cache) copyKeyTo(store *engine.Store, key string) *engine.Entry {
	if local := c.Lookup(key); local != nil {
		local.putInto(store, key)
	}
	return store.Entry(key)
}

// A Reordering tries other orders of the pending writes to one key. Each try takes only as long as the writes that it
// moves, so thousands of clients can each be tried in last place.
type Reordering struct {
	cache  *Cache
	key    string
	writes []int
	// placesOfClient lists each client's indexes in writes.
	placesOfClient map[string][]int
	simulation     *engine.Reordering
	local          engine.Fingerprint
	// reruns counts the tries that have had to run every write again.
	reruns int
}

// maxReruns keeps the cost of a [Reordering] in proportion to its writes, whatever they are.
const maxReruns = 100

// A Trial is the outcome of [Reordering.TryClientLast]. Expiry times are not compared.
type Trial struct {
	// ChangesResult is set if the order changes the key's [Cache.Result], and GivesLocalValue if it gives the cache's
	// own value.
	ChangesResult, GivesLocalValue bool
	// GaveUp is set if neither is known, because the tries have reached their limit.
	GaveUp bool
}

// Reorder prepares to try other orders of some writes, which must be as [Cache.KeyResult] needs them.
func (c *Cache) Reorder(key string, writes []int) *Reordering {
	r := &Reordering{cache: c, key: key, writes: writes, placesOfClient: map[string][]int{}}
	commands := make([]*engine.Command, len(writes))
	for place, position := range writes {
		write := &c.Pending[position]
		commands[place] = &write.parsed
		r.placesOfClient[write.Client] = append(r.placesOfClient[write.Client], place)
	}
	server := c.newStore(engine.ServerStore)
	r.simulation = server.Reorder(c.copyKeyTo(server, key), commands)
	r.local = c.keys.Fingerprint(c.keys.Find(key))
	return r
}

// WithClientLast returns the writes with those of one client moved to the end.
func (r *Reordering) WithClientLast(client string) []int {
	var others, own []int
	for _, position := range r.writes {
		if r.cache.Pending[position].Client == client {
			own = append(own, position)
		} else {
			others = append(others, position)
		}
	}
	return append(others, own...)
}

// TryClientLast tries the order of [Reordering.WithClientLast]. A few kinds of write decide whether others succeed, and
// moving those means running every write again. That is done only so often.
func (r *Reordering) TryClientLast(client string) Trial {
	result, isKnown := r.simulation.WithLast(r.placesOfClient[client])
	if !isKnown {
		if r.reruns == maxReruns {
			return Trial{GaveUp: true}
		}
		r.reruns++
		server, entry := r.cache.runOnServer(r.key, r.WithClientLast(client))
		result = server.Fingerprint(entry)
	}
	return Trial{ChangesResult: result != r.simulation.Unchanged(), GivesLocalValue: result == r.local}
}
