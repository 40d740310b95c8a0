// Package commandfile reads a text file that has one command on each line, quoted as in redis-cli.
//
// The libraries that split a line as a shell does would not fit. They know neither \n nor \xff, and would silently
// take the quotes out of {"a":1}.
package commandfile

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"recached/internal/textfile"
)

// A Command is a name and its arguments, and the number of the line that they are on.
type Command struct {
	Line int
	Args []string
}

// A SyntaxError says why a line cannot be split into arguments.
type SyntaxError struct {
	Line  int
	Cause error
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Cause) }

var (
	errNotText       = errors.New(`it is not UTF-8 text. Save the file as UTF-8, and write other bytes as "\xff"`)
	errUnclosedQuote = errors.New("a quote is not closed")
	errAfterQuote    = errors.New(`a closing quote must end its argument. Put JSON in single quotes, as in '{"a":1}'`)
	errLateComment   = errors.New(`a comment must have a line of its own. If the # is an argument, put it in quotes`)
)

const blanks = " \t"

// Read returns the commands in r. It leaves out blank lines, and those that start with #.
func Read(r io.Reader) ([]Command, error) {
	content, err := io.ReadAll(textfile.Decode(r))
	if err != nil {
		return nil, err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content))
	var commands []Command
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimPrefix(line, "\uFEFF") // files that were joined have a byte order mark each
		line = strings.TrimLeft(line, blanks)
		if line == "" || line[0] == '#' {
			continue
		}
		args, err := split(line)
		if err != nil {
			return nil, &SyntaxError{Line: i + 1, Cause: err}
		}
		commands = append(commands, Command{Line: i + 1, Args: args})
	}
	return commands, nil
}

// split takes a line that does not start with a blank.
func split(line string) (args []string, _ error) {
	if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
		return nil, errNotText
	}
	for line != "" {
		end := strings.IndexAny(line, blanks+`"'`)
		if end < 0 {
			end = len(line)
		}
		arg, rest := line[:end], line[end:]
		if !endsArgument(rest) {
			quoted, afterQuote, err := unquote(rest)
			if err != nil {
				return nil, err
			}
			arg += quoted
			rest = afterQuote
		} else if arg == "#" { // redis-cli would take the comment's words for arguments, such as more keys to delete
			return nil, errLateComment
		}
		args = append(args, arg)
		line = strings.TrimLeft(rest, blanks)
	}
	return args, nil
}

// endsArgument reports whether an argument can end before this rest of its line.
func endsArgument(rest string) bool { return rest == "" || strings.IndexByte(blanks, rest[0]) >= 0 }

// unquote reads the quoted text at the start of line, and returns it and the rest of the line.
func unquote(line string) (text, rest string, _ error) {
	quote := line[0]
	var unquoted []byte
	for rest = line[1:]; rest != ""; {
		if rest[0] == quote {
			if !endsArgument(rest[1:]) {
				return "", "", errAfterQuote
			}
			return string(unquoted), rest[1:], nil
		}
		char, length := firstByte(rest, quote)
		unquoted = append(unquoted, char)
		rest = rest[length:]
	}
	return "", "", errUnclosedQuote
}

var escapes = map[byte]byte{'n': '\n', 'r': '\r', 't': '\t', 'b': '\b', 'a': '\a'}

// firstByte returns the byte that the start of some quoted text stands for, and how long that start is.
// Between single quotes, the only escape is \'.
func firstByte(text string, quote byte) (char byte, length int) {
	if text[0] != '\\' || len(text) == 1 || quote == '\'' && text[1] != quote {
		return text[0], 1
	}
	const hexLength = len(`\xff`)
	if text[1] == 'x' && len(text) >= hexLength {
		if number, err := strconv.ParseUint(text[2:hexLength], 16, 8); err == nil {
			return byte(number), hexLength
		}
	}
	if escaped, isSpecial := escapes[text[1]]; isSpecial {
		return escaped, 2
	}
	return text[1], 2
}
