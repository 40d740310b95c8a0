package view

import (
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/tw"

	"recached/internal/words"
)

// A Fit says what happens to a column when the table is too wide for the terminal.
type Fit int

const (
	// Whole keeps its width, unless nothing else can be narrowed.
	Whole Fit = iota
	// Number is like Whole, and is aligned to the right.
	Number
	// Clip is narrowed first, and ends a long cell with an ellipsis.
	Clip
	// Wrap is narrowed first, and continues a long cell on the next line.
	Wrap
	// Path is never cut, since people copy it. If there is no room for it, it gets a line of its own: above its row if
	// it is the first column, and otherwise below.
	Path
)

const (
	columnGap = "  "
	// minReadableWidth is how far a Clip or Wrap column is narrowed before the other columns are.
	minReadableWidth = 7
	// maxCellLines bounds a cell, in terminal lines, so that a huge value is not measured and wrapped whole.
	maxCellLines = 4
)

// A Column gives a table's column its title, and says how it may be narrowed.
type Column struct {
	Title string
	Fit   Fit
}

// A Row is the cells of one line of a table, which all have the same style.
type Row struct {
	Style Style
	Cells []string
}

// Table prints a table of count rows, and calls row only for those that it shows.
// A terminal gets the first rows, fitted to its width. A pipe gets all rows, with tabs between the cells.
func (p *Printer) Table(columns []Column, count int, row func(i int) Row) {
	p.afterText = true
	titles := make([]string, len(columns))
	for i, column := range columns {
		titles[i] = column.Title
	}
	if !p.OnTerminal() {
		p.writeTabSeparated(titles)
		for i := range count {
			p.writeTabSeparated(row(i).Cells)
		}
		return
	}
	body := make([]Row, p.RowsToShow(count, RowLimit))
	for i := range body {
		body[i] = row(i)
		for c, cell := range body[i].Cells {
			if columns[c].Fit != Path {
				cell = words.Clip(cell, maxCellLines*p.Width)
			}
			body[i].Cells[c] = Escape(cell)
		}
	}
	widths, apart := layOut(columns, body, p.Width)
	p.draw(columns, widths, apart, append([]Row{{Style: Faint, Cells: titles}}, body...))
	p.noteHiddenRows(count - len(body))
}

func (p *Printer) writeTabSeparated(cells []string) {
	for i, cell := range cells {
		if i > 0 {
			p.out.WriteByte('\t')
		}
		p.out.WriteString(Escape(cell))
	}
	p.out.WriteByte('\n')
}

func (p *Printer) draw(columns []Column, widths []int, apart int, rows []Row) {
	var drawn strings.Builder
	table := newBorderlessTable(&drawn, columns, widths)
	heights := make([]int, len(rows))
	for r, row := range rows {
		var cells []string
		for c, cell := range row.Cells {
			if widths[c] > 0 {
				fitted := fitCell(cell, columns[c].Fit, widths[c])
				cells = append(cells, fitted)
				heights[r] = max(heights[r], lipgloss.Height(fitted))
			}
		}
		_ = table.Append(cells) // it fails only for a row that is not made of strings
	}
	_ = table.Render() // it fails only if the writer does, and a strings.Builder never does
	rest := drawn.String()
	for r, row := range rows {
		if apart == 0 {
			p.out.WriteString(p.styled(row.Style, row.Cells[apart]) + "\n")
		}
		for range heights[r] {
			var line string
			line, rest, _ = strings.Cut(rest, "\n")
			p.out.WriteString(p.styled(row.Style, strings.TrimRight(line, " ")) + "\n")
		}
		if apart > 0 {
			p.out.WriteString(p.styled(row.Style, columnGap+row.Cells[apart]) + "\n")
		}
	}
}

func fitCell(cell string, fit Fit, width int) string {
	if fit == Wrap && width >= minReadableWidth {
		return ansi.Hardwrap(wrap(cell, width), width, true)
	}
	return ansi.Truncate(cell, width, "…")
}

func newBorderlessTable(out *strings.Builder, columns []Column, widths []int) *tablewriter.Table {
	var alignment tw.CellAlignment
	for c, column := range columns {
		switch {
		case widths[c] == 0:
		case column.Fit == Number:
			alignment.PerColumn = append(alignment.PerColumn, tw.AlignRight)
		default:
			alignment.PerColumn = append(alignment.PerColumn, tw.AlignLeft)
		}
	}
	return tablewriter.NewTable(out,
		tablewriter.WithRendition(tw.Rendition{
			Borders:  tw.BorderNone,
			Settings: tw.Settings{Lines: tw.LinesNone, Separators: tw.SeparatorsNone},
		}),
		tablewriter.WithPadding(tw.Padding{Right: columnGap, Overwrite: true}),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithTrimSpace(tw.Off),
		tablewriter.WithRowAlignmentConfig(alignment))
}
