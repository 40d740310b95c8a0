package cmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"recached/replay"
)

// commandForms gives the arguments of each command that can be written.
var commandForms = []struct{ name, args string }{
	{"SET", "key value [EX seconds | PX ms | PXAT unix-ms]"},
	{"DEL", "key..."},
	{"INCRBY", "key number"},
	{"JSET", "key path json"},
	{"JMERGE", "key json"},
	{"HSET", "key field value..."},
	{"RPUSH", "key item..."},
	{"SADD", "key member..."},
	{"ZADD", "key score member..."},
	{"PEXPIREAT", "key unix-ms"},
}

func listCommandForms() string {
	var list strings.Builder
	for _, form := range commandForms {
		fmt.Fprintf(&list, "    %s %s\n", form.name, form.args)
	}
	return list.String()
}

// completeWrite offers files until the target is named, and then the names of the commands.
func completeWrite(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	flags := command.Flags()
	if len(args) == 0 && !flags.Changed("cdp") {
		return nil, cobra.ShellCompDirectiveDefault
	}
	// While it completes, cobra adds a "--" of its own at the end. So only one that has arguments after it shows.
	if command.ArgsLenAtDash() < len(args) || flags.Changed("from") {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var names []string
	for _, form := range commandForms {
		if strings.HasPrefix(form.name, strings.ToUpper(typed)) {
			names = append(names, cobra.CompletionWithDesc(form.name, form.args))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// describeForm says which arguments a command takes or, for an unknown name, which commands there are.
func describeForm(name string) string {
	var names []string
	for _, form := range commandForms {
		if strings.EqualFold(form.name, name) {
			return fmt.Sprintf("The form is `%s %s`.", form.name, form.args)
		}
		names = append(names, form.name)
	}
	return "The commands are " + strings.Join(names, ", ") + "."
}

func (f *writeFlags) check(where location) error {
	if f.from == "-" && where.path == "-" {
		return usageError("standard input cannot hold both the cache and the commands")
	}
	if f.outboxCap == 0 {
		return usageError("--outbox-cap must be at least 1")
	}
	return f.ignore.validate()
}

// givenSDK returns nil if the user gave no version.
func (f *writeFlags) givenSDK() (*replay.SDK, error) {
	if f.sdk == "" {
		return nil, nil
	}
	sdk, err := parseSDKFlag(f.sdk)
	return &sdk, err
}

// splitAtDashes returns the arguments before "--", which name the target, and the command after it.
func splitAtDashes(command *cobra.Command, args []string, hasFile bool) (target, typed []string, _ error) {
	target = args
	if dashes := command.ArgsLenAtDash(); dashes >= 0 {
		target, typed = args[:dashes], args[dashes:]
	}
	switch {
	case hasFile && len(typed) > 0:
		return nil, nil, usageError("give either a command after -- or --from FILE, and not both")
	case !hasFile && len(typed) == 0:
		return nil, nil, usageError("give a command after --, as in `recached write dump.json -- SET key value`, " +
			"or a file of commands with --from")
	}
	for i, arg := range typed {
		// A key and the first value can be anything. Later on, a flag is far likelier than data that looks like one.
		isKeyOrValue := i == 1 || i == 2 && !strings.EqualFold(typed[0], "DEL")
		if !isKeyOrValue && isFlagOf(command, arg) {
			return nil, nil, usageError("put %s before the --. All that follows the -- is the command to write.", arg)
		}
	}
	return target, typed, nil
}

func isFlagOf(command *cobra.Command, arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	if long, isLong := strings.CutPrefix(name, "--"); isLong {
		return command.Flags().Lookup(long) != nil
	}
	return len(name) == len("-y") && name[0] == '-' && command.Flags().ShorthandLookup(name[1:]) != nil
}
