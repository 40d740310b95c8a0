package cmd

import (
	"slices"
	"strings"

	"recached/cmd/internal/view"
	"recached/idbdump/source"
	"recached/replay"
)

// warnOfInterruptions warns of each earlier change that was killed part-way,
// and prints the commands that bring back the rows from before it.
func (a *app) warnOfInterruptions(found *source.Found) {
	const label = "Old rows: "
	for _, interruption := range found.Interruptions {
		commands := restoreCommands(interruption)
		a.warn("%s", interruption.Warning)
		p := a.printer(a.err)
		for _, command := range commands {
			p.Labelled(view.Faint, label, view.Code, command)
		}
		_ = p.Flush() // if standard error fails, there is nowhere left to say so

		// --json prints each cache's warnings, so the commands are added to those too.
		withCommands := strings.Join(slices.Concat([]string{interruption.Warning}, commands), "\n"+label)
		a.printedWarnings = append(a.printedWarnings, withCommands)
		for _, cache := range found.Caches {
			if i := slices.Index(cache.Warnings, interruption.Warning); i >= 0 {
				cache.Warnings[i] = withCommands
			}
		}
	}
}

func restoreCommands(interruption source.Interruption) (commands []string) {
	for _, restore := range interruption.Restores {
		words := []string{"recached", "restore", interruption.Target, "--from", restore.From}
		if interruption.Label != "" {
			words = append(words, "--origin", interruption.Label)
		}
		if restore.Database != replay.Name {
			words = append(words, "--database", restore.Database)
		}
		if restore.Incomplete {
			words = append(words, "--drop-unreadable")
		}
		commands = append(commands, view.ShellLine(words...))
	}
	return commands
}
