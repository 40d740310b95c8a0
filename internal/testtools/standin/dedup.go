package standin

import (
	"slices"
	"strings"
)

const refusalsKept = 64

// A mark is the highest wire id that a client has used up.
type mark struct {
	highest  int64
	refusals []pastRefusal
}

type pastRefusal struct {
	wireID int64
	reply  string
}

// runOnce runs a command that came in an envelope, unless its id is at or below its client's mark.
func (c *session) runOnce(r request) string {
	if slices.Contains(c.heldBack, r.client) {
		return failure("TRYAGAIN an earlier write of this client was deferred")
	}
	used := c.server.marks[r.client]
	if used == nil {
		used = &mark{highest: -1}
		c.server.marks[r.client] = used
	}
	if r.wireID <= used.highest {
		return used.replyToRepeat(r.wireID)
	}
	reply := c.run(r)
	if !isFailure(reply) || !c.server.rules.refusalKeepsID {
		used.highest = r.wireID
	}
	if c.server.rules.remembersRefusals {
		used.remember(r.wireID, reply)
	}
	return reply
}

func (m *mark) replyToRepeat(wireID int64) string {
	for _, past := range m.refusals {
		if past.wireID == wireID {
			return past.reply
		}
	}
	return "+DUP\r\n"
}

// remember keeps only the latest outcome of an id, so a write that runs at its second try is no longer refused.
func (m *mark) remember(wireID int64, reply string) {
	m.refusals = slices.DeleteFunc(m.refusals, func(past pastRefusal) bool { return past.wireID == wireID })
	if isFailure(reply) {
		m.refusals = append(m.refusals, pastRefusal{wireID, reply})
	}
	if len(m.refusals) > refusalsKept {
		m.refusals = m.refusals[1:]
	}
}

// reply sends the answer to a request. A deferral closes the barrier, so that no later id can move the mark past it.
func (c *session) reply(r request, reply string) {
	if c.switches["DEDUPBARRIER"] && r.client != "" && isDeferral(reply) && !slices.Contains(c.heldBack, r.client) {
		c.heldBack = append(c.heldBack, r.client)
	}
	c.send(reply)
}

func isDeferral(reply string) bool {
	word, _, _ := strings.Cut(strings.TrimSpace(reply), " ")
	switch word {
	case "-NOAUTH", "-READONLY", "-MISCONF", "-OOM", "-LOADING", "-BUSY", "-TRYAGAIN", "-MASTERDOWN":
		return true
	default:
		return word == "-NOSCOPE" && strings.Contains(reply, "send SYNC TOKEN")
	}
}
