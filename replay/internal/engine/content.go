package engine

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"recached/replay/internal/jsondoc"
)

// Content returns the entry's value. A string or a JSON document is returned as text, and a collection as items:
//
//	list        its items, in order
//	set         its members, sorted
//	hash        field, value, field, value and so on, sorted by field
//	sorted set  member, score, member, score and so on, sorted by member
func (e *Entry) Content() (text string, items []string) {
	switch e.Type {
	case String:
		return e.text, nil
	case JSON:
		return e.doc.String(), nil
	case List:
		return "", slices.Clone(e.list)
	}
	for _, name := range slices.Sorted(maps.Keys(e.members)) {
		items = append(items, name)
		if e.Type != Set {
			items = append(items, e.members[name])
		}
	}
	return e.text, items
}

// Put replaces the value of a key. It takes text and items in the form that [Entry.Content] returns.
// JSON that does not parse becomes null, as it does when a mobile SDK loads it.
func (s *Store) Put(key, valueType, text string, items []string, expiresAt uint64) {
	entry := s.Entry(key)
	entry.reset(valueType)
	entry.text = text
	entry.ExpiresAt = expiresAt
	switch valueType {
	case JSON:
		doc, err := s.jsonParser.Parse(text)
		if err != nil {
			doc = &jsondoc.Node{}
		}
		entry.doc = doc
	case List:
		entry.list = slices.Clone(items)
	case Set:
		entry.members = map[string]string{}
		for _, member := range items {
			entry.members[member] = ""
		}
	case Hash, ZSet:
		entry.members = map[string]string{}
		for i := 1; i < len(items); i += 2 {
			entry.members[items[i-1]] = items[i]
		}
	}
}

// SnapshotCommands returns the commands that recreate the entry, as an SDK writes them into a snapshot.
//
// No command accepts an expiry time above the largest int64, which is some 292 million years away.
// A later expiry time is lowered to that.
func (e *Entry) SnapshotCommands() [][]string {
	create := e.createCommand()
	if e.ExpiresAt == 0 {
		return [][]string{create}
	}
	expiresAt := strconv.FormatUint(min(e.ExpiresAt, math.MaxInt64), 10)
	if e.Type == String {
		return [][]string{append(create, "PXAT", expiresAt)}
	}
	return [][]string{create, {"PEXPIREAT", e.Key, expiresAt}}
}

// createCommand returns the command that gives a missing key this entry's value.
func (e *Entry) createCommand() []string {
	switch e.Type {
	case String:
		return []string{"SET", e.Key, e.text}
	case JSON:
		return []string{"JSET", e.Key, "$", e.doc.RoundTripString()}
	}
	_, items := e.Content()
	if e.Type == ZSet { // ZADD takes each score before its member
		for pair := range slices.Chunk(items, 2) {
			slices.Reverse(pair)
		}
	}
	for name, valueType := range collectionTypes {
		if valueType == e.Type {
			return append([]string{name, e.Key}, items...)
		}
	}
	return nil
}
