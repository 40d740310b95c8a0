package cmd

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
)

func (a *app) interactive() bool { return view.IsTerminal(a.in) && view.IsTerminal(a.err) }

// hasConsent takes --yes only for a target that the user named.
func (c *change) hasConsent(target *subject) bool { return c.yes && target.place != (place{}) }

func (a *app) consent(ctx context.Context, c *change, target *subject, r *report.Change) error {
	if c.hasConsent(target) {
		return nil
	}
	if a.interactive() && (!a.printsText() || !view.IsTerminal(a.out)) { // the user has not seen it
		if err := a.showPlan(a.err, r); err != nil {
			return err
		}
	}
	if !a.interactive() {
		if !a.printsText() {
			_ = a.show(a.out, r) // the error below matters more
		}
		return usage("nothing was changed; give --yes to carry out this plan")
	}
	fmt.Fprint(a.err, "\nGo ahead? [y/N] ")
	switch answer, err := readLine(ctx, a.in); {
	case err != nil:
		fmt.Fprintln(a.err)
		return err
	case answer != "y" && answer != "yes":
		return usage("nothing was changed")
	}
	return nil
}

func readLine(ctx context.Context, in io.Reader) (string, error) {
	line := make(chan string, 1)
	go func() {
		text, _ := bufio.NewReader(in).ReadString('\n') // the end of input is a no
		line <- strings.ToLower(strings.TrimSpace(text))
	}()
	select {
	case text := <-line:
		return text, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
