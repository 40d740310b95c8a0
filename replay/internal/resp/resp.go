// Package resp reads and writes RESP, the Redis wire format in which Recached stores and sends commands.
//
// A frame is the bytes of one command: an array whose elements are the command's name and arguments.
// Every line ends with CR LF. The SDKs write each element as a bulk string, so "DEL k" is:
//
//	*2      an array of 2 elements
//	$3      a bulk string of 3 bytes
//	DEL
//	$1
//	k
//
// [Parse] accepts exactly what Recached's own parser accepts, so that a damaged row has the same effect
// here as in the app. That parser ignores whatever follows the array, allows a sign or leading zeros
// in a length, and also knows these elements:
//
//	+text   a simple string
//	:12     an integer
//	-text   an error
//	$-1     null, as is *-1
//	*n >n   a nested array or push message of n elements
//	%n      a map of n pairs
package resp

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// The limits of Recached's parser.
const (
	maxBytes    = 64 << 20 // for a bulk string, and for a whole frame
	maxElements = 1_000_000
	maxDepth    = 16 // of nested arrays and maps, counting the outer array
)

const lineEnd = "\r\n"

// The reasons why a row holds no command.
var (
	errEmpty     = errors.New("the row is empty")
	errTruncated = errors.New("the command is cut short")
	errMalformed = errors.New("the command is not valid RESP (the Redis wire format)")
	errNoCommand = errors.New("the row does not hold a command")
	errTooLarge  = errors.New("the command is too large or too deeply nested for Recached to parse")
)

// A Kind is the type of an element.
type Kind uint8

// The kinds of element. Commands treat all that are neither strings nor integers alike.
const (
	String Kind = iota
	Integer
	Other
)

// An Arg is one element of a frame: the command's name, or an argument.
type Arg struct {
	// Raw is a string's bytes or an integer's digits. It is empty for any other element.
	Raw  string
	Kind Kind
}

// Text returns the element as a command reads it where it expects text. Anything but a string reads as "".
func (a Arg) Text() string {
	if a.Kind != String {
		return ""
	}
	return a.Raw
}

// A Mode says how carefully [Parse] checks the two bytes after a bulk string, which should be CR LF.
type Mode bool

const (
	// Lenient skips the two bytes without looking, as SDK 0.3.2 does when it replays its log.
	Lenient Mode = false
	// Strict requires CR LF, as servers do from 0.5 on.
	Strict Mode = true
)

type parser struct {
	// rest is the input that has not been read yet.
	rest string
	mode Mode
}

// Parse appends the elements of a frame to dst. After an error, the result holds the elements that
// came before the damage, and may end with one for the damaged element.
func Parse(dst []Arg, frame string, mode Mode) ([]Arg, error) {
	if frame == "" {
		return dst, errEmpty
	}
	if frame[0] != '*' {
		return dst, errNoCommand
	}
	p := parser{rest: frame[1:], mode: mode}
	count, err := p.readLength(maxElements)
	if err != nil {
		return dst, err
	}
	if count < 1 {
		return dst, errNoCommand
	}
	for range count {
		arg, err := p.readElement(1)
		dst = append(dst, arg)
		if err != nil {
			return dst, err
		}
	}
	if len(frame)-len(p.rest) > maxBytes {
		return dst, errTooLarge
	}
	return dst, nil
}

func (p *parser) readLine() (string, error) {
	line, rest, found := strings.Cut(p.rest, lineEnd)
	if !found {
		return "", errTruncated
	}
	p.rest = rest
	return line, nil
}

// readLength reads the number after a type byte such as $ or *. The number -1 stands for null.
func (p *parser) readLength(limit int) (int, error) {
	// Nearly every length is a few plain digits, and reading those here is much faster than strconv.
	const maxFastDigits = 6
	length, digits := 0, 0
	for ; digits < min(len(p.rest), maxFastDigits) && p.rest[digits]-'0' < 10; digits++ {
		length = length*10 + int(p.rest[digits]-'0')
	}
	if digits > 0 && length <= limit && strings.HasPrefix(p.rest[digits:], lineEnd) {
		p.rest = p.rest[digits+len(lineEnd):]
		return length, nil
	}

	line, err := p.readLine()
	if err != nil {
		return 0, err
	}
	length, err = strconv.Atoi(line)
	switch {
	case err != nil || length < -1:
		return 0, errMalformed
	case length > limit:
		return 0, errTooLarge
	}
	return length, nil
}

// readElement reads one element, which lies inside depth arrays or maps.
func (p *parser) readElement(depth int) (Arg, error) {
	if p.rest == "" {
		return Arg{}, errTruncated
	}
	typeByte := p.rest[0]
	p.rest = p.rest[1:]
	switch typeByte {
	case '$':
		return p.readBulkString()
	case '*', '>', '%':
		return Arg{Kind: Other}, p.skipNested(typeByte, depth)
	case '+':
		return p.readSimpleString()
	case '-':
		_, err := p.readLine()
		return Arg{Kind: Other}, err
	case ':':
		return p.readInteger()
	}
	return Arg{}, errMalformed
}

func (p *parser) readBulkString() (Arg, error) {
	size, err := p.readLength(maxBytes)
	end := size + len(lineEnd)
	switch {
	case err != nil || size < 0:
		return Arg{Kind: Other}, err
	case len(p.rest) < end:
		return Arg{}, errTruncated
	case p.mode == Strict && p.rest[size:end] != lineEnd:
		return Arg{}, errMalformed
	}
	arg := Arg{Raw: p.rest[:size]}
	p.rest = p.rest[end:]
	return arg, nil
}

// readSimpleString replaces invalid UTF-8 with U+FFFD, as Recached does.
func (p *parser) readSimpleString() (Arg, error) {
	line, err := p.readLine()
	if err == nil && !utf8.ValidString(line) {
		line, err = unicode.UTF8.NewDecoder().String(line)
	}
	return Arg{Raw: line}, err
}

func (p *parser) readInteger() (Arg, error) {
	line, err := p.readLine()
	arg := Arg{Raw: line, Kind: Integer}
	if err != nil {
		return arg, err
	}
	if _, err := strconv.ParseInt(line, 10, 64); err != nil {
		return arg, errMalformed
	}
	return arg, nil
}

// skipNested reads past an array, a push message or a map. No command uses what is in one.
func (p *parser) skipNested(typeByte byte, depth int) error {
	if depth >= maxDepth {
		return errTooLarge
	}
	if typeByte != '*' && strings.HasPrefix(p.rest, "-") { // only an array can be null
		return errMalformed
	}
	elementsPerItem := 1
	if typeByte == '%' {
		elementsPerItem = 2
	}
	items, err := p.readLength(maxElements / elementsPerItem)
	if err != nil {
		return err
	}
	for range items * elementsPerItem {
		if _, err := p.readElement(depth + 1); err != nil {
			return err
		}
	}
	return nil
}

// Encode returns the frame that an SDK writes for a command.
func Encode(command []string) string {
	const usualSize = 256 // a buffer of a fixed size stays on the stack
	frame := appendHeader(make([]byte, 0, usualSize), '*', len(command))
	for _, arg := range command {
		frame = appendHeader(frame, '$', len(arg))
		frame = append(frame, arg...)
		frame = append(frame, lineEnd...)
	}
	return string(frame)
}

func appendHeader(frame []byte, typeByte byte, length int) []byte {
	frame = append(frame, typeByte)
	frame = strconv.AppendInt(frame, int64(length), 10)
	return append(frame, lineEnd...)
}
