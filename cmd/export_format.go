package cmd

import (
	"strings"

	"github.com/spf13/cobra"
)

// An exportFormat is the value of export's --format flag.
type exportFormat string

const (
	dumpFormat       exportFormat = "dump"
	playwrightFormat exportFormat = "playwright"
)

func (f *exportFormat) Set(value string) error {
	format := exportFormat(strings.ToLower(value))
	if format != dumpFormat && format != playwrightFormat {
		return usageError("the formats are %s and %s", dumpFormat, playwrightFormat)
	}
	*f = format
	return nil
}

func (f *exportFormat) String() string { return string(*f) }
func (*exportFormat) Type() string     { return "" }

func (f *exportFormat) register(command *cobra.Command) {
	command.Flags().Var(f, "format", "the file's `format`: dump or playwright")
	choices := []cobra.Completion{
		cobra.CompletionWithDesc(string(dumpFormat), "A dump, which every command reads"),
		cobra.CompletionWithDesc(string(playwrightFormat), "A storage state for a Playwright test"),
	}
	// This fails only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}
