package jsondoc

import (
	"errors"
	"strconv"
	"strings"
)

const maxSteps = 128

// Why a path cannot be followed.
var (
	ErrBadPath = errors.New("the JSON path is malformed")
	errNoPlace = errors.New("the JSON path does not fit the document")
)

// A Step is a field's name or, if that is empty, an array index.
type Step struct {
	Name  string
	Index uint64
}

// ParsePath reads steps of the forms .name and [index], after an optional $. An index has indexBits.
func ParsePath(path string, indexBits int) (steps []Step, _ error) {
	for rest := strings.TrimPrefix(path, "$"); rest != ""; {
		var step Step
		if inner, isIndex := strings.CutPrefix(rest, "["); isIndex {
			digits, after, closed := strings.Cut(inner, "]")
			index, err := strconv.ParseUint(strings.TrimPrefix(digits, "+"), 10, indexBits)
			if !closed || err != nil {
				return nil, ErrBadPath
			}
			step.Index, rest = index, after
		} else {
			rest = strings.TrimPrefix(rest, ".")
			end := strings.IndexAny(rest, ".[")
			if end < 0 {
				end = len(rest)
			}
			if step.Name, rest = rest[:end], rest[end:]; step.Name == "" {
				return nil, ErrBadPath
			}
		}
		if steps = append(steps, step); len(steps) > maxSteps {
			return nil, ErrBadPath
		}
	}
	return steps, nil
}

// Set puts value at a path. If it fails, the objects that it made on the way stay.
func (n *Node) Set(path []Step, value *Node) error {
	for _, step := range path {
		if step.Name != "" && n.IsNull() {
			n.fields = map[string]*Node{}
		}
		switch {
		case step.Name != "" && n.fields != nil:
			n = n.field(step.Name)
		case step.Name == "" && step.Index < uint64(len(n.items)):
			n = n.items[step.Index]
		default:
			return errNoPlace
		}
	}
	*n = *value
	return nil
}

// Fits returns the error that [Node.Set] would, and changes nothing.
func (n *Node) Fits(path []Step) error {
	for _, step := range path {
		switch {
		case step.Name != "" && (n.IsNull() || n.fields != nil):
			if n = n.fields[step.Name]; n == nil {
				n = &Node{}
			}
		case step.Name == "" && step.Index < uint64(len(n.items)):
			n = n.items[step.Index]
		default:
			return errNoPlace
		}
	}
	return nil
}
