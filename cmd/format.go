package cmd

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/pflag"

	"recached/cmd/internal/report"
	"recached/cmd/internal/text"
	"recached/cmd/internal/view"
)

// An outputFormat is a way to write reports other than as text. A flag of every command chooses it.
type outputFormat struct {
	flag, help string
	write      func(io.Writer, report.Report) error

	chosen bool
}

// outputFormats is the table of output formats.
func outputFormats() []*outputFormat {
	return []*outputFormat{
		{flag: "json", help: "print JSON", write: writeJSON},
	}
}

// writeJSON writes one document, which is indented on a terminal.
func writeJSON(w io.Writer, r report.Report) error {
	// A payload's names may differ only in lone surrogates, which the encoder would take for duplicates.
	err := json.MarshalWrite(w, r, jsontext.AllowDuplicateNames(true),
		json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.Multiline(view.IsTerminal(w)))
	if err == nil {
		_, err = io.WriteString(w, "\n")
	}
	return err
}

func (a *app) registerFormats(flags *pflag.FlagSet) {
	for _, format := range a.formats {
		flags.BoolVar(&format.chosen, format.flag, false, format.help)
	}
}

// chooseFormatFrom reads the format flags from a command line that cobra has rejected,
// so that even this error is printed in the format that was asked for.
func (a *app) chooseFormatFrom(args []string) {
	for _, arg := range args {
		if arg == "--" {
			return
		}
		name, value, hasValue := strings.Cut(arg, "=")
		isTrue, _ := strconv.ParseBool(value) // a value that is neither true nor false counts as false
		for _, format := range a.formats {
			if name == "--"+format.flag {
				format.chosen = isTrue || !hasValue
			}
		}
	}
}

// chosenFormat returns the format that the user asked for, or nil for text.
func (a *app) chosenFormat() *outputFormat {
	for _, format := range a.formats {
		if format.chosen {
			return format
		}
	}
	return nil
}

// printsText reports whether reports are printed as text. Text can come in parts, such as a plan and
// later its result. Any other format is one document, and nothing else may be mixed into it.
func (a *app) printsText() bool { return a.chosenFormat() == nil }

// show writes a report in the format that the user asked for.
func (a *app) show(w io.Writer, r report.Report) error {
	if format := a.chosenFormat(); format != nil {
		a.progress.Stop()
		return view.IgnoreClosedPipe(format.write(w, r))
	}
	return a.showText(w, r)
}

// showText writes a report as text, whatever the format.
func (a *app) showText(w io.Writer, r report.Report) error {
	p := a.printer(w)
	if err := text.Print(p, r); err != nil {
		return err
	}
	return p.Flush()
}

// showPlan writes the plan of a change as text, whatever the format.
func (a *app) showPlan(w io.Writer, r *report.Change) error {
	p := a.printer(w)
	text.PrintPlan(p, r)
	return p.Flush()
}

// warn prints a warning on standard error.
func (a *app) warn(format string, args ...any) {
	p := a.printer(a.err)
	p.Labelled(view.Caution, "warning: ", view.Plain, fmt.Sprintf(format, args...))
	_ = p.Flush() // if standard error fails, there is nowhere left to say so
}

// printer erases the spinner, which would otherwise be mixed into the output, and returns a printer for w.
func (a *app) printer(w io.Writer) *view.Printer {
	a.progress.Stop()
	if a.allRows {
		a.collectGarbageOften() // laying out a long table makes far more garbage than the table holds
	}
	return view.New(w, view.Options{AllRows: a.allRows, Getenv: a.getenv})
}
