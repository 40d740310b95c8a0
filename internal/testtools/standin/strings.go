package standin

import (
	"cmp"
	"math"
	"strconv"
	"strings"
)

// An expiry is the last of SET's options. Its name is "" when there is none.
type expiry struct {
	name   string
	amount int64
}

func parseExpiry(options []string) (last expiry, refusal string) {
	for len(options) > 0 {
		last = expiry{name: strings.ToUpper(options[0])}
		if last.name == "KEEPTTL" {
			options = options[1:]
			continue
		}
		if len(options) < 2 || last.name != "EX" && last.name != "PX" && last.name != "PXAT" {
			return expiry{}, syntaxError
		}
		amount, err := strconv.ParseInt(options[1], 10, 64)
		if err != nil {
			return expiry{}, notAnInteger
		}
		if amount <= 0 {
			return expiry{}, failure("ERR invalid expire time in 'set' command")
		}
		last.amount = amount
		options = options[2:]
	}
	return last, ""
}

// deadline stops at the largest number, where the sum would overflow.
func (e expiry) deadline(now int64, old *entry) int64 {
	room := math.MaxInt64 - now
	switch {
	case e.name == "EX":
		return now + min(e.amount, room/1000)*1000
	case e.name == "PX":
		return now + min(e.amount, room)
	case e.name == "KEEPTTL" && old != nil:
		return old.deadline
	default:
		return e.amount
	}
}

func checkSet(arguments []string) string {
	_, refusal := parseExpiry(arguments[2:])
	return cmp.Or(checkKey(arguments), refusal)
}

func (c *session) set(arguments []string) string {
	s, key := c.server, arguments[0]
	old := s.find(key)
	// On the real server too, SET is the only one of these commands that the limit stops.
	if old == nil && s.isFull() {
		return failure("ERR max keys limit reached")
	}
	asked, _ := parseExpiry(arguments[2:])
	if asked.name == "EX" && asked.amount > math.MaxUint64/1000 {
		return failure("ERR TTL overflow")
	}
	s.entries[key] = &entry{kind: kindString, text: arguments[1], deadline: asked.deadline(s.now(), old)}
	return replyOK
}

func (s *Server) isFull() bool {
	limit := s.options.MaxKeys
	return limit > 0 && len(s.entries) >= limit && len(s.keysMatching("*")) >= limit
}

func (c *session) get(arguments []string) string {
	return c.server.read(arguments[0], kindString, replyNil, func(found *entry) string { return bulk(found.text) })
}

func checkIncrement(arguments []string) string {
	return cmp.Or(checkKey(arguments), checkIntegers(arguments[1:2]))
}

func (c *session) incrby(arguments []string) string {
	counter := c.server.findOrAdd(arguments[0], entry{kind: kindString, text: "0"})
	if counter == nil {
		return wrongType
	}
	before, err := strconv.ParseInt(counter.text, 10, 64)
	if err != nil {
		return notAnInteger
	}
	step := checkedInteger(arguments[1])
	after := before + step
	if (after < before) != (step < 0) {
		return failure("ERR increment or decrement would overflow")
	}
	counter.text = strconv.FormatInt(after, 10)
	return integer(after)
}
