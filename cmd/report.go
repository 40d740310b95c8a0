package cmd

import (
	"bytes"
	"context"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"recached/cmd/internal/html"
	"recached/cmd/internal/report"
	"recached/cmd/internal/story"
	"recached/internal/files"
)

type reportFlags struct {
	*sourceFlags
	redactFlags
	server serverFlags
	output string
}

func (a *app) reportCommand() *cobra.Command {
	flags := &reportFlags{sourceFlags: newSourceFlags(), server: a.newServerFlags()}
	command := &cobra.Command{
		Use:   "report [SOURCE] -o FILE",
		Short: "Write one HTML page that shows what happened, for a ticket",
		Long: `Write one HTML file for a reader who has never used recached. It says what
happened and what to do, and draws a timeline with a lane for each tab. Each
finding leads to its rows, and each key to its history. The page needs no other
file, and makes no request.

The page holds the customer's keys and values. --redact replaces them with
placeholders, and leaves out the origin, all paths, and the server's address
and values. The server's password and token are never in it.

With --server or --server-files, the page also shows which writes never arrived,
and what the server holds for each key. The server is only read.

The page of a large cache lists only what matters most, and says what it leaves
out. The exit code is 0 whatever the page shows.`,
		Example: `  recached report dump.json -o report.html
  recached report --profile ~/.config/chromium --redact -o public.html
  recached report dump.json --redact --keep "config:*" -o public.html
  recached report customer.zip --server ws://localhost:6380 -o report.html`,
		RunE: func(command *cobra.Command, args []string) error {
			if flags.output == "" {
				return usageError("name the page's file with -o, as in -o report.html")
			}
			if err := flags.checkRedact(); err != nil {
				return err
			}
			return a.runReport(command.Context(), flags, args)
		},
	}
	command.Flags().StringVarP(&flags.output, "output", "o", "", `write the page to `+"`file`"+`; "-" is standard output`)
	flags.registerRedact(command, "page")
	flags.server.register(command)
	flags.register(command)
	flags.registerUntil(command)
	flags.kinds.registerSettings(command)
	return command
}

func (a *app) runReport(ctx context.Context, flags *reportFlags, args []string) error {
	cache, err := a.load(ctx, flags.sourceFlags, args, flags.server.wantsDeletedWrites)
	if err != nil {
		return err
	}
	a.progress.Step("Making the page")
	a.saveMemory()
	s, err := tellStory(ctx, cache, flags)
	if err != nil {
		return err
	}
	if a.wouldReplaceAnInput(flags, cache) {
		return usageError("-o %s would write over what is being read. Choose another file, such as report.html.",
			flags.output)
	}
	var page bytes.Buffer
	leftOut, err := html.Write(&page, s)
	if err != nil {
		return err
	}
	r := describePage(s, page.Len(), leftOut)
	err = a.writeOutput(flags.output, func(w io.Writer) error {
		_, err := page.WriteTo(w)
		return err
	})
	if err != nil {
		return err
	}
	if isStdout(flags.output) {
		return a.showText(a.err, r)
	}
	r.Output = flags.output
	return a.show(a.out, r)
}

func describePage(s *story.Story, size int, leftOut []string) *report.Page {
	r := &report.Page{
		Bytes:    size,
		Headline: s.Headline(),
		Privacy:  s.Privacy,
		LeftOut:  leftOut,
		Complete: s.Complete,
		Unknown:  s.Unknown,
	}
	for _, problem := range s.Problems() {
		if !problem.IsPossibleLoss() {
			r.Problems = append(r.Problems, problem.ID)
		}
	}
	return r
}

// wouldReplaceAnInput reports whether the page's file is the source, a part of its store, or one of the server's files.
func (a *app) wouldReplaceAnInput(flags *reportFlags, cache *loadedCache) bool {
	if isStdout(flags.output) {
		return false
	}
	store := cache.from.cache.Path
	if store != "" && files.Inside(files.Resolve(flags.output), files.Resolve(store)) {
		return true
	}
	output, err := os.Stat(flags.output)
	if err != nil {
		return false
	}
	isOutput := func(input os.FileInfo, err error) bool { return err == nil && os.SameFile(input, output) }
	if stdin, isFile := a.in.(*os.File); isFile && cache.from.location.path == "-" && isOutput(stdin.Stat()) {
		return true
	}
	// SQLite keeps its newest rows in a second file beside the database.
	inputs := []string{cache.from.location.path, store, store + "-wal", flags.server.stateFile}
	if server := cache.header.Server; server != nil {
		inputs = append(inputs, server.Files...)
	}
	return slices.ContainsFunc(inputs, func(path string) bool { return isOutput(os.Stat(path)) })
}
