// Package fault gives an error a kind without changing its message.
package fault

import "fmt"

// Errorf is [fmt.Errorf] for an error that [errors.Is] also matches with kind.
func Errorf(kind error, format string, args ...any) error {
	return &kinded{kind: kind, cause: fmt.Errorf(format, args...)}
}

type kinded struct{ kind, cause error }

func (e *kinded) Error() string   { return e.cause.Error() }
func (e *kinded) Unwrap() []error { return []error{e.kind, e.cause} }
