package cmd

import (
	"slices"
	"strings"

	"recached/cmd/internal/view"
	"recached/idbdump/source"
	"recached/replay"
)

// warnOfInterruptions prints what killed changes have left, with the commands that bring the old rows back.
func (a *app) warnOfInterruptions(found *source.Found) {
	for _, i := range found.Interruptions {
		commands := restoreCommands(i)
		a.warn("%s", i.Warning)
		p := a.printer(a.err)
		for _, command := range commands {
			p.Labelled(view.Faint, "Old rows: ", view.Code, command)
		}
		_ = p.Flush() // if standard error fails, there is nowhere left to say so
		// A program that reads the JSON needs the commands too.
		whole := strings.Join(slices.Concat([]string{i.Warning}, commands), "\nOld rows: ")
		a.warned = append(a.warned, whole)
		for _, cache := range found.Caches {
			if at := slices.Index(cache.Warnings, i.Warning); at >= 0 {
				cache.Warnings[at] = whole
			}
		}
	}
}

func restoreCommands(i source.Interruption) (commands []string) {
	for _, restore := range i.Restores {
		words := []string{"recached", "restore", i.Target, "--from", restore.From}
		if i.Label != "" {
			words = append(words, "--origin", i.Label)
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
