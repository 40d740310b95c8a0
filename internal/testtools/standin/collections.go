package standin

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

const emptyArray = "*0\r\n"

func checkFields(arguments []string) string {
	if len(arguments)%2 == 0 {
		return wrongCount("HSET")
	}
	return checkKey(arguments)
}

func (c *session) hset(arguments []string) string {
	hash := c.server.findOrAdd(arguments[0], entry{kind: kindHash, fields: map[string]string{}})
	if hash == nil {
		return wrongType
	}
	before := len(hash.fields)
	for pair := range slices.Chunk(arguments[1:], 2) {
		hash.fields[pair[0]] = pair[1]
	}
	return integer(len(hash.fields) - before)
}

func (c *session) rpush(arguments []string) string {
	list := c.server.findOrAdd(arguments[0], entry{kind: kindList})
	if list == nil {
		return wrongType
	}
	list.items = append(list.items, arguments[1:]...)
	return integer(len(list.items))
}

func (c *session) sadd(arguments []string) string {
	set := c.server.findOrAdd(arguments[0], entry{kind: kindSet, scores: map[string]float64{}})
	if set == nil {
		return wrongType
	}
	before := len(set.scores)
	for _, member := range arguments[1:] {
		set.scores[member] = 0
	}
	return integer(len(set.scores) - before)
}

func checkScores(arguments []string) string {
	if refusal := checkKey(arguments); refusal != "" {
		return refusal
	}
	if len(arguments)%2 == 0 {
		return syntaxError
	}
	for pair := range slices.Chunk(arguments[1:], 2) {
		if _, err := strconv.ParseFloat(pair[0], 64); err != nil {
			return failure("ERR value is not a valid float")
		}
	}
	return ""
}

func (c *session) zadd(arguments []string) string {
	set := c.server.findOrAdd(arguments[0], entry{kind: kindSorted, scores: map[string]float64{}})
	if set == nil {
		return wrongType
	}
	before := len(set.scores)
	for pair := range slices.Chunk(arguments[1:], 2) {
		set.scores[pair[1]], _ = strconv.ParseFloat(pair[0], 64)
	}
	return integer(len(set.scores) - before)
}

func (c *session) hgetall(arguments []string) string {
	return c.server.read(arguments[0], kindHash, emptyArray, func(hash *entry) string { return bulks(hash.parts()...) })
}

func (c *session) smembers(arguments []string) string {
	return c.server.read(arguments[0], kindSet, emptyArray, func(set *entry) string { return bulks(set.parts()...) })
}

func checkRange(arguments []string) string { return checkIntegers(arguments[1:3]) }

func checkSortedRange(arguments []string) string {
	return cmp.Or(checkKey(arguments), checkRange(arguments))
}

func (c *session) lrange(arguments []string) string {
	return c.server.read(arguments[0], kindList, emptyArray, func(list *entry) string {
		return bulks(between(list.items, arguments[1], arguments[2])...)
	})
}

func (c *session) zrange(arguments []string) string {
	return c.server.read(arguments[0], kindSorted, emptyArray, func(set *entry) string {
		members := between(set.members(), arguments[1], arguments[2])
		if len(arguments) > 3 && strings.EqualFold(arguments[3], "WITHSCORES") {
			return bulks(set.withScores(members)...)
		}
		return bulks(members...)
	})
}

// between includes both ends, and counts a negative position from the last item.
func between(items []string, from, to string) []string {
	count := int64(len(items))
	first, last := checkedInteger(from), checkedInteger(to)
	if first < 0 {
		first = max(first+count, 0)
	}
	if last < 0 {
		last += count
	}
	last = min(last, count-1)
	if first > last {
		return nil
	}
	return items[first : last+1]
}

func (e *entry) members() []string {
	return slices.SortedFunc(maps.Keys(e.scores), func(a, b string) int {
		return cmp.Or(cmp.Compare(e.scores[a], e.scores[b]), cmp.Compare(a, b))
	})
}

func (e *entry) withScores(members []string) (parts []string) {
	for _, member := range members {
		parts = append(parts, member, printedScore(e.scores[member]))
	}
	return parts
}

func printedScore(score float64) string {
	printed := strconv.FormatFloat(score, 'f', -1, 64)
	if math.IsInf(score, 0) {
		return strings.ToLower(strings.TrimPrefix(printed, "+"))
	}
	return printed
}

// parts lists a value that is not a string, in the order in which the server sends it.
func (e *entry) parts() (parts []string) {
	switch e.kind {
	case kindJSON:
		return []string{e.document.String()}
	case kindList:
		return e.items
	case kindSet:
		return e.members()
	case kindSorted:
		return e.withScores(e.members())
	default:
		for _, field := range slices.Sorted(maps.Keys(e.fields)) {
			parts = append(parts, field, e.fields[field])
		}
		return parts
	}
}
