package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"

	"recached/internal/commandfile"
	"recached/internal/files"
	"recached/internal/words"
	"recached/migrate"
	"recached/replay"
)

// A commandList holds the commands to write. file is empty if there is one command, from the command line.
type commandList struct {
	file     string
	commands []commandfile.Command
}

func (a *app) readCommands(ctx context.Context, path string, typed []string) (*commandList, error) {
	if path == "" {
		return &commandList{commands: []commandfile.Command{{Args: typed}}}, nil
	}
	list := &commandList{file: path}
	if path == "-" {
		list.file = "standard input"
	}
	// A read from a terminal or a pipe cannot be cancelled, so it is left behind in a goroutine at Ctrl-C.
	done := make(chan error, 1)
	go func() { done <- a.readCommandFile(path, list) }()
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if _, isSyntax := errors.AsType[*commandfile.SyntaxError](err); isSyntax {
		return nil, usageError("%s, %w. Nothing was written.", list.file, err)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", list.file, files.Cause(err))
	}
	if len(list.commands) == 0 {
		return nil, usageError("%s has no commands", list.file)
	}
	return list, nil
}

func (a *app) readCommandFile(path string, list *commandList) (err error) {
	in := a.in
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
	}
	list.commands, err = commandfile.Read(in)
	return err
}

func (l *commandList) args() (all [][]string) {
	for _, command := range l.commands {
		all = append(all, command.Args)
	}
	return all
}

// explain adds to an error from planning which command it is about, and what to do.
func (l *commandList) explain(err error) error {
	if errors.Is(err, migrate.ErrOutboxFull) {
		return usageError("%w. Add --local to queue nothing, or give the app's own limit with --outbox-cap.", err)
	}
	if caused, ok := errors.AsType[*migrate.NewFindingError](err); ok {
		return usageError("%w To write it anyway, give --ignore %s.", err, caused.Finding.ID)
	}
	refused, isRefused := errors.AsType[*replay.CommandError](err)
	if !isRefused {
		return err
	}
	command := l.commands[refused.Position]
	place := ""
	if l.file != "" {
		place = fmt.Sprintf("%s, line %d: ", l.file, command.Line)
	}
	advice := ""
	if refused.Malformed {
		advice = " " + describeForm(command.Args[0])
	}
	return usageError("%scannot write %s: %w.%s Nothing was written.",
		place, words.Quote(words.Command(command.Args)), refused.Cause, advice)
}
