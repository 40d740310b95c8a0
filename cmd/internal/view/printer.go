// Package view lays text out for a terminal or a pipe. Everything that it prints is escaped.
package view

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/charmbracelet/lipgloss"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/term"

	"recached/internal/words"
)

// A Tone is what a piece of text means, which a terminal shows as colour.
type Tone int

// The tones.
const (
	Plain Tone = iota
	Strong
	Faint
	Good
	Caution
	Bad
	Code
)

const (
	// proseWidth keeps paragraphs readable on a wide terminal.
	proseWidth = 110
	// FirstRows is how many rows of a table a terminal gets.
	FirstRows = 20
)

// A Printer writes one command's output.
type Printer struct {
	// Width is the terminal's, or 0 for a pipe, which gets whole, exact values with no layout.
	Width  int
	all    bool
	out    *bufio.Writer
	styles map[Tone]lipgloss.Style
	// gap is whether a new section needs a blank line first.
	gap bool
}

// IsTerminal reports whether a stream is one.
func IsTerminal[Stream any](stream Stream) bool {
	file, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// New returns a printer. With all set, a terminal gets every row too.
func New(w io.Writer, all bool) *Printer {
	p := &Printer{all: all, out: bufio.NewWriterSize(w, 1<<16)}
	if file, ok := w.(*os.File); ok && IsTerminal(file) {
		if p.Width, _, _ = term.GetSize(int(file.Fd())); p.Width < 20 {
			p.Width = 80
		}
		style := lipgloss.NewRenderer(w).NewStyle()
		colour := func(code string) lipgloss.Style { return style.Foreground(lipgloss.Color(code)) }
		p.styles = map[Tone]lipgloss.Style{Strong: style.Bold(true), Faint: style.Faint(true), Good: colour("2"), Caution: colour("3"), Bad: colour("1"), Code: colour("6")}
	}
	return p
}

// Flush writes what is buffered. A reader that has left is no failure.
func (p *Printer) Flush() error { return UnlessClosed(p.out.Flush()) }

// UnlessClosed drops the error from a write to a pipe whose reader has left.
func UnlessClosed(err error) error {
	const windowsNoData = syscall.Errno(232)
	if errors.Is(err, syscall.EPIPE) || errors.Is(err, windowsNoData) {
		return nil
	}
	return err
}

// Either returns the first text on a terminal, and the second for a pipe.
func (p *Printer) Either(brief, exact string) string {
	if p.Width > 0 {
		return brief
	}
	return exact
}

func (p *Printer) paint(tone Tone, text string) string {
	style, styled := p.styles[tone]
	if !styled {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = style.Render(line)
	}
	return strings.Join(lines, "\n")
}

// Break leaves a blank line, unless nothing comes before.
func (p *Printer) Break() {
	if p.gap {
		p.out.WriteByte('\n')
	}
	p.gap = false
}

// Heading starts a section.
func (p *Printer) Heading(format string, args ...any) {
	p.Break()
	p.Text(Strong, format, args...)
}

// Text prints a paragraph.
func (p *Printer) Text(tone Tone, format string, args ...any) {
	p.Hanging(Plain, "", tone, fmt.Sprintf(format, args...))
}

// Hanging prints a paragraph that is indented behind a label. Code is never wrapped, so that it can be copied.
func (p *Printer) Hanging(labelTone Tone, label string, tone Tone, text string) {
	label, text = Escape(label), Escape(text)
	indent := lipgloss.Width(label)
	if p.Width > 0 && tone != Code {
		text = wrap(text, min(p.Width, proseWidth)-indent)
	}
	p.out.WriteString(p.paint(labelTone, label) + strings.ReplaceAll(p.paint(tone, text), "\n", "\n"+strings.Repeat(" ", indent)) + "\n")
	p.gap = true
}

// wrap breaks lines at spaces only. The library's would also break a flag or a path at a hyphen.
func wrap(text string, width int) string {
	var wrapped strings.Builder
	used := -1
	for word := range strings.SplitSeq(text, " ") {
		size := lipgloss.Width(word)
		if used > 0 && used+1+size > width {
			wrapped.WriteByte('\n')
			used = -1
		} else if used >= 0 {
			wrapped.WriteByte(' ')
		}
		wrapped.WriteString(word)
		used += 1 + size
	}
	return wrapped.String()
}

// A Field is a labelled value. One with no value is left out.
type Field struct {
	Label, Value string
	Tone         Tone
}

// Fields prints values in a column behind their labels.
func (p *Printer) Fields(indent int, fields ...Field) {
	width := 0
	for _, f := range fields {
		width = max(width, len(f.Label))
	}
	for _, f := range fields {
		if f.Value != "" {
			p.Hanging(Faint, fmt.Sprintf("%*s%-*s  ", indent, "", width, f.Label), f.Tone, f.Value)
		}
	}
}

// List prints items under a heading, and nothing if there are none.
func (p *Printer) List(tone Tone, heading string, items []string) {
	if len(items) == 0 {
		return
	}
	p.Break()
	p.Text(tone, "%s", heading)
	p.Items(items)
}

// Items prints a bulleted list.
func (p *Printer) Items(items []string) {
	shown := p.Shown(len(items), FirstRows)
	for _, item := range items[:shown] {
		p.Hanging(Faint, "  - ", Plain, item)
	}
	p.More(len(items) - shown)
}

// Shown returns how many of n rows to print, where a terminal gets at most limit.
func (p *Printer) Shown(n, limit int) int {
	if p.Width == 0 || p.all || n <= limit+1 {
		return n
	}
	return limit
}

// More says how to see rows that were left out.
func (p *Printer) More(hidden int) {
	if hidden > 0 {
		p.Text(Faint, "… and %s more; add --all, or pipe the output.", words.Number(hidden))
	}
}

// JSON prints a value as one document, indented on a terminal.
func JSON[T any](p *Printer, value T) error {
	err := json.MarshalWrite(p.out, value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.Multiline(p.Width > 0))
	p.out.WriteByte('\n')
	return UnlessClosed(err)
}
