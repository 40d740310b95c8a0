package jsonstream

import "slices"

// maxDepth is the library's limit on nesting. It refuses a deeper value before that could be cut.
const maxDepth = 10_000

// A scanner follows the strings and brackets of one JSON value, to find its end. It checks nothing.
type scanner struct {
	// size counts the bytes so far, without white space and with one byte for each escape.
	size     int64
	hasEnded bool

	depth int
	// open holds the closing bracket of each array and object that has not ended.
	open []byte
	// last is the latest byte that is neither white space nor in a string.
	last             byte
	inString, inName bool
	// afterBackslash is set in the middle of an escape, and digitsLeft in the rest of one such as \u00e9.
	afterBackslash bool
	digitsLeft     int
}

// scan returns how many bytes of data belong to the value.
func (s *scanner) scan(data []byte) int {
	i := 0
	for i < len(data) && !s.hasEnded {
		if s.inString && !s.inEscape() {
			plain := plainLength(data[i:])
			s.size += int64(plain)
			i += plain
			if i == len(data) {
				break
			}
		}
		s.step(data[i])
		i++
	}
	return i
}

// plainLength returns the position of the first quote or backslash, or else len(data).
func plainLength(data []byte) int {
	for i, b := range data {
		if b == '"' || b == '\\' {
			return i
		}
	}
	return len(data)
}

func (s *scanner) inEscape() bool { return s.afterBackslash || s.digitsLeft > 0 }

func (s *scanner) step(b byte) {
	switch {
	case s.afterBackslash:
		s.afterBackslash = false
		if b == 'u' {
			s.digitsLeft = len("00e9")
		}
	case s.digitsLeft > 0:
		s.digitsLeft--
	case s.inString:
		s.size++
		s.afterBackslash = b == '\\'
		s.inString = b != '"'
		s.hasEnded = !s.inString && s.depth == 0
	case b > ' ':
		s.size++
		s.stepOutsideString(b)
		s.last = b
	}
}

func (s *scanner) stepOutsideString(b byte) {
	switch b {
	case '"':
		s.inString = true
		s.inName = len(s.open) > 0 && s.open[len(s.open)-1] == '}' && s.last != ':'
	case '[':
		s.enter(']')
	case '{':
		s.enter('}')
	case ']', '}':
		s.depth--
		s.hasEnded = s.depth <= 0
		s.open = s.open[:max(min(s.depth, len(s.open)), 0)]
	case ',':
		s.hasEnded = s.depth == 0 // the value was a number
	}
}

func (s *scanner) enter(closing byte) {
	s.depth++
	if s.depth <= maxDepth {
		s.open = append(s.open, closing)
	}
}

// canEndBefore reports whether [scanner.closers] in the place of next would make a whole value.
func (s *scanner) canEndBefore(next byte) bool {
	if s.inString {
		return !s.inName && !s.inEscape()
	}
	return next == ',' && s.depth > 0
}

// closers returns the quote and the brackets that would end the value here.
func (s *scanner) closers() []byte {
	closers := slices.Clone(s.open)
	if s.inString {
		closers = append(closers, '"')
	}
	slices.Reverse(closers)
	return closers
}
