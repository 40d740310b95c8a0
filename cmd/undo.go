package cmd

import (
	"path/filepath"

	"recached/internal/files"
	"recached/replay"
)

// changedCache names the cache that the change wrote to, for a command that is run later. The name must still
// mean that cache from another working folder, and after the user has made more profiles.
func (c *plannedChange) changedCache() *input {
	changed := &input{sourceFlags: &sourceFlags{}, cache: c.target.cache}
	switch {
	case c.output != "":
		changed.location.path = files.Resolve(c.output)
	case c.target.location.cdp != "":
		changed.location.cdp = c.target.location.cdp
	default:
		// Symbolic links are not followed, because a link may be all that ties the store to its profile.
		changed.location.path = files.Absolute(c.target.cache.Path)
	}
	return changed
}

// undoCommand returns the command that restores the backup, or "" if there is no backup or nothing to restore it to.
func (c *plannedChange) undoCommand() string {
	if c.report.Backup == "" || c.output == "-" {
		return ""
	}
	args := []string{"--from", files.Resolve(c.report.Backup)}
	if program := c.browser; program != "" {
		if program != filepath.Base(program) { // a bare name is looked up in PATH, and stays as it is
			program = files.Absolute(program)
		}
		args = append(args, "--browser", program)
	}
	if len(c.report.Before.Problems()) > 0 {
		args = append(args, "--drop-unreadable")
	}
	return c.changedCache().command("restore", args...)
}

// An unconfirmedError means that a change may or may not have been applied. It says how to find out.
type unconfirmedError struct {
	error
	advice, command string
}

func (e *unconfirmedError) Unwrap() error { return e.error }

func (c *plannedChange) explainUnconfirmed(failure error) error {
	if undo := c.undoCommand(); undo != "" {
		return &unconfirmedError{
			error: failure,
			advice: `The dry run below compares the cache with the backup. If it says "Nothing to change", ` +
				"the change was not applied. Without --dry-run, it undoes the change.",
			command: undo + " --dry-run",
		}
	}
	changed := c.changedCache()
	if c.target.cache.Name != replay.Name {
		changed.database = c.target.cache.Name
	}
	return &unconfirmedError{
		error:   failure,
		advice:  "There is no backup to compare with, so look at the cache before you try again.",
		command: changed.command("inspect"),
	}
}
