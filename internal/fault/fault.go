// Package fault makes errors that [errors.Is] can classify, without the class showing in the message.
package fault

import (
	"fmt"
	"strings"
)

// Errorf is [fmt.Errorf] for an error that [errors.Is] also matches with kind.
func Errorf(kind error, format string, args ...any) error {
	return &markedError{kind: kind, cause: fmt.Errorf(format, args...)}
}

// Mark returns err with the same message, such that [errors.Is] also matches it with kind.
func Mark(err, kind error) error { return &markedError{kind: kind, cause: err} }

type markedError struct{ kind, cause error }

func (e *markedError) Error() string   { return e.cause.Error() }
func (e *markedError) Unwrap() []error { return []error{e.kind, e.cause} }

// A Listed error ends in a list, which is shown one item a line.
type Listed struct {
	Head  error
	Items []string
}

// WithList adds a list to an error.
func WithList(head error, items []string) error { return &Listed{Head: head, Items: items} }

func (e *Listed) Error() string { return e.Head.Error() + "\n  " + strings.Join(e.Items, "\n  ") }
func (e *Listed) Unwrap() error { return e.Head }

// BrowserCanRead ends the reason why a row is unreadable, if a browser could read that row. Such a reason is stored
// as text in the row, and in dumps, so it cannot be a typed error.
const BrowserCanRead = "a running browser can still read the value"
