package cmd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"recached/cmd/internal/report"
	"recached/internal/manual"
)

// topicsHelp lists the topics in the program's own help.
const topicsHelp = `To learn more:

    recached help glossary   what the log, the outbox and a wire id are
    recached help findings   everything that check can find
    recached help ID         one finding, with an example`

// helpTopics returns every page that help can show, other than those of the commands.
func helpTopics() []manual.Page {
	all := newKinds()
	return append([]manual.Page{glossaryPage(), findingsPage(all)}, findingPages(all)...)
}

func (a *app) helpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "help [COMMAND | TOPIC]",
		Short: "Explain a command, a finding, or the words in the glossary",
		Long:  "Show the help of a command, or one of the topics below.\n\n" + topicsHelp,
		Example: `  recached help repair
  recached help outbox-id-order`,
		ValidArgsFunction: completeHelp,
		RunE:              a.withCobraStreams(a.runHelp),
	}
}

func (a *app) runHelp(help *cobra.Command, args []string) error {
	if command, _, err := help.Root().Find(args); err == nil {
		// cobra adds these two flags only to the command that it executes.
		command.InitDefaultHelpFlag()
		command.InitDefaultVersionFlag()
		return command.Help()
	}
	wanted := strings.ToLower(strings.Join(args, " "))
	var similar []string
	for _, page := range helpTopics() {
		if page.Name == wanted {
			return a.show(a.out, &report.Help{Page: page})
		}
		if strings.Contains(page.Name, wanted) {
			similar = append(similar, page.Name)
		}
	}
	if section, isTerm := glossaryEntry(wanted); isTerm {
		page := glossaryPage()
		page.Sections = []manual.Section{section}
		return a.show(a.out, &report.Help{Page: page})
	}
	help.Root().SuggestionsMinimumDistance = 2
	similar = append(similar, help.Root().SuggestionsFor(wanted)...)
	if len(similar) > 0 {
		return usageError("there is no help on %q. Did you mean %s?", wanted, strings.Join(similar, " or "))
	}
	return usageError("there is no help on %q. `recached --help` lists the commands, "+
		"and `recached help findings` the findings.", wanted)
}

// printCommandHelp prints cobra's usual help, with the flags wrapped. A usage template could wrap them too, but
// text/template makes the linker keep every method of every package.
func printCommandHelp(command *cobra.Command, _ []string) {
	const width = 80
	usage := command.UsageString()
	for _, flags := range []*pflag.FlagSet{command.LocalFlags(), command.InheritedFlags()} {
		usage = strings.Replace(usage, flags.FlagUsages(), flags.FlagUsagesWrapped(width), 1)
	}
	// pflag shows the placeholder that stands for no folder, which means nothing to the reader.
	usage = strings.Replace(usage, "--profile[="+noProfileFolder+"]  ", "--profile [DIR]", 1)
	fmt.Fprintf(command.OutOrStdout(), "%s\n\n%s", strings.TrimSpace(cmp.Or(command.Long, command.Short)), usage)
}

func completeHelp(help *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var choices []cobra.Completion
	for _, command := range help.Root().Commands() {
		if command.IsAvailableCommand() {
			choices = append(choices, cobra.CompletionWithDesc(command.Name(), command.Short))
		}
	}
	for _, page := range helpTopics() {
		choices = append(choices, cobra.CompletionWithDesc(page.Name, page.Title))
	}
	choices = slices.DeleteFunc(choices, func(choice cobra.Completion) bool { return !strings.HasPrefix(choice, typed) })
	return choices, cobra.ShellCompDirectiveNoFileComp
}
