package cmd

import (
	"context"
	"errors"
	"strings"

	"recached/cmd/internal/report"
	"recached/idbdump"
	"recached/internal/fault"
)

// The exit codes, which exitHelp explains.
const (
	exitDone           = 0
	exitFailed         = 1
	exitUsage          = 2
	exitFoundSomething = 3
	exitNoCache        = 4
	exitBusy           = 5
	exitUnconfirmed    = 6
	exitInterrupted    = 130
)

const exitHelp = `Exit codes:

    0    done, even if some rows could not be read
    1    failed; nothing was changed
    2    wrong usage, an ambiguous source, or a change that needs consent
    3    check or triage found a warning or an error, check --drained a pending
         write, diff a difference, get no such key, or send a write that was
         held or refused
    4    no cache there
    5    the target is in use, or changed meanwhile; nothing was changed
    6    a change or a send was cut off; the message says what is known
    130  interrupted; nothing was changed`

// usageError returns an error that ends the program with exit code 2.
func usageError(format string, args ...any) error {
	return fault.Errorf(idbdump.ErrUsage, format, args...)
}

func exitCode(err error) int {
	_, lostContact := errors.AsType[*lostContactError](err)
	switch {
	case lostContact, errors.Is(err, idbdump.ErrUnconfirmed):
		return exitUnconfirmed
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case errors.Is(err, errNoSuchKey):
		return exitFoundSomething
	case errors.Is(err, idbdump.ErrUsage):
		return exitUsage
	case errors.Is(err, idbdump.ErrBusy):
		return exitBusy
	case errors.Is(err, idbdump.ErrMissing):
		return exitNoCache
	}
	return exitFailed
}

// fail prints an error, and returns its exit code.
func (a *app) fail(err error, args []string) int {
	failure := failureReport(err)
	if !a.commandStarted {
		// cobra has rejected the command line.
		a.chooseFormatFrom(args)
		failure.Message = rewordRejection(failure.Message)
		failure.ExitCode = exitUsage
	}
	_ = a.show(a.err, failure) // if standard error fails, there is nowhere left to say so
	return failure.ExitCode
}

func failureReport(err error) *report.Failure {
	failure := &report.Failure{Message: describeError(err), ExitCode: exitCode(err)}
	if listed, hasList := errors.AsType[*fault.Listed](err); hasList {
		failure.Message = withAdvice(listed.Head.Error(), err)
		failure.Details = listed.Items
	}
	offerChoices(failure, err)
	if unconfirmed, isUnconfirmed := errors.AsType[*unconfirmedError](err); isUnconfirmed {
		failure.Message = oneLine(unconfirmed.error) + ". It is not known whether the change was applied. " +
			unconfirmed.advice
		failure.Next = unconfirmed.command
	}
	if failure.ExitCode == exitInterrupted {
		failure.Message = "interrupted; nothing was changed"
	}
	return failure
}

// oneLine returns an error's message. If the error comes from [errors.Join], which puts each part on
// a line of its own, it separates the parts with semicolons.
func oneLine(err error) string {
	several, hasParts := err.(interface{ Unwrap() []error })
	if !hasParts || err.Error() != errors.Join(several.Unwrap()...).Error() {
		return err.Error()
	}
	var parts []string
	for _, part := range several.Unwrap() {
		parts = append(parts, oneLine(part))
	}
	return strings.Join(parts, "; ")
}

// rewordRejection puts cobra's message, which can end in a list of similar commands, on one line.
func rewordRejection(message string) string {
	problem, similar, hasSimilar := strings.Cut(message, "Did you mean this?")
	problem = strings.Join(strings.Fields(problem), " ")
	if !hasSimilar {
		return problem + "; see `recached --help`"
	}
	return problem + ". Did you mean " + strings.Join(strings.Fields(similar), " or ") + "?"
}
