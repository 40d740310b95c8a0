package standin

import (
	"fmt"
	"strconv"
	"strings"
)

const longestPath = 128

// A step is one part of a JSON path. It is an index if its field is "".
type step struct {
	field string
	index uint64
}

func parsePath(path string) (steps []step, refusal string) {
	rest := strings.TrimPrefix(path, "$")
	for rest != "" {
		if len(steps) == longestPath {
			return nil, failure("ERR JSON path too deep")
		}
		var next step
		next, rest, refusal = cutStep(rest)
		if refusal != "" {
			return nil, refusal
		}
		steps = append(steps, next)
	}
	return steps, ""
}

func cutStep(path string) (first step, rest, refusal string) {
	if inside, isIndex := strings.CutPrefix(path, "["); isIndex {
		digits, rest, isClosed := strings.Cut(inside, "]")
		if !isClosed {
			return step{}, "", failure("ERR invalid JSON path: unterminated index")
		}
		index, err := strconv.ParseUint(strings.TrimPrefix(digits, "+"), 10, 64)
		if err != nil {
			return step{}, "", failure("ERR invalid JSON path: bad index")
		}
		return step{index: index}, rest, ""
	}
	path = strings.TrimPrefix(path, ".")
	end := strings.IndexAny(path+".", ".[")
	if end == 0 {
		return step{}, "", failure("ERR invalid JSON path: empty field")
	}
	return step{field: path[:end]}, path[end:], ""
}

// child returns nil if there is none.
func (n *node) child(at step) *node {
	if at.field != "" {
		return n.fields[at.field]
	}
	if at.index < uint64(len(n.items)) {
		return n.items[at.index]
	}
	return nil
}

// put makes the objects that are missing on the way. They stay if a later step fails.
func (n *node) put(steps []step, value *node) (reply string) {
	for _, at := range steps {
		isField := at.field != ""
		if isField && n.isNull() {
			n.fields = map[string]*node{}
		}
		switch {
		case n.child(at) != nil:
		case isField && n.fields == nil:
			return failure("ERR path segment '." + at.field + "' is not an object")
		case isField:
			n.fields[at.field] = &node{}
		case n.items == nil:
			return failure(fmt.Sprintf("ERR path segment '[%d]' is not an array", at.index))
		default:
			return failure(fmt.Sprintf("ERR index %d out of bounds (len %d)", at.index, len(n.items)))
		}
		n = n.child(at)
	}
	*n = *value
	return replyOK
}

// rehearse returns what put would, and changes nothing.
func (n *node) rehearse(steps []step) (reply string) {
	for len(steps) > 0 && n.child(steps[0]) != nil {
		n = n.child(steps[0])
		steps = steps[1:]
	}
	// Whatever lies further on would be new, so a copy of this one node is enough.
	spare := *n
	if spare.fields != nil {
		spare.fields = map[string]*node{}
	}
	return spare.put(steps, &node{})
}

func (c *session) jset(arguments []string) string {
	s, key := c.server, arguments[0]
	steps, refusal := parsePath(arguments[1])
	if refusal != "" {
		return refusal
	}
	value, err := parseDocument(arguments[2])
	if err != nil {
		return failure("ERR invalid JSON value: " + err.Error())
	}
	if s.find(key) == nil && len(steps) > 0 && steps[0].field == "" {
		return failure("ERR path segment '[..]' is not an array (key does not exist)")
	}
	if s.rules.failedJSETIsUndone {
		rehearse := func(found *entry) string { return found.document.rehearse(steps) }
		if reply := s.read(key, kindJSON, new(node).rehearse(steps), rehearse); isFailure(reply) {
			return reply
		}
	}
	target := s.findOrAdd(key, entry{kind: kindJSON, document: &node{}})
	if target == nil {
		return wrongType
	}
	return target.document.put(steps, value)
}

func (c *session) jmerge(arguments []string) string {
	patch, err := parseDocument(arguments[1])
	if err != nil {
		return failure("ERR invalid JSON patch: " + err.Error())
	}
	target := c.server.findOrAdd(arguments[0], entry{kind: kindJSON, document: &node{}})
	switch {
	case target == nil:
		return wrongType
	case patch.isNull():
		delete(c.server.entries, arguments[0])
	default:
		target.document.merge(patch)
	}
	return replyOK
}

func (c *session) jget(arguments []string) string {
	path := "$"
	if len(arguments) > 1 {
		path = arguments[1]
	}
	return c.server.read(arguments[0], kindJSON, replyNil, func(found *entry) string {
		steps, refusal := parsePath(path)
		if refusal != "" {
			return refusal
		}
		value := found.document
		for _, at := range steps {
			value = value.child(at)
			if value == nil {
				return replyNil
			}
		}
		return bulk(value.String())
	})
}
