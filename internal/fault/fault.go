// Package fault gives an error a kind without changing its message.
package fault

import (
	"fmt"
	"strings"
)

// Errorf is [fmt.Errorf] for an error that [errors.Is] also matches with kind.
func Errorf(kind error, format string, args ...any) error {
	return &kinded{kind: kind, cause: fmt.Errorf(format, args...)}
}

// Mark returns err with the same message, such that [errors.Is] also matches it with kind.
func Mark(err, kind error) error { return &kinded{kind: kind, cause: err} }

type kinded struct{ kind, cause error }

func (e *kinded) Error() string   { return e.cause.Error() }
func (e *kinded) Unwrap() []error { return []error{e.kind, e.cause} }

// A Listed error ends in a list, which is shown one item a line.
type Listed struct {
	Head  error
	Items []string
}

// WithList adds a list to an error.
func WithList(head error, items []string) error { return &Listed{head, items} }

func (e *Listed) Error() string { return e.Head.Error() + "\n  " + strings.Join(e.Items, "\n  ") }
func (e *Listed) Unwrap() error { return e.Head }
