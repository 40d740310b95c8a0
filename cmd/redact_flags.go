package cmd

import "github.com/spf13/cobra"

// redactFlags are --redact and --keep.
type redactFlags struct {
	redact bool
	keep   []string
}

// registerRedact takes the word for what the command writes, such as "dump".
func (f *redactFlags) registerRedact(command *cobra.Command, result string) {
	command.Flags().BoolVar(&f.redact, "redact", false,
		"replace the keys and values, so that the "+result+" can be shared")
	command.Flags().StringArrayVar(&f.keep, "keep", nil,
		"with --redact, leave the keys that match `GLOB` as they are; may be repeated")
}

func (f *redactFlags) checkRedact() error {
	if len(f.keep) > 0 && !f.redact {
		return usageError("--keep works only with --redact")
	}
	return nil
}
