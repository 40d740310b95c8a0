package engine

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"recached/replay/internal/jsondoc"
)

// Content returns a string or a JSON document as text, and a collection as items: a list in
// order, a set sorted, and a hash or a sorted set as sorted pairs, one after the other.
func (s *Slot) Content() (text string, items []string) {
	switch s.Type {
	case String:
		return s.text, nil
	case JSON:
		return s.doc.String(), nil
	case List:
		return "", slices.Clone(s.list)
	}
	for _, name := range slices.Sorted(maps.Keys(s.pairs)) {
		if items = append(items, name); s.Type != Set {
			items = append(items, s.pairs[name])
		}
	}
	return s.text, items
}

// Load gives a key the content that [Slot.Content] returns. JSON that does not parse becomes null.
func (e *Engine) Load(key, kind, text string, items []string, deadline uint64) {
	s := e.Slot(key)
	s.reset(kind)
	s.text, s.Deadline = text, deadline
	switch kind {
	case JSON:
		if s.doc, _ = e.json.Parse(text); s.doc == nil {
			s.doc = &jsondoc.Node{}
		}
	case List:
		s.list = slices.Clone(items)
	case Set, Hash, ZSet:
		s.pairs = map[string]string{}
		for i, item := range items {
			if kind == Set {
				s.pairs[item] = ""
			} else if i%2 == 1 {
				s.pairs[items[i-1]] = item
			}
		}
	}
}

// Rebuild returns the commands that an SDK's snapshot holds for a key. No command takes a
// deadline above the largest signed integer, some 292 million years away, so that stands in.
func (s *Slot) Rebuild() [][]string {
	deadline := strconv.FormatUint(min(s.Deadline, math.MaxInt64), 10)
	var command []string
	switch s.Type {
	case String:
		if s.Deadline != 0 {
			return [][]string{{"SET", s.Key, s.text, "PXAT", deadline}}
		}
		command = []string{"SET", s.Key, s.text}
	case JSON:
		command = []string{"JSET", s.Key, "$", s.doc.Source()}
	default:
		_, items := s.Content()
		for i := 1; s.Type == ZSet && i < len(items); i += 2 {
			items[i-1], items[i] = items[i], items[i-1]
		}
		for name, kind := range collections {
			if kind == s.Type {
				command = append([]string{name, s.Key}, items...)
			}
		}
	}
	if s.Deadline == 0 {
		return [][]string{command}
	}
	return [][]string{command, {"PEXPIREAT", s.Key, deadline}}
}
