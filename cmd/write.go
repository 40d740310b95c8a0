package cmd

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"recached/idbdump/source"
	"recached/internal/fault"
	"recached/internal/files"
	"recached/migrate"
	"recached/replay"
)

type writeFlags struct {
	from, sdk string
	local     bool
	outboxCap uint
	ignore    ignoreFlag
}

func (a *app) writeCommand() *cobra.Command {
	c := newChange()
	var flags writeFlags
	command := &cobra.Command{
		Use:   "write [TARGET] (-- COMMAND... | --from FILE)",
		Short: "Change keys as the app would, or start a new dump",
		Long: `Run commands on a cache, and save them as its own SDK would. The app shows the
new values after a reload, and sends the writes after those that are pending.
Use it to set up a test or a fixture. The commands are:

` + listCommandForms() + `
Give one command after --, or a file with one on each line, quoted as in
redis-cli. A line that starts with # is a comment. If one command is refused,
none is written. A TARGET that ends in .json and does not exist becomes a new
dump. With --origin, a profile or a browser that has no cache yet gets one.

Each run has a new client id, so the server skips neither these writes nor,
because of them, any other. The plan warns if an old SDK's reload would drop or
reorder them. To queue a write, close the app's tabs first.`,
		Example: `  recached write fixture.json --origin http://localhost:5173 -- SET theme dark
  recached write fixture.json --from commands.txt --yes
  recached write --cdp 9222 --local -- JSET user:1 '$' '{"name":"Ada"}'`,
		RunE: func(command *cobra.Command, args []string) error { return a.runWrite(command, c, &flags, args) },

		ValidArgsFunction: completeWrite,
	}
	command.Flags().StringVar(&flags.from, "from", "", "read the commands from `file`, or from standard input with -")
	command.Flags().BoolVar(&flags.local, "local", false, "change only this cache, and queue nothing for the server")
	command.Flags().StringVar(&flags.sdk, "sdk", "", "the app's SDK `version`, in place of a guess from the rows")
	command.Flags().UintVar(&flags.outboxCap, "outbox-cap", replay.OutboxCap, "the app's limit on pending writes")
	flags.ignore.register(command, "go on although the writes cause the finding with this `id`")
	return a.makeChangeCommand(c, command)
}

func (a *app) runWrite(command *cobra.Command, c *change, flags *writeFlags, args []string) error {
	ctx := command.Context()
	targetArgs, typed, err := splitAtDashes(command, args, flags.from != "")
	if err != nil {
		return err
	}
	where, err := c.location(targetArgs)
	if err != nil {
		return err
	}
	if err := flags.check(where); err != nil {
		return err
	}
	sdk, err := flags.givenSDK()
	if err != nil {
		return err
	}
	commands, err := a.readCommands(ctx, flags.from, typed)
	if err != nil {
		return err
	}
	writes := migrate.Writes{
		Commands:     commands.args(),
		Local:        flags.local,
		OutboxCap:    int(flags.outboxCap),
		Ignore:       flags.ignore,
		SDK:          sdk,
		AppliedLater: c.script,
	}
	c.plan = func(target *input, options migrate.Options) (*migrate.Plan, error) {
		plan, err := planWrite(target, options, writes)
		return plan, commands.explain(err)
	}
	if c.origin != "" && where.isNamed() && c.output == "" && !c.script {
		c.choose = func(ctx context.Context, found *source.Found) (*source.Cache, error) {
			return found.OneOrNew(ctx, c.origin)
		}
	}
	// What follows --profile is meant to be a folder, and with -o or --script the target is only read.
	mayStartDump := len(c.fromFlags) == 0 && c.output == "" && !c.script
	if mayStartDump && strings.EqualFold(filepath.Ext(where.path), ".json") && !files.Exists(where.path) {
		return a.startDump(ctx, c, where)
	}
	err = a.runChange(ctx, c, targetArgs)
	if mayStartDump && errors.Is(err, source.ErrBadPath) {
		return fault.Errorf(source.ErrBadPath, "%w. Only a name that ends in .json starts a new dump", err)
	}
	return err
}

func planWrite(target *input, options migrate.Options, writes migrate.Writes) (*migrate.Plan, error) {
	if !target.db.Exists() {
		return migrate.Write(target.db, options, writes)
	}
	k, err := target.kind()
	if err != nil {
		return nil, err
	}
	if k.write == nil {
		return nil, k.refuse("write")
	}
	return k.write(target.db, options, writes)
}

// startDump makes the change to an empty cache, and saves the result at a path where there is no file yet.
func (a *app) startDump(ctx context.Context, c *change, where location) error {
	c.output = where.path
	c.outputIsNew = true
	if err := a.checkChangeFlags(c, where); err != nil {
		return err
	}
	cache, err := source.NewDump(source.Query{
		Path: where.path, Origin: c.origin, Name: cmp.Or(c.database, replay.Name), Now: a.now, Getenv: a.getenv,
	})
	if err != nil {
		return err
	}
	planned, err := a.planChange(ctx, c, &input{sourceFlags: c.sourceFlags, location: where, cache: cache})
	if err != nil {
		return err
	}
	return a.finishChange(ctx, planned)
}
