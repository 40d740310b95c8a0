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
			body[i].Cells[c] = Escape(words.Clip(cell, maxCellLines*p.Width))
		}
	}
	widths := naturalWidths(columns, body)
	narrowToFit(columns, widths, p.Width)
	p.draw(columns, widths, append([]Row{{Style: Faint, Cells: titles}}, body...))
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

// naturalWidths returns the width that each column needs. A column with only empty cells gets 0, and is left out.
func naturalWidths(columns []Column, body []Row) []int {
	widths := make([]int, len(columns))
	for c, column := range columns {
		for _, row := range body {
			widths[c] = max(widths[c], lipgloss.Width(row.Cells[c]))
		}
		if widths[c] > 0 {
			widths[c] = max(widths[c], len(column.Title))
		}
	}
	return widths
}

// narrowToFit narrows the Clip and Wrap columns until the table fits. If that is not enough, it narrows any column.
func narrowToFit(columns []Column, widths []int, available int) {
	excess := -available - len(columnGap)
	for _, width := range widths {
		if width > 0 {
			excess += width + len(columnGap)
		}
	}
	excess = narrowWidest(widths, excess, func(c int) bool {
		isFlexible := columns[c].Fit == Clip || columns[c].Fit == Wrap
		return isFlexible && widths[c] > minReadableWidth
	})
	narrowWidest(widths, excess, func(c int) bool { return widths[c] > 1 })
}

// narrowWidest takes up to excess characters away, each from the widest column that canNarrow accepts.
// It returns how many it could not take.
func narrowWidest(widths []int, excess int, canNarrow func(column int) bool) int {
	for ; excess > 0; excess-- {
		widest := -1
		for c, width := range widths {
			if canNarrow(c) && (widest < 0 || width >= widths[widest]) {
				widest = c
			}
		}
		if widest < 0 {
			break
		}
		widths[widest]--
	}
	return excess
}

func (p *Printer) draw(columns []Column, widths []int, rows []Row) {
	var drawn strings.Builder
	table := newBorderlessTable(&drawn, columns, widths)
	var lineStyles []Style
	for _, row := range rows {
		var cells []string
		height := 1
		for c, cell := range row.Cells {
			if widths[c] > 0 {
				fitted := fitCell(cell, columns[c].Fit, widths[c])
				cells = append(cells, fitted)
				height = max(height, lipgloss.Height(fitted))
			}
		}
		lineStyles = append(lineStyles, slices.Repeat([]Style{row.Style}, height)...)
		_ = table.Append(cells) // it fails only for a row that is not made of strings
	}
	_ = table.Render() // it fails only if the writer does, and a strings.Builder never does
	for i, line := range slices.Collect(strings.Lines(drawn.String())) {
		style := lineStyles[min(i, len(lineStyles)-1)]
		p.out.WriteString(p.styled(style, strings.TrimRight(line, " \n")) + "\n")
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
