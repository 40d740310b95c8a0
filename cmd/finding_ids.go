package cmd

import (
	"slices"

	"github.com/spf13/cobra"

	"recached/internal/words"
)

// findingIDs returns the id of every finding of every kind, sorted.
func findingIDs() (ids []string) {
	for _, k := range newKinds() {
		for _, definition := range k.findings {
			ids = append(ids, definition.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// completeFindingIDs makes the shell offer the findings' ids for a flag.
func completeFindingIDs(command *cobra.Command, flag string) {
	complete := func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return findingIDs(), cobra.ShellCompDirectiveNoFileComp
	}
	_ = command.RegisterFlagCompletionFunc(flag, complete) // it fails only for a flag that does not exist
}

// An ignoreFlag holds the ids of the findings that the user accepts.
type ignoreFlag []string

func (f *ignoreFlag) register(command *cobra.Command, usage string) {
	command.Flags().StringSliceVar((*[]string)(f), "ignore", nil, usage+"; may be repeated")
	completeFindingIDs(command, "ignore")
}

// validate refuses an id that no finding has, since a mistyped one would otherwise accept nothing without a word.
func (f ignoreFlag) validate() error {
	known := findingIDs()
	for _, id := range f {
		if !slices.Contains(known, id) {
			return usageError("--ignore: there is no finding %s.%s `recached help findings` lists them.",
				words.Quote(id), words.DidYouMean(id, known))
		}
	}
	return nil
}
