package cmd

import (
	"context"
	"errors"
	"strings"

	"recached/cmd/internal/report"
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

// fail prints an error, and returns its exit code.
func (a *app) fail(err error, args []string) int {
	f := &report.Failure{Message: describeError(err), ExitCode: exitCode(err)}
	if listed, ok := errors.AsType[*fault.Listed](err); ok {
		f.Message, f.Details = withAdvice(listed.Head.Error(), err), listed.Items
	}
	if unknown, ok := errors.AsType[*unconfirmedError](err); ok {
		f.Message = joined(unknown.error) + ". It is not known whether the change was applied. " + unknown.advice
		f.Next = unknown.command
	}
	switch {
	case !a.started:
		a.chooseFormatFrom(args)
		f.Message, f.ExitCode = strings.Join(strings.Fields(f.Message), " ")+"; see `recached --help`", exitUsage
	case f.ExitCode == exitInterrupted:
		f.Message = "interrupted; nothing was changed"
	}
	_ = a.show(a.err, f) // there is nowhere left to report a failure
	return f.ExitCode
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
