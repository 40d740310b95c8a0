package cmd

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"recached/cmd/internal/view"
	"recached/idbdump"
	"recached/internal/fault"
)

// Exit codes.
const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitFlagged     = 3
	exitMissing     = 4
	exitBusy        = 5
	exitUnconfirmed = 6
	exitInterrupted = 130
)

const exitHelp = `Exit codes:

    0    done, even if some rows could not be read
    1    failed; nothing was changed
    2    wrong usage, an ambiguous source, or a change that needs consent
    3    check found a warning or an error, or diff found a difference
    4    no cache there
    5    the target is in use, or changed meanwhile; nothing was changed
    6    a change may have been applied; the message says how to find out
    130  interrupted; nothing was changed`

func usage(format string, args ...any) error { return fault.Errorf(idbdump.ErrUsage, format, args...) }

func exitCode(err error) int {
	switch {
	case errors.Is(err, idbdump.ErrUnconfirmed):
		return exitUnconfirmed
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case errors.Is(err, idbdump.ErrUsage):
		return exitUsage
	case errors.Is(err, idbdump.ErrBusy):
		return exitBusy
	case errors.Is(err, idbdump.ErrMissing):
		return exitMissing
	}
	return exitFailed
}

// A failure is an error as the user sees it.
type failure struct {
	Message string   `json:"error"`
	Items   []string `json:"details,omitempty"`
	Code    int      `json:"exit_code"`
	// Next is a command to run, where the message names one.
	Next string `json:"next,omitempty"`
}

func (f *failure) Print(p *view.Printer) {
	p.Hanging(view.Bad, "recached: ", view.Plain, f.Message)
	p.Items(f.Items)
	p.Fields(0, view.Field{Label: "Run", Value: f.Next, Tone: view.Code})
}

// fail prints an error, and returns its exit code.
func (a *app) fail(err error, args []string) int {
	f := &failure{Message: describeError(err), Code: exitCode(err)}
	if listed, ok := errors.AsType[*fault.Listed](err); ok {
		f.Message, f.Items = withAdvice(listed.Head.Error(), err), listed.Items
	}
	if unknown, ok := errors.AsType[*unconfirmedError](err); ok {
		f.Message = joined(unknown.error) + ". It is not known whether the change was applied. " + unknown.advice
		f.Next = unknown.command
	}
	switch {
	case !a.started:
		a.json = wantsJSON(args)
		f.Message, f.Code = strings.Join(strings.Fields(f.Message), " ")+"; see `recached --help`", exitUsage
	case f.Code == exitInterrupted:
		f.Message = "interrupted; nothing was changed"
	}
	_ = a.show(a.err, f) // there is nowhere left to report a failure
	return f.Code
}

// wantsJSON reads --json from a command line that cobra gave up on, perhaps before it came to that flag.
func wantsJSON(args []string) (wanted bool) {
	for _, arg := range args {
		if arg == "--" {
			break
		}
		if arg == "--json" {
			wanted = true
		} else if value, isJSON := strings.CutPrefix(arg, "--json="); isJSON {
			wanted, _ = strconv.ParseBool(value) // false for a value that is neither
		}
	}
	return wanted
}

// joined puts the errors of an errors.Join on one line.
func joined(err error) string {
	several, ok := err.(interface{ Unwrap() []error })
	if !ok || err.Error() != errors.Join(several.Unwrap()...).Error() {
		return err.Error()
	}
	var parts []string
	for _, part := range several.Unwrap() {
		parts = append(parts, joined(part))
	}
	return strings.Join(parts, "; ")
}
