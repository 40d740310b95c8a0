package cmd

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/internal/memory"
)

// canAsk reports whether a person is there to see a question and answer it.
func (a *app) canAsk() bool { return view.IsTerminal(a.in) && view.IsTerminal(a.err) }

// hasConsent counts --yes only if the user named the target, so that a script never changes whatever a search finds.
// A change into a new file needs no consent, since it replaces nothing.
func (c *plannedChange) hasConsent() bool {
	return c.outputIsNew || c.yes && c.target.location.isNamed()
}

// getConsent returns nil if the user agrees to the plan of a change.
func (a *app) getConsent(ctx context.Context, c *plannedChange) error {
	return a.ask(ctx, c.hasConsent(), c.report, func(w io.Writer) error { return a.showPlan(w, c.report) })
}

// getConsentToReplaceOutput is for a plan that changes no row, and would only write over the -o file.
func (a *app) getConsentToReplaceOutput(ctx context.Context, c *plannedChange) error {
	if c.hasConsent() || isStdout(c.output) || isStream(c.output) {
		return nil
	}
	a.warn("%s exists, and would be replaced with a dump of the cache as it is", c.output)
	return a.getConsent(ctx, c)
}

// ask returns nil if the user agrees to a plan, either beforehand or by answering a question.
// r is the plan as a report, and printPlan writes it as text.
func (a *app) ask(ctx context.Context, hasAgreed bool, r report.Report, printPlan func(io.Writer) error) error {
	if !hasAgreed {
		if err := a.prompt(ctx, r, printPlan); err != nil {
			return err
		}
	}
	return memory.NoteChange()
}

// prompt returns nil if a person is there, and answers yes.
func (a *app) prompt(ctx context.Context, r report.Report, printPlan func(io.Writer) error) error {
	if !a.canAsk() {
		if !a.printsText() {
			_ = a.show(a.out, r) // if this fails, the error below still matters more
		}
		return usageError("nothing was changed. Add --yes to carry out this plan.")
	}
	planIsOnScreen := a.printsText() && view.IsTerminal(a.out)
	if !planIsOnScreen {
		if err := printPlan(a.err); err != nil {
			return err
		}
	}
	fmt.Fprint(a.err, "\nGo ahead? [y/N] ")
	answer, err := readAnswer(ctx, a.in)
	if err != nil {
		fmt.Fprintln(a.err)
		return err
	}
	if answer != "y" && answer != "yes" {
		return usageError("nothing was changed")
	}
	return nil
}

// readAnswer reads one line, in lower case. It gives up on Ctrl-C, which does not end a read of a terminal.
func readAnswer(ctx context.Context, in io.Reader) (string, error) {
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n') // the end of input counts as no
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case text := <-answer:
		return text, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
