package jsondoc

import (
	"errors"
	"strconv"
	"strings"
)

// maxSteps is the length of the longest path that Recached accepts.
const maxSteps = 128

var (
	errBadPath      = errors.New("the JSON path is malformed")
	errPathNotFound = errors.New("the JSON path needs an object or an array element that the document does not have")
)

// A Step is one part of a path: the name of an object's field or, if Name is empty, an index into an array.
type Step struct {
	Name  string
	Index uint64
}

// IsIndex reports whether the step selects an element of an array.
func (s Step) IsIndex() bool { return s.Name == "" }

// ParsePath reads a path such as $.items[2].title, in which the $ is optional. There is no quoting and no
// wildcard. An index must fit in an unsigned integer of indexBits bits.
func ParsePath(path string, indexBits int) ([]Step, error) {
	var steps []Step
	rest := strings.TrimPrefix(path, "$")
	for rest != "" {
		var step Step
		var ok bool
		if rest[0] == '[' {
			step.Index, rest, ok = cutIndex(rest[1:], indexBits)
		} else {
			step.Name, rest, ok = cutName(strings.TrimPrefix(rest, "."))
		}
		if !ok || len(steps) == maxSteps {
			return nil, errBadPath
		}
		steps = append(steps, step)
	}
	return steps, nil
}

// cutIndex reads an index and its closing bracket from the start of text.
func cutIndex(text string, indexBits int) (index uint64, rest string, ok bool) {
	digits, rest, closed := strings.Cut(text, "]")
	index, err := strconv.ParseUint(strings.TrimPrefix(digits, "+"), 10, indexBits)
	return index, rest, closed && err == nil
}

// cutName reads a field's name from the start of text. The name ends where the next step begins.
func cutName(text string) (name, rest string, ok bool) {
	end := strings.IndexAny(text, ".[")
	if end < 0 {
		end = len(text)
	}
	return text[:end], text[end:], end > 0
}

// Set puts a value at a path, and creates the objects that are missing on the way to it.
// If a later step then fails, those new objects stay in the document, as they do in SDK 0.3.2.
func (n *Node) Set(path []Step, value *Node) error {
	for _, step := range path {
		if !step.IsIndex() && n.IsNull() {
			n.fields = map[string]*Node{}
		}
		switch {
		case !step.IsIndex() && n.fields != nil:
			n = n.ensureField(step.Name)
		case step.IsIndex() && step.Index < uint64(len(n.items)):
			n = n.items[step.Index]
		default:
			return errPathNotFound
		}
	}
	*n = *value
	return nil
}

// CheckSettable returns the error that [Node.Set] would return for a path, without changing the document.
func (n *Node) CheckSettable(path []Step) error {
	for _, step := range path {
		switch {
		case !step.IsIndex() && (n.IsNull() || n.fields != nil):
			n = n.fields[step.Name]
			if n == nil {
				n = &Node{}
			}
		case step.IsIndex() && step.Index < uint64(len(n.items)):
			n = n.items[step.Index]
		default:
			return errPathNotFound
		}
	}
	return nil
}
