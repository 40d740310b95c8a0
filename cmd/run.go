// Package cmd is the recached command line: flags, prompts, wording and exit codes, with one file for each command.
//
// [Main] and [Supervise] run it as a program. [Run] runs it with streams, a clock and an environment of the caller's
// choice.
package cmd

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"recached/cmd/internal/view"
	"recached/internal/memory"
)

// An Environment is what a run gets from outside, apart from its arguments and the files that they name.
// A field that is nil means none: no input, discarded output and no variables. A nil Now means the real time.
type Environment struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Getenv reads a variable such as HOME, PATH, NO_COLOR or RECACHED_PASSWORD.
	Getenv func(name string) string
	Now    func() time.Time
}

// An app is one run of the command line.
type app struct {
	in       io.Reader
	out, err io.Writer
	getenv   func(name string) string
	now      func() time.Time
	progress *view.Progress
	// exitOnInterrupt makes Ctrl-C end the process at once from then on. A command calls it when it
	// has nothing left to clean up, because long work such as a replay does not watch its context.
	exitOnInterrupt func()
	// collectGarbageOften is called by a command that reads one cache after another, and keeps none of them.
	collectGarbageOften func()
	// expectMemory is called with a guess at the bytes that reading a cache and working on it will take.
	expectMemory func(bytes int64)
	// collectGarbage is called once a cache has been read, so that the work on it reuses the decoders' memory.
	collectGarbage func()
	// saveMemory is called by a command that holds several forms of a cache at once, and can spend some time for that.
	saveMemory func()

	formats []*outputFormat
	allRows bool

	// commandStarted is false while cobra reads the command line. Every error until then is wrong usage.
	commandStarted bool
	// foundSomething makes the exit code 3: check has found a problem, diff a difference, or send a write that it
	// could not deliver.
	foundSomething bool
	// printedWarnings keeps a warning that several caches share from being printed for each.
	printedWarnings []string
}

func newApp(env Environment) *app {
	a := &app{
		in:                  strings.NewReader(""),
		out:                 io.Discard,
		err:                 io.Discard,
		getenv:              func(string) string { return "" },
		now:                 time.Now,
		exitOnInterrupt:     func() {},
		collectGarbageOften: func() {},
		expectMemory:        func(int64) {},
		collectGarbage:      func() {},
		saveMemory:          func() {},
		formats:             outputFormats(),
	}
	if env.Stdin != nil {
		a.in = env.Stdin
	}
	if env.Stdout != nil {
		a.out = env.Stdout
	}
	if env.Stderr != nil {
		a.err = env.Stderr
	}
	if env.Getenv != nil {
		a.getenv = env.Getenv
	}
	if env.Now != nil {
		a.now = env.Now
	}
	a.progress = view.NewProgress(a.err)
	return a
}

// silent returns a copy of the app that prints nothing, and that several goroutines can therefore read caches with.
func (a *app) silent() *app {
	return newApp(Environment{Stdin: a.in, Getenv: a.getenv, Now: a.now})
}

func processEnvironment() Environment {
	return Environment{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv, Now: time.Now}
}

// Run runs one command line, given without the program's name, and returns its exit code.
// It changes nothing in the process, so several runs can go on at once.
func Run(ctx context.Context, env Environment, args ...string) int {
	return newApp(env).run(ctx, args)
}

// Main runs the command in os.Args, and returns its exit code. It takes over the process's signals.
func Main() int {
	// Nearly all that a run allocates is needed until it ends, so collecting garbage often would only cost time.
	const seldom, often, usual, veryOften = 800, 200, 100, 50
	setGCPercent(seldom)
	// With huge values, that would let gigabytes of garbage lie.
	memory.Guard(func() { setGCPercent(usual) })
	// By default a write to a closed pipe kills the process, which must not happen in the middle of a change.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	a := newApp(processEnvironment())
	a.exitOnInterrupt = handleInterrupts(ctx, cancel)
	a.collectGarbageOften = func() { setGCPercent(often) }
	a.expectMemory = memory.UseHugePages
	a.collectGarbage = runtime.GC
	a.saveMemory = func() { setGCPercent(veryOften) }
	return a.run(ctx, view.Arguments(os.Args[1:]))
}

// setGCPercent leaves the collector alone if the user has set GOGC.
func setGCPercent(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

// interruptSignals ask a command to stop.
var interruptSignals = []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}

// handleInterrupts makes Ctrl-C and similar signals cancel ctx, so that a command can clean up.
// Once the returned function has been called, a signal ends the process instead, even one that came earlier.
func handleInterrupts(ctx context.Context, cancel context.CancelFunc) (exitOnInterrupt func()) {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, interruptSignals...)
	var exitAtOnce atomic.Bool
	go func() {
		<-interrupts
		cancel()
		if exitAtOnce.Load() {
			os.Exit(exitInterrupted)
		}
	}()
	return func() {
		exitAtOnce.Store(true)
		if ctx.Err() != nil {
			os.Exit(exitInterrupted)
		}
	}
}

func (a *app) run(ctx context.Context, args []string) (code int) {
	defer func() {
		if cause := recover(); cause != nil {
			code = a.fail(fmt.Errorf("internal error: %v. Please report this, "+
				"with the dump from `recached export --redact` if that works", cause), args)
		}
	}()
	if err := a.execute(ctx, args); err != nil {
		return a.fail(err, args)
	}
	if a.foundSomething {
		return exitFoundSomething
	}
	return exitDone
}

func (a *app) execute(ctx context.Context, args []string) (err error) {
	defer memory.Recover(&err)
	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...)) // with nil, cobra would read os.Args
	root.SetIn(a.in)
	root.SetOut(a.out)
	root.SetErr(a.err)
	return root.ExecuteContext(ctx)
}
