package server

import (
	"bufio"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"recached/internal/memory"
	"recached/internal/words"
)

// The limits on a reply. The server's own are 64 MiB, a million items and 16 levels.
const (
	maxStringBytes = 64 << 20
	// longReply leaves room for the lengths and line ends around 64 MiB of items.
	longReply = 80 << 20
	// shortReply is the limit for a command that does not return a key's contents.
	shortReply = 1 << 20
	// maxItems counts both halves of each pair in a hash or a sorted set.
	maxItems   = 2_000_000
	maxNesting = 16
	// answerOverhead is how many bytes of memory an answer takes without its text.
	answerOverhead = 48
	// progressBytes is how much of an unfinished reply counts as progress. A trickle of less is a stall.
	progressBytes = 4 << 10
)

// The kinds of reply, by their first byte in RESP.
const (
	statusKind  = '+'
	errorKind   = '-'
	integerKind = ':'
	stringKind  = '$'
	arrayKind   = '*'
	mapKind     = '%'
	pushKind    = '>'
	nullKind    = '_'
)

var (
	errNotRESP  = errors.New("its answer is not RESP (the Redis wire format)")
	errTooLarge = errors.New("its answer is too large or too deeply nested")
)

// An answer is one RESP value from the server. A map is held as an array of its keys and values.
type answer struct {
	kind  byte
	text  string
	items []answer
}

// An answerParser reads one answer. What it allocates follows the bytes that arrive, not the lengths that they declare.
type answerParser struct {
	input *bufio.Reader
	// limit is the most bytes that the answer may have.
	limit int
	// onProgress is called for every progressBytes.
	onProgress func()

	bytesRead, itemsDeclared int
}

// count notes that some bytes have been read.
func (p *answerParser) count(size int) error {
	if (p.bytesRead+size)/progressBytes > p.bytesRead/progressBytes {
		p.onProgress()
		if err := memory.Check(0); err != nil {
			return err
		}
	}
	p.bytesRead += size
	if p.bytesRead > p.limit {
		return p.errPastLimit()
	}
	return nil
}

func (p *answerParser) errPastLimit() error {
	return fmt.Errorf("%w: it passes the limit of %d MiB for one reply", errTooLarge, p.limit>>20)
}

// parse reads an answer that lies inside depth arrays.
func (p *answerParser) parse(depth int) (answer, error) {
	kind, err := p.input.ReadByte()
	if err != nil {
		return answer{}, err
	}
	if strings.IndexByte("+-:$*%>", kind) < 0 {
		return answer{}, errNotRESP
	}
	line, err := p.readLine()
	if err != nil || kind == statusKind || kind == errorKind {
		return answer{kind: kind, text: line}, err
	}
	number, err := strconv.ParseInt(line, 10, 64)
	switch {
	case err != nil:
		return answer{}, errNotRESP
	case kind == integerKind:
		return answer{kind: kind, text: strconv.FormatInt(number, 10)}, nil
	case number == -1 && (kind == stringKind || kind == arrayKind):
		return answer{kind: nullKind}, nil
	case number < 0:
		return answer{}, errNotRESP
	case number > maxStringBytes:
		return answer{}, fmt.Errorf("%w: it declares a length of %d, past the limit of %d MiB for one value",
			errTooLarge, number, maxStringBytes>>20)
	case number > int64(p.limit-p.bytesRead):
		return answer{}, fmt.Errorf("%w, with a declared length of %d", p.errPastLimit(), number)
	case kind == stringKind:
		return p.readString(int(number))
	case kind == mapKind:
		return p.readItems(arrayKind, 2*int(number), depth)
	}
	return p.readItems(kind, int(number), depth)
}

// checkRoom fails if a large part of an answer, with the copies that are made as it grows, would not fit in memory.
func checkRoom(size int) error {
	if size < shortReply {
		return nil
	}
	return memory.Check(size)
}

func (p *answerParser) readLine() (string, error) {
	var line []byte
	for len(line) <= shortReply {
		part, readErr := p.input.ReadSlice('\n')
		if err := p.count(len(part)); err != nil {
			return "", err
		}
		line = append(line, part...)
		if errors.Is(readErr, bufio.ErrBufferFull) {
			continue
		}
		if readErr != nil {
			return "", readErr
		}
		text, isWhole := strings.CutSuffix(string(line), "\r\n")
		if !isWhole {
			return "", errNotRESP
		}
		return text, nil
	}
	return "", fmt.Errorf("%w: a line passes the limit of %d MiB", errTooLarge, shortReply>>20)
}

func (p *answerParser) readString(size int) (answer, error) {
	if err := checkRoom(2 * size); err != nil {
		return answer{}, err
	}
	var text strings.Builder
	for text.Len() < size {
		part, err := p.input.Peek(min(size-text.Len(), progressBytes))
		if err != nil {
			return answer{}, err
		}
		text.Grow(len(part)) // This doubles the space when it runs out, so it copies less than Write alone.
		text.Write(part)
		_, _ = p.input.Discard(len(part)) // It cannot fail after Peek.
		if err := p.count(len(part)); err != nil {
			return answer{}, err
		}
	}
	rest, err := p.readLine()
	if err == nil && rest != "" {
		err = errNotRESP
	}
	return answer{kind: stringKind, text: text.String()}, err
}

func (p *answerParser) readItems(kind byte, count, depth int) (answer, error) {
	p.itemsDeclared += count
	if depth >= maxNesting || p.itemsDeclared > maxItems {
		return answer{}, fmt.Errorf("%w: the limits are %s items and %d levels",
			errTooLarge, words.Number(maxItems), maxNesting)
	}
	if err := checkRoom(2 * count * answerOverhead); err != nil {
		return answer{}, err
	}
	array := answer{kind: kind}
	for range count {
		item, err := p.parse(depth + 1)
		if err != nil {
			return answer{}, err
		}
		array.items = append(array.items, item)
	}
	return array, nil
}

// strings returns the items of an array that holds nothing but strings.
func (a answer) strings() (texts []string, ok bool) {
	texts = make([]string, len(a.items))
	for i, item := range a.items {
		if item.kind != stringKind {
			return nil, false
		}
		texts[i] = item.text
	}
	return texts, a.kind == arrayKind
}

// size is roughly how many bytes of memory the answer takes.
func (a answer) size() int {
	size := answerOverhead + len(a.text)
	for _, item := range a.items {
		size += item.size()
	}
	return size
}
