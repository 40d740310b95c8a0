package view

import (
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/tw"

	"recached/internal/words"
)

// A Fit is how a column gives way on a narrow terminal.
type Fit int

// The fits.
const (
	Whole Fit = iota
	Number
	Clip
	Wrap
)

const (
	gutter    = "  "
	narrowest = 7
)

// A Column is a heading and a fit.
type Column struct {
	Title string
	Fit   Fit
}

// A Row is one line of a table.
type Row struct {
	Tone  Tone
	Cells []string
}

// Table prints n rows: on a terminal the first ones, fitted to its width; else all, separated by tabs.
func (p *Printer) Table(columns []Column, n int, row func(i int) Row) {
	titles := make([]string, len(columns))
	for i, column := range columns {
		titles[i] = column.Title
	}
	if p.gap = true; p.Width == 0 {
		p.tabbed(titles)
		for i := range n {
			p.tabbed(row(i).Cells)
		}
		return
	}
	rows := []Row{{Faint, titles}}
	for i := range p.Shown(n, FirstRows) {
		next := row(i)
		for c, cell := range next.Cells {
			next.Cells[c] = Escape(words.Clip(cell, 4*p.Width))
		}
		rows = append(rows, next)
	}
	p.draw(columns, rows)
	p.More(n - len(rows) + 1)
}

func (p *Printer) tabbed(cells []string) {
	for i, cell := range cells {
		if i > 0 {
			p.out.WriteByte('\t')
		}
		p.out.WriteString(Escape(cell))
	}
	p.out.WriteByte('\n')
}

// widths gives each column its natural width, or 0 if it is empty, and then narrows the widest that can give way.
func (p *Printer) widths(columns []Column, rows []Row) []int {
	widths, total := make([]int, len(columns)), -len(gutter)
	for c := range columns {
		for _, row := range rows[1:] {
			widths[c] = max(widths[c], lipgloss.Width(row.Cells[c]))
		}
		if widths[c] > 0 {
			widths[c] = max(widths[c], len(columns[c].Title))
			total += widths[c] + len(gutter)
		}
	}
	for _, desperate := range []bool{false, true} {
		for ; total > p.Width; total-- {
			widest := -1
			for c, width := range widths {
				if (desperate && width > 1 || columns[c].Fit >= Clip && width > narrowest) && (widest < 0 || width >= widths[widest]) {
					widest = c
				}
			}
			if widest < 0 {
				break
			}
			widths[widest]--
		}
	}
	return widths
}

func (p *Printer) draw(columns []Column, rows []Row) {
	widths := p.widths(columns, rows)
	var alignment tw.CellAlignment
	for c, column := range columns {
		if widths[c] > 0 {
			alignment.PerColumn = append(alignment.PerColumn, map[bool]tw.Align{true: tw.AlignRight, false: tw.AlignLeft}[column.Fit == Number])
		}
	}
	var drawn strings.Builder
	table := tablewriter.NewTable(&drawn,
		tablewriter.WithRendition(tw.Rendition{
			Borders:  tw.BorderNone,
			Settings: tw.Settings{Lines: tw.LinesNone, Separators: tw.SeparatorsNone},
		}),
		tablewriter.WithPadding(tw.Padding{Right: gutter, Overwrite: true}),
		tablewriter.WithRowAutoWrap(tw.WrapNone), tablewriter.WithTrimSpace(tw.Off), tablewriter.WithRowAlignmentConfig(alignment))
	var tones []Tone // one for each line
	for _, row := range rows {
		var cells []string
		height := 1
		for c, cell := range row.Cells {
			switch {
			case widths[c] == 0:
			case columns[c].Fit == Wrap && widths[c] >= narrowest:
				cells = append(cells, ansi.Hardwrap(wrap(cell, widths[c]), widths[c], true))
				height = max(height, lipgloss.Height(cells[len(cells)-1]))
			default:
				cells = append(cells, ansi.Truncate(cell, widths[c], "…"))
			}
		}
		tones = append(tones, slices.Repeat([]Tone{row.Tone}, height)...)
		_ = table.Append(cells) // rows of strings are always accepted
	}
	_ = table.Render() // and a builder takes every write
	for i, line := range slices.Collect(strings.Lines(drawn.String())) {
		p.out.WriteString(p.paint(tones[min(i, len(tones)-1)], strings.TrimRight(line, " \n")) + "\n")
	}
}
