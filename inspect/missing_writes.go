package inspect

import (
	"slices"

	"recached/idbdump"
	"recached/replay/delivery"
	"recached/replay/server"
)

// withLeftovers returns the database with all the writes that are known to have left its outbox.
func (c *checker) withLeftovers() *idbdump.Database {
	if c.Leftovers == nil {
		return c.DB
	}
	db := *c.DB
	db.Leftovers = c.Leftovers
	return &db
}

// judgedByServer returns what the server's values show of each pending or lost write. Call it only if they are known.
func (c *checker) judgedByServer() *delivery.Plan {
	if c.judged != nil {
		return c.judged
	}
	options := delivery.Options{Unprotected: true, Discarded: c.Discarded}
	c.judged, _ = delivery.Lost(c.withLeftovers(), c.At, options) // it fails only for what the options name
	// The server was asked only for the keys that the cache knows.
	known := KnownKeys(c.Cache)
	unread := map[string]string{}
	for _, key := range c.judged.KeyNames() {
		if _, isKnown := slices.BinarySearch(known, key); !isKnown || c.UnreadKeys[key] {
			unread[key] = "not read"
		}
	}
	c.judged.Judge(server.Keys{State: c.Server, Refused: unread})
	return c.judged
}

// withoutThoseThatRan removes the pending writes that the server's value includes, although it lacks others.
func (c *checker) withoutThoseThatRan(positions []int) []int {
	if len(positions) == 0 || c.Server == nil {
		return positions
	}
	lacksOthers := map[string]bool{}
	isMissing := map[string]bool{}
	for _, key := range c.judgedByServer().Keys {
		lacksOthers[key.Name] = key.Status == delivery.KeyMissing
		for _, w := range key.Missing {
			isMissing[w.Frame] = true
		}
	}
	return slices.DeleteFunc(positions, func(i int) bool {
		w := &c.Pending[i]
		return len(w.Keys) == 1 && lacksOthers[w.Keys[0]] && !isMissing[w.Frame]
	})
}
