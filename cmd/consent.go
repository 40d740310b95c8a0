package cmd

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"

	"recached/cmd/internal/view"
)

// canAsk reports whether a person is there to see a question and answer it.
func (a *app) canAsk() bool { return view.IsTerminal(a.in) && view.IsTerminal(a.err) }

// hasConsent counts --yes only if the user named the target, so that a script never changes whatever a search finds.
func (c *plannedChange) hasConsent() bool { return c.yes && c.target.location.isNamed() }

// getConsent returns nil if the user agrees to the plan, by --yes or by answering a question.
func (a *app) getConsent(ctx context.Context, c *plannedChange) error {
	if c.hasConsent() {
		return nil
	}
	if !a.canAsk() {
		if !a.printsText() {
			_ = a.show(a.out, c.report) // if this fails, the error below still matters more
		}
		return usageError("nothing was changed. Add --yes to carry out this plan.")
	}
	planIsOnScreen := a.printsText() && view.IsTerminal(a.out)
	if !planIsOnScreen {
		if err := a.showPlan(a.err, c.report); err != nil {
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
