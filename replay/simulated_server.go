package replay

import (
	"fmt"

	"recached/internal/words"
	"recached/replay/internal/engine"
)

// A simulatedServer receives the pending writes of one reconnect.
type simulatedServer struct {
	known Server
	rules serverRules
	// keys is nil if what the server holds is not known.
	keys *engine.Store
	// highestWireID holds, for each client id, the highest wire id that this reconnect has used up.
	highestWireID map[string]int64
	// channels holds the channels to which the connection has subscribed.
	channels map[string]bool
	// disconnected is set once a write was too large.
	disconnected bool
	// releaseMatters is set once a write has met a rule that differs between releases.
	releaseMatters bool
}

func (c *Cache) newSimulatedServer(known Server, rules serverRules) *simulatedServer {
	s := &simulatedServer{known: known, rules: rules, highestWireID: map[string]int64{}, channels: map[string]bool{}}
	if known.Keys == nil {
		return s
	}
	s.keys = c.newStore(engine.ServerStore)
	for i := range c.Pending {
		for _, key := range c.Pending[i].Keys {
			if value := known.Keys.Lookup(key); value != nil && s.keys.Find(key) == nil {
				value.putInto(s.keys, key)
			}
		}
	}
	return s
}

// receive takes a write through the server's steps, in their order: read it, check its wire id, and run it.
func (s *simulatedServer) receive(write *Write) (fate Fate, reason string) {
	fate, reason = s.read(write)
	if fate == Runs {
		fate, reason = s.checkWireID(write)
	}
	if fate != Runs {
		return fate, reason
	}
	fate, reason = s.run(write)
	if fate == Rejected {
		s.releaseMatters = true
	}
	if write.Client != "" && (fate != Rejected || s.rules.isEarly) {
		s.highestWireID[write.Client] = write.WireID
	}
	return fate, reason
}

// read returns [Runs] if the write arrives and the server can parse it.
func (s *simulatedServer) read(write *Write) (fate Fate, reason string) {
	isTooLarge := len(write.Frame) > MaxFrame
	if isTooLarge || write.MayNeedNewServer() {
		s.releaseMatters = true
	}
	switch {
	case s.disconnected:
		return Waits, "it is queued behind a write that is too large to send"
	case isTooLarge && s.rules.limitsSize():
		s.disconnected = true
		return Blocks, "it is over the server's default limit of 8 MiB, so the server would close the connection"
	case write.Refused() && !write.failsWhenRun:
		return Rejected, write.Problem.Error()
	case write.isBinary && !s.rules.acceptsEveryWrite():
		return Rejected, "its value is binary, and the server takes only UTF-8 text"
	}
	return Runs, ""
}

// checkWireID returns [Runs] unless the server takes the write for a repeat.
func (s *simulatedServer) checkWireID(write *Write) (fate Fate, reason string) {
	if s.known.HasPassed(write) {
		return fateBehindMark(write, s.known.Marks[write.Client])
	}
	highest, knowsClient := s.highestWireID[write.Client]
	switch {
	case !knowsClient || write.WireID > highest:
		return Runs, ""
	case write.Refused():
		return Rejected, write.Problem.Error() // it could not run in any order, which is what the user needs to know
	case write.CopyOf >= 0:
		return Duplicate, "it is a copy of an earlier write, so the server would take it for a repeat"
	}
	return Duplicate, fmt.Sprintf("it is sent after wire id %d, so the server would take it for a repeat", highest)
}

func fateBehindMark(write *Write, mark Mark) (fate Fate, reason string) {
	if mark.Ran[write.WireID] {
		return Duplicate, "the server's files show that it has already run a write with this wire id"
	}
	if refusal, wasRefused := mark.Refused[write.WireID]; wasRefused {
		return Rejected, "the server has refused it before, and would repeat its answer: " + words.Quote(refusal)
	}
	return Duplicate, fmt.Sprintf("the server has already seen wire id %d from this client, "+
		"so it would take this for a repeat, whether or not it ever ran", mark.WireID)
}

func (s *simulatedServer) run(write *Write) (fate Fate, reason string) {
	if write.isPubSub() {
		s.followSubscription(write)
	}
	isShutOut := len(s.channels) > 0 && !s.rules.acceptsEveryWrite()
	switch {
	case write.Refused():
		return Rejected, write.Problem.Error()
	case isShutOut && write.Command != nil && !write.isPubSub():
		return Rejected, "it is queued behind a SUBSCRIBE, after which the server takes no writes"
	case write.Problem != nil:
		return Unknown, write.Problem.Error()
	case write.isPubSub():
		return Runs, "it is a pub/sub command, which changes no key and would take effect late"
	}
	if s.keys != nil {
		err := s.keys.Run(&write.parsed, s.keys.Entry(write.Keys[0]))
		if err != nil && s.known.knowsKeysOf(write) {
			return Rejected, "on the server, " + err.Error()
		}
	}
	if write.parsed.Expiry == "EX" {
		return Runs, fmt.Sprintf("its time to live of %d s would start again on the server", write.parsed.Number)
	}
	return Runs, ""
}

func (s *simulatedServer) followSubscription(write *Write) {
	channels := write.Command[1:]
	switch {
	case write.Name == "SUBSCRIBE":
		for _, channel := range channels {
			s.channels[channel] = true
		}
	case write.Name == "UNSUBSCRIBE" && len(channels) == 0:
		clear(s.channels)
	case write.Name == "UNSUBSCRIBE":
		for _, channel := range channels {
			delete(s.channels, channel)
		}
	}
}
