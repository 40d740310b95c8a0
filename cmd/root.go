package cmd

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"recached/cmd/internal/view"
)

// version is set by the linker when a release is built.
var version string

// Root returns the tree of commands, to document it or to execute it once with cobra's own streams.
// A command that would exit with code 3 prints its report and returns no error.
func Root() *cobra.Command { return newApp(processEnvironment()).rootCommand() }

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "recached",
		Short: "Inspect and repair the offline caches of Recached's SDKs",
		Long: `recached reads the cache that Recached's SDK keeps in a browser or on a phone.
It lists the writes that still wait for the server, forecasts what a reload and
a reconnect will do, repairs the cache, and delivers lost writes to the server.
Reading changes nothing, and never starts the app.

It also reads and repairs the outbox of HoldSend, a library that queues HTTP
requests while an app is offline.

A SOURCE or TARGET is one of these. With none, the installed browsers are
searched.

    a browser profile, or any folder in or above one
    a running browser, given with --cdp
    a dump file, a Playwright storage state or a mobile app's SQLite file
    an archive of any of these files, or "-" for standard input

` + topicsHelp + "\n\n" + exitHelp,
		Example: `  recached list
  recached inspect --profile ~/.config/chromium --origin https://app.example.com
  recached check --cdp 9222`,
		Version:           versionText(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		DisableAutoGenTag: true,
	}
	root.SetHelpFunc(printCommandHelp)
	root.SetHelpCommand(a.helpCommand())
	a.registerFormats(root.PersistentFlags())
	root.PersistentFlags().BoolVar(&a.allRows, "all", false, "on a terminal, show every row and not only 20")
	a.addGroup(root, &cobra.Group{ID: "read", Title: "Look at a cache:"},
		a.listCommand(), a.inspectCommand(), a.replayCommand(), a.getCommand(), a.watchCommand())
	a.addGroup(root, &cobra.Group{ID: "diagnose", Title: "Find out what went wrong:"},
		a.checkCommand(), a.explainCommand(), a.diffCommand(), a.reportCommand(), a.triageCommand())
	a.addGroup(root, &cobra.Group{ID: "send", Title: "Save writes, and get them to the server:"},
		a.exportCommand(), a.recoverCommand(), a.sendCommand())
	a.addGroup(root, &cobra.Group{ID: "change", Title: "Change a cache:"},
		a.repairCommand(), a.compactCommand(), a.migrateCommand(), a.clearCommand(), a.restoreCommand(),
		a.writeCommand(), a.backupsCommand())
	return root
}

func (a *app) addGroup(root *cobra.Command, group *cobra.Group, commands ...*cobra.Command) {
	root.AddGroup(group)
	for _, command := range commands {
		command.GroupID = group.ID
		command.RunE = a.withCobraStreams(command.RunE)
		command.Flags().SortFlags = false
		root.AddCommand(command)
	}
}

type runFunc = func(command *cobra.Command, args []string) error

// withCobraStreams makes a command use cobra's streams, which a caller of [Root] may have set.
func (a *app) withCobraStreams(run runFunc) runFunc {
	return func(command *cobra.Command, args []string) error {
		a.commandStarted = true
		a.in = command.InOrStdin()
		a.out = command.OutOrStdout()
		a.err = command.ErrOrStderr()
		a.progress = view.NewProgress(a.err)
		defer a.progress.Stop()
		if command.Context() == nil { // the caller has called RunE directly, without Execute
			command.SetContext(context.Background())
		}
		return run(command, args)
	}
}

func versionText() string {
	var moduleVersion, commit string
	if info, ok := debug.ReadBuildInfo(); ok {
		moduleVersion = info.Main.Version
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				commit = fmt.Sprintf("commit %.12s, ", setting.Value)
			}
		}
	}
	return fmt.Sprintf("%s (%s%s, %s/%s)",
		cmp.Or(version, moduleVersion, "(devel)"), commit, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
