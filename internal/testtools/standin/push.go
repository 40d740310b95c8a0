package standin

import (
	"slices"
	"strconv"
)

const (
	mostQueries     = 64
	largestSnapshot = 10_000
)

// push sends a frame that answers no command.
func (c *session) push(frame string) {
	c.send(frame)
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// isAnnounced keeps a fault of 0.3.2, which passes some writes on to other clients even though it refused them.
func (r rules) isAnnounced(name, reply string) bool {
	if isFailure(reply) {
		return r.announcesRefusals && slices.Contains([]string{"SET", "HSET", "RPUSH", "ZADD"}, name)
	}
	return name != "SADD" || reply != integer(0)
}

// announce tells the sync port's other connections of a write, and every live query of the keys that it changed.
func (c *session) announce(r request) {
	for _, other := range c.server.sessions {
		if other != c && !other.isRESPPort && slices.ContainsFunc(r.keys(), other.isInScope) {
			other.push(asPush(bulks(c.server.asAnnounced(r)...)))
		}
		for _, key := range r.keys() {
			other.pushChange(key)
		}
	}
}

// asAnnounced rewrites a write so that it gives the same result whenever it is applied.
func (s *Server) asAnnounced(r request) []string {
	key := r.command[1]
	switch r.name {
	case "INCRBY":
		return []string{"SET", key, s.entries[key].text, "KEEPTTL"}
	case "ZADD":
		announced := []string{"ZADD", key}
		for pair := range slices.Chunk(r.command[2:], 2) {
			score, _ := strconv.ParseFloat(pair[0], 64)
			announced = append(announced, printedScore(score), pair[1])
		}
		return announced
	case "SET":
		asked, _ := parseExpiry(r.command[3:])
		switch asked.name {
		case "":
		case "KEEPTTL":
			return []string{"SET", key, r.command[2], "KEEPTTL"}
		default:
			return []string{"SET", key, r.command[2], "PXAT", strconv.FormatInt(asked.deadline(s.now(), nil), 10)}
		}
	}
	return append([]string{r.name}, r.arguments()...)
}

func (c *session) pushChange(key string) {
	for _, pattern := range c.queries {
		if !matches(pattern, key) {
			continue
		}
		change := array(bulk("keychange"), bulk(key), c.encodeValue(c.server.find(key)))
		if c.switches["PUSHFRAMES"] {
			change = asPush(change)
		}
		c.push(change)
	}
}

func (c *session) encodeValue(found *entry) string {
	if found == nil {
		return replyNil
	}
	value := bulk(found.text)
	if found.kind != kindString {
		value = bulks(append([]string{string(found.kind)}, found.parts()...)...)
	}
	if found.deadline != 0 && c.switches["EXPIRY"] {
		return array(bulk("px"), integer(found.deadline-c.server.now()), value)
	}
	return value
}

func checkQuery(arguments []string) string {
	if arguments[0] == "" {
		return failure("ERR QSUB requires a non-empty pattern")
	}
	return checkPatterns(arguments[:1])
}

func (c *session) qsub(arguments []string) string {
	s, pattern := c.server, arguments[0]
	keys := s.keysMatching(pattern)
	isNew := !slices.Contains(c.queries, pattern)
	switch {
	case c.needsToken && !c.isInScope(pattern):
		return failure("NOSCOPE pattern is outside this connection's sync scopes")
	case isNew && len(c.queries) == mostQueries:
		return failure("ERR live query limit per connection reached")
	case s.rules.snapshotsAreWhole && len(keys) > largestSnapshot:
		return failure("ERR live query initial state exceeds 10000 keys")
	case isNew:
		c.queries = append(c.queries, pattern)
	}
	state := []string{bulk("qstate"), bulk(pattern)}
	for _, key := range keys[:min(len(keys), largestSnapshot)] {
		found := s.entries[key]
		value := "+" + string(found.kind) + "\r\n"
		if found.kind == kindString || s.rules.snapshotsAreWhole {
			value = c.encodeValue(found)
		}
		state = append(state, bulk(key), value)
	}
	return array(state...)
}
