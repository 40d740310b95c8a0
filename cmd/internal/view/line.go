package view

import (
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"recached/internal/words"
)

// A Cell is a part of a [Printer.Line].
type Cell struct {
	Text  string
	Style Style
	// Width is the least number of columns that the cell takes on a terminal.
	Width int
	// Fit is Number to align the cell to the right. The last cell may be Clip or Wrap, and gets the rest of the line.
	Fit Fit
}

// Line prints one row of a table whose rows are not known beforehand, so that its columns have fixed widths.
// A pipe gets the whole cells, with tabs between them.
func (p *Printer) Line(cells ...Cell) {
	p.afterText = true
	if !p.OnTerminal() {
		texts := make([]string, len(cells))
		for i, cell := range cells {
			texts[i] = cell.Text
		}
		p.writeTabSeparated(texts)
		return
	}
	var parts []string
	column := 0
	for _, cell := range cells {
		text := fitInLine(cell, max(p.Width-column, minReadableWidth))
		parts = append(parts, strings.ReplaceAll(p.styled(cell.Style, text), "\n", "\n"+strings.Repeat(" ", column)))
		column += lipgloss.Width(text) + len(columnGap)
	}
	p.out.WriteString(strings.Join(parts, columnGap) + "\n")
}

// fitInLine escapes a cell's text, and pads, clips or wraps it. room is how many columns are left on the line.
func fitInLine(cell Cell, room int) string {
	const longestWrapped = 1000
	switch cell.Fit {
	case Clip:
		return ansi.Truncate(Escape(words.Clip(cell.Text, maxCellLines*room)), room, "…")
	case Wrap:
		return fitCell(Escape(words.Clip(cell.Text, longestWrapped)), Wrap, room)
	}
	text := Escape(cell.Text)
	padding := strings.Repeat(" ", max(cell.Width-lipgloss.Width(text), 0))
	if cell.Fit == Number {
		return padding + text
	}
	return text + padding
}
