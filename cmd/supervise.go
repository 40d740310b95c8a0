package cmd

import (
	"os"

	"recached/cmd/internal/view"
	"recached/idbdump"
	"recached/internal/fault"
	"recached/internal/memory"
)

// Supervise is [Main] for a program that does nothing else. Under a ulimit on memory it starts that program again as
// a child process, so that running out of memory anywhere ends with a message and a true exit code.
func Supervise() int {
	exit, ranInChild := memory.RunInChild(interruptSignals)
	if !ranInChild {
		return Main()
	}
	if exit.Err == nil {
		return exit.Code
	}
	err := exit.Err
	if exit.InChange {
		err = fault.Errorf(idbdump.ErrUnconfirmed, "%v. The change or the send had started, and it is not known how "+
			"far it got. Look at the cache or the server before you try again", err)
	}
	args := view.Arguments(os.Args[1:])
	a := newApp(processEnvironment())
	a.commandStarted = true
	a.chooseFormatFrom(args)
	return a.fail(err, args)
}
