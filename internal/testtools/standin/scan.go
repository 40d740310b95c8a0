package standin

import (
	"slices"
	"strconv"
	"strings"
)

// matches knows * and ?, over bytes. It has no escapes and no classes.
//
// The real server has a quirk, which is kept here: a * that meets a * in the key matches only that one byte. So "a*"
// does not match "a*b".
func matches(pattern, key string) bool {
	var patternAfterStar, keyAfterStar string
	hasStar := false
	for key != "" {
		switch {
		case pattern != "" && (pattern[0] == key[0] || pattern[0] == '?'):
			pattern, key = pattern[1:], key[1:]
		case strings.HasPrefix(pattern, "*"):
			hasStar = true
			pattern = pattern[1:]
			patternAfterStar, keyAfterStar = pattern, key
		case hasStar:
			keyAfterStar = keyAfterStar[1:]
			pattern, key = patternAfterStar, keyAfterStar
		default:
			return false
		}
	}
	return strings.Trim(pattern, "*") == ""
}

func (s *Server) keysMatching(pattern string) []string {
	var keys []string
	for key := range s.entries {
		if matches(pattern, key) && s.find(key) != nil {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// A page is what SCAN asks for. Its cursor counts the matching keys, in sorted order, that came before.
type page struct {
	cursor, count uint64
	pattern       string
}

func parsePage(arguments []string) (wanted page, refusal string) {
	cursor, err := strconv.ParseUint(arguments[0], 10, 64)
	if err != nil {
		return page{}, failure("ERR invalid cursor")
	}
	wanted = page{cursor: cursor, count: 10, pattern: "*"}
	for option := range slices.Chunk(arguments[1:], 2) {
		name := strings.ToUpper(option[0])
		switch {
		case len(option) < 2 || name != "MATCH" && name != "COUNT":
			return page{}, syntaxError
		case name == "MATCH":
			wanted.pattern = option[1]
		case checkIntegers(option[1:]) != "":
			return page{}, notAnInteger
		case checkedInteger(option[1]) < 1:
			return page{}, syntaxError
		default:
			wanted.count = uint64(checkedInteger(option[1]))
		}
	}
	return wanted, checkPatterns([]string{wanted.pattern})
}

func checkScan(arguments []string) string {
	_, refusal := parsePage(arguments)
	return refusal
}

func (c *session) scan(arguments []string) string {
	wanted, _ := parsePage(arguments)
	keys := c.server.keysMatching(wanted.pattern)
	rest := keys[min(wanted.cursor, uint64(len(keys))):]
	if uint64(len(rest)) <= wanted.count {
		return array(bulk("0"), bulks(rest...))
	}
	next := strconv.FormatUint(wanted.cursor+wanted.count, 10)
	return array(bulk(next), bulks(rest[:wanted.count]...))
}
