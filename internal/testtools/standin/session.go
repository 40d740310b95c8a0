package standin

import "slices"

const subscribeMode = "-ERR only (P)SUBSCRIBE / (P)UNSUBSCRIBE / PING / QUIT allowed in subscribe mode\r\n"

// A session is what the server knows of one connection. The server's mutex guards it.
type session struct {
	server     *Server
	isRESPPort bool
	protocol   int

	isAuthenticated bool
	badPasswords    int
	needsToken      bool
	// scopes is nil until SYNC has named some.
	scopes   []string
	queries  []string
	channels []string

	// switches holds the names that CLIENT has turned on.
	switches map[string]bool
	// heldBack holds the client ids that are behind the barrier.
	heldBack []string

	// outgoing holds the frames that have not been written yet, and wake says that a push has joined them.
	outgoing []string
	wake     chan struct{}
	mustEnd  bool
}

func (c *session) send(frame string) { c.outgoing = append(c.outgoing, frame) }

func (c *session) handle(command []string) {
	parsed, refusal := c.server.rules.parse(command)
	if refusal != "" {
		c.send(refusal)
		return
	}
	c.reply(parsed, c.answer(parsed))
}

// answer makes its checks in the real server's order, which decides the error when several apply.
func (c *session) answer(r request) string {
	if r.stage == stageGreeting && r.client == "" {
		return r.run(c, r.arguments())
	}
	if refusal := c.checkAccess(r); refusal != "" {
		return refusal
	}
	if r.client != "" && !c.isRESPPort {
		return c.runOnce(r)
	}
	return c.run(r)
}

func (c *session) run(r request) string {
	// The RESP port does not know SYNC and QSUB as commands of the session.
	isForeign := c.isRESPPort && (r.name == "SYNC" || r.name == "QSUB")
	switch {
	case r.stage == stageSession && r.client == "" && !isForeign:
		return r.run(c, r.arguments())
	case len(c.channels) > 0 && r.name != "PING" && (c.isRESPPort || !c.server.rules.runsWhileSubscribed):
		return subscribeMode
	case c.isRESPPort && r.client != "":
		return failure("ERR DEDUP is only available on the WebSocket port")
	case r.stage != stageData:
		return replyOutOfPlace(r.name)
	}
	reply := r.run(c, r.arguments())
	if r.isWrite && !isFailure(reply) {
		c.server.ran = append(c.server.ran, Ran{Client: r.client, WireID: r.wireID, Command: slices.Clone(r.command)})
	}
	if r.isWrite && c.server.rules.isAnnounced(r.name, reply) {
		c.announce(r)
	}
	return reply
}

// replyOutOfPlace answers a command of the session that came in an envelope, or on the wrong port.
func replyOutOfPlace(name string) string {
	switch name {
	case "SYNC":
		return failure("ERR SYNC is only available on the WebSocket port")
	case "QSUB":
		return failure("ERR live queries are only available on the WebSocket port")
	case "SUBSCRIBE", "UNSUBSCRIBE":
		return failure("ERR only in pub/sub context")
	case "PUBLISH":
		return integer(0)
	default:
		return failure("ERR " + name + " is handled by the connection layer, not the store")
	}
}
