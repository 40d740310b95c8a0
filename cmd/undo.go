package cmd

import (
	"path/filepath"

	"recached/cmd/internal/report"
	"recached/internal/files"
	"recached/replay"
)

// changedBy returns what a change wrote to, named so that it means the same from another folder and beside new profiles.
func changedBy(c *change, target *subject) *subject {
	exact := &subject{sources: &sources{}, cache: target.cache}
	switch {
	case c.output != "":
		exact.place.path = files.Resolve(c.output)
	case target.place.cdp != "":
		exact.place.cdp = target.place.cdp
	default:
		// Links are kept, since they may be all that ties the store to its profile.
		exact.place.path = files.Absolute(target.cache.Path)
	}
	return exact
}

func undoCommand(c *change, target *subject, r *report.Change) string {
	if r.Backup == "" || c.output == "-" {
		return ""
	}
	flags := []string{"--from", files.Resolve(r.Backup)}
	if program := c.browser; program != "" {
		if program != filepath.Base(program) { // a bare name is looked up in PATH
			program = files.Absolute(program)
		}
		flags = append(flags, "--browser", program)
	}
	if len(r.Before.Problems()) > 0 {
		flags = append(flags, "--drop-unreadable")
	}
	return changedBy(c, target).command("restore", flags...)
}

// An unconfirmedError is a change that may have been applied, and how to find out.
type unconfirmedError struct {
	error
	advice, command string
}

func (e *unconfirmedError) Unwrap() error { return e.error }

func explainUnconfirmed(failure error, c *change, target *subject, r *report.Change) error {
	if undo := undoCommand(c, target, r); undo != "" {
		const advice = `The dry run below compares the cache with the backup. If it says "Nothing to change", the change was not applied. ` +
			"Without --dry-run, it undoes the change."
		return &unconfirmedError{failure, advice, undo + " --dry-run"}
	}
	changed := changedBy(c, target)
	if target.cache.Name != replay.Name {
		changed.database = target.cache.Name
	}
	return &unconfirmedError{failure, "There is no backup to compare with, so look at the cache before you try again.", changed.command("inspect")}
}
