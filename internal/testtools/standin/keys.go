package standin

// A kind is a key's type, as TYPE names it.
type kind string

const (
	kindString kind = "string"
	kindJSON   kind = "json"
	kindHash   kind = "hash"
	kindList   kind = "list"
	kindSet    kind = "set"
	kindSorted kind = "zset"
)

// An entry is a key's value, in the field that suits its kind.
type entry struct {
	kind kind
	// deadline is in Unix milliseconds, and 0 means none.
	deadline int64

	text     string
	document *node
	fields   map[string]string
	items    []string
	// scores holds the members of a sorted set, and those of a plain set with a score of 0.
	scores map[string]float64
}

// find returns nil for a key that is missing or has expired.
func (s *Server) find(key string) *entry {
	found := s.entries[key]
	if found != nil && found.deadline != 0 && s.now() >= found.deadline {
		delete(s.entries, key)
		return nil
	}
	return found
}

// findOrAdd returns nil if the key holds another kind than fresh does.
func (s *Server) findOrAdd(key string, fresh entry) *entry {
	found := s.find(key)
	if found == nil {
		s.entries[key] = &fresh
		return &fresh
	}
	if found.kind != fresh.kind {
		return nil
	}
	return found
}

// read answers a command that reads one kind of key.
func (s *Server) read(key string, wanted kind, ifMissing string, reply func(*entry) string) string {
	found := s.find(key)
	if found == nil {
		return ifMissing
	}
	if found.kind != wanted {
		return wrongType
	}
	return reply(found)
}

func (c *session) del(keys []string) string {
	count := 0
	for _, key := range keys {
		if c.server.find(key) != nil {
			delete(c.server.entries, key)
			count++
		}
	}
	return integer(count)
}

func (c *session) typeOf(arguments []string) string {
	found := c.server.find(arguments[0])
	if found == nil {
		return "+none\r\n"
	}
	return "+" + string(found.kind) + "\r\n"
}

func (c *session) ttl(arguments []string) string { return c.server.timeLeft(arguments[0], 1000) }

func (c *session) pttl(arguments []string) string { return c.server.timeLeft(arguments[0], 1) }

// timeLeft rounds to the nearest unit, which is given in milliseconds.
func (s *Server) timeLeft(key string, unit int64) string {
	found := s.find(key)
	if found == nil {
		return integer(-2)
	}
	if found.deadline == 0 {
		return integer(-1)
	}
	return integer((found.deadline - s.now() + unit/2) / unit)
}
