package replay

import (
	"maps"
	"slices"

	"recached/replay/internal/engine"
)

// MaxFrame is the server's default limit on the size of one message, in bytes.
const MaxFrame = 8 << 20

// A Fate is what a server does with a pending write that it has not seen before.
type Fate string

// What a server can do with a pending write.
const (
	// Runs means that the server runs the write.
	Runs Fate = "runs"
	// Duplicate means that the server takes the write for a repeat, and answers +DUP without running it.
	// The SDK then deletes it.
	Duplicate Fate = "skipped"
	// Rejected means that the server answers with an error. The SDK then deletes the write, and never sends it again.
	Rejected Fate = "refused"
	// Blocks means that the write is too large, so the server closes the connection every time it is sent.
	Blocks Fate = "blocks"
	// Waits means that the write never reaches the server, because it is queued behind one that [Blocks].
	Waits Fate = "waits"
	// Unknown means that the write is unreadable, or that this package does not simulate its command.
	Unknown Fate = "unknown"
)

// A Forecast is what the next reconnect does. Stored rows cannot show which writes a server has already run,
// so the forecast assumes that it has seen none of the pending writes, apart from what [Server.Marks] shows.
//
// It is for the newest release that the server may be. Otherwise says where an older one would differ.
type Forecast struct {
	// Fates and Reasons each have one element for every write in [Cache.Pending].
	// A reason explains the fate to the user, and is empty for a write that simply runs.
	Fates   []Fate
	Reasons []string
	// Otherwise holds the other fates that a write may have, by its position in [Cache.Pending].
	Otherwise map[int][]OtherFate
	// Server is what the server holds afterwards. It is nil if what the server holds beforehand is not known.
	Server State
	// UsesMarks is set if the forecast goes by the server's marks.
	UsesMarks bool
}

// An OtherFate is what some older servers would do with a write.
type OtherFate struct {
	// Servers names their releases, as in "before 0.5".
	Servers string `json:"servers"`
	Fate    Fate   `json:"fate"`
	Reason  string `json:"reason,omitempty"`
}

// Count returns how many writes have the given fate.
func (f Forecast) Count(fate Fate) (n int) {
	for _, found := range f.Fates {
		if found == fate {
			n++
		}
	}
	return n
}

// Allows reports whether the write at a position has a fate on any release that the server may be.
func (f Forecast) Allows(position int, fate Fate) bool {
	return f.Fates[position] == fate ||
		slices.ContainsFunc(f.Otherwise[position], func(other OtherFate) bool { return other.Fate == fate })
}

// Reconnect forecasts what happens when the outbox is sent to a server of any release that holds the given keys.
// Pass nil if those are not known. The forecast then misses a write that fails only because of its key's value.
func (c *Cache) Reconnect(server State) Forecast { return c.ReconnectTo(Server{Keys: server}) }

// ReconnectTo forecasts what happens when the outbox is sent to a server.
func (c *Cache) ReconnectTo(server Server) Forecast {
	possible := server.Version.possibleRules()
	forecast, releaseMatters := c.simulate(server, possible[0])
	if !releaseMatters {
		return forecast
	}
	forecast.Otherwise = map[int][]OtherFate{}
	for _, rules := range possible[1:] {
		older, _ := c.simulate(server, rules)
		for i, fate := range older.Fates {
			if !forecast.Allows(i, fate) {
				forecast.Otherwise[i] = append(forecast.Otherwise[i], OtherFate{rules.name, fate, older.Reasons[i]})
			}
		}
	}
	return forecast
}

// simulate sends the outbox to a server that follows one set of rules. It also reports whether any write met a rule
// that differs between releases.
func (c *Cache) simulate(server Server, rules serverRules) (forecast Forecast, releaseMatters bool) {
	simulated := c.newSimulatedServer(server, rules)
	forecast = Forecast{
		Fates:     make([]Fate, len(c.Pending)),
		Reasons:   make([]string, len(c.Pending)),
		UsesMarks: server.Marks != nil,
	}
	for i := range c.Pending {
		forecast.Fates[i], forecast.Reasons[i] = simulated.receive(&c.Pending[i])
	}
	if server.Keys != nil {
		forecast.Server = c.stateAfterWrites(server.Keys, simulated.keys)
	}
	return forecast, simulated.releaseMatters
}

// stateAfterWrites returns a copy of the server's earlier keys, in which those that pending writes name are updated
// from the simulation. The others are not read back from it, because that could change how their JSON is written.
func (c *Cache) stateAfterWrites(before State, simulated *engine.Store) State {
	written := map[string]bool{}
	for i := range c.Pending {
		for _, key := range c.Pending[i].Keys {
			written[key] = true
		}
	}
	after := maps.Clone(before)
	for key := range written {
		entry := simulated.Find(key)
		if simulated.IsLive(entry) {
			after[key] = valueOf(entry)
		} else {
			delete(after, key)
		}
	}
	return after
}
