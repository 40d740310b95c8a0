// Package cmd is the command line: flags, prompts and exit codes, with one file for each command.
package cmd

import (
	"cmp"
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

	"github.com/spf13/cobra"

	"recached/cmd/internal/view"
)

// gcPercent is high because nearly all that a run allocates lives until it ends.
const gcPercent = 800

// version is set when a release is built.
var version string

// An app is one run: its streams, and the flags that every command has.
type app struct {
	in       io.Reader
	out, err io.Writer
	progress *view.Progress
	// unguard lets an interrupt end the process at once, when there is nothing left to clean up.
	exitOnInterrupt func()

	formats []*outputFormat
	allRows bool
	// started is false while cobra reads the command line, when every error is one of usage.
	commandStarted bool
	// flagged is set by a command whose answer is exit code 3.
	foundSomething bool
	// warned are the warnings about caches that have been printed.
	printedWarnings []string
}

// Main runs the command in os.Args, and returns its exit code.
func Main() int {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	var unguarded atomic.Bool
	go func() {
		<-interrupts
		if cancel(); unguarded.Load() {
			os.Exit(exitInterrupted)
		}
	}()
	unguard := func() {
		if unguarded.Store(true); ctx.Err() != nil {
			os.Exit(exitInterrupted)
		}
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a closed pipe must not cut a change short
	return (&app{in: os.Stdin, out: os.Stdout, err: os.Stderr, exitOnInterrupt: unguard}).run(ctx, os.Args[1:])
}

// Root returns the tree of commands, to document or to execute once with cobra's own streams.
// A command that would exit with code 3 prints its report and returns no error.
func Root() *cobra.Command { return (&app{exitOnInterrupt: func() {}}).root() }

func (a *app) run(ctx context.Context, args []string) (code int) {
	a.progress = view.NewProgress(a.err)
	defer func() {
		if cause := recover(); cause != nil {
			code = a.fail(fmt.Errorf("internal error: %v; please report this, with `recached export --redact` if that works", cause), args)
		}
	}()
	root := a.root()
	root.SetArgs(args)
	root.SetIn(a.in)
	root.SetOut(a.out)
	root.SetErr(a.err)
	if err := root.ExecuteContext(ctx); err != nil {
		return a.fail(err, args)
	}
	if a.foundSomething {
		return exitFoundSomething
	}
	return exitDone
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "recached",
		Short: "Inspect and repair the offline caches of Recached's SDKs",
		Long: `recached reads the cache that Recached's SDK keeps in a browser or on a phone. It
lists the pending writes, explains what a reload and a reconnect would do, and
mends the cache without losing a write. Reading never starts the app.

A SOURCE or TARGET is a browser profile or any folder in or above one, a zip of
those, a dump file, a Playwright storage state, a mobile SQLite file, "-" for
standard input, or a running browser (--cdp). With none, the installed browsers
are searched.

` + exitHelp,
		Example: `  recached list
  recached inspect --profile ~/.config/chromium --origin https://app.example.com
  recached check --cdp 9222`,
		Version: buildInfo(), SilenceErrors: true, SilenceUsage: true, DisableAutoGenTag: true,
	}
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages", ".FlagUsagesWrapped 80"))
	a.formats = outputFormats()
	a.registerFormats(root.PersistentFlags())
	root.PersistentFlags().BoolVar(&a.allRows, "all", false, "show every row on a terminal, not just the first")
	root.AddGroup(&cobra.Group{ID: "read", Title: "Read a cache:"}, &cobra.Group{ID: "change", Title: "Change a cache:"})
	for group, commands := range map[string][]*cobra.Command{
		"read":   {a.listCommand(), a.inspectCommand(), a.replayCommand(), a.explainCommand(), a.checkCommand(), a.diffCommand(), a.exportCommand(), a.recoverCommand()},
		"change": {a.repairCommand(), a.compactCommand(), a.migrateCommand(), a.clearCommand(), a.restoreCommand()},
	} {
		for _, command := range commands {
			command.GroupID = group
			command.RunE = a.withStreams(command.RunE)
			command.Flags().SortFlags = false
			root.AddCommand(command)
		}
	}
	return root
}

// withStreams gives a command the streams of the tree that executes it.
func (a *app) withStreams(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		a.commandStarted = true
		a.in, a.out, a.err = command.InOrStdin(), command.OutOrStdout(), command.ErrOrStderr()
		a.progress = view.NewProgress(a.err)
		defer a.progress.Stop()
		if command.Context() == nil { // as when RunE is called directly
			command.SetContext(context.Background())
		}
		return run(command, args)
	}
}

func buildInfo() string {
	module, revision := "", ""
	if info, ok := debug.ReadBuildInfo(); ok {
		module = info.Main.Version
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				revision = fmt.Sprintf("commit %.12s, ", setting.Value)
			}
		}
	}
	return fmt.Sprintf("%s (%s%s, %s/%s)", cmp.Or(version, module, "(devel)"), revision, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
