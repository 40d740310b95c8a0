package standin

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A request is a command that has been parsed and taken out of its envelope.
type request struct {
	definition
	name    string
	command []string
	// client is "" when there was no envelope.
	client string
	wireID int64
}

func (r request) arguments() []string { return r.command[1:] }

func (r request) keys() []string {
	switch r.reach {
	case firstKey:
		return r.command[1:2]
	case allKeys:
		return r.command[1:]
	default:
		return nil
	}
}

func (r rules) parse(command []string) (parsed request, refusal string) {
	if len(command) == 0 {
		return request{}, failure("Empty command")
	}
	name := strings.ToUpper(command[0])
	if name == "DEDUP" {
		return r.parseEnvelope(command)
	}
	known, isKnown := definitions[name]
	if !isKnown {
		known.run = func(*session, []string) string { return failure("ERR unknown command '" + name + "'") }
	}
	parsed = request{definition: known, name: name, command: command}
	refusal = checkText(parsed.arguments(), known.isValue)
	switch {
	case refusal != "":
		return parsed, refusal
	case len(parsed.arguments()) < known.needs:
		return parsed, wrongCount(name)
	case known.check != nil:
		return parsed, known.check(parsed.arguments())
	}
	return parsed, ""
}

func (r rules) parseEnvelope(command []string) (parsed request, refusal string) {
	isLeftToTheWrite := func(index int) bool { return r.wrapsBinaryValues && index > 2 }
	if refusal := checkText(command[1:], isLeftToTheWrite); refusal != "" {
		return request{}, refusal
	}
	if len(command) < 4 {
		return request{}, wrongCount("DEDUP")
	}
	client := command[1]
	wireID, err := strconv.ParseInt(command[2], 10, 64)
	switch {
	case client == "" || len(client) > 64:
		return request{}, failure("ERR DEDUP client id must be 1-64 characters")
	case err != nil:
		return request{}, notAnInteger
	case wireID < 0:
		return request{}, failure("ERR DEDUP id must be non-negative")
	}
	parsed, refusal = r.parse(command[3:])
	if refusal == "" && parsed.client != "" {
		return request{}, failure("ERR DEDUP cannot be nested")
	}
	parsed.client = client
	parsed.wireID = wireID
	return parsed, refusal
}

func wrongCount(name string) string {
	return failure("ERR wrong number of arguments for '" + strings.ToLower(name) + "' command")
}

func checkText(arguments []string, isValue func(index int) bool) string {
	for i, argument := range arguments {
		if isValue != nil && isValue(i) || utf8.ValidString(argument) {
			continue
		}
		return failure(fmt.Sprintf("ERR argument %d is not valid UTF-8. "+
			"Keys, fields, members and patterns must be text; only values may be binary", i+1))
	}
	return ""
}

func checkKey(arguments []string) string { return checkKeys(arguments[:1]) }

func checkKeys(keys []string) string {
	const longest = 512 << 10
	for _, key := range keys {
		if key == "" {
			return failure("ERR key cannot be empty")
		}
		if len(key) > longest {
			return failure(fmt.Sprintf("ERR key too large (%d > %d bytes)", len(key), longest))
		}
	}
	return ""
}

func checkPatterns(patterns []string) string {
	const longest = 1024
	for _, pattern := range patterns {
		if len(pattern) > longest {
			return failure(fmt.Sprintf("ERR pattern is too long (%d > %d bytes)", len(pattern), longest))
		}
	}
	return ""
}

func checkIntegers(texts []string) string {
	for _, text := range texts {
		if _, err := strconv.ParseInt(text, 10, 64); err != nil {
			return notAnInteger
		}
	}
	return ""
}

// checkedInteger reads an argument that checkIntegers has passed.
func checkedInteger(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}
