// Package resp parses and writes the frames that Recached stores, with the quirks of its parser.
//
// A row is one frame: a non-empty array. Whatever follows it is ignored. Lengths may have a
// sign or leading zeros.
package resp

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// Recached's limits.
const (
	maxBytes    = 64 << 20
	maxElements = 1_000_000
	maxDepth    = 16
)

// Why a row is no frame.
var (
	ErrEmpty     = errors.New("the row is empty")
	errTruncated = errors.New("the frame is cut short")
	errMalformed = errors.New("the frame is not valid RESP")
	errNoCommand = errors.New("the frame is not a command")
	errTooLarge  = errors.New("the frame is over the RESP limits")
)

// A Kind is the type of an element.
type Kind uint8

// The kinds of element that commands tell apart.
const (
	String Kind = iota
	Integer
	Other
)

// An Arg is one element of a frame.
type Arg struct {
	// Raw is a string's bytes or an integer's digits.
	Raw  string
	Kind Kind
}

// Text is what a command sees where it wants text: nothing, unless the element is a string.
func (a Arg) Text() string {
	if a.Kind != String {
		return ""
	}
	return a.Raw
}

type parser struct {
	rest   string
	strict bool
}

// Parse appends the elements of a frame to dst. Only a strict parse, as servers since 0.5 make,
// checks the two bytes after a bulk string.
func Parse(dst []Arg, frame string, strict bool) ([]Arg, error) {
	if frame == "" {
		return dst, ErrEmpty
	}
	if frame[0] != '*' {
		return dst, errNoCommand
	}
	p := parser{frame[1:], strict}
	count, err := p.length(maxElements)
	if err == nil && count < 1 {
		err = errNoCommand
	}
	for ; count > 0 && err == nil; count-- {
		var arg Arg
		arg, err = p.element(1)
		dst = append(dst, arg)
	}
	if err == nil && len(frame)-len(p.rest) > maxBytes {
		err = errTooLarge
	}
	return dst, err
}

func (p *parser) line() (string, error) {
	line, rest, found := strings.Cut(p.rest, "\r\n")
	if !found {
		return "", errTruncated
	}
	p.rest = rest
	return line, nil
}

// length reads a header's number, which is -1 for null.
func (p *parser) length(limit int) (int, error) {
	n, digits := 0, 0
	for ; digits < min(len(p.rest), 6) && p.rest[digits]-'0' < 10; digits++ {
		n = n*10 + int(p.rest[digits]-'0')
	}
	if digits > 0 && n <= limit && strings.HasPrefix(p.rest[digits:], "\r\n") { // as nearly all are
		p.rest = p.rest[digits+2:]
		return n, nil
	}
	line, err := p.line()
	if err != nil {
		return 0, err
	}
	switch n, err = strconv.Atoi(line); {
	case err != nil || n < -1:
		return 0, errMalformed
	case n > limit:
		return 0, errTooLarge
	}
	return n, nil
}

func (p *parser) element(depth int) (Arg, error) {
	if p.rest == "" {
		return Arg{}, errTruncated
	}
	kind := p.rest[0]
	switch p.rest = p.rest[1:]; kind {
	case '$':
		return p.bulk()
	case '*', '>', '%':
		return Arg{Kind: Other}, p.skipAggregate(kind, depth)
	case '+':
		line, err := p.line()
		if err == nil && !utf8.ValidString(line) {
			line, err = unicode.UTF8.NewDecoder().String(line)
		}
		return Arg{Raw: line}, err
	case '-':
		_, err := p.line()
		return Arg{Kind: Other}, err
	case ':':
		line, err := p.line()
		if _, notInteger := strconv.ParseInt(line, 10, 64); err == nil && notInteger != nil {
			err = errMalformed
		}
		return Arg{line, Integer}, err
	}
	return Arg{}, errMalformed
}

func (p *parser) bulk() (Arg, error) {
	size, err := p.length(maxBytes)
	switch {
	case err != nil || size < 0:
		return Arg{Kind: Other}, err
	case len(p.rest) < size+2:
		return Arg{}, errTruncated
	case p.strict && p.rest[size:size+2] != "\r\n":
		return Arg{}, errMalformed
	}
	arg := Arg{Raw: p.rest[:size]}
	p.rest = p.rest[size+2:]
	return arg, nil
}

func (p *parser) skipAggregate(kind byte, depth int) error {
	if depth >= maxDepth {
		return errTooLarge
	}
	if kind != '*' && strings.HasPrefix(p.rest, "-") {
		return errMalformed
	}
	perItem := 1
	if kind == '%' {
		perItem = 2
	}
	count, err := p.length(maxElements / perItem)
	for count *= perItem; count > 0 && err == nil; count-- {
		_, err = p.element(depth + 1)
	}
	return err
}

// Encode returns the frame that an SDK writes for a command.
func Encode(command []string) string {
	frame := append(strconv.AppendInt([]byte{'*'}, int64(len(command)), 10), "\r\n"...)
	for _, arg := range command {
		frame = append(strconv.AppendInt(append(frame, '$'), int64(len(arg)), 10), "\r\n"...)
		frame = append(append(frame, arg...), "\r\n"...)
	}
	return string(frame)
}
