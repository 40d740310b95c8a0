package inspect

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"recached/replay"
)

const (
	// maxKeyBytes is the server's limit on a key. A key that is over it must still be so after redaction.
	maxKeyBytes = 512 << 10
	// minSecretIndex is the lowest array index in a JSON path that is redacted. So large a number is more likely
	// someone's id than a position.
	minSecretIndex = 100_000
	// secretIndexDigits is the length of the placeholder for such an index, which must fit 32 bits.
	secretIndexDigits = 9
)

// These words are no secret, and stay as they are.
var (
	commandNames = strings.Fields(
		"SET DEL INCRBY JSET JMERGE HSET RPUSH SADD ZADD PEXPIREAT PUBLISH SUBSCRIBE UNSUBSCRIBE DEDUP")
	optionNames = strings.Fields("EX PX PXAT EXAT NX XX GET KEEPTTL GT LT CH INCR")
)

// pathPart matches one field name or one [index] of a JSON path.
var pathPart = regexp.MustCompile(`\[[^\]]*\]?|[^.\[]+`)

// appendCommand redacts a command so that it still works, or still fails with the given problem.
func (r redactor) appendCommand(prefix, command []string, problem error) []string {
	name := strings.ToUpper(command[0])
	if !slices.Contains(commandNames, name) {
		name = "UNKNOWN"
	}
	hasOneKey := len(command) > 1 && name != "DEL" && name != "DEDUP"
	if hasOneKey && r.isKept(command[1]) {
		return append(prefix, command...)
	}
	redacted := append(slices.Grow(prefix, len(command)), name)
	for i, arg := range command[1:] {
		redacted = append(redacted, r.argument(name, command[1], i, arg))
	}
	if errors.Is(problem, replay.ErrOverflow) {
		// The INCRBY must still overflow. Placeholders are positive, so adding the largest integer does that.
		redacted[len(prefix)+2] = strconv.FormatInt(math.MaxInt64, 10)
	}
	if errors.Is(problem, replay.ErrAlways) && (name == "JSET" || name == "JMERGE") {
		// The command must still be refused. Its JSON may be valid, and refused for a reason that redaction would remove.
		// So it is replaced with text that is not JSON.
		redacted[len(redacted)-1] = r.Text(command[len(command)-1])
	}
	return redacted
}

// argument redacts one argument of a command. The key is at position 0.
func (r redactor) argument(name, key string, position int, arg string) string {
	switch {
	case position == 0 || name == "DEL":
		return r.key(arg)
	case isOptionOrTime(name, position, arg):
		return arg
	case name == "SET":
		return r.stringValue(key, arg)
	case name == "INCRBY":
		return r.stringValue("", arg)
	case name == "JSET" && position == 1:
		return r.jsonPath(arg)
	case name == "JSET" || name == "JMERGE":
		return r.JSON(key, arg)
	case name == "ZADD" && position%2 == 1:
		return r.score(arg)
	}
	return r.Text(arg)
}

// isOptionOrTime reports whether an argument is an option's name, a time to live or an expiry time.
func isOptionOrTime(name string, position int, arg string) bool {
	isOption := func() bool { return slices.Contains(optionNames, strings.ToUpper(arg)) }
	isInteger := func() bool {
		_, err := strconv.ParseInt(arg, 10, 64)
		return err == nil
	}
	switch name {
	case "SET":
		return position > 1 && (isOption() || isInteger())
	case "PEXPIREAT":
		return position == 1 && isInteger()
	case "ZADD":
		return position == 1 && isOption()
	}
	return false
}

func (r redactor) key(key string) string {
	switch {
	case r.isKept(key):
		return key
	case len(key) > maxKeyBytes:
		return r.Text(key) + strings.Repeat("x", maxKeyBytes)
	}
	return r.Text(key)
}

// stringValue keeps an integer an integer, so that an INCRBY on it works or fails as it did.
func (r redactor) stringValue(key, value string) string {
	if strings.Trim(value, "+-0123456789") != "" { // ParseInt would copy all of it into an error
		return r.Text(value)
	}
	if n, err := strconv.ParseInt(value, 10, 64); err == nil {
		return strconv.FormatInt(r.integer(key, n), 10)
	}
	return r.Text(value)
}

// score redacts the score of a sorted set's member. An invalid score stays invalid.
func (r redactor) score(score string) string {
	n, err := strconv.ParseFloat(score, 64)
	switch {
	case err != nil:
		return r.Text(score)
	case math.IsNaN(n):
		return "nan"
	}
	return r.Number(strconv.FormatFloat(n, 'g', -1, 64))
}

// jsonPath redacts the field names of a path such as $.items[2].name, and keeps small indexes.
func (r redactor) jsonPath(path string) string {
	return "$" + pathPart.ReplaceAllStringFunc(strings.TrimPrefix(path, "$"), func(part string) string {
		if !strings.HasPrefix(part, "[") {
			return r.Text(part)
		}
		index, err := strconv.ParseUint(strings.Trim(part, "[+]"), 10, 32)
		switch {
		case err != nil:
			return "[x]"
		case index >= minSecretIndex:
			return "[" + r.Number(part)[:secretIndexDigits] + "]"
		}
		return part
	})
}
