package replay

import (
	"fmt"
	"maps"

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
// so the forecast assumes that it has seen none of the pending writes.
type Forecast struct {
	// Fates and Reasons each have one element for every write in [Cache.Pending].
	// A reason explains the fate to the user, and is empty for a write that simply runs.
	Fates   []Fate
	Reasons []string
	// Server is what the server holds afterwards. It is nil if what the server holds beforehand is not known.
	Server State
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

// Reconnect forecasts what happens when the outbox is sent to a server that holds the given keys.
// Pass nil if those are not known. The forecast then misses a write that fails only because of its key's value.
func (c *Cache) Reconnect(server State) Forecast {
	simulated := simulatedServer{highestWireID: map[string]int64{}}
	if server != nil {
		simulated.keys = c.newStore(engine.ServerStore)
		for key, value := range server {
			value.putInto(simulated.keys, key)
		}
	}
	forecast := Forecast{Fates: make([]Fate, len(c.Pending)), Reasons: make([]string, len(c.Pending))}
	for i := range c.Pending {
		forecast.Fates[i], forecast.Reasons[i] = simulated.receive(&c.Pending[i])
	}
	if server != nil {
		forecast.Server = c.stateAfterWrites(server, simulated.keys)
	}
	return forecast
}

// A simulatedServer receives the pending writes of one reconnect.
type simulatedServer struct {
	// keys is nil if what the server holds is not known.
	keys *engine.Store
	// highestWireID holds, for each client id, the highest wire id of a write that was not refused.
	highestWireID map[string]int64
	// disconnected is set once a write was too large.
	disconnected bool
}

func (s *simulatedServer) receive(write *Write) (fate Fate, reason string) {
	highest, knowsClient := s.highestWireID[write.Client]
	isRepeat := knowsClient && write.WireID <= highest
	switch {
	case s.disconnected:
		return Waits, "it is queued behind a write that is too large to send"
	case len(write.Frame) > MaxFrame:
		s.disconnected = true
		return Blocks, "it is over the server's default limit of 8 MiB, so the server would close the connection"
	case write.Refused():
		return Rejected, write.Problem.Error()
	case isRepeat && write.CopyOf >= 0:
		return Duplicate, "it is a copy of an earlier write, so the server would take it for a repeat"
	case isRepeat:
		return Duplicate, fmt.Sprintf("it is sent after wire id %d, so the server would take it for a repeat", highest)
	}
	fate, reason = s.run(write)
	if fate != Rejected && write.Client != "" {
		s.highestWireID[write.Client] = write.WireID
	}
	return fate, reason
}

func (s *simulatedServer) run(write *Write) (fate Fate, reason string) {
	if write.Problem != nil {
		return Unknown, write.Problem.Error()
	}
	if write.isPubSub() {
		return Runs, "it is a pub/sub command, which changes no key and would take effect late"
	}
	if s.keys != nil {
		if err := s.keys.Run(&write.parsed, s.keys.Entry(write.Keys[0])); err != nil {
			return Rejected, "on the server, " + err.Error()
		}
	}
	if write.parsed.Expiry == "EX" {
		return Runs, fmt.Sprintf("its time to live of %d s would start again on the server", write.parsed.Number)
	}
	return Runs, ""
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
